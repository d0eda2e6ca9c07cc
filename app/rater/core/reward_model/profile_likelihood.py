"""Profile-likelihood confidence intervals, which unlike Wald intervals can be asymmetric.

    profile(v)   = the maximum log-likelihood with weight k fixed at v
    90% interval = the v for which profile(estimate) - profile(v) <= Z90² / 2

Pseudo-counts are not evidence. If one feature separates the answers, they cap its weight, and
correlated features take the excess. So an interval excludes zero only if a likelihood-ratio test
without the penalty also rejects it. The statistic is 0 if the other features separate the answers.
"""

from functools import cached_property
from math import copysign, exp, sqrt, sumprod, ulp

from rater.core.reward_model.design_matrix import FeatureDesign
from rater.core.reward_model.firth import TOLERANCE, FirthEstimate
from rater.core.reward_model.likelihood import (
    MAX_ITERATIONS,
    BinomialData,
    compute_information_matrix,
    compute_row_weights,
    maximize_likelihood,
)
from rater.core.reward_model.linear_algebra import Cholesky, add_scaled, build_diagonal_matrix

type FeatureData = BinomialData[FeatureDesign]

Z90 = 1.6448536269514722  # the standard normal's 95th percentile
CRITICAL_DROP = Z90**2 / 2  # in log-likelihood
LARGE_PAIR_COUNT = 2000  # above this, approximations apply if the logits' errors are small
MAX_VARIANCE_BOUND = 0.15**2  # a larger bound on a logit's variance would force needless refits
RESIDUAL_PENALTY = 1e-9  # the fraction of pseudo-counts that keeps an "unpenalised" maximum finite


