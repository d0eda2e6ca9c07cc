"""View models that any section can use: numbers, bars, charts and experiment findings."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, Unpack

from rater.locales import (
    LazyString,
    format_fixed,
    format_number,
    format_percentage,
    format_signed,
    lazy_gettext as _l,
)
from rater.state.reducer import State

type ChartPoint = tuple[float, float]
type SeriesStyle = Literal["line", "dashed", "beads", "trail", "dots", "mark"]  # see lazy/plot.js


class NumberView(TypedDict):
    """`value` is unrounded, for `data-value`. `text` is rounded, for display."""

    value: float
    text: LazyString


def build_number_view(value: float, digits: int) -> NumberView:
    return NumberView(value=value, text=format_fixed(value, digits))


def build_percent_view(fraction: float) -> NumberView:
    return NumberView(value=fraction, text=format_percentage(fraction))


class BarView(TypedDict):
    testid: str
    label: LazyString | str
    value: float
    text: LazyString
    left: float  # the bar's extent on each side of zero, from 0 to 1
    right: float
    note: LazyString | None


def build_bars(
    values: Sequence[float],
    labels: Mapping[str, LazyString | str],
    notes: Sequence[LazyString | None] = (),
    min_extent: float = 2.0,
    kind: str = "weight",
) -> list[BarView]:
    """Return signed bars on a shared scale that covers at least ±`min_extent`."""
    extent = max(min_extent, *map(abs, values))
    return [
        BarView(
            testid=f"{kind}-{name}",
            label=label,
            value=value,
            text=format_signed(value),
            left=max(-value, 0) / extent,
            right=max(value, 0) / extent,
            note=note,
        )
        for (name, label), value, note in zip(
            labels.items(), values, notes or [None] * len(values), strict=True
        )
    ]


class Series(TypedDict):
    name: LazyString | str
    points: list[ChartPoint]
    style: SeriesStyle


def build_series(
    name: LazyString | str, points: Sequence[ChartPoint], style: SeriesStyle = "line"
) -> Series:
    return Series(name=name, points=[(round(x, 6), round(y, 6)) for x, y in points], style=style)


class Axes(TypedDict, total=False):
    """The options that static/lazy/plot.js accepts."""

    percent: bool
    height: int
    xType: Literal["log"]
    xTicks: Sequence[float]
    xDomain: Sequence[float]
    yDomain: Sequence[float]


class ChartView(Axes):
    x: LazyString
    y: LazyString
    series: Sequence[Series]
    rows: list[tuple[LazyString | str, LazyString, LazyString]]


def build_chart(
    x: LazyString, y: LazyString, all_series: Sequence[Series], **axes: Unpack[Axes]
) -> ChartView:
    """Return a chart with axis labels `x` and `y`, and its points as table rows."""

    def format_y(value: float) -> LazyString:
        return format_percentage(value) if axes.get("percent") else format_number(round(value, 2))

    rows = [
        (series["name"], format_number(round(point_x, 2)), format_y(point_y))
        for series in all_series
        for point_x, point_y in series["points"]
    ]
    return ChartView(x=x, y=y, series=all_series, rows=rows, **axes)


class FindingView(TypedDict):
    """An experiment's result, and whether the learner predicted it."""

    verdict: LazyString | None
    outcome: str | None  # the value of the correct prediction
    text: LazyString


def get_prediction(state: State, experiment: str) -> str:
    """Return the learner's prediction for `experiment`, or an empty string."""
    return state.get_text(f"predict-{experiment}")


def build_finding(
    text: LazyString, prediction: str = "", outcome: str | None = None
) -> FindingView:
    verdict = _l("You called it.") if prediction == outcome else _l("A surprise!")
    return FindingView(
        verdict=verdict if prediction and outcome else None, outcome=outcome, text=text
    )
