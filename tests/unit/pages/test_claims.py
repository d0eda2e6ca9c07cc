"""Recomputes each page's claims independently, for random preferences, rooms and settings.

A check that depends on the wording must fail if the wording changes, so a branch on the text ends
with an assertion on the remaining phrases.
"""

import json
import re
from collections import Counter, deque
from random import Random

import numpy as np
import pytest
from support import reference_solutions as naive
from support.samples import make_room
from support.sections import get_view, make_answer_events, make_event, make_press, request_sections

from rater import TRUE_TASTE, astar_path
from rater.core.gridworld.rooms import ROOMS
from rater.core.reward_model.rater_simulation import BASE_SEED, RaterStudy
from rater.pages.common.route_environment import get_environment
from rater.state.class_codes import encode_code
from rater.state.room_format import format_room

FEATURE_NOUNS = ("step", "wall brush", "turn")
parametrize_seeds = pytest.mark.parametrize("seed", range(24))
EXPERIMENT_SECTIONS = {  # by control prefix
    "ten": "ten_answers",
    "equal": "equal_length",
    "taste": "custom_rater",
    "invent": "manual_weights",
    "curve": "learning_curve",
}


def parse_numbers(text):
    return [float(n.replace("−", "-")) for n in re.findall(r"[−+]?\d+(?:\.\d+)?", text)]


def get_values(bars):
    return [bar["value"] for bar in bars]


def find_mentioned_features(text):
    return [k for k, noun in enumerate(FEATURE_NOUNS) if noun in text]


def get_views(sections, log, settings=(), controls=()):
    return request_sections(sections, log, settings, controls)["views"].values()


def compute_deltas(environment, a, b):
    return np.subtract(environment.get_features(a), environment.get_features(b))


def sample_room(rng):
    while True:
        side = rng.randint(6, 10)
        room = rng.choice([*ROOMS.values(), *[make_room(side, rng.random())] * 3])
        if room in ROOMS.values() or astar_path(room, (1, 1), (side - 2, side - 2)):
            settings = {"room": format_room(room), "seed": str(rng.randrange(99))}
            return get_environment(room), settings


def sample_ratings(rng, environment, seed, count):
    """Simulate a rater with random weights and noise, or one whose answer is constant."""
    true_weights = [rng.gauss(0, rng.choice([0.3, 1, 30])) for _ in FEATURE_NOUNS]
    constant_answer = rng.choice([None] * 6 + [1, 0.5])
    ratings = []
    for n in range(count):
        a, b = environment.get_seeded_pair(int(seed), n)
        logit = np.dot(true_weights, compute_deltas(environment, a, b))
        ratings.append((a, b, constant_answer or int(logit + np.log(1 / rng.random() - 1) > 0)))
    return ratings


def compute_shortest_length(room):
    cells = {(x, y): cell for y, row in enumerate(room) for x, cell in enumerate(row)}
    distances = {square: 0 for square, cell in cells.items() if cell == "R"}
    queue = deque(distances)
    while cells[square := queue.popleft()] != "B":
        x, y = square
        for neighbor in ((x, y + 1), (x + 1, y), (x, y - 1), (x - 1, y)):
            if cells.get(neighbor, "#") != "#" and neighbor not in distances:
                distances[neighbor] = distances[square] + 1
                queue.append(neighbor)
    return distances[square]


