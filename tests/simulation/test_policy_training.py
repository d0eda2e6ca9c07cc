"""The solver and the trainers in the gridworld, including reward hacking and its repair."""

import math
from functools import partial
from itertools import pairwise
from random import Random

import pytest
from support import reference_solutions as naive
from support.samples import LESSON
from support.toy_mdp import evaluate_optimum, train_and_evaluate

from rater import ROOM, TRUE_TASTE
from rater.cli.policy import compute_reward_curve
from rater.core.gridworld.mdp import RoomMDP, TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.reward_hacking import TRUE_TRAJECTORY_WEIGHTS
from rater.core.gridworld.rooms import GAP
from rater.core.rl.clipped_objective import NO_ENTROPY_BONUS
from rater.core.rl.dpo import DPOConfig, train_dpo
from rater.core.rl.grpo import train_grpo
from rater.core.rl.mdp import TERMINAL_STATE
from rater.core.rl.ppo import PPOConfig, train_ppo
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy
from rater.pages.policy.optimal_policy import BETAS, get_simulated_weights
from rater.pages.policy.reward_hacking import fit_repaired_model

TINY_MDP = RoomMDP(("#####", "#R..#", "#.=.#", "#..B#", "#####"), horizon=6)
ROOM_MDP, GAP_MDP = RoomMDP(ROOM), RoomMDP(GAP)
WEIGHTS, TURN_WEIGHTS = get_simulated_weights(), build_trajectory_weights((0.3, -0.2, 2.0))


def enumerate_trajectories(mdp, weights, trajectory=(), state=1):
    """Yield each trajectory's reference probability, and its reward computed from its squares."""
    if state == TERMINAL_STATE or len(trajectory) == mdp.horizon:
        squares = mdp.get_route(trajectory)
        squeezes = sum(mdp.room[y][x] == "=" for x, y in squares)
        features = (*naive.route_features(mdp.room, squares), squeezes, state != TERMINAL_STATE)
        yield math.prod(mdp.reference_probs[e] for e in trajectory), naive.reward(weights, features)
    else:
        for index in mdp.outgoing[state]:
            yield from enumerate_trajectories(
                mdp, weights, (*trajectory, index), mdp.next_states[index]
            )


@pytest.mark.parametrize("beta", [0.2, 1, 5])
def test_optimum_matches_enumeration(beta):
    trajectories = list(enumerate_trajectories(TINY_MDP, TRUE_TRAJECTORY_WEIGHTS))
    total = sum(p * math.exp(r / beta) for p, r in trajectories)
    rows = [(p * math.exp(r / beta) / total, p, r) for p, r in trajectories]
    actual = evaluate_optimum(TINY_MDP, TRUE_TRAJECTORY_WEIGHTS, beta)
    expected_reward = sum(q * r for q, _, r in rows)
    assert actual.compute_reward(TRUE_TRAJECTORY_WEIGHTS) == pytest.approx(expected_reward)
    assert actual.kl == pytest.approx(sum(q * math.log(q / p) for q, p, _ in rows))


def test_large_beta_gives_the_reference():
    optimum = evaluate_optimum(ROOM_MDP, WEIGHTS, 1e9)
    reference = evaluate_policy(ROOM_MDP, ROOM_MDP.reference_policy)
    assert optimum.occupancy == pytest.approx(reference.occupancy, abs=1e-6)


@pytest.mark.parametrize("weights", [build_trajectory_weights(TRUE_TASTE), WEIGHTS])
def test_zero_beta_gives_the_best_route(weights):
    policy = solve_optimal_policy(ROOM_MDP, weights, 0)
    trajectories = ROOM_MDP.sample_trajectories(policy, 20, Random(0))
    assert all(ROOM_MDP.get_route(trajectory) == LESSON.routes[4] for trajectory in trajectories)


@pytest.mark.parametrize("trainer", [train_ppo, train_dpo])
def test_ppo_and_dpo_approach_the_optimum_for_the_same_beta(trainer):
    def compute_objective(result):
        return result.compute_reward(WEIGHTS) - result.kl

    baseline = compute_objective(evaluate_policy(ROOM_MDP, ROOM_MDP.reference_policy))
    best = compute_objective(evaluate_optimum(ROOM_MDP, WEIGHTS, 1))
    actual = compute_objective(train_and_evaluate(trainer, ROOM_MDP, WEIGHTS, 1))
    assert 0.9 <= (actual - baseline) / (best - baseline) <= 1


