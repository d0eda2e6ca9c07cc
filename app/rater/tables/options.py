"""Infers the schema of a table of options and parses it: a name and numeric features per row."""

import re
from collections.abc import Set
from itertools import islice
from math import isclose
from typing import NamedTuple

from rater.errors import UserError, quote_text
from rater.locales import LazyString, format_number, lazy_gettext as _l
from rater.tables.cells import (
    MAX_TITLE_ROWS,
    clean_cell,
    is_total_label,
    normalize_keyword,
    normalize_name,
)
from rater.tables.numerals import TextColumn, implies_decimal_point, parse_columns, parse_numeral
from rater.tables.raw_table import (
    ARABIC_COMMA,
    CHINESE_COMMA,
    NumberedRow,
    RawTable,
    SchemaOverrides,
    TableLayoutError,
    TableSchema,
    find_modal_widths,
    find_row,
    infer_separator,
    pad_cells,
    prefix_errors,
)

MAX_OPTIONS, _MAX_OPTIONS_WITH_FEATURES, _MAX_FEATURES = 2000, 300, 30
_NAME_HEADINGS = {*"name names option options item items nom nome 名称 名字 الاسم".split()}
_NOUNS = "title film movie song snack city team player model product brand animal subject".split()
# Weaker evidence of a name column. "nombre" means a name in Spanish, but a number in French.
_NOUN_HEADINGS = {*_NOUNS, *(f"{n}s" for n in _NOUNS), "cities", "country", "countries", "nombre"}
_ATTRIBUTE_HEADINGS = {*"colour color type kind category genre description note notes".split()}
_ROW_NUMBER_HEADINGS = {"", "id", "no", "index", "row"}
_EXPORTED_SCORE_HEADINGS = ["name", "score", "error", "group"]  # results, which are not features
_MAX_ROWS = MAX_OPTIONS + 2 * MAX_TITLE_ROWS


class OptionSet(NamedTuple):
    """Options sorted by normalised name, so that results do not depend on row order."""

    names: list[str]
    features: list[str]
    values: list[list[float]]  # by option, then by feature
    notes: list[LazyString]

    @property
    def index_by_key(self) -> dict[str, int]:
        return {normalize_name(name): i for i, name in enumerate(self.names)}


def infer_option_schema(
    table: RawTable, overrides: SchemaOverrides | None = None, known_keys: Set[str] = frozenset()
) -> TableSchema:
    """Return the most likely schema. `known_keys` are the normalised names that answers use."""
    overrides = overrides or {}
    separator = infer_separator(table, overrides)
    rows = table.read_first_rows(separator, _MAX_ROWS)
    if "separator" not in overrides and _is_name_list(table, separator, rows):
        separator, rows = "", table.read_first_rows("", _MAX_ROWS)
    inferred_number = _find_header(rows, known_keys) if table.first_row_number else 0
    number = overrides.get("header", inferred_number)
    number = number if number in dict(rows) else None
    width = max((len(cells) for _, cells in rows), default=0)
    header = pad_cells(find_row(rows, number), width)
    data_rows = [pad_cells(cells, width) for n, cells in rows if number is None or n > number]
    columns = [[cells[k] for cells in data_rows if cells != header] for k in range(width)]
    roles = _infer_roles(list(map(normalize_keyword, header)), columns, known_keys)
    return TableSchema(separator, number, tuple(roles))


def find_ambiguous_header(
    table: RawTable, schema: TableSchema, known_keys: Set[str] = frozenset()
) -> NumberedRow | None:
    """Return the first row if nothing shows whether it is a header or an option."""
    rows = table.read_first_rows(schema.separator, 3)
    if table.format == "json" or len(rows) < 3 or "feature" in schema.roles:
        return None
    number, cells = rows[0]
    is_known = any(
        _is_known_heading(cell) or cell.rstrip().endswith(":") or normalize_name(cell) in known_keys
        for cell in _drop_blanks(cells)
    )
    return None if is_known or schema.header_row_number not in (None, number) else rows[0]


