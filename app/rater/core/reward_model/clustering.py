"""Splits raters into two clusters by their labels, if a permutation test supports the split.

Clusters make a rater's labels correlate across pairs. Permuting each pair's labels among the raters
keeps the vote counts and removes the correlation, so the observed statistic must exceed that of
every permutation. The raters are then split along the first principal component.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations
from operator import mul
from random import Random

from rater.core.reward_model.rater_agreement import get_last_labels
from rater.core.task import Rating

MIN_RATER_COUNT = 6
MIN_CLUSTER_SIZE = 2
MAX_PAIR_COUNT = 20
PERMUTATION_COUNT = 39  # a significance level of 1 / 40

type Column = list[float]  # one pair's centred labels, by rater; 0 if missing


def find_clusters(ratings_by_rater: Sequence[Sequence[Rating]]) -> list[list[int]] | None:
    """Return two lists of rater indices, the larger first; [] if no split; None if too few data."""
    labels = list(map(get_last_labels, ratings_by_rater))
    counts = Counter(pair for label_by_pair in labels for pair in label_by_pair)
    pairs = sorted(counts, key=lambda pair: (-counts[pair], pair))[:MAX_PAIR_COUNT]
    pairs = [pair for pair in pairs if counts[pair] >= max(MIN_RATER_COUNT, counts[pairs[0]] / 2)]
    raters = [i for i in range(len(labels)) if 2 * len(labels[i].keys() & pairs) >= len(pairs)]
    if len(pairs) < 2 or len(raters) < MIN_RATER_COUNT:
        return None
    columns = [_center_labels([labels[i].get(pair) for i in raters]) for pair in pairs]
    statistic, rng = _sum_squared_covariances(columns), Random(0)
    for _ in range(PERMUTATION_COUNT):
        permuted = [sorted(column, key=lambda _: rng.random()) for column in columns]
        if _sum_squared_covariances(permuted) >= statistic:
            return []
    split = _find_best_split(_project_on_first_component(columns))
    clusters = [sorted(raters[i] for i in cluster) for cluster in split]
    return sorted(clusters, key=lambda cluster: (-len(cluster), cluster))


def _center_labels(labels: Sequence[float | None]) -> Column:
    observed = [label for label in labels if label is not None]
    mean = sum(observed) / max(len(observed), 1)
    return [0.0 if label is None else label - mean for label in labels]


def _sum_squared_covariances(columns: Sequence[Column]) -> float:
    return round(sum([sum(map(mul, a, b)) ** 2 for a, b in combinations(columns, 2)]), 6)


def _project_on_first_component(columns: Sequence[Column]) -> list[float]:
    """Return each rater's score on the first principal component, by power iteration."""
    rng = Random(0)
    scores = [rng.random() for _ in columns[0]]
    for _ in range(30):
        loadings = [sum(map(mul, column, scores)) for column in columns]
        norm = max(map(abs, loadings))
        scores = [sum(map(mul, row, loadings)) / norm for row in zip(*columns, strict=True)]
    return [round(score, 6) for score in scores]


def _find_best_split(scores: Sequence[float]) -> list[list[int]]:
    """Threshold the centred `scores` to maximise the between-cluster variance; [] if impossible."""
    count = len(scores)
    order = sorted(range(count), key=scores.__getitem__)
    totals = list(accumulate(scores[i] for i in order))
    splits = [
        (round(totals[size - 1] ** 2 / (size * (count - size)), 6), size)
        for size in range(MIN_CLUSTER_SIZE, count - MIN_CLUSTER_SIZE + 1)
        if scores[order[size - 1]] < scores[order[size]]
    ]
    return [order[: max(splits)[1]], order[max(splits)[1] :]] if splits else []