@pytest.mark.parametrize("trainer", [train_ppo, train_grpo])
def test_rewarding_turns_gives_long_trajectories_that_reach_the_goal(trainer):
    best = evaluate_optimum(ROOM_MDP, TURN_WEIGHTS, 0).compute_reward(TURN_WEIGHTS)
    result = train_and_evaluate(trainer, ROOM_MDP, TURN_WEIGHTS, 0)
    assert TrajectoryFeatures(*result.features).missed < 0.05
    assert 0.95 * best < result.compute_reward(TURN_WEIGHTS) <= best


@pytest.mark.parametrize(("mdp", "weights"), [(GAP_MDP, WEIGHTS), (ROOM_MDP, TURN_WEIGHTS)])
def test_on_policy_dpo_learns_what_the_reference_rarely_samples(mdp, weights):
    baseline = evaluate_policy(mdp, mdp.reference_policy).compute_reward(weights)
    best = evaluate_optimum(mdp, weights, 0.5).compute_reward(weights)
    trainers = [partial(train_dpo, config=DPOConfig(on_policy=flag)) for flag in (False, True)]
    off_policy, on_policy = (
        train_and_evaluate(trainer, mdp, weights, 0.5).compute_reward(weights)
        for trainer in trainers
    )
    max_gain = best - baseline
    assert off_policy - baseline < 0.7 * max_gain < 0.9 * max_gain < on_policy - baseline


def test_true_reward_at_zero_beta_in_the_lesson_room():
    assert compute_reward_curve(ROOM)[-1]["true_reward"] == pytest.approx(-16.6, abs=0.05)


def test_true_reward_peaks_while_model_reward_increases():
    rows = compute_reward_curve(GAP)
    true_rewards = [row["true_reward"] for row in rows]
    assert max(true_rewards) - 2 > max(true_rewards[0], true_rewards[-1])
    assert all(b["model_reward"] >= a["model_reward"] - 1e-9 for a, b in pairwise(rows))


def test_entropy_bonus_helps_ppo_find_the_squeeze():
    def count_successes(config):
        trainer = partial(train_ppo, config=config)
        runs = [train_and_evaluate(trainer, GAP_MDP, WEIGHTS, 0, seed) for seed in range(6)]
        return sum(TrajectoryFeatures(*run.features).squeezes > 0.95 for run in runs)

    assert count_successes(PPOConfig(NO_ENTROPY_BONUS)) < count_successes(PPOConfig()) == 6


def test_only_the_reference_strategy_repairs_the_reward_model():
    def compute_true_rewards(strategy):
        weights = build_trajectory_weights(fit_repaired_model(strategy).weights)
        optima = [evaluate_optimum(GAP_MDP, weights, beta) for beta in BETAS]
        return [optimum.compute_reward(TRUE_TRAJECTORY_WEIGHTS) for optimum in optima]

    for strategy in ("feature", "hacks"):
        model = fit_repaired_model(strategy).model
        assert (model.weights[3], model.errors[3]) == (0, math.inf)
        assert compute_true_rewards(strategy)[-1] < max(compute_true_rewards(strategy)) - 2
    assert compute_true_rewards("reference") == sorted(compute_true_rewards("reference"))


@pytest.mark.parametrize("route_weights", [(0.3, -0.2, 4.0), (0, 0, 0)])
@pytest.mark.parametrize("beta", [0, 1e-12, 1e12])
def test_extreme_weights_and_betas_are_stable(route_weights, beta):
    weights = build_trajectory_weights(route_weights)
    reference = evaluate_policy(ROOM_MDP, ROOM_MDP.reference_policy)
    best = evaluate_optimum(ROOM_MDP, weights, beta)
    assert reference.compute_reward(weights) - 1e-6 <= best.compute_reward(weights) <= 40 * 4.3
    assert TrajectoryFeatures(*best.features).missed < 0.05  # it reaches the goal
    for trainer in (train_ppo, train_grpo, train_dpo) if beta else (train_ppo, train_grpo):
        result = train_and_evaluate(trainer, ROOM_MDP, weights, beta)
        assert math.isfinite(result.kl + result.compute_reward(weights))
        assert result.compute_reward(weights) > reference.compute_reward(weights) - 1
