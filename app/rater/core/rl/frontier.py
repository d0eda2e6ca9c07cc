"""The reward-KL frontier: the maximum expected reward that any policy attains at a given KL.

The optimal policy for beta maximises reward - beta * KL. On a plot of reward against KL, the line
of slope beta through its point is therefore a tangent to the frontier, and an upper bound on it.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights
from rater.core.rl.mdp import MDP
from rater.core.rl.value_iteration import PolicyEvaluation, evaluate_policy, solve_optimal_policy

BETA_SEARCH_RANGE, BISECTION_STEPS = (1e-5, 1e5), 11
MIN_GAIN = 0.005  # smaller reward gains count as zero
REWARD_TOLERANCE, KL_TOLERANCE = 0.05, 0.005


class FrontierComparison(NamedTuple):
    gain: float  # expected reward minus that of the reference
    max_gain: float  # the frontier's gain at the same KL
    gain_ratio: float | None  # gain / max_gain, or None if max_gain is negligible
    is_optimal: bool  # reward and KL match those of the optimal policy for the same beta


def compare_with_frontier(
    mdp: MDP, weights: Weights, beta: float, trained: PolicyEvaluation
) -> FrontierComparison:
    """Compare a policy that was trained at `beta` with the frontier at that policy's own KL."""
    reward = trained.compute_reward(weights)
    reference_reward = evaluate_policy(mdp, mdp.reference_policy).compute_reward(weights)
    gain = reward - reference_reward
    max_gain = compute_max_reward(mdp, weights, trained.kl) - reference_reward
    optimum = evaluate_policy(mdp, solve_optimal_policy(mdp, weights, beta))
    is_optimal = (
        abs(reward - optimum.compute_reward(weights)) < REWARD_TOLERANCE
        and abs(trained.kl - optimum.kl) < KL_TOLERANCE
    )
    gain_ratio = min(gain / max_gain, 1.0) if max_gain > MIN_GAIN else None
    return FrontierComparison(gain, max_gain, gain_ratio, is_optimal)


def compute_max_reward(mdp: MDP, weights: Weights, kl: float) -> float:
    """Return the frontier at `kl`: the lowest tangent there, found by bisection on log(beta)."""
    (low, high), upper_bounds = BETA_SEARCH_RANGE, []
    for _ in range(BISECTION_STEPS):
        beta = sqrt(low * high)
        optimum = evaluate_policy(mdp, solve_optimal_policy(mdp, weights, beta))
        upper_bounds.append(optimum.compute_reward(weights) + beta * (kl - optimum.kl))
        low, high = (beta, high) if optimum.kl > kl else (low, beta)
    return min(upper_bounds)


def compute_frontier_bound(
    betas: Sequence[float], optima: Sequence[PolicyEvaluation], weights: Weights
) -> list[tuple[float, float]]:
    """Return the (KL, reward) vertices of an upper bound, given the optima for decreasing `betas`.

    Chords between the optima lie below the concave frontier, so the bound follows their tangents.
    """
    points = [(b, o.kl, o.compute_reward(weights)) for b, o in zip(betas, optima, strict=True)]
    vertices = [(0.0, reward - beta * kl) for beta, kl, reward in points[:1]]
    for (beta, kl, reward), (next_beta, next_kl, next_reward) in pairwise(points):
        kl_offset = (next_reward - reward - next_beta * (next_kl - kl)) / (beta - next_beta)
        vertices += [(kl, reward), (kl + kl_offset, reward + beta * kl_offset)]
    return vertices + [(kl, reward) for _, kl, reward in points[-1:]]
