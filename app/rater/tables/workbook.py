"""Converts a sheet of an .xlsx file to a table. Imported on demand, because openpyxl is large."""

import encodings.cp437  # noqa: F401  # for zipfile: the browser bundle contains only imported modules
import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.tables.cells import (
    MAX_BYTES,
    MAX_TITLE_ROWS,
    check_decompressed_size,
    check_file_size,
    check_row_count,
)
from rater.tables.raw_table import RawTable, encode_rows

_BYTES_PER_CELL = 10  # counted against MAX_BYTES even for empty cells, which the file omits


def read_workbook(name: str, data: bytes, sheet_name: str) -> RawTable:
    """Read the sheet `sheet_name`, or else the active sheet, as "Save as CSV" does."""
    try:
        with ZipFile(BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            check_decompressed_size(sum(info.file_size for info in archive.filelist), 2 * MAX_BYTES)
            book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            sheet = sheets.get(sheet_name) or sheets.get(book.active.title) or book.worksheets[0]
            csv_data = encode_rows(_generate_rows(sheet))
            return RawTable(name, csv_data, format="xlsx", sheet=sheet.title, sheets=tuple(sheets))
    except UserError:
        raise
    except Exception:  # a corrupt file can raise any exception in openpyxl
        raise UserError(
            _l("This is not a readable .xlsx file. In your spreadsheet, save it as .xlsx or CSV.")
        ) from None


def _generate_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record incorrect dimensions
    cell_count = row_count = 0
    for row in sheet.iter_rows():
        cells = list(map(_format_cell, row))
        cell_count, row_count = cell_count + len(row) + 1, row_count + any(cells)
        check_file_size(cell_count * _BYTES_PER_CELL)
        check_row_count(row_count - MAX_TITLE_ROWS)
        yield cells


def _format_cell(cell: Any) -> str:
    """Return the text that a CSV export would contain, but without display rounding."""
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value) if "%" in re.sub(r'".*?"|\\.', "", cell.number_format):
            return f"{_format_float(value * 100)}%"
        case float(value):
            return _format_float(value)
        case value:
            return str(value)


def _format_float(value: float) -> str:
    """Pad three decimals to four, so that the point cannot be parsed as a thousands separator."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.15g}")
