"""One SGD step on the learner's latest answer, and the trainer's source code."""

from typing import NamedTuple, TypedDict

from rater.core.reward_model.bradley_terry import (
    LEARNING_RATE,
    Features,
    Weights,
    reward,
    sigmoid,
    subtract_features,
)
from rater.locales import (
    LazyString,
    format_fixed,
    format_formula,
    format_number,
    format_percentage,
    format_signed,
    lazy_gettext as _l,
)
from rater.pages.common.ratings import get_route_ratings
from rater.pages.common.route_environment import get_environment
from rater.pages.common.route_views import ROUTE_FEATURE_LABELS
from rater.pages.common.view_models import ChartView, build_chart, build_series
from rater.state.reducer import State


class ForwardPass(NamedTuple):
    weights: list[float]
    differences: list[float]
    logit: float  # reward of A minus reward of B
    probability: float  # of choosing A


def compute_forward_pass(weights: Weights, feats_a: Features, feats_b: Features) -> ForwardPass:
    """Round to the displayed precision, so that the learner can verify each step on paper."""
    rounded, differences = (
        [round(weight, 2) for weight in weights],
        subtract_features(feats_a, feats_b),
    )
    logit = reward(rounded, differences)
    return ForwardPass(rounded, differences, logit, round(sigmoid(logit), 3))


ANSWER_DESCRIPTIONS = {
    1.0: _l("You chose A, which counts as 1."),
    0.0: _l("You chose B, which counts as 0."),
    0.5: _l("You chose “about the same”, which counts as 0.5."),
}


class FeatureCalculation(TypedDict):
    label: LazyString
    difference: LazyString
    product: LazyString
    update: LazyString


class StepCalculation(TypedDict):
    rows: list[FeatureCalculation]
    logit: LazyString
    probability: LazyString
    answer: LazyString
    error: LazyString
    chart: ChartView


class GradientStepSection(TypedDict):
    calculation: StepCalculation | None
    uses_sgd: bool


def build_gradient_step_view(state: State) -> GradientStepSection:
    route_ratings = get_route_ratings(state)
    environment, ratings = route_ratings.environment, route_ratings.ratings
    if not ratings.learner_ratings:
        return GradientStepSection(calculation=None, uses_sgd=environment.is_built_in)
    *earlier_comparisons, (feats_a, feats_b, chose_a) = ratings.comparisons
    prior_weights = environment.train_weights(tuple(earlier_comparisons))
    weights, differences, logit, probability = compute_forward_pass(prior_weights, feats_a, feats_b)
    error = chose_a - probability
    x_limit = max(6.0, abs(logit) * 1.2)
    curve = [(x, sigmoid(x)) for x in (x_limit * index / 15 for index in range(-15, 16))]
    scaled_error = (format_number(LEARNING_RATE), "×", format_fixed(error, 3), "×")
    rows = [
        FeatureCalculation(
            label=label,
            difference=format_formula(a, "−", b, "=", format_number(delta)),
            product=format_formula(
                format_fixed(weight), "×", format_number(delta), "=", format_fixed(weight * delta)
            ),
            update=format_formula(
                *scaled_error,
                format_number(delta),
                "=",
                format_signed(LEARNING_RATE * error * delta, 4),
            ),
        )
        for label, a, b, delta, weight in zip(
            ROUTE_FEATURE_LABELS.values(), feats_a, feats_b, differences, weights, strict=True
        )
    ]
    calculation = StepCalculation(
        rows=rows,
        logit=format_fixed(logit),
        probability=format_percentage(probability),
        answer=ANSWER_DESCRIPTIONS[chose_a],
        error=format_formula(
            format_number(chose_a), "−", format_fixed(probability, 3), "=", format_fixed(error, 3)
        ),
        chart=build_chart(
            _l("Gap: A's reward minus B's"),
            _l("Chance of choosing A"),
            [
                build_series(_l("Sigmoid"), curve),
                build_series(_l("This pair"), [(logit, probability)], "mark"),
            ],
            percent=True,
        ),
    )
    return GradientStepSection(calculation=calculation, uses_sgd=environment.is_built_in)


class SourceSection(TypedDict):
    uses_sgd: bool


def build_source_view(state: State) -> SourceSection:
    return SourceSection(uses_sgd=get_environment(state.settings.room).is_built_in)
