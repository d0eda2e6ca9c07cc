"""Finds class codes in free text, including codes that are wrapped, spaced out or mistyped."""

import re
from itertools import islice
from typing import NamedTuple

from rater.errors import UserError
from rater.locales import format_number, lazy_gettext as _l
from rater.state.class_codes import is_valid_code

MAX_CODE_COUNT, MAX_TEXT_LENGTH = 3_000, 1_000_000
MAX_FRAGMENT_COUNT = 100  # per code, where spaces or line breaks split it

# Maps Unicode dashes to hyphens, and removes the invisible marks that chat apps add.
_NORMALIZATION = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2014\u2212",
    "------",
    "\u200b\u00ad\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069",
)
_BOUNDARY = r"(?<![a-z0-9])(?<!answers=)(?<!bot=)"  # a code in a URL is not a student's
_PREFIX = re.compile(_BOUNDARY + "r ?[123]", re.IGNORECASE)
_TOKEN = re.compile(r"[a-z0-9-]*[a-z0-9]", re.IGNORECASE | re.ASCII)
_SEPARATOR = re.compile(r"[-\s>]+")  # an email quotes a line with ">"
_FRAGMENT = re.compile(r"[-\s>]{0,12}[a-zA-Z0-9]{1,500}")
# Text that resembles a code: a valid prefix, or groups of five after a mistyped prefix.
_MALFORMED_CODE = re.compile(
    _BOUNDARY + r"(?:r[123]-[a-z0-9-]*|(?<!-)r[123](?:[a-z0-9]{12,}|(?: [a-z0-9]{5}){3,})"
    r"|(?<!-)[a-z0-9]{1,3}(?:-[a-z0-9]{5}){3}[a-z0-9-]*)",
    re.IGNORECASE | re.ASCII,
)


class CodeMatch(NamedTuple):
    code: str
    is_valid: bool
    line_numbers: range  # 1-based


def validate_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        limit = format_number(MAX_TEXT_LENGTH)
        raise UserError(_l("That is more than the limit of %(limit)s characters.", limit=limit))


def find_codes(text: str) -> list[CodeMatch]:
    """Return the valid and the malformed codes in `text`, in order of position."""
    validate_length(text)
    text = text.translate(_NORMALIZATION)
    matches = []
    last_line, previous_end = 1, 0
    for start, end, is_valid in _find_spans(text):
        first_line = last_line + text.count("\n", previous_end, start)
        last_line, previous_end = first_line + text.count("\n", start, end), end
        code = text[start:end]
        if is_valid:
            code = _SEPARATOR.sub(lambda separator: "-" if "-" in separator[0] else "", code)
        matches.append(CodeMatch(code, is_valid, range(first_line, last_line + 1)))
    return matches


def _find_spans(text: str) -> list[tuple[int, int, bool]]:
    """Return (start, end, is_valid) for each code. Malformed codes lie between the valid ones."""
    spans = []
    position = prefix_count = 0
    while prefix := _PREFIX.search(text, position):
        prefix_count += 1
        _validate_count(prefix_count)
        if end := _find_code_end(text, prefix):
            spans.append((prefix.start(), end, True))
        position = end or prefix.end()
    starts, ends = [start for start, _, _ in spans], [end for _, end, _ in spans]
    regions = zip([0, *ends], [*starts, len(text)], strict=True)
    malformed = (match for region in regions for match in _MALFORMED_CODE.finditer(text, *region))
    spans += [(*match.span(), False) for match in islice(malformed, MAX_CODE_COUNT + 1)]
    _validate_count(len(spans))
    return sorted(spans)


def _validate_count(count: int) -> None:
    if count > MAX_CODE_COUNT:
        limit = format_number(MAX_CODE_COUNT)
        raise UserError(_l("That is more than the limit of %(limit)s codes.", limit=limit))


def _find_code_end(text: str, prefix: re.Match[str]) -> int | None:
    """Return the end index of the valid code that starts at `prefix`, or None.

    Only the checksum separates a code from the words after it, so fragments are appended until
    the checksum matches.
    """
    start, end = prefix.span()
    if (token := _TOKEN.match(text, start)) and is_valid_code(token[0]):
        return token.end()
    code, prefix_count = prefix[0].replace(" ", ""), 0
    for _ in range(MAX_FRAGMENT_COUNT):
        # One fragment may equal a prefix by coincidence. Two mean that other codes have begun.
        if prefix_count == 2 or not (match := _FRAGMENT.match(text, end)):
            break
        fragment = _SEPARATOR.sub("", match[0])
        prefix_count += bool(_PREFIX.fullmatch(fragment))
        code, end = code + fragment, match.end()
        if is_valid_code(code):
            return end
    return None
