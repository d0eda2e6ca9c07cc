"""The penalised maximum-likelihood fit of one score per item, without features."""

from collections.abc import Iterable
from math import exp, inf, log, sqrt, sumprod
from typing import NamedTuple

from rater.core.reward_model.comparison_graph import ComparisonGraph
from rater.core.reward_model.components import find_components, search_breadth_first
from rater.core.reward_model.firth import PENALTY_STRENGTH, fit_firth
from rater.core.reward_model.likelihood import (
    Answers,
    BinomialData,
    PairCounts,
    aggregate_answers,
    compute_row_weights,
    has_converged,
)
from rater.core.reward_model.validation import check_non_negative_int

type OpponentRecord = tuple[int, float, float]  # (opponent, wins, losses)
type Components = list[list[int]]  # the item indices in each connected component

MAX_INITIAL_ITERATIONS = 20
INITIAL_TOLERANCE = 0.01
DAMPING = 0.8  # an undamped update makes two opponents' scores oscillate
SINGLE_PASS_ANSWERS_PER_ITEM = 100  # above this, pseudo-counts are too small to estimate twice


class ItemScores(NamedTuple):
    scores: list[float]  # centred within each group, and not comparable across groups
    errors: list[float]  # infinite for an item that was never compared
    groups: Components
    has_finite_mle: bool  # False under separation, when only the penalty bounds the scores
    first_side: tuple[float, float] | None  # the first-position intercept and its standard error


def fit_scores(item_count: int, answers: Answers, with_side: bool = False) -> ItemScores:
    """Fit a score for each item. `with_side` adds a first-position intercept."""
    item_count = check_non_negative_int(item_count, "item_count")
    counts = aggregate_answers(item_count, answers, with_side)
    components = find_components(item_count, counts)
    item_groups = list(map(sorted, components))
    has_side = with_side and _is_side_identified(item_count, counts, components)
    trial_counts, win_counts = [n for n, _ in counts.values()], [y for _, y in counts.values()]
    graph = ComparisonGraph(list(counts), components, has_side)
    data = BinomialData(graph, trial_counts, win_counts)
    initial_weights = _estimate_initial_scores(item_count, data) + [0.0] * has_side
    weights, _, _, factorization = fit_firth(data, trial_counts, initial_weights)
    errors = list(map(sqrt, factorization.compute_weight_variances()))

    scores = [0.0] * item_count
    for group in item_groups:
        mean = sum([weights[i] for i in group]) / len(group)
        for i in group:
            scores[i] = weights[i] - mean
    side = (weights[-1], errors.pop()) if has_side else (0.0, inf)
    is_finite = _is_strongly_connected(item_count, counts, components)
    return ItemScores(scores, errors, item_groups, is_finite, side if with_side else None)


def _estimate_initial_scores(item_count: int, data: BinomialData[ComparisonGraph]) -> list[float]:
    """Return a starting point without a matrix. For well-mixed pairs it is near the maximum."""
    scores, pairs, trial_counts = [0.0] * item_count, data.design.pairs, data.trial_counts
    for _ in range(1 if sum(trial_counts) > SINGLE_PASS_ANSWERS_PER_ITEM * item_count else 2):
        # Approximate a pair's leverage by its share of the information on each of its items.
        row_weights = compute_row_weights(trial_counts, [scores[a] - scores[b] for a, b in pairs])
        totals = [1e-100] * item_count
        for (a, b), w in zip(pairs, row_weights, strict=True):
            totals[a] += w
            totals[b] += w
        records: list[list[OpponentRecord]] = [[] for _ in range(item_count)]
        for (a, b), n, y, w in zip(pairs, trial_counts, data.win_counts, row_weights, strict=True):
            pseudo_wins = PENALTY_STRENGTH * min(w / totals[a] + w / totals[b], 1) / 2
            wins, losses = y + pseudo_wins, n - y + pseudo_wins
            records[a].append((b, wins, losses))
            records[b].append((a, losses, wins))
        scores = _iterate_fixed_point(records, scores)
    return scores


def _iterate_fixed_point(records: list[list[OpponentRecord]], scores: list[float]) -> list[float]:
    """Repeat score += log(sum(wins * (1 - p)) / sum(losses * p)), damped (Newman, 2023)."""
    columns = {i: tuple(zip(*record, strict=True)) for i, record in enumerate(records) if record}
    for _ in range(MAX_INITIAL_ITERATIONS):
        previous_scores, scores, strengths = scores, scores[:], list(map(exp, scores))
        for i, (opponents, wins, losses) in columns.items():
            strength = strengths[i]
            win_probs = [strength / (strength + strengths[j]) for j in opponents]
            numerator = sum(wins) - sumprod(wins, win_probs)
            denominator = sumprod(losses, win_probs)
            if numerator > 0 and denominator > 0:
                scores[i] += DAMPING * log(numerator / denominator)
        if has_converged(previous_scores, scores, INITIAL_TOLERANCE):
            break
    return scores


def _is_side_identified(item_count: int, counts: PairCounts, components: Components) -> bool:
    """Return False if the first-position intercept is collinear with the item scores.

    It is if some assignment of levels has levels[a] - levels[b] = 1 for every pair (a, b).
    """
    offsets: list[list[tuple[int, int]]] = [[] for _ in range(item_count)]
    for a, b in counts:
        offsets[a].append((b, -1))
        offsets[b].append((a, +1))
    queue = [group[0] for group in components]
    levels = dict.fromkeys(queue, 0)
    for item in queue:
        for neighbor, offset in offsets[item]:
            if neighbor not in levels:
                levels[neighbor] = levels[item] + offset
                queue.append(neighbor)
    return any(levels[a] - levels[b] != 1 for a, b in counts)


def find_groups(item_count: int, pairs: Iterable[tuple[int, int]]) -> Components:
    return list(map(sorted, find_components(item_count, pairs)))


def _is_strongly_connected(item_count: int, counts: PairCounts, components: Components) -> bool:
    """Return whether the directed graph of wins is strongly connected within each group."""
    defeated: list[list[int]] = [[] for _ in range(item_count)]
    defeated_by: list[list[int]] = [[] for _ in range(item_count)]
    for (a, b), (n, y) in counts.items():
        if y > 0:
            defeated[a].append(b)
            defeated_by[b].append(a)
        if y < n:
            defeated[b].append(a)
            defeated_by[a].append(b)
    return all(
        len(search_breadth_first(group[0], successors)) == len(group)
        for group in components
        for successors in (defeated, defeated_by)
    )
