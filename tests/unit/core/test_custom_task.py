"""An example of a new task, run through all of the task-independent code."""

from itertools import product
from random import Random

import numpy as np
import pytest
from support.sections import make_answer_events, make_event

from rater import ask_person, fit, next_pair
from rater.core.rl.dpo import train_dpo
from rater.core.rl.frontier import compare_with_frontier
from rater.core.rl.grpo import train_grpo
from rater.core.rl.mdp import MDP, Transition
from rater.core.rl.ppo import train_ppo
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy
from rater.core.task import FiniteTask, build_comparisons
from rater.pages.common.pair_queue import build_queue_view
from rater.state.class_codes import TaskMismatchError, decode_code
from rater.state.ratings import RatingList
from rater.state.reducer import State
from rater.state.settings import parse_settings

# Ice creams of one to three scoops. Features: (chocolate scoops, lemon scoops).
SCOOPS = {"c": (1, 0), "l": (0, 1), "v": (0, 0)}
CONES = ["".join(cone) for size in (1, 2, 3) for cone in product(SCOOPS, repeat=size)]
TASK = FiniteTask("ice cream", {cone: (cone.count("c"), cone.count("l")) for cone in CONES})
TRUE_WEIGHTS = (1.0, -1.5)


def generate_transitions(state):
    yield from (Transition(name, "started", features, 0.0) for name, features in SCOOPS.items())
    if state == "started":
        yield Transition("", None, (0, 0), 0.0)


CONE_MDP = MDP(["empty"], generate_transitions, horizon=3, truncation_features=(0, 0))


def rate_pairs(pairs, rng):
    return [
        (a, b, ask_person(TASK.get_features(a), TASK.get_features(b), rng, TRUE_WEIGHTS))
        for a, b in pairs
    ]


def test_pair_selection_event_log_class_code_and_fit():
    rng = Random(0)
    expected = rate_pairs([TASK.get_seeded_pair(0, n) for n in range(60)], rng)
    for _ in range(20):
        a, b = next_pair(list(TASK.items.values()), build_comparisons(TASK, expected))
        expected += rate_pairs([(CONES[a], CONES[b])], rng)
    log = make_answer_events([*expected, expected[0]], stream="cones")
    state = State(parse_settings({}), [*log, make_event("cones", "undo", arg=log[-1]["id"])])
    ratings = RatingList(state, "cones", TASK)
    assert decode_code(TASK, ratings.code).ratings == ratings.learner_ratings == expected
    assert build_queue_view(ratings, ratings.get_upcoming_pairs(1), str.upper)["queue"][
        "pairs"
    ] == [TASK.get_seeded_pair(0, 80)]
    with pytest.raises(TaskMismatchError):
        decode_code(FiniteTask("sorbet", TASK.items), ratings.code)
    model = fit(ratings.comparisons)
    assert model.weights == pytest.approx(TRUE_WEIGHTS, rel=0.6)
    assert all(map(model.is_sure, range(2)))


def test_optimum_matches_the_closed_form():
    reference = np.array([{1: 1 / 12, 2: 1 / 48, 3: 1 / 48}[len(cone)] for cone in CONES])
    rewards = np.array([np.dot(TRUE_WEIGHTS, TASK.get_features(cone)) for cone in CONES])
    optimal = reference * np.exp(rewards) / (reference @ np.exp(rewards))
    actual = evaluate_policy(CONE_MDP, solve_optimal_policy(CONE_MDP, TRUE_WEIGHTS, beta=1))
    assert [actual.compute_reward(TRUE_WEIGHTS), actual.kl] == pytest.approx(
        [optimal @ rewards, optimal @ np.log(optimal / reference)]
    )


@pytest.mark.parametrize("trainer", [train_ppo, train_grpo, train_dpo])
def test_each_trainer_approaches_the_frontier(trainer):
    *_, (_, policy) = trainer(CONE_MDP, TRUE_WEIGHTS, 1, Random(0))
    result = compare_with_frontier(CONE_MDP, TRUE_WEIGHTS, 1, evaluate_policy(CONE_MDP, policy))
    assert result.gain > 1
    assert result.gain_ratio > 0.9
    trajectories = CONE_MDP.sample_trajectories(policy, 20, Random(0))
    assert all(
        TASK.get_features("".join(CONE_MDP.get_labels(t))) == CONE_MDP.sum_features(t)
        for t in trajectories
    )
