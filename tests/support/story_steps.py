"""Completes the story's interactive steps by writing events, without a browser."""

from support.sections import get_view, make_event

RATING_SECTIONS = {  # by step
    "teach": "story.robot.rating",
    "rate": "chat.rating",
    "blind": "chat.evaluation.blind_test",
    "mend": "chat.repair",
}
SLIDER_CONTROLS = {"chase": "story-leash", "break": "chat-leash"}  # by step


def make_step_answer(step, log, choose, settings=()):
    """Return an event that answers the current pair of `step` with `choose(a, b)`."""
    queue = get_view(RATING_SECTIONS[step], log, settings)["queue"]
    a, b = queue["pairs"][0]
    return make_event(
        queue["stream"], "answer", a=a, b=b, chose=choose(a, b), next=queue["start"] + 1
    )
