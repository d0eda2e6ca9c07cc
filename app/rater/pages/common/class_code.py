"""Builds the learner's class code from route ratings, reply ratings and assessment answers."""

from rater.pages.assessment.grading import ASSESSMENT_STREAM, get_submitted_answers
from rater.pages.common.ratings import (
    REPLIES_STREAM,
    ROUTES_STREAM,
    get_chat_ratings,
    get_route_ratings,
)
from rater.state.class_codes import ClassCodeFields, encode_code, replace_name
from rater.state.ratings import count_revisions, get_learner_id
from rater.state.reducer import State

NAME_CONTROL = "pupil-name"


def build_class_code(state: State) -> str:
    """Return the anonymous code, for hosts and LMSs. It is empty until something is rated."""
    routes = get_route_ratings(state).ratings
    replies = get_chat_ratings(state).initial.learner_ratings
    if not routes.learner_ratings and not replies:
        return ""
    fields = ClassCodeFields(
        count_revisions(state, ROUTES_STREAM, REPLIES_STREAM, ASSESSMENT_STREAM),
        replies,
        get_submitted_answers(state, "before"),
        get_submitted_answers(state, "after"),
    )
    return encode_code(
        routes.task, routes.seed, get_learner_id(state), routes.learner_ratings, fields
    )


def build_named_code(state: State) -> str:
    """Return the code that the learner copies, which includes the name if one was typed."""
    code = build_class_code(state)
    return code and replace_name(code, " ".join(state.get_text(NAME_CONTROL).split()))