class ProfileLikelihood:
    def __init__(self, estimate: FirthEstimate[FeatureDesign]) -> None:
        self.weights, self.data, self.pseudo_counts, _ = estimate
        self.penalized_data = self.data.add_pseudo_counts(self.pseudo_counts)
        self.logits = self.data.design.multiply(self.weights)
        information = compute_information_matrix(self.penalized_data, self.logits)
        self.covariance = Cholesky(information).compute_inverse()

    def is_significant(self, k: int) -> bool:
        """Return whether the penalised and the unpenalised likelihood both reject weight k = 0."""
        # A quadratic log-likelihood drops by z² / 2 over z standard errors. No logit then moves by
        # more than z * _max_logit_error, so the curvature changes by at most exp of that. These
        # bounds decide most cases without a refit.
        z = abs(self.weights[k]) / sqrt(self.covariance[k][k])
        if z**2 / 2 < CRITICAL_DROP * exp(-z * self._max_logit_error):
            return False
        radius = min(z, 2 * Z90)
        min_drop = radius**2 / 2 * exp(-radius * self._max_logit_error)
        curvature_share, gradient_norm = self._penalty_influence
        if (1 - curvature_share) * min_drop - radius * gradient_norm > CRITICAL_DROP:
            return True
        return (
            min_drop > CRITICAL_DROP
            or self._compute_drop(self.penalized_data, k, 0.0)[0] > CRITICAL_DROP
        ) and self._compute_unpenalized_z(k) > Z90

    @cached_property
    def _logit_variances(self) -> list[float]:
        """The variance of each logit or, in a large table, a cheaper upper bound if it is small."""
        if len(self.logits) > LARGE_PAIR_COUNT:
            # The covariance is at most the diagonal matrix of its absolute row sums (Gershgorin).
            diagonal = build_diagonal_matrix([sum(map(abs, row)) for row in self.covariance])
            bounds = self.data.design.compute_quadratic_forms(diagonal)
            if max(bounds) < MAX_VARIANCE_BOUND:
                return bounds
        return self.data.design.compute_quadratic_forms(self.covariance)

    @cached_property
    def _max_logit_error(self) -> float:
        return sqrt(max(self._logit_variances))

    @property
    def _is_quadratic(self) -> bool:
        return len(self.logits) > LARGE_PAIR_COUNT and self._max_logit_error < 1

    @cached_property
    def _penalty_influence(self) -> tuple[float, float]:
        """Upper bounds on the penalty's share of the curvature and gradient per standard error."""
        gradient = self.data.compute_gradient(self.logits)
        newton_step = [sumprod(row, gradient) for row in self.covariance]
        row_weights = compute_row_weights(self.pseudo_counts, self.logits)
        curvature_share = sumprod(row_weights, self._logit_variances)
        return curvature_share, sqrt(abs(sumprod(gradient, newton_step)))

    def _scale_penalty(self, factor: float) -> FeatureData:
        return self.data.add_pseudo_counts([factor * count for count in self.pseudo_counts])

    @cached_property
    def _unpenalized_weights(self) -> list[float]:
        return maximize_likelihood(self._scale_penalty(RESIDUAL_PENALTY), self.weights, TOLERANCE)

    def _compute_unpenalized_z(self, k: int) -> float:
        """Return the signed root of the likelihood-ratio statistic for weight k = 0.

        It is positive if the unpenalised and the penalised estimate have the same sign.
        """
        data, zeros = self._scale_penalty(RESIDUAL_PENALTY), [0.0] * len(self.weights)
        restricted_weights = maximize_likelihood(data, zeros, TOLERANCE, fixed=k)
        full = self.data.compute_log_likelihood(data.design.multiply(self._unpenalized_weights))
        restricted = self.data.compute_log_likelihood(data.design.multiply(restricted_weights))
        sign = self._unpenalized_weights[k] * self.weights[k]
        return copysign(sqrt(2 * max(full - restricted, 0)), sign)

    def compute_interval(self, k: int) -> tuple[float, float]:
        sign, is_significant = copysign(1, self.weights[k]), self.is_significant(k)
        inner = self._find_endpoint(self.penalized_data, k, -sign)  # in the direction of zero
        if not is_significant and (inner * sign > 0 or not self._is_quadratic):
            # Extend the interval past zero by the standard errors that the unpenalised test lacks.
            limit = (self._compute_unpenalized_z(k) - Z90) * sqrt(self.covariance[k][k])
            inner = sign * min(inner * sign, limit)
        if (inner * sign > 0) != is_significant:  # the endpoint is zero, to within the tolerance
            inner = sign * ulp(inner) * is_significant
        # Under separation only the penalty bounds a weight's magnitude, so it is halved here.
        outer = self._find_endpoint(self._scale_penalty(0.5), k, sign)
        return min(inner, outer), max(inner, outer)

    def _compute_drop(self, data: FeatureData, k: int, value: float) -> tuple[float, float]:
        """Return profile(estimate) - profile(value) for weight k, and its derivative in `value`."""
        shift = (value - self.weights[k]) / self.covariance[k][k]
        start = add_scaled(self.weights, shift, self.covariance[k])
        logits = data.design.multiply(maximize_likelihood(data, start, TOLERANCE, fixed=k))
        drop = data.compute_log_likelihood(self.logits) - data.compute_log_likelihood(logits)
        return drop, -data.compute_gradient(logits)[k]

    def _find_endpoint(self, data: FeatureData, k: int, direction: float) -> float:
        """Return the value of weight k at CRITICAL_DROP, below (-1) or above (+1) the estimate."""
        weight, distance = self.weights[k], Z90 * sqrt(self.covariance[k][k])
        if self._is_quadratic:  # the Wald interval
            return weight + direction * distance
        low, high = 0.0, None  # a bracket on `distance`
        for _ in range(MAX_ITERATIONS):
            drop, derivative = self._compute_drop(data, k, weight + direction * distance)
            low, high = (low, distance) if drop > CRITICAL_DROP else (distance, high)
            limit = high or 4 * distance
            if abs(drop - CRITICAL_DROP) < 1e-3 or limit - low < 1e-6 * limit:
                break
            if direction * derivative > 0:  # Newton's method, with bisection as the fallback
                distance += (CRITICAL_DROP - drop) / (direction * derivative)
            if not low < distance < limit:
                distance = (low + limit) / 2
        return weight + direction * distance
