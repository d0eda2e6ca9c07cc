"""Opens typed text or a picked file as a grid, and caches the slow steps of reading it."""

# pathlib would add to the page's download.
# ruff: noqa: PTH107, PTH112, PTH123, PTH208
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypedDict

from rater.errors import UserError
from rater.locales import LazyString, lazy_gettext as _l
from rater.state.reducer import State
from rater.tables.cells import check_file_size
from rater.tables.files import open_file, open_text
from rater.tables.raw_table import DecodingError, RawTable, prefix_errors

FILE_DIRECTORY = "/opened"  # in the worker's virtual file system
_PICKERS = {"options", "answers", "features"}

_ENCODING_NAMES = {
    "utf-8-sig": _l("Unicode (UTF-8)"),
    "utf-16": _l("Unicode (UTF-16)"),
    "utf-16-le": _l("Unicode (UTF-16 LE)"),
    "utf-16-be": _l("Unicode (UTF-16 BE)"),
    "cp1252": _l("Western European"),
    "cp1250": _l("Central European"),
    "cp1251": _l("Cyrillic"),
    "cp1253": _l("Greek"),
    "cp1254": _l("Turkish"),
    "cp1255": _l("Hebrew"),
    "cp1256": _l("Arabic"),
    "gb18030": _l("Simplified Chinese"),
    "big5hkscs": _l("Traditional Chinese"),
    "cp932": _l("Japanese"),
    "cp949": _l("Korean"),
}

_cache: dict[str, dict[str, tuple[object, Any]]] = {}  # origin -> step -> (inputs, result)


class Menu(TypedDict):
    """A drop-down. static/pages/own.js logs each choice as a press of `button`."""

    on: str  # the stream
    button: str
    label: LazyString
    value: str
    entries: list[tuple[str, LazyString | str]]


class OpenFile(TypedDict):
    id: str  # the file's name in the worker; it changes each time a file is picked
    name: str
    size: int  # the real size, although an oversized file is sent empty


class TableSource(NamedTuple):
    origin: str  # the picker or text field that supplied the table
    version: object  # a cheap cache key that changes whenever `grid` does
    grid: RawTable
    menus: list[Menu]
    english_text: str = ""  # set only for a table that is translated
    encoding_note: LazyString | None = None


def compute_cached[T](
    origin: str, step: str, inputs: object, compute: Callable[[], T]
) -> T | UserError:
    """Return `compute()` or its UserError. Results can be large, so each step caches only one."""
    steps = _cache.setdefault(origin, {})
    if step not in steps or steps[step][0] != inputs:
        steps.pop(step, None)  # free the old result first
        try:
            steps[step] = inputs, compute()
        except UserError as error:
            steps[step] = inputs, type(error)(*error.args)  # the traceback would retain the table
    result: T | UserError = steps[step][1]
    return result


def build_menu(
    stream: str, button: str, label: LazyString, value: str, entries: Mapping[str, LazyString | str]
) -> Menu:
    return Menu(on=stream, button=button, label=label, value=value, entries=[*entries.items()])


def get_menu_choices(state: State, stream: str) -> dict[str, str]:
    """Return the latest choice in each of the menus on `stream`, by button."""
    return {press.button: press.arg for press in state.get_presses(stream)}


def get_open_files(state: State) -> dict[str, OpenFile]:
    files_by_picker: dict[str, OpenFile] = json.loads(state.client_context.get("files", "{}"))
    return files_by_picker


def free_closed_files(state: State) -> None:
    """Delete the files that were closed or replaced, and the closed files' cached results."""
    if "files" not in state.client_context or not os.path.isdir(FILE_DIRECTORY):
        return
    open_files = get_open_files(state)
    for file_id in set(os.listdir(FILE_DIRECTORY)) - {file["id"] for file in open_files.values()}:
        os.remove(f"{FILE_DIRECTORY}/{file_id}")
        for picker in _PICKERS - open_files.keys():
            _cache.pop(picker, None)


def load_text_source(origin: str, text: str) -> TableSource | UserError:
    return compute_cached(
        origin, "open", text, lambda: TableSource(origin, text, open_text(text), [])
    )


def load_file_source(state: State, picker: str) -> TableSource | UserError | None:
    """Return None if no file is open in `picker`."""
    if not (file := get_open_files(state).get(picker)):
        return None
    stream = f"own-opening:{file['name']}:{file['size']}"
    choices = get_menu_choices(state, stream)
    worksheet, encoding = choices.get("sheet", ""), choices.get("encoding", "")
    version = file["id"], worksheet, encoding

    def read_file() -> TableSource:
        _cache[picker].clear()  # free the previous file's results first
        with prefix_errors(file["name"]):
            check_file_size(file["size"])
        with open(f"{FILE_DIRECTORY}/{file['id']}", "rb") as reader:
            content = reader.read()
        try:
            grid = open_file(file["name"], content, worksheet, encoding)
            note = _describe_encoding(grid)
        except DecodingError as error:  # keep the menu, so that the user can choose again
            grid, note = open_file(file["name"], content, worksheet), error.message
        menus = _build_file_menus(stream, grid, encoding)
        return TableSource(picker, version, grid, menus, encoding_note=note)

    return compute_cached(picker, "open", version, read_file)


def _build_file_menus(stream: str, grid: RawTable, encoding: str) -> list[Menu]:
    if len(grid.sheets) > 1:
        worksheets = {name: name for name in grid.sheets}
        return [build_menu(stream, "sheet", _l("Sheet"), grid.sheet, worksheets)]
    if encoding or grid.is_encoding_guessed or (grid.format == "text" and not grid.data.isascii()):
        value = grid.encoding if grid.encoding in _ENCODING_NAMES else "utf-8-sig"
        return [build_menu(stream, "encoding", _l("Letters (encoding)"), value, _ENCODING_NAMES)]
    return []


def _describe_encoding(grid: RawTable) -> LazyString | None:
    if not grid.is_encoding_guessed:
        return None
    return _l(
        "The file's encoding was guessed: %(encoding)s. If names look wrong, choose another below.",
        encoding=_ENCODING_NAMES[grid.encoding],
    )
