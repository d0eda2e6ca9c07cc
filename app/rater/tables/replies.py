"""Measures length bias in (chosen, rejected) pairs of replies: how often the longer one won."""

import json
import re
import warnings
from ast import literal_eval
from collections import Counter
from collections.abc import Iterable
from math import sqrt
from typing import Any, NamedTuple

from rater.core.reward_model.fitting import Z90
from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.tables.answer_table import AnswerTable

# A message, or a list of them, whose first key is role or content, or that has these pairs of keys.
_MESSAGES = re.compile(
    r"""\s*\[?\s*\{(\s*["'](role|content)["']"""
    r"""|(?=.*["']role["']\s*:)(?=.*["']content["']\s*:)"""
    r"""|(?=.*["']from["']\s*:)(?=.*["']value["']\s*:))""",
    re.DOTALL,
)
_ASSISTANT_ROLES = ("assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai")
_MAX_NAME_LENGTH = 80
_CJK_CHARACTER = "[\u3040-\u30ff\u3400-\u9fff]"  # each counts as one word


class LengthCounts(NamedTuple):
    """The number of pairs in which the chosen reply has more, fewer or equally many words."""

    longer: float
    shorter: float
    equal: float

    @property
    def longer_fraction(self) -> float | None:
        """The fraction of unequal pairs that the longer reply won, or None if there are none."""
        return self.longer / n if (n := self.longer + self.shorter) else None

    @property
    def confidence_interval(self) -> tuple[float, float]:
        """The 90% score interval for that fraction (Wilson, 1927)."""
        n = self.longer + self.shorter
        center = self.longer + Z90**2 / 2
        margin = Z90 * sqrt(self.longer * self.shorter / (n or 1) + Z90**2 / 4)
        return max((center - margin) / (n + Z90**2), 0), min((center + margin) / (n + Z90**2), 1)


def are_option_names(cells: Iterable[str]) -> bool:
    """Return True if `cells` are single short lines that recur and are mostly not sentences."""
    counts: Counter[str] = Counter()
    for cell in map(str.strip, cells):
        if len(cell) > _MAX_NAME_LENGTH or "\n" in cell or _MESSAGES.match(cell):
            return False
        counts[cell] += 1
    sentence_count = sum(cell.endswith((".", "!", "?", "。")) for cell in counts)
    recurring_count = sum(count for count in counts.values() if count > 1)
    return 2 * sentence_count < len(counts) and 2 * recurring_count >= counts.total()


def compare_lengths(table: AnswerTable, counts: list[float]) -> LengthCounts:
    longer = shorter = equal = 0.0
    columns = table.row_numbers, table.get_cells("chosen"), table.get_cells("rejected"), counts
    for row_number, chosen, rejected, count in zip(*columns, strict=True):
        difference = _count_words(chosen, row_number) - _count_words(rejected, row_number)
        longer += count * (difference > 0)
        shorter += count * (difference < 0)
        equal += count * (difference == 0)
    return LengthCounts(longer, shorter, equal)


def _count_words(cell: str, row_number: int) -> int:
    if _MESSAGES.match(cell):
        try:
            cell = _extract_assistant_text(_parse_messages(cell))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            raise UserError(
                _l("Row %(row)s has a list of messages that is not valid JSON.", row=row_number)
            ) from None
    return len((cell if cell.isascii() else re.sub(_CJK_CHARACTER, " x ", cell)).split())


def _parse_messages(cell: str) -> Any:
    """Parse JSON, or the Python repr that pandas writes to a CSV file."""
    try:
        return json.loads(cell)
    except json.JSONDecodeError:
        with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
            # The repr of a NumPy array separates its items with line breaks instead of commas.
            return literal_eval(re.sub(r"\}\s*\n\s*\{", "}, {", cell.strip()))


def _extract_assistant_text(value: Any) -> str:
    """`value` is a list of messages, a message, or its content (text or a list of parts)."""
    if isinstance(value, list):
        return " ".join(map(_extract_assistant_text, value))
    if isinstance(value, dict):
        role = str(value.get("role", value.get("from", "assistant"))).lower()
        content = value.get("content", value.get("value", value.get("text")))
        return _extract_assistant_text(content) if role in _ASSISTANT_ROLES else ""
    return value if isinstance(value, str) else ""
