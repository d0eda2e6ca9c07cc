"""Fits a table of answers, and reports the scores, the weights and any caveats."""

from math import isfinite, sqrt, sumprod
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import subtract_features
from rater.core.reward_model.fitting import Z90, Fit, fit_features
from rater.core.reward_model.item_scores import fit_scores
from rater.errors import quote_text
from rater.locales import (
    LazyString,
    format_list,
    format_number,
    format_percentage,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.tables.answers import ComparisonDataset
from rater.tables.raw_table import TableLayoutError
from rater.tables.replies import LengthCounts
from rater.tables.sides import SideAdvantage, describe_side_bias


class OptionScore(NamedTuple):
    """An option's score in log-odds, centred within its group. None means no evidence."""

    name: str
    score: float | None = None
    error: float | None = None
    group: int | None = None

    @property
    def confidence_interval(self) -> tuple[float, float] | None:
        """The 90% Wald confidence interval."""
        if self.score is None or self.error is None:
            return None
        return self.score - Z90 * self.error, self.score + Z90 * self.error


class FeatureWeight(NamedTuple):
    feature: str
    weight: float | None
    error: float | None


class FitReport(NamedTuple):
    options: list[OptionScore]  # group by group, best first
    weights: list[FeatureWeight]
    notes: list[LazyString]
    model: Fit | None = None
    first_side: SideAdvantage | None = None  # if it was fitted
    lengths: LengthCounts | None = None  # for pairs of replies
    has_side_bias: bool = False  # whether `notes` reports position bias

    @property
    def headline(self) -> LazyString:
        """A one-sentence summary."""
        if self.lengths:
            return _summarize_lengths(self.lengths)
        if self.model:
            return _summarize_weights([weight.feature for weight in self.weights], self.model)
        return _summarize_scores([option for option in self.options if option.group])

    def to_json(self) -> dict[str, object]:
        result: dict[str, object] = {
            "options": [option._asdict() for option in self.options],
            "weights": [weight._asdict() for weight in self.weights],
            "notes": list(map(str, self.notes)),
        }
        if self.first_side:
            result["first_side"] = self.first_side._asdict()
        if counts := self.lengths:
            result["lengths"] = counts._asdict() | {
                "share": counts.longer_fraction,
                "range": counts.confidence_interval,
            }
        return result


def build_report(data: ComparisonDataset, with_side: bool = False) -> FitReport:
    """Fit weights if the options have features, else scores. `with_side` fits position bias."""
    if with_side and not data.has_sides:
        raise TableLayoutError(
            _l("This table always has the winner first, so it has no sides to fit.")
        )
    if data.lengths:
        return FitReport([], [], data.notes, lengths=data.lengths)
    fit_data = _fit_feature_weights if data.options.features else _fit_option_scores
    result, scores = fit_data(data, with_side)
    notes = [*data.options.notes, *data.notes, *result.notes]
    has_side_estimate = result.first_side and result.first_side.weight is not None
    if with_side and not has_side_estimate:
        notes.append(
            _l("The first side's advantage cannot be told from the scores: too few swap sides.")
        )
    if (
        data.has_sides
        and not has_side_estimate
        and (note := describe_side_bias(data.answers, scores))
    ):
        notes.append(note)
        result = result._replace(has_side_bias=True)
    result.options.sort(key=lambda o: (o.group is None, o.group, -round(o.score or 0, 9)))
    return result._replace(notes=notes)


def _format_names(names: list[str]) -> LazyString:
    remainder = [lazy_ngettext("%(n)s more", "%(n)s more", len(names) - 5)] * (len(names) > 5)
    return format_list([*map(quote_text, names[:5]), *remainder])


def _build_side(estimate: tuple[float, float] | None) -> SideAdvantage | None:
    return estimate and (
        SideAdvantage(*estimate) if isfinite(estimate[1]) else SideAdvantage(None, None)
    )


def _fit_option_scores(data: ComparisonDataset, with_side: bool) -> tuple[FitReport, list[float]]:
    names = data.options.names
    model = fit_scores(len(names), data.answers, with_side=with_side)
    groups = sorted((group for group in model.groups if len(group) > 1), key=len, reverse=True)
    uncompared = [names[group[0]] for group in model.groups if len(group) == 1]
    notes = []
    if len(groups) > 1:
        notes.append(
            _l(
                "The options fall into %(n)s groups that no answer links. "
                "Scores cannot be compared across groups.",
                n=len(groups),
            )
        )
    if not model.has_finite_mle:
        notes.append(
            _l(
                "Some options never lose to the others, or never win, so the gaps are not "
                "settled. The true gaps could be much larger."
            )
        )
    if uncompared:
        notes.append(
            _l(
                "There is no evidence on %(names)s: never compared.",
                names=_format_names(uncompared),
            )
        )
    options = [
        OptionScore(names[i], model.scores[i], model.errors[i], group_number)
        for group_number, group in enumerate(groups, 1)
        for i in group
    ]
    options += map(OptionScore, uncompared)
    return FitReport(options, [], notes, first_side=_build_side(model.first_side)), model.scores


def _fit_feature_weights(data: ComparisonDataset, with_side: bool) -> tuple[FitReport, list[float]]:
    names, features, values, _ = data.options
    model = fit_features(values, data.answers, with_side=with_side)
    has_evidence = any(map(isfinite, model.errors))
    means = [sum(column) / len(column) for column in zip(*values, strict=True)]
    centered_rows = [subtract_features(row, means) for row in values]
    scores = [sumprod(model.weights, row) for row in centered_rows]
    options = []
    for name, row, score in zip(names, centered_rows, scores, strict=False):  # names may be empty
        error = sqrt(max(sumprod(row, [sumprod(column, row) for column in model.covariance]), 0))
        options.append(OptionScore(name, score, error, 1) if has_evidence else OptionScore(name))
    weights = [
        FeatureWeight(feature, weight, error)
        if isfinite(error)
        else FeatureWeight(feature, None, None)
        for feature, weight, error in zip(features, model.weights, model.errors, strict=True)
    ]
    notes = _describe_caveats(data, model, scores)
    return FitReport(options, weights, notes, model, _build_side(model.first_side)), scores


def _describe_caveats(data: ComparisonDataset, model: Fit, scores: list[float]) -> list[LazyString]:
    names, features, values, _ = data.options
    notes = []
    constant = [f for f, error in zip(features, model.errors, strict=True) if not isfinite(error)]
    if constant:
        notes.append(
            _l(
                "There is no evidence on %(features)s: it never differs within a pair. "
                "The scores leave it out.",
                features=_format_names(constant),
            )
        )
    if model.tangled:
        notes.append(
            _l(
                "The weights of %(features)s cannot be told apart: they only change together.",
                features=_format_names([features[k] for k in model.tangled]),
            )
        )
    # These weights pass the Wald test, although their confidence intervals include zero.
    insignificant = [
        feature
        for k, feature in enumerate(features)
        if abs(model.weights[k]) > Z90 * model.errors[k] and not model.is_sure(k)
    ]
    if insignificant:
        notes.append(
            lazy_ngettext(
                "The weight of %(features)s is not settled: the answers can be explained about "
                "as well without it.",
                "The weights of %(features)s are not settled: the answers can be explained about "
                "as well without any one of them.",
                len(insignificant),
                features=_format_names(insignificant),
            )
        )
    names_by_features: dict[tuple[float, ...], list[str]] = {}
    for name, row in zip(names, values, strict=False):
        names_by_features.setdefault(tuple(row), []).append(name)
    notes += [
        _l("%(names)s have equal features, so the model cannot tell them apart.", names=text)
        for text in [_format_names(group) for group in names_by_features.values() if len(group) > 1]
    ]
    margins = (
        (chose_a - 0.5) * (scores[a] - scores[b]) if chose_a in (0, 1) else 0
        for a, b, chose_a in data.answers
        if values[a] != values[b]
    )
    if len(constant) < len(features) and all(margin > 0 for margin in margins):
        notes.append(
            _l(
                "The weights explain every answer, so their size is not settled. "
                "The true weights could be much larger."
            )
        )
    return notes


def _summarize_scores(options: list[OptionScore]) -> LazyString:
    if not options:
        return _l("No options have been compared yet.")
    if options[-1].group != 1:
        return _l("There is no single favourite, because some options are never linked.")
    best, *others = options
    best_names = [o.name for o in options if round((best.score or 0) - (o.score or 0), 6) == 0]
    if len(best_names) > 1:
        return _l("%(names)s share first place.", names=_format_names(best_names))
    overlapping = [
        o
        for o in others
        if o.confidence_interval
        and best.confidence_interval
        and o.confidence_interval[1] >= best.confidence_interval[0]
    ]
    if overlapping:
        return _l(
            "%(best)s comes first, but is not clearly ahead of %(rival)s.",
            best=quote_text(best.name),
            rival=quote_text(overlapping[0].name),
        )
    return _l("%(best)s is the clear favourite.", best=quote_text(best.name))


def _summarize_weights(features: list[str], model: Fit) -> LazyString:
    indices = list(filter(model.is_sure, range(len(features))))
    indices.sort(key=lambda k: -round(abs(model.weights[k]) / model.errors[k], 6))
    positive = [features[k] for k in indices if model.weights[k] > 0]
    negative = [features[k] for k in indices if model.weights[k] < 0]
    lists = {"more": _format_names(positive), "less": _format_names(negative)}
    if positive and negative:
        return _l("These answers favour more %(more)s, and less %(less)s.", **lists)
    if positive:
        return _l("These answers favour more %(more)s.", **lists)
    if negative:
        return _l("These answers favour less %(less)s.", **lists)
    return _l("These answers do not yet show for sure which features matter.")


def _summarize_lengths(lengths: LengthCounts) -> LazyString:
    if lengths.longer_fraction is None:
        return _l("In no pair does one reply have more words than the other.")
    low, high = map(format_percentage, lengths.confidence_interval)
    return join_sentences(
        _l(
            "The longer reply, by words, won %(longer)s of %(pairs)s: "
            "%(share)s (90%% range: %(low)s to %(high)s).",
            longer=format_number(lengths.longer),
            pairs=format_number(lengths.longer + lengths.shorter),
            share=format_percentage(lengths.longer_fraction),
            low=low,
            high=high,
        ),
        lazy_ngettext(
            "In %(n)s more pair, the replies are equally long.",
            "In %(n)s more pairs, the replies are equally long.",
            lengths.equal,
        )
        if lengths.equal
        else None,
    )
