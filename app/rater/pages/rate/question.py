"""The pair queue, feedback on the latest event, and adaptive selection of pairs."""

from collections.abc import Collection
from functools import partial
from random import Random
from typing import TypedDict

from rater.core.gridworld.rooms import HALL, ROOM, Room
from rater.core.gridworld.simulated_rater import TRAINING_SET_SIZE
from rater.core.reward_model.bradley_terry import subtract_features
from rater.core.reward_model.pair_selection import next_pair
from rater.core.task import Pair
from rater.locales import (
    LazyString,
    format_list,
    format_number,
    format_percentage,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.class_code import build_named_code
from rater.pages.common.pair_queue import QUEUE_LENGTH, PairQueueView, build_queue_view
from rater.pages.common.ratings import (
    ROUTES_STREAM,
    SIMULATED_STREAM,
    STORY_ROUTE_COUNT,
    RouteRatings,
    get_route_ratings,
)
from rater.pages.common.route_environment import RouteEnvironment
from rater.pages.common.route_views import RouteCard, build_candidate_card, format_feature_names
from rater.pages.rate.gradient_step import compute_forward_pass
from rater.state.events import AnswerEvent, FlipEvent, RemoveEvent, ResetEvent, SkipEvent, UndoEvent
from rater.state.ratings import RatingList
from rater.state.reducer import State

EditEvent = UndoEvent | ResetEvent | FlipEvent | RemoveEvent

REPEAT_INTERVAL = 4  # an adaptively selected pair is not repeated within this many questions


class RateQuestionSection(PairQueueView[RouteCard]):
    room: Room
    stream: str  # the target of Undo and Reset
    progress: LazyString | None
    is_finished: bool
    code: str
    change: LazyString
    selection_reason: LazyString | None  # for selecting this pair, in adaptive mode
    announces_pair: bool  # screen readers announce the next pair
    shows_story_link: bool  # there are enough answers to start the story


def build_question_view(state: State) -> RateQuestionSection:
    route_ratings = get_route_ratings(state)
    environment, ratings = route_ratings.environment, route_ratings.ratings
    answer_count, limit = len(ratings.learner_ratings), state.settings.questions
    remaining = limit - answer_count if limit and not state.is_checked("carry-on") else QUEUE_LENGTH
    is_adaptive = state.is_checked("choose") and remaining > 0
    if is_adaptive:
        pairs = [_select_pair(environment, ratings)]
    else:
        pairs = ratings.get_upcoming_pairs(min(remaining, QUEUE_LENGTH))
    progress = _l("%(given)s of %(wanted)s answered", given=min(answer_count, limit), wanted=limit)
    return RateQuestionSection(
        **build_queue_view(ratings, pairs, partial(build_candidate_card, environment), is_adaptive),
        room=environment.room,
        stream=SIMULATED_STREAM if route_ratings.shows_simulated else ROUTES_STREAM,
        progress=progress if limit else None,
        is_finished=remaining <= 0,
        code=build_named_code(state) if remaining <= 0 else "",
        change=_describe_change(state),
        selection_reason=_describe_selection(route_ratings, pairs[0]) if is_adaptive else None,
        announces_pair=bool(route_ratings.displayed_comparisons) and remaining > 0,
        shows_story_link=answer_count >= STORY_ROUTE_COUNT and "nav" not in state.settings.hide,
    )


def _select_pair(environment: RouteEnvironment, ratings: RatingList) -> Pair:
    """Return the most informative pair that was not asked recently, in random order."""
    names, history = environment.names, ratings.asked_pairs
    excluded = [(names.index(a), names.index(b)) for a, b in history[-REPEAT_INTERVAL:]]
    a, b = next_pair(list(environment.items.values()), ratings.comparisons, excluded)
    return (names[a], names[b]) if Random(len(history)).random() < 0.5 else (names[b], names[a])


def _describe_selection(route_ratings: RouteRatings, pair: Pair) -> LazyString:
    environment = route_ratings.environment
    estimate = environment.estimate_weights(route_ratings.ratings.comparisons)
    feats_a, feats_b = map(environment.get_features, pair)
    deltas = subtract_features(feats_a, feats_b)
    differing = [k for k, delta in enumerate(deltas) if delta]
    if unobserved := [k for k in differing if not estimate.has_evidence(k)]:
        return _l(
            "I ask because these differ in %(features)s, where I have no evidence yet.",
            features=format_feature_names(unobserved),
        )
    index = max(differing, key=lambda k: round(abs(deltas[k]) * estimate.model.errors[k], 9))
    probability = compute_forward_pass(estimate.weights, feats_a, feats_b).probability
    return _l(
        "I ask because I am unsure how much %(feature)s matter, and these differ by %(amount)s. "
        "My guess is %(chance)s for A.",
        feature=format_feature_names([index]),
        amount=format_number(abs(deltas[index])),
        chance=format_percentage(probability),
    )


def _describe_change(state: State) -> LazyString:
    """Describe the effect of the latest event, without revealing the contents of hidden panels."""
    current = get_route_ratings(state)
    event = current.last_event
    if isinstance(event, SkipEvent):
        return _l("Skipped. The robot learns nothing from a skip.")
    if isinstance(event, AnswerEvent) and event.id in current.ratings.entries:
        return _describe_answer(current, state.settings.hide)
    if isinstance(event, EditEvent):
        before = RouteRatings(state.exclude_event(event))
        has_changed = (
            before.displayed_comparisons != current.displayed_comparisons
            or before.ratings.all_ratings != current.ratings.all_ratings
        )
        return _describe_edit(event, has_changed)
    if current.shows_simulated:
        return _l(
            "The simulated person has given %(given)s of %(all)s answers.",
            given=current.simulated_count,
            all=TRAINING_SET_SIZE,
        )
    if current.displayed_comparisons:
        return lazy_ngettext(
            "The robot has learned from %(n)s answer so far.",
            "The robot has learned from %(n)s answers so far.",
            len(current.displayed_comparisons),
        )
    return _l("There is no right answer. Pick the one you like, and watch the robot learn.")


def _describe_edit(event: EditEvent, has_changed: bool) -> LazyString:
    match event, has_changed:
        case ResetEvent(), True:
            return _l("Those answers are cleared. Undo brings them back.")
        case ResetEvent(), False:
            return _l("There were no answers to clear.")
        case UndoEvent(), True:
            return _l("Undone. The answers are as they were, and the robot has retrained.")
        case FlipEvent(), True:
            return _l("Answer flipped. The robot retrained from scratch.")
        case RemoveEvent(), True:
            return _l("Answer removed. The robot retrained from scratch.")
    return _l("That made no difference to the answers, so the robot stays as it was.")


def _describe_answer(route_ratings: RouteRatings, hidden_panels: Collection[str]) -> LazyString:
    if "weights" in hidden_panels:
        return _l("Answer noted.")
    environment, estimate = route_ratings.environment, route_ratings.estimate
    comparisons = route_ratings.displayed_comparisons
    feats_a, feats_b, chose_a = comparisons[-1]
    is_tie = chose_a == 0.5
    deltas = subtract_features(feats_a, feats_b) if chose_a else subtract_features(feats_b, feats_a)
    differing = [k for k, delta in enumerate(deltas) if delta]
    if not differing:
        return _l("Those two routes have the same features, so the robot cannot tell them apart.")
    before, after = environment.train_weights(comparisons[:-1]), estimate.weights
    updates = [round(new, 2) - round(old, 2) for old, new in zip(before, after, strict=True)]
    # Where several features differ, only a significant weight is reported as having changed.
    candidates = [k for k in differing if len(differing) == 1 or estimate.get_significant_sign(k)]
    changed = [k for k in candidates if updates[k] and (is_tie or updates[k] * deltas[k] > 0)]
    if changed:
        index = max(changed, key=lambda k: round(abs(updates[k]), 2))
        feature_name = format_feature_names([index])
        if updates[index] > 0:
            effect = _l("The robot now likes %(things)s more.", things=feature_name)
        else:
            effect = _l("The robot now likes %(things)s less.", things=feature_name)
    elif max(map(abs, updates)) < 0.05:
        effect = _l("The robot barely changed its mind.")
    elif not is_tie and len(differing) > 1:
        effect = _l("The robot cannot tell yet which of those mattered.")
    else:
        effect = _l("The robot changed its mind a little.")
    amounts = format_list([_describe_difference(k, deltas[k]) for k in differing])
    choice = _l("You chose %(amounts)s.", amounts=amounts)
    best_route = environment.find_best_route(after)
    has_new_pick = best_route not in (None, environment.find_best_route(before))
    return join_sentences(
        _l("You called them about the same.") if is_tie else choice,
        effect,
        _l("It has a new pick.") if has_new_pick and "pick" not in hidden_panels else None,
    )


def _describe_difference(feature_index: int, delta: float) -> LazyString:
    if delta > 0:
        return (
            lazy_ngettext("%(n)s more step", "%(n)s more steps", delta),
            lazy_ngettext("%(n)s more wall brush", "%(n)s more wall brushes", delta),
            lazy_ngettext("%(n)s more turn", "%(n)s more turns", delta),
        )[feature_index]
    return (
        lazy_ngettext("%(n)s fewer step", "%(n)s fewer steps", -delta),
        lazy_ngettext("%(n)s fewer wall brush", "%(n)s fewer wall brushes", -delta),
        lazy_ngettext("%(n)s fewer turn", "%(n)s fewer turns", -delta),
    )[feature_index]


class RoomLink(TypedDict):
    room: str
    link: str  # the page script adds the other query parameters
    text: LazyString


class AdaptiveSection(TypedDict):
    other_room: RoomLink | None


OTHER_ROOM_LINKS = {
    ROOM: RoomLink(room="hall", link="?room=hall", text=_l("Try a room with harder trade-offs.")),
    HALL: RoomLink(room="lesson", link="?room=lesson", text=_l("Go back to the first room.")),
}


def build_adaptive_view(state: State) -> AdaptiveSection:
    """Link to the other room, unless there are prepared answers, which belong to this one."""
    link = None if state.settings.answers else OTHER_ROOM_LINKS.get(state.settings.room)
    return AdaptiveSection(other_room=link)
