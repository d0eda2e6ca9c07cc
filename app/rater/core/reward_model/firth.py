"""Firth's penalty (1993), which keeps the weights finite if the answers are separable.

    maximise   log-likelihood + PENALTY_STRENGTH / 2 * log det(X'WX)
    leverage   = the diagonal of the hat matrix W X (X'WX)⁻¹ X'

The penalty's gradient equals that of PENALTY_STRENGTH * leverage pseudo-counts per pair, half of
them wins. Feature weights may be unidentified, so their X also has a prior row per weight: a unit
vector that enters the penalty but not the likelihood. It has leverage, and shrinks its weight
towards zero, only if the answers carry little information on that weight.
"""

from operator import mul
from typing import NamedTuple

from rater.core.reward_model.design_matrix import Design, Factorization, FeatureDesign
from rater.core.reward_model.likelihood import (
    MAX_ITERATIONS,
    BinomialData,
    compute_row_weights,
    has_converged,
    run_line_search,
)

PENALTY_STRENGTH = 0.9  # Firth's is 1; this shrinks the weights slightly less
PRIOR_TRIAL_COUNT = 4.0  # a prior row's n in the penalty
TOLERANCE, COARSE_TOLERANCE = 0.001, 0.02  # on the change in each logit


class FirthEstimate[D: Design](NamedTuple):
    weights: list[float]  # they maximise the likelihood of `data.add_pseudo_counts(pseudo_counts)`
    data: BinomialData[D]
    pseudo_counts: list[float]
    factorization: Factorization  # of the information matrix without pseudo-counts


def add_prior_rows(data: BinomialData[FeatureDesign], n: float) -> BinomialData[FeatureDesign]:
    """Return `data` with a prior row per weight, which has `n` trials and `n / 2` wins."""
    design, trial_counts, win_counts = data
    size = design.column_count
    return BinomialData(
        design.stack_identity(), trial_counts + [n] * size, win_counts + [n / 2] * size
    )


def fit_firth[D: Design](
    data: BinomialData[D], penalty_counts: list[float], weights: list[float]
) -> FirthEstimate[D]:
    """Add pseudo-counts in proportion to leverage, take one Newton step, and repeat.

    Args:
        data: The answers, including any prior rows.
        penalty_counts: `data.trial_counts`, but with PRIOR_TRIAL_COUNT for each prior row.
        weights: The starting point.
    """
    design, logits = data.design, data.design.multiply(weights)
    # Large problems stop sooner: their pseudo-counts are negligible, or their errors are wide.
    tolerance = min(max(TOLERANCE, (len(logits) + len(weights) ** 2) / 400_000), COARSE_TOLERANCE)
    for _ in range(MAX_ITERATIONS):
        row_weights = compute_row_weights(penalty_counts, logits)
        factorization = information = design.factorize(row_weights)
        leverages = map(mul, row_weights, factorization.compute_logit_variances())
        pseudo_counts = [PENALTY_STRENGTH * leverage for leverage in leverages]
        penalized = data.add_pseudo_counts(pseudo_counts)
        counts = zip(pseudo_counts, data.trial_counts, strict=True)
        if any(extra > COARSE_TOLERANCE * n for extra, n in counts):  # not negligible
            information = design.factorize(compute_row_weights(penalized.trial_counts, logits))
        step = information.solve(penalized.compute_gradient(logits))
        previous_logits = logits
        weights, logits = run_line_search(penalized, weights, logits, step)
        if has_converged(previous_logits, logits, tolerance):
            break
    return FirthEstimate(weights, data, pseudo_counts, factorization)
