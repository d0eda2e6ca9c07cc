"""Common mistakes, as (faulty implementation, advice) pairs to match against learner results."""

from collections.abc import Callable, Sequence
from typing import Any

from rater.core.gridworld.candidates import (
    Route,
    best_route,
    find_wall_directions,
    format_directions,
    route_features,
)
from rater.core.gridworld.rooms import ROOM, Room
from rater.core.reward_model.bradley_terry import (
    EPOCHS,
    LEARNING_RATE,
    Comparison,
    Weights,
    agreement,
    predict_label,
    prob_prefers_a,
    reward,
    sigmoid,
    subtract_features,
    train_reward_model,
)
from rater.locales import LazyString, join_sentences, lazy_gettext as _l
from rater.pages.common.route_environment import get_environment

type Mistakes = list[tuple[Callable[..., Any], LazyString]]


def _count_walls(room: Room, squares: Route) -> list[int]:
    return [len(find_wall_directions(room, square)) for square in squares]


def _count_reversals(path: Route) -> int:
    return sum(before == after for before, after in zip(path, path[2:], strict=False))


_START_ADVICE = _l("You count the start square as a wall brush. Only the squares after it count.")
_PER_WALL_ADVICE = _l(
    "You count a square once for each wall. A square beside two walls counts once."
)

# One list for each of ROUTE_FEATURES, in order.
FEATURE_MISTAKES: list[Mistakes] = [
    [
        (
            lambda _, path: len(path),
            _l("You count squares, not moves. There is one move fewer than there are squares."),
        )
    ],
    [
        (lambda room, path: sum(map(bool, _count_walls(room, path))), _START_ADVICE),
        (lambda room, path: sum(_count_walls(room, path[1:])), _PER_WALL_ADVICE),
        (
            lambda room, path: sum(_count_walls(room, path)),
            join_sentences(_START_ADVICE, _PER_WALL_ADVICE),
        ),
        (
            lambda room, path: sum(map(bool, _count_walls(room, path[1:-1]))),
            _l("You leave out the last square. It counts too."),
        ),
        (
            lambda room, path: sum(map(bool, _count_walls(room, list(set(path[1:]))))),
            _l("A square that is visited twice counts twice."),
        ),
    ],
    [
        (
            lambda room, path: route_features(room, path)[2] + bool(format_directions(path)),
            _l("You count the first move as a turn. It has no move before it."),
        ),
        (
            lambda room, path: route_features(room, path)[2] - _count_reversals(path),
            _l("You miss turning back. That is one turn too."),
        ),
    ],
]


def _build_faulty_trainer(mistake: str) -> Callable[..., list[float]]:
    def train(
        comparisons: Sequence[Comparison], lr: float = LEARNING_RATE, epochs: int = EPOCHS
    ) -> list[float]:
        weights = [0.0, 0.0, 0.0]
        for _ in range(epochs):
            for a, b, chose_a in comparisons:
                p = prob_prefers_a(weights, a, b)
                for i, delta in enumerate(subtract_features(a, b)):
                    if mistake == "recompute":
                        p = prob_prefers_a(weights, a, b)
                    weights[i] += lr * (chose_a - p) * (1 if mistake == "no difference" else delta)
        return weights

    return train


def _negate_weights(weights: Weights) -> list[float]:
    return [-weight for weight in weights]


def _score_ties_as_b(weights: Weights, comparisons: Sequence[Comparison]) -> float:
    return sum((predict_label(weights, a, b) == 1) == c for a, b, c in comparisons) / len(
        comparisons
    )


_TEST_SET_ADVICE = _l(
    "You test on the training data. Use the comparisons that are passed in: a fair "
    "test needs answers that the model never saw."
)

MISTAKES: dict[str, Mistakes] = {
    "reward": [
        (
            lambda w, f: -reward(w, f),
            _l("The sign is flipped. Dislikes are already negative weights, so just add."),
        ),
        (
            lambda w, f: w[0] * f[0],
            _l("Only the first feature counts. Is your return inside the loop?"),
        ),
        (
            lambda w, f: w[-1] * f[-1],
            _l("Only the last feature counts. Use += to add to the total."),
        ),
    ],
    "prob_prefers_a": [
        (
            lambda w, a, b: prob_prefers_a(w, b, a),
            _l("The sign is flipped: that is the chance of B. Take A's reward minus B's."),
        ),
        (
            lambda w, a, b: reward(w, subtract_features(a, b)),
            _l("That is the gap. Pass it through sigmoid to get a chance."),
        ),
        (
            lambda w, a, _: sigmoid(reward(w, a)),
            _l("You only use A's reward. The chance depends on the gap between the two."),
        ),
    ],
    "train_reward_model": [
        (
            lambda c, lr=LEARNING_RATE, epochs=EPOCHS: train_reward_model(c, -lr, epochs),
            _l(
                "The sign is flipped, so the weights move away from the answers. Add (chose_a - "
                "p) times A minus B."
            ),
        ),
        (
            lambda c, lr=LEARNING_RATE, epochs=EPOCHS: train_reward_model(c, lr, 1),
            _l(
                "Only one epoch counts. Do you reset the weights to zero in each epoch, or "
                "return inside the loop?"
            ),
        ),
        (
            _build_faulty_trainer("recompute"),
            _l(
                "You recompute p between the weights. Work it out once for each comparison, "
                "then change all three."
            ),
        ),
        (
            _build_faulty_trainer("no difference"),
            _l("Every weight gets the same nudge. Multiply by that feature's difference."),
        ),
        (
            lambda c, lr=LEARNING_RATE, epochs=EPOCHS: train_reward_model(c, LEARNING_RATE, epochs),
            _l("You ignore lr. Use the one that is passed in."),
        ),
        (
            lambda c, lr=LEARNING_RATE, epochs=EPOCHS: train_reward_model(c, lr, EPOCHS),
            _l("You ignore epochs. Use the one that is passed in."),
        ),
    ],
    "agreement": [
        (
            lambda w, c: agreement(_negate_weights(w), c),
            _l("The sign is flipped: you count the answers that the weights get wrong."),
        ),
        (
            lambda w, c: agreement(w, c) * len(c),
            _l("That is a count. Divide by the number of comparisons."),
        ),
        (
            lambda w, c: agreement(w, c) * 100,
            _l("That is a percentage. Return a share from 0 to 1."),
        ),
        (lambda w, _: agreement(w, get_environment(ROOM).simulated_comparisons), _TEST_SET_ADVICE),
        (
            lambda w, _: _score_ties_as_b(w, get_environment(ROOM).simulated_comparisons),
            _TEST_SET_ADVICE,
        ),
        (
            lambda _, c: agreement(train_reward_model(c), c),
            _l(
                "You train on the answers that you then test on, so you test on training data. "
                "Use the weights that are passed in."
            ),
        ),
    ],
    "best_route": [
        (
            lambda w, room, routes: best_route(_negate_weights(w), room, routes),
            _l("The sign is flipped: that is the lowest reward, not the highest."),
        ),
        (
            lambda w, room, routes: best_route(w, room, routes[::-1]),
            _l("On a tie you keep the last route. Keep the first: use > and not >=."),
        ),
        (
            lambda w, room, routes: routes.index(best_route(w, room, routes)),
            _l("That is the route's position. Return the route itself."),
        ),
        (
            lambda w, room, routes: reward(w, route_features(room, best_route(w, room, routes))),
            _l("That is the best reward. Return the route that earns it."),
        ),
    ],
}