def _drop_blanks(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _is_name_heading(cell: str) -> bool:
    return normalize_keyword(cell) in _NAME_HEADINGS | _NOUN_HEADINGS


def _is_known_heading(cell: str) -> bool:
    return _is_name_heading(cell) or normalize_keyword(cell) in _ATTRIBUTE_HEADINGS


def _is_name_list(table: RawTable, separator: str, rows: list[NumberedRow]) -> bool:
    """Return True if each line is one name, which may contain `separator`: "Paris, France"."""
    split_rows = [cells for _, cells in rows if len(_drop_blanks(cells)) > 1]
    units = {_parse_unit(cell) for cells in split_rows for cell in cells[1:]} - {None}
    if table.format != "text" or not split_rows or "" in units:
        return False
    if len(split_rows) * 2 <= len(rows):
        return len(_drop_blanks(rows[0][1])) == 1 or not any(map(_is_name_heading, rows[0][1]))
    spaced_rows = table.read_first_rows(", ", _MAX_ROWS)
    spaced_count = sum(len(_drop_blanks(cells)) > 1 for _, cells in spaced_rows)
    is_spaced = separator[0] == "," and spaced_count * 2 > len(split_rows)
    is_prose = is_spaced or separator in (CHINESE_COMMA, ARABIC_COMMA)
    return is_prose and not units and not any(map(_is_known_heading, split_rows[0]))


def _find_header(rows: list[NumberedRow], known_keys: Set[str]) -> int | None:
    """Return the number of the first full-width row, if it differs in kind from those below."""
    rows = _trim_rows(rows)
    modal_width = max(find_modal_widths(rows), default=1)
    for i, (number, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        is_full_width = len(cells) >= modal_width > 1
        if _NAME_HEADINGS & set(map(normalize_keyword, cells if is_full_width else cells[:1])):
            return number
        if is_full_width:
            later_rows = [row for _, row in rows[i + 1 :]]
            has_years = _are_years(cells) and not any(map(_are_years, later_rows))
            units = {"", *(_parse_unit(cell) for row in later_rows for cell in row[1:])} - {None}
            # A heading such as "4K" is text unless later rows use its unit.
            is_text = not any(_parse_unit(cell) in units for cell in cells[1:])
            is_option = normalize_name(cells[0]) in known_keys
            return number if has_years or (is_text and not is_option) else None
    if modal_width == 1 and rows and normalize_name(cell := rows[0][1][0]) not in known_keys:
        return rows[0][0] if _is_name_heading(cell) or cell.rstrip().endswith(":") else None
    return None


def _trim_rows(rows: list[NumberedRow]) -> list[NumberedRow]:
    """Remove blank columns, and each row's trailing blank cells."""
    sparse_rows = [(n, {k: c for k, c in enumerate(cells) if c.strip()}) for n, cells in rows]
    indices = sorted({k for _, cells in sparse_rows for k in cells})
    row_ends = [(n, cells, max(cells)) for n, cells in sparse_rows if cells]
    return [(n, [cells.get(k, "") for k in indices if k <= end]) for n, cells, end in row_ends]


def _parse_unit(cell: str) -> str | None:
    """Return the letters of a number's unit, such as "min" or "", or None for a non-number."""
    numeral = parse_numeral(cell)
    return numeral and numeral.unit and re.sub("[^a-z]", "", numeral.unit)


def _are_years(cells: list[str]) -> bool:
    return len(cells) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell.strip()) for cell in cells[1:])


def _is_numeric(column: list[str]) -> bool:
    """Return True if at least half the cells are numbers, or all non-blank cells are bare ones."""
    units = list(map(_parse_unit, _drop_blanks(column)))
    return 2 * (len(units) - units.count(None)) >= len(column) > 0 or set(units) == {""}


def _infer_roles(keywords: list[str], columns: list[list[str]], known_keys: Set[str]) -> list[str]:
    """Select one column as the names, and the other numeric columns as features."""
    is_numeric = list(map(_is_numeric, columns))

    def score_name_column(k: int) -> tuple[bool, bool, bool, bool]:
        keys = set(map(normalize_name, set(columns[k]))) - {""}
        is_id = keywords[k] == "id" or (keywords[k] in _ROW_NUMBER_HEADINGS and is_numeric[k])
        is_unique_text = len(keys) == len(columns[k]) and not is_numeric[k]
        is_leftmost = bool(keys) and not any(map(_drop_blanks, columns[:k]))
        return (
            len(keys & known_keys) * 2 > len(known_keys),
            keywords[k] in _NAME_HEADINGS,
            not is_id and (is_leftmost or is_unique_text or keywords[k] in _NOUN_HEADINGS),
            is_leftmost,
        )

    name_index = max(range(len(keywords)), key=score_name_column, default=0)
    roles = []
    for k, keyword in enumerate(keywords):
        is_id = keyword == "id" or (k < name_index and keyword in _ROW_NUMBER_HEADINGS)
        is_feature = is_numeric[k] and not is_id and keywords[:4] != _EXPORTED_SCORE_HEADINGS
        roles.append("name" if k == name_index else "feature" if is_feature else "")
    return roles


def check_feature_count(count: int) -> None:
    if count > _MAX_FEATURES:
        raise TableLayoutError(
            _l("There are %(n)s features. The limit is %(limit)s.", n=count, limit=_MAX_FEATURES)
        )


