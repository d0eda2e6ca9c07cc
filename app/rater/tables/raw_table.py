"""A table's unparsed cells, independent of file format, and the schema that interprets them."""

import csv
import encodings.utf_8_sig  # noqa: F401  # the browser bundle contains only imported modules
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from math import inf
from operator import itemgetter
from typing import NamedTuple, TypedDict

from rater.errors import UserError, quote_text
from rater.locales import lazy_gettext as _l
from rater.tables.cells import MAX_ANSWERS, MAX_BYTES, MAX_TITLE_ROWS, check_file_size, clean_cell

type NumberedRow = tuple[int, list[str]]  # the row number that a spreadsheet shows, and the cells

MAX_COLUMNS = 1000
CHINESE_COMMA, ARABIC_COMMA = "\uff0c", "\u060c"
SEPARATORS = ("\t", ";", ",", "|", ", ", CHINESE_COMMA, ARABIC_COMMA, "")  # "" means one column
_MAX_SCANNED_ROWS = MAX_ANSWERS + MAX_TITLE_ROWS  # any schema rejects a longer table
# Assumed absent from tables. `csv` needs a delimiter of exactly one character.
_SUBSTITUTE_DELIMITER, _END_SENTINEL = "\x1f", "\uffff"


class TableLayoutError(UserError):
    """An error that a different schema may fix. The caller explains how to change the schema."""


class UnclosedQuoteError(UserError):
    """A quoted cell continues to the end of the file."""


class DecodingError(UserError):
    """The encoding is unknown, or the file's bytes are invalid in it."""


class TableSchema(NamedTuple):
    separator: str
    header_row_number: int | None  # rows above the header are ignored
    roles: tuple[str, ...]  # by column; "" ignores the column

    def check_row_width(self, row_number: int, cells: list[str], width: int) -> None:
        """Reject a row with text beyond `width` cells, because its cells may have shifted."""
        if "".join(cells[width:]).strip():
            message = _l(
                "Row %(row)s has %(cells)s cells, but the table is only %(width)s wide. "
                "If a name or number contains %(separator)s, put it in quotation marks.",
                row=row_number,
                cells=len(cells),
                width=width,
                separator=quote_text(self.separator),
            )
            raise TableLayoutError(message)


class SchemaOverrides(TypedDict, total=False):
    """The parts of a schema that the user has set. The other parts are inferred."""

    separator: str
    header: int | None


