"""Tests the build's cache, toolchain, version check, config files and server port."""

import json
import os
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support.samples import ROOT

from rater.errors import UserError
from rater.site import toolchain
from rater.site.assets import build_assets
from rater.site.config import read_config
from rater.site.pyodide import version
from rater.site.runtime import LIBRARY_REQUIREMENTS
from rater.site.serve import serve_files


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "CACHE_DIRECTORY", tmp_path / "cache")
    return toolchain.CACHE_DIRECTORY


def set_age(directory, days):
    directory.mkdir(exist_ok=True)
    os.utime(directory, (time.time() - days * 24 * 60 * 60,) * 2)
    return directory


def create_entry(key):
    return toolchain.get_cache_entry("frozen", [key], lambda path: (path / "file").write_bytes(key))


def test_pruning_removes_only_expired_cache_entries(cache):
    stale, recent, reused = map(create_entry, (b"stale", b"recent", b"reused"))
    set_age(stale, 31), set_age(recent, 29), set_age(reused, 400)
    set_age(cache / f"unfinished-{'a' * 16}", 31)
    running = set_age(cache / f"unfinished-{'b' * 16}", 0)
    unrelated = [set_age(cache / name, 400) for name in ("frozen-peas", f"backup-{'c' * 16}")]
    toolchain.get_cache_entry("frozen", [b"reused"], lambda _: pytest.fail("expected a cache hit"))
    new = create_entry(b"new")
    assert set(filter(Path.is_dir, cache.iterdir())) == {recent, reused, running, new, *unrelated}


def test_relative_cache_path_is_resolved_for_subprocesses(tmp_path):
    script = """
import sys
from rater.site.toolchain import get_cache_entry, run_command
write = "import sys; open(sys.argv[1], 'w').close()"
command = "write", sys.executable, "-c", write
get_cache_entry("test", [], lambda path: run_command(*command, path / "output"))
"""
    env = {**os.environ, "RATER_CACHE": "here"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    assert len(list(tmp_path.glob("here/test-*/output"))) == 1


def test_deno_falls_back_to_path_without_a_wheel(cache, tmp_path, monkeypatch):
    def fail_download(purpose, *command):
        raise UserError("No matching distribution")

    monkeypatch.setattr(toolchain, "run_command", fail_download)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"(?s)No matching distribution.*install Deno.*PATH"):
        toolchain.find_deno.__wrapped__()
    program = tmp_path / ("deno.exe" if os.name == "nt" else "deno")
    program.touch(0o755)
    assert toolchain.find_deno.__wrapped__() == program


def test_dependency_ranges_include_the_browser_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = {r.name: r.specifier for r in map(Requirement, project["dependencies"])}
    pins = dict(pin.split("==") for pin in LIBRARY_REQUIREMENTS)
    assert [name for name, versions in ranges.items() if "==" in str(versions)] == []
    satisfied = {name for name in pins.keys() & ranges.keys() if pins[name] in ranges[name]}
    assert satisfied == pins.keys() - {"et-xmlfile"}  # a dependency of openpyxl


def test_port_in_use_is_rejected_before_bind(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("bind() was called"))
        with pytest.raises(UserError, match="already in use"):
            serve_files({}.get, listener.getsockname()[1])


def test_build_fails_on_an_unsupported_pyodide_version(tmp_path, monkeypatch):
    (tmp_path / "package.json").write_text(json.dumps({"version": "314.0.8"}))
    monkeypatch.setattr(version, "fetch_npm_package", lambda _: tmp_path)
    expected = rf"Pyodide 314\.0\.8, but .* {version.SUPPORTED_VERSION}.*stubs\.py and patches\.js"
    with pytest.raises(UserError, match=expected):
        build_assets.__wrapped__(False)


def read_config_text(tmp_path, text):
    (tmp_path / "lesson.toml").write_text(text, encoding="utf-8")
    return read_config(tmp_path / "lesson.toml")


OVERSIZED_CONFIGS = {
    "dotted": ("a." * 20_000 + "a = 1", "1,000 characters.*“a.a.a"),
    "quoted parts": ('"#".' * 5_000 + "a = 1", "1,000 characters"),
    "after a long text": ("x = {y = '''\n#''', " + "a." * 5_000 + "a = 1}", "1,000 characters"),
    "after an escape": ('x = {y = "\\"#", ' + "a." * 5_000 + "a = 1}", "1,000 characters"),
    "seed": ("seed = " + "9" * 5_000, "“seed = 999"),
    "hexadecimal": ("seed = 0x" + "f" * 5_000, "“seed = 0xfff"),
    "quoted seed": (f'seed = "{"9" * 5_000}"', "“seed”"),
    "nested": ("room = " + "[" * 990, "TOML"),
    "unclosed": ('"\\' * 50_000, "TOML"),
    "long": ("#" * 1_000_001, "1,000,000 characters"),
}


@pytest.mark.parametrize("case", OVERSIZED_CONFIGS)
def test_oversized_config_is_rejected(tmp_path, case):
    text, expected_error = OVERSIZED_CONFIGS[case]
    with pytest.raises(UserError, match=expected_error):
        read_config_text(tmp_path, text)


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_comments_and_quoted_text_may_be_long(tmp_path, quotes):
    code = "R1-" + "A." * 10_000
    text = "# It's a \"room...\n" * 2_000 + f'version = "1"\nanswers = {quotes}{code}{quotes}'
    assert read_config_text(tmp_path, text)["answers"] == code
