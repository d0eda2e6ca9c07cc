"""Parses formatted numbers, such as 1.5, 1,5, 1 234,5, £1,234.50, 20 min, 50%, (3) and 1e3."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rater.errors import quote_text
from rater.locales import format_number, lazy_gettext as _l
from rater.tables.cells import normalize_name
from rater.tables.raw_table import (
    ARABIC_COMMA,
    CHINESE_COMMA,
    RawTable,
    TableLayoutError,
    TableSchema,
)

_NUMERAL = re.compile(
    r"(?P<sign>[-+]?)(?P<prefix>r?\$|[^\x00-\x7f\d]|) ?(?P<inner_sign>-?)"
    r"(?P<digits>[0-9][0-9., ']*?|[.,][0-9]+)(?P<exponent>e[-+]?[0-9]{1,3})? ?"
    r"(?P<suffix>[$£€¥%]?|(?!(st|nd|rd|th|am|pm|e)$)°?[^\W\d_]{1,12}(/[^\W\d_]{1,5})?\.?|°)"
)
# Suffixes that scale a number, so a column cannot mix them with bare numbers.
_MULTIPLIER_UNIT = re.compile(r"(?<![a-z])(%|k|m|bn|thousand|million|billion)\^?$")
# Units whose magnitude depends on case: milli or mega, pico or peta, and bits or bytes.
_CASE_SENSITIVE_UNIT = re.compile("[mp](wh?|va?|ah?|hz|j|pa|n|g|l|m|s|t|ω|ohm|)(/.*)?")
_DATA_UNIT = re.compile("([kmgtp]i?)?b(ps|/s)?")
# Minus signs, and the Arabic decimal mark, thousands separator, percent sign and two digit sets.
_TO_ASCII = str.maketrans("−–\u066b\u066c\u066a", "--.'%") | {
    zero + digit: str(digit) for zero in (0x660, 0x6F0) for digit in range(10)
}


class TextColumn(NamedTuple):
    heading: str
    cells: list[str]
    row_numbers: list[int]

    def describe_cell(self, index: int) -> dict[str, object]:
        """Return the `row`, `cell` and `column` arguments of an error message."""
        cell, heading = quote_text(self.cells[index].strip()), quote_text(self.heading)
        return {"row": self.row_numbers[index], "cell": cell, "column": heading}


class Numeral(NamedTuple):
    value_by_mark: dict[str, float]  # for each decimal mark under which the text is valid
    unit: str  # lower case; ends in "^" if a capital letter is significant, as in MW


def parse_numeral(cell: str) -> Numeral | None:
    return _parse_short_numeral(cell[:200])  # truncated, so that the cache holds no long text


@lru_cache(maxsize=8192)
def _parse_short_numeral(cell: str) -> Numeral | None:
    text = normalize_name(cell).translate(_TO_ASCII)
    if text.startswith("(") and text.endswith(")"):  # accounting notation for a negative number
        text = f"-{text[1:-1]}"
    match = _NUMERAL.fullmatch(text) if len(text) < 60 else None
    if not match or (match["sign"] and match["inner_sign"]):
        return None
    value_by_mark = {}
    for mark, group_separator in (".,", ",."):
        integer, _, fraction = match["digits"].partition(mark)
        pattern = rf"[0-9]*|[1-9][0-9]{{0,2}}([{group_separator} '])[0-9]{{3}}(\1[0-9]{{3}})*"
        if re.fullmatch(pattern, integer) and re.fullmatch("[0-9]*", fraction):
            sign, digits = match["sign"] + match["inner_sign"], re.sub("[^0-9]", "", integer)
            value_by_mark[mark] = float(f"{sign}0{digits}.{fraction}0{match['exponent'] or ''}")
    unit = re.sub(r"(?<=\w\w)s?\.?$", "", match["suffix"])  # "mins" is "min"
    # After a currency sign, m and M both mean million.
    if not match["prefix"] and _has_significant_capital(cell, match["suffix"].removesuffix(".")):
        unit += "^"
    return Numeral(value_by_mark, match["prefix"] + unit) if value_by_mark else None


def _has_significant_capital(cell: str, unit: str) -> bool:
    """Return True if `cell` capitalises the letter of `unit` whose case changes its magnitude."""
    if _DATA_UNIT.fullmatch(unit):
        return "B" in cell
    return bool(_CASE_SENSITIVE_UNIT.fullmatch(unit) and re.match("[^mp]*[MP]", cell))


def implies_decimal_point(table: RawTable, schema: TableSchema) -> bool:
    """Return True if the format shows that 1.234 is a decimal: JSON, or comma-separated text."""
    return table.format != "xlsx" and schema.separator[:1] in (",", CHINESE_COMMA, ARABIC_COMMA)


def parse_columns(columns: Sequence[TextColumn], has_decimal_point: bool) -> list[list[float]]:
    """Return each column's numbers.

    For an ambiguous numeral such as 1.234, the decimal mark is inferred from the rest of its
    column, then from the other columns, then from `has_decimal_point`.
    """
    numerals_by_column = list(map(_parse_distinct_cells, columns))
    marks_by_column = list(map(_find_decimal_marks, numerals_by_column))
    values_by_column = []
    for column, numerals, marks in zip(columns, numerals_by_column, marks_by_column, strict=True):
        _check_units(column, numerals)
        marks = marks or set().union(*marks_by_column)
        value_by_cell = {
            cell: _resolve_value(column, cell, numeral, marks, has_decimal_point)
            for cell, numeral in numerals.items()
        }
        values_by_column.append([value_by_cell[cell] for cell in column.cells])
    return values_by_column


def _parse_distinct_cells(column: TextColumn) -> dict[str, Numeral]:
    numerals = {}
    for cell in dict.fromkeys(column.cells):
        if not (numeral := parse_numeral(cell)):
            location = column.describe_cell(column.cells.index(cell))
            raise TableLayoutError(
                _l("Row %(row)s has %(cell)s for %(column)s, which is not a number.", **location)
                if cell.strip()
                else _l("Row %(row)s has no number for %(column)s.", **location)
            )
        numerals[cell] = numeral
    return numerals


def _find_decimal_marks(numerals: dict[str, Numeral]) -> set[str]:
    """Return the decimal marks of the numerals that are valid under only one mark."""
    return {mark for values, _ in numerals.values() if len(values) == 1 for mark in values}


def _check_units(column: TextColumn, numerals: dict[str, Numeral]) -> None:
    units = {numeral.unit for numeral in numerals.values()}
    if len(units - {""}) > 1 or ("" in units and any(map(_MULTIPLIER_UNIT.search, units))):
        first_unit = numerals[column.cells[0]].unit
        index = next(i for i, cell in enumerate(column.cells) if numerals[cell].unit != first_unit)
        message = _l(
            "Row %(row)s has %(cell)s for %(column)s, in other units than row %(first)s. "
            "Use one unit.",
            first=column.row_numbers[0],
            **column.describe_cell(index),
        )
        raise TableLayoutError(message)


def _resolve_value(
    column: TextColumn, cell: str, numeral: Numeral, marks: set[str], has_decimal_point: bool
) -> float:
    values = {value for mark, value in numeral.value_by_mark.items() if mark in marks or not marks}
    if not marks and len(values) > 1:
        is_price = re.match(r"[ (-]*[^ \d(+−-]", cell)  # a price has no three decimals: £1,100
        if is_price if "," in cell else has_decimal_point:
            values = {numeral.value_by_mark["."]}
    if len(values) > 1:
        message = _l(
            "Row %(row)s has %(cell)s for %(column)s, which could mean %(low)s or "
            "%(high)s. Leave out a thousands separator, or add a 0 after the decimals.",
            low=format_number(min(values)),
            high=format_number(max(values)),
            **column.describe_cell(column.cells.index(cell)),
        )
        raise TableLayoutError(message)
    if not 1e-30 <= abs((value := values.pop()) or 1) <= 1e30:
        message = _l(
            "Row %(row)s has %(cell)s for %(column)s. Sizes must lie between 1e-30 and 1e30.",
            **column.describe_cell(column.cells.index(cell)),
        )
        raise TableLayoutError(message)
    return value
