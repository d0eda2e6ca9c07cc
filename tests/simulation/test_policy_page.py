"""Policy page tests that need several complete training runs."""

from random import Random

import pytest
from support.samples import simulate_ratings
from support.sections import get_view, make_answer_events

from rater.pages.policy.optimal_policy import SLIDER_BETAS


def test_offline_dpo_underperforms_when_turns_are_rewarded():
    log = make_answer_events(simulate_ratings(15, Random(0), (0, 0, 9)))
    controls = {"leash": SLIDER_BETAS.index(0.5), "ppo-run": 1, "dpo-run": 1}
    optimum, ppo, offline = (
        get_view(f"policy.{section}", log, controls=controls)
        for section in ("objective", "training.ppo", "training.dpo")
    )
    on_policy = get_view("policy.training.dpo", log, controls=controls | {"dpo-fresh": True})
    assert "turns" in optimum["detour_note"]
    assert ppo["reward"]["value"] == pytest.approx(optimum["reward"]["value"], rel=0.05)
    assert "Try fresh pairs" in offline["explanation"]
    assert on_policy["reward"]["value"] > offline["reward"]["value"] + 10
