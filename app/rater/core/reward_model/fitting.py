"""The penalised maximum-likelihood fit of one weight per feature, with confidence intervals."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf, sqrt
from operator import itemgetter, sub

from rater.core.reward_model import firth
from rater.core.reward_model.bradley_terry import Comparison, Features
from rater.core.reward_model.design_matrix import FeatureDesign, build_design
from rater.core.reward_model.likelihood import (
    Answers,
    BinomialData,
    aggregate_answers,
    maximize_likelihood,
)
from rater.core.reward_model.linear_algebra import Cholesky, Matrix, build_diagonal_matrix
from rater.core.reward_model.profile_likelihood import Z90, ProfileLikelihood
from rater.core.reward_model.validation import check_comparisons, check_numbers

__all__ = ["Z90", "Fit", "compute_median_magnitude", "fit", "fit_features"]


class Fit:
    """A fitted reward model, as returned by `fit`.

    Attributes:
        weights: One weight per feature, in log-odds per unit. It is 0.0 if there is no evidence.
        errors: The weights' standard errors. An error is infinite if there is no evidence.
        covariance: The weights' covariance matrix, as a list of rows.
    """

    def __init__(
        self, data: BinomialData[FeatureDesign], scales: Sequence[float], with_side: bool
    ) -> None:
        # Start from a coarse fit. At zero, an outlying pair has p = 0.5 and takes all the leverage.
        initial_weights = maximize_likelihood(
            firth.add_prior_rows(data, 1.0), [0.0] * len(scales), firth.COARSE_TOLERANCE
        )
        penalty_counts = data.trial_counts + [firth.PRIOR_TRIAL_COUNT] * len(scales)
        estimate = firth.fit_firth(firth.add_prior_rows(data, 0.0), penalty_counts, initial_weights)
        self._design, self._profile = data.design, ProfileLikelihood(estimate)
        # The design's columns were divided by `scales`: these factors restore the original units.
        self._factors = factors = [1 / scale if scale else 0.0 for scale in scales]
        self._intervals: dict[int, tuple[float, float]] = {}
        self._significance: dict[int, bool] = {}

        covariance = self._profile.covariance
        estimates = [
            (estimate.weights[k] * factor + 0.0, sqrt(covariance[k][k]) * factor if factor else inf)
            for k, factor in enumerate(factors)
        ]
        self.first_side = estimates.pop() if with_side else None  # (weight, standard error)
        self.weights = [weight for weight, _ in estimates]
        self.errors = [error for _, error in estimates]
        indices = range(len(estimates))
        self.covariance: Matrix = [
            [covariance[j][k] * factors[j] * factors[k] for k in indices] for j in indices
        ]

    def __repr__(self) -> str:
        return f"Fit(weights={self.weights}, errors={self.errors})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and repr(self) == repr(other)

    @cached_property
    def tangled(self) -> list[int]:
        """The indices of the collinear features, whose weights are not separately identified."""
        return [k for k in find_collinear_columns(self._design) if k < len(self.weights)]

    def is_sure(self, k: int) -> bool:
        """Return whether the 90% confidence interval of `weights[k]` excludes zero.

        Raises:
            IndexError: If `k` is out of range.
        """
        k = range(len(self.weights))[k]
        if k not in self._significance:
            self._significance[k] = self._profile.is_significant(k)
        return self._significance[k]

    def range(self, k: int) -> tuple[float, float]:
        """Return the 90% profile-likelihood interval of `weights[k]`; infinite without evidence.

        Raises:
            IndexError: If `k` is out of range.
        """
        k = range(len(self.weights))[k]
        if not (factor := self._factors[k]):
            return -inf, inf
        if k not in self._intervals:
            low, high = self._profile.compute_interval(k)
            self._intervals[k] = low * factor, high * factor
        return self._intervals[k]


def fit(comparisons: Iterable[Comparison], scales: Features | None = None) -> Fit:
    """Fit a reward model by maximum likelihood with Firth's penalty.

    Unlike `train_reward_model`, this is invariant to the features' units and the answers' order.

    Args:
        comparisons: (feats_a, feats_b, chose_a) tuples, with any number of features.
            `chose_a` is 1, 0, or 0.5 for a tie.
        scales: Each feature's typical difference, so that one which has not yet differed has a
            finite error. The default is the median non-zero difference in `comparisons`.

    Returns:
        The weights, with their standard errors and confidence intervals.

    Raises:
        ValueError: If a comparison is malformed, or the items' numbers of features differ.
    """
    rows = check_comparisons(comparisons)
    items = sorted({features for a, b, _ in rows for features in (a, b)})
    index = {features: i for i, features in enumerate(items)}
    answers = [(index[a], index[b], chose_a) for a, b, chose_a in rows]
    return fit_features(items or [(0.0,) * (3 if scales is None else len(scales))], answers, scales)


def fit_features(
    items: Sequence[Features],
    answers: Answers,
    scales: Features | None = None,
    with_side: bool = False,
) -> Fit:
    """Like `fit`, for answers that index `items`. `with_side` adds a first-position intercept."""
    if len(set(map(len, items))) != 1 or not (feature_count := len(items[0])):
        raise ValueError("items must all have the same number of features, at least one")
    counts = aggregate_answers(len(items), answers, with_side)
    features = {i: check_numbers(items[i], "features") for i in {i for p in counts for i in p}}
    intercept = (1.0,) if with_side else ()
    rows: dict[tuple[float, ...], list[float]] = {}  # pairs with equal differences share a row
    for (a, b), (n, y) in counts.items():
        totals = rows.setdefault((*map(sub, features[a], features[b]), *intercept), [0.0, 0.0])
        totals[0] += n
        totals[1] += y
    trial_counts, win_counts = [n for n, _ in rows.values()], [y for _, y in rows.values()]
    columns = [[row[k] for row in rows] for k in range(feature_count + with_side)]
    if scales is None:
        scales = [compute_median_magnitude(xs, trial_counts) for xs in columns[:feature_count]]
    scales = check_numbers([*scales, *intercept], "differences between features")
    design = build_design(
        [[x and x / scale for x in column] for column, scale in zip(columns, scales, strict=True)]
    )
    if with_side and (not rows or feature_count in find_collinear_columns(design)):
        pooled_answers = {(a, b, y / n): n for (a, b), (n, y) in counts.items()}
        model = fit_features(items, pooled_answers, scales[:-1])
        model.first_side = 0.0, inf
        return model
    return Fit(BinomialData(design, trial_counts, win_counts), scales, with_side)


def compute_median_magnitude(values: Sequence[float], counts: Sequence[float]) -> float:
    """Return the lower median of the non-zero |values|, weighted by `counts`; 0 if all are zero."""
    entries = [(abs(x), n) for x, n in zip(values, counts, strict=True) if x]
    entries.sort(key=itemgetter(0))
    remaining_count = sum([n for _, n in entries]) / 2 * (1 - 1e-9)
    for magnitude, n in entries:
        if (remaining_count := remaining_count - n) <= 0:
            return magnitude
    return 0.0


def find_collinear_columns(design: FeatureDesign) -> list[int]:
    """Return the non-zero columns whose weights could change without changing any logit."""
    ridge = 1e-11 * len(design.rows)
    # Rows are normalised to length 1, so that an outlier cannot dominate the Gram matrix.
    norms = design.compute_quadratic_forms(build_diagonal_matrix([1.0] * design.column_count))
    gram = design.compute_gram_matrix([norm and 1 / norm for norm in norms])
    nonzero_columns = [k for k, row in enumerate(gram) if row[k]]
    for k, row in enumerate(gram):
        row[k] += ridge
    # A direction in the null space keeps the ridge prior's variance, 1 / ridge.
    covariance = Cholesky(gram).compute_inverse()
    return [k for k in nonzero_columns if covariance[k][k] * ridge > 1e-4]
