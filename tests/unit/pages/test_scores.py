"""The scores page, and the gradient steps behind it."""

import json
import math

import pytest
from support.sections import make_event, make_press, request_sections

from rater.core.reward_model.score_descent import (
    LEARNING_RATE,
    compute_loss_gradient,
    take_policy_gradient_step,
)

SECTIONS = ["scores.training.fitting", "scores.training.policy_gradient", "scores.editor"]
STEP, HUNDRED_STEPS, UPDATE = ("fit", "1"), ("fit", "100"), ("policy", "1")


def apply_actions(*actions):
    """Apply (action, arg) pairs, and return the views of all the page's sections, merged."""
    log = [
        make_event("scores", action, arg=arg)
        if action in ("flip", "remove")
        else make_press("scores", action, json.dumps(arg) if isinstance(arg, dict) else arg)
        for action, arg in actions
    ]
    views = request_sections(SECTIONS, log)["views"]
    return {name: value for view in views.values() for name, value in view.items()}


def make_judgment(winner, loser):
    return "judge", {"winner": winner, "loser": loser}


def get_probabilities(view):
    return [bar["value"] for bar in view["probabilities"]]


def get_scores(view, field="groups"):
    return [[bar["value"] for bar in group["bars"]] for group in view[field]]


def test_steps_match_the_worked_example():
    history = [get_scores(apply_actions(*[STEP] * n))[0] for n in (1, 2, 3)]
    expected = [[0, 0.5, 0], [0, 0.8775, 0.0612], [0, 1.1777, 0.1503]]
    assert [[round(score, 4) for score in row] for row in history] == expected
    policy = apply_actions(STEP, STEP, STEP, ("policy", "1"))["probabilities"]
    assert [round(bar["value"], 4) for bar in policy] == [0.2596, 0.4605, 0.2799]
    assert get_scores(apply_actions(STEP, STEP, ("fit", "-1"))) == [history[0]]


def test_score_of_an_unbeaten_response_diverges():
    runs = [apply_actions(*[HUNDRED_STEPS] * n) for n in (1, 10)]
    assert [round(get_scores(view)[0][1], 2) for view in runs] == [6.17, 10.65]
    assert "B never loses" in runs[0]["note"]


def test_the_gradient_matches_finite_differences():
    judgments, point = [(1, 0), (1, 2), (2, 0), (0, 1)], [0.3, -8.0, 2.5]

    def compute_loss(k, shift):
        shifted = [score + shift * (i == k) for i, score in enumerate(point)]
        return sum(
            math.log1p(math.exp(shifted[loser] - shifted[winner])) for winner, loser in judgments
        )

    assert compute_loss_gradient(point, judgments) == pytest.approx(
        [(compute_loss(k, 1e-5) - compute_loss(k, -1e-5)) / 2e-5 for k in range(3)], abs=1e-7
    )


def test_later_updates_follow_the_gradient_of_the_expected_score():
    logits, rewards = [0.4, -1.0, 2.0], [0.0, 9.3, 4.1]

    def compute_expected_reward(k, shift):
        weights = [math.exp(logit + shift * (i == k)) for i, logit in enumerate(logits)]
        return sum(weight * reward for weight, reward in zip(weights, rewards, strict=True)) / sum(
            weights
        )

    derivatives = [
        (compute_expected_reward(k, 1e-5) - compute_expected_reward(k, -1e-5)) / 2e-5
        for k in range(3)
    ]
    assert take_policy_gradient_step(logits, rewards) == pytest.approx(
        [
            logit + LEARNING_RATE * derivative
            for logit, derivative in zip(logits, derivatives, strict=True)
        ]
    )


@pytest.mark.parametrize("hundreds", [0, 5, 50])
def test_best_response_stays_the_most_probable(hundreds):
    for updates in (1, 2, 3, 10, 200):
        a, b, c = get_probabilities(
            apply_actions(*[HUNDRED_STEPS] * hundreds, STEP, STEP, STEP, *[UPDATE] * updates)
        )
        assert b > max(a, c)


def test_policy_update_uses_the_scores_at_the_time_of_the_press():
    assert get_probabilities(apply_actions(STEP, UPDATE, HUNDRED_STEPS)) == get_probabilities(
        apply_actions(STEP, UPDATE)
    )
    assert apply_actions(UPDATE, UPDATE, STEP)["update_count"] == "0 updates"
    assert get_probabilities(
        apply_actions(STEP, UPDATE, UPDATE, ("policy", "-1"))
    ) == get_probabilities(apply_actions(STEP, UPDATE))


def test_a_cycle_is_a_tie():
    view = apply_actions(("flip", "1"), HUNDRED_STEPS)
    assert get_scores(view) == get_scores(view, "fitted_groups") == [[0, 0, 0]]
    assert "tie" in view["note"]


def test_unconnected_groups_are_not_ranked():
    view = apply_actions(
        ("remove", "2"), ("remove", "3"), ("add-response", ""), make_judgment("C", "D"), STEP
    )
    assert get_scores(view) == [[0, 0.25], [0, -0.25]]
    assert not view["is_connected"]


def test_steps_do_not_oscillate_with_many_judgments():
    judgments = [make_judgment("B", "C"), make_judgment("C", "B")] * 8
    view = apply_actions(("flip", "1"), *judgments, HUNDRED_STEPS)
    assert get_scores(view)[0] == pytest.approx([0, 0, 0], abs=1e-3)


def test_judgments_stored_as_comma_separated_text_still_apply():
    assert (
        apply_actions(("judge", "A,C"), STEP)["groups"]
        == apply_actions(make_judgment("A", "C"), STEP)["groups"]
    )
    assert apply_actions(("judge", "A,C"))["judgments"][-1]["text"] == "A beats C"


@pytest.mark.parametrize(
    "arg", ["", "A,A", "A,E", "[1]", {"winner": "A"}, {"winner": [], "loser": 1}]
)
def test_invalid_judgments_are_ignored(arg):
    assert apply_actions(("judge", arg)) == apply_actions()
