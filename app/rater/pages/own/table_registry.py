"""The tables that can be rated: the built-in snacks, the typed table and each opened file.

A table is identified by the stream that holds its answers.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from rater.errors import UserError
from rater.locales import LazyString, format_in_english, lazy_gettext as _l
from rater.pages.own.file_tables import format_title, get_file_tables, parse_options
from rater.pages.own.preview import TablePreview
from rater.pages.own.sources import TableSource, load_text_source
from rater.state.reducer import State
from rater.tables.cells import format_csv, normalize_name
from rater.tables.options import OptionSet

SNACKS_STREAM = "own-snacks"
TYPED_STREAM = "own-typed"
_SNACK_NAMES_DRAFT = "snack-names"
_REDUCED_TABLE_DRAFT = "own-reduced-table"  # static/state-transfer.js puts it in work links

_SNACK_HEADER = _l("name"), _l("price (pence)"), _l("sweetness (0-10)"), _l("healthiness (0-10)")
_SNACK_ROWS = (
    (_l("Apple"), 40, 5, 9),
    (_l("Banana"), 25, 6, 8),
    (_l("Carrot sticks"), 60, 2, 10),
    (_l("Cereal bar"), 70, 7, 5),
    (_l("Cheese crackers"), 110, 1, 4),
    (_l("Chocolate bar"), 95, 9, 1),
    (_l("Crisps"), 85, 0, 2),
    (_l("Doughnut"), 50, 10, 0),
    (_l("Mixed nuts"), 160, 1, 7),
    (_l("Strawberries"), 200, 7, 9),
)


class SelectedTable(NamedTuple):
    stream: str
    options: OptionSet | UserError  # under their display names
    preview: TablePreview | None
    stored_options: OptionSet | None = None  # under the names that answer events use


def format_snack_table() -> str:
    return "".join(", ".join(map(str, row)) + "\n" for row in (_SNACK_HEADER, *_SNACK_ROWS))


def get_snack_labels() -> dict[str, LazyString]:
    """Return labels by English name. Answers store that name, so they suit every language."""
    return {format_in_english(label): label for label, *_ in _SNACK_ROWS}


def list_table_titles(state: State) -> dict[str, LazyString | str]:
    """Return the title of each available table, by stream."""
    titles: dict[str, LazyString | str] = {SNACKS_STREAM: _l("The snacks")}
    if state.get_text("table").strip():
        titles[TYPED_STREAM] = _l("What I typed")
    file_streams = get_file_tables(state).list_streams()
    return titles | {stream: format_title(stream) for stream in file_streams}


def load_selected_table(state: State) -> SelectedTable:
    """Return the most recently selected table that still exists."""
    file_tables, titles = get_file_tables(state), list_table_titles(state)
    selections = [SNACKS_STREAM, TYPED_STREAM] + [
        file_tables.resolve_file_name(press.arg) if press.button == "open" else press.arg
        for press in state.get_presses("own-tables")
    ]
    stream = next(selection for selection in reversed(selections) if selection in titles)
    if stream == SNACKS_STREAM:
        options, preview = parse_options(state, _load_snack_source(state))
    elif stream == TYPED_STREAM:
        options, preview = parse_options(state, load_text_source("typed", state.get_text("table")))
    else:
        options, preview = file_tables.load_table(stream)
    if isinstance(options, UserError):
        return SelectedTable(stream, options, preview)
    options, stored = (
        _sort_snacks(state, options) if stream == SNACKS_STREAM else (options, options)
    )
    return SelectedTable(stream, options, preview, stored)


def get_draft_updates(state: State) -> dict[str, str]:
    """Return the derived drafts that the page should store, by name."""
    updates = get_file_tables(state).get_draft_updates()
    if (reduced_text := _reduce_typed_table(state)) != state.get_text(_REDUCED_TABLE_DRAFT):
        updates[_REDUCED_TABLE_DRAFT] = reduced_text
    # Edited snacks are no longer translated, so their English names must be stored with them.
    if state.get_text("own-snack-table").strip() and (names := _get_english_names(state)):
        updates[_SNACK_NAMES_DRAFT] = json.dumps(names, ensure_ascii=False)
    return updates


def _reduce_typed_table(state: State) -> str:
    """Return CSV without the unused columns, "" if all are used, or a blank line if unreadable."""
    if not (text := state.get_text("table")).strip():
        return ""
    options, preview = parse_options(state, load_text_source("typed", text))
    if not preview or all(column["value"] for column in preview["columns"]):
        return ""
    if isinstance(options, UserError):
        return "\n"
    rows: list[list[str | float]] = [["name", *options.features]]
    rows += [[name, *values] for name, values in zip(options.names, options.values, strict=True)]
    return format_csv(rows)


def _load_snack_source(state: State) -> TableSource | UserError:
    edited_text = state.get_text("own-snack-table").strip()
    source = load_text_source("snacks", edited_text or format_snack_table())
    if edited_text or isinstance(source, UserError):
        return source
    return source._replace(english_text=format_in_english(LazyString(format_snack_table)))


def _get_english_names(state: State) -> dict[str, str]:
    """Map the key of each current or stored translation of a snack to its English name."""
    names = {normalize_name(str(label)): name for name, label in get_snack_labels().items()}
    with suppress(ValueError, AttributeError):  # the draft is missing or corrupt
        stored_names = json.loads(state.get_text(_SNACK_NAMES_DRAFT))
        names |= {key: str(name) for key, name in stored_names.items()}
    return {key: name for key, name in names.items() if key != normalize_name(name)}


def _sort_snacks(state: State, options: OptionSet) -> tuple[OptionSet, OptionSet]:
    """Return (display, stored) options in English order, so that all languages get equal pairs."""
    english_names, keys = _get_english_names(state), options.index_by_key
    english_names = {
        key: name for key, name in english_names.items() if normalize_name(name) not in keys
    }
    stored_names = [english_names.get(normalize_name(name), name) for name in options.names]
    order = sorted(range(len(stored_names)), key=lambda i: normalize_name(stored_names[i]))
    options = options._replace(
        names=[options.names[i] for i in order], values=[options.values[i] for i in order]
    )
    return options, options._replace(names=[stored_names[i] for i in order])
