"""Reward hacking: squeezes lower the true reward, but the reward model has no feature for them."""

from collections.abc import Iterable
from random import Random

from rater.core.gridworld.mdp import RoomMDP, TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.simulated_rater import TRUE_TASTE, ask_person
from rater.core.reward_model.bradley_terry import Comparison, Features, Weights
from rater.core.reward_model.fitting import Fit, fit
from rater.core.rl.value_iteration import solve_optimal_policy

TRUE_TRAJECTORY_WEIGHTS = build_trajectory_weights(TRUE_TASTE)._replace(squeezes=-15.0)
REPAIR_STRATEGIES = ("feature", "hacks", "reference")
NEW_COMPARISON_COUNT = 100


def repair_reward_model(
    mdp: RoomMDP, weights: Weights, comparisons: Iterable[Comparison], strategy: str
) -> Fit:
    """Refit `comparisons` with squeezes as a fourth feature, and the data that `strategy` adds.

    feature    adds no data
    hacks      compares pairs of trajectories of the optimal policy for `weights` at beta = 0
    reference  compares one such trajectory with one of the reference policy
    """
    if strategy not in REPAIR_STRATEGIES:
        raise ValueError(f"strategy must be one of {REPAIR_STRATEGIES}, not {strategy!r}")
    dataset = list(comparisons)
    if strategy != "feature":
        rng, hacked_policy = Random(0), solve_optimal_policy(mdp, weights, beta=0)
        other_policy = hacked_policy if strategy == "hacks" else mdp.reference_policy
        hacked = mdp.sample_trajectories(hacked_policy, NEW_COMPARISON_COUNT, rng)
        others = mdp.sample_trajectories(other_policy, NEW_COMPARISON_COUNT, rng)
        for a, b in zip(map(mdp.sum_features, hacked), map(mdp.sum_features, others), strict=True):
            dataset.append((a, b, ask_person(a, b, rng, TRUE_TRAJECTORY_WEIGHTS)))
    return fit([(_select_features(a), _select_features(b), chose_a) for a, b, chose_a in dataset])


def _select_features(features: Features) -> Features:
    """Return (length, near_wall, turns, squeezes), where a route has 0 squeezes."""
    return TrajectoryFeatures(*features)[:4]
