"""The pair queue and table tabs of the own-data page, and the export of a table's answers."""

from itertools import islice
from typing import TypedDict

from rater.locales import LazyString, join_sentences, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.pair_queue import QUEUE_LENGTH, PairQueue, PairQueueView
from rater.pages.own.answers import (
    QuestionSchedule,
    compute_schedule,
    generate_question_pairs,
    match_answers,
)
from rater.pages.own.file_tables import get_file_name, get_file_tables
from rater.pages.own.sources import free_closed_files
from rater.pages.own.table_registry import get_draft_updates, list_table_titles, load_selected_table
from rater.state.reducer import State
from rater.tables.cells import format_csv
from rater.tables.options import OptionSet

_WINNERS = {1.0: "left", 0.0: "right", 0.5: "draw"}


class QuestionStatus(TypedDict):
    text: LazyString
    answer_count: int
    progress: float


class TableTab(TypedDict):
    button: str  # "show" with a stream, or "open" with the open file's name: its stream can change
    arg: str
    title: LazyString | str
    pressed: str


class OwnQuestionView(PairQueueView[str]):
    """A card is an option's display name. own.js sets `current_status` and `can_reset`."""

    stream: str
    last_event_id: str  # later events, other than answers, may invalidate the queue
    statuses: list[QuestionStatus]  # one for each queued pair
    current_status: QuestionStatus | None
    can_reset: bool
    is_unreadable: bool
    unmatched_note: LazyString | None
    tabs: list[TableTab]
    draft_updates: list[tuple[str, str]]  # (name, text)


class OwnExportView(TypedDict):
    csv: str


def build_question_view(state: State) -> OwnQuestionView:
    free_closed_files(state)
    table = load_selected_table(state)
    events, matched, _ = match_answers(state, table)
    # Answers stored without a `next` field parse as 0, and the page's queue skips them too.
    start = next((event.next_index for event in reversed(events) if event.next_index), 0)
    queue = PairQueue[str](stream=table.stream, start=start, is_adaptive=False, pairs=[], cards={})
    statuses = []
    if isinstance(table.options, OptionSet) and table.stored_options:
        names, labels = table.stored_options.names, table.options.names
        upcoming = generate_question_pairs(
            len(names), state.settings.seed, [(a, b) for a, b, _ in matched]
        )
        pairs, schedule = list(islice(upcoming, QUEUE_LENGTH)), compute_schedule(len(names))
        queue["pairs"] = [(names[a], names[b]) for a, b in pairs]
        queue["cards"] = {names[index]: labels[index] for pair in pairs for index in pair}
        statuses = [_build_status(len(matched) + n, schedule) for n in range(QUEUE_LENGTH)]
    return OwnQuestionView(
        queue=queue,
        current_pair=None,
        waiting=True,
        stream=table.stream,
        last_event_id=str(state.log[-1]["id"]) if state.log else "",
        statuses=statuses,
        current_status=None,
        can_reset=False,
        is_unreadable=not statuses,
        unmatched_note=_describe_unmatched(len(events) - len(matched)) if statuses else None,
        tabs=_build_tabs(state, table.stream),
        draft_updates=list(get_draft_updates(state).items()),
    )


def _build_status(answer_count: int, schedule: QuestionSchedule) -> QuestionStatus:
    if answer_count >= schedule.total_count:
        text = _l("Your results are below. You can keep rating to sharpen them.")
    else:
        text = join_sentences(
            _l("Question %(n)s of %(total)s.", n=answer_count + 1, total=schedule.total_count),
            _l("The model has not seen this pair, and has secretly guessed your answer.")
            if answer_count >= schedule.training_count
            else _l("Go with your gut."),
        )
    progress = min(answer_count / schedule.total_count, 1)
    return QuestionStatus(text=text, answer_count=answer_count, progress=progress)


def _build_tabs(state: State, selected_stream: str) -> list[TableTab]:
    open_stream = get_file_tables(state).open_stream
    tabs = [
        TableTab(
            button="open" if stream == open_stream else "show",
            arg=get_file_name(stream) if stream == open_stream else stream,
            title=title,
            pressed="true" if stream == selected_stream else "false",
        )
        for stream, title in list_table_titles(state).items()
    ]
    return tabs if len(tabs) > 1 else []


def _describe_unmatched(answer_count: int) -> LazyString | None:
    if not answer_count:
        return None
    return lazy_ngettext(
        "%(n)s answer is set aside, because it names an option that has left the table.",
        "%(n)s answers are set aside, because they name options that have left the table.",
        answer_count,
    )


def build_export_view(state: State) -> OwnExportView:
    """Return the selected table's answers as CSV that this page and `rater fit` can import."""
    table = load_selected_table(state)
    events, matched, _ = match_answers(state, table)
    if isinstance(table.options, OptionSet):
        names = table.options.names
        rows = [(names[a], names[b], _WINNERS[chose_a]) for a, b, chose_a in matched]
    else:
        rows = [(event.a, event.b, _WINNERS[event.chose_a]) for event in events]
    return OwnExportView(csv=format_csv([("left", "right", "winner"), *rows]))
