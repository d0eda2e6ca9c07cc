"""Pairs the displayed reward weights with the uncertainty of the maximum-likelihood fit."""

from collections.abc import Mapping
from math import isinf
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights
from rater.core.reward_model.fitting import Fit
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.view_models import BarView, build_bars


class WeightEstimate(NamedTuple):
    """`weights` may come from SGD, so `model`'s intervals are widened to include them."""

    weights: Weights
    model: Fit

    def has_evidence(self, index: int) -> bool:
        return not isinf(self.model.errors[index])

    def get_interval(self, index: int) -> tuple[float, float]:
        low, high = self.model.range(index)
        return min(low, self.weights[index]), max(high, self.weights[index])

    def get_significant_sign(self, index: int) -> int:
        """Return the weight's sign if it is significant and both trainers agree on it, else 0."""
        if not self.model.is_sure(index) or self.weights[index] * self.model.weights[index] <= 0:
            return 0
        return 1 if self.weights[index] > 0 else -1

    def describe_certainty(self, index: int) -> LazyString:
        if not self.has_evidence(index):
            return _l("no evidence yet")
        return _l("fairly sure") if self.get_significant_sign(index) else _l("could go either way")

    def build_bars(self, labels: Mapping[str, LazyString], kind: str = "weight") -> list[BarView]:
        return build_bars(
            self.weights, labels, list(map(self.describe_certainty, range(len(labels)))), kind=kind
        )


def build_estimate(model: Fit) -> WeightEstimate:
    return WeightEstimate(model.weights, model)
