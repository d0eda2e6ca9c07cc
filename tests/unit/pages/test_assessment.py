"""Tests the assessment's questions, navigation and score, and its part of the class code."""

import re
from itertools import permutations
from random import Random

import pytest
from support.samples import ENVIRONMENT, simulate_ratings
from support.sections import (
    get_view,
    make_answer_events,
    make_drafts,
    make_event,
    make_press,
    request_sections,
)
from support.story_steps import RATING_SECTIONS, SLIDER_CONTROLS, make_step_answer

from rater.core.chatbot.task import ReplyTask
from rater.pages.assessment.questions import MISCONCEPTIONS, POST_QUESTIONS, PRE_QUESTIONS, TOPICS
from rater.pages.story.navigation import STEPS, STEPS_WITH_ASSESSMENT
from rater.state.class_codes import OPTION_COUNT, QUESTION_COUNT, decode_code

ON = {"check": "on"}
HEDGE_PATTERN = r"\b(may|might|probably|likely|tends?|perhaps|sometimes|often|usually|can|could)\b"
STRATEGIES = {
    **{f"option {n + 1}": lambda text, index, n=n: index == n for n in range(OPTION_COUNT)},
    "longest": lambda text, _: len(text),
    "most words": lambda text, _: len(text.split()),
    "shortest": lambda text, _: -len(text),
    "most hedged": lambda text, _: len(re.findall(HEDGE_PATTERN, text)),
}


