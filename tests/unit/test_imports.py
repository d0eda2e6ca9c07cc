"""Checks the direction of imports between packages."""

import ast
import sys

import pytest
from support.samples import ROOT

from rater.site.runtime import read_browser_sources
from rater.worker.protocol import ON_DEMAND_MODULES

PACKAGE = ROOT / "app" / "rater"
LEAF_MODULES = {"locales", "errors"}
ALLOWED_IMPORTS = {
    "core": set(),
    "locales": set(),
    "state": {"core", *LEAF_MODULES},
    "tables": {"core", *LEAF_MODULES},
    "pages": {"core", "state", "tables", *LEAF_MODULES},
    "worker": {"core", "state", "tables", "pages", *LEAF_MODULES},
    "site": {"core", "state", "tables", "pages", "worker", *LEAF_MODULES},
}


def list_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield node.module


def list_package_imports(package):
    for path in (PACKAGE / package).rglob("*.py"):
        yield from (name.split(".") for name in list_imports(ast.parse(path.read_bytes())))


@pytest.mark.parametrize("layer", ALLOWED_IMPORTS)
def test_imports_point_one_way(layer):
    used = {name[1] for name in list_package_imports(layer) if name[0] == "rater" and name[1:]}
    assert used - {layer} <= ALLOWED_IMPORTS[layer]


@pytest.mark.parametrize("package", ["core/reward_model", "core/rl"])
def test_generic_algorithms_import_no_task(package):
    tasks = {name[2] for name in list_package_imports(package) if name[:2] == ["rater", "core"]}
    assert tasks & {"gridworld", "chatbot"} == set()


def test_the_core_needs_only_the_standard_library_and_does_no_io():
    external = {name[0] for name in list_package_imports("core")} - {"rater"}
    assert external <= sys.stdlib_module_names - {"os", "io", "pathlib", "json", "csv", "time"}


def find_function_level_imports(source):
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return {name for function in functions for name in list_imports(function)} - set(
        ON_DEMAND_MODULES
    )


def test_browser_code_imports_only_at_module_level():
    assert find_function_level_imports("def view():\n    if rare:\n        import heapq") == {
        "heapq"
    }
    assert {
        path: late
        for path, s in read_browser_sources().items()
        if (late := find_function_level_imports(s))
    } == {}
