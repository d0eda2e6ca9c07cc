"""The layout of Moodle's exported Interactions report.

Its columns are the full name, the site's identity fields, Attempt, Started on, Last accessed on,
Score, the package's status, and then each interaction's columns, numbered from 0. Moodle
translates the headings, so the report is recognised by that structure.
"""

import re
from collections.abc import Sequence

from rater.tables.cells import clean_cell

_ATTEMPT_OFFSET = 5  # columns from Attempt to the first interaction
_FIRST_INTERACTION = re.compile(r"\D+0\D*|0\D+")
_ATTEMPT_CELLS = re.compile(r"-\t-\t-\t-|\d{1,6}(?:\t(?=[^\t]*\d)[^\t]{10,}){2}\t[\d.,%]*")
_CONTINUATION = "~"  # starts each further interaction of a code that is too long for one


def find_attempt_column(header: Sequence[str]) -> int | None:
    """Return the index of the Attempt column, or None if `header` does not fit the report."""
    for index, cell in enumerate(header[_ATTEMPT_OFFSET + 1 :], 1):
        if _FIRST_INTERACTION.fullmatch(cell[:100]):
            return index
    return None


def is_report_row(cells: Sequence[str], attempt_column: int) -> bool:
    """Return whether the row has an attempt number, two dates and a score, or four dashes."""
    attempt_cells = (clean_cell(cell[:100]) for cell in cells[attempt_column : attempt_column + 4])
    return bool(_ATTEMPT_CELLS.fullmatch("\t".join(attempt_cells)))


def read_responses(cells: Sequence[str], attempt_column: int) -> str:
    """Return the row's code, joined with its continuations, or "" if it has none."""
    responses = map(clean_cell, cells[attempt_column + _ATTEMPT_OFFSET :])
    parts = (cell for cell in responses if re.match(rf"R\d-|{_CONTINUATION}", cell))
    return "".join(part.removeprefix(_CONTINUATION) for part in parts)


def group_attempts(rows: Sequence[list[str]], attempt_column: int) -> list[list[list[str]]]:
    """Return each student's rows in ascending order of attempt.

    Students with the same name differ in an identity field. Where the site shows none, a repeated
    attempt number starts the next student.
    """
    students: list[dict[int, list[str]]] = []
    by_identity: dict[tuple[str, ...], dict[int, list[str]]] = {}
    for cells in rows:
        identity, number = tuple(cells[:attempt_column]), clean_cell(cells[attempt_column])
        attempt = int(number) if number.isdecimal() else 1
        if identity not in by_identity or attempt in by_identity[identity]:
            by_identity[identity] = {}
            students.append(by_identity[identity])
        by_identity[identity][attempt] = cells
    return [[attempts[attempt] for attempt in sorted(attempts)] for attempts in students]
