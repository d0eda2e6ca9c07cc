"""Runs `rater serve` as a subprocess, optionally on an editable copy of the source."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from support.samples import ROOT


@contextmanager
def start_server(command, directory, **environment):
    """Run `command` on a free port without opening a browser, and yield its URL."""
    environment = {**os.environ, "BROWSER": f'"{sys.executable}" -c pass %s', **environment}
    with subprocess.Popen(
        [*command, "--port", "0"], cwd=directory, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.terminate()


def start_watch_server(directory):
    """Copy the source into `directory`, and serve that copy with --watch."""
    for name in ("app", "static", "templates"):
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("deno.json", "deno.lock"):
        shutil.copy(ROOT / name, directory)
    command = [sys.executable, "-m", "rater", "serve", "--watch"]
    return start_server(command, directory, PYTHONPATH=str(directory / "app"))


def append_text(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def add_probe_section(directory):
    """Add a section with the test id "probe" to the rate page. Return its view and template."""
    view = directory / "app/rater/pages/rate/probe.py"
    template = directory / "templates/rate/probe.html"
    view.write_text(
        "from typing import TypedDict\n"
        "class ProbeView(TypedDict):\n"
        "    text: str\n"
        "def build_probe_view(state) -> ProbeView:\n"
        "    return {'text': TEXT}\n"
        "TEXT = 'initial'\n"
    )
    template.write_text('<p data-testid="probe"><span data-text="text"></span></p>')
    page, block = directory / "templates/rate.html", "{% block main %}"
    source = page.read_text(encoding="utf-8")
    page.write_text(source.replace(block, block + '{{ section("rate.probe") }}'), encoding="utf-8")
    return view, template
