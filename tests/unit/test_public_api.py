"""The public functions accept NumPy values, and raise a ValueError for malformed arguments."""

import math
from random import Random

import numpy as np
import pytest
from scipy.special import expit
from support.samples import LESSON

import rater
from rater import ROOM, TRUE_TASTE
from rater.core.reward_model.fitting import fit_features
from rater.core.reward_model.item_scores import fit_scores

ANSWERS, ROUTES, FEATURES = LESSON.simulated[:20], LESSON.routes, LESSON.features
A, B, _ = ANSWERS[0]

COMPARISON_CALLS = {
    "train_reward_model": rater.train_reward_model,
    "fit": rater.fit,
    "agreement": lambda answers: rater.agreement(TRUE_TASTE, answers),
    "next_pair": lambda answers: rater.next_pair(FEATURES, answers),
}
VECTOR_CALLS = {
    "reward's weights": lambda values: rater.reward(values, A),
    "reward's features": lambda values: rater.reward((-1, 200, 1), values),
    "prob_prefers_a's weights": lambda values: rater.prob_prefers_a(values, B, A),
    "prob_prefers_a's features": lambda values: rater.prob_prefers_a(TRUE_TASTE, values, B),
    "agreement": lambda values: rater.agreement(values, ANSWERS),
    "best_route": lambda values: rater.best_route(values, ROOM, ROUTES),
    "ask_person": lambda values: rater.ask_person(A, B, Random(0), values),
    "collect_comparisons": lambda v: rater.collect_comparisons(ROOM, ROUTES, 5, Random(0), v),
    "next_pair": lambda values: rater.next_pair([values, *FEATURES], ANSWERS),
    "fit_features": lambda values: fit_features([values, A], [(0, 1, 1)]),
}
ROOM_CALLS = {
    "is_free": lambda room: [rater.is_free(room, (x, 1)) for x in range(12)],
    "astar_path": lambda room: rater.astar_path(room, (1, 1), (7, 6)),
    "candidate_routes": rater.candidate_routes,
    "route_features": lambda room: rater.route_features(room, ROUTES[0]),
    "best_route": lambda room: rater.best_route(TRUE_TASTE, room, ROUTES),
    "collect_comparisons": lambda room: rater.collect_comparisons(room, ROUTES, 5, Random(0)),
}
SQUARE_CALLS = {
    "move": lambda square: rater.move(rater.move(square, "N"), "N"),
    "is_free": lambda square: rater.is_free(ROOM, square),
    "start": lambda square: rater.astar_path(ROOM, square, (7, 6)),
    "goal": lambda square: rater.astar_path(ROOM, (7, 6), square),
    "route_features": lambda square: rater.route_features(ROOM, [(1, 1), square, (3, 1)]),
}


