"""Compiles modules to bytecode and packs them into bundles.

freezer.js runs this file inside Pyodide, because bytecode is specific to the Python version.
It may therefore import only the standard library.
"""

import json
import marshal
import sys
from collections.abc import Mapping
from importlib.util import MAGIC_NUMBER
from io import BytesIO
from pathlib import Path
from types import CodeType
from zipfile import ZipFile, ZipInfo

# Learners' code may import anything, so this module's bundle includes the whole standard library.
HOMEWORK_LIBRARY = "rater/pages/homework/library"
_PYC_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552: unchecked hash


class Freezer:
    """Holds the standard library's sources, overridden by those in the zip at `sources_path`."""

    def __init__(self, sources_path: str) -> None:
        self.stdlib_path = next(path for path in sys.path if path.endswith(".zip"))
        self.sources: dict[str, bytes] = {}
        for path in (self.stdlib_path, sources_path):
            with ZipFile(path) as archive:
                self.sources |= {name: archive.read(name) for name in archive.namelist()}

    def zip_sources(self) -> bytes:
        return _pack_zip(self.sources)

    def zip_precompiled_sources(self) -> bytes:
        """Return a zip of every module's source and bytecode, with line numbers for tracebacks."""
        paths = [path for path in self.sources if path.endswith(".py")]
        return _pack_zip(self.sources | {f"{p}c": self._compile(p, strip=False) for p in paths})

    def pack_bundles(self, origins_json: str, debug: bool) -> list[tuple[str, bytes]]:
        """Pack each bundle's modules, as source if `debug` is true and otherwise as bytecode.

        `origins_json` maps bundle names to module origins. The "stdlib" bundle is a zip.
        """
        bundles, stdlib_zip = [], Path(self.stdlib_path).read_bytes()
        prefix = f"{self.stdlib_path}/"
        for bundle_name, origins in json.loads(origins_json).items():
            paths = [path.removeprefix(prefix) for path in origins if str(path).startswith(prefix)]
            if debug:
                files = {path: self.sources[path] for path in paths}
            else:
                files = {f"{path}c": self._compile(path, strip=True) for path in paths}
            for path, content in self.sources.items():  # data files accompany their package
                if path.endswith(".bin") and f"{Path(path).parent}/__init__.py" in paths:
                    files[path] = content
            if f"{HOMEWORK_LIBRARY}.py" in paths:
                core = {p: code for p, code in self.sources.items() if p.startswith("rater/core/")}
                files[f"{HOMEWORK_LIBRARY}.zip"] = _pack_zip(core, stdlib_zip)
            if bundle_name != "stdlib":
                content = pack_bundle(files)
            elif debug:
                content = _pack_zip({"bundles.py": self.sources["bundles.py"]}, stdlib_zip)
            else:
                content = _pack_zip(files)
            bundles.append((bundle_name, content))
        return bundles

    def _compile(self, path: str, *, strip: bool) -> bytes:
        """Return a .pyc file. `strip` removes docstrings, assertions and line numbers."""
        level = 2 if strip else 0
        code = compile(self.sources[path], path, "exec", dont_inherit=True, optimize=level)
        return _PYC_HEADER + marshal.dumps(_strip_line_numbers(code) if strip else code)


def pack_bundle(files: Mapping[str, bytes]) -> bytes:
    """Return an index line, "PATH SIZE PATH SIZE ...", followed by the files' contents."""
    index = " ".join(f"{path} {len(files[path])}" for path in sorted(files))
    return b"".join([index.encode(), b"\n", *(files[path] for path in sorted(files))])


def _strip_line_numbers(code: CodeType) -> CodeType:
    constants = [_strip_line_numbers(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.replace(co_linetable=b"", co_consts=tuple(constants))


def _pack_zip(files: Mapping[str, bytes], base_zip: bytes = b"") -> bytes:
    """Return `base_zip` with `files` appended, uncompressed and with fixed timestamps."""
    buffer = BytesIO(base_zip)
    with ZipFile(buffer, "a") as archive:
        for path in sorted(files):
            archive.writestr(ZipInfo(path), files[path])
    return buffer.getvalue()
