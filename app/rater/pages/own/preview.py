"""Infers a table's schema, and previews its first rows with menus that override the schema."""

from binascii import crc32
from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Literal, NamedTuple, TypedDict

from rater.errors import UserError, quote_text
from rater.locales import LazyString, join_sentences, lazy_gettext as _l
from rater.pages.own.sources import Menu, TableSource, build_menu, compute_cached
from rater.state.events import PressEvent
from rater.state.reducer import State
from rater.tables.cells import MAX_TITLE_ROWS, clean_cell
from rater.tables.layouts import REPEATABLE_ROLES, infer_answer_schema
from rater.tables.options import find_ambiguous_header, infer_option_schema
from rater.tables.raw_table import (
    ARABIC_COMMA,
    CHINESE_COMMA,
    RawTable,
    SchemaOverrides,
    TableLayoutError,
    TableSchema,
    pad_cells,
)

type RoleLabels = Mapping[str, LazyString]

OPTION_ROLES = {"name": _l("Name"), "feature": _l("Feature")}
ANSWER_ROLES = {
    "a": _l("First option"),
    "b": _l("Second option"),
    "winner": _l("Winner"),
    "loser": _l("Loser"),
    "draw": _l("Was it a draw?"),
    "count": _l("How many times"),
    "wins_a": _l("First's wins"),
    "wins_b": _l("Second's wins"),
    "ties": _l("Number of draws"),
    "score_a": _l("First's score"),
    "score_b": _l("Second's score"),
    "chose_a": _l("First won (1 or 0)"),
    "feature_a": _l("First's feature"),
    "feature_b": _l("Second's feature"),
    "chosen": _l("Chosen reply"),
    "rejected": _l("Rejected reply"),
    "opponent": _l("Games against this option"),
    "pair": _l("Winner of this pair"),
}
_SEPARATORS = {
    ",": _l("Commas"),
    ", ": _l("Commas with a space"),
    ";": _l("Semicolons"),
    "\t": _l("Tabs"),
    CHINESE_COMMA: _l("Chinese commas"),
    ARABIC_COMMA: _l("Arabic commas"),
    "|": _l("Upright bars"),
    "": _l("Nothing: one column"),
}
_BODY_ROW_COUNT = 4
_MAX_CELL_LENGTH = 40


class PreviewRow(TypedDict):
    number: int | None
    kind: Literal["title", "header", "body"]
    cells: list[str]


class HeaderQuestion(TypedDict):
    text: LazyString
    row: str  # the number of the row that may be the header


class TablePreview(TypedDict):
    title: LazyString
    encoding_note: LazyString | None
    header_question: HeaderQuestion | None
    menus: list[Menu]
    columns: list[Menu]
    rows: list[PreviewRow]
    stream: str  # holds the user's overrides
    has_overrides: bool


class PreviewedTable(NamedTuple):
    version: object  # a cache key that changes whenever `grid` or `schema` does
    grid: RawTable
    schema: TableSchema
    preview: TablePreview


def preview_answers(state: State, source: TableSource) -> PreviewedTable | UserError:
    return _preview_table(state, source, ANSWER_ROLES, infer_answer_schema)


def preview_options(
    state: State, source: TableSource, known_names: Set[str] = frozenset()
) -> PreviewedTable | UserError:
    """`known_names` holds the options that imported answers mention."""

    def infer_schema(grid: RawTable, overrides: SchemaOverrides) -> TableSchema:
        return infer_option_schema(grid, overrides, known_names)

    return _preview_table(state, source, OPTION_ROLES, infer_schema, known_names)


def describe_error(error: UserError) -> LazyString:
    """Return the message, and refer to the menus if another schema might fix the error."""
    advice = _l("If the table was read wrongly, change the menus above its columns.")
    return join_sentences(error.message, advice if isinstance(error, TableLayoutError) else None)


