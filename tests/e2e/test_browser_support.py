"""Nothing depends on what Chrome 112, Firefox 115 or Safari 16.4 lacks.

The patterns cover the most commonly used newer features, not all of them.
"""

import re

import pytest

from rater.site.scripts import bundle_scripts
from rater.site.toolchain import RESOURCE_DIRECTORY, STATIC_DIRECTORY

UNSUPPORTED_JS = r"""(?x)
    \b(show|hide|toggle)Popover\b(?!\?) | \bcheckVisibility\(
  | \b(Object|Map)\.groupBy | Promise\.(withResolvers|try)\b | Array\.fromAsync | RegExp\.escape
  | URL\.(canParse|parse)\b | AbortSignal\.any | Response\.json | ReadableStream\.from
  | \.(from|to)Base64\b | \.bytes\(\) | \bfor\ await\b | \bIterator\.from
  | \.(startViewTransition|moveBefore|setHTMLUnsafe|getOrInsert|isSubsetOf)\(
  | \.(keys|values|entries)\(\)\.(map|filter|find|some|every|reduce|take|drop|toArray)\(
"""
ARIA_PROPERTIES = r"\.aria[A-Z]|\.role\s*=[^=]"  # Plot has options of these names
UNSUPPORTED_CSS = r"""(?x)
    :has\( | :popover-open | :open\b | :user-(in)?valid | :dir\( | ::details-content | &
  | @(scope|starting-style|property)\b | light-dark\( | \(from\b | \bsubgrid\b | \dr?lh\b
  | \b(round|mod|rem|linear|anchor)\( | (?<=\s)(field-sizing|zoom):
"""
UNSUPPORTED_HTML = r"<search\b|\s(commandfor|closedby|shadowrootmode|interestfor)="
CSS_BLOCK = r"\{(?:[^{}]|\{[^{}]*\})*\}"


def find_matches(pattern, text):
    return [text[max(m.start() - 30, 0) : m.end() + 30] for m in re.finditer(pattern, text)]


def test_bundles_use_only_supported_js():
    for name, script in bundle_scripts().items():
        assert name == "popover.js" or not find_matches(UNSUPPORTED_JS, script.decode()), name


def test_aria_is_written_as_attributes():
    for path in STATIC_DIRECTORY.rglob("*.js"):
        assert not find_matches(ARIA_PROPERTIES, path.read_text(encoding="utf-8")), path


def test_styles_use_newer_features_only_inside_supports():
    outside = re.sub(
        rf"/\*[\s\S]*?\*/|@supports[^{{]*{CSS_BLOCK}", "", bundle_scripts()["style.css"].decode()
    )
    assert not find_matches(UNSUPPORTED_CSS, outside)


def test_templates_use_only_supported_html():
    for path in (RESOURCE_DIRECTORY / "templates").rglob("*.html"):
        assert not find_matches(UNSUPPORTED_HTML, path.read_text(encoding="utf-8")), path


@pytest.mark.parametrize("version", ["Chrome or Edge 112", "Firefox 115", "Safari or iPadOS 16.4"])
def test_the_page_and_the_readme_name_the_same_versions(version):
    for name in ("README.md", "templates/document.html"):
        assert version in " ".join((RESOURCE_DIRECTORY / name).read_text(encoding="utf-8").split())
