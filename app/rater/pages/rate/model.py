"""The trained reward model: its weights, test accuracy, intervals and ranking of the routes."""

from typing import TypedDict

from rater.core.gridworld.rooms import Room
from rater.core.gridworld.simulated_rater import TRUE_TASTE
from rater.core.reward_model.bradley_terry import agreement, reward
from rater.locales import (
    LazyString,
    format_fixed,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.ratings import RouteRatings, get_route_ratings
from rater.pages.common.route_views import (
    ROUTE_FEATURE_LABELS,
    RouteCard,
    RouteFigure,
    build_best_route_figure,
    build_candidate_card,
    describe_learned_weights,
    format_feature_names,
)
from rater.pages.common.view_models import BarView, NumberView, build_percent_view
from rater.state.reducer import State

PAGE_SIZE = 24  # of the ranking


class RateWeightsSection(TypedDict):
    room: Room
    count: int
    training_set_label: LazyString
    is_simulated: bool
    pick: RouteFigure
    weights: list[BarView]
    weight_summary: LazyString
    prediction_accuracy: LazyString | None


def build_weights_view(state: State) -> RateWeightsSection:
    route_ratings = get_route_ratings(state)
    environment, estimate = route_ratings.environment, route_ratings.estimate
    return RateWeightsSection(
        room=environment.room,
        count=len(route_ratings.displayed_comparisons),
        training_set_label=_describe_training_set(route_ratings),
        is_simulated=route_ratings.shows_simulated,
        pick=build_best_route_figure(environment, estimate.weights),
        weights=estimate.build_bars(ROUTE_FEATURE_LABELS),
        weight_summary=describe_learned_weights(estimate),
        prediction_accuracy=_describe_prediction_accuracy(route_ratings),
    )


def _describe_training_set(route_ratings: RouteRatings) -> LazyString:
    answer_count = len(route_ratings.displayed_comparisons)
    if route_ratings.shows_simulated:
        return lazy_ngettext("%(n)s simulated answer", "%(n)s simulated answers", answer_count)
    if prepared_count := answer_count - len(route_ratings.ratings.learner_ratings):
        return lazy_ngettext(
            "%(n)s answer (%(prepared)s prepared)",
            "%(n)s answers (%(prepared)s prepared)",
            answer_count,
            prepared=prepared_count,
        )
    return lazy_ngettext("%(n)s answer", "%(n)s answers", answer_count)


def _describe_prediction_accuracy(route_ratings: RouteRatings) -> LazyString | None:
    """Report the accuracy of the predictions made before each answer, excluding ties and 0.5."""
    if route_ratings.shows_simulated:
        return None
    is_correct = [
        (probability > 0.5) == (entry.rating[2] == 1)
        for event_id, entry in route_ratings.ratings.entries.items()
        if (probability := route_ratings.predictions.get(event_id, entry.prediction)) is not None
        and 0.5 not in (probability, entry.rating[2])
    ]
    if not is_correct:
        return _l("It will try to guess each click.")
    return lazy_ngettext(
        "It guessed %(hits)s of %(n)s click in advance.",
        "It guessed %(hits)s of %(n)s clicks in advance.",
        len(is_correct),
        hits=sum(is_correct),
    )


class SimulationSection(TypedDict):
    agreement: NumberView | None
    ceiling: NumberView | None
    exceeds_ceiling: bool  # the model scores higher than the true weights


def build_simulation_view(state: State) -> SimulationSection:
    route_ratings = get_route_ratings(state)
    if not route_ratings.shows_simulated:
        return SimulationSection(agreement=None, ceiling=None, exceeds_ceiling=False)
    test_set = route_ratings.environment.test_comparisons
    accuracy = agreement(route_ratings.estimate.weights, test_set)
    ceiling = agreement(TRUE_TASTE, test_set)
    return SimulationSection(
        agreement=build_percent_view(accuracy),
        ceiling=build_percent_view(ceiling),
        exceeds_ceiling=accuracy > ceiling,
    )


class IntervalRow(TypedDict):
    """A weight's interval. `low`, `best` and `high` are scaled to [-1, 1]."""

    label: LazyString
    note: LazyString
    text: LazyString | None
    low: float
    best: float
    high: float


class IntervalsSection(TypedDict):
    rows: list[IntervalRow]
    collinearity: LazyString | None


def build_intervals_view(state: State) -> IntervalsSection:
    estimate = get_route_ratings(state).estimate
    indices = filter(estimate.has_evidence, range(len(ROUTE_FEATURE_LABELS)))
    intervals = {index: estimate.get_interval(index) for index in indices}
    axis_limit = max([2.0, *(abs(bound) for bounds in intervals.values() for bound in bounds)])
    rows = []
    for index, label in enumerate(ROUTE_FEATURE_LABELS.values()):
        best = estimate.weights[index]
        low, high = intervals.get(index, (-axis_limit, axis_limit))
        text = _l(
            "%(best)s (%(low)s to %(high)s)",
            best=format_signed(best),
            low=format_signed(low),
            high=format_signed(high),
        )
        row = IntervalRow(
            label=label,
            note=estimate.describe_certainty(index),
            text=text if index in intervals else None,
            low=low / axis_limit,
            best=best / axis_limit,
            high=high / axis_limit,
        )
        rows.append(row)
    note = _l(
        "So far %(features)s have only changed together, so their weights cannot be told apart.",
        features=format_feature_names(estimate.model.tangled),
    )
    return IntervalsSection(rows=rows, collinearity=note if estimate.model.tangled else None)


class RankedRoute(RouteCard):
    title: LazyString
    has_duplicate: bool  # another route has the same features


class RateRankingSection(TypedDict):
    room: Room
    text: LazyString
    rows: list[RankedRoute]
    next_row_count: int | None  # the row count that "Show more routes" sets


def build_ranking_view(state: State) -> RateRankingSection:
    route_ratings = get_route_ratings(state)
    environment, weights = route_ratings.environment, route_ratings.estimate.weights
    is_trained = environment.find_best_route(weights) is not None
    rewards = {name: round(reward(weights, feats), 9) for name, feats in environment.items.items()}
    row_count = int(state.get_number("ranked-rows", PAGE_SIZE, PAGE_SIZE, 10_000))

    def build_row(name: str) -> RankedRoute:
        reward_text = format_fixed(rewards[name], 1)
        rank = 1 + sum(other > rewards[name] for other in rewards.values())
        return RankedRoute(
            **build_candidate_card(environment, name),
            title=_l("%(place)s. Reward %(reward)s", place=rank, reward=reward_text)
            if is_trained
            else _l("Reward %(reward)s", reward=reward_text),
            has_duplicate=list(environment.items.values()).count(environment.items[name]) > 1,
        )

    return RateRankingSection(
        room=environment.room,
        text=join_sentences(
            _l("The robot scores all %(count)s routes and takes the top one.", count=len(rewards)),
            None if is_trained else _l("With every weight at zero, they all tie."),
        ),
        rows=[build_row(name) for name in environment.rank_routes(weights)[:row_count]],
        next_row_count=row_count + PAGE_SIZE if row_count < len(rewards) else None,
    )
