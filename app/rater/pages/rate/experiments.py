"""Experiments on the reward model. Most have no view until the learner has made a prediction."""

from collections.abc import Iterator
from random import Random
from typing import TypedDict

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.core.gridworld.rooms import Room
from rater.core.gridworld.simulated_rater import (
    TRAINING_SET_SIZE,
    TRUE_TASTE,
    build_lesson_datasets,
    collect_comparisons,
)
from rater.core.reward_model.bradley_terry import Weights, agreement, subtract_features
from rater.core.task import build_comparisons
from rater.locales import (
    format_fixed,
    format_list,
    format_number,
    format_percentage,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.ratings import get_route_ratings
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.pages.common.route_views import (
    ROUTE_FEATURE_LABELS,
    RouteCard,
    RouteFigure,
    RouteLine,
    build_best_route_figure,
    build_candidate_card,
    format_feature_names,
)
from rater.pages.common.view_models import (
    BarView,
    ChartView,
    FindingView,
    build_chart,
    build_finding,
    build_series,
    get_prediction,
)
from rater.state.reducer import State

MANUAL_WEIGHT_DEFAULTS = (0.0, 0.0, 0.0)
CUSTOM_RATER_DEFAULTS = (-0.5, -0.5, 1.0)
SAMPLE_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 125, 150)  # of the learning curve


def get_slider_weights(state: State, prefix: str, defaults: Weights) -> list[float]:
    return [
        state.get_number(f"{prefix}-{feature}", default, -2, 2)
        for feature, default in zip(ROUTE_FEATURES, defaults, strict=True)
    ]


def find_sign_errors(true_weights: Weights, weights: Weights) -> list[int]:
    """Return the indices of nonzero `true_weights` whose sign the rounded `weights` lack."""
    pairs = enumerate(zip(true_weights, weights, strict=True))
    return [index for index, (true, learned) in pairs if true and true * round(learned, 2) <= 0]


class ManualWeightsSection(TypedDict):
    room: Room
    pick: RouteFigure
    finding: FindingView


def build_manual_weights_view(state: State) -> ManualWeightsSection | None:
    """Compare the training accuracy of manually set weights with that of the trained model."""
    if not (prediction := get_prediction(state, "invent")):
        return None
    route_ratings = get_route_ratings(state)
    environment, ratings = route_ratings.environment, route_ratings.ratings
    weights = get_slider_weights(state, "invent", MANUAL_WEIGHT_DEFAULTS)
    decisive_ratings = [(a, b, chose) for a, b, chose in ratings.learner_ratings if chose != 0.5]
    text = _l("Choose between a few routes first, so there are clicks to explain.")
    finding = build_finding(text)
    if comparisons := build_comparisons(environment, decisive_ratings):
        manual_correct, model_correct = (
            round(agreement(candidate, comparisons) * len(comparisons), 1)
            for candidate in (weights, environment.train_weights(ratings.comparisons))
        )
        model_text = lazy_ngettext(
            "The robot's weights explain %(count)s of your %(n)s click.",
            "The robot's weights explain %(count)s of your %(n)s clicks.",
            len(comparisons),
            count=format_number(model_correct),
        )
        finding = build_finding(join_sentences(model_text, _l("Now move the sliders.")))
        if any(weights):
            text = _l(
                "Yours explain %(count)s. A pair with equal rewards counts as half.",
                count=format_number(manual_correct),
            )
            outcome = "yes" if manual_correct >= model_correct else "no"
            finding = build_finding(join_sentences(model_text, text), prediction, outcome)
    pick = build_best_route_figure(environment, weights)
    return ManualWeightsSection(room=environment.room, pick=pick, finding=finding)


class CountFeaturesSection(TypedDict):
    room: Room
    card: RouteCard
    finding: FindingView | None


