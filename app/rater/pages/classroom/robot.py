"""The route sections: the pooled reward model, the most divisive pair, and per-student fits."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import TypedDict

from rater.core.gridworld.rooms import Room
from rater.core.reward_model.bradley_terry import Weights
from rater.core.reward_model.rater_agreement import compute_pairwise_agreement, rank_divisive_pairs
from rater.locales import (
    LazyString,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.classroom.cohort import get_cohort
from rater.pages.common.pair_queue import CardPair
from rater.pages.common.route_views import (
    ROUTE_FEATURE_LABELS,
    RouteCard,
    RouteFigure,
    build_best_route_figure,
    build_candidate_card,
    format_feature_names,
)
from rater.pages.common.view_models import (
    BarView,
    ChartView,
    NumberView,
    build_chart,
    build_percent_view,
    build_series,
)
from rater.state.reducer import State

NEAR_WALL_INDEX, TURNS_INDEX = 1, 2  # the two features that the chart plots
TOP_ROUTE_COUNT = 3


class ClassroomRobotSection(TypedDict):
    room: Room
    weights: list[BarView]
    pick: RouteFigure
    summary: LazyString
    agreement: NumberView | None


def build_robot_view(state: State) -> ClassroomRobotSection | None:
    cohort = get_cohort(state)
    if not (estimate := cohort.pooled_estimate):
        return None
    environment, votes = cohort.environment, cohort.route_votes
    pooled_route = environment.find_best_route(estimate.weights)
    summary = lazy_ngettext(
        "The class robot drives the favourite route of %(fans)s of %(n)s pupil.",
        "The class robot drives the favourite route of %(fans)s of %(n)s pupils.",
        len(cohort.route_raters),
        fans=cohort.best_routes.count(pooled_route),
    )
    if not pooled_route:
        summary = _l("The answers cancel, so the class robot has no favourite.")
    return ClassroomRobotSection(
        room=environment.room,
        weights=estimate.build_bars(ROUTE_FEATURE_LABELS),
        pick=build_best_route_figure(environment, estimate.weights),
        summary=summary,
        agreement=build_percent_view(compute_pairwise_agreement(votes)) if votes else None,
    )


class CaptionedRouteCard(RouteCard):
    caption: LazyString


class DivisiveRoutesSection(CardPair[CaptionedRouteCard]):
    room: Room


def build_divisive_routes_view(state: State) -> DivisiveRoutesSection | None:
    cohort = get_cohort(state)
    if not (pairs := rank_divisive_pairs(cohort.route_votes)):
        return None
    a, b = (
        CaptionedRouteCard(
            **build_candidate_card(cohort.environment, route),
            caption=lazy_ngettext(
                "%(n)s vote", "%(n)s votes", cohort.route_votes[pairs[0]][choice]
            ),
        )
        for route, choice in zip(pairs[0], (1, 0), strict=True)
    )
    return DivisiveRoutesSection(room=cohort.environment.room, a=a, b=b)


class StudentWeightsRow(TypedDict):
    label: str
    answerCount: int
    weights: list[LazyString]
    matchesPooled: LazyString


class StudentWeightsSection(TypedDict):
    room: Room
    topRoutes: list[CaptionedRouteCard]
    chart: ChartView
    text: LazyString
    rows: list[StudentWeightsRow]


def build_student_weights_view(state: State) -> StudentWeightsSection | None:
    cohort = get_cohort(state)
    if not cohort.pooled_estimate:
        return None
    pooled_weights = cohort.pooled_estimate.weights
    pooled_route = cohort.environment.find_best_route(pooled_weights)
    route_counts = Counter(filter(None, cohort.best_routes)).most_common()
    get_point = itemgetter(TURNS_INDEX, NEAR_WALL_INDEX)
    series = [
        build_series(_l("A pupil"), list(map(get_point, cohort.student_weights)), "dots"),
        build_series(_l("Class robot"), [get_point(pooled_weights)], "mark"),
    ]
    fits = zip(cohort.route_raters, cohort.student_weights, cohort.best_routes, strict=True)
    return StudentWeightsSection(
        room=cohort.environment.room,
        topRoutes=[
            CaptionedRouteCard(
                **build_candidate_card(cohort.environment, route),
                caption=lazy_ngettext("%(n)s pupil (won)", "%(n)s pupils (won)", count)
                if route == pooled_route
                else lazy_ngettext("%(n)s pupil", "%(n)s pupils", count),
            )
            for rank, (route, count) in enumerate(route_counts)
            if rank < TOP_ROUTE_COUNT or route == pooled_route
        ],
        chart=build_chart(
            _l("Weight for turns"), _l("Weight for wall brushes"), series, height=380
        ),
        text=_describe_pooled_weights(cohort.student_weights, pooled_weights),
        rows=[
            StudentWeightsRow(
                label=student.label,
                answerCount=len(student.code.ratings),
                weights=[format_signed(weight) for weight in weights],
                matchesPooled=_l("Yes") if route and route == pooled_route else _l("No"),
            )
            for student, weights, route in fits
        ],
    )


def _describe_pooled_weights(student_weights: Sequence[Weights], pooled: Weights) -> LazyString:
    """Describe where `pooled` lies relative to the range of `student_weights` on each axis."""
    if len(student_weights) == 1:
        return _l("With one pupil, the class robot is that pupil's own. Add more codes.")
    mixed_sign, out_of_range = [], []
    for index in (NEAR_WALL_INDEX, TURNS_INDEX):
        values = [round(weights[index], 2) for weights in student_weights]
        if not min(values) <= round(pooled[index], 2) <= max(values):
            out_of_range.append(index)
        elif min(values) < 0 < max(values):
            mixed_sign.append(index)
    if not mixed_sign and not out_of_range:
        return _l("No two pupils lean opposite ways here, and the class robot sits among them.")
    between = _l(
        "Pupils disagree about %(features)s. The class robot ends up in between, which may suit "
        "neither side.",
        features=format_feature_names(mixed_sign),
    )
    beyond = _l(
        "On %(features)s the class robot lies beyond every pupil. Each dot is a cautious guess "
        "from a few answers, and together they show more.",
        features=format_feature_names(out_of_range),
    )
    return join_sentences(between if mixed_sign else None, beyond if out_of_range else None)