@parametrize_seeds
def test_rate_page_claims(seed):
    rng = Random(seed)
    environment, settings = sample_room(rng)
    ratings = sample_ratings(rng, environment, settings["seed"], rng.choice([1, 2, 5, 15, 40]))
    log = make_answer_events(ratings)
    sections = ["rate.question", "rate.model.weights", "rate.model.intervals", "rate.model.ranking"]
    question, model, intervals, ranking = get_views(sections, log, settings, {"choose": True})
    weights = get_values(model["weights"])
    previous_model = get_view("rate.model.weights", log[:-1], settings)

    rewards = [naive.reward(weights, f) for f in environment.items.values()]
    assert len(model["pick"]["reference_route"]["squares"]) - 1 == compute_shortest_length(
        environment.room
    )
    if any(np.round(weights, 9)):
        picked = naive.route_features(environment.room, model["pick"]["route"]["squares"])
        assert naive.reward(weights, picked) == pytest.approx(max(rewards))
        title = ranking["rows"][0]["title"]
        assert parse_numbers(title) == pytest.approx([1, max(rewards)], abs=0.051)
    else:
        assert model["pick"]["route"] is None

    # Each weight lies in its interval, and its description follows from that interval.
    likes, _, dislikes = model["weight_summary"].partition("avoid")
    for k, (bar, interval) in enumerate(zip(model["weights"], intervals["rows"], strict=True)):
        has_varied = any(compute_deltas(environment, a, b)[k] for a, b, _ in ratings)
        assert (bar["note"] != "no evidence yet") == has_varied == bool(interval["text"])
        assert interval["low"] <= interval["best"] <= interval["high"]
        assert interval["note"] == bar["note"]
        assert not has_varied or interval["text"].startswith(bar["text"])
        is_significant = bar["note"] == "fairly sure"
        if FEATURE_NOUNS[k] not in (intervals["collinearity"] or ""):
            assert is_significant == (interval["low"] > 0 or interval["high"] < 0)
        assert (FEATURE_NOUNS[k] in likes) == (is_significant and weights[k] > 0)
        assert (FEATURE_NOUNS[k] in dislikes) == (is_significant and weights[k] < 0)

    a, b, chose_a = ratings[-1]
    deltas = compute_deltas(environment, a, b) * (1 if chose_a else -1)
    reported = {
        FEATURE_NOUNS.index(noun): int(n) * (1 if direction == "more" else -1)
        for n, direction, noun in re.findall(
            r"(\d+) (more|fewer) (step|wall brush|turn)", question["change"]
        )
    }
    assert reported == ({} if chose_a == 0.5 else {k: d for k, d in enumerate(deltas) if d})
    if update := re.search(r"now likes (.*) (more|less)\.", question["change"]):
        [k] = find_mentioned_features(update[1])
        assert (weights[k] > get_values(previous_model["weights"])[k]) == (update[2] == "more")
    elif "barely" in question["change"]:
        assert weights == pytest.approx(get_values(previous_model["weights"]), abs=0.06)
    else:
        assert re.search("cannot tell yet|cannot tell them apart|mind a little", question["change"])
    new_pick = model["pick"]["route"] not in (None, previous_model["pick"]["route"])
    assert ("new pick" in question["change"]) == new_pick

    # The prediction for the next pair equals the probability shown after it is answered.
    [pair] = question["queue"]["pairs"]
    log += make_answer_events([(*pair, 1)])
    calculation = get_view("rate.gradient_step", log, settings)["calculation"]
    deltas = compute_deltas(environment, *pair)
    logit = naive.reward(np.round(weights, 2), deltas)
    assert parse_numbers(calculation["probability"]) == pytest.approx(
        [50 + 50 * np.tanh(logit / 2)], abs=0.56
    )
    if any(deltas[k] and not row["text"] for k, row in enumerate(intervals["rows"])):
        assert "no evidence yet" in question["selection_reason"]
    else:
        assert f"My guess is {calculation['probability']} for A" in question["selection_reason"]