def build_count_features_view(state: State) -> CountFeaturesSection:
    """Check the learner's feature counts. The route has no markers until they are submitted."""
    environment = get_environment(state.settings.room)
    name = environment.rank_routes(TRUE_TASTE)[0]
    card = build_candidate_card(environment, name)
    counts = [state.get_number(f"count-{feature}", -1, -1, 10_000) for feature in ROUTE_FEATURES]
    is_submitted = state.is_checked("counted")
    if not is_submitted or min(counts) < 0:
        card = card.copy()
        squares = environment.routes[name]
        card["route"] = RouteLine(squares=squares, wall_contacts=[], turn_indices=[])
        finding = build_finding(_l("Fill in all three counts first.")) if is_submitted else None
        return CountFeaturesSection(room=environment.room, card=card, finding=finding)
    features = environment.get_features(name)
    miscounted = [index for index, count in enumerate(features) if counts[index] != count]
    text = join_sentences(
        _l("Look again at the %(features)s.", features=format_feature_names(miscounted))
        if miscounted
        else _l("All three are right."),
        _l("This route has %(features)s.", features=card["summary"]),
    )
    return CountFeaturesSection(room=environment.room, card=card, finding=build_finding(text))


class TenAnswersSection(TypedDict):
    small_sample: list[BarView]
    full_sample: list[BarView]
    finding: FindingView


def build_ten_answers_view(state: State) -> TenAnswersSection | None:
    """Compare the weights after 10 simulated answers with those after all of them."""
    if not (prediction := get_prediction(state, "ten")):
        return None
    environment = get_environment(state.settings.room)
    estimate = environment.estimate_weights(environment.simulated_comparisons[:10])
    full_estimate = environment.estimate_weights(environment.simulated_comparisons)
    if sign_errors := find_sign_errors(TRUE_TASTE, estimate.weights):
        text = _l(
            "After ten answers the robot has not learned to dislike %(features)s. "
            "A few answers may not be enough.",
            features=format_feature_names(sign_errors),
        )
    elif uncertain := [k for k in range(len(TRUE_TASTE)) if not estimate.get_significant_sign(k)]:
        text = _l(
            "Ten answers got all three signs right here, but %(features)s could still go "
            "either way.",
            features=format_feature_names(uncertain),
        )
    else:
        text = _l("In this room, ten answers were enough to be fairly sure of all three.")
    return TenAnswersSection(
        small_sample=estimate.build_bars(ROUTE_FEATURE_LABELS),
        full_sample=full_estimate.build_bars(ROUTE_FEATURE_LABELS),
        finding=build_finding(text, prediction, "no" if sign_errors else "yes"),
    )


class EqualLengthSection(TypedDict):
    weights: list[BarView]
    finding: FindingView


def build_equal_length_view(state: State) -> EqualLengthSection | None:
    """Train on routes of equal length, which leaves the length weight unidentified."""
    if not (prediction := get_prediction(state, "equal")):
        return None
    environment = get_environment(state.settings.room)
    if not (names := _find_equal_length_routes(environment)):
        text = _l("This room has no two different routes of the same length to compare.")
        return EqualLengthSection(weights=[], finding=build_finding(text))
    routes = [environment.routes[name] for name in names]
    comparisons = collect_comparisons(environment.room, routes, TRAINING_SET_SIZE, Random(0))
    estimate = environment.estimate_weights(tuple(comparisons))
    length_weight = estimate.weights[0]
    text = join_sentences(
        _l("The weight for steps is %(weight)s.", weight=format_signed(length_weight)),
        lazy_ngettext(
            "Every route had %(n)s step, so no answer said anything about steps.",
            "Every route had %(n)s steps, so no answer said anything about steps.",
            len(names[0]),
        ),
        _l("A model only learns about what varies."),
    )
    outcome = "negative" if length_weight < 0 else "positive" if length_weight > 0 else "zero"
    return EqualLengthSection(
        weights=estimate.build_bars(ROUTE_FEATURE_LABELS),
        finding=build_finding(text, prediction, outcome),
    )


def _find_equal_length_routes(environment: RouteEnvironment) -> list[str]:
    """Return the routes of the smallest length at which the feature vectors differ."""
    for length in sorted(set(map(len, environment.names))):
        names = [name for name in environment.names if len(name) == length]
        if len(set(map(environment.get_features, names))) > 1:
            return names
    return []


