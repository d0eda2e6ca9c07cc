"""Selects the pair to compare: from a seeded sequence, or by expected information gain."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from math import comb, log2, sqrt, sumprod
from operator import sub
from random import Random

from rater.core.reward_model.bradley_terry import Comparison, Features, sigmoid, subtract_features
from rater.core.reward_model.components import Pair
from rater.core.reward_model.design_matrix import build_design
from rater.core.reward_model.fitting import compute_median_magnitude, fit
from rater.core.reward_model.linear_algebra import Cholesky
from rater.core.reward_model.validation import (
    check_comparisons,
    check_feature_rows,
    check_index_pairs,
)

MAX_PAIR_COUNT = 1000  # above this, pairs are sampled
NOISE_VARIANCE = 3.2  # of the Gaussian that approximates an answer's logistic noise
NORM_DAMPING = 0.1  # weights near zero have no direction, so their variance is not projected out


def _find_distinct_items(features: Sequence[Features]) -> list[int]:
    """Return the index of the first item with each feature vector."""
    first_indices: dict[tuple[float, ...], int] = {}
    for i, row in enumerate(features):
        first_indices.setdefault(tuple(row), i)
    if len(first_indices) < 2:
        raise ValueError("a pair needs two items with different features")
    return list(first_indices.values())


def generate_seeded_pairs(features: Sequence[Features], seed: int) -> Iterator[Pair]:
    """Yield random pairs with unequal features and no early repeats, without end.

    Each pair is ordered to balance the sides' features, so always choosing one side implies no
    preference. Class codes refer to this sequence: it must never change.
    """
    rng, count = Random(seed), len(_find_distinct_items(features))
    recent: deque[set[tuple[float, ...]]] = deque(maxlen=min(count * (count - 1) // 4, 50))
    imbalance = [0.0] * len(features[0])  # the sum of A's features minus B's
    while True:
        a, b = rng.sample(range(len(features)), 2)
        key = {tuple(features[a]), tuple(features[b])}
        if len(key) == 1 or key in recent:
            continue
        recent.append(key)
        if sumprod(imbalance, subtract_features(features[a], features[b])) > 0:
            a, b = b, a
        imbalance = subtract_features(imbalance, subtract_features(features[b], features[a]))
        yield a, b


def compute_information_gain(mean: float, variance: float) -> float:
    """Return the mutual information, in bits, between an answer and its Gaussian logit.

    This approximates BALD (Houlsby et al., 2011), H(E[p]) - E[H(p)], to within 0.04 bits:
    E[p] ≈ sigmoid(shrinkage * mean), and E[H(p)] ≈ shrinkage * H(E[p]).
    """
    shrinkage = 1 / sqrt(1 + max(variance, 0) / NOISE_VARIANCE)
    p = sigmoid(shrinkage * mean)
    entropy = -p * log2(p) - (1 - p) * log2(1 - p) if 0 < p < 1 else 0.0
    return (1 - shrinkage) * entropy


def score_pairs(differences: Sequence[Features], comparisons: Sequence[Comparison]) -> list[float]:
    """Return each row of `differences`' expected information gain about the weights' direction."""
    # The scales include the candidate pairs, so a feature that has not yet differed is uncertain.
    rows = check_feature_rows([*differences, *(tuple(map(sub, a, b)) for a, b, _ in comparisons)])
    scales = [compute_median_magnitude(xs, [1.0] * len(rows)) for xs in zip(*rows, strict=True)]
    model = fit(comparisons, scales)
    design = build_design([list(column) for column in zip(*differences, strict=True)])
    means = design.multiply(model.weights)
    variances = design.compute_quadratic_forms(model.covariance)
    # Scaling all weights changes no ranking, so the variance in that direction is projected out.
    # Otherwise the best pair would often be one whose answer is obvious.
    squared_norm = sumprod(model.weights, Cholesky(model.covariance).solve(model.weights))
    return [
        round(compute_information_gain(mean, variance - mean**2 / (squared_norm + NORM_DAMPING)), 9)
        for mean, variance in zip(means, variances, strict=True)
    ]


def next_pair(
    features: Sequence[Features], comparisons: Iterable[Comparison], avoid: Collection[Pair] = ()
) -> Pair:
    """Select the pair whose answer has the highest expected information gain.

    Args:
        features: The features of each candidate item.
        comparisons: The answers so far, as (feats_a, feats_b, chose_a) tuples.
        avoid: Pairs of indices to exclude, in either order, unless no other pair remains.

    Returns:
        The indices in `features` of two items with different features.

    Raises:
        ValueError: If an argument is malformed, or no two items have different features.
    """
    rows, comparisons = check_feature_rows(features), check_comparisons(comparisons)
    items = _find_distinct_items(rows)

    def subtract_rows(a: int, b: int) -> tuple[float, ...]:
        return tuple(map(sub, rows[a], rows[b]))

    avoided_pairs = check_index_pairs(avoid, "avoid", len(rows))
    excluded = {subtract_rows(*pair) for a, b in avoided_pairs for pair in ((a, b), (b, a))}

    def select_best_pair(pairs: Iterable[Pair]) -> Pair:
        pair_by_difference: dict[tuple[float, ...], Pair] = {}
        for pair in pairs:
            pair_by_difference.setdefault(subtract_rows(*pair), pair)
        allowed = [row for row in pair_by_difference if row not in excluded]
        differences = allowed or list(pair_by_difference)
        gains = score_pairs(differences, comparisons)
        return pair_by_difference[differences[gains.index(max(gains))]]

    if comb(len(items), 2) <= MAX_PAIR_COUNT:
        return select_best_pair(combinations(items, 2))
    # Take the best pair of a sample, then try replacing each of its items with every other item.
    rng = Random(len(comparisons))
    sample = [(min(p), max(p)) for p in (rng.sample(items, 2) for _ in range(MAX_PAIR_COUNT))]
    neighbors = [(min(i, k), max(i, k)) for k in select_best_pair(sample) for i in items if i != k]
    return select_best_pair(sample + neighbors)
