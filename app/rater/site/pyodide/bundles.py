"""Imports modules from in-memory bundles. Runs in the browser, as the top-level module `bundles`.

A path lookup in Pyodide's file system takes longer than executing most of these modules.
"""

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader, SourcelessFileLoader
from typing import Any

_modules: dict[str, tuple[str, bytes]] = {}  # module name -> (path, bytecode or source)


def add_bundle(buffer: Any) -> None:
    """Register the modules of a bundle, given as a JavaScript buffer. See `freezer.pack_bundle`."""
    bundle: bytes = buffer.to_bytes()
    offset = bundle.index(b"\n") + 1
    index = bundle[:offset].decode().split()
    for name, size in zip(index[::2], map(int, index[1::2]), strict=True):
        path, content = f"/app/{name}", bundle[offset : offset + size]
        offset += size
        stem, _, extension = name.rpartition(".")
        if extension in ("py", "pyc"):
            _modules[stem.removesuffix("/__init__").replace("/", ".")] = path, content
        else:  # Packages open their data files by path. Importing pathlib would slow start-up.
            os.makedirs(path.rpartition("/")[0], exist_ok=True)  # noqa: PTH103
            with open(path, "wb") as file:  # noqa: PTH123
                file.write(content)


class _BytecodeLoader(SourcelessFileLoader):
    def get_data(self, path: str) -> bytes:
        return _modules[self.name][1]


class _SourceLoader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return _modules[self.name][1]


class _BundleFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in _modules:
            return None
        origin = _modules[name][0]
        loader = (_BytecodeLoader if origin.endswith(".pyc") else _SourceLoader)(name, origin)
        spec = ModuleSpec(name, loader, origin=origin, is_package="/__init__." in origin)
        spec.has_location = True
        return spec


sys.meta_path.insert(0, _BundleFinder())
