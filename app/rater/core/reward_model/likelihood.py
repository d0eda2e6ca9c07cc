"""The Bradley-Terry likelihood as a logistic regression, maximised by Newton's method.

Each row of the design matrix X is a pair that was compared n times, with y wins for its first item.

    p              = sigmoid(logits), where logits = X weights
    log-likelihood = sum(y log p + (n - y) log(1 - p))
    gradient       = X'(y - np)
    information    = X'WX, where W = diag(np(1 - p))
    Newton step    = information⁻¹ gradient
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from math import exp, inf, log1p
from operator import itemgetter, sub
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import sigmoid
from rater.core.reward_model.design_matrix import Design, FeatureDesign
from rater.core.reward_model.linear_algebra import Cholesky, Matrix, add_scaled
from rater.core.reward_model.validation import check_non_negative_int, check_number

Answer = tuple[int, int, float]  # (index of item A, index of item B, chose_a)
type Answers = Iterable[Answer] | Mapping[Answer, float]  # a mapping gives each answer's count
type PairCounts = dict[tuple[int, int], list[float]]  # [n, y] for each pair of item indices

MAX_ITERATIONS = 200
BASE_STEP_LIMIT = 5.0


class BinomialData[D: Design](NamedTuple):
    design: D  # X
    trial_counts: list[float]  # n
    win_counts: list[float]  # y

    def compute_log_likelihood(self, logits: Sequence[float]) -> float:
        total = 0.0
        for logit, n, y in zip(logits, self.trial_counts, self.win_counts, strict=True):
            minority_count = n - y if logit > 0 else y  # of the less probable outcome
            total -= n * log1p(exp(-abs(logit))) + minority_count * abs(logit)
        return total

    def compute_gradient(self, logits: Sequence[float]) -> list[float]:
        rows = zip(self.win_counts, self.trial_counts, map(sigmoid, logits), strict=True)
        return self.design.multiply_transposed([y - n * p for y, n, p in rows])

    def add_pseudo_counts(self, pseudo_counts: Sequence[float]) -> BinomialData[D]:
        """Return a copy with `pseudo_counts` more trials per pair, of which half are wins."""
        trial_counts = add_scaled(self.trial_counts, 1.0, pseudo_counts)
        win_counts = add_scaled(self.win_counts, 0.5, pseudo_counts)
        return BinomialData(self.design, trial_counts, win_counts)


def compute_row_weights(trial_counts: Sequence[float], logits: Sequence[float]) -> list[float]:
    """Return the diagonal of W: np(1 - p), the binomial variance of each pair's win count."""
    odds = [exp(-abs(logit)) for logit in logits]  # 1 - p would round to zero for a large logit
    return [n * ratio / (1 + ratio) ** 2 for n, ratio in zip(trial_counts, odds, strict=True)]


def compute_information_matrix(data: BinomialData[FeatureDesign], logits: list[float]) -> Matrix:
    return data.design.compute_gram_matrix(compute_row_weights(data.trial_counts, logits))


def run_line_search[D: Design](
    data: BinomialData[D], weights: list[float], logits: list[float], step: Sequence[float]
) -> tuple[list[float], list[float]]:
    """Return the weights and logits after `step`, halved until the likelihood does not fall."""
    # Where the likelihood is nearly flat, a Newton step can be arbitrarily long.
    step_limit = BASE_STEP_LIMIT + max(map(abs, weights), default=0)
    step_size = step_limit / max([step_limit, *map(abs, step)])
    for _ in range(MAX_ITERATIONS):
        new_weights = add_scaled(weights, step_size, step)
        new_logits = data.design.multiply(new_weights)
        # A step that changes no logit by more than 1 cannot overshoot, so it needs no check.
        if max(map(abs, map(sub, logits, new_logits)), default=0) <= 1 or (
            data.compute_log_likelihood(new_logits) >= data.compute_log_likelihood(logits)
        ):
            return new_weights, new_logits
        step_size /= 2
    raise ValueError("the features or counts differ too much in magnitude to be fitted")


def maximize_likelihood(
    data: BinomialData[FeatureDesign], weights: list[float], tolerance: float, fixed: int = -1
) -> list[float]:
    """Run Newton's method from `weights`. The weight at index `fixed`, if any, stays constant."""
    logits = data.design.multiply(weights)
    for _ in range(MAX_ITERATIONS):
        information = compute_information_matrix(data, logits)
        if fixed >= 0:
            information[fixed][fixed] = inf
        step = Cholesky(information).solve(data.compute_gradient(logits))
        previous_logits = logits
        weights, logits = run_line_search(data, weights, logits, step)
        if has_converged(previous_logits, logits, tolerance):
            break
    return weights


def has_converged(old: Sequence[float], new: Sequence[float], tolerance: float) -> bool:
    return all(abs(a - b) <= tolerance * (1 + abs(a)) for a, b in zip(old, new, strict=True))


def aggregate_answers(item_count: int, answers: Answers, with_side: bool) -> PairCounts:
    """Return the counts, sorted by pair. Unless `with_side`, (b, a) is merged into (a, b)."""
    if not isinstance(answers, Mapping):
        answers = Counter([(a, b, chose_a) for a, b, chose_a in answers])
    labels = {y: check_number(y, "chose_a") for y in set(map(itemgetter(2), answers))}
    for chose_a, label in labels.items():
        if not 0 <= label <= 1:  # pooled answers can have any label in this range
            raise ValueError(f"chose_a must be from 0 to 1, not {chose_a!r}")
    counts: PairCounts = {}
    for (a, b, chose_a), n in answers.items():
        if not 0 <= n < inf:
            raise ValueError(f"an answer's count must be finite and non-negative, not {n!r}")
        n, label = float(n), labels[chose_a]
        if a > b and not with_side:
            a, b, label = b, a, 1 - label
        if n and (a != b or with_side):
            if (totals := counts.get((a, b))) is None:
                totals = counts[a, b] = [0.0, 0.0]
            totals[0] += n
            totals[1] += n * label
    for item in set(chain.from_iterable(counts)):
        if check_non_negative_int(item, "an item index") >= item_count:
            raise ValueError(f"an answer names item {item}, but there are only {item_count} items")
    return {pair: counts[pair] for pair in sorted(counts, key=lambda p: p[0] * item_count + p[1])}
