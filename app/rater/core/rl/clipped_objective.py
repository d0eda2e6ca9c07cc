"""What PPO and GRPO share: the clipped surrogate objective, the entropy bonus and their config."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from typing import NamedTuple


class PolicyGradientConfig(NamedTuple):
    batch_steps: int = 1250  # minimum number of actions sampled per batch
    epochs: int = 2  # gradient steps per batch
    learning_rate: float = 0.33
    clip_epsilon: float = 0.2  # the probability ratio is clipped to 1 +/- this
    entropy_coef: float = 1.2  # initial value, in standard deviations of the actions' rewards
    entropy_decay_fraction: float = 0.75  # the fraction of a run after which the bonus is 0

    def get_entropy_coef(self, progress: float) -> float:
        """Return the weight of the bonus -log policy(action), which prevents early convergence."""
        return self.entropy_coef * max(0.0, 1 - progress / self.entropy_decay_fraction)


NO_ENTROPY_BONUS = PolicyGradientConfig(entropy_coef=0.0)


class ClippedObjective:
    """The sum over a batch of (action, advantage) samples, with ratio = policy / old_policy, of

    min(ratio * advantage, clip(ratio, 1 - epsilon, 1 + epsilon) * advantage)
    """

    def __init__(self, samples: Iterable[tuple[int, float]], clip_epsilon: float) -> None:
        self.clip_epsilon = clip_epsilon
        # Advantages are summed by action and sign, because the sign decides which bound applies.
        self.positive: dict[int, float] = defaultdict(float)
        self.negative: dict[int, float] = defaultdict(float)
        for action, advantage in samples:
            (self.positive if advantage > 0 else self.negative)[action] += advantage

    def compute_gradients(
        self, probs: Mapping[int, float], old_probs: Mapping[int, float]
    ) -> dict[int, float]:
        """Return d objective / d log policy(action): ratio * advantage, or 0 where clipped."""
        gradients, min_ratio, max_ratio = {}, 1 - self.clip_epsilon, 1 + self.clip_epsilon
        for action in self.positive | self.negative:
            ratio = probs[action] / old_probs[action]
            positive = self.positive[action] if ratio < max_ratio else 0.0
            negative = self.negative[action] if ratio > min_ratio else 0.0
            gradients[action] = ratio * (positive + negative)
        return gradients


def compute_mean_and_std(values: Sequence[float]) -> tuple[float, float]:
    """Return the mean and the standard deviation plus 1e-6, which makes it a safe divisor."""
    mean = sum(values) / len(values)
    return mean, sqrt(sum([(value - mean) ** 2 for value in values]) / len(values)) + 1e-6