@parametrize_seeds
def test_experiment_claims(seed):
    rng = Random(seed)
    environment, settings = sample_room(rng)
    ratings = sample_ratings(rng, environment, settings["seed"], 12)
    log = make_answer_events(ratings)
    sliders = [
        rng.choice([0, rng.randint(-20, 20) / 10, rng.randint(-20, 20) / 10]) for _ in FEATURE_NOUNS
    ]

    def run_experiment(name, options):
        prediction = rng.choice(options)
        names = [f"{name}-{feature}" for feature in ("length", "near_wall", "turns")]
        controls = dict(zip(names, sliders, strict=True)) | {f"predict-{name}": prediction}
        view = get_view(f"rate.experiments.{EXPERIMENT_SECTIONS[name]}", log, settings, controls)
        outcome, verdict = view["finding"]["outcome"], view["finding"]["verdict"]
        assert verdict == (
            outcome and ("You called it." if prediction == outcome else "A surprise!")
        )
        return view, outcome, view["finding"]["text"]

    view, outcome, text = run_experiment("ten", ["yes", "no"])
    sign_errors = [
        k for k, weight in enumerate(get_values(view["small_sample"])) if round(weight, 2) >= 0
    ]
    uncertain = [k for k, bar in enumerate(view["small_sample"]) if bar["note"] != "fairly sure"]
    assert (outcome, find_mentioned_features(text)) == (
        "no" if sign_errors else "yes",
        sign_errors or uncertain,
    )

    view, outcome, text = run_experiment("equal", ["zero", "negative"])
    counts_by_length = Counter(length for length, _, _ in set(environment.items.values()))
    if lengths := [length for length, n in counts_by_length.items() if n > 1]:
        assert (outcome, parse_numbers(text)) == ("zero", [0, min(lengths)])
        assert view["weights"][0]["value"] == 0
    else:
        assert outcome is None

    view, outcome, text = run_experiment("taste", ["exact", "close", "wrong"])
    learned = np.array(get_values(view["weights"]))
    sign_errors = [
        k for k, t in enumerate(sliders) if t and np.sign(t) != np.sign(learned[k].round(2))
    ]
    assert parse_numbers(text) == pytest.approx([max(abs(learned - sliders))], abs=0.0051)
    assert (outcome == "wrong", find_mentioned_features(text)) == (bool(sign_errors), sign_errors)

    view, outcome, text = run_experiment("invent", ["yes", "no"])
    comparisons = [
        (environment.get_features(a), environment.get_features(b), c)
        for a, b, c in ratings
        if c != 0.5
    ]
    model_weights = get_values(get_view("rate.model.weights", log, settings)["weights"])
    if comparisons and any(sliders):
        manual_correct, model_correct = (
            count_correct(sliders, comparisons),
            count_correct(model_weights, comparisons),
        )
        assert parse_numbers(text) == [model_correct, len(comparisons), manual_correct]
        assert outcome == ("yes" if manual_correct >= model_correct else "no")

    if seed % 4 == 0:
        view, outcome, text = run_experiment("curve", ["perfect", "levels"])
        simulated_log = [make_press("simulated", "simulate", "150")]
        weights = get_values(get_view("rate.model.weights", simulated_log, settings)["weights"])
        accuracy = count_correct(weights, environment.test_comparisons)
        ceiling = count_correct(TRUE_TASTE, environment.test_comparisons)
        assert parse_numbers(text) == pytest.approx([accuracy, *TRUE_TASTE, ceiling], abs=0.51)
        assert outcome == ("perfect" if accuracy == 100 else "levels")
        assert ("never slipped" if ceiling == 100 else "noise ceiling") in text


def count_correct(weights, comparisons):
    margins = [
        round(np.dot(weights, np.subtract(a, b)), 9) * (2 * c - 1) for a, b, c in comparisons
    ]
    return sum((np.sign(margins) + 1) / 2)


