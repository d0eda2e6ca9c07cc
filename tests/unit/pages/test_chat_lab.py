"""Checks the lab's runs, links and conclusions against `rater.chat.curve`."""

import csv
import re
from functools import cache
from math import sqrt
from random import Random

import pytest
from support.sections import get_view, make_press, request_sections

from rater.core.chatbot import lab
from rater.core.chatbot.lab import METHODS, Settings
from rater.core.chatbot.task import format_reply_id
from rater.pages.chat.lab_runs import NUMERIC_CONTROLS, format_runs, parse_runs

compute_curve = cache(lab.curve)


def get_lab(log=(), controls=(), link=""):
    return get_view("chat.lab", log, controls=controls, client_context={"lab": link})


def test_control_values_round_trip_through_a_link():
    rng = Random(0)
    for _ in range(50):
        values = {
            name: round(rng.uniform(minimum, maximum), 1 if step < 1 else None)
            for name, (_, minimum, maximum, step) in NUMERIC_CONTROLS.items()
        }
        expected = Settings(**values, per_phrase=rng.random() < 0.5, method=rng.choice(METHODS))
        controls = {f"chat-{name}": value for name, value in expected._asdict().items()}
        text = get_lab(controls=controls)["configured_run"]
        assert parse_runs(text) == [expected]
        assert re.fullmatch(r"[\w.-]+", text)


def test_link_format_is_stable():
    text = "answers-1_noise-0.2_bias-3.0_phrases_ensemble-2_rounds-3_method-ppo_seed-4"
    text += "*answers-12_disagreement-1.5_seed-0"
    runs = [Settings(1, 0.2, 3.0, 0.0, True, 2, 3, "ppo", 4), Settings(disagreement=1.5)]
    assert (format_runs(runs), parse_runs(text)) == (text, runs)


def test_charts_samples_and_csv_match_the_public_curve_function():
    runs = [Settings(answers=5, bias=1.5, seed=3), Settings(method="best-of-n", per_phrase=True)]
    log = [make_press("lab", "add", format_runs([run])) for run in runs]
    view = get_lab(log, {"chat-point": 5})
    rows = list(csv.DictReader(view["csv"].splitlines()))
    for n, (run, midpoint) in enumerate(zip(runs, (4, 3), strict=True)):
        points, run_rows = compute_curve(run), [row for row in rows if row["run"] == str(n + 1)]
        assert {row["method"] for row in run_rows} == {run.method}
        for chart, field in (("model_chart", "model_reward"), ("true_chart", "true_reward")):
            expected = [pytest.approx([sqrt(p.kl), getattr(p, field)], abs=1e-6) for p in points]
            assert view[chart]["series"][n]["points"] == expected
            assert view[chart]["series"][n + 2]["points"] == [expected[midpoint]]
            assert [[float(row["sqrt_kl"]), float(row[field])] for row in run_rows] == expected
        assert view["samples"][n]["reply"]["name"] == format_reply_id(points[midpoint].replies[0])
    assert view["finding"] is None
    log.append(make_press("lab", "drop", format_runs(runs[:1])))
    assert get_lab(log)["runs"] == format_runs(runs[1:])


def test_progress_increases_and_the_conclusion_waits_for_completion():
    log = [make_press("lab", "show", get_lab()["experiments"][3]["runs"])]
    frames, fractions = {}, []
    while (response := request_sections(["chat.lab"], log, frames=frames))["effects"]["frames"]:
        frames |= response["effects"]["frames"]
        fractions.append(response["views"]["chat.lab"]["progress"])
        assert response["views"]["chat.lab"]["finding"] is None
    assert fractions == sorted(set(fractions))
    assert 5 < len(fractions) < 15
    assert response["views"]["chat.lab"]["progress"] == 1


def test_link_reproduces_runs_and_preserves_the_recipients_runs():
    sender_view = get_lab([make_press("lab", "show", get_lab()["experiments"][3]["runs"])])
    own_log = [make_press("lab", "add", "answers-3_seed-1")]
    recipient_view = get_lab(own_log, {"chat-seed": 99}, link=sender_view["runs"])
    for field in ("true_chart", "csv", "finding", "samples"):
        assert recipient_view[field] == sender_view[field]
    own_log.append(make_press(recipient_view["stream"], "add", "answers-4_seed-1"))
    assert len(get_lab(own_log, link=sender_view["runs"])["samples"]) == 3
    assert get_lab(own_log)["runs"] == "answers-3_seed-1"


@pytest.mark.parametrize(
    "setting",
    ["answers-201", "answers--1", "answers-1.5", "noise-nan", "method-sft", "size-3", "x"],
)
def test_invalid_link_reports_the_invalid_setting(setting):
    view = get_lab(link=f"answers-3*seed-1_{setting}")
    assert setting in view["error"]
    assert view["samples"] == []


@pytest.mark.parametrize("seed", [4, 5, 7])
def test_conclusions_match_the_curves(seed):
    for experiment in get_lab(controls={"chat-seed": seed})["experiments"]:
        view = get_lab([make_press("lab", "show", experiment["runs"])])
        runs = parse_runs(experiment["runs"])
        assert {run.seed for run in runs} == {seed}
        first, *_, last = ([p.true_reward for p in compute_curve(run)] for run in runs)
        expected = [round(x, 1) for x in (max(first), max(last), first[-1], last[-1])]
        text = view["finding"]["text"].replace("−", "-")
        assert [float(x) for x in re.findall(r"-?\d+\.\d", text)] == expected
        old_peak, peak, old_end, end = (round(10 * x) for x in expected)
        declines, is_end_higher = peak - end > 3, end - old_end > 3
        outcome = "no" if not is_end_higher else "partly" if declines else "yes"
        assert view["finding"]["outcome"] == {
            "experiment-answers": "no" if declines else "yes",
            "experiment-bias": "no" if max(old_peak - peak, old_end - end) > 3 else "yes",
        }.get(experiment["testid"], outcome)
