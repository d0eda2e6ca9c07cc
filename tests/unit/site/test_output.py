import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rater.errors import UserError
from rater.site.output import BUILD_RECORD_NAME, publish_files

OLD_BUILD = {"index.html": b"old", "assets/a.1.js": b"1", "assets/b.1.js": b"1"}
NEW_BUILD = {"index.html": b"new", "assets/a.2.js": b"2"}


def read_files(directory):
    return {
        p.relative_to(directory).as_posix(): p.read_bytes()
        for p in directory.rglob("*")
        if p.is_file() and p.name != BUILD_RECORD_NAME
    }


def test_publish_removes_only_unmodified_build_files(tmp_path):
    publish_files(OLD_BUILD, tmp_path, "site")
    publish_files({"rater.html": b"one"}, tmp_path, "single")
    user_files = {"notes.txt": b"mine", "assets/photo.png": b"mine", "assets/b.1.js": b"edited"}
    for name, content in user_files.items():
        (tmp_path / name).write_bytes(content)
    publish_files(NEW_BUILD, tmp_path, "site")
    assert read_files(tmp_path) == {**NEW_BUILD, **user_files, "rater.html": b"one"}


def test_publish_does_not_overwrite_user_files(tmp_path):
    (tmp_path / "index.html").write_bytes(b"mine")
    with pytest.raises(UserError, match="in the way"):
        publish_files(NEW_BUILD, tmp_path, "site")
    assert read_files(tmp_path) == {"index.html": b"mine"}


@pytest.mark.parametrize("failure_index", range(4))
def test_failed_publish_rolls_back(tmp_path, monkeypatch, failure_index):
    publish_files(OLD_BUILD, tmp_path, "site")
    call_indices, replace = iter(range(99)), Path.replace

    def replace_or_fail(source, target):
        if next(call_indices) == failure_index:
            raise OSError("disk full")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(OSError, match="disk full"):
        publish_files(NEW_BUILD, tmp_path, "site")
    assert read_files(tmp_path) == OLD_BUILD
    publish_files(NEW_BUILD, tmp_path, "site")
    assert read_files(tmp_path) == NEW_BUILD


INTERRUPTED_PUBLISH = """
import os, signal, sys
from pathlib import Path
from rater.site.output import publish_files

def kill_after(change):
    def wrapper(*arguments):
        change(*arguments)
        if next(countdown) == 0:
            os.kill(os.getpid(), signal.SIGTERM)
    return wrapper

countdown = iter(range(int(sys.argv[2]), -99, -1))
Path.replace, Path.unlink = kill_after(Path.replace), kill_after(Path.unlink)
publish_files(eval(sys.argv[3]), Path(sys.argv[1]), "site")
"""


def make_build(version):
    """Return a build in which each page's content is the path of the asset that it needs."""
    asset = f"assets/app.{version}.js"
    return {"index.html": asset.encode(), f"only-{version}.html": asset.encode(), asset: b"code"}


@pytest.mark.parametrize("kill_index", range(6))
def test_killed_publish_keeps_pages_valid_and_is_recoverable(tmp_path, kill_index):
    publish_files(make_build(0), tmp_path, "site")
    for version in (1, 2):
        command = [
            sys.executable,
            "-c",
            INTERRUPTED_PUBLISH,
            tmp_path,
            str(kill_index),
            repr(make_build(version)),
        ]
        assert subprocess.call(command) in (-signal.SIGTERM, signal.SIGTERM)
        for page in {tmp_path / "index.html", *tmp_path.glob("*.html")}:
            assert (tmp_path / page.read_text()).exists()
    publish_files(make_build(3), tmp_path, "site")
    assert read_files(tmp_path) == make_build(3)


def test_staging_directory_has_output_directory_permissions(tmp_path, monkeypatch):
    """On Windows, a file keeps the access list of the directory that it was written in."""
    modes, replace = set(), Path.replace

    def record_mode(source, target):
        modes.add(source.parent.stat().st_mode)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", record_mode)
    publish_files(NEW_BUILD, tmp_path / "out", "site")
    assert modes == {(tmp_path / "out").stat().st_mode}
