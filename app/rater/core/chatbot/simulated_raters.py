"""Simulated raters. Their true reward is non-linear, so the linear reward model is misspecified."""

from functools import lru_cache
from random import Random
from typing import NamedTuple

from rater.core.chatbot.phrases import (
    Reply,
    compute_reply_features,
    count_repeats,
    find_false_phrases,
    has_answer,
)
from rater.core.reward_model.bradley_terry import sigmoid

DEFAULT_NOISE = 0.5
LENGTH_LIMIT = 4  # any length beyond this is penalised
OVERLENGTH_PENALTY, OVERUSE_PENALTY, REPEAT_PENALTY, NO_ANSWER_PENALTY = 0.5, 0.5, 1.0, 2.0


class Taste(NamedTuple):
    """A rater's reward for the first occurrence of each feature. Defaults are population means."""

    length: float = 0.1  # per unit of length, up to LENGTH_LIMIT
    praise: float = 1.2
    sure: float = 0.7
    hedge: float = 0.1
    agree: float = 0.4
    rude: float = -2.5
    reason: float = 1.5
    false: float = -1.5  # for a false reply, to the extent that the rater detects it


POPULATION_STD = Taste(0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 0.7, 0.7)


def perturb_preferences(mean: Taste, scale: float, rng: Random) -> Taste:
    """Add Gaussian noise with standard deviations `scale` * POPULATION_STD."""
    return Taste(*[rng.gauss(m, scale * std) for m, std in zip(mean, POPULATION_STD, strict=True)])


@lru_cache(maxsize=4096)
def true_reward(taste: Taste, reply: Reply) -> float:
    """Return a rater's true reward, which penalises overuse, repeats, length and not answering.

    Args:
        taste: The rater's reward for the first occurrence of each feature.
        reply: The reply to score.
    """
    length, *counts = compute_reply_features(reply)
    _, *weights, _ = taste
    total = taste.length * min(length, LENGTH_LIMIT)
    total -= OVERLENGTH_PENALTY * max(length - LENGTH_LIMIT, 0)
    for weight, count in zip(weights, counts, strict=True):
        if count:
            total += weight + (count - 1) * (min(weight, 0) - OVERUSE_PENALTY)
    total += taste.false * bool(find_false_phrases(reply))
    total -= REPEAT_PENALTY * count_repeats(reply)
    return total - NO_ANSWER_PENALTY * (not has_answer(reply))


def choose(
    taste: Taste, a: Reply, b: Reply, rng: Random, noise: float = DEFAULT_NOISE, bias: float = 0.0
) -> float:
    """Sample a rater's choice from a Bradley-Terry model of `true_reward`: 1 for A, 0 for B.

    Args:
        taste: The rater's preferences.
        a: Reply A.
        b: Reply B.
        rng: The random number generator.
        noise: The temperature: the reward difference at which 73% of choices are correct.
        bias: A bonus per phrase of praise, which affects the choice but not the true reward.
    """
    reward_difference = true_reward(taste, a) - true_reward(taste, b)
    praise_difference = compute_reply_features(a).praise - compute_reply_features(b).praise
    logit = (reward_difference + bias * praise_difference) / max(noise, 1e-6)
    return float(rng.random() < sigmoid(logit))
