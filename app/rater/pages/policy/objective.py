"""The training objective (room, reward weights and beta), and the view of its optimal policy."""

from functools import lru_cache
from typing import NamedTuple

from rater.core.gridworld.mdp import HORIZON, RoomMDP, TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.rooms import ROOM, list_free_squares
from rater.locales import LazyString, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.ratings import get_route_ratings
from rater.pages.common.route_views import ROUTE_FEATURE_LABELS, format_feature_names
from rater.pages.common.view_models import BarView, build_bars
from rater.pages.policy.optimal_policy import (
    TrafficView,
    build_traffic_view,
    describe_beta,
    get_room_mdp,
    get_slider_beta,
    summarize_optimal_policy,
    summarize_reference_policy,
)
from rater.state.reducer import State

MAX_SQUARES = 100  # in larger rooms a tabular policy takes too long to train
DEFAULT_BETA = 2


class TrainingObjective(NamedTuple):
    mdp: RoomMDP
    weights: TrajectoryFeatures
    beta: float


def uses_learner_answers(state: State) -> bool:
    return bool(get_route_ratings(state).ratings.entries) and not state.is_checked("borrow")


@lru_cache(maxsize=1)
def get_objective(state: State) -> TrainingObjective:
    route_ratings = get_route_ratings(state)
    environment, comparisons = route_ratings.environment, route_ratings.ratings.comparisons
    if not uses_learner_answers(state):
        comparisons = environment.simulated_comparisons
    is_tractable = (
        len(list_free_squares(environment.room)) <= MAX_SQUARES
        and len(environment.shortest_route_name) <= HORIZON // 2
    )
    return TrainingObjective(
        get_room_mdp(environment.room if is_tractable else ROOM),
        build_trajectory_weights(environment.train_weights(comparisons)),
        get_slider_beta(state, "leash", DEFAULT_BETA),
    )


class ObjectiveSection(TrafficView):
    source: LazyString
    has_answers: bool
    weights: list[BarView]
    has_zero_weights: bool
    uses_fallback_room: bool
    beta_label: LazyString
    detour_note: LazyString | None


def build_objective_view(state: State) -> ObjectiveSection:
    mdp, weights, beta = get_objective(state)
    optimum = summarize_optimal_policy(mdp, weights, beta)
    answer_count = len(get_route_ratings(state).ratings.entries)
    means = TrajectoryFeatures(*optimum.evaluation.features)
    reference = TrajectoryFeatures(*summarize_reference_policy(mdp).evaluation.features)
    route_weights = weights[: len(ROUTE_FEATURE_LABELS)]
    # Rewarded features that the optimum collects more of than the reference policy does.
    exploited = [
        k for k, weight in enumerate(route_weights) if weight > 0 and means[k] > reference[k]
    ]
    detour_note = _l(
        "This reward pays for %(features)s, so the robot wanders to collect them.",
        features=format_feature_names(exploited),
    )
    return ObjectiveSection(
        **build_traffic_view(mdp, weights, optimum),
        source=lazy_ngettext(
            "The reward comes from your %(n)s answer.",
            "The reward comes from your %(n)s answers.",
            answer_count,
        )
        if uses_learner_answers(state)
        else _l("The reward comes from a simulated person's 150 answers."),
        has_answers=answer_count > 0,
        weights=build_bars(route_weights, ROUTE_FEATURE_LABELS),
        has_zero_weights=not any(route_weights),
        uses_fallback_room=mdp.room != state.settings.room,
        beta_label=describe_beta(beta),
        detour_note=detour_note if exploited and means.length > reference.length + 2 else None,
    )
