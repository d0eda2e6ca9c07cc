"""`rater serve --watch`: serves the current source files, and reloads the browser when they change.

Unlike a full build, this freezes none of the package: the browser gets it as source, on top of a
cached standard library. Each page is rendered on request by preview.py, in a new process. Open
tabs poll a hash of the files' modification times, so no file system watcher is needed.
"""

import compileall
import pickle
import subprocess
import sys
from contextlib import suppress
from html import escape
from pathlib import Path
from py_compile import PycInvalidationMode
from threading import Lock

from rater.errors import UserError
from rater.locales import LANGUAGES
from rater.site import preview
from rater.site.assets import (
    Asset,
    build_gzip_asset,
    build_pyodide_assets,
    build_static_assets,
    build_xz_asset,
)
from rater.site.pages import PAGES
from rater.site.pyodide.freezer import pack_bundle
from rater.site.runtime import read_browser_sources, read_library_files, run_freezer
from rater.site.toolchain import (
    PACKAGE_DIRECTORY,
    RESOURCE_DIRECTORY,
    STATIC_DIRECTORY,
    compute_digest,
)
from rater.site.translations import read_translation

_WATCHED_ROOTS = (PACKAGE_DIRECTORY, STATIC_DIRECTORY, RESOURCE_DIRECTORY / "templates")
_SUFFIXES = {".py", ".po", ".html", ".xml", ".txt", ".js", ".css", ".png"}
_RELOAD_SCRIPT = """<script type="module">
while (true) {
  await new Promise((resolve) => setTimeout(resolve, 200));
  const revision = await fetch("watch-revision").then((response) => response.text(), () => null);
  if (revision && revision !== "%s") break;
}
location.reload();
</script>"""
_ERROR_PAGE = """<!doctype html><meta charset="utf-8"><title>Build error</title>
<link rel="icon" href="data:,"><h1>Build error</h1><pre style="white-space: pre-wrap">%s</pre>"""
# Replaces any service worker from a normal build on this port, which could serve stale pages.
_SERVICE_WORKER = b"skipWaiting(); onactivate = () => registration.unregister();"


class WatchedSite:
    """The site's files, built on request from the current sources."""

    def __init__(self, config_path: Path | None, translation_path: Path | None) -> None:
        self._option_paths = config_path, translation_path
        self._runtime_assets = build_pyodide_assets() | {
            "stdlib": build_xz_asset("stdlib", run_freezer({}, roots=None)["stdlib"], preset=0),
            "python": build_xz_asset("python", pack_bundle(read_library_files()), preset=0),
        }
        self._lock = Lock()
        self._revision = ""
        self._assets: dict[str, Asset] = {}
        self._files: dict[str, bytes] = {}  # by URL, for self._revision
        # By default, Python reuses a .pyc after an edit of the same size within the same second.
        mode = PycInvalidationMode.CHECKED_HASH
        compileall.compile_dir(PACKAGE_DIRECTORY, force=True, quiet=2, invalidation_mode=mode)

    def get_file(self, url: str) -> bytes | None:
        """Return the file at a relative `url`, or None. A page that fails shows its error."""
        if url == "watch-revision":
            return self._compute_revision().encode()
        if url == "sw.js":
            return _SERVICE_WORKER
        if not any(url == page.file for page in PAGES):
            # After a 404 for a page's asset, the shim requests its HTML, which shows the error.
            with self._lock, suppress(UserError):
                return self._files.get(url) or self._render_file(url)
            return None
        with self._lock:
            revision = self._compute_revision()
            try:
                if revision != self._revision:
                    self._rebuild_assets(revision)
                html = self._files.get(url) or self._render_file(url)
            except (UserError, OSError) as error:
                html = (_ERROR_PAGE % escape(str(error))).encode()
        return (html or b"") + (_RELOAD_SCRIPT % revision).encode()

    def _compute_revision(self) -> str:
        """Return a hash that changes when a watched file is saved, added or removed."""
        paths = [p for root in _WATCHED_ROOTS for p in root.rglob("*") if p.suffix in _SUFFIXES]
        entries = []
        for path in [*paths, *filter(None, self._option_paths)]:
            with suppress(FileNotFoundError):  # editors replace files as they save
                status = path.stat()
                entries.append(f"{path} {status.st_mtime_ns} {status.st_size}".encode())
        return compute_digest(sorted(entries))

    def _rebuild_assets(self, revision: str) -> None:
        package = build_gzip_asset("package", pack_bundle(read_browser_sources()))
        assets = self._runtime_assets | build_static_assets()
        assets |= {f"python-{page.name}": package for page in PAGES}
        self._files = dict(assets.values())
        _, po_path = self._option_paths
        languages = [read_translation(po_path)["language"]] if po_path else LANGUAGES
        for language in languages:  # placeholders, which are rendered on request
            for part in ("shells", *(page.name for page in PAGES)):
                name = f"{language}-{part}"
                assets[name] = Asset(f"assets/{name}.{revision}.bin", b"")
        self._assets, self._revision = assets, revision

    def _render_file(self, url: str) -> bytes | None:
        process = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", "-m", preview.__name__],
            input=pickle.dumps((url, self._assets, *self._option_paths)),
            capture_output=True,
            check=False,
        )
        messages = process.stderr.decode(errors="replace")
        print(messages, end="", file=sys.stderr, flush=True)
        if process.returncode:
            raise UserError(messages)
        self._files[url] = process.stdout
        return process.stdout or None
