"""Parses a table of answers, in any layout, into counts of pairwise comparisons."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, compress
from operator import eq
from typing import Any, NamedTuple

from rater.core.reward_model.likelihood import Answer
from rater.errors import UserError, quote_text
from rater.locales import LazyString, format_list, format_number, lazy_gettext as _l, lazy_ngettext
from rater.tables.answer_table import AnswerTable, get_name_roles, read_answer_table
from rater.tables.cells import clean_cell, normalize_name
from rater.tables.layouts import validate_roles
from rater.tables.options import MAX_OPTIONS, OptionSet, check_feature_count
from rater.tables.outcomes import drop_unanswered_rows, parse_counts, parse_draws, parse_outcomes
from rater.tables.raw_table import RawTable, TableLayoutError, TableSchema, prefix_errors
from rater.tables.replies import LengthCounts, compare_lengths
from rater.tables.wide import parse_pair, reshape_matrix, reshape_pairs

_MATRIX_NOTES = {
    "winner": _l("Each number counts the times that its row's option beat its column's option."),
    "loser": _l("Each number counts the times that its column's option beat its row's option."),
}
# An ignored column whose heading contains one of these words gets a note.
_OUTCOME_WORDS = "count counts weight weights votes times wins losses draw draws tie ties".split()
_OUTCOME_WORDS += ["result", "outcome"]


class ComparisonDataset(NamedTuple):
    options: OptionSet  # without names if the table gives only each side's features
    answers: Mapping[Answer, float]  # the count of each distinct answer
    notes: list[LazyString]
    has_sides: bool = True  # False if the layout always lists the winner first
    lengths: LengthCounts | None = None  # for pairs of replies, which have no options or answers


def collect_name_keys(table: RawTable, schema: TableSchema) -> set[str]:
    """Return the normalised option names in a table of answers, to match an options file with."""
    name_roles = get_name_roles(schema.roles) or ("winner",)  # a win matrix has only this one
    indices = [k for k, role in enumerate(schema.roles) if role in name_roles]
    last_index = max(indices, default=0)
    header_number = -1 if schema.header_row_number is None else schema.header_row_number
    names = {
        cells[k]
        for number, cells in table.scan_rows(schema.separator)
        if len(cells) > last_index and number > header_number
        for k in indices
    }
    for heading, role in zip(table.read_headings(schema), schema.roles, strict=True):
        names.update(parse_pair(heading) if role == "pair" else [])
    return set(map(normalize_name, names))


def read_answers(
    raw_table: RawTable, schema: TableSchema, options: OptionSet | None = None
) -> ComparisonDataset:
    """Parse `raw_table`. If `options` is None, the options are the names in the table."""
    with prefix_errors(raw_table.name):
        if not schema.roles:
            next(raw_table.iterate_rows(schema.separator), None)  # raises for an unclosed quote
            raise UserError(_l("There are no answers: the table is empty."))
        headings = raw_table.read_headings(schema)
        columns = validate_roles(schema.roles, headings)
        if options and columns.keys() & {"chosen", "feature_a"}:
            message = _l("These answers name no options, so they cannot use an options file.")
            raise TableLayoutError(message)
        table, notes = read_answer_table(raw_table, schema, headings, columns), []
        if "pair" in columns:
            table = reshape_pairs(table)
        elif "opponent" in columns:
            table = reshape_matrix(table)
            notes.append(_MATRIX_NOTES["winner" if "winner" in columns else "loser"])
        table, dropped_notes = drop_unanswered_rows(table)
        if "chosen" in columns:
            dataset = _parse_replies(table)
        else:
            dataset = _parse_comparisons(table, options)
    notes += dropped_notes + dataset.notes
    for heading, role in zip(headings, schema.roles, strict=True):
        if not role and set(re.findall("[a-z]+", heading.lower())).intersection(_OUTCOME_WORDS):
            name = quote_text(heading)
            notes.append(
                _l("The column %(name)s has no role, so it does not change the result.", name=name)
            )
    return dataset._replace(notes=notes)


def _parse_replies(table: AnswerTable) -> ComparisonDataset:
    counts, draws = parse_counts(table, "count", default=1), parse_draws(table)
    counts = [0 if is_draw else count for count, is_draw in zip(counts, draws, strict=True)]
    notes = [_l("Pairs marked as a draw are left out.")] if any(draws) else []
    lengths = compare_lengths(table, counts)
    return ComparisonDataset(OptionSet([], [], [], []), {}, notes, False, lengths)


def _parse_comparisons(table: AnswerTable, options: OptionSet | None) -> ComparisonDataset:
    if "feature_a" in table.columns:
        options, a_indices, b_indices = _build_feature_options(table)
    else:
        spellings = Counter(chain(*map(table.get_cells, get_name_roles(table.columns))))
        # Fail before normalising every spelling. Assumes at most ten spellings per name.
        _check_option_count(len(spellings) // 10)
        options = options or _build_named_options(spellings)
        a_indices, b_indices = _get_option_indices(table, spellings, options)

    outcomes = parse_outcomes(table, a_indices, b_indices, options.index_by_key)
    answers: Any = Counter()  # float counts by (a, b, chose_a), where chose_a is None for a skip
    for labels, counts in outcomes:
        rows = zip(a_indices, b_indices, labels, strict=True)
        if counts.count(1) == len(counts):
            answers.update(rows)  # counts in C
        else:
            for answer, count in compress(zip(rows, counts, strict=True), counts):
                answers[answer] += count

    def is_skipped(a: int, b: int, chose_a: float | None) -> bool:
        return chose_a is None or (a == b and bool(options.names))

    skipped_count, labels = 0, outcomes[0][0]
    if any(map(eq, a_indices, b_indices)) or None in labels:
        skipped_count = sum(map(is_skipped, a_indices, b_indices, labels))
        answers = {answer: count for answer, count in answers.items() if not is_skipped(*answer)}
    if not answers:
        message = _l(
            "There is nothing to fit: every row, from row %(row)s on, is a skip, "
            "an option against itself, or counted 0 times.",
            row=table.row_numbers[0],
        )
        raise UserError(message)
    skipped_note = lazy_ngettext(
        "Left out %(n)s row: a skip, or an option against itself.",
        "Left out %(n)s rows: a skip, or an option against itself.",
        skipped_count,
    )
    notes = [skipped_note] if skipped_count else []
    return ComparisonDataset(options, dict(answers), notes, has_sides="loser" not in table.columns)


def _check_option_count(option_count: int) -> None:
    if option_count > MAX_OPTIONS:
        limit = format_number(MAX_OPTIONS)
        message = _l("The answers name more than the limit of %(n)s options.", n=limit)
        raise TableLayoutError(message)


def _build_named_options(spellings: Counter[str]) -> OptionSet:
    """Return an option for each distinct key, named by its most frequent spelling."""
    by_frequency = sorted((count, clean_cell(cell), cell) for cell, count in spellings.items())
    name_by_key = {key: name for _, name, cell in by_frequency if (key := normalize_name(cell))}
    _check_option_count(len(name_by_key))
    keys = sorted(name_by_key)
    similar_names: dict[str, list[LazyString]] = {}
    for key in keys:
        similar_names.setdefault(key.rstrip(".,;:!"), []).append(quote_text(name_by_key[key]))
    notes = [
        _l("%(names)s differ only in punctuation, but count as separate.", names=format_list(names))
        for names in similar_names.values()
        if len(names) > 1
    ]
    return OptionSet([name_by_key[key] for key in keys], [], [[] for _ in keys], notes)


def _get_option_indices(
    table: AnswerTable, spellings: Iterable[str], options: OptionSet
) -> list[list[int]]:
    """Return, for each name column, every row's index into `options`."""
    indices = options.index_by_key
    index_by_cell = {c: indices[key] for c in spellings if (key := normalize_name(c)) in indices}
    columns = []
    for role in get_name_roles(table.columns):
        cells = table.get_cells(role)
        try:
            columns.append(list(map(index_by_cell.__getitem__, cells)))
        except KeyError as error:
            location = table.get_column(role).describe_cell(cells.index(error.args[0]))
            raise UserError(
                _l("Row %(row)s names %(cell)s, which is not among the options.", **location)
                if normalize_name(error.args[0])
                else _l("Row %(row)s has a blank name.", **location)
            ) from None
    return columns


def _build_feature_options(table: AnswerTable) -> tuple[OptionSet, list[int], list[int]]:
    """Return an unnamed option for each distinct feature vector, and each side's option indices."""

    def get_feature_name(column: int) -> str:
        return re.sub("^[abAB][ _-]", "", table.headings[column]) or str(column + 1)

    a_columns, b_columns = table.columns["feature_a"], table.columns["feature_b"]
    check_feature_count(len(a_columns))
    features = list(map(get_feature_name, a_columns))
    keys = list(map(normalize_name, features))
    b_column_by_key = {normalize_name(get_feature_name(k)): k for k in b_columns}
    if sorted(b_column_by_key) == sorted(keys):  # otherwise the columns are paired by position
        b_columns = [b_column_by_key[key] for key in keys]
    values = table.parse_numbers(a_columns + b_columns)
    a_vectors = list(zip(*values[: len(features)], strict=True))
    b_vectors = list(zip(*values[len(features) :], strict=True))
    indices = {vector: i for i, vector in enumerate(sorted({*a_vectors, *b_vectors}))}
    options = OptionSet([], features, list(map(list, indices)), [])
    return options, [indices[v] for v in a_vectors], [indices[v] for v in b_vectors]