def _preview_table(
    state: State,
    source: TableSource,
    role_labels: RoleLabels,
    infer_schema: Callable[[RawTable, SchemaOverrides], TableSchema],
    known_names: Set[str] | None = None,  # None for a table of answers
) -> PreviewedTable | UserError:
    grid = source.grid
    # The stream's name depends on the first line, so overrides never apply to a different table.
    first_line = (source.english_text or grid.open_stream().read(1000)).strip().splitlines()[:1]
    checksum = crc32(repr([grid.name, grid.sheet, first_line]).encode())
    stream = f"own-reading:{source.origin}:{checksum:x}"
    presses = state.get_presses(stream)
    version = source.version, presses, known_names

    def build_table() -> PreviewedTable:
        schema = _apply_overrides(presses, role_labels, partial(infer_schema, grid))
        preview = _build_preview(source, schema, role_labels, stream, bool(presses))
        if known_names is not None and all(press.button != "header" for press in presses):
            preview["header_question"] = _build_header_question(grid, schema, known_names)
        return PreviewedTable(version, grid, schema, preview)

    return compute_cached(source.origin, "preview", version, build_table)


def _build_header_question(
    grid: RawTable, schema: TableSchema, known_names: Set[str]
) -> HeaderQuestion | None:
    if not (row := find_ambiguous_header(grid, schema, known_names)):
        return None
    row_number, cells = row
    line = ", ".join(filter(None, map(_truncate_cell, cells)))
    text = _l("Is %(line)s a heading, or one of the options?", line=quote_text(line))
    return HeaderQuestion(text=text, row=str(row_number))


def _apply_overrides(
    presses: list[PressEvent],
    role_labels: RoleLabels,
    infer_schema: Callable[[SchemaOverrides], TableSchema],
) -> TableSchema:
    """Return the inferred schema, with the user's menu choices applied in order."""
    overrides = SchemaOverrides()
    role_overrides: list[tuple[int, str]] = []
    for _, button, value in presses:
        if button == "separator":  # this changes the columns, so earlier overrides are dropped
            overrides, role_overrides = SchemaOverrides(separator=value), []
        elif button == "header":
            overrides["header"] = int(value) if value.isdecimal() else None
        elif button.isdecimal() and (value in role_labels or not value):
            role_overrides.append((int(button), value))
    schema = infer_schema(overrides)
    roles = list(schema.roles)
    for column, new_role in role_overrides:
        if new_role not in ("feature", *REPEATABLE_ROLES):
            roles = ["" if role == new_role else role for role in roles]
        if column < len(roles):
            roles[column] = new_role
    return schema._replace(roles=tuple(roles))


def _build_preview(
    source: TableSource,
    schema: TableSchema,
    role_labels: RoleLabels,
    stream: str,
    has_overrides: bool,
) -> TablePreview:
    grid, menus = source.grid, list(source.menus)
    top_rows = grid.read_first_rows(schema.separator, MAX_TITLE_ROWS + _BODY_ROW_COUNT)
    if grid.format == "text":
        label = _l("Columns are split by")
        menus.append(build_menu(stream, "separator", label, schema.separator, _SEPARATORS))
    if grid.first_row_number:
        entries = {"": _l("None")}
        entries |= {str(n): _l("Row %(row)s", row=n) for n, _ in top_rows[:MAX_TITLE_ROWS]}
        value = str(schema.header_row_number or "")
        menus.append(build_menu(stream, "header", _l("Headings"), value, entries))
    header = -1 if schema.header_row_number is None else schema.header_row_number
    rows = [
        PreviewRow(
            number=n or None,
            kind="title" if n < header else "header" if n == header else "body",
            cells=[_truncate_cell(cell) for cell in pad_cells(cells, len(schema.roles))],
        )
        for n, cells in top_rows[: sum(n <= header for n, _ in top_rows) + _BODY_ROW_COUNT]
    ]
    role_entries = {"": _l("Left out"), **role_labels}
    return TablePreview(
        title=_l("How %(file)s was read", file=grid.name)
        if grid.name
        else _l("How the table was read"),
        encoding_note=source.encoding_note,
        header_question=None,
        menus=menus,
        columns=[
            build_menu(stream, str(column), _l("Column %(n)s", n=column + 1), role, role_entries)
            for column, role in enumerate(schema.roles)
        ],
        rows=rows,
        stream=stream,
        has_overrides=has_overrides,
    )


def _truncate_cell(cell: str) -> str:
    text = clean_cell(cell[: 10 * _MAX_CELL_LENGTH])
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}…"