@parametrize_seeds
def test_compare_page_claims(seed):
    rng = Random(seed)
    controls = {f"offset-{n}": rng.randint(-20, 20) / 10 for n in (1, 2)}
    controls |= {f"scale-{n}": rng.choice([0.2, rng.randint(2, 25) / 10]) for n in (1, 2)}
    controls |= {"noise": rng.randint(1, 20) / 10, "bias": rng.randint(1, 20) / 10}
    controls["predict-bias"] = prediction = rng.choice(["drops", "stays", "rises"])
    log = [make_press("raters", "raters") for _ in range(seed % 3)]
    given_scores, choices = [rng.randint(1, 7) for _ in range(5)], rng.choices("AB", k=3)
    log += [make_press("feel", "give", str(answer)) for answer in given_scores + choices]
    sections = ["compare.raters", "compare.raters.bias", "compare.scoring"]
    raters, bias, scoring = get_views(sections, log, {"seed": str(seed)}, controls)

    study = RaterStudy(BASE_SEED + seed + seed % 3)
    quality = np.array(study.qualities)

    def compute_winners(opinions):
        return np.sign(opinions[:, ::2] - opinions[:, 1::2])

    def compute_agreement(opinions):
        return np.mean(compute_winners(opinions).prod(axis=0) > 0)

    offsets, scales = (
        [[controls[f"{parameter}-{n}"]] for n in (1, 2)] for parameter in ("offset", "scale")
    )
    perceived = quality + controls["noise"] * np.array(study.scoring_noise)
    scores = np.clip(np.round(4 + np.array(offsets) + scales * perceived), 1, 7)
    choice_noise = np.array(study.choice_noise)
    expected_rates = {
        "choice_agreement": compute_agreement(
            quality + controls["noise"] * choice_noise
        ),  # offset and scale must cancel
        "score_agreement": compute_agreement(scores),
        "tie_rate": np.mean(compute_winners(scores).prod(axis=0) == 0),
        "same_score_rate": np.mean(scores[0] == scores[1]),
    }
    assert {name: raters[name]["value"] for name in expected_rates} == pytest.approx(expected_rates)

    expected_percentages = [
        100 * compute_agreement(quality + strength * np.array(study.lengths) + 0.8 * choice_noise)
        for strength in dict.fromkeys([0, controls["bias"], 2])
    ]
    assert parse_numbers(bias["finding"]["text"]) == pytest.approx(expected_percentages, abs=0.501)
    assert (bias["finding"]["verdict"] == "You called it.") == (prediction == "rises")
    length = bias["weights"][1]
    rewards_length = length["value"] > 0 and length["note"] == "fairly sure"
    assert ("pays for length" if rewards_length else "hardly cares") in bias["finding"]["text"]

    score_by_route = {}
    for step, score in zip(scoring["steps"], given_scores, strict=False):
        score_by_route.setdefault(step["route"]["directions"], score)
    differences = [
        score_by_route[s["pair"]["a"]["directions"]] - score_by_route[s["pair"]["b"]["directions"]]
        for s in scoring["steps"][5:]
    ]
    matches = sum(
        difference * (1 if c == "A" else -1) > 0
        for difference, c in zip(differences, choices, strict=True)
    )
    assert scoring["steps"][0]["route"] == scoring["steps"][4]["route"]
    assert parse_numbers(scoring["text"]) == [
        matches,
        3,
        *dict.fromkeys([given_scores[0], given_scores[4]]),
    ]


