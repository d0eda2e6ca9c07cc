"""Position bias: an advantage for one side of a pair, as with a home team or an LLM judge."""

from collections.abc import Mapping
from math import sqrt, sumprod
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import sigmoid
from rater.core.reward_model.likelihood import Answer
from rater.locales import LazyString, format_percentage, lazy_gettext as _l

# Position bias is reported if one side's excess of wins is above both of these thresholds.
_MIN_Z_SCORE, _MIN_EXCESS_FRACTION = 3, 0.03
_MIN_UNANIMOUS_COUNT = 10  # first-side wins without a loss, reported even if the scores fit them


class SideAdvantage(NamedTuple):
    """The first side's advantage, in log-odds. None means no evidence."""

    weight: float | None
    error: float | None


def describe_side_bias(answers: Mapping[Answer, float], scores: list[float]) -> LazyString | None:
    """Return a note if one side wins significantly more often than `scores` predict."""
    total = sum(answers.values())
    observed = sum([n * chose_a for (_, _, chose_a), n in answers.items()])
    if observed == total >= _MIN_UNANIMOUS_COUNT:
        return _l(
            "The first side wins every time. Either the side matters, "
            "or the table lists winners first."
        )
    probs = [sigmoid(scores[a] - scores[b]) for a, b, _ in answers]
    expected = sumprod(answers.values(), probs)
    if (excess := abs(observed - expected)) <= _MIN_EXCESS_FRACTION * total:
        return None
    if excess <= _MIN_Z_SCORE * sqrt(sumprod(answers.values(), [p * (1 - p) for p in probs])):
        return None
    if observed > expected:
        return _l(
            "The first side wins %(won)s of the time, where the scores explain %(expected)s. "
            "Either the side matters, or the table tends to list winners first.",
            won=format_percentage(observed / total),
            expected=format_percentage(expected / total),
        )
    return _l(
        "The second side wins %(won)s of the time, where the scores explain %(expected)s. "
        "Either the side matters, or the table tends to list winners second.",
        won=format_percentage(1 - observed / total),
        expected=format_percentage(1 - expected / total),
    )
