"""The six exercises, and the code that runs before and after them."""

from typing import NamedTuple

from rater.locales import LazyString, lazy_gettext as _l


class Exercise(NamedTuple):
    """In `task` and `hints`, text between backticks is rendered as code."""

    task: LazyString
    starter_head: str
    starter_tail: str
    example: str
    example_result: str
    hints: tuple[LazyString, LazyString, LazyString]

    @property
    def starter(self) -> LazyString:
        comment = _l("Your code here.")
        return LazyString(lambda: f"{self.starter_head}    # {comment}\n{self.starter_tail}")


EXERCISES = {
    "route_features": Exercise(
        _l(
            "Count a route's three features. A path is a list of `(x, y)` squares, start "
            "included. Return how many moves it makes, how many squares after the start are "
            "beside a wall, and how often it changes direction."
        ),
        "def route_features(room, path):\n    length = 0\n    near_wall = 0\n    turns = 0\n",
        "    return (length, near_wall, turns)\n",
        "route_features(ROOM, [(1, 1), (2, 1), (3, 1)])",
        "(2, 2, 0)",
        (
            _l("Three squares make two moves. `path[1:]` is the path without its start."),
            _l(
                '`is_free(room, move(square, "N"))` is False when there is a wall to the north. '
                'Try each of `"NSEW"`, and count the square once however many walls it has.'
            ),
            _l(
                "List each move as `(x2 - x1, y2 - y1)`. A turn is a move that differs from the "
                "one before."
            ),
        ),
    ),
    "reward": Exercise(
        _l("Give a route one number: multiply each feature by its weight, and add them up."),
        "def reward(weights, features):\n",
        "    return 0\n",
        "reward([-1, -0.5, -2], (10, 4, 1))",
        "-14.0",
        (
            _l("On paper the example is (−1 × 10) + (−0.5 × 4) + (−2 × 1)."),
            _l("`zip(weights, features)` gives each weight beside its feature."),
            _l(
                "Start a total at 0, add `weight * feature` in a loop, and return after the "
                "loop ends."
            ),
        ),
    ),
    "prob_prefers_a": Exercise(
        _l("Work out the chance that a person with these weights chooses route A over route B."),
        "def prob_prefers_a(weights, feats_a, feats_b):\n",
        "    return 0.5\n",
        "round(prob_prefers_a([-1, 0, 0], (5, 0, 0), (9, 0, 0)), 3)",
        "0.982",
        (
            _l("Only the gap between the two rewards matters."),
            _l("Call `reward` once for each route. The gap is A's reward minus B's."),
            _l("`sigmoid(gap)` turns a gap into a chance."),
        ),
    ),
    "train_reward_model": Exercise(
        _l(
            "Learn the weights. Start them at zero. In each epoch, visit each `(feats_a, "
            "feats_b, chose_a)` in order, work out the chance `p` of A, and add `lr * (chose_a "
            "- p) * (feats_a[i] - feats_b[i])` to weight `i`."
        ),
        "def train_reward_model(comparisons, lr=0.01, epochs=300):\n"
        "    weights = [0.0, 0.0, 0.0]\n",
        "    return weights\n",
        "train_reward_model([((11, 8, 1), (11, 8, 3), 1)], epochs=1)",
        "[0.0, 0.0, -0.01]",
        (
            _l("You need three loops, one inside another: epochs, then comparisons, then weights."),
            _l("`for feats_a, feats_b, chose_a in comparisons:` unpacks each answer."),
            _l(
                "Call `prob_prefers_a` once for each comparison, before the loop that changes "
                "the weights."
            ),
        ),
    ),
    "agreement": Exercise(
        _l(
            "Test the weights. Return the share of these comparisons, from 0 to 1, in which the "
            "person chose the route with the higher reward."
        ),
        "def agreement(weights, comparisons):\n",
        "    return 0\n",
        "agreement([-1, 0, 0], [((5, 0, 0), (9, 0, 0), 1), ((5, 0, 0), (9, 0, 0), 0)])",
        "0.5",
        (
            _l("Keep a count of the answers that the weights get right."),
            _l(
                "The weights predict A when `reward(weights, feats_a) > reward(weights, "
                "feats_b)`. `chose_a` is 1 for A and 0 for B."
            ),
            _l("Divide the count by `len(comparisons)`. Count equal rewards however you like."),
        ),
    ),
    "best_route": Exercise(
        _l(
            "Let the robot choose. Return the route with the highest reward, or the first such "
            "route on a tie."
        ),
        "def best_route(weights, room, routes):\n",
        "    return routes[0]\n",
        "route_features(ROOM, best_route([-1, -0.6, -0.8], ROOM, candidate_routes(ROOM)))",
        "(11, 8, 1)",
        (
            _l("A route's reward is `reward(weights, route_features(room, route))`."),
            _l(
                "Remember the best route so far. Rewards can be negative, so do not start the "
                "best reward at 0."
            ),
            _l(
                "`max(routes, key=score)` returns the first route for which the function "
                "`score` is highest."
            ),
        ),
    ),
}

_IMPORTS_COMMENT = _l("Ready-made versions, until yours below replace them.")
_ANSWERS_COMMENT = _l("A simulated person's answers: 150 to train on, and 100 to test on.")

PREAMBLE = LazyString(
    lambda: (
        f"""\
import math
import random

from rater import ROOM, TRUE_TASTE, candidate_routes, collect_comparisons, is_free, move, sigmoid

# {_IMPORTS_COMMENT}
from rater import agreement, best_route, prob_prefers_a, reward, route_features, train_reward_model

# {_ANSWERS_COMMENT}
ANSWERS = collect_comparisons(ROOM, candidate_routes(ROOM), 250, random.Random(0))
TRAINING, TEST = ANSWERS[:150], ANSWERS[150:]
"""
    )
)

LESSON_CODE = """\
weights = train_reward_model(TRAINING)
share = agreement(weights, TEST)
pick = best_route(weights, ROOM, candidate_routes(ROOM))
"""
