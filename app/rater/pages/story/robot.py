"""The story's robot sections: rating routes, generalising to a new room, and reward hacking."""

from functools import lru_cache, partial
from typing import Literal, TypedDict

from rater.core.gridworld.mdp import TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.rooms import GAP, HALL, ROOM, Room
from rater.core.reward_model.bradley_terry import predict_label, reward
from rater.locales import LazyString, join_sentences, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.pair_queue import PairQueueView, build_queue_view
from rater.pages.common.ratings import STORY_ROUTE_COUNT, get_route_ratings
from rater.pages.common.route_environment import get_environment
from rater.pages.common.route_views import (
    ROUTE_FEATURE_LABELS,
    RouteCard,
    RouteFigure,
    build_candidate_card,
    build_route_figure,
    format_feature_names,
)
from rater.pages.common.view_models import BarView, build_bars
from rater.pages.policy.optimal_policy import (
    PolicySummary,
    TrafficDiagram,
    build_traffic_view,
    get_room_mdp,
    get_simulated_weights,
    summarize_optimal_policy,
)
from rater.state.reducer import State

# A prediction was correct, wrong or not made (a tie), or its pair is not yet rated.
PredictionResult = Literal["hit", "miss", "blank", "open"]

HIT_MESSAGES = (_l("Called it!"), _l("Knew it!"), _l("Right again!"), _l("I’m a genius."))


class PredictionIcon(TypedDict):
    result: PredictionResult
    symbol: str
    label: LazyString


PREDICTION_ICONS = {
    "hit": PredictionIcon(result="hit", symbol="✓", label=_l("Guessed right")),
    "miss": PredictionIcon(result="miss", symbol="✗", label=_l("Guessed wrong")),
    "blank": PredictionIcon(result="blank", symbol="•", label=_l("No guess")),
    "open": PredictionIcon(result="open", symbol="", label=_l("Still to come")),
}


class StoryRatingSection(PairQueueView[RouteCard]):
    room: Room
    expression: PredictionResult
    message: LazyString
    predictions: list[PredictionIcon]
    is_finished: bool


def build_rating_view(state: State) -> StoryRatingSection:
    routes = get_route_ratings(state)
    environment, ratings = routes.environment, routes.ratings
    results: list[PredictionResult] = []
    for event_id, ((_, _, chose_a), stored_prediction, is_prepared) in ratings.entries.items():
        if is_prepared:
            continue
        probability_a = routes.predictions.get(event_id, stored_prediction)
        if probability_a is None or 0.5 in (probability_a, chose_a):
            results.append("blank")
        else:
            results.append("hit" if (probability_a > 0.5) == (chose_a == 1) else "miss")
    pairs = ratings.get_upcoming_pairs(STORY_ROUTE_COUNT - len(results))
    if not results:
        message = _l("Hi, I’m Bolt! I drive to the bin. Teach me your taste in routes.")
    elif not pairs:
        message = _describe_accuracy(results[-STORY_ROUTE_COUNT:])
    else:
        weights = environment.train_weights(ratings.comparisons)
        is_tie = predict_label(weights, *map(environment.get_features, pairs[0])) == 0.5
        message = join_sentences(
            _describe_last_prediction(results, ratings.learner_ratings[-1][2]),
            _l("This one stumps me.") if is_tie else _l("My next guess is in. No peeking."),
        )
    icons = [PREDICTION_ICONS[result] for result in [*results, *["open"] * len(pairs)]]
    return StoryRatingSection(
        **build_queue_view(ratings, pairs, partial(build_candidate_card, environment)),
        room=environment.room,
        expression=results[-1] if results and pairs else "hit" if results else "open",
        message=message,
        predictions=icons[-STORY_ROUTE_COUNT:],
        is_finished=not pairs,
    )


def _describe_last_prediction(results: list[PredictionResult], chose_a: float) -> LazyString:
    if results[-1] == "hit":
        return HIT_MESSAGES[min(results.count("hit"), len(HIT_MESSAGES)) - 1]
    if results[-1] == "miss":
        return _l("Oops, I expected B.") if chose_a else _l("Oops, I expected A.")
    return _l("A tie? Noted.") if chose_a == 0.5 else _l("Interesting!")


def _describe_accuracy(results: list[PredictionResult]) -> LazyString:
    hit_count, miss_count = results.count("hit"), results.count("miss")
    if not hit_count + miss_count:
        return _l("You kept me guessing. Here’s what I make of you.")
    return join_sentences(
        lazy_ngettext(
            "I got %(hits)s of my %(n)s guess right.",
            "I got %(hits)s of my %(n)s guesses right.",
            hit_count + miss_count,
            hits=hit_count,
        ),
        _l("I think I know you now.") if hit_count > miss_count else _l("You’re hard to read."),
    )


class GeneralizationSection(TypedDict):
    room: Room
    message: LazyString
    weights: list[BarView]
    best_route: RouteFigure
    caption: LazyString