class CustomRaterSection(TypedDict):
    room: Room
    weights: list[BarView]
    pick: RouteFigure
    finding: FindingView


def build_custom_rater_view(state: State) -> CustomRaterSection | None:
    """Measure how well training recovers the true weights that the learner has set."""
    if not (prediction := get_prediction(state, "taste")):
        return None
    environment = get_environment(state.settings.room)
    true_weights = get_slider_weights(state, "taste", CUSTOM_RATER_DEFAULTS)
    routes = list(environment.routes.values())
    comparisons, _ = build_lesson_datasets(environment.room, routes, true_weights)
    estimate = environment.estimate_weights(tuple(comparisons))
    max_error = round(max(map(abs, subtract_features(true_weights, estimate.weights))), 2)
    sign_errors = find_sign_errors(true_weights, estimate.weights)
    text = join_sentences(
        _l("Its furthest weight is off by %(miss)s.", miss=format_fixed(max_error)),
        _l(
            "It missed how they feel about %(features)s.",
            features=format_feature_names(sign_errors),
        )
        if sign_errors
        else _l("It found every like and dislike."),
    )
    outcome = "wrong" if sign_errors else "close" if max_error else "exact"
    return CustomRaterSection(
        room=environment.room,
        weights=estimate.build_bars(ROUTE_FEATURE_LABELS),
        pick=build_best_route_figure(environment, estimate.weights),
        finding=build_finding(text, prediction, outcome),
    )


class LearningCurveSection(TypedDict):
    progress: float
    weights: ChartView
    agreement: ChartView
    finding: FindingView | None


def _train_by_sample_size(environment: RouteEnvironment) -> Iterator[dict[int, Weights]]:
    weights_by_size: dict[int, Weights] = {}
    for size in SAMPLE_SIZES:
        weights = environment.train_weights(environment.simulated_comparisons[:size])
        yield (weights_by_size := weights_by_size | {size: weights})


def build_learning_curve_view(state: State) -> LearningCurveSection | None:
    """Plot the weights and their test accuracy against the size of the training set."""
    if not (prediction := get_prediction(state, "curve")):
        return None
    environment = get_environment(state.settings.room)
    weights_by_size, _, is_done = state.job_runner.advance_job(
        "learning curve", lambda: _train_by_sample_size(environment)
    )
    test_set = environment.test_comparisons
    accuracies = [(size, agreement(weights, test_set)) for size, weights in weights_by_size.items()]
    accuracy, ceiling = accuracies[-1][1], agreement(TRUE_TASTE, test_set)
    weight_series = [
        build_series(label, [(size, weights[index]) for size, weights in weights_by_size.items()])
        for index, label in enumerate(ROUTE_FEATURE_LABELS.values())
    ]
    text = join_sentences(
        _l("It ends at %(share)s.", share=format_percentage(accuracy)),
        _l(
            "The person's true weights, %(weights)s, score %(ceiling)s on this test.",
            weights=format_list([format_signed(weight, 1) for weight in TRUE_TASTE]),
            ceiling=format_percentage(ceiling),
        ),
        _l("People slip, so no model can expect to beat that: it is the noise ceiling.")
        if ceiling < 1
        else _l("In this room the choices are so easy that they never slipped."),
    )
    outcome = "perfect" if accuracy == 1 else "levels"
    max_size = SAMPLE_SIZES[-1]
    return LearningCurveSection(
        progress=len(weights_by_size) / len(SAMPLE_SIZES),
        weights=build_chart(_l("Answers"), _l("Weight"), weight_series, xDomain=[0, max_size]),
        agreement=build_chart(
            _l("Answers"),
            _l("Agreement on 100 new answers"),
            [
                build_series(_l("The robot"), accuracies),
                build_series(_l("Noise ceiling"), [(0, ceiling), (max_size, ceiling)], "dashed"),
            ],
            percent=True,
            yDomain=[min(0.4, *(value for _, value in accuracies)), 1],
        ),
        finding=build_finding(text, prediction, outcome) if is_done else None,
    )