def read_options(table: RawTable, schema: TableSchema) -> OptionSet:
    with prefix_errors(table.name):
        headings = table.read_headings(schema)
        rows = _read_data_rows(table, schema)
        if schema.roles.count("name") != 1:
            raise TableLayoutError(_l("Exactly one column must hold the options' names."))
        feature_headings = {k: h for k, h in enumerate(headings) if schema.roles[k] == "feature"}
        columns = _select_features(rows, feature_headings)
        names = _parse_names(rows, schema.roles.index("name"))
        feature_values = parse_columns(columns, implies_decimal_point(table, schema))
    total_indices = _find_total_rows(names, feature_values)
    notes = [
        _l("The column %(name)s is not a feature, so it is left out.", name=quote_text(h or k + 1))
        for k, h in enumerate(headings)
        if not schema.roles[k] and any(cells[k].strip() for _, cells in rows)
    ] + [
        _l("The row %(name)s only sums up the others, so it is left out.", name=quote_text(name))
        for name in (names[i] for i in total_indices)
    ]
    order = sorted({*range(len(names))} - {*total_indices}, key=lambda i: normalize_name(names[i]))
    values = [[column[i] for column in feature_values] for i in order]
    return OptionSet([names[i] for i in order], [c.heading for c in columns], values, notes)


def _read_data_rows(table: RawTable, schema: TableSchema) -> list[NumberedRow]:
    """Return the rows below the header, padded to the schema's width."""
    all_rows = list(islice(table.iterate_rows(schema.separator), _MAX_ROWS))
    header, number = find_row(all_rows, schema.header_row_number), schema.header_row_number or 0
    rows = [(n, cells) for n, cells in all_rows if not header or (n > number and cells != header)]
    if len(rows) > MAX_OPTIONS or len(all_rows) == _MAX_ROWS:
        limit = format_number(MAX_OPTIONS)
        raise UserError(_l("There are more than the limit of %(n)s options.", n=limit))
    if not rows:
        raise UserError(_l("There are no options yet. Give at least two, one to a row."))
    if table.format == "text":
        width = len(header) or min(find_modal_widths(rows))
        for row in rows:
            schema.check_row_width(*row, width)
    return [(n, pad_cells(cells, len(schema.roles))) for n, cells in rows]


def _select_features(rows: list[NumberedRow], headings: dict[int, str]) -> list[TextColumn]:
    """`headings` are those of the feature columns, by column index."""
    check_feature_count(len(headings))
    if headings and len(rows) > _MAX_OPTIONS_WITH_FEATURES:
        message = _l(
            "There are %(n)s options. The limit is %(limit)s with features, "
            "and %(higher)s without.",
            n=format_number(len(rows)),
            limit=format_number(_MAX_OPTIONS_WITH_FEATURES),
            higher=format_number(MAX_OPTIONS),
        )
        raise TableLayoutError(message)
    columns: dict[str, TextColumn] = {}
    for feature_number, k in enumerate(headings, 1):
        name = headings[k] or str(_l("feature %(n)s", n=feature_number))
        if (key := normalize_name(name)) in columns:
            raise TableLayoutError(_l("Two columns are called %(name)s.", name=quote_text(name)))
        columns[key] = TextColumn(name, [cells[k] for _, cells in rows], [n for n, _ in rows])
    return list(columns.values())


def _parse_names(rows: list[NumberedRow], name_index: int) -> list[str]:
    row_number_by_key: dict[str, int] = {}
    for number, cells in rows:
        if not (key := normalize_name(cells[name_index])):
            raise TableLayoutError(_l("Row %(row)s has no name.", row=number))
        if key in row_number_by_key:
            message = _l(
                "Rows %(first)s and %(second)s are both called %(name)s.",
                first=row_number_by_key[key],
                second=number,
                name=quote_text(clean_cell(cells[name_index])),
            )
            raise TableLayoutError(message)
        row_number_by_key[key] = number
    if len(rows) == 1:
        raise TableLayoutError(
            _l("Row %(row)s is the only option. Give at least two, one to a row.", row=rows[0][0])
        )
    return [clean_cell(cells[name_index]) for _, cells in rows]


def _find_total_rows(names: list[str], columns: list[list[float]]) -> list[int]:
    """Return the indices of the rows, in any position, that sum or average the other rows."""
    candidates = [i for i, name in enumerate(names) if columns and is_total_label(name)]

    def is_aggregate(index: int, excluded: list[int]) -> bool:
        other_count = len(names) - len(excluded)
        sums = [sum(v for i, v in enumerate(column) if i not in excluded) for column in columns]
        return other_count > 1 and any(
            all(
                isclose(total / divisor, column[index], rel_tol=0.01, abs_tol=0.05)
                for total, column in zip(sums, columns, strict=True)
            )
            for divisor in (1, other_count)
        )

    return [i for i in candidates if is_aggregate(i, [i]) or is_aggregate(i, candidates)]
