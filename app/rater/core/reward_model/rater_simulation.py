"""Two simulated raters, who score responses from 1 to 7 and, separately, choose between them.

A rater's utility for a response is 4 + offset + scale * (quality + bias * length + noise).
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import eq
from random import Random
from typing import NamedTuple

from rater.core.reward_model.fitting import Fit, fit

QUALITIES = [-1.75 + 0.5 * level for level in range(8)]
LENGTHS = (-1.5, -0.5, 0.5, 1.5)  # relative to the mean
BASE_SEED = 18  # a typical sample: all four `AgreementRates` are near their expected values


class AffineRater(NamedTuple):
    offset: float
    scale: float

    def compute_utilities(self, qualities: Sequence[float]) -> list[float]:
        midpoint, scale = 4 + self.offset, self.scale
        return [midpoint + scale * quality for quality in qualities]

    def compute_scores(self, qualities: Sequence[float]) -> list[int]:
        rounded = map(round, self.compute_utilities(qualities))
        return [1 if score < 1 else 7 if score > 7 else score for score in rounded]


RATERS = (AffineRater(0.4, 1.0), AffineRater(-0.4, 1.4))
NOISE = 0.8  # the default standard deviation


class AgreementRates(NamedTuple):
    by_choice: float  # both raters chose the same winner
    by_score: float  # their scores imply the same winner, and neither has a tie
    tie_rate: float  # either rater gave both responses the same score
    same_score: float  # both raters gave a response the same score


class RaterStudy:
    """Responses (2i and 2i + 1 form a pair), with noise that is fixed while the settings vary."""

    def __init__(self, seed: int, pair_count: int = 400) -> None:
        rng, responses = Random(seed), range(2 * pair_count)
        self.qualities = [rng.choice(QUALITIES) for _ in responses]
        self.scoring_noise = [[rng.gauss(0, 1) for _ in responses] for _ in RATERS]
        self.choice_noise = [[rng.gauss(0, 1) for _ in responses] for _ in RATERS]
        self.lengths = [rng.choice(LENGTHS) for _ in responses]


def _compare_pairs(values: Sequence[float]) -> list[int]:
    """Return, for each pair, 1 if A's value is higher, -1 if B's is, and 0 for a tie."""
    return [(a > b) - (a < b) for a, b in zip(values[::2], values[1::2], strict=True)]


def _compute_match_rate(first: Sequence[int], second: Sequence[int]) -> float:
    return sum([a == b != 0 for a, b in zip(first, second, strict=True)]) / len(first)


@lru_cache(maxsize=64)
def _simulate_scores(
    study: RaterStudy, rater_index: int, rater: AffineRater, noise: float
) -> tuple[list[int], list[int]]:
    responses = zip(study.qualities, study.scoring_noise[rater_index], strict=True)
    scores = rater.compute_scores([quality + noise * z for quality, z in responses])
    return scores, _compare_pairs(scores)


@lru_cache(maxsize=64)
def _simulate_choices(
    study: RaterStudy, rater_index: int, rater: AffineRater, noise: float, bias: float = 0.0
) -> list[int]:
    responses = zip(study.qualities, study.lengths, study.choice_noise[rater_index], strict=True)
    noise = max(noise, 1e-9)  # breaks ties between equal qualities
    perceived = [quality + bias * length + noise * z for quality, length, z in responses]
    return _compare_pairs(rater.compute_utilities(perceived))


def measure_agreement(
    study: RaterStudy, raters: Sequence[AffineRater] = RATERS, noise: float = NOISE
) -> AgreementRates:
    results = [_simulate_scores(study, i, rater, noise) for i, rater in enumerate(raters)]
    scores, outcomes = zip(*results, strict=True)
    choices = [_simulate_choices(study, i, rater, noise) for i, rater in enumerate(raters)]
    return AgreementRates(
        _compute_match_rate(*choices),
        _compute_match_rate(*outcomes),
        1 - sum(map(all, zip(*outcomes, strict=True))) / len(outcomes[0]),
        sum(map(eq, *scores)) / len(scores[0]),
    )


@lru_cache(maxsize=32)
def simulate_shared_bias(study: RaterStudy, bias: float) -> tuple[float, Fit]:
    """Return the agreement of raters with the same length `bias`, and a (quality, length) fit."""
    choices = [_simulate_choices(study, i, rater, NOISE, bias) for i, rater in enumerate(RATERS)]
    features = list(zip(study.qualities, study.lengths, strict=True))
    comparisons = [
        (a, b, (outcome + 1) / 2)
        for outcomes in choices
        for a, b, outcome in zip(features[::2], features[1::2], outcomes, strict=True)
    ]
    return _compute_match_rate(*choices), fit(comparisons)
