"""The effects for the SCORM store: the grade, the interactions and the compact log."""

from random import Random

import pytest
from support.samples import simulate_ratings
from support.sections import (
    make_answer_events,
    make_drafts,
    make_event,
    make_press,
    request_sections,
)


def get_effects(log, **settings):
    return request_sections([], log, settings, client_context={"format": "scorm"})["effects"]


def test_the_assessment_is_graded_and_reported_on_submission():
    log = [
        make_press("check", "before", "20000"),
        *make_answer_events(simulate_ratings(3, Random(0))),
    ]
    initial_effects = get_effects(log, check="on")
    effects = get_effects([*log, make_press("check", "after", "13000")], check="on")
    assert (initial_effects["score"], effects["complete"], effects["score"]) == (None, True, 60)
    ids = [f"check-{phase}-{number}" for phase in ("before", "after") for number in range(1, 6)]
    for interactions in (initial_effects["interactions"], effects["interactions"]):
        assert [interaction["id"] for interaction in interactions] == [*ids, "class-code-1"]
    fields = ("student_response", "correct_responses.0.pattern", "result")
    assert [tuple(map(answer.get, fields)) for answer in effects["interactions"][5:]][:5] == [
        ("b", "b", "correct"),
        ("d", "d", "correct"),
        ("a", "a", "correct"),
        ("a", "c", "wrong"),
        ("a", "b", "wrong"),
    ]
    assert "result" not in effects["interactions"][-1]  # preferences are not graded


@pytest.mark.parametrize("seed", range(10))
def test_the_compact_log_keeps_every_active_event_and_draft(seed):
    rng = Random(seed)
    log = make_drafts({f"note{index}": "x" * 90 for index in range(40)})
    expected = {"drafts": list(log), "scores": [], "feel": []}
    for _ in range(300):
        stream, sample = rng.choice(["scores", "feel"]), rng.random()
        if sample < 0.01:
            log.append(make_event(stream, "reset"))
            expected[stream] = []
        elif sample < 0.1 and expected[stream]:
            log.append(make_event(stream, "undo", arg=expected[stream].pop()["id"]))
        else:
            log.append(make_press(stream, "fit", "1"))
            expected[stream].append(log[-1])
    assert {stored["id"]: stored for stored in get_effects(log)["summary"]} == {
        stored["id"]: stored for events in expected.values() for stored in events
    }
