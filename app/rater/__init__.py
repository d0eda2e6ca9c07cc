"""You Are the Rater: how a machine learns a reward from human preferences."""

# `rater fit` needs none of these. Python 3.15 imports them on first use; 3.14 ignores the list.
__lazy_modules__ = [
    "rater.core.gridworld.candidates",
    "rater.core.gridworld.simulated_rater",
    "rater.core.reward_model.pair_selection",
]

from rater.core.gridworld.candidates import astar_path, best_route, candidate_routes, route_features
from rater.core.gridworld.rooms import ROOM, is_free, move
from rater.core.gridworld.simulated_rater import TRUE_TASTE, ask_person, collect_comparisons
from rater.core.reward_model.bradley_terry import (
    agreement,
    prob_prefers_a,
    reward,
    sigmoid,
    train_reward_model,
)
from rater.core.reward_model.fitting import Fit, fit
from rater.core.reward_model.pair_selection import next_pair

__all__ = [
    "ROOM",
    "TRUE_TASTE",
    "Fit",
    "agreement",
    "ask_person",
    "astar_path",
    "best_route",
    "candidate_routes",
    "collect_comparisons",
    "fit",
    "is_free",
    "move",
    "next_pair",
    "prob_prefers_a",
    "reward",
    "route_features",
    "sigmoid",
    "train_reward_model",
]
