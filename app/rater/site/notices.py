"""Collects the licences of the third-party software in the built site."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

from rater.site.runtime import LIBRARY_REQUIREMENTS
from rater.site.scorm_schemas import SCHEMA_REQUIREMENT
from rater.site.toolchain import (
    RESOURCE_DIRECTORY,
    STATIC_DIRECTORY,
    fetch_npm_package,
    fetch_wheel,
)

LICENCE_DIRECTORY = RESOURCE_DIRECTORY / "templates" / "licences"


def build_notices() -> str:
    """Join the preamble, the licences of Pyodide's components, and those of bundled packages."""
    vendored_paths = [
        RESOURCE_DIRECTORY / "templates" / "notices.txt",
        *sorted(LICENCE_DIRECTORY.glob("pyodide/*.txt")),
    ]
    parts = [path.read_text(encoding="utf-8") for path in vendored_paths]
    for requirement in (*LIBRARY_REQUIREMENTS, SCHEMA_REQUIREMENT):
        with ZipFile(fetch_wheel(requirement)) as wheel:
            texts = [wheel.read(name).decode() for name in wheel.namelist() if "LICEN" in name]
        parts.append("\n\n".join([requirement.replace("==", " "), *texts]))
    for name, directory in _find_bundled_packages().items():
        paths = sorted(directory.glob("LICENSE*")) or [LICENCE_DIRECTORY / "npm" / f"{name}.txt"]
        texts = [path.read_text(encoding="utf-8") for path in paths]
        parts.append("\n\n".join([f"{name} {directory.name}", *texts]))
    return f"\n{'=' * 78}\n\n".join(parts)


def _find_bundled_packages() -> dict[str, Path]:
    """Return the npm packages that static/ imports, with their dependencies, except Pyodide."""
    sources = "".join(path.read_text(encoding="utf-8") for path in STATIC_DIRECTORY.rglob("*.js"))
    imported = set(re.findall(r'\b(?:from |import |import\()"((?:@[\w.-]+/)?[\w.-]+)', sources))
    locked = json.loads((RESOURCE_DIRECTORY / "deno.lock").read_bytes())["npm"]
    locked = {key.split("_")[0]: entry for key, entry in locked.items()}  # strip peer suffixes
    pending = [name for key in locked if (name := key.rpartition("@")[0]) in imported - {"pyodide"}]
    registry = fetch_npm_package("pyodide").parent.parent
    packages = {}
    while pending:
        dependency = pending.pop()
        key = next(key for key in locked if dependency in (key, key.rpartition("@")[0]))
        name, _, version = key.rpartition("@")
        if name not in packages:
            packages[name] = registry / name / version
            pending += locked[key].get("dependencies", [])
    return dict(sorted(packages.items()))
