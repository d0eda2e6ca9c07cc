"""Schedules the pairs to ask about, and matches a table's stored answers to its options.

Answer events refer to options by name, so they remain valid when the table is edited.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import comb
from random import Random
from typing import NamedTuple

from rater.core.reward_model.likelihood import Answer
from rater.pages.own.matching import find_respelling
from rater.pages.own.sources import get_menu_choices
from rater.pages.own.table_registry import SelectedTable
from rater.state.events import AnswerEvent
from rater.state.reducer import State
from rater.tables.cells import normalize_name
from rater.tables.options import OptionSet

MAX_TRAINING_COUNT = 20
MAX_TEST_COUNT = 5
MAX_PAIR_COUNT = 45_000  # includes every pair of 300 options

type IndexPair = tuple[int, int]


class QuestionSchedule(NamedTuple):
    training_count: int
    total_count: int  # training questions, then held-out test questions
    repeat_index: int  # this training question repeats an earlier pair, with its sides swapped


class MissingOption(NamedTuple):
    """A name that answers use but the table no longer has."""

    name: str
    answer_count: int
    replacement_index: int | None  # the option that its answers now count for


class TableAnswers(NamedTuple):
    events: list[AnswerEvent]
    matched: list[Answer]  # the answers whose options are both in the table, by option index
    missing_options: list[MissingOption]


def compute_schedule(option_count: int) -> QuestionSchedule:
    pair_count = comb(option_count, 2)
    test_count = min(MAX_TEST_COUNT, pair_count // 3)
    training_count = min(MAX_TRAINING_COUNT, pair_count - test_count + 1)
    repeat_index = max(training_count * 3 // 4, 1)
    return QuestionSchedule(training_count, training_count + test_count, repeat_index)


def generate_question_pairs(
    option_count: int, seed: int, answered: Sequence[IndexPair]
) -> Iterator[IndexPair]:
    """Yield the pairs after `answered`, indefinitely. They do not depend on which sides won."""
    pairs, asked = _list_pairs(option_count, seed), list(answered)
    repeat_index = compute_schedule(option_count).repeat_index
    seen = set(map(frozenset, asked))
    unasked = (pair for pair in pairs if frozenset(pair) not in seen)
    while True:
        if len(asked) == repeat_index:
            b, a = asked[repeat_index // 5]
        else:
            a, b = next(unasked, pairs[len(asked) % len(pairs)])
        asked.append((a, b))
        yield a, b


@lru_cache(maxsize=2)
def _list_pairs(option_count: int, seed: int) -> list[IndexPair]:
    """Return up to MAX_PAIR_COUNT distinct random pairs. The first ones connect all the options."""
    rng = Random(seed)
    order = rng.sample(range(option_count), option_count)
    edges = list(pairwise(order))
    spanning_path = edges[::2] + edges[1::2]  # so that consecutive pairs share no option
    # A pair joins two indices of `order`. A large table samples the distances between them.
    distances = list(range(2, option_count))
    if comb(option_count, 2) > MAX_PAIR_COUNT:
        distances = sorted(rng.sample(distances, MAX_PAIR_COUNT // option_count - 1))
    other_pairs = [
        (order[i], order[i + distance])
        for i in range(option_count)
        for distance in distances
        if i + distance < option_count
    ]
    rng.shuffle(other_pairs)
    return [(a, b) if rng.random() < 0.5 else (b, a) for a, b in spanning_path + other_pairs]


def match_answers(state: State, table: SelectedTable) -> TableAnswers:
    events = [e for e in state.get_active_events(table.stream) if isinstance(e, AnswerEvent)]
    if not (options := table.stored_options):
        return TableAnswers(events, [], [])
    missing = _find_missing_options(events, options, get_menu_choices(state, table.stream))
    indices = {
        normalize_name(option.name): option.replacement_index for option in missing
    } | options.index_by_key
    matched = []
    for event in events:
        a, b = indices[normalize_name(event.a)], indices[normalize_name(event.b)]
        if a is not None and b is not None and a != b:
            matched.append((a, b, event.chose_a))
    return TableAnswers(events, matched, missing)


def _find_missing_options(
    events: list[AnswerEvent], options: OptionSet, renames: dict[str, str]
) -> list[MissingOption]:
    """`renames` maps an old key to the key that the user chose for it, or to "" for none."""
    indices, names = options.index_by_key, [name for event in events for name in (event.a, event.b)]
    keys = list(map(normalize_name, names))
    last_uses = {key: position for position, key in enumerate(keys)}
    missing = []
    for key, answer_count in Counter(keys).items():
        if key in indices:
            continue
        new_key = renames.get(key, key)
        if new_key and new_key not in indices:
            # A respelling cannot appear in any answer up to the last that uses the old spelling.
            candidates = indices.keys() - keys[: last_uses[key] // 2 * 2 + 2]
            new_key = find_respelling(new_key, sorted(candidates))
        missing.append(MissingOption(names[last_uses[key]], answer_count, indices.get(new_key)))
    return missing
