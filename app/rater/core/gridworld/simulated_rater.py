"""A simulated rater, whose choices follow a Bradley-Terry model with fixed weights."""

from collections.abc import Sequence
from random import Random

from rater.core.gridworld.candidates import Route, route_features
from rater.core.gridworld.rooms import Room
from rater.core.reward_model.bradley_terry import Comparison, Features, Weights, prob_prefers_a
from rater.core.reward_model.validation import check_iterable, check_non_negative_int

TRUE_TASTE = (-1.0, -0.6, -0.8)  # the true weights of (length, near_wall, turns)
TRAINING_SET_SIZE, TEST_SET_SIZE = 150, 100


def ask_person(
    feats_a: Features, feats_b: Features, rng: Random, taste: Weights = TRUE_TASTE
) -> int:
    """Sample the simulated rater's choice between two items: 1 for A, 0 for B.

    Args:
        feats_a: The features of item A.
        feats_b: The features of item B.
        rng: The random number generator, such as `random.Random(0)`.
        taste: The rater's true weights.

    Raises:
        ValueError: If `rng` is no generator, or the features do not match `taste`.
    """
    _validate_rng(rng, "random")
    return int(rng.random() < prob_prefers_a(taste, feats_a, feats_b))


def collect_comparisons(
    room: Room, routes: Sequence[Route], n: int, rng: Random, taste: Weights = TRUE_TASTE
) -> list[Comparison]:
    """Return (feats_a, feats_b, chose_a) for random pairs of routes, labelled by `ask_person`.

    Args:
        room: The room that contains the routes.
        routes: The routes to sample pairs from.
        n: The number of comparisons.
        rng: The random number generator, such as `random.Random(0)`.
        taste: The rater's true weights.

    Raises:
        ValueError: If `n`, `rng` or a route is invalid, or there are fewer than two routes.
    """
    features = [route_features(room, route) for route in check_iterable(routes, "routes")]
    if check_non_negative_int(n, "n") and len(features) < 2:
        raise ValueError(f"a comparison needs two routes, and there are {len(features)}")
    _validate_rng(rng, "sample")
    pairs = (rng.sample(features, 2) for _ in range(n))
    return [(a, b, ask_person(a, b, rng, taste)) for a, b in pairs]


def _validate_rng(rng: Random, required_method: str) -> None:
    if not hasattr(rng, required_method):
        raise ValueError(f"rng must be like random.Random(0), not {rng!r}")


def build_lesson_datasets(
    room: Room, routes: Sequence[Route], true_weights: Weights = TRUE_TASTE
) -> tuple[list[Comparison], list[Comparison]]:
    """Return the lesson's seeded training set and test set."""
    count = TRAINING_SET_SIZE + TEST_SET_SIZE
    comparisons = collect_comparisons(room, routes, count, Random(0), true_weights)
    return comparisons[:TRAINING_SET_SIZE], comparisons[TRAINING_SET_SIZE:]
