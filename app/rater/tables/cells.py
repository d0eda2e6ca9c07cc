"""Table size limits, normalisation of cell text, and CSV export."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from unicodedata import normalize

from rater.errors import UserError
from rater.locales import format_number, lazy_gettext as _l

MAX_BYTES = 50_000_000
MAX_ANSWERS = 200_000
MAX_TITLE_ROWS = 20  # the header must be among this many leading non-empty rows
# Candidates for detection: Unicode and Windows code pages. Rarer ones cause more misdetection.
ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 "
    "cp1256 gb18030 big5hkscs cp932 cp949"
).split()
_TOTAL_LABELS = {
    *"total totals grandtotal sum average mean".split(),
    *"suma soma somme promedio media média moyenne 合计 总计 平均 平均值 المجموع المتوسط".split(),
}
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "–", "—"}
_FULLWIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {ord("’"): ord("'")}
_FORMULA_PREFIXES = ("=", "+", "-", "@")


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise UserError(_l("The file is over the limit of %(n)s MB.", n=MAX_BYTES // 1_000_000))


def check_decompressed_size(byte_count: int, limit: int) -> None:
    if byte_count > limit:
        message = _l("Unpacked, the file is over the limit of %(n)s MB.", n=limit // 1_000_000)
        raise UserError(message)


def check_row_count(row_count: int) -> None:
    if row_count > MAX_ANSWERS:
        limit = format_number(MAX_ANSWERS)
        raise UserError(_l("There are more than the limit of %(n)s rows.", n=limit))


def clean_cell(cell: str) -> str:
    """Remove extra whitespace, invisible characters and the formula escape of CSV exports."""
    text = " ".join(re.sub("[\0-\x1f\x7f-\x9f]", " ", re.sub("[\u200b\ufeff]", "", cell)).split())
    is_escaped = text[:1] == "'" and text[1:2] in _FORMULA_PREFIXES
    return normalize("NFC", text[1:] if is_escaped else text)


def normalize_name(cell: str) -> str:
    """Return the key that identifies a name regardless of case, spacing and character width."""
    return clean_cell(cell).casefold().translate(_FULLWIDTH_TO_ASCII)


def normalize_keyword(cell: str) -> str:
    """Return the form used to match headings and keywords: "Model A" and "model_a" are "modela"."""
    return re.sub(r"[\s_#.:()–-]", "", normalize_name(cell[:100]))


def is_missing(cell: str) -> bool:
    """Return True for a blank cell, or a missing value as R, pandas or a spreadsheet writes it."""
    return cell.strip().lower() in _MISSING_VALUES


def is_total_label(cell: str) -> bool:
    return normalize_keyword(cell) in _TOTAL_LABELS


def format_csv(rows: Iterable[Sequence[str | float | None]]) -> str:
    """Return `rows` as CSV. Text that a spreadsheet would evaluate is escaped with "'"."""
    output = StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_PREFIXES) else c for c in row]
        for row in rows
    )
    return output.getvalue()
