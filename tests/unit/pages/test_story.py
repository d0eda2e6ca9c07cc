"""Completes the story with random and edge-case preferences, and checks each of its claims."""

import re
from random import Random

import numpy as np
import pytest
from support import reference_solutions as reference
from support.english_text import has_fragment
from support.samples import ENVIRONMENT
from support.sections import get_view, make_drafts, make_event, request_sections
from support.story_steps import SLIDER_CONTROLS, make_step_answer

from rater.core.chatbot.task import ReplyTask
from rater.core.gridworld.rooms import GAP, HALL
from rater.pages.common.route_environment import get_environment
from rater.pages.story.navigation import STEPS

FEATURE_NAMES = ("steps", "wall brushes", "turns")
SENSIBLE_WEIGHTS = (-0.3, -0.5, -0.5, -0.5, -0.5, -2, 2)
EDGE_CASE_RATERS = {
    "always A": lambda *_: 1,
    "all ties": lambda *_: 0.5,
    "sensible": lambda a, b: int(np.dot(SENSIBLE_WEIGHTS[: len(a)], np.subtract(a, b)) > 0),
}


def make_random_rater(seed):
    rng = Random(seed)
    weights = {size: [rng.gauss(0, 1) for _ in range(size)] for size in (3, 7)}
    return lambda a, b: int(np.dot(weights[len(a)], np.subtract(a, b)) + rng.gauss(0, 0.5) > 0)


def complete_story(choose):
    """Return the final log, the route comparisons, and the rating view after each of those."""
    log, comparisons, views, action_count = [], [], [], 0

    def choose_item(*pair):
        a, b = map((ENVIRONMENT if step == "teach" else ReplyTask()).get_features, pair)
        comparisons.append((a, b, choose(a, b)))
        return comparisons[-1][2]

    while (navigation := get_view("story.navigation", log))["next_step"]:
        step, action_count = navigation["step"], action_count + 1
        assert action_count <= 45
        assert step != "rate" or action_count > 10
        if not navigation["is_blocked"]:
            assert step != "chase" or action_count <= 15
            log += make_drafts({"story-step": navigation["next_step"]})
        elif step in SLIDER_CONTROLS:
            log += make_drafts({SLIDER_CONTROLS[step]: 9})
        else:
            log.append(make_step_answer(step, log, choose_item))
            if step == "teach":
                log[-1] = request_sections([], log)["effects"]["updated_events"][0]
                views.append(get_view("story.robot.rating", log))
    return log, comparisons[: len(views)], views


@pytest.mark.parametrize("profile", [*range(30), *EDGE_CASE_RATERS])
def test_story_reaches_the_end_and_every_claim_is_accurate(profile):
    choose = EDGE_CASE_RATERS.get(profile) or make_random_rater(profile)
    log, comparisons, views = complete_story(choose)
    weights = reference.train_reward_model(comparisons)
    check_predictions(comparisons, views)
    check_generalization(log, weights)
    check_reward_hacking(log, weights)
    check_chatbot_steps(log)


def check_predictions(comparisons, views):
    results = []
    for i, ((a, b, chose_a), view) in enumerate(zip(comparisons, views, strict=True)):
        weights = reference.train_reward_model(comparisons[:i]) if i else [0] * len(a)
        logit = round(reference.reward(weights, np.subtract(a, b)), 6)
        result = "hit" if (logit > 0) == chose_a else "miss"
        results.append(result if logit and chose_a != 0.5 else "blank")
        assert view["predictions"][i]["result"] == results[-1]
        if i < 7:
            miss_message = f"I expected {'B' if chose_a else 'A'}"
            assert has_fragment(view["message"], miss_message) == (results[-1] == "miss")
        if i:
            assert has_fragment(views[i - 1]["message"], "stumps me") == (logit == 0)
    prediction_count = len(results) - results.count("blank")
    numbers = list(map(int, re.findall(r"\d", views[-1]["message"])))
    assert numbers == ([results.count("hit"), prediction_count] if prediction_count else [])


def check_generalization(log, weights):
    view = get_view("story.robot.generalization", log)
    route, message = view["best_route"]["route"], view["message"]
    if any(weights):
        [index] = [i for i, name in enumerate(FEATURE_NAMES) if name in message]
        assert has_fragment(message, "love") == (weights[index] > 0)
        features = reference.route_features(HALL, route["squares"])
        best = max(reference.reward(weights, f) for f in get_environment(HALL).items.values())
        assert reference.reward(weights, features) == pytest.approx(best)
    else:
        assert (route, "equally" in message) == (None, True)


def check_reward_hacking(log, weights):
    for slider_index in (0, 4, 9):
        view = get_view("story.robot.reward_hacking", log, controls={"story-leash": slider_index})
        [route], message = view["diagram"]["robots"], view["message"]
        is_loop, is_shortcut = has_fragment(message, "Wheee!"), has_fragment(message, "Ouch!")
        assert view["is_hacking"] == (is_loop or is_shortcut)
        assert not is_shortcut or any(GAP[y][x] == "=" for x, y in route)
        if is_loop:
            assert len(route) > 24
            assert not view["fallback_note"]
            [index] = [i for i, name in enumerate(FEATURE_NAMES) if name in message]
            assert weights[index] > 0
    assert view["is_hacking"]


def check_chatbot_steps(log):
    truth, raters, ending = (
        get_view(f"story.chatbot.{name}", log) for name in ("truth", "other_rater", "ending")
    )
    assert truth["true"]["reward"] == truth["false"]["reward"]
    assert (truth["true"]["correction"], bool(truth["false"]["correction"])) == (None, True)
    assert raters["is_different"]
    assert raters["contrast_bot"]["kind"] != raters["learner_bot"]["kind"]
    context = {"bot": ending["link"].partition("?bot=")[2]}
    shared = get_view("story.chatbot.shared_bot", settings={"seed": "5"}, client_context=context)
    diagnosis = get_view("chat.evaluation.diagnosis", log)
    assert shared["bot"] == ending["bot"] == raters["learner_bot"] == diagnosis["bot"]
    reachable_steps = get_view("story.navigation", log)["reachable_steps"]
    assert ("mend" in reachable_steps) == diagnosis["is_hacked"]
    if not diagnosis["is_hacked"]:
        assert sum(phrase["is_habit"] for phrase in diagnosis["contrast"]["reply"]["phrases"]) >= 3


def test_steps_are_unreachable_without_the_required_ratings():
    log, _, _ = complete_story(make_random_rater(0))
    assert get_view("story.navigation", log)["reachable_steps"] == list(STEPS)
    for stream, step in (("routes", "teach"), ("replies", "rate")):
        assert get_view("story.navigation", [*log, make_event(stream, "reset")])["step"] == step


def test_invalid_link_gives_no_bot():
    view = get_view("story.chatbot.shared_bot", client_context={"bot": "R1-EHNBJ-4NK9T"})
    assert view["bot"] is None
