"""Agreement between two simulated raters: under offset, scale and noise, and a shared bias."""

from functools import lru_cache
from typing import TypedDict

from rater.core.reward_model.rater_simulation import (
    BASE_SEED,
    NOISE,
    QUALITIES,
    RATERS,
    AffineRater,
    RaterStudy,
    measure_agreement,
    simulate_shared_bias,
)
from rater.locales import format_percentage, join_sentences, lazy_gettext as _l
from rater.pages.common.view_models import (
    BarView,
    ChartView,
    FindingView,
    NumberView,
    build_chart,
    build_finding,
    build_percent_view,
    build_series,
    get_prediction,
)
from rater.pages.common.weight_estimate import build_estimate
from rater.state.reducer import State

NOISE_LEVELS = [step / 5 for step in range(11)]
FEATURE_LABELS = {"quality": _l("Quality"), "wordiness": _l("Length")}
MAX_BIAS = 2.0

_create_study = lru_cache(maxsize=2)(RaterStudy)


class RatersSection(TypedDict):
    choice_agreement: NumberView
    score_agreement: NumberView
    tie_rate: NumberView
    same_score_rate: NumberView
    scale_chart: ChartView
    noise_chart: ChartView


def get_study(state: State) -> RaterStudy:
    """Return the simulated data. Each press of "New raters" increments its seed."""
    return _create_study(BASE_SEED + state.settings.seed + len(state.get_presses("raters")))


def build_raters_view(state: State) -> RatersSection:
    study = get_study(state)
    raters = [
        AffineRater(
            state.get_number(f"offset-{number}", offset, -2, 2),
            state.get_number(f"scale-{number}", scale, 0.2, 3),
        )
        for number, (offset, scale) in enumerate(RATERS, 1)
    ]
    noise = state.get_number("noise", NOISE, 0, NOISE_LEVELS[-1])
    results = {level: measure_agreement(study, raters, level) for level in NOISE_LEVELS}
    current = measure_agreement(study, raters, noise)
    scale_series = []
    for number, rater in enumerate(raters, 1):
        points = list(zip(QUALITIES, rater.compute_scores(QUALITIES), strict=True))
        scale_series.append(build_series(_l("Rater %(number)s", number=number), points, "beads"))
    return RatersSection(
        choice_agreement=build_percent_view(current.by_choice),
        score_agreement=build_percent_view(current.by_score),
        tie_rate=build_percent_view(current.tie_rate),
        same_score_rate=build_percent_view(current.same_score),
        scale_chart=build_chart(
            _l("True quality of a response"),
            _l("Score, without noise"),
            scale_series,
            yDomain=[1, 7],
        ),
        noise_chart=build_chart(
            _l("Noise"),
            _l("The raters name the same winner"),
            [
                build_series(_l("Choosing"), [(x, y.by_choice) for x, y in results.items()]),
                build_series(_l("Scoring"), [(x, y.by_score) for x, y in results.items()]),
                build_series(_l("Now"), [(noise, current.by_choice)], "mark"),
            ],
            percent=True,
            yDomain=[0, 1],
        ),
    )


class BiasSection(TypedDict):
    agreement: NumberView
    weights: list[BarView]
    finding: FindingView


def build_bias_view(state: State) -> BiasSection | None:
    if not (prediction := get_prediction(state, "bias")):
        return None
    study, bias = get_study(state), state.get_number("bias", 0, 0, MAX_BIAS)
    baseline, _ = simulate_shared_bias(study, 0.0)
    agreement, model = simulate_shared_bias(study, bias)
    estimate = build_estimate(model)
    finding = build_finding(_l("They have no bias yet. Drag the slider up."))
    if bias:
        # Sampling noise can exceed a weak bias's effect, so the verdict uses MAX_BIAS.
        at_max_bias, _ = simulate_shared_bias(study, MAX_BIAS)
        before, after, at_max = (round(100 * rate) for rate in (baseline, agreement, at_max_bias))
        rewards_length = estimate.get_significant_sign(1) > 0
        text = join_sentences(
            _l(
                "They agreed %(before)s of the time without the bias, and %(after)s with it.",
                before=format_percentage(baseline),
                after=format_percentage(agreement),
            ),
            _l("Their random slips can hide the effect of a weak bias.")
            if after <= before < at_max
            else None,
            _l(
                "With the strongest bias, they agree %(share)s of the time.",
                share=format_percentage(at_max_bias),
            )
            if bias < MAX_BIAS
            else None,
            _l("The reward model now pays for length, and agreement gives no warning of that.")
            if rewards_length and after >= before
            else _l("The reward model now pays for length. Try a stronger bias too.")
            if rewards_length
            else _l("So far the reward model hardly cares about length. Drag the slider up."),
        )
        outcome = "drops" if at_max < before else "rises" if at_max > before else "stays"
        finding = build_finding(text, prediction, outcome)
    bars = estimate.build_bars(FEATURE_LABELS)
    return BiasSection(agreement=build_percent_view(agreement), weights=bars, finding=finding)
