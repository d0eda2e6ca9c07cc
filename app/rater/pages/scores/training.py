"""Gradient descent on the scores, and policy gradient updates with the scores as rewards."""

from typing import TypedDict

from rater.core.reward_model.bradley_terry import softmax
from rater.core.reward_model.score_descent import compute_residual, get_stable_learning_rate
from rater.locales import (
    LazyString,
    format_number,
    format_percentage,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.view_models import (
    BarView,
    ChartView,
    NumberView,
    build_bars,
    build_chart,
    build_number_view,
    build_series,
)
from rater.pages.scores.model import (
    MAX_STEPS,
    RESPONSES,
    ScoreGroup,
    ScoresModel,
    build_score_groups,
    describe_convergence,
    get_scores_model,
)
from rater.state.reducer import State


class ResponseView(TypedDict):
    name: str
    text: LazyString


class JudgmentGradient(NumberView):
    """The magnitude of one judgment's gradient."""

    judgment: LazyString


class FittingSection(TypedDict):
    responses: list[ResponseView]
    gradients: list[JudgmentGradient]
    learning_rate: LazyString
    step_count: LazyString
    groups: list[ScoreGroup]
    prompt: LazyString
    history: ChartView


def build_fitting_view(state: State) -> FittingSection:
    model = get_scores_model(state)
    history, pairs = model.compute_score_history(), model.index_pairs
    plotted_steps = sorted({round(model.step_count * n / 40) for n in range(41)})
    score_series = [
        build_series(name, [(step, history[step][index]) for step in plotted_steps], "trail")
        for index, name in enumerate(model.names)
    ]
    return FittingSection(
        responses=[ResponseView(name=name, text=RESPONSES[name]) for name in model.names],
        gradients=[
            JudgmentGradient(
                **build_number_view(compute_residual(history[-1], pair), 2),
                judgment=_l("%(winner)s beats %(loser)s", winner=winner, loser=loser),
            )
            for (winner, loser), pair in zip(model.judgments.values(), pairs, strict=True)
        ],
        learning_rate=format_number(round(get_stable_learning_rate(pairs), 2)),
        step_count=_l("%(steps)s steps (the limit)", steps=format_number(MAX_STEPS))
        if model.step_count == MAX_STEPS
        else lazy_ngettext("%(n)s step", "%(n)s steps", model.step_count),
        groups=build_score_groups(model, history[-1], "score"),
        prompt=_get_prompt(model),
        history=build_chart(
            _l("Steps of the fit"), _l("Score"), score_series, xDomain=[0, max(model.step_count, 5)]
        ),
    )


def _get_prompt(model: ScoresModel) -> LazyString:
    """Return the next hint. Divergence is not mentioned until the learner has taken 20 steps."""
    if (
        len(model.penalized_fit.groups) > 1
        or model.penalized_fit.has_finite_mle
        or model.step_count >= 20
    ):
        return describe_convergence(model)
    if not model.step_count:
        return _l("Every score starts at zero. Which response will pull ahead? Take a step.")
    return _l("A push weakens as the scores come to expect it. Will they ever stop? Try 100 steps.")


class PolicyGradientSection(TypedDict):
    is_connected: bool  # the judgments connect all responses, so the scores share one scale
    probabilities: list[BarView]
    update_count: LazyString
    has_zero_rewards: bool


def build_policy_gradient_view(state: State) -> PolicyGradientSection:
    model = get_scores_model(state)
    labels = {name: name for name in model.names}
    bars = build_bars(softmax(model.logit_history[-1]), labels, min_extent=1, kind="policy")
    for bar in bars:
        bar["text"] = format_percentage(bar["value"])
    return PolicyGradientSection(
        is_connected=len(model.penalized_fit.groups) == 1,
        probabilities=bars,
        update_count=lazy_ngettext("%(n)s update", "%(n)s updates", len(model.logit_history) - 1),
        has_zero_rewards=not any(model.compute_score_history()[-1]),
    )
