"""Presents a fitted reward model: scores, feature effects and predictions for held-out pairs."""

from collections import Counter
from functools import partial
from math import floor, log10
from typing import TypedDict

from rater.core.reward_model.bradley_terry import sigmoid
from rater.core.reward_model.fitting import Z90, Fit
from rater.core.reward_model.likelihood import Answer
from rater.errors import UserError
from rater.locales import (
    LazyString,
    format_number,
    format_percentage,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.weight_estimate import build_estimate
from rater.pages.own.answers import compute_schedule, match_answers
from rater.pages.own.sources import compute_cached
from rater.pages.own.table_registry import load_selected_table
from rater.state.reducer import State
from rater.tables.answers import ComparisonDataset
from rater.tables.cells import format_csv
from rater.tables.options import OptionSet
from rater.tables.replies import LengthCounts
from rater.tables.report import FeatureWeight, FitReport, OptionScore, build_report
from rater.tables.sides import SideAdvantage

MAX_PLOTTED_OPTIONS = 300  # limits the size of the DOM; the CSV export has every option


class IntervalBar(TypedDict):
    """`low`, `estimate` and `high` are positions on the track, from -1 to 1."""

    label: LazyString | str
    value: float | None
    text: LazyString | None
    range: LazyString
    low: float
    estimate: float
    high: float


class ScoreGroup(TypedDict):
    title: LazyString | None
    bars: list[IntervalBar]


class FeatureEffect(TypedDict):
    title: LazyString
    text: LazyString


class ResultsView(TypedDict):
    headline: LazyString
    count_text: LazyString
    groups: list[ScoreGroup]
    legend: LazyString
    side_effect: LazyString | None
    feature_effects: list[FeatureEffect]
    notes: list[LazyString]
    scores_csv: str | None
    weights_csv: str | None


class HeldOutPrediction(TypedDict):
    is_correct: bool | None
    verdict: LazyString
    text: LazyString


class PreferencesView(TypedDict):
    predictions: list[HeldOutPrediction]
    verdict: LazyString | None
    results: ResultsView | None


def build_results_view(dataset: ComparisonDataset, fit_sides: bool = False) -> ResultsView:
    fit_report = build_report(dataset, fit_sides)
    if lengths := fit_report.lengths:
        groups = _build_length_groups(lengths)
        legend = _l("The line in the middle is 50%%, where length makes no difference.")
    else:
        groups, legend = _build_score_groups(fit_report), _describe_plot(len(fit_report.options))
    answer_count = round(sum(lengths or dataset.answers.values()))
    return ResultsView(
        headline=fit_report.headline,
        count_text=lazy_ngettext("%(n)s answer", "%(n)s answers", answer_count),
        groups=groups,
        legend=legend,
        side_effect=_describe_side_effect(fit_report.first_side),
        feature_effects=_build_feature_effects(dataset, fit_report.model)
        if fit_report.model
        else [],
        notes=fit_report.notes,
        scores_csv=format_csv([OptionScore._fields, *fit_report.options])
        if fit_report.options
        else None,
        weights_csv=format_csv([FeatureWeight._fields, *fit_report.weights])
        if fit_report.weights
        else None,
    )


def _describe_plot(option_count: int) -> LazyString:
    return join_sentences(
        _l(
            "Each dot is a score, and its stripe is a 90%% range. Only gaps matter: "
            "a gap of 1 means a %(chance)s chance of winning.",
            chance=format_percentage(sigmoid(1)),
        ),
        _l(
            "The chart shows the first %(shown)s options out of %(total)s. "
            "Export the scores to see them all.",
            shown=format_number(MAX_PLOTTED_OPTIONS),
            total=format_number(option_count),
        )
        if option_count > MAX_PLOTTED_OPTIONS
        else None,
    )


def _format_interval(low: LazyString, high: LazyString) -> LazyString:
    return _l("(%(low)s to %(high)s)", low=low, high=high)


def _build_score_groups(fit_report: FitReport) -> list[ScoreGroup]:
    plotted_options = fit_report.options[:MAX_PLOTTED_OPTIONS]
    extent = max(
        [1.0, *(abs(end) for option in plotted_options for end in option.confidence_interval or ())]
    )
    groups: dict[int | None, list[IntervalBar]] = {}
    for option in plotted_options:
        low, high = option.confidence_interval or (-extent, extent)
        groups.setdefault(option.group, []).append(
            IntervalBar(
                label=option.name,
                value=option.score,
                text=None if option.score is None else format_signed(option.score),
                range=_format_interval(format_signed(low), format_signed(high))
                if option.confidence_interval
                else _l("no evidence"),
                low=low / extent,
                estimate=(option.score or 0) / extent,
                high=high / extent,
            )
        )
    has_several_groups = any(option.group == 2 for option in fit_report.options)
    titles = {n: _l("Group %(n)s", n=n) for n in groups if has_several_groups}
    titles[None] = _l("Not scored")
    return [ScoreGroup(title=titles.get(n), bars=bars) for n, bars in groups.items()]


def _build_length_groups(lengths: LengthCounts) -> list[ScoreGroup]:
    if lengths.longer_fraction is None:
        return []
    low, high = lengths.confidence_interval
    bar = IntervalBar(
        label=_l("The longer reply wins"),
        value=lengths.longer_fraction,
        text=format_percentage(lengths.longer_fraction),
        range=_format_interval(format_percentage(low), format_percentage(high)),
        low=2 * low - 1,
        estimate=2 * lengths.longer_fraction - 1,
        high=2 * high - 1,
    )
    return [ScoreGroup(title=None, bars=[bar])]


def _describe_side_effect(side: SideAdvantage | None) -> LazyString | None:
    if not side or side.weight is None or side.error is None:
        return None
    return _l(
        "Being first is worth %(weight)s. Between equal options, the first wins %(chance)s of "
        "the time (90%% range: %(low)s to %(high)s).",
        weight=format_signed(side.weight),
        chance=format_percentage(sigmoid(side.weight)),
        low=format_percentage(sigmoid(side.weight - Z90 * side.error)),
        high=format_percentage(sigmoid(side.weight + Z90 * side.error)),
    )


def _choose_round_step(values: tuple[float, ...]) -> float:
    """Return a round number, such as 1, 20 or 500, near a quarter of the feature's range."""
    quarter = (max(values) - min(values)) / 4 or 1
    power = 10.0 ** floor(log10(quarter))
    step = min((1, 2, 5, 10), key=lambda n: abs(n * power - quarter)) * power
    return max(step, 1) if all(value.is_integer() for value in values) else step


def _build_feature_effects(dataset: ComparisonDataset, model: Fit) -> list[FeatureEffect]:
    features, estimate = dataset.options.features, build_estimate(model)
    steps = [_choose_round_step(column) for column in zip(*dataset.options.values, strict=True)]
    significant = [k for k in range(len(features)) if estimate.get_significant_sign(k)]
    effects = []
    for k, (feature, step) in enumerate(zip(features, steps, strict=True)):
        if not estimate.has_evidence(k):
            title = _l("%(feature)s: no evidence.", feature=feature)
            effects.append(FeatureEffect(title=title, text=_l("It never differed within a pair.")))
            continue
        low, high = (format_percentage(sigmoid(end * step)) for end in model.range(k))
        text = _l(
            "If this is %(step)s higher and all else is equal, an option is chosen %(chance)s of "
            "the time (90%% range: %(low)s to %(high)s).",
            step=format_number(step),
            chance=format_percentage(sigmoid(model.weights[k] * step)),
            low=low,
            high=high,
        )
        if k in significant[1:]:
            equivalent = abs(model.weights[k] * step / model.weights[significant[0]])
            trade_off = _l(
                "That matters about as much as %(worth)s of %(feature)s.",
                worth=format_number(float(f"{equivalent:.2g}")),
                feature=features[significant[0]],
            )
            text = join_sentences(text, trade_off)
        titles = {
            1: _l("%(feature)s: more is better, fairly sure.", feature=feature),
            -1: _l("%(feature)s: less is better, fairly sure.", feature=feature),
            0: _l("%(feature)s: could go either way.", feature=feature),
        }
        effects.append(FeatureEffect(title=titles[estimate.get_significant_sign(k)], text=text))
    return effects


def build_preferences_view(state: State) -> PreferencesView:
    table = load_selected_table(state)
    options, answers = table.options, match_answers(state, table).matched
    if isinstance(options, OptionSet):
        fit = partial(_fit_preferences, options, answers)
        view = compute_cached("rated", "fit", (options, answers), fit)
        if not isinstance(view, UserError):
            return view
    return PreferencesView(predictions=[], verdict=None, results=None)


def _fit_preferences(options: OptionSet, answers: list[Answer]) -> PreferencesView:
    training_count, total_count, repeat_index = compute_schedule(len(options.names))
    training, held_out = answers[:training_count], answers[training_count:total_count]
    predictions = _predict_held_out(options, training, held_out)
    view = PreferencesView(predictions=predictions, verdict=None, results=None)
    if len(answers) >= total_count:
        consistency = _describe_consistency(options.names, answers[: repeat_index + 1])
        view["verdict"] = join_sentences(_describe_accuracy(predictions), consistency)
        view["results"] = build_results_view(
            ComparisonDataset(options, Counter(answers), [], has_sides=False)
        )
    return view


def _predict_held_out(
    options: OptionSet, training: list[Answer], held_out: list[Answer]
) -> list[HeldOutPrediction]:
    """Fit a model to `training` only, and compare its predictions with the `held_out` answers."""
    if not held_out:
        return []
    fit_report = build_report(ComparisonDataset(options, Counter(training), []))
    by_name = {option.name: option for option in fit_report.options}
    verdicts = {
        True: _l("It guessed right."),
        False: _l("It guessed wrong."),
        None: _l("This one does not count."),
    }
    predictions = []
    for i, j, chose_a in held_out:
        a, b = by_name[options.names[i]], by_name[options.names[j]]
        logit = round((a.score or 0) - (b.score or 0), 9) if a.group == b.group else 0
        text = _l(
            "%(a)s or %(b)s: it expected %(guess)s (%(chance)s).",
            a=a.name,
            b=b.name,
            guess=(a if logit > 0 else b).name,
            chance=format_percentage(min(sigmoid(abs(logit)), 0.99)),
        )
        if not logit:
            text = _l("%(a)s or %(b)s: it had no guess.", a=a.name, b=b.name)
        is_correct = None if not logit or chose_a == 0.5 else (logit > 0) == (chose_a == 1)
        verdict = verdicts[is_correct]
        predictions.append(HeldOutPrediction(is_correct=is_correct, verdict=verdict, text=text))
    return predictions


def _describe_accuracy(predictions: list[HeldOutPrediction]) -> LazyString | None:
    if not (outcomes := [p["is_correct"] for p in predictions if p["is_correct"] is not None]):
        return None
    return lazy_ngettext(
        "The model predicted %(right)s of %(n)s fresh choice.",
        "The model predicted %(right)s of %(n)s fresh choices.",
        len(outcomes),
        right=sum(outcomes),
    )


def _describe_consistency(names: list[str], answers: list[Answer]) -> LazyString | None:
    """Compare the last of `answers`, which repeats a pair, with the first answer to that pair."""
    *earlier, (a, b, second_choice) = answers
    first_choice = next((choice for i, j, choice in earlier if (i, j) == (b, a)), None)
    if first_choice is None:
        return None
    pair = {"a": names[a], "b": names[b]}
    if first_choice == 1 - second_choice:  # the repeat swaps the sides
        return _l("We asked about %(a)s and %(b)s twice, and you answered the same.", **pair)
    return _l(
        "We asked about %(a)s and %(b)s twice, and you answered differently. "
        "People do, so no model is always right.",
        **pair,
    )