@parametrize_seeds
def test_scores_page_claims(seed):
    rng = Random(seed)
    names = "ABCDE"[: rng.randint(3, 5)]
    log = [make_press("scores", "add-response") for _ in names[3:]]
    log += [
        make_event("scores", rng.choice(["flip", "remove"]), arg=key)
        for key in rng.sample("123", seed % 3)
    ]
    for winner, loser in [rng.sample(names, 2) for _ in range(seed % 4 * 3)]:
        log.append(make_press("scores", "judge", json.dumps({"winner": winner, "loser": loser})))
    log += [make_press("scores", "fit", "100") for _ in range(rng.choice([1, 5, 20]))]
    editor, fitting = get_views(["scores.editor", "scores.training.fitting"], log)

    adjacency = np.eye(len(names))
    wins = [[names.index(name) for name in row["text"][::8]] for row in editor["judgments"]]
    for winner, loser in wins:
        adjacency[winner, loser] = 1
    is_connected = np.linalg.matrix_power(adjacency + adjacency.T, 5).all()
    is_strongly_connected = np.linalg.matrix_power(adjacency, 5).all()
    assert ("cannot be ranked" in editor["note"]) == (not is_connected)
    assert ("never settle" in editor["note"]) == (is_connected and not is_strongly_connected)
    if not is_connected:
        return
    scores = np.array(get_values(fitting["groups"][0]["bars"]))
    assert ("tie" in editor["note"]) == (not scores.any())
    if not is_strongly_connected:
        unbeaten = [name for i, name in enumerate(names) if adjacency[:, i].sum() == 1]
        assert re.findall(r"\b[A-E]\b", editor["note"]) == unbeaten
        assert ("never lose" if unbeaten else "The leaders never lose") in editor["note"]

    # The best response stays the most probable, and the expected score never decreases.
    expected = scores.mean()
    for _ in range(4):
        log += [make_press("scores", "policy", "1") for _ in range(rng.choice([1, 1, 30]))]
        probabilities = np.array(
            get_values(get_view("scores.training.policy_gradient", log)["probabilities"])
        )
        assert scores[probabilities.argmax()] == pytest.approx(scores.max())
        assert probabilities @ scores >= expected - 1e-9
        expected = probabilities @ scores


@parametrize_seeds
def test_classroom_page_claims(seed):
    rng = Random(seed)
    environment, settings = sample_room(rng)
    students = [
        sample_ratings(rng, environment, 0, rng.randint(3, 15))
        for _ in range(rng.choice([2, 3, 12]))
    ]
    codes = "\n".join(
        encode_code(environment, 0, str(n), ratings) for n, ratings in enumerate(students)
    )
    sections = ["classroom.code_input", "classroom.robot"]
    sections += ["classroom.robot.student_weights", "classroom.robot.divisive_routes"]
    code_input, model, student_weights, divisive = get_views(
        sections, [], settings, {"codes": codes}
    )

    assert parse_numbers(code_input["summary"]) == [len(students), sum(map(len, students))]
    if model["pick"]["route"]:
        winner_count = sum(row["matchesPooled"] == "Yes" for row in student_weights["rows"])
        assert parse_numbers(model["summary"]) == [winner_count, len(students)]
    points, [class_point] = (
        np.round(part["points"], 2) for part in student_weights["chart"]["series"]
    )
    inside = (points.min(axis=0) <= class_point) & (class_point <= points.max(axis=0))
    opposed = (points.min(axis=0) < 0) & (points.max(axis=0) > 0)
    between = re.search(
        r"disagree about ([^.]*)\. The class robot ends up in between|$", student_weights["text"]
    )
    beyond = re.search(r"On (.*) the class robot lies beyond|$", student_weights["text"])
    for axis, noun in enumerate(("turn", "wall brush")):
        assert (noun in (between[1] or "")) == (inside[axis] and opposed[axis])
        assert (noun in (beyond[1] or "")) == (not inside[axis])

    votes = {}
    for ratings in students:
        latest_votes = {frozenset((a, b)): {1: a, 0: b, 0.5: "tie"}[c] for a, b, c in ratings}
        for pair, winner in latest_votes.items():
            votes.setdefault(pair, []).append(winner)
    vote_pairs = [
        (a, b)
        for pair_votes in votes.values()
        for i, a in enumerate(pair_votes)
        for b in pair_votes[:i]
    ]
    assert model["agreement"]["value"] == pytest.approx(np.mean([a == b for a, b in vote_pairs]))
    max_disagreement = max(
        np.prod([pair_votes.count(name) for name in pair]) for pair, pair_votes in votes.items()
    )
    assert max_disagreement == (
        np.prod(parse_numbers(f"{divisive['a']['caption']} {divisive['b']['caption']}"))
        if divisive
        else 0
    )
