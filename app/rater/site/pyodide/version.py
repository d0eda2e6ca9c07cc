"""Checks that the installed Pyodide is the version that the stubs and patches are written for."""

import json
from pathlib import Path

from rater.errors import UserError
from rater.site.toolchain import fetch_npm_package

# 314.0.8 removes a workaround for a crash on iOS 18.
SUPPORTED_VERSION = "314.0.7"


def find_pyodide_directory() -> Path:
    """Return the npm package's directory. Raise unless its version is SUPPORTED_VERSION."""
    directory = fetch_npm_package("pyodide")
    version = json.loads((directory / "package.json").read_bytes())["version"]
    if version != SUPPORTED_VERSION:
        raise UserError(
            f"deno.json selects Pyodide {version}, but the build patches the internals of Pyodide "
            f"{SUPPORTED_VERSION}. To upgrade, check stubs.py and patches.js in "
            f"{Path(__file__).parent} against the new release, then update SUPPORTED_VERSION in "
            "version.py."
        )
    return directory
