"""The policy page's text, checked against its numbers and against an independent solver."""

import json
import re
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from support.samples import ENVIRONMENT, simulate_ratings
from support.sections import get_view, make_answer_events, request_sections

from rater.core.gridworld.mdp import build_trajectory_weights
from rater.core.gridworld.rooms import ROOM
from rater.pages.policy.optimal_policy import BETAS, SLIDER_BETAS, get_room_mdp

SAMPLES_PATH = Path(__file__).parents[2] / "support/policy-runs.jsonl"
STORED_RUNS = list(map(json.loads, SAMPLES_PATH.read_bytes().splitlines()))


def compute_max_reward(weights, kl):
    """By duality, the minimum over beta of beta * (kl + log E exp(reward / beta))."""
    mdp = get_room_mdp(ROOM)
    rewards, truncation_reward = mdp.compute_rewards(build_trajectory_weights(weights))
    edges = np.full((len(mdp.outgoing), 4), -1)
    for state, transitions in enumerate(mdp.outgoing):
        edges[state, : len(transitions)] = transitions

    def compute_bound(log_beta):
        beta = np.exp(log_beta)
        values = np.r_[0, np.full(len(edges) - 1, truncation_reward / beta)]
        for _ in range(mdp.horizon):
            logits = mdp.reference_log_probs + np.array(rewards) / beta + values[mdp.next_states]
            values = np.r_[0, logsumexp(np.r_[logits, -np.inf][edges[1:]], axis=1)]
        return beta * (kl + values[mdp.start_indices[0]])

    return minimize_scalar(compute_bound, bounds=(-9, 9), options={"xatol": 0.02}).fun


def run_training(method, log, beta):
    """Return the view of a finished run with seed 1, and the controls that produce it."""
    controls = {f"{method}-run": 1, "leash": SLIDER_BETAS.index(beta)}
    return get_view(f"policy.training.{method}", log, controls=controls), controls


def get_true_rewards(view):
    return [reward for _, reward in view["chart"]["series"][1]["points"]]


@pytest.mark.parametrize("seed", range(9))
def test_status_and_explanation_match_the_metrics(seed):
    rng, method = Random(seed), ("ppo", "grpo", "dpo")[seed % 3]
    log = make_answer_events(simulate_ratings(15, rng, [rng.gauss(0, 1) for _ in range(3)]))
    run, controls = run_training(method, log, rng.choice(BETAS))
    optimum = get_view("policy.objective", log, controls=controls)
    reference_reward = get_view("policy.training.ppo", log)["reward"]["value"]
    optimal_reward, optimal_kl = optimum["reward"]["value"], optimum["kl"]["value"]
    reward, kl = run["reward"]["value"], run["kl"]["value"]
    gain = reward - reference_reward
    max_gain = (
        compute_max_reward([bar["value"] for bar in optimum["weights"]], kl) - reference_reward
    )
    if percentage := re.search(r"(\d+)% of the best", run["status"]):
        assert int(percentage[1]) == pytest.approx(100 * gain / max_gain, abs=1)
    elif "matches" in run["status"]:
        assert [reward, kl] == pytest.approx([optimal_reward, optimal_kl], abs=0.05)
    elif "earns less" in run["status"]:
        assert gain < 0
    else:
        assert "next to nothing to gain" in run["status"]
        assert max_gain < 0.01
    if run["explanation"]:
        comparison = f"earns {optimum['reward']['text']} with a drift of {optimum['kl']['text']}."
        assert comparison in run["explanation"]
        if method == "grpo":
            assert ("tighter" if kl < optimal_kl else "go further") in run["explanation"]
        else:
            assert re.search(
                "only by drifting|settle on a good habit|Try fresh", run["explanation"]
            )
    else:
        assert gain == pytest.approx(optimal_reward - reference_reward, rel=0.15, abs=0.3)
    frontier, *runs, _ = get_view("policy.frontier", log, controls=controls)["chart"]["series"]
    for kl, reward in (point for series in runs for point in series["points"]):
        assert reward <= np.interp(kl, *zip(*frontier["points"], strict=True)) + 1e-3


def test_run_at_the_largest_beta_is_reported_as_optimal():
    run, _ = run_training("ppo", [], 100)
    assert run["status"] == "Done. It matches the best possible policy for this leash."


