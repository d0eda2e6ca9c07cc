"""build.py keeps .venv in step with the interpreter and pyproject.toml."""

import json
import shutil
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest
from support.samples import ROOT


@pytest.fixture
def script(tmp_path, monkeypatch):
    """A copy of build.py that creates real environments, and records pip's calls."""
    for name in ("build.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = spec_from_file_location("build_script", tmp_path / "build.py")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs, real_call = [], subprocess.call

    def call(command, **options):
        if "pip" in command:
            return module.installs.append(command[-1].removeprefix(str(tmp_path)))
        return real_call([*command, "--without-pip"], **options)

    monkeypatch.setattr(subprocess, "call", call)
    return module


def test_installs_only_for_new_extras_or_a_changed_project(script):
    for extras in ([], [], ["dev"], [], ["dev"]):
        script.prepare_venv(extras)
    (script.ROOT / "pyproject.toml").write_text("changed")
    script.prepare_venv([])
    assert script.installs == ["", "[dev]", ""]


@pytest.mark.parametrize("has_stamp", [True, False])
def test_recreates_a_venv_made_by_another_python(script, has_stamp):
    script.prepare_venv([])
    stale_directory = script.VENV / "lib" / "python3.11"
    stale_directory.mkdir(parents=True)
    stamp = script.STAMP.read_text().replace(json.dumps(sys.version), '"3.11.2"')
    script.STAMP.write_text(stamp) if has_stamp else script.STAMP.unlink()
    script.prepare_venv([])
    assert (stale_directory.exists(), script.PYTHON.exists()) == (False, True)
    assert len(script.installs) == 2
