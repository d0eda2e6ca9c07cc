"""Parses the columns that give each comparison's outcome, and drops the rows that have none.

An outcome's label is `chose_a`: 1 if the first option won, 0 if the second won, 0.5 for a draw.
"""

import re
from collections.abc import Mapping, Sequence
from math import isclose

from rater.errors import quote_text
from rater.locales import LazyString, lazy_gettext as _l, lazy_ngettext
from rater.tables.answer_table import AnswerTable, get_name_roles
from rater.tables.cells import is_missing, is_total_label, normalize_keyword, normalize_name
from rater.tables.raw_table import TableLayoutError

_MAX_COUNT = 1e9
_OUTCOME_ROLES = ("winner", "wins_a", "wins_b", "ties", "score_a", "score_b", "chose_a")
_DRAW_WORDS = {*"true yes y 1 x vrai sí si sim oui verdadero verdadeiro 是 نعم".split()}
_NON_DRAW_WORDS = {"", *"false f no n 0 win won w faux não non falso 否 لا".split()}
_SCORE = re.compile("[0-9.]+ ?[-–:] ?[0-9.]+")
_TIE_WORDS = {*"tie tied draw equal same aboutthesame both neither tiebothbad bothbad".split()}
_TIE_WORDS |= {"empate", "égalité", "平局", "تعادل"}
_DRAW_CODES = {"d", "t", "=", "drawn", "drew", "½½", "1/21/2"}  # normalised keywords
_EQUAL_SCORE = re.compile(r"([0-9.]+) ?[-–:] ?\1")
# The label (chose_a) that each keyword means.
_COMMON_KEYWORDS = (
    dict.fromkeys(("a", "left", "modela"), 1.0)
    | dict.fromkeys(("b", "right", "modelb"), 0.0)
    | dict.fromkeys(_TIE_WORDS, 0.5)
)
_RARE_KEYWORDS = (
    dict.fromkeys(("w1", "first", "home", "win", "1-0"), 1.0)
    | dict.fromkeys(("w2", "second", "away", "loss", "0-1"), 0.0)
    | dict.fromkeys(("d", "drawn", "1/2-1/2"), 0.5)
)

type Counts = list[float]  # by row
# A normalised winner cell, and its label if it names one of its row's options.
type WinnerCase = tuple[str, float | None]


def parse_outcomes(
    table: AnswerTable, a_indices: list[int], b_indices: list[int], indices: Mapping[str, int]
) -> list[tuple[Sequence[float | None], Counts]]:
    """Return (labels, counts) by row: one such pair, or three for a table of wins and ties.

    `indices` maps normalised names to option indices. A label of None means a skip.
    """
    counts = parse_counts(table, "count", default=1)
    if "wins_a" in table.columns:
        wins = [parse_counts(table, role, default=0) for role in ("wins_a", "wins_b", "ties")]
        if "count" in table.columns:
            wins = _scale_wins(table, wins, counts)
        return [([label] * len(counts), n) for label, n in zip((1.0, 0.0, 0.5), wins, strict=True)]
    labels: Sequence[float | None]
    if "loser" in table.columns:
        labels = [1.0] * len(counts)
    elif "score_a" in table.columns:
        scores = table.parse_numbers(table.columns["score_a"] + table.columns["score_b"])
        labels = [0.5 if a == b else float(a > b) for a, b in zip(*scores, strict=True)]
    elif "chose_a" in table.columns:
        labels = values = _parse_number_column(table, "chose_a")
        if cell := table.find_invalid_cell("chose_a", (0 <= value <= 1 for value in values)):
            message = _l("Row %(row)s has %(cell)s for %(column)s. It must be from 0 to 1.", **cell)
            raise TableLayoutError(message)
    else:
        if "draw" in table.columns:  # a drawn row needs no valid winner
            winners = table.get_cells("winner")
            winners[:] = _replace_draws(table, winners, "draw")
        labels = _parse_winners(table, a_indices, b_indices, indices)
    return [(_replace_draws(table, labels, 0.5) if "draw" in table.columns else labels, counts)]


def _replace_draws[T](table: AnswerTable, values: Sequence[T], replacement: T) -> list[T]:
    rows = zip(values, parse_draws(table), strict=True)
    return [replacement if is_draw else value for value, is_draw in rows]


