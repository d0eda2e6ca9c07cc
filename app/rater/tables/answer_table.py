"""The data rows of a table of answers, stored by column and accessed by role."""

from collections.abc import Callable, Container, Iterable
from itertools import batched, compress, islice
from operator import itemgetter
from sys import intern
from typing import NamedTuple

from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.tables.cells import MAX_ANSWERS, check_row_count, is_total_label
from rater.tables.numerals import TextColumn, implies_decimal_point, parse_columns
from rater.tables.raw_table import RawTable, TableLayoutError, TableSchema, find_row, pad_cells

type ColumnsByRole = dict[str, list[int]]

_BATCH_SIZE = 256


class AnswerTable(NamedTuple):
    has_decimal_point: bool  # whether the file format shows that 1.234 is a decimal
    headings: list[str]
    columns: ColumnsByRole
    row_numbers: list[int]
    cells_by_column: dict[int, list[str]]  # only the columns that have a role

    def get_column(self, role: str) -> TextColumn:
        heading = self.headings[self.columns[role][0]]
        return TextColumn(heading or role, self.get_cells(role), self.row_numbers)

    def get_cells(self, role: str) -> list[str]:
        return self.cells_by_column[self.columns[role][0]]

    def map_cells[T](self, role: str, parse: Callable[[str], T]) -> list[T]:
        """Apply `parse` to the column for `role`, calling it once per distinct cell."""
        cells = self.get_cells(role)
        return list(map({cell: parse(cell) for cell in set(cells)}.__getitem__, cells))

    def find_rows(self, role: str, predicate: Callable[[str], bool]) -> set[int]:
        """Return the indices of the rows whose cell for `role` satisfies `predicate`."""
        cells = self.get_cells(role)
        matches = set(filter(predicate, set(cells)))
        return {i for i, cell in enumerate(cells) if cell in matches} if matches else set()

    def drop_rows(self, indices: set[int]) -> AnswerTable:
        """Return the table without the rows at `indices`. At least one row must remain."""
        if len(indices) == len(self.row_numbers):
            raise UserError(_l("There are no answers below the header."))
        if not indices:
            return self
        mask = [i not in indices for i in range(len(self.row_numbers))]
        cells = {k: list(compress(column, mask)) for k, column in self.cells_by_column.items()}
        row_numbers = list(compress(self.row_numbers, mask))
        return self._replace(row_numbers=row_numbers, cells_by_column=cells)

    def parse_numbers(self, column_indices: list[int]) -> list[list[float]]:
        columns = [
            TextColumn(self.headings[k] or str(k + 1), self.cells_by_column[k], self.row_numbers)
            for k in column_indices
        ]
        return parse_columns(columns, self.has_decimal_point)

    def find_invalid_cell(self, role: str, is_valid: Iterable[bool]) -> dict[str, object] | None:
        """Return error message arguments for the first row in which `is_valid` is False."""
        column = self.get_column(role)
        return next((column.describe_cell(i) for i, flag in enumerate(is_valid) if not flag), None)


def get_name_roles(roles: Container[str]) -> tuple[str, ...]:
    """Return the two roles that hold option names, or none for feature and reply layouts."""
    return ("a", "b") if "a" in roles else ("winner", "loser") if "loser" in roles else ()


def read_answer_table(
    table: RawTable, schema: TableSchema, headings: list[str], columns: ColumnsByRole
) -> AnswerTable:
    cells_by_column: dict[int, list[str]] = {k: [] for indices in columns.values() for k in indices}
    width, required_width = len(headings), max(cells_by_column) + 1
    allows_short_rows = table.format != "text" or "opponent" in columns or "pair" in columns

    def normalize_width(number: int, cells: list[str]) -> list[str]:
        schema.check_row_width(number, cells, width)
        if len(cells) < required_width and not allows_short_rows and not is_total_label(cells[0]):
            raise TableLayoutError(
                _l("Row %(row)s stops before column %(column)s.", row=number, column=required_width)
            )
        return pad_cells(cells, width)

    rows, header = table.iterate_rows(schema.separator), None
    if schema.header_row_number is not None:
        header = pad_cells(find_row(rows, schema.header_row_number), width)
    row_numbers: list[int] = []
    # Batches keep the loops in C, without holding every unused cell in memory.
    for batch in batched(islice(rows, MAX_ANSWERS), _BATCH_SIZE, strict=False):
        numbers, cell_rows = zip(*batch, strict=True)
        if set(map(len, cell_rows)) != {width}:
            cell_rows = tuple(map(normalize_width, numbers, cell_rows))
        row_numbers += numbers
        for k, cells in cells_by_column.items():
            cells.extend(map(intern, map(itemgetter(k), cell_rows)))  # equal cells share memory
    check_row_count(len(row_numbers) + bool(next(rows, None)))
    has_decimal_point = implies_decimal_point(table, schema)
    answers = AnswerTable(has_decimal_point, headings, columns, row_numbers, cells_by_column)
    return answers.drop_rows(_find_repeated_headers(cells_by_column, header) if header else set())


def _find_repeated_headers(cells_by_column: dict[int, list[str]], header: list[str]) -> set[int]:
    """Return the indices of the rows that equal `header`, as in concatenated files."""
    if not all(header[k] in cells for k, cells in cells_by_column.items()):
        return set()
    used_headings = tuple(header[k] for k in cells_by_column)
    rows = zip(*cells_by_column.values(), strict=True)
    return {i for i, cells in enumerate(rows) if cells == used_headings}
