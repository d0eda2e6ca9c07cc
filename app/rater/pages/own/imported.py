"""Imports answers from a file or pasted text, and shows their previews and fitted ranking."""

from functools import partial
from typing import TypedDict

from rater.errors import UserError
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.own import sources
from rater.pages.own.preview import (
    PreviewedTable,
    TablePreview,
    describe_error,
    preview_answers,
    preview_options,
)
from rater.pages.own.results import ResultsView, build_results_view
from rater.pages.own.sources import TableSource, compute_cached
from rater.state.reducer import State
from rater.tables.answers import ComparisonDataset, collect_name_keys, read_answers
from rater.tables.options import read_options


class ImportedView(TypedDict):
    files: str  # echoes the request, so that own.js can set `is_opening` while it is out of date
    is_opening: bool
    answers_file_name: str | None
    features_file_name: str | None
    note: LazyString | None
    previews: list[TablePreview]
    error: LazyString | None
    has_sides: bool
    results: ResultsView | None


def build_imported_view(state: State) -> ImportedView:
    tables, error = _preview_tables(state)
    versions, has_sides = [table.version for table in tables], False
    result: ResultsView | UserError | None = error
    if tables and not error:
        dataset = compute_cached("answers", "dataset", versions, partial(_read_dataset, *tables))
        if isinstance(dataset, UserError):
            result = dataset
        else:
            has_sides = dataset.has_sides
            fit_sides = has_sides and state.is_checked("own-sides")
            fit = partial(build_results_view, dataset, fit_sides)
            result = compute_cached("answers", "fit", (versions, fit_sides), fit)
    file_names = {picker: file["name"] for picker, file in sources.get_open_files(state).items()}
    return ImportedView(
        files=state.client_context.get("files", "{}"),
        is_opening=False,
        answers_file_name=file_names.get("answers"),
        features_file_name=file_names.get("features"),
        note=None if result else _describe_missing_answers(state, "features" in file_names),
        previews=[table.preview for table in tables],
        error=describe_error(result) if isinstance(result, UserError) else None,
        has_sides=has_sides,
        results=None if isinstance(result, UserError) else result,
    )


def _preview_tables(state: State) -> tuple[list[PreviewedTable], UserError | None]:
    """Return the answers table and then the options table, stopping at the first error."""
    source = sources.load_file_source(state, "answers")
    if not source and (pasted_text := state.get_text("pasted")).strip():
        source = sources.load_text_source("pasted", pasted_text)
    answers = preview_answers(state, source) if isinstance(source, TableSource) else source
    if not isinstance(answers, PreviewedTable):
        return [], answers
    if not isinstance(source := sources.load_file_source(state, "features"), TableSource):
        return [answers], source
    list_names = partial(collect_name_keys, answers.grid, answers.schema)
    names = compute_cached("answers", "names", answers.version, list_names)
    options = names if isinstance(names, UserError) else preview_options(state, source, names)
    return ([answers], options) if isinstance(options, UserError) else ([answers, options], None)


def _read_dataset(
    answers: PreviewedTable, options: PreviewedTable | None = None
) -> ComparisonDataset:
    parsed_options = read_options(options.grid, options.schema) if options else None
    return read_answers(answers.grid, answers.schema, parsed_options)


def _describe_missing_answers(state: State, has_features_file: bool) -> LazyString | None:
    if has_features_file:
        return _l("Now open or paste the answers about these options.")
    if file_name := sources.get_menu_choices(state, "own-files").get("answers"):
        return _l("Files close when the page is reloaded. Open %(file)s again.", file=file_name)
    return None
