import json
from pathlib import Path

import pytest
from support.sections import make_event, request_sections

from rater.core.chatbot.task import ReplyTask
from rater.state.ratings import RatingList
from rater.state.reducer import State
from rater.state.settings import parse_settings

# tests/js/reducer.test.js runs the same cases against the JavaScript reducer.
CASES_PATH = Path(__file__).parents[2] / "js" / "reducer_cases.jsonl"
CASES = [json.loads(line) for line in CASES_PATH.read_text(encoding="utf-8").splitlines()]
SETTINGS = parse_settings({})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reducer_matches_shared_case(case):
    state = State(SETTINGS, case["log"])
    assert state.invalid_event_ids == ()
    for stream, expected_ids in case["active"].items():
        assert [event.id for event in state.get_active_events(stream)] == expected_ids
    assert {name: state.get_text(name, "unset") for name in case["drafts"]} == case["drafts"]


@pytest.mark.parametrize("stream", ["routes", "replies", "blind-", "repairs-"])
def test_answer_with_unknown_item_is_reported_once_without_mutating_state(stream):
    event = make_event(stream, "answer", a="unknown", b="unknown", chose=1)
    state = State(SETTINGS, [event])
    assert RatingList(state, stream, ReplyTask()).invalid_event_ids == [event["id"]]
    assert state.invalid_event_ids == ()
    response = request_sections([], [event], client_context={"format": "scorm"})
    assert response["effects"]["invalid_event_ids"] == [event["id"]]