def parametrize_calls(calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


def assert_rejects(call, cases):
    for value, pattern in cases:
        with pytest.raises(ValueError, match=pattern):
            call(value)


@parametrize_calls(COMPARISON_CALLS)
def test_comparisons_are_validated(call):
    numpy_answers = ([np.uint8(a), np.uint8(b), np.bool_(chose_a)] for a, b, chose_a in ANSWERS)
    assert call(numpy_answers) == call(ANSWERS)
    assert_rejects(
        lambda value: call([*ANSWERS, value]),
        [
            *(((A, B, chose_a), "chose_a") for chose_a in (-1, 0.3, 2, "A", "1", None, math.nan)),
            (((1, math.nan, 1), B, 1), "finite"),
            (((1, 2), B, 1), "same number"),
            ((A, B), "a comparison is"),
            ((5, 3, 1), "list of"),
        ],
    )


@parametrize_calls(VECTOR_CALLS)
def test_weights_and_features_are_validated(call):
    assert call(np.uint8([9, 2, 3])) == call(np.float32([9, 2, 3])) == call((9, 2, 3))
    assert_rejects(call, [((1, value, 1), "finite") for value in (math.nan, math.inf, "2", None)])
    assert_rejects(call, [((1, 2), "same number"), ({1, 2, 3}, "list of")])


@parametrize_calls(ROOM_CALLS)
def test_rooms_are_validated(call):
    assert call([f"{row}\n" for row in ROOM]) == call(ROOM)
    assert_rejects(
        call, [("\n".join(ROOM), "not one string"), (list(map(list, ROOM)), "row strings")]
    )


@parametrize_calls(SQUARE_CALLS)
def test_squares_are_validated(call):
    assert call([2, 1]) == call(np.uint8([2, 1])) == call((2.0, 1.0)) == call((2, 1))
    assert_rejects(
        call, [(value, "two whole numbers") for value in ((2.5, 1), (2, 1, 0), "21", None)]
    )


def test_routes_are_validated():
    assert_rejects(
        lambda route: rater.best_route(TRUE_TASTE, ROOM, [ROUTES[0], route]),
        [([], "one square"), ([(1, 1), (0, 1)], "wall"), ([(1, 1), (2, 2)], "one step")],
    )
    assert_rejects(rater.candidate_routes, [(["R.R", "..B"], "one 'R'"), (["R.."], "one 'B'")])
    assert_rejects(
        lambda direction: rater.move((1, 1), direction), [("up", "direction"), ("NE", "direction")]
    )
    assert_rejects(lambda routes: rater.best_route(TRUE_TASTE, ROOM, routes), [([], "one route")])


def test_other_parameters_are_validated():
    assert_rejects(lambda lr: rater.train_reward_model(ANSWERS, lr), [(math.nan, "lr")])
    assert_rejects(
        lambda n: rater.train_reward_model(ANSWERS, epochs=n), [(-1, "epochs"), (2.5, "epochs")]
    )
    assert_rejects(
        rater.train_reward_model, [([((1,) * n, (2,) * n, 1)], r"fit\(") for n in (1, 2, 4)]
    )
    assert_rejects(lambda avoid: rater.next_pair(FEATURES, [], avoid), [([(0, 24)], "avoid")])
    assert_rejects(
        lambda arguments: rater.collect_comparisons(ROOM, *arguments),
        [
            ((ROUTES, -1, Random(0)), "n must"),
            ((ROUTES[:1], 5, Random(0)), "two routes"),
            ((ROUTES, 5, 0), "rng"),
        ],
    )
    assert_rejects(
        lambda answers: fit_scores(2, answers),
        [([(0, 2, 1)], "item 2"), ([(0, -1, 1)], "item"), ({(0, 1, 1): -1}, "count")],
    )


def test_the_sigmoid_is_exact_far_from_zero():
    for z in (-math.inf, -700, -41, -40, -39, -1, 0, 30, 800, math.inf, np.uint8(3)):
        assert rater.sigmoid(z) == pytest.approx(expit(float(z)), rel=1e-14, abs=0)
    assert (rater.sigmoid(-(10**400)), rater.sigmoid(10**400)) == (0, 1)
    assert_rejects(rater.sigmoid, [(math.nan, "z must"), ("1", "z must")])


VALID_ARGUMENTS = {
    "move": [(1, 1), "N"],
    "is_free": [ROOM, (1, 1)],
    "astar_path": [ROOM, (1, 1), (7, 6)],
    "candidate_routes": [ROOM],
    "route_features": [ROOM, ROUTES[0]],
    "sigmoid": [1],
    "reward": [TRUE_TASTE, A],
    "prob_prefers_a": [TRUE_TASTE, A, B],
    "train_reward_model": [ANSWERS, 0.01, 3],
    "fit": [ANSWERS],
    "agreement": [TRUE_TASTE, ANSWERS],
    "best_route": [TRUE_TASTE, ROOM, ROUTES],
    "next_pair": [FEATURES, ANSWERS, [(0, 1)]],
    "ask_person": [A, B, Random(0), TRUE_TASTE],
    "collect_comparisons": [ROOM, ROUTES, 3, Random(0), TRUE_TASTE],
}
INVALID_VALUES = [None, "1", b"123", math.nan, 1j, object(), [None], [("0", "1")], np.ones((2, 4))]


@pytest.mark.parametrize("name", sorted({*rater.__all__} - {"ROOM", "TRUE_TASTE", "Fit"}))
def test_wrong_type_in_any_argument_raises_value_error(name):
    function, arguments = getattr(rater, name), VALID_ARGUMENTS[name]
    function(*arguments)
    for index in range(len(arguments)):
        for value in INVALID_VALUES:
            with pytest.raises(ValueError, match=r"must|, not |need"):
                function(*arguments[:index], value, *arguments[index + 1 :])
