"""Builds the files that pages load, compressed and with a content hash in their URLs.

The shim decompresses ".bin" assets itself, so hosts need not compress them.
"""

import gzip
import lzma
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rater.site.runtime import build_frozen_bundles, read_pyodide_files
from rater.site.scripts import bundle_scripts
from rater.site.toolchain import STATIC_DIRECTORY, compute_digest, get_cache_entry


class Asset(NamedTuple):
    url: str
    content: bytes


def _build_asset(name: str, extension: str, content: bytes) -> Asset:
    return Asset(f"assets/{name}.{compute_digest([content])[:10]}.{extension}", content)


def build_gzip_asset(name: str, content: bytes) -> Asset:
    return _build_asset(name, "bin", gzip.compress(content, mtime=0))


def build_xz_asset(name: str, content: bytes, preset: int = 9 | lzma.PRESET_EXTREME) -> Asset:
    """Compress a start-up file with xz, which is 25% smaller than gzip but much slower."""
    # The decoder allocates the whole dictionary, so dict_size is no larger than the content.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": preset, "pb": 0, "dict_size": len(content)}]

    def write_xz_file(directory: Path) -> None:
        compressed = lzma.compress(content, check=lzma.CHECK_CRC32, filters=filters)
        (directory / "xz").write_bytes(compressed)

    directory = get_cache_entry("xz", [content, repr(filters).encode()], write_xz_file)
    return _build_asset(name, "bin", (directory / "xz").read_bytes())


def build_pyodide_assets() -> dict[str, Asset]:
    return {
        name: build_gzip_asset(name, content) if name == "loader" else build_xz_asset(name, content)
        for name, content in read_pyodide_files().items()
    }


def build_static_assets() -> dict[str, Asset]:
    """Return the scripts, the stylesheet and the images, by name. sw.js has a fixed URL instead."""
    scripts = bundle_scripts()
    lazy_paths, image_paths = (
        sorted(STATIC_DIRECTORY.glob("lazy/*.js")),
        sorted(STATIC_DIRECTORY.glob("images/*.png")),
    )
    return {
        **{path.stem: build_gzip_asset(path.stem, scripts[path.name]) for path in lazy_paths},
        "worker-data": build_gzip_asset("worker-data", scripts["worker.js"]),
        **{
            name: _build_asset(name, "js", scripts[f"{name}.js"])
            for name in ("app", "scorm", "worker")
        },
        **{path.stem: _build_asset(path.stem, "png", path.read_bytes()) for path in image_paths},
        "style": _build_asset("style", "css", scripts["style.css"]),
    }


@cache
def build_assets(debug: bool) -> dict[str, Asset]:
    """Return every language-independent asset, by name."""
    assets = build_pyodide_assets()
    for name, content in build_frozen_bundles(debug).items():
        assets[name] = (build_xz_asset if name in ("stdlib", "python") else build_gzip_asset)(
            name, content
        )
    return assets | build_static_assets()
