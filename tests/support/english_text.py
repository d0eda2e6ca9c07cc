"""Matches English fragments in views, and fails if a fragment is no longer in any message."""

from functools import cache
from pathlib import Path

import rater.pages


@cache
def _read_page_sources():
    paths = Path(rater.pages.__file__).parent.rglob("*.py")
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def has_fragment(text, fragment):
    """Return `fragment in text`. A reworded message raises, so no check on it becomes vacuous."""
    assert fragment in _read_page_sources(), f"no message in rater.pages contains {fragment!r}"
    return fragment in text
