"""The arguments that each exercise is tested with, and how to shrink those of a failing call."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from rater.core.gridworld.candidates import candidate_routes
from rater.core.gridworld.rooms import HALL, ROOM
from rater.core.reward_model.bradley_terry import EPOCHS, LEARNING_RATE, predict_label
from rater.pages.common.route_environment import get_environment

type Arguments = tuple[Any, ...]

_EXACT_WEIGHTS = [-1, -0.5, -2]  # exact in binary, so ties do not depend on the order of addition
_INEXACT_WEIGHTS = [0.31, -1.13, 0.57]


@cache
def list_test_inputs(name: str) -> list[Arguments]:
    """Return the simplest first. No comparison has equal rewards, so any tie rule passes."""
    environment = get_environment(ROOM)
    routes = list(environment.routes.values())
    training = list(environment.simulated_comparisons[:10])
    match name:
        case "route_features":
            paths = [[(1, 1), (2, 1), (3, 1)], [(2, 1), (1, 1), (1, 2)], [(1, 1), (2, 1), (1, 1)]]
            hall_inputs = [(HALL, path) for path in candidate_routes(HALL)[:8]]
            return [(ROOM, path) for path in paths + routes] + hall_inputs
        case "reward":
            return [
                (_EXACT_WEIGHTS, (10, 4, 1)),
                ([2, 0, 1], (1, 5, 3)),
                (_INEXACT_WEIGHTS, (11, 8, 3)),
                ([0.12345, 1, 0], (1, 2, 0)),
            ]
        case "prob_prefers_a":
            return [
                ([-1, 0, 0], (5, 0, 0), (9, 0, 0)),
                (_EXACT_WEIGHTS, (5, 2, 1), (4, 1, 0)),
                (_EXACT_WEIGHTS, (4, 2, 1), (4, 2, 1)),
                (_INEXACT_WEIGHTS, (11, 8, 1), (11, 10, 3)),
                (_INEXACT_WEIGHTS, (13, 12, 4), (11, 8, 5)),
            ]
        case "train_reward_model":
            comparisons = [((5, 4, 1), (3, 3, 4), 1), ((4, 1, 2), (3, 3, 0), 0)]
            return [
                (comparisons, 0.1, 2),
                (training[:3], 0.05, 4),
                (training, LEARNING_RATE, EPOCHS),
                (training,),
            ]
        case "agreement":
            comparisons = [((5, 0, 0), (9, 0, 0), chose_a) for chose_a in (1, 1, 1, 0)]
            return [([-1, 0, 0], comparisons)] + [
                (
                    w,
                    [
                        (a, b, c)
                        for a, b, c in environment.test_comparisons
                        if predict_label(w, a, b) != 0.5
                    ],
                )
                for w in (_EXACT_WEIGHTS, _INEXACT_WEIGHTS)
            ]
    return [
        (_EXACT_WEIGHTS, ROOM, routes),
        ([0.25, 0.5, 1], ROOM, routes),
        ([-1, 0, 0], ROOM, routes),
        (_EXACT_WEIGHTS, ROOM, routes[:5]),
        ([0, -1, 0], HALL, candidate_routes(HALL)),
    ]


def shrink_arguments(name: str, arguments: Arguments) -> Iterator[Arguments]:
    """Yield smaller variants of `arguments`, the largest reduction first."""
    match name, arguments:
        case "route_features", (room, path):
            for size in range(2, len(path)):
                yield from ((room, path[i : i + size]) for i in range(len(path) - size + 1))
        case "train_reward_model", (comparisons, lr, epochs):
            epoch_counts = sorted({1, 2, epochs // 2, epochs - 1})
            yield from ((comparisons, lr, n) for n in epoch_counts if 0 < n < epochs)
            yield from ((subset, lr, epochs) for subset in _remove_chunks(comparisons, 1))
        case "agreement", (weights, comparisons):
            yield from ((weights, subset) for subset in _remove_chunks(comparisons, 1))
        case "best_route", (weights, room, routes):
            yield from ((weights, room, subset) for subset in _remove_chunks(routes, 2))


def _remove_chunks(items: list[Any], min_length: int) -> Iterator[list[Any]]:
    """Yield `items` without each half, then without each quarter, and so on down to one item."""
    chunk_size = len(items)
    while chunk_size := chunk_size // 2:
        for start in reversed(range(0, len(items), chunk_size)):
            if len(subset := items[:start] + items[start + chunk_size :]) >= min_length:
                yield subset