def _scale_wins(table: AnswerTable, wins: list[Counts], counts: Counts) -> list[Counts]:
    """Multiply one-hot rows of `wins` by their count. Any other row's count must be its sum."""
    rows = list(zip(map(sum, zip(*wins, strict=True)), counts, strict=True))
    is_valid = (isclose(total, count) or isclose(total, 1) for total, count in rows)
    if cell := table.find_invalid_cell("count", is_valid):
        message = _l("Row %(row)s has %(cell)s for %(column)s, which is not its total.", **cell)
        raise TableLayoutError(message)
    factors = [1 if isclose(total, count) else count for total, count in rows]
    return [[n * factor for n, factor in zip(column, factors, strict=True)] for column in wins]


def _parse_number_column(table: AnswerTable, role: str, blank_value: str = "") -> list[float]:
    replacements = {"true": "1", "false": "0", "": blank_value}
    cells = table.get_cells(role)
    cells[:] = table.map_cells(role, lambda cell: replacements.get(normalize_name(cell), cell))
    return table.parse_numbers(table.columns[role])[0]


def parse_counts(table: AnswerTable, role: str, default: float) -> Counts:
    """`default` fills an absent column. Blank cells are allowed only if `default` is 0."""
    if role not in table.columns:
        return [default] * len(table.row_numbers)
    counts = _parse_number_column(table, role, "" if default else "0")
    if cell := table.find_invalid_cell(role, (0 <= count <= _MAX_COUNT for count in counts)):
        raise TableLayoutError(
            _l("Row %(row)s has %(cell)s for %(column)s. It must be from 0 to a billion.", **cell)
        )
    return counts


def parse_draws(table: AnswerTable) -> list[bool]:
    if "draw" not in table.columns:
        return [False] * len(table.row_numbers)
    draws = table.map_cells("draw", _parse_draw)
    if cell := table.find_invalid_cell("draw", (draw is not None for draw in draws)):
        message = _l("Row %(row)s has %(cell)s for %(column)s. It must be yes or no.", **cell)
        raise TableLayoutError(message)
    return list(map(bool, draws))


def _parse_draw(cell: str) -> bool | None:
    """Return whether a cell of the draw column marks a draw, or None if it is not recognised."""
    keyword = normalize_keyword(cell.strip().removesuffix(".0"))
    if keyword in _DRAW_WORDS or is_draw_result(cell):
        return True
    return False if keyword in _NON_DRAW_WORDS or _SCORE.fullmatch(cell.strip()) else None


def is_draw_result(cell: str) -> bool:
    """Return True if a cell that describes a result, such as "D" or "1-1", means a draw."""
    word = normalize_keyword(cell)
    return word in _TIE_WORDS or word in _DRAW_CODES or bool(_EQUAL_SCORE.fullmatch(cell.strip()))


def _parse_winners(
    table: AnswerTable, a_indices: list[int], b_indices: list[int], indices: Mapping[str, int]
) -> list[float | None]:
    """Return each row's label, or None for a skip. `indices` maps normalised names to options."""

    def parse_winner(cell: str) -> tuple[str, int | None]:
        key = normalize_name(cell)
        if key not in indices:  # a column of floats holds 1.0 for 1
            key = re.sub(r"^(\d+)[.,]0+(e\+0+)?$", r"\1", key)
        return key, indices.get(key)

    winners = table.map_cells("winner", parse_winner)
    row_cases: list[WinnerCase | None] = [
        None if a == b and indices else (key, 1.0 if index == a else 0.0 if index == b else None)
        for a, b, (key, index) in zip(a_indices, b_indices, winners, strict=True)
    ]
    cases = [case for case in dict.fromkeys(row_cases) if case and case != ("skip", None)]
    keywords = _select_keywords(table, {key for key, name_label in cases if name_label is None})
    keyword_labels = {key: keywords.get(key, keywords.get(_join_words(key))) for key, _ in cases}

    # If an option is named "A" or "tie", the unambiguous rows show which convention is in use.
    uses_sides = any(keyword_labels[key] in (0, 1) and label is None for key, label in cases)
    uses_names = None in keyword_labels.values()
    prefers_keyword, prefers_name = uses_sides and not uses_names, uses_names and not uses_sides
    labels: dict[WinnerCase | None, float] = {}
    for case in cases:
        keyword_label, name_label = keyword_labels[case[0]], case[1]
        is_tie = keyword_label == 0.5
        if keyword_label is not None and (name_label in (None, keyword_label) or prefers_keyword):
            labels[case] = keyword_label
        elif name_label is not None and (keyword_label is None or (prefers_name and not is_tie)):
            labels[case] = name_label
        else:
            i = row_cases.index(case)
            winner = quote_text(table.get_cells("winner")[i].strip())
            location = {"row": table.row_numbers[i], "winner": winner}
            raise TableLayoutError(
                _l(
                    "Row %(row)s has the winner %(winner)s. It must be one of that row's "
                    "options, or left, right, tie or skip.",
                    **location,
                )
                if keyword_label is None
                else _l(
                    "Row %(row)s has the winner %(winner)s, which is both an option's name and a "
                    "side or a tie. Write left, right or draw there, or rename the option.",
                    **location,
                )
            )
    return list(map(labels.get, row_cases))