def test_dpo_is_disabled_at_beta_zero():
    run, _ = run_training("dpo", [], 0)
    assert (run["is_disabled"], run["progress"], "needs a leash" in run["status"]) == (
        True,
        0,
        True,
    )


def test_run_is_deterministic_and_can_be_paused():
    frames = {}
    for _ in range(4):
        replies = [
            request_sections(["policy.training.ppo"], controls={"ppo-run": 1}, frames=frames)
            for _ in range(3)
        ]
        assert replies[0] == replies[1] == replies[2]
        frames = replies[0]["effects"]["frames"]
    run = replies[0]["views"]["policy.training.ppo"]
    controls = {"ppo-run": run["button_value"]}
    assert json.loads(run["button_value"]).keys() == {"seed", "frame", "checksum"}
    paused = get_view("policy.training.ppo", controls=controls)  # no frames, as after a reload
    assert (paused["status"], paused["reward"]) == ("Paused.", run["reward"])
    assert get_view("policy.training.ppo", controls=controls | {"leash": 0})["progress"] == 0


@pytest.mark.parametrize("sample", STORED_RUNS, ids=lambda sample: sample["name"])
def test_stored_runs_are_restored(sample):
    """The samples were written by the commits in their names. Never regenerate them."""
    view = get_view(sample["section"], sample["log"], sample["settings"])
    assert (view["status"], view["progress"]) == (sample["status"], sample["progress"])
    assert view["reward"]["value"] == pytest.approx(sample["reward"])
    assert view["button_value"] == sample["button_value"]


@pytest.mark.parametrize("text", ["-1", "1.5", "[1]", "{", '{"seed": 1, "frame": "x"}', "1 2 3"])
def test_invalid_run_control_means_untrained(text):
    assert (
        get_view("policy.training.ppo", controls={"ppo-run": text})["status"] == "Not trained yet."
    )


def test_entropy_bonus_changes_the_run_and_the_explanation_matches():
    runs = [
        get_view("policy.training.unconstrained_ppo", controls={"hacker-run": 1} | option)
        for option in ({"hacker-explore": True}, {"hacker-explore": False})
    ]
    assert runs[0]["reward"] != runs[1]["reward"]
    for run in runs:
        expected = "found the squeeze" if run["squeezes"]["value"] > 0.5 else "missed the squeeze"
        assert expected in run["explanation"]


def test_reward_hacking_is_reported_only_after_true_reward_falls():
    phrases = set()
    for index in range(len(BETAS)):
        view = get_view(
            "policy.reward_hacking", controls={"predict-gap": "falls", "gap-leash": index}
        )
        rewards, finding = get_true_rewards(view), view["finding"]
        assert len(rewards) == index + 1
        rise, fall = max(rewards) - rewards[0], max(rewards) - rewards[-1]
        if fall > 0.05:
            phrase = "This is reward hacking" if fall > 0.5 else "started to slip"
        else:
            phrase = "likes it more" if rise > 0.5 else "Drag the leash"
        assert phrase in finding["text"]
        assert finding["verdict"] == ("You called it." if fall > 0.5 else None)
        phrases.add(phrase)
    assert phrases >= {"Drag the leash", "likes it more", "This is reward hacking"}
    assert finding["verdict"]


@pytest.mark.parametrize("strategy", ["none", "feature", "hacks", "reference"])
def test_each_repair_is_described_from_its_result(strategy):
    controls = {"predict-gap": "falls", "repair": strategy}
    view = get_view("policy.reward_hacking.repair", controls=controls)
    rewards = get_true_rewards(view)
    assert re.search("hack stays|hack is rarer|fall is gone", view["text"])
    assert ("hack stays" in view["text"]) == (view["squeezes"]["value"] > 0.5)
    assert (
        ("fall is gone" in view["text"])
        == (rewards == sorted(rewards))
        == (strategy == "reference")
    )
    assert ("no evidence" in view["text"]) == (view["weights"][-1]["value"] == 0)


def test_the_page_uses_the_learners_own_reward():
    log = make_answer_events([(ENVIRONMENT.names[7], ENVIRONMENT.names[4], 1)])
    view = get_view("policy.objective", log)
    assert view["source"] == "The reward comes from your 1 answer."
    assert view["weights"][2]["value"] > 0
    assert "simulated" in get_view("policy.objective")["source"]