@pytest.mark.parametrize("questions", [PRE_QUESTIONS, POST_QUESTIONS], ids=["before", "after"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_guessing_strategies_score_at_most_two_even_with_favourable_ties(questions, strategy):
    score = 0
    for question in questions:
        priorities = [STRATEGIES[strategy](str(o.text), n) for n, o in enumerate(question.options)]
        score += priorities[question.correct_index] == max(priorities)
    assert score <= 2


def test_phases_are_parallel_and_the_option_order_is_stable():
    phases = [
        [[o.misconception for o in q.options] for q in phase]
        for phase in (PRE_QUESTIONS, POST_QUESTIONS)
    ]
    assert len(TOPICS) == QUESTION_COUNT
    for before, after in zip(*phases, strict=True):
        assert set(before) == set(after)
        assert len(set(before)) == OPTION_COUNT
        assert before.index(None) != after.index(None)
    assert {name for options in phases[0] for name in options} == {None, *MISCONCEPTIONS}
    assert [" ".join(name or "*" for options in phase for name in options) for phase in phases] == [
        "rules lookup * alone * stored watched narrow more feels meant * "
        "checked * lies taught neutral one-taste * live",
        "alone * rules lookup watched narrow stored * * meant more feels "
        "taught lies * checked live * neutral one-taste",
    ]


def complete_story(rng, settings=ON):
    """Return the log on arrival at each step. As in the shim, a control keeps only one draft."""
    log, logs_by_step = [], {}

    def set_control(name, text):
        log[:] = [e for e in log if e.get("name") != name] + make_drafts({name: text})

    while True:
        navigation = get_navigation(log, settings)
        step = navigation["step"]
        logs_by_step.setdefault(step, list(log))
        if not navigation["next_step"]:
            return logs_by_step
        if not navigation["is_blocked"]:
            if (phase := step.removesuffix("5")) != step:
                answers = [e["text"] for e in log if e.get("name", "").startswith(f"check-{phase}")]
                log.append(make_press("check", phase, "".join(answers)))
            set_control("story-step", navigation["next_step"])
        elif step in RATING_SECTIONS:
            log.append(make_step_answer(step, log, lambda *_: rng.choice([0, 1]), settings))
        elif step in SLIDER_CONTROLS:
            set_control(SLIDER_CONTROLS[step], 9)
        else:
            set_control(f"check-{step}", rng.randrange(OPTION_COUNT))


@pytest.fixture(scope="module")
def logs_by_step():
    return complete_story(Random(0))


def get_navigation(log, settings=ON):
    return get_view("story.navigation", log, settings)


def get_results(log):
    return get_view("assessment.grading.results", log, ON)


def get_effects(log, settings=ON, **client_context):
    return request_sections([], log, settings, client_context=client_context)["effects"]


def get_class_code(log, settings=ON):
    return get_view("rate.history.class_code", log, settings)["code"]


def test_step_sequence_with_and_without_the_assessment(logs_by_step):
    assert list(logs_by_step) == list(STEPS_WITH_ASSESSMENT)
    default_logs = complete_story(Random(0), {})
    assert list(default_logs) == list(STEPS)
    assert [get_effects(default_logs[step], {})["score"] for step in STEPS[-2:]] == [None, 100]
    log = default_logs["end"]
    assert get_view("story.chatbot.ending", log)["code"] == ""
    assert get_view("story.chatbot.ending", log, {"id": "7b"})["code"] == get_class_code(log, {})
    # Finishing the story with the assessment off does not skip the assessment once it is on.
    assert get_navigation(log)["step"] == "before1"
    assert get_effects(log)["complete"] is False


def test_submitted_answers_are_unreachable_and_immutable(logs_by_step):
    assert get_navigation(logs_by_step["teach"])["previous_step"] is None
    assert get_navigation(logs_by_step["marks"])["previous_step"] == "recap"
    log = logs_by_step["end"]
    assert not any(step[-1].isdigit() for step in get_navigation(log)["reachable_steps"])
    resubmissions = [make_press("check", phase, "33333") for phase in ("before", "after")]
    assert get_results(log + resubmissions) == get_results(log)


def test_results_are_hidden_until_submission(logs_by_step):
    log = logs_by_step["after5"] + make_drafts({"check-after5": 0, "story-step": "marks"})
    assert (get_navigation(log)["step"], get_results(log)) == ("after5", None)


@pytest.mark.parametrize(("answers", "score"), [("13021", 100), ("13000", 60), ("00100", 0)])
def test_second_phase_determines_completion_and_score(logs_by_step, answers, score):
    log = [{**e, "arg": answers} if e.get("button") == "after" else e for e in logs_by_step["end"]]
    assert (get_effects(log)["complete"], get_effects(log)["score"]) == (True, score)
    results = get_results(log)
    assert 20 * results["score"] == 20 * sum(q["is_correct"] for q in results["questions"]) == score
    route_log = make_answer_events(simulate_ratings(10, Random(0)))
    for effects in map(get_effects, (route_log, logs_by_step["after5"])):
        assert (effects["complete"], effects["score"]) == (False, None)
    assert get_effects(route_log, {})["score"] == 100


def test_class_code_has_all_answers_and_shared_link_only_replies(logs_by_step):
    log = logs_by_step["end"]
    ending = get_view("story.chatbot.ending", log, ON)
    decoded = decode_code(ENVIRONMENT, ending["code"])
    routes, replies = (
        [(e["a"], e["b"], e["chose"]) for e in log if e["on"] == on] for on in ("routes", "replies")
    )
    answers = [list(map(int, e["arg"])) for e in log if e["on"] == "check"]
    assert [decoded.ratings, *decoded.class_fields[1:]] == [routes, replies, *answers]
    assert len(ending["code"]) <= 48
    shared = decode_code(ReplyTask(), ending["link"].partition("?bot=")[2])
    assert (shared.ratings, shared.class_fields.before) == (replies, ())
    code = get_effects(log, {**ON, "origin": "https://a.example"})["messages"]["answers"]["code"]
    assert code == ending["code"] == get_class_code(log)
    assert get_view("rate.model.weights", settings={"answers": code})["count"] == len(routes)


def summarize_log(log):
    return sorted(get_effects(log, format="scorm")["summary"], key=lambda e: e["id"])


def test_scorm_summary_preserves_views_and_score(logs_by_step):
    log = logs_by_step["end"] + make_drafts({f"note{n}": "x" * 90 for n in range(40)})
    summary = summarize_log(log)
    for section in ("story.navigation", "story.chatbot.ending", "assessment.grading.results"):
        assert get_view(section, summary, ON) == get_view(section, log, ON)
    assert get_effects(summary)["score"] == get_effects(log)["score"]


@pytest.mark.parametrize("store", [list, summarize_log])
def test_latest_code_of_a_student_replaces_earlier_ones_in_any_order(store):
    def simulate_answers(count, seed):
        return make_answer_events(simulate_ratings(count, Random(seed)))

    log = simulate_answers(6, 0)
    codes = [get_class_code(log)]
    log = store([*log, make_event("routes", "flip", arg=log[-1]["id"])])
    codes.append(get_class_code(log))
    log = store([*log, make_event("routes", "reset"), *simulate_answers(3, 1)])
    codes.append(get_class_code(log))
    log += simulate_answers(1, 2)
    codes.append(get_class_code(store([*log, make_event("routes", "undo", arg=log[-1]["id"])])))
    all_codes = " ".join([*codes, get_class_code(simulate_answers(6, 0))])  # adds another student
    assert get_view("classroom.code_input", controls={"codes": all_codes})["studentCount"] == 2
    for count in (2, 3, 4):
        for order in permutations(codes[:count]):
            controls = {"codes": "\n".join(order)}
            [row] = get_view("classroom.assessment.gradebook", controls=controls)["rows"]
            assert codes[count - 1].replace("-", "").endswith(row["label"][1:])
