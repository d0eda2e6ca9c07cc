"""Runs each Deno test file in this directory as a pytest test."""

from pathlib import Path

import pytest

from rater.site.toolchain import run_deno

DIRECTORY = Path(__file__).parent


@pytest.mark.parametrize("file_name", sorted(path.name for path in DIRECTORY.glob("*.test.js")))
def test_deno_file_passes(file_name):
    options = ["--no-check", "--allow-read"]
    output = run_deno(f"pass {file_name}", "test", *options, DIRECTORY / file_name)
    assert " 0 passed" not in output