class RawTable(NamedTuple):
    """A table stored as UTF-8 CSV, because a list of its cells would be many times larger."""

    name: str
    data: bytes
    encoding: str = "utf-8"  # of the source file
    format: str = "text"  # or "json" or "xlsx", whose `data` is always comma-separated
    first_row_number: int = 1  # 0 if the first row holds JSON keys, so that record 1 is row 1
    sheet: str = ""
    sheets: tuple[str, ...] = ()
    is_encoding_guessed: bool = False  # True for a detected legacy encoding, which may be wrong

    def open_stream(self) -> TextIOWrapper:
        return TextIOWrapper(BytesIO(self.data), "utf-8-sig", "replace", newline="")

    def iterate_rows(self, separator: str) -> Iterator[NumberedRow]:
        """Yield the non-blank rows. Raise UnclosedQuoteError on reaching an unclosed quote."""
        csv.field_size_limit(2 * MAX_BYTES)
        # The sentinel is parsed as a row of its own unless a quoted cell is still open.
        lines: Iterable[str] = chain(self.open_stream(), [_END_SENTINEL])
        delimiter = separator if len(separator) == 1 else _SUBSTITUTE_DELIMITER
        if is_substituted := len(separator) > 1:
            lines = (line.replace(separator, delimiter) for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for number, cells in filter(itemgetter(1), enumerate(reader, self.first_row_number)):
            if _END_SENTINEL in cells[-1]:
                if cells != [_END_SENTINEL]:
                    raise UnclosedQuoteError(
                        _l("Row %(row)s opens a quotation mark that is never closed.", row=number)
                    )
            elif cells[0].strip() or "".join(cells).strip():
                if is_substituted:
                    cells = [cell.replace(delimiter, separator) for cell in cells]
                yield number, cells

    def scan_rows(self, separator: str) -> Iterator[NumberedRow]:
        """Yield rows for schema inference: stop silently at the row limit or an unclosed quote."""
        with suppress(UnclosedQuoteError):
            yield from islice(self.iterate_rows(separator), _MAX_SCANNED_ROWS)

    def read_first_rows(self, separator: str, row_count: int) -> list[NumberedRow]:
        rows = islice(self.scan_rows(separator), row_count)
        return [(number, cells[:MAX_COLUMNS]) for number, cells in rows]

    def read_headings(self, schema: TableSchema) -> list[str]:
        """Return each column's heading, or "" where it has none."""
        number = schema.header_row_number
        rows = self.read_first_rows(schema.separator, 0 if number is None else number + 1)
        return list(map(clean_cell, pad_cells(find_row(rows, number), len(schema.roles))))


@contextmanager
def prefix_errors(file_name: str) -> Iterator[None]:
    """Prefix the message of any UserError with `file_name`, unless that is empty."""
    try:
        yield
    except UserError as error:
        if file_name:
            error.args = (_l("%(file)s: %(problem)s", file=file_name, problem=error.args[0]),)
        raise


def encode_rows(rows: Iterable[Sequence[str]]) -> bytes:
    """Return `rows` as UTF-8 CSV, enforcing the file size limit."""
    output = BytesIO()
    stream = TextIOWrapper(output, "utf-8", "replace", newline="")
    writer = csv.writer(stream)
    for row in rows:
        writer.writerow(row)
        check_file_size(output.tell() // 2)  # quoting can double the size
    stream.flush()
    return output.getvalue()


def infer_separator(table: RawTable, overrides: SchemaOverrides) -> str:
    """Return the overriding separator, or the one that splits all rows most consistently."""
    if table.format != "text":
        return ","
    if overrides.get("separator") in SEPARATORS:
        return overrides["separator"]
    candidates = [separator for separator in SEPARATORS[:-1] if separator.encode() in table.data]
    if candidates in ([], [","]):
        return ","
    scores, max_quote_count = {}, inf
    # Scoring the likeliest separator first gives a bound that ends most other scans early.
    for separator in sorted(candidates, key=table.open_stream().readline().count, reverse=True):
        widths, quote_count = [], 0
        for _, cells in table.scan_rows(separator):
            widths.append(len(cells))
            # A separator that is only inside quoted text leaves the quotation marks in the cells.
            quote_count += "".join(cells).count('"')
            if quote_count > max_quote_count:
                break
        row_counts = Counter(width for width in widths if width > 1)
        modal_share = max(row_counts.values(), default=0) / (len(widths) or 1)
        is_complete = len(widths) < _MAX_SCANNED_ROWS  # otherwise quote_count is too low
        criteria = modal_share > 0, is_complete, modal_share > 0.5
        scores[separator] = criteria, -quote_count, modal_share
        if all(criteria):  # then no separator that leaves more quotes can score higher
            max_quote_count = min(max_quote_count, quote_count)
    best = max(candidates, key=scores.__getitem__)
    return best if scores[best][-1] else ","


def find_row(rows: Iterable[NumberedRow], row_number: int | None) -> list[str]:
    """Return the cells of row `row_number`, or an empty list. Consumes `rows` up to that row."""
    return next((cells for number, cells in rows if number == row_number), [])


def find_modal_widths(rows: Iterable[NumberedRow]) -> list[int]:
    row_counts = Counter(len(cells) for _, cells in rows)
    highest_count = max(row_counts.values(), default=0)
    return [width for width, count in row_counts.items() if count == highest_count]


def pad_cells(cells: list[str], width: int) -> list[str]:
    """Pad or truncate `cells` to `width`."""
    return cells[:width] + [""] * (width - len(cells))
