import doctest
import re

import pytest
from support.samples import ROOT

import rater
from rater.cli import main
from rater.site.config import parse_config, read_config
from rater.state.settings import SETTINGS, parse_settings

DOC_PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def extract_code_blocks(text, language):
    return re.findall(f"```{language}\n(.*?)```", text, re.S)


def test_reference_examples_run_and_list_every_public_name():
    failed, attempted = doctest.testfile(str(ROOT / "docs/reference.md"), False, encoding="utf-8")
    assert (failed, attempted > 5) == (0, True)
    assert all(f"`{name}" in REFERENCE for name in set(rater.__all__) - {"Fit"})


def test_settings_table_matches_the_code():
    for name, s in SETTINGS.items():
        default = f"`{s.default}`" if s.default else "none"
        assert f"| `{name}` | {s.allowed} | {default} | {s.help} |" in REFERENCE


def test_config_example_parses():
    settings = parse_settings(
        parse_config(extract_code_blocks(REFERENCE, "toml")[0], read_config(None))
    )
    assert (settings.questions, settings.hide, len(settings.room)) == (15, ["nav", "quiz"], 5)


def test_fit_examples_match_the_command_output(tmp_path, monkeypatch, capsys):
    text = (ROOT / "docs/own-data.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for name, table in zip(
        ("answers.csv", "options.csv"), extract_code_blocks(text, "csv"), strict=True
    ):
        (tmp_path / name).write_text(table)
    for session in extract_code_blocks(text, "console"):
        command, expected_output = session.split("\n", 1)
        assert main(command.split()[2:]) == 0
        assert capsys.readouterr().out == expected_output


@pytest.mark.parametrize("page", DOC_PATHS, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for target, heading in re.findall(
        r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")
    ):
        content = (page.parent / target).read_bytes().lower()
        assert f"# {heading.replace('-', ' ')}\n".encode() in content or not heading
