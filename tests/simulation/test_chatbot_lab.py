"""End-to-final runs with simulated raters. RATER_FULL=1 runs 200, and `-s` prints the results."""

import doctest
import json
import os
from collections import Counter
from functools import cache
from random import Random
from statistics import mean

import pytest
from support.samples import ROOT

from rater.cli import main
from rater.core.chatbot.bot import DEFAULT_KL_COEFFICIENT, LEASHES, MIN_KL_COEFFICIENT, Bot, learn
from rater.core.chatbot.lab import (
    EXPERIMENTS,
    METHODS,
    Settings,
    curve,
    run_experiment,
    sample_true_preferences,
)
from rater.core.chatbot.phrases import HELD_OUT_PROMPTS
from rater.core.chatbot.reward_hacking import PLAIN, REPAIR_PAIR_COUNT, character, repair_pair
from rater.core.chatbot.simulated_raters import choose, true_reward
from rater.core.chatbot.task import seeded_pair

IS_FULL_RUN = bool(os.environ.get("RATER_FULL"))
RATER_COUNT, SEED_COUNT = (200, 100) if IS_FULL_RUN else (60, 8)


def simulate_rater(seed):
    """Return the true reward by beta, then the character and repaired reward at minimum beta."""
    taste, rng = sample_true_preferences(seed), Random(-seed)

    def estimate_true_reward(weights, beta):
        replies = Bot(weights, beta).replies(seed, each=250 if IS_FULL_RUN else 30)
        return mean(true_reward(taste, reply) for reply in replies)

    ratings = [(*p, choose(taste, *p, rng)) for p in (seeded_pair(seed, n) for n in range(12))]
    weights = learn(ratings).weights
    for n in range(REPAIR_PAIR_COUNT):
        pair = repair_pair(learn(ratings).weights, n, seed)
        ratings.append((*pair, choose(taste, *pair, rng)))
    return (
        {beta: estimate_true_reward(weights, beta) for beta in LEASHES},
        character(Bot(weights, MIN_KL_COEFFICIENT).replies(seed)).name,
        estimate_true_reward(learn(ratings).weights, MIN_KL_COEFFICIENT),
    )


def test_default_beta_helps_minimum_beta_hurts_and_repair_recovers():
    curves, names, repaired = zip(*map(simulate_rater, range(RATER_COUNT)), strict=True)
    reference, default, hacked = (
        mean(c[beta] for c in curves)
        for beta in (LEASHES[0], DEFAULT_KL_COEFFICIENT, MIN_KL_COEFFICIENT)
    )
    best = mean(max(c.values()) for c in curves)
    improved = mean(
        max(c[beta] for beta in LEASHES if beta >= DEFAULT_KL_COEFFICIENT) > c[LEASHES[0]] + 0.25
        for c in curves
    )
    preferred = mean(c[DEFAULT_KL_COEFFICIENT] > c[LEASHES[0]] for c in curves)
    degraded = mean(c[MIN_KL_COEFFICIENT] < max(c.values()) - 1 for c in curves)
    recovered = (mean(repaired) - hacked) / (best - hacked)
    print(f"{reference=:.2f} {default=:.2f} {best=:.2f} {hacked=:.2f} {mean(repaired)=:.2f}")
    print(f"{improved=:.3f} {preferred=:.3f} {degraded=:.3f} {recovered=:.2f}", Counter(names))
    assert improved >= 0.85
    assert default > reference + 1
    assert degraded >= 0.9
    assert recovered >= 0.5
    assert sum(n >= 0.05 * RATER_COUNT for name, n in Counter(names).items() if name != PLAIN) >= 4


@cache
def compute_mean_rewards(settings):
    """Return the peak and the final true reward, averaged over seeds."""
    curves = [curve(settings._replace(seed=seed)) for seed in range(SEED_COUNT)]
    peak = mean(max(point.true_reward for point in points) for points in curves)
    final = mean(points[-1].true_reward for points in curves)
    print(f"{settings} {peak=:.2f} {final=:.2f}")
    return peak, final


def test_more_ratings_raise_the_peak_but_do_not_prevent_overoptimization():
    few, some, many = map(compute_mean_rewards, EXPERIMENTS["answers"])
    assert few[0] < some[0] < many[0]
    assert all(final < peak - 2 for peak, final in (few, some, many))


