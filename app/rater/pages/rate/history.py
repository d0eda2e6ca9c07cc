"""The learner's answers: as an editable list, as a class code, and as CSV and Python exports."""

from collections.abc import Sequence
from typing import TypedDict

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.core.gridworld.rooms import Room
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.class_code import build_named_code
from rater.pages.common.ratings import get_route_ratings
from rater.pages.common.route_views import RouteCard, build_candidate_card
from rater.state.reducer import State

PAGE_SIZE = 12
CHOICE_LABELS = {1.0: _l("Chose A"), 0.0: _l("Chose B"), 0.5: _l("About the same")}


class HistoryCard(RouteCard):
    is_chosen: bool


class HistoryRow(TypedDict):
    id: str
    number: int
    choice: LazyString
    is_prepared: bool
    flip_label: LazyString | None
    remove_label: LazyString
    a: HistoryCard
    b: HistoryCard


class HistorySection(TypedDict):
    room: Room
    rows: list[HistoryRow]
    next_row_count: int | None  # the row count that "Show older answers" sets


def build_history_view(state: State) -> HistorySection:
    route_ratings = get_route_ratings(state)
    environment = route_ratings.environment
    entries = list(enumerate(route_ratings.ratings.entries.items(), 1))[::-1]
    row_count = int(state.get_number("history-rows", PAGE_SIZE, PAGE_SIZE, 100_000))
    rows = [
        HistoryRow(
            id=event_id,
            number=number,
            choice=CHOICE_LABELS[chose_a],
            is_prepared=is_prepared,
            flip_label=None if chose_a == 0.5 else _l("Flip answer %(number)s", number=number),
            remove_label=_l("Remove answer %(number)s", number=number),
            a=HistoryCard(**build_candidate_card(environment, a), is_chosen=chose_a == 1),
            b=HistoryCard(**build_candidate_card(environment, b), is_chosen=chose_a == 0),
        )
        for number, (event_id, ((a, b, chose_a), _, is_prepared)) in entries[:row_count]
    ]
    next_row_count = row_count + PAGE_SIZE if row_count < len(entries) else None
    return HistorySection(room=environment.room, rows=rows, next_row_count=next_row_count)


class ClassCodeSection(TypedDict):
    code: str


def build_class_code_view(state: State) -> ClassCodeSection:
    return ClassCodeSection(code=build_named_code(state))


class RateExportSection(TypedDict):
    csv: str
    python: str
    is_empty: bool


def build_export_view(state: State) -> RateExportSection:
    ratings = get_route_ratings(state).ratings
    rows = [(a, b, chose if chose == 0.5 else int(chose)) for a, b, chose in ratings.comparisons]
    sources = ["prepared" if entry.is_prepared else "learner" for entry in ratings.entries.values()]
    lines: list[Sequence[object]] = [
        [f"{side}_{name}" for side in "ab" for name in ROUTE_FEATURES] + ["chose_a", "source"],
        *([*a, *b, chose, source] for (a, b, chose), source in zip(rows, sources, strict=True)),
    ]
    listing = "".join(f"    {row},\n" for row in rows)
    return RateExportSection(
        csv="".join(",".join(map(str, line)) + "\n" for line in lines),
        python=f"# (feats_a, feats_b, chose_a)\ncomparisons = [\n{listing}]\n",
        is_empty=not rows,
    )
