"""Stored data must open in every later release. Add samples here, but never edit one.

support/version-1.json holds what each page of commit 089cad5 stored and then displayed, and
support/version-2.json the same for d63f765. tests/e2e/test_stored*.py open both in a browser.
"""

import json
from binascii import crc32

import pytest
from support.samples import ENVIRONMENT, LESSON, VERSION_2, make_room
from support.sections import request_sections

from rater.core.gridworld.rooms import HALL, ROOM
from rater.pages.common.route_environment import get_environment
from rater.site.config import parse_config, read_config
from rater.state.class_codes import decode_code
from rater.state.settings import parse_settings

CODE_1 = "R1-D8170-6DR5M-3RTTQ-BK9Z"
ANSWERS = [(12, 13, 1), (16, 15, 0.5), (3, 7, 0), (9, 12, 0)]
LOG_1 = """
{"v":1,"id":"0muk3a001-x","type":"resume","who":"you","code":"R1-D8170-6DR5M-3RTTQ-BK9Z",
 "edits":{},"learner":"x","simulated":10,"next":4}|
{"v":1,"id":"0muk3a002-x","type":"answer","who":"you","a":"SSSSEESEEEE","b":"EEEEEESSSSS",
 "next":5,"chose":0,"guess":0.4}|
{"v":1,"id":"0muk3a003-x","type":"skip","who":"you","a":"SSSSEESEEEE","b":"EEEEEESSSSS","next":6}|
{"v":1,"id":"0muk3a004-x","type":"flip","who":"you","of":"0muk3a002-x"}|
{"v":1,"id":"0muk3a005-x","type":"remove","who":"you","of":"r0"}|
{"v":1,"id":"0muk3a006-x","type":"reset","who":"you","next":0}|
{"v":1,"id":"0muk3a007-x","type":"undo","who":"you","of":"0muk3a006-x"}|
{"v":1,"id":"0muk3a008-x","type":"simulate","who":"sim","add":10}|
{"v":1,"id":"0muk3a009-x","type":"show","who":"you"}
"""
CONFIG_1 = """
version = 1
questions = 15
seed = 7
theme = "dark"
id = "week3"
origin = "https://school.example"
hide = ["nav", "quiz"]
room = ["#####", "#R..#", "#..B#", "#####"]
"""


def to_ratings(answers):
    return [(LESSON.moves[a], LESSON.moves[b], chose_a) for a, b, chose_a in answers]


def load_events(events):
    reply = request_sections(
        ["rate.model.weights", "rate.history.class_code", "rate.question"],
        [{**event, "log": "rate"} for event in events],
    )
    assert reply["effects"]["invalid_event_ids"] == []
    return reply


def test_version_1_code_decodes():
    assert decode_code(ENVIRONMENT, CODE_1).ratings == to_ratings(ANSWERS)


def test_version_1_log_migrates():
    log = [json.loads(text) for text in LOG_1.split("|")]
    reply = load_events(log)
    model_view, code_view, question_view = reply["views"].values()
    assert decode_code(ENVIRONMENT, code_view["code"]).ratings == to_ratings(
        [*ANSWERS[1:], (0, 4, 1)]
    )
    assert (model_view["count"], question_view["queue"]["start"]) == (4, 6)
    assert (
        load_events(log[:-1])["views"]["rate.model.weights"]["training_set_label"]
        == "20 simulated answers"
    )
    # The migrated events give the same views, and need no further migration.
    second_reply = load_events(reply["effects"]["updated_events"])
    assert (second_reply["views"], second_reply["effects"]["updated_events"]) == (
        reply["views"],
        [],
    )


def test_version_1_undo_does_not_cancel_resume_event():
    resume_event = json.loads(LOG_1.split("|")[0])
    undo = {"v": 1, "id": "0muk3a002-x", "type": "undo", "who": "you", "of": resume_event["id"]}
    assert load_events([resume_event, undo])["views"]["rate.model.weights"]["count"] == len(ANSWERS)


def test_version_1_config_parses():
    settings = parse_settings(parse_config(CONFIG_1, read_config(None)))
    assert settings.room == ("#####", "#R..#", "#..B#", "#####")
    assert (settings.seed, settings.questions, settings.theme) == (7, 15, "dark")
    assert (settings.id, settings.origin) == ("week3", "https://school.example")
    assert settings.hide == ["nav", "quiz"]


@pytest.mark.parametrize(
    ("room", "expected_crc"), [(ROOM, 1613002727), (HALL, 969454761), (make_room(12), 3547630372)]
)
def test_route_names_and_seeded_pairs_are_stable(room, expected_crc):
    environment = get_environment(room)
    pairs = [environment.get_seeded_pair(seed, i) for seed in (0, 7) for i in range(300)]
    questions = [tuple(map(environment.names.index, pair)) for pair in pairs]
    assert crc32(repr([environment.names, questions]).encode()) == expected_crc


def test_version_2_class_code_decodes():
    expected = VERSION_2["class_code"]
    decoded = decode_code(ENVIRONMENT, expected["code"])
    actual = decoded._asdict() | decoded.class_fields._asdict()
    actual |= {"code": expected["code"], "learner": decoded.learner_id}
    assert json.loads(json.dumps({name: actual[name] for name in expected})) == expected


def test_config_with_every_setting_of_d63f765_parses():
    actual = parse_config(VERSION_2["config"]["text"], read_config(None))
    assert actual.items() >= VERSION_2["config"]["settings"].items()
