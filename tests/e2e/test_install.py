"""The working tree, built as a wheel and installed in a new environment, serves the story."""

import os
import subprocess
import sys
import venv

import pytest
from support.dev_server import start_server
from support.page_actions import play_story
from support.samples import ROOT


@pytest.mark.slow
def test_installed_package_serves_the_story(context, tmp_path):
    environment = tmp_path / "env"
    venv.create(environment)  # without pip, as uv and pipx create them
    pip = [sys.executable, "-m", "pip", "--python", environment]
    subprocess.run([*pip, "install", "-q", ROOT], check=True)
    scripts_directory = environment / ("Scripts" if os.name == "nt" else "bin")
    assert not list(scripts_directory.glob("deno*"))
    with start_server([scripts_directory / "rater", "serve"], tmp_path, PYTHONPATH="") as url:
        page = context.new_page()
        page.goto(url + "story.html")
        assert "end" in play_story(page)
