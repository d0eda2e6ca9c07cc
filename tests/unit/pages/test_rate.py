"""The views of the rate page, for fixed event logs."""

from random import Random

import pytest
from support import reference_solutions as naive
from support.samples import ENVIRONMENT, LESSON, compute_cosine, make_room, simulate_ratings
from support.sections import get_view, make_answer_events, make_event, make_press, request_sections

from rater import TRUE_TASTE, fit
from rater.core.task import build_comparisons
from rater.pages.common.route_environment import get_environment
from rater.state.class_codes import encode_code
from rater.state.room_format import format_room

ANSWERS = simulate_ratings(6, Random(0))
LOG = make_answer_events(ANSWERS)
ROUTE_A, ROUTE_B = LESSON.moves[0], LESSON.moves[4]


def get_model(log=(), settings=()):
    return get_view("rate.model.weights", log, settings)


def get_weights(log, settings=()):
    return [bar["value"] for bar in get_model(log, settings)["weights"]]


def compute_expected_weights(ratings):
    return pytest.approx(naive.train_reward_model(build_comparisons(ENVIRONMENT, ratings)))


def get_change_text(log, settings=()):
    return get_view("rate.question", log, settings)["change"]


def make_undo(event):
    return make_event(event["on"], "undo", arg=event["id"])


def test_untrained_model_picks_no_route():
    assert get_model()["pick"]["route"] is None
    assert get_model(make_answer_events([(ROUTE_A, ROUTE_B, 0.5)]))["pick"]["route"] is None


def test_skip_flip_remove_and_undo():
    a, b, chose_a = ANSWERS[1]
    flip = make_event("routes", "flip", arg=LOG[1]["id"])
    removal = make_event("routes", "remove", arg=LOG[0]["id"])
    log = [*LOG, flip, removal, make_event("routes", "skip", a=ROUTE_A, b=ROUTE_B)]
    assert get_weights(log) == compute_expected_weights([(a, b, 1 - chose_a), *ANSWERS[2:]])
    assert get_weights([*log, make_undo(flip)]) == compute_expected_weights(ANSWERS[1:])


def test_simulated_answers_are_a_separate_list():
    log = [*LOG, make_press("simulated", "simulate", "10"), make_event("simulated", "reset")]
    assert [get_model(log[:n])["count"] for n in (6, 7, 8)] == [6, 10, 0]
    assert get_weights([*log, make_press("back", "show")]) == compute_expected_weights(ANSWERS)


@pytest.mark.parametrize("history_length", range(5))
@pytest.mark.parametrize("action", ["simulate", "reset", "answer"])
def test_undo_restores_the_displayed_list(history_length, action):
    history = [
        *make_answer_events(ANSWERS[:1]),
        make_press("simulated", "simulate", "10"),
        make_press("back", "show"),
        make_press("simulated", "simulate", "10"),
    ][:history_length]
    last_event = {
        "simulate": make_press("simulated", "simulate", "10"),
        "reset": make_event(get_view("rate.question", history)["stream"], "reset"),
        "answer": make_answer_events(ANSWERS[1:2])[0],
    }[action]
    undone_log = [*history, last_event, make_undo(last_event)]
    assert get_model(undone_log) == get_model(history)
    before, after = (get_view("rate.question", log) for log in (history, undone_log))
    assert after["stream"] == before["stream"]


@pytest.mark.parametrize(
    "section",
    ["rate.history.export", "rate.gradient_step", "rate.history", "rate.history.class_code"],
)
def test_simulated_answers_do_not_affect_learner_sections(section):
    log = [*LOG, make_press("simulated", "simulate", "150")]
    assert get_view(section, log) == get_view(section, LOG)


def test_ineffective_events_are_reported_as_such():
    assert get_change_text([make_event("routes", "reset")]) == "There were no answers to clear."
    assert "cleared" in get_change_text([*LOG, make_event("routes", "reset")])
    full, redundant = (make_press("simulated", "simulate", count) for count in ("150", "10"))
    assert "no difference" in get_change_text([full, redundant, make_undo(redundant)])
    assert "Undone" in get_change_text([full, make_undo(full)])


def test_predictions_precede_training():
    first, _, third = request_sections(["rate.question"], LOG[:3])["effects"]["updated_events"]
    before = naive.train_reward_model(build_comparisons(ENVIRONMENT, ANSWERS[:2]))
    expected = naive.prob_prefers_a(before, *build_comparisons(ENVIRONMENT, ANSWERS)[2][:2])
    assert first == {**LOG[0], "guess": 0.5}
    assert third["guess"] == pytest.approx(expected, abs=1e-6)
    reply = request_sections(
        ["rate.model.weights"],
        make_answer_events([(ROUTE_A, ROUTE_B, c) for c in (1, 1, 0, 0.5)], guess=0.9),
    )
    assert reply["effects"]["updated_events"] == []
    assert (
        reply["views"]["rate.model.weights"]["prediction_accuracy"]
        == "It guessed 2 of 3 clicks in advance."
    )