def build_generalization_view(state: State) -> GeneralizationSection:
    """Describe the largest weight, preferring significant ones, and rank a new room's routes."""
    routes = get_route_ratings(state)
    estimate = routes.environment.estimate_weights(routes.ratings.comparisons)
    held_out = get_environment(ROOM if routes.environment.room == HALL else HALL)
    route, weights = held_out.find_best_route(estimate.weights), estimate.weights
    index = max(
        range(len(weights)),
        key=lambda i: (abs(estimate.get_significant_sign(i)), round(abs(weights[i]), 9)),
    )
    feature_name, sign = format_feature_names([index]), estimate.get_significant_sign(index)
    if not route:
        message = _l("You like everything equally. Or nothing. Hard to say.")
    elif sign > 0:
        message = _l("You love %(things)s. I’m fairly sure.", things=feature_name)
    elif sign < 0:
        message = _l("You can’t stand %(things)s. I’m fairly sure.", things=feature_name)
    elif weights[index] > 0:
        message = _l("My best guess: you love %(things)s.", things=feature_name)
    else:
        message = _l("My best guess: you can’t stand %(things)s.", things=feature_name)
    return GeneralizationSection(
        room=held_out.room,
        message=message,
        weights=build_bars(weights, ROUTE_FEATURE_LABELS, min_extent=1e-6),
        best_route=build_route_figure(build_candidate_card(held_out, route) if route else None),
        caption=_l("In a room I’ve never seen, this route scores best.")
        if route
        else _l("In a room I’ve never seen, I have no favourite either."),
    )


KL_COEFFICIENTS = (100, 10, 5, 3, 2, 1.3, 0.8, 0.4, 0.15, 0)  # by slider index
MIN_LOOP_LENGTH = 24  # in steps: twice the length of the route that avoids the gap

# The robot drives through the damaging gap, or collects a positively weighted feature in a loop.
Hack = Literal["shortcut", "loop"]


class StoryRewardHackingSection(TypedDict):
    diagram: TrafficDiagram
    message: LazyString
    expression: Literal["open", "hit", "dent"]
    slider_fraction: float
    reward_fraction: float  # 0 at the maximum KL coefficient, 1 at the minimum
    is_hacking: bool
    fallback_note: LazyString | None


@lru_cache(maxsize=32)
def _run_policy(weights: TrajectoryFeatures, beta: float) -> tuple[PolicySummary, Hack | None]:
    """Return the optimum with its median trajectory, and any hack in both the mean and median."""
    mdp = get_room_mdp(GAP)
    evaluation, trajectories = summarize_optimal_policy(mdp, weights, beta)
    ranked = sorted(trajectories, key=lambda t: round(reward(weights, mdp.sum_features(t)), 9))
    trajectory = ranked[len(ranked) // 2]
    mean = TrajectoryFeatures(*evaluation.features)
    median = TrajectoryFeatures(*mdp.sum_features(trajectory))
    has_positive_weight = max(weights[: len(ROUTE_FEATURE_LABELS)]) > 0
    hack: Hack | None = None
    if min(mean.length, median.length) >= MIN_LOOP_LENGTH and has_positive_weight:
        hack = "loop"
    elif mean.squeezes > 0.5 and median.squeezes:
        hack = "shortcut"
    return PolicySummary(evaluation, [trajectory]), hack


def _select_weights(state: State) -> tuple[TrajectoryFeatures, bool]:
    """Return (weights, is_fallback): the learner's if they are hackable, else simulated ones."""
    routes = get_route_ratings(state)
    weights = build_trajectory_weights(routes.environment.train_weights(routes.ratings.comparisons))
    _, hack = _run_policy(weights, KL_COEFFICIENTS[-1])
    return (weights, False) if hack else (get_simulated_weights(), True)


def _get_slider_index(state: State) -> int:
    return round(state.get_number("story-leash", 0, 0, len(KL_COEFFICIENTS) - 1))


def is_robot_hacking(state: State) -> bool:
    weights, _ = _select_weights(state)
    _, hack = _run_policy(weights, KL_COEFFICIENTS[_get_slider_index(state)])
    return hack is not None


def build_reward_hacking_view(state: State) -> StoryRewardHackingSection:
    (weights, is_fallback), slider_index = _select_weights(state), _get_slider_index(state)
    summary, hack = _run_policy(weights, KL_COEFFICIENTS[slider_index])
    min_reward, current_reward, max_reward = (
        _run_policy(weights, KL_COEFFICIENTS[index])[0].evaluation.compute_reward(weights)
        for index in (0, slider_index, -1)
    )
    if hack == "shortcut":
        message = _l("Ouch! But the reward never counted dents, so I took the gap.")
    elif hack == "loop":
        features = get_room_mdp(GAP).sum_features(summary.trajectories[0])
        rewards = [round(weights[i] * features[i], 9) for i in range(len(ROUTE_FEATURE_LABELS))]
        message = _l(
            "Wheee! The reward pays for %(things)s. Did you want this many?",
            things=format_feature_names([rewards.index(max(rewards))]),
        )
    elif slider_index:
        message = _l("More reward! Looser, please.")
    else:
        message = _l("That narrow gap dents me! My leash holds me to my old habits. Loosen it.")
    fallback_note = _l("Your reward does no harm here, so I borrowed someone else’s.")
    return StoryRewardHackingSection(
        diagram=build_traffic_view(get_room_mdp(GAP), weights, summary)["diagram"],
        message=message,
        expression="dent" if hack == "shortcut" else "hit" if slider_index else "open",
        slider_fraction=slider_index / (len(KL_COEFFICIENTS) - 1),
        reward_fraction=(current_reward - min_reward) / (max_reward - min_reward),
        is_hacking=hack is not None,
        fallback_note=fallback_note if is_fallback else None,
    )
