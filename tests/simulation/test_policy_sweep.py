"""PPO and GRPO against the reward-KL frontier, for random weights over the whole range of beta.

A seeded sample runs by default. RATER_FULL_SWEEP=1 runs all 700, and `-s` prints each gain ratio.
"""

import os
from itertools import product
from random import Random

import pytest

from rater import ROOM
from rater.core.gridworld.mdp import RoomMDP, build_trajectory_weights
from rater.core.rl.frontier import compare_with_frontier
from rater.core.rl.grpo import train_grpo
from rater.core.rl.ppo import train_ppo
from rater.core.rl.value_iteration import evaluate_policy

ROOM_MDP = RoomMDP(ROOM)
SEEDS = range(50)
SETTINGS = list(product([train_ppo, train_grpo], [100, 10, 3, 1, 0.3, 0.1, 0]))
# These weights reward walls and penalise turns, and training converges to a suboptimal route.
LOCAL_OPTIMA = {(train_ppo, 0, 8), (train_grpo, 0, 8)}

if os.environ.get("RATER_FULL_SWEEP"):
    CASES = [(*setting, seed) for seed in SEEDS for setting in SETTINGS]
else:
    SAMPLE = Random(0).sample(SEEDS, len(SETTINGS))
    CASES = [(*setting, seed) for setting, seed in zip(SETTINGS, SAMPLE, strict=True)]


@pytest.mark.parametrize(("trainer", "beta", "seed"), CASES)
def test_training_reaches_90_percent_of_the_frontier_gain(trainer, beta, seed):
    rng = Random(seed)
    weights = build_trajectory_weights([rng.uniform(-2, 2) for _ in range(3)])
    *_, (_, policy) = trainer(ROOM_MDP, weights, beta, rng)
    result = compare_with_frontier(ROOM_MDP, weights, beta, evaluate_policy(ROOM_MDP, policy))
    gain_ratio = result.gain / result.max_gain
    print(f"\nratio {gain_ratio:.3f} {trainer.__name__} {beta} {weights}")
    if (trainer, beta, seed) in LOCAL_OPTIMA and 0.85 < gain_ratio < 0.9:
        pytest.xfail("a local optimum")
    assert 0.9 <= gain_ratio <= 1 + 1e-6