def test_feedback_and_gradient_step_describe_the_last_answer():
    two_turn_route = next(
        name for name, features in ENVIRONMENT.items.items() if features == (11, 8, 2)
    )
    log = make_answer_events([(ROUTE_B, two_turn_route, 1)])
    assert get_change_text(log).startswith(
        "You chose 1 fewer turn. The robot now likes turns less."
    )
    calculation = get_view("rate.gradient_step", log)["calculation"]
    assert calculation["error"] == "1 − 0.500 = 0.500"
    assert calculation["rows"][2]["update"] == "0.01 × 0.500 × −1 = −0.0050"
    duplicates = [name for name, features in ENVIRONMENT.items.items() if features == (11, 9, 3)]
    assert "cannot tell them apart" in get_change_text(make_answer_events([(*duplicates[:2], 1)]))


def test_consistent_preference_for_fewer_turns_is_learned():
    clicks = [
        (*ENVIRONMENT.get_seeded_pair(0, n), int(side == "A"))
        for n, side in enumerate("AABAABAAAABAABB")
    ]
    assert get_change_text(make_answer_events(clicks[:1])).startswith(
        "You chose 2 more steps, 1 more wall brush and 1 fewer turn. The robot cannot tell yet"
    )
    model = get_model(make_answer_events(clicks))
    assert (model["weights"][2]["text"], model["weights"][2]["note"]) == ("−2.48", "fairly sure")
    assert "turns" in model["weight_summary"].partition("avoid")[2]


def test_wall_weight_is_not_significant_after_ten_answers():
    bar = get_model([make_press("simulated", "simulate", "10")])["weights"][1]
    assert (bar["text"], bar["note"]) == ("+0.96", "could go either way")


def test_feedback_reveals_no_hidden_panel():
    without_pick = get_change_text(LOG[:1], {"hide": "pick"})
    assert get_change_text(LOG[:1]) == f"{without_pick} It has a new pick."
    assert "pick" not in without_pick
    assert get_change_text(LOG[:1], {"hide": "weights"}) == "Answer noted."


def test_equal_lengths_leave_the_length_weight_at_zero():
    assert get_view("rate.experiments.equal_length") is None
    view = get_view("rate.experiments.equal_length", controls={"predict-equal": "zero"})
    length = view["weights"][0]
    assert (length["value"], length["note"]) == (0.0, "no evidence yet")


def test_shortest_route_in_the_gap_room_uses_the_squeeze():
    assert len(get_model(settings={"room": "gap"})["pick"]["reference_route"]["squares"]) == 1 + 8


def test_exports_contain_the_answers():
    export, namespace = get_view("rate.history.export", LOG), {}
    exec(export["python"], namespace)
    assert tuple(namespace["comparisons"]) == build_comparisons(ENVIRONMENT, ANSWERS)
    assert export["csv"].splitlines()[1] == f"13,10,4,11,9,5,{ANSWERS[0][2]:g},learner"


def test_prepared_answers_train_but_are_not_the_learners():
    settings = {"answers": encode_code(ENVIRONMENT, 0, "teacher", ANSWERS), "questions": "2"}
    assert get_model([], settings)["count"] == 6
    assert get_view("rate.history.class_code", [], settings)["code"] == ""
    pairs = get_view("rate.question", [], settings)["queue"]["pairs"]
    assert pairs == [list(ENVIRONMENT.get_seeded_pair(0, n)) for n in (6, 7)]
    assert get_view("rate.question", LOG[:2], settings)["is_finished"]


def test_compacted_log_restores_the_same_state():
    settings = {"answers": encode_code(ENVIRONMENT, 0, "teacher", ANSWERS[:3])}
    log = [*LOG, make_press("scores", "fit", "100"), make_press("simulated", "simulate", "10")]
    log += [make_event("routes", "flip", arg="p0"), make_event("routes", "remove", arg="p2")]
    sections = ["rate.history.class_code", "rate.history.export"]
    sections += ["scores.training.fitting", "rate.experiments.ten_answers"]
    before = request_sections(
        sections, log, settings, {"predict-ten": "no"}, client_context={"format": "scorm"}
    )
    summary = sorted(before["effects"]["summary"], key=lambda event: event["id"])
    assert request_sections(sections, summary, settings)["views"] == before["views"]
    assert get_weights(summary, settings) == get_weights(log, settings)


def test_invalid_events_are_reported_and_skipped():
    invalid_events = [
        make_event("routes", "answer", a="NN", b=[], chose=1),
        make_event("routes", "explode"),
        make_event("routes", "answer", a="NN", b=ROUTE_B, chose=1),
    ]
    reply = request_sections(["rate.model.weights"], [*LOG, *invalid_events])
    assert reply["effects"]["invalid_event_ids"] == [event["id"] for event in invalid_events]
    assert reply["views"]["rate.model.weights"]["count"] == 6


def test_custom_room_recovers_true_weights_by_maximum_likelihood():
    room = make_room()
    weights = get_weights([make_press("simulated", "simulate", "150")], {"room": format_room(room)})
    assert weights == fit(get_environment(room).simulated_comparisons).weights
    assert compute_cosine(weights, TRUE_TASTE) > 0.95
