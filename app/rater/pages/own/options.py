"""The selected table's preview and summary, and menus that reassign answers to renamed options."""

from typing import TypedDict

from rater.errors import UserError, quote_text
from rater.locales import LazyString, join_sentences, lazy_gettext as _l, lazy_ngettext
from rater.pages.own.answers import match_answers
from rater.pages.own.file_tables import FILE_PREFIX, get_file_tables
from rater.pages.own.preview import TablePreview, describe_error
from rater.pages.own.sources import Menu, build_menu, load_file_source
from rater.pages.own.table_registry import SNACKS_STREAM, get_snack_labels, load_selected_table
from rater.state.reducer import State
from rater.tables.cells import normalize_name
from rater.tables.options import OptionSet

_MAX_RENAME_MENUS = 30


class OptionsView(TypedDict):
    files: str  # echoes the request, so that own.js can set `is_opening` while it is out of date
    is_opening: bool
    file_error: LazyString | None
    error: LazyString | None
    summary: LazyString | None
    preview: TablePreview | None
    rename_menus: list[Menu]
    is_snack_table: bool
    file_stream: str | None  # None unless the table came from a file
    is_file_open: bool  # False for a table that is loaded from its snapshot


def build_options_view(state: State) -> OptionsView:
    table, file_source = load_selected_table(state), load_file_source(state, "options")
    options, rename_menus = table.options, []
    if isinstance(options, OptionSet) and table.stored_options:
        snack_labels = get_snack_labels() if table.stream == SNACKS_STREAM else {}
        keys = list(table.stored_options.index_by_key)
        entries: dict[str, LazyString | str] = {"": _l("Nothing: set them aside")}
        entries |= dict(zip(keys, options.names, strict=True))
        missing_options = match_answers(state, table).missing_options
        for name, answer_count, replacement_index in missing_options[:_MAX_RENAME_MENUS]:
            label = lazy_ngettext(
                "%(n)s answer about %(name)s counts for",
                "%(n)s answers about %(name)s count for",
                answer_count,
                name=quote_text(snack_labels.get(name, name)),
            )
            value = "" if replacement_index is None else keys[replacement_index]
            rename_menus.append(
                build_menu(table.stream, normalize_name(name), label, value, entries)
            )
    return OptionsView(
        files=state.client_context.get("files", "{}"),
        is_opening=False,
        file_error=file_source.message if isinstance(file_source, UserError) else None,
        error=describe_error(options) if isinstance(options, UserError) else None,
        summary=_describe_options(options) if isinstance(options, OptionSet) else None,
        preview=table.preview,
        rename_menus=rename_menus,
        is_snack_table=table.stream == SNACKS_STREAM,
        file_stream=table.stream if table.stream.startswith(FILE_PREFIX) else None,
        is_file_open=table.stream == get_file_tables(state).open_stream,
    )


def _describe_options(options: OptionSet) -> LazyString:
    return join_sentences(
        lazy_ngettext("There is %(n)s option.", "There are %(n)s options.", len(options.names)),
        lazy_ngettext("Each has %(n)s feature.", "Each has %(n)s features.", len(options.features))
        if options.features
        else None,
        *options.notes,
    )