def _join_words(key: str) -> str:
    """Remove separators between words: "model a" becomes "modela", but "a-" is unchanged."""
    return re.sub(r"(?<=\w)[ _(-]+(?=\w)|(?<=\w)\)$", "", key)


def _select_keywords(table: AnswerTable, unmatched_keys: set[str]) -> dict[str, float]:
    """Return labels by keyword. `unmatched_keys` are the winners that name neither option."""
    sides = [table.headings[k] for role in ("a", "b") for k in table.columns.get(role, [])]
    sides = list(map(normalize_keyword, sides))
    keywords = dict(_COMMON_KEYWORDS)
    is_home_away = "b" not in unmatched_keys and sides[1:] in (["away"], ["awayteam"])
    if "h" in unmatched_keys or is_home_away:
        keywords |= {"h": 1.0, "a": 0.0}
    if set(map(_join_words, unmatched_keys)) <= keywords.keys():
        return keywords  # so that an option may be named "Home" or "1"
    # Without a 2, the sides might be numbered 0 and 1, in either order.
    side_numbers = {"1": 1.0, "1.5": 0.5, "2": 0.0} if "2" in unmatched_keys else {}
    side_headings = {side: label for side, label in zip(sides, (1.0, 0.0), strict=False) if side}
    return _RARE_KEYWORDS | side_numbers | side_headings | keywords


def drop_unanswered_rows(table: AnswerTable) -> tuple[AnswerTable, list[LazyString]]:
    """Drop unanswered comparisons and rows of totals. Also return notes that count them."""
    total_rows = _find_total_rows(table)
    unanswered_rows = _find_unanswered_rows(table) - total_rows
    unanswered_note = lazy_ngettext(
        "Left out %(n)s comparison that has no answer.",
        "Left out %(n)s comparisons that have no answer.",
        len(unanswered_rows),
    )
    total_note = lazy_ngettext(
        "Left out %(n)s row that holds totals or names no options.",
        "Left out %(n)s rows that hold totals or name no options.",
        len(total_rows),
    )
    notes = [unanswered_note] * bool(unanswered_rows) + [total_note] * bool(total_rows)
    return table.drop_rows(total_rows | unanswered_rows), notes


def _find_total_rows(table: AnswerTable) -> set[int]:
    """Return the indices of rows whose names are only missing, a total's label or the row count."""
    if not (roles := get_name_roles(table.columns)):
        return set()

    def is_total_row(first_name: str, second_name: str) -> bool:
        if is_missing(first_name):
            return is_missing(second_name) or is_total_label(second_name)
        return second_name.strip() in ("", str(len(table.row_numbers) - 1))

    first_names, second_names = map(table.get_cells, roles)
    candidates = table.find_rows(roles[0], lambda cell: is_missing(cell) or is_total_label(cell))
    return {i for i in candidates if is_total_row(first_names[i], second_names[i])}


def _find_unanswered_rows(table: AnswerTable) -> set[int]:
    """Return the indices of rows that are not draws and in which every outcome is missing."""
    if "loser" in table.columns or "chosen" in table.columns:
        return set()
    indices = set.intersection(
        *(table.find_rows(role, is_missing) for role in _OUTCOME_ROLES if role in table.columns)
    )
    if "winner" in table.columns:  # an option may be named "NA"
        winners = table.get_cells("winner")
        for names in map(table.get_cells, get_name_roles(table.columns)):
            indices = {i for i in indices if normalize_name(winners[i]) != normalize_name(names[i])}
    if "draw" in table.columns:
        indices = {i for i in indices if not _parse_draw(table.get_cells("draw")[i])}
    return indices
