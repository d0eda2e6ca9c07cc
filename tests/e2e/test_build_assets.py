"""Checks the built assets. These tests need Deno and Pyodide, but no browser."""

import json

from support.samples import ENVIRONMENT, ROOT
from support.sections import PREDICTION_CONTROLS, make_answer_events, make_drafts

from rater.site import notices
from rater.site.pages import PAGES
from rater.site.render import get_page_sections
from rater.site.runtime import build_frozen_bundles, read_pyodide_files
from rater.site.toolchain import fetch_npm_package, run_deno

# A symbol in Pyodide's binaries -> a phrase from the licence of the library that defines it.
LICENCE_PHRASES = {
    b"Py_GetCopyright": "PYTHON SOFTWARE FOUNDATION LICENSE VERSION 2",
    b"ZSTD_": "Meta Platforms",
    b"divsufsort": "Yuta Mori",
    b"BZ2_": "Julian R Seward",
    b"Hacl_": "HACL* Contributors",
    b"ffi_call": "Anthony Green",
    b"hiwire": "Mozilla Public License Version 2.0",
    b"__syscall_": "Rich Felker",
    b"emscripten_": "Emscripten authors",
    b"mpd_": "Stefan Krah",
    b"expat_": "Expat maintainers",
    b"mimalloc": "Daan Leijen",
    b"inflate_copyright": "Mark Adler",
    b"MiniLZ4": "Pierre Curto",
}


def test_notices_include_licences_of_pyodide_dependencies():
    runtime, text = b"".join(read_pyodide_files().values()), notices.build_notices()
    for symbol, phrase in LICENCE_PHRASES.items():
        assert symbol in runtime
        assert phrase in text
    assert f"Pyodide {fetch_npm_package('pyodide').name}," in text


def test_notices_include_packages_imported_by_any_script(tmp_path, monkeypatch):
    (tmp_path / "shim").mkdir()
    (tmp_path / "shim" / "a.js").write_text('import { x } from "uqr";\nconst name = "d3";')
    monkeypatch.setattr(notices, "STATIC_DIRECTORY", tmp_path)
    text = notices.build_notices()
    assert (fetch_npm_package("uqr") / "LICENSE").read_text(encoding="utf-8") in text
    assert "Mike Bostock" not in text


def test_no_section_imports_more_as_it_runs(tmp_path):
    """Libraries also import lazily, as `str.encode` does its codecs. Only Pyodide can show that."""
    requests = {}
    for page in PAGES:
        sections = list(get_page_sections(page))
        controls = dict.fromkeys(PREDICTION_CONTROLS, "yes")
        controls |= {"choose": True, "simulated": True, "pasted": "winner,loser\nthé,café"}
        log = make_answer_events(
            [(*ENVIRONMENT.get_seeded_pair(0, n), n % 2) for n in range(12)]
        ) + make_drafts(controls)
        request = {
            "sections": sections,
            "settings": {},
            "log": log,
            "frames": {},
            "client_context": {},
        }
        requests[page.name] = json.dumps(request)
    (tmp_path / "requests.json").write_text(json.dumps(requests))
    for name, content in build_frozen_bundles(False).items():
        (tmp_path / name).write_bytes(content)
    script = ROOT / "tests" / "support" / "missing_imports.js"
    output = run_deno(
        "run Pyodide", "run", "--allow-all", script, tmp_path, fetch_npm_package("pyodide")
    )
    assert json.loads(output) == {page.name: [] for page in PAGES}
