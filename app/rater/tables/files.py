"""Converts a file's bytes or pasted text to a table. The format is detected from the content."""

import re

from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.tables.cells import check_file_size
from rater.tables.json_records import convert_json, is_json
from rater.tables.raw_table import RawTable, prefix_errors

# Chatbots put tables in Markdown fences. A fence that follows a quotation mark is inside a cell.
_CODE_FENCE = re.compile(r'([^"`]*\n)?```\w*[ \r]*\n(?P<table>.*?)(\n```\s*?(\n|$)|$)', re.DOTALL)
_GZIP_SIGNATURE, _ZIP_SIGNATURE = b"\x1f\x8b", b"PK\3\4"


def open_file(name: str, data: bytes, sheet: str = "", encoding: str = "") -> RawTable:
    """`sheet` selects a workbook's sheet. `encoding` is any text codec; "" means detect it."""
    with prefix_errors(name):
        check_file_size(len(data))
        if data.startswith(_GZIP_SIGNATURE):
            from rater.tables.decoding import decompress_gzip

            data = decompress_gzip(data)
        if data.startswith(_ZIP_SIGNATURE):
            from rater.tables.workbook import read_workbook

            return read_workbook(name, data, sheet)
        from rater.tables.decoding import decode_text, detect_encoding

        if not (codec := encoding or detect_encoding(data)):
            message = _l("This is not a text file. In your spreadsheet, save it as .xlsx or CSV.")
            raise UserError(message)
        table = _unwrap_table(RawTable(name, decode_text(data, codec).encode("utf-8", "replace")))
        is_guessed = not encoding and not codec.startswith(("ascii", "utf"))
        return table._replace(encoding=codec, is_encoding_guessed=is_guessed)


def open_text(text: str) -> RawTable:
    data = text.encode("utf-8", "replace")
    check_file_size(len(data))
    return _unwrap_table(RawTable("", data))


def _unwrap_table(table: RawTable) -> RawTable:
    """Remove a surrounding Markdown fence, and convert JSON to CSV."""
    has_fence = _CODE_FENCE.match(table.open_stream().read(1000))
    if has_fence and (match := _CODE_FENCE.match(table.open_stream().read())):
        table = RawTable(table.name, match["table"].encode("utf-8", "replace"))
    return convert_json(table) if is_json(table) else table
