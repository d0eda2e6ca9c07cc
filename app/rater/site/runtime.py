"""Builds the browser's Python runtime: Pyodide's files, and bundles of frozen modules."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from rater.site.pages import PAGES, PageSpec
from rater.site.pyodide.stubs import MODULE_STUBS
from rater.site.pyodide.version import find_pyodide_directory
from rater.site.render import get_page_sections
from rater.site.toolchain import (
    PACKAGE_DIRECTORY,
    RESOURCE_DIRECTORY,
    fetch_wheel,
    get_cache_entry,
    run_deno,
)
from rater.worker.protocol import ON_DEMAND_MODULES, get_module_name

# The browser gets the installed versions, so the page and the command read a file identically.
LIBRARY_REQUIREMENTS = tuple(
    f"{name}=={version(name)}" for name in ("chardet", "openpyxl", "et-xmlfile")
)
_HOST_ONLY_PATHS = ("site", "cli", "__main__.py")
_FREEZER_DIRECTORY = Path(__file__).with_name("pyodide")


def read_pyodide_files() -> dict[str, bytes]:
    """Return the Pyodide files that every page loads, by asset name."""
    directory = find_pyodide_directory()
    names = {"wasm": "pyodide.asm.wasm", "runtime": "pyodide.asm.mjs", "loader": "pyodide.mjs"}
    return {name: (directory / file_name).read_bytes() for name, file_name in names.items()}


def read_browser_sources() -> dict[str, bytes]:
    """Return the package's modules that can run in the browser, by path."""
    return {
        path.relative_to(PACKAGE_DIRECTORY.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
        if path.relative_to(PACKAGE_DIRECTORY).parts[0] not in _HOST_ONLY_PATHS
    }


def read_library_files() -> dict[str, bytes]:
    """Return the modules and data files of LIBRARIES, by path."""
    files: dict[str, bytes] = {}
    for requirement in LIBRARY_REQUIREMENTS:
        with ZipFile(fetch_wheel(requirement)) as wheel:
            files |= {p: wheel.read(p) for p in wheel.namelist() if p.endswith((".py", ".bin"))}
    return files


@cache
def build_frozen_bundles(debug: bool) -> dict[str, bytes]:
    """Return the "stdlib" zip and the bundles, by name. `debug` selects unstubbed source."""
    roots = {
        "python": ["rater.worker.protocol"],
        **{
            f"python-{p.name}": [get_module_name(name) for name in get_page_sections(p)]
            for p in PAGES
        },
        **{f"python-{module}": [module] for module in ON_DEMAND_MODULES},
    }
    stubs = {} if debug else {path: source.encode() for path, source in MODULE_STUBS.items()}
    return run_freezer(read_browser_sources() | read_library_files() | stubs, roots, debug)


def run_freezer(
    sources: Mapping[str, bytes], roots: Mapping[str, list[str]] | None, debug: bool = False
) -> dict[str, bytes]:
    """Freeze the standard library and `sources` in Pyodide, and return the bundles by name.

    Each bundle holds its `roots` and the modules that they import. If `roots` is None, the only
    bundle is "stdlib", and it holds every module.
    """
    sources = {**sources, "bundles.py": (_FREEZER_DIRECTORY / "bundles.py").read_bytes()}
    options = json.dumps({"roots": roots, "debug": debug}).encode()

    def write_frozen_bundles(directory: Path) -> None:
        with ZipFile(directory / "sources.zip", "w") as archive:
            for name, content in sources.items():
                archive.writestr(name, content)
        (directory / "options.json").write_bytes(options)
        script = _FREEZER_DIRECTORY / "freezer.js"
        run_deno("freeze Python", "run", "--allow-all", script, directory, find_pyodide_directory())
        for path in directory.iterdir():
            if path.suffix != ".frozen":
                path.unlink()

    tool_paths = [RESOURCE_DIRECTORY / "deno.lock", *sorted(_FREEZER_DIRECTORY.glob("freezer.*"))]
    inputs = [options, *map(str.encode, sources), *sources.values()]
    directory = get_cache_entry(
        "frozen", [*inputs, *map(Path.read_bytes, tool_paths)], write_frozen_bundles
    )
    return {path.stem: path.read_bytes() for path in sorted(directory.iterdir())}


def list_page_modules(page: PageSpec, debug: bool) -> set[str]:
    """Return the package-relative paths of the modules that `page` may run; all, if `debug`."""
    if debug:
        paths = list(read_browser_sources())
    else:
        names = ["python", *(f"python-{name}" for name in (page.name, *ON_DEMAND_MODULES))]
        index = b" ".join(build_frozen_bundles(False)[name].partition(b"\n")[0] for name in names)
        paths = index.decode().split()[::2]
    return {path.removeprefix("rater/").removesuffix("c") for path in paths}
