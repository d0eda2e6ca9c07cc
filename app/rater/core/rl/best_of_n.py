"""Best-of-n sampling from the reference policy, with its exact KL and expected reward.

The usual formula for the KL, log(n) - (n - 1) / n, is only an upper bound. It is exact when no two
trajectories have equal reward, and here many do.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import log
from random import Random

from rater.core.reward_model.bradley_terry import Weights, reward
from rater.core.rl.mdp import MDP, TERMINAL_STATE, Trajectory

type RewardDistribution = list[tuple[float, float]]  # (total reward, probability)

WEIGHT_RESOLUTION = 2**-30  # sums of its multiples are exact, so equal features give equal rewards
MIN_PROB = 1e-13  # less probable partial trajectories are pruned


def sample_best_of_n[State](
    mdp: MDP[State], weights: Weights, n: int, rng: Random, start: State
) -> Trajectory:
    """Sample `n` trajectories from `start`, and return the first with the highest reward."""
    trajectories = mdp.sample_trajectories(mdp.reference_policy, n, rng, start)
    return max(trajectories, key=lambda t: round(reward(weights, mdp.sum_features(t)), 9))


def compute_reward_distributions(mdp: MDP, weights: Weights) -> Iterator[list[RewardDistribution]]:
    """Yield [] after each unit of work, then the reference's sorted distribution for each start.

    With many features, quantise the rewards first, or nearly every trajectory has its own total.
    """
    quantized_weights = [round(w / WEIGHT_RESOLUTION) * WEIGHT_RESOLUTION for w in weights]
    rewards, truncation_reward = mdp.compute_rewards(quantized_weights)
    distributions = []
    for start in mdp.start_indices:
        finished: dict[float, float] = {}
        active = {start: {0.0: 1.0}}  # by state: the probability of each cumulative reward
        for _ in range(mdp.horizon):
            yield []
            successors: dict[int, dict[float, float]] = defaultdict(dict)
            successors[TERMINAL_STATE] = finished
            for state, totals in active.items():
                pruned = [(total, prob) for total, prob in totals.items() if prob > MIN_PROB]
                for i in mdp.outgoing[state]:
                    target = successors[mdp.next_states[i]]
                    _add_shifted(target, pruned, rewards[i], mdp.reference_probs[i])
            del successors[TERMINAL_STATE]
            active = successors
        for totals in active.values():
            _add_shifted(finished, list(totals.items()), truncation_reward, 1.0)
        mass = sum(finished.values())
        distributions.append(sorted((total, prob / mass) for total, prob in finished.items()))
    yield distributions


def _add_shifted(
    target: dict[float, float], source: RewardDistribution, shift: float, scale: float
) -> None:
    for total, prob in source:
        total += shift
        target[total] = target.get(total, 0.0) + prob * scale


def evaluate_best_of_n(distributions: list[RewardDistribution], n: int) -> tuple[float, float]:
    """Return the KL from the reference and the expected reward, averaged over start states."""
    kl = expected_reward = 0.0
    for distribution in distributions:
        cdf = 0.0
        for total, prob in distribution:
            best_prob = (cdf + prob) ** n - cdf**n  # P(the maximum of n samples equals total)
            cdf += prob
            if best_prob > 0:
                kl += best_prob * log(best_prob / prob)
                expected_reward += best_prob * total
    return max(kl, 0.0) / len(distributions), expected_reward / len(distributions)