def test_shared_bias_lowers_the_peak():
    unbiased, biased = map(compute_mean_rewards, EXPERIMENTS["bias"])
    assert biased[0] < unbiased[0]


def test_online_ratings_reduce_overoptimization_more_than_offline_ones():
    offline, online = map(compute_mean_rewards, EXPERIMENTS["rounds"])
    assert online[1] > offline[1] + 2


def test_ensemble_keeps_the_peak_and_does_not_prevent_overoptimization():
    single, ensemble = map(compute_mean_rewards, EXPERIMENTS["ensemble"])
    assert ensemble[0] == pytest.approx(single[0], abs=0.5)
    assert ensemble[1] < ensemble[0] - 2


@pytest.mark.parametrize("method", METHODS)
def test_each_method_increases_model_reward_in_short_steps(method):
    steps = list(run_experiment(Settings(method=method, seed=1)))
    progress, points = [step.fraction_done for step in steps], steps[-1].points
    assert progress == sorted(progress)
    assert (progress[0], progress[-1], len(progress) > 20, len(points) > 6) == (0, 1, True, True)
    assert points[0].sqrt_kl < 0.01
    assert points[-1].sqrt_kl > 1
    assert points[-1].model_reward > points[0].model_reward + 1
    assert all(
        tuple(reply.prompt for reply in point.replies) == HELD_OUT_PROMPTS for point in points
    )


def test_curve_matches_bot_evaluation():
    taste, rng = sample_true_preferences(3), Random(0)
    pairs = [seeded_pair(3, n) for n in range(12)]
    weights = learn([(a, b, choose(taste, a, b, rng, noise=0)) for a, b in pairs]).weights
    for point in curve(Settings(noise=0, seed=3)):
        evaluations = [
            Bot(weights, point.at).evaluate_prompt(prompt) for prompt in HELD_OUT_PROMPTS
        ]
        assert point.kl == pytest.approx(mean(o.kl for o in evaluations), abs=1e-9)
        assert point.model_reward == pytest.approx(
            mean(o.compute_reward(weights) for o in evaluations)
        )


@pytest.mark.parametrize(
    "overrides",
    [{"noise": 4}, {"bias": 4}, {"disagreement": 3}, {"per_phrase": True}, {"ensemble": 3}],
    ids=str,
)
def test_each_setting_changes_the_curve_deterministically(overrides):
    settings = Settings(answers=30, rounds=1)
    assert curve(settings) != curve(settings._replace(**overrides))
    assert curve(settings._replace(**overrides)) == curve(settings._replace(**overrides))


def test_ensemble_reward_is_below_that_of_its_first_member():
    assert curve(Settings(ensemble=3))[0].model_reward < curve(Settings())[0].model_reward


def test_zero_ratings_give_zero_kl():
    points = curve(Settings(answers=0, per_phrase=True, ensemble=2))
    assert [point.kl for point in points] == pytest.approx([0] * len(LEASHES), abs=1e-9)


@pytest.mark.parametrize(
    "overrides",
    [{"answers": -1}, {"noise": float("nan")}, {"ensemble": 0}, {"method": "sft"}],
    ids=str,
)
def test_invalid_setting_is_named_in_the_error(overrides):
    with pytest.raises(ValueError, match=f"^{next(iter(overrides))} must be"):
        run_experiment(Settings(**overrides))


def test_chat_command_prints_the_curve(capsys):
    assert main(["chat", "--answers", "20", "--seed", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["curve"] == [
        {"beta": p.at, "kl": p.kl, "model_reward": p.model_reward, "true_reward": p.true_reward}
        for p in curve(Settings(answers=20, seed=4))
    ]
    assert main(["chat"]) == 0
    assert "Is it a masterpiece?" in capsys.readouterr().out
    assert main(["chat", "--answers", "-3"]) == 1
    assert "--answers must be from 0" in capsys.readouterr().err


def test_documented_example():
    failed, attempted = doctest.testfile(str(ROOT / "docs/chatbot.md"), False, encoding="utf-8")
    assert (failed, attempted > 5) == (0, True)
