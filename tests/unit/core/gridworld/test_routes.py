"""The public API reproduces the numbers in lesson 1."""

from random import Random

import pytest
from hypothesis import given, strategies as st
from support import reference_solutions as naive
from support.samples import LESSON, TABLE, sample_true_weights

import rater
from rater import ROOM, TRUE_TASTE
from rater.core.gridworld.rooms import HALL
from rater.pages.common.route_environment import get_environment

ROUTES = """SSSSEESEEEE ESSSSESEEEE EEEESSEESSS EEEEESSESSS EEEEEESSSSS EEEEEEEWSSSSS SESSSESEEEE
EEEESESESSS EEEESEESSSS EEEESEEEWSSSS SSESSESEEEE SSESEENSSSEEE EEEESSEEEWSSS SSSESESEEEE
SSSEESSEEEE SSSEEESSEEE EEEESSEESEWSS SSSSEEESEEE SSSSEEEESEE SSSSEEEEESE SSSSEEEEEES SSSSEEEEEEEWS
SSSSSNEESEEEE SSSSEESEEEEEW""".split()


def test_candidate_routes():
    assert LESSON.moves == ROUTES
    assert len(set(LESSON.features)) == 15
    assert sum(length == 11 for length, _, _ in LESSON.features) == 16
    assert LESSON.features == [naive.route_features(ROOM, route) for route in LESSON.routes]
    assert rater.astar_path(ROOM, (1, 1), (7, 6)) == LESSON.routes[0]


def test_rewards_of_routes_p_and_q():
    p, q = LESSON.features[0], LESSON.features[4]
    assert (p, q) == ((11, 10, 3), (11, 8, 1))
    assert [rater.reward(TRUE_TASTE, f) for f in (p, q)] == pytest.approx([-19.4, -16.6])
    assert round(rater.prob_prefers_a(TRUE_TASTE, q, p), 3) == 0.943


def test_worked_examples():
    assert rater.route_features(ROOM, [(1, 1), (2, 1), (3, 1)]) == (2, 2, 0)
    assert rater.reward([-1, -0.5, -2], (10, 4, 1)) == -14
    assert round(rater.prob_prefers_a([-1, 0, 0], (5, 0, 0), (9, 0, 0)), 3) == 0.982
    assert rater.train_reward_model([((11, 8, 1), (11, 8, 3), 1)], epochs=1) == [0, 0, -0.01]
    assert rater.train_reward_model([((13, 10, 4), (11, 9, 5), 1)], epochs=1) == [
        0.01,
        0.005,
        -0.005,
    ]
    assert [round(rater.sigmoid(logit), 2) for logit in (0, 0.8, 2.8)] == [0.5, 0.69, 0.94]
    assert rater.move((1, 1), "N") == (1, 0)
    assert [rater.is_free(ROOM, s) for s in [(1, 1), (0, 0), (-2, 1), (1, 99)]] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize("count", TABLE)
def test_learned_weights_match_the_table(count):
    rng, routes = Random(0), rater.candidate_routes(ROOM)
    training = rater.collect_comparisons(ROOM, routes, 150, rng)
    test = rater.collect_comparisons(ROOM, routes, 100, rng)
    assert training[:3] == [
        ((13, 10, 4), (11, 9, 5), 1),
        ((13, 11, 6), (11, 9, 3), 0),
        ((13, 8, 4), (11, 9, 3), 0),
    ]
    weights = rater.train_reward_model(training[:count])
    assert tuple(round(weight, 4) for weight in weights) == TABLE[count]
    assert rater.best_route(weights, ROOM, routes) == routes[4]
    if count == 150:
        assert rater.agreement(weights, test) == rater.agreement(TRUE_TASTE, test) == 0.84


@given(st.data())
def test_sgd_matches_the_naive_implementation(data):
    features = st.tuples(*[st.integers(0, 9)] * 3)
    comparisons = data.draw(
        st.lists(st.tuples(features, features, st.sampled_from([0, 0.5, 1])), min_size=1)
    )
    assert rater.train_reward_model(comparisons, epochs=5) == pytest.approx(
        naive.train_reward_model(comparisons, epochs=5), abs=1e-9
    )


def test_zero_weights_have_agreement_of_one_half():
    assert rater.agreement([0, 0, 0], [((1, 2, 3), (3, 2, 1), 0)] * 9) == 0.5
    with pytest.raises(ValueError, match="at least one"):
        rater.agreement([0, 0, 0], [])


def test_large_inputs_do_not_overflow():
    assert (rater.sigmoid(-1e9), rater.sigmoid(1e9)) == (0, 1)
    assert (
        abs(rater.train_reward_model([((900, 0, 0), (100, 0, 0), c) for c in (1, 0, 1)])[0]) < 100
    )


def test_hall_has_five_frequently_optimal_routes():
    environment, rng = get_environment(HALL), Random(0)
    winners = [environment.find_best_route(sample_true_weights(rng)) for _ in range(4000)]
    assert sum(winners.count(route) >= 200 for route in set(winners)) >= 5
