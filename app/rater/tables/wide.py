"""Detects wide layouts (win matrices, a column per pair) and reshapes them to long format."""

import re
from collections.abc import Sequence
from math import isclose

from rater.errors import quote_text
from rater.locales import lazy_gettext as _l
from rater.tables.answer_table import AnswerTable
from rater.tables.cells import (
    check_row_count,
    clean_cell,
    is_missing,
    is_total_label,
    normalize_name,
)
from rater.tables.numerals import parse_numeral
from rater.tables.raw_table import NumberedRow, TableLayoutError, pad_cells

# In priority order. A heading such as "Tea or coffee?" may also be an unrelated survey question.
_PAIR_DELIMITERS = (r" (?:vs?\.?|versus) ", " (?:or|o|ou|أم|أو) |还是")
_LABEL_COLUMN_COUNT = 3  # a matrix's row labels are in one of this many leading columns


def parse_pair(heading: str, delimiters: Sequence[str] = _PAIR_DELIMITERS) -> list[str]:
    """Return both names in "Oak vs Elm" or "Which tree? [Oak or Elm]", or else an empty list."""
    for delimiter in delimiters:
        names = re.split(delimiter, clean_cell(heading), flags=re.IGNORECASE)
        if len(names) == 2:
            first, second = names[0].lstrip("¿"), names[1].rstrip("?\uff1f؟")
            if second.count("]") > second.count("["):
                return [first.rpartition("[")[2], second.removesuffix("]")]
            if ": " not in second:  # otherwise the colon may belong to the names
                first = re.split("[?:] ", first)[-1]
            return [first, second]
    return []


def find_pair_columns(header: list[str]) -> list[int]:
    for delimiter in _PAIR_DELIMITERS:
        if indices := [k for k, cell in enumerate(header) if parse_pair(cell, [delimiter])]:
            return indices
    return []


def find_matrix_columns(header: list[str], rows: list[list[str]]) -> tuple[int, list[int]] | None:
    """Return the indices of the label column and the count columns, if `rows` are a win matrix."""
    rows = [cells if len(cells) >= len(header) else pad_cells(cells, len(header)) for cells in rows]
    for label_index in range(min(_LABEL_COLUMN_COUNT, len(header) - 2)):
        indices = [k for k in range(label_index + 1, len(header)) if header[k].strip()]
        if indices and _ends_with_total_column(header, rows, indices):
            indices.pop()
        row_labels = {normalize_name(cells[label_index]) for cells in rows}
        column_labels = {normalize_name(header[k]) for k in indices}
        if (
            len(column_labels) > 1
            and column_labels <= row_labels
            and len(row_labels) == len(rows)
            and any(parse_numeral(cells[k]) for cells in rows for k in indices)
        ):
            return label_index, indices
    return None


def _ends_with_total_column(header: list[str], rows: list[list[str]], indices: list[int]) -> bool:
    *others, last = indices
    return is_total_label(header[last]) and all(
        isclose(sum(_parse_count(cells[k]) for k in others), _parse_count(cells[last]))
        for cells in rows
    )


def _parse_count(cell: str) -> float:
    numeral = parse_numeral(cell)
    return next(iter(numeral.value_by_mark.values())) if numeral else 0


def reshape_matrix(table: AnswerTable) -> AnswerTable:
    """Return a table with a row for each nonzero off-diagonal cell."""
    roles = ["winner", "loser"] if "winner" in table.columns else ["loser", "winner"]
    opponents = [(table.headings[k], table.cells_by_column[k]) for k in table.columns["opponent"]]
    opponent_keys = [normalize_name(opponent) for opponent, _ in opponents]
    rows: list[NumberedRow] = []
    for i, label in enumerate(table.get_cells(roles[0])):
        number, key = table.row_numbers[i], normalize_name(label)
        if is_total_label(label) and key not in opponent_keys:
            rows.append((number, [label, "", ""]))  # drop_unanswered_rows reports it
            continue
        rows += [
            (number, [label, opponent, cells[i]])
            for (opponent, cells), opponent_key in zip(opponents, opponent_keys, strict=True)
            if opponent_key != key and cells[i] != "0" and not is_missing(cells[i])
        ]
        check_row_count(len(rows))
    return _replace_rows(table, [*roles, "count"], rows)


def reshape_pairs(table: AnswerTable) -> AnswerTable:
    """Return a table with a row for each cell: the two options in its heading, and the winner."""
    check_row_count(len(table.row_numbers) * len(table.columns["pair"]))
    rows: list[NumberedRow] = []
    for k in table.columns["pair"]:
        if not (names := parse_pair(table.headings[k])):
            name = quote_text(table.headings[k] or k + 1)
            raise TableLayoutError(
                _l("The heading %(name)s must name two options, as in “Tea vs Coffee”.", name=name)
            )
        cells = zip(table.row_numbers, table.cells_by_column[k], strict=True)
        rows += [(number, [*names, cell]) for number, cell in cells]
    return _replace_rows(table, ["a", "b", "winner"], rows)


def _replace_rows(table: AnswerTable, roles: list[str], rows: list[NumberedRow]) -> AnswerTable:
    return table._replace(
        headings=roles,
        columns={role: [k] for k, role in enumerate(roles)},
        row_numbers=[number for number, _ in rows],
        cells_by_column={k: [cells[k] for _, cells in rows] for k in range(len(roles))},
    )
