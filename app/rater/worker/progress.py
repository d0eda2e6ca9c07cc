"""Computes the learner's progress on any page, for the store, a host page and an LMS."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.core.task import build_comparisons
from rater.pages.assessment.grading import (
    ASSESSMENT_STREAM,
    get_submitted_answers,
    grade_answers,
)
from rater.pages.assessment.questions import POST_QUESTIONS
from rater.pages.common.class_code import build_class_code
from rater.pages.common.ratings import (
    ROUTE_STREAMS,
    STORY_END,
    STORY_STEP_CONTROL,
    RouteRatings,
    get_chat_ratings,
    get_route_ratings,
)
from rater.state.events import StoredEvent
from rater.state.ratings import MAX_PREDICTIONS
from rater.state.reducer import State
from rater.worker.interactions import Interaction, build_interactions

DEFAULT_REQUIRED_ANSWERS = 10  # for completion, if the `questions` setting is unlimited


class LearnerProgress(TypedDict):
    updated_events: Sequence[StoredEvent]  # each replaces the stored event with the same id
    has_pending_updates: bool  # more answers lack a prediction, so the request must be repeated
    complete: bool
    score: int | None  # from 0 to 100, once complete
    origin: str  # the only origin that may receive `messages`
    messages: dict[str, object]  # for the host page, by message type
    summary: list[StoredEvent] | None  # an equivalent, shorter log; only in a SCORM package
    interactions: list[Interaction]  # only in a SCORM package


def compute_progress(state: State, sections: Collection[str]) -> LearnerProgress:
    uses_routes = "rate.question" in sections or state.find_latest_event(*ROUTE_STREAMS)[0]
    routes = get_route_ratings(state) if uses_routes else None
    predictions = routes.predictions if routes else {}
    score = _compute_score(state, routes)
    is_scorm = state.client_context.get("format") == "scorm" and state.log
    return LearnerProgress(
        updated_events=[
            {**stored, "guess": predictions[event_id]}
            for stored in state.log
            if (event_id := str(stored["id"])) in predictions
        ],
        has_pending_updates=len(predictions) == MAX_PREDICTIONS,
        complete=score is not None,
        score=score,
        origin=state.settings.origin,
        messages=_build_host_messages(state, routes) if routes and state.settings.origin else {},
        summary=_compact_log(state, routes) if is_scorm else None,
        interactions=build_interactions(state) if is_scorm else [],
    )


def _compute_score(state: State, routes: RouteRatings | None) -> int | None:
    if state.settings.check:
        grades = grade_answers(POST_QUESTIONS, get_submitted_answers(state, "after"))
        return 100 * sum(grades) // len(grades) if grades else None
    answer_count = len(routes.ratings.learner_ratings) if routes else 0
    has_enough_answers = answer_count >= (state.settings.questions or DEFAULT_REQUIRED_ANSWERS)
    return 100 if has_enough_answers or state.get_text(STORY_STEP_CONTROL) == STORY_END else None


def _build_host_messages(state: State, routes: RouteRatings) -> dict[str, object]:
    return {
        "answers": {
            "answers": build_comparisons(routes.environment, routes.ratings.learner_ratings),
            "code": build_class_code(state),
        },
        "model": {
            "weights": dict(zip(ROUTE_FEATURES, routes.estimate.weights, strict=True)),
            "count": len(routes.displayed_comparisons),
            "simulated": routes.shows_simulated,
            "trainer": "the lesson rule" if routes.environment.is_built_in else "the converged fit",
        },
    }


def _compact_log(state: State, routes: RouteRatings | None) -> list[StoredEvent]:
    """Return a shorter log with the same work. Only the undo history is omitted.

    Each rating list becomes one event. Other streams keep only their active events.
    """
    chat = get_chat_ratings(state)
    rating_lists = [*([routes.ratings] if routes else []), chat.initial, chat.blind, chat.repairs]
    events_by_stream: dict[object, list[StoredEvent]] = {}
    for stored in state.log:
        events_by_stream.setdefault(stored.get("on"), []).append(stored)
    # An id just after the stream's last keeps the order, and no Undo refers to it.
    compact_log = [
        ratings.build_resume_event(str(events[-1]["id"]).rstrip("_") + "_")
        for ratings in rating_lists
        if (events := events_by_stream.pop(ratings.stream, None))
    ]
    for stream, events in events_by_stream.items():
        # Drafts have no stream. In the other streams here, inactive events still have effects.
        if stream in (None, ASSESSMENT_STREAM, *ROUTE_STREAMS):
            compact_log += events
        else:
            active_ids = {event.id for event in state.get_active_events(str(stream))}
            compact_log += [stored for stored in events if stored["id"] in active_ids]
    return compact_log
