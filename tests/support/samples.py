"""Inputs that several tests and benchmarks share."""

import csv
import inspect
import json
import math
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from support import reference_solutions

from rater import ROOM, TRUE_TASTE, ask_person, sigmoid
from rater.pages.common.route_environment import get_environment
from rater.state.class_codes import encode_code

ROOT = Path(__file__).resolve().parents[2]
LLMFAO = ROOT.parent / "shared" / "data" / "llmfao"
needs_llmfao = pytest.mark.skipif(not LLMFAO.is_dir(), reason="the LLMFAO data is not here")

VERSION_1 = json.loads(Path(__file__).with_name("version-1.json").read_bytes())
VERSION_2 = json.loads(Path(__file__).with_name("version-2.json").read_bytes())
ENVIRONMENT = get_environment(ROOM)
LESSON = SimpleNamespace(  # the same room, by index
    moves=ENVIRONMENT.names,
    routes=list(ENVIRONMENT.routes.values()),
    features=list(ENVIRONMENT.items.values()),
    simulated=ENVIRONMENT.simulated_comparisons,
    test=ENVIRONMENT.test_comparisons,
    question=lambda seed, n: tuple(
        map(ENVIRONMENT.names.index, ENVIRONMENT.get_seeded_pair(seed, n))
    ),
)
TABLE = {
    10: (-1.5494, 0.9597, -1.5496),
    20: (-0.7042, 0.1146, -0.9654),
    50: (-0.7821, -0.3669, -0.8528),
    150: (-1.0274, -0.4392, -0.7325),
}
SOLUTIONS = {
    name: inspect.getsource(f)
    for name, f in vars(reference_solutions).items()
    if inspect.isfunction(f)
}


def read_published_scores():
    with (LLMFAO / "published-scores.csv").open(encoding="utf-8") as file:
        logs = {row["item"]: math.log(float(row["score"])) for row in csv.DictReader(file)}
    return {name: value - sum(logs.values()) / len(logs) for name, value in logs.items()}


def sample_true_weights(rng):
    true_weights = [-abs(rng.gauss(0, 1)) for _ in range(3)]
    return [t * math.hypot(*TRUE_TASTE) / math.hypot(*true_weights) for t in true_weights]


def compute_cosine(a, b):
    return reference_solutions.reward(a, b) / (math.hypot(*a) * math.hypot(*b) or 1)


def make_room(side=20, seed=1):
    rng = Random(seed)
    rows = [["#" if rng.random() < 0.12 else "." for _ in range(side - 2)] for _ in range(side - 2)]
    rows[0][:2], rows[-1][-2:] = "R.", ".B"
    return ("#" * side, *(f"#{''.join(row)}#" for row in rows), "#" * side)


def simulate_ratings(count, rng, true_weights=TRUE_TASTE, environment=ENVIRONMENT):
    pairs = [environment.get_seeded_pair(0, n) for n in range(count)]
    return [
        (
            a,
            b,
            float(
                ask_person(
                    environment.get_features(a), environment.get_features(b), rng, true_weights
                )
            ),
        )
        for a, b in pairs
    ]


def make_class_codes(student_count, answers, seed=0):
    rng = Random(seed)
    return [
        encode_code(
            ENVIRONMENT, 0, f"{n}", simulate_ratings(answers, rng, sample_true_weights(rng))
        )
        for n in range(student_count)
    ]


def make_survey(options, features, answers, seed=0):
    """Return the text of an options file and of an answers file, and the true weights."""
    rng = Random(seed)
    true_weights = [rng.gauss(0, 0.1) for _ in range(features)]
    values = [[rng.randint(0, 10) for _ in true_weights] for _ in range(options)]
    scores = [reference_solutions.reward(true_weights, row) for row in values]
    table = [["name", *(f"f{k}" for k in range(features))]]
    table += [[f"option {i}", *map(str, row)] for i, row in enumerate(values)]
    rows = [["left", "right", "winner"]]
    for _ in range(answers):
        a, b = rng.sample(range(options), 2)
        left_wins = rng.random() < sigmoid(scores[a] - scores[b])
        rows.append([f"option {a}", f"option {b}", "left" if left_wins else "right"])
    return *(
        "".join(",".join(row) + "\n" for row in lines) for lines in (table, rows)
    ), true_weights
