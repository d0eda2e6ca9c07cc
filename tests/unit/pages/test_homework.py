import math
import random
import subprocess
import sys

import pytest
from support.hint_solutions import HINT_SOLUTIONS
from support.samples import SOLUTIONS, TABLE
from support.sections import get_view, make_press, request_sections

import rater
from rater.locales import ENGLISH, set_catalog
from rater.pages.homework import sandbox
from rater.pages.homework.exercises import EXERCISES

PASSED_DRAFTS = {
    f"{kind}-{name}": code for name, code in SOLUTIONS.items() for kind in ("code", "passed")
}
READY_CONTEXT = {"is_worker_ready": "true"}


def check_code(name, code, controls=()):
    client_context = {"check": name, "code": code, "attempt": "1"}
    return get_view("homework.editor", controls=controls, client_context=client_context)[
        "check_result"
    ]


def check_edited_solution(name, old, new):
    assert old in SOLUTIONS[name]
    return check_code(name, SOLUTIONS[name].replace(old, new))


@pytest.mark.parametrize("name", EXERCISES)
def test_solution_passes_starter_fails_and_example_is_correct(name):
    assert check_code(name, SOLUTIONS[name])["passed"]
    assert not check_code(name, str(EXERCISES[name].starter))["passed"]
    assert repr(eval(EXERCISES[name].example, dict(vars(rater)))) == EXERCISES[name].example_result


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("reward", "reward = lambda w, f: math.fsum(map(lambda a, b: a * b, w, f))"),
        ("agreement", "from rater import agreement"),  # half credit for a tie
        (
            "route_features",
            SOLUTIONS["route_features"].replace(
                "(len(path) - 1, near_wall, turns)", "[len(steps), near_wall, float(turns)]"
            ),
        ),
        (
            "best_route",
            "def best_route(w, room, rs):\n\trs.sort(key=lambda r: -reward(w, route_features(room, "
            "r)))\n\treturn tuple(rs[0])",
        ),
    ],
)
def test_alternative_correct_solutions_pass(name, code):
    assert check_code(name, code)["passed"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_advice"),
    [
        ("route_features", "in path[1:]", "in path", "count the start square"),
        ("route_features", "(len(path) - 1,", "(len(path),", "squares, not moves"),
        (
            "route_features",
            "near_wall += 1",
            "near_wall += sum(not is_free(room, move((x, y), d)) for d in 'NSEW')",
            "once for each wall",
        ),
        ("reward", "w * f", "-w * f", "sign is flipped"),
        ("prob_prefers_a", "exp(-(", "exp((", "sign is flipped"),
        ("train_reward_model", "+=", "-=", "sign is flipped"),
        (
            "train_reward_model",
            "(epochs):\n",
            "(epochs):\n        weights = [0, 0, 0]\n",
            "reset the weights",
        ),
        (
            "train_reward_model",
            "(chose_a - p)",
            "(chose_a - prob_prefers_a(weights, feats_a, feats_b))",
            "recompute p",
        ),
        (
            "agreement",
            "    right = 0\n",
            "    right, comparisons = 0, TRAINING\n",
            "test on the training data",
        ),
        (
            "agreement",
            "    right = 0\n",
            "    right, weights = 0, train_reward_model(comparisons)\n",
            "test on training data",
        ),
        ("best_route", "max(", "min(", "lowest reward"),
        ("best_route", "return ", "", "return missing"),
    ],
)
def test_each_common_mistake_gets_its_advice(name, old, new, expected_advice):
    result = check_edited_solution(name, old, new)
    assert not result["passed"]
    assert expected_advice in result["cause"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def reward(w, f):\n    x = 1\n    return y", "Line 3 of reward: return y\nNameError"),
        ("def reward(w, f)\n    return 1", "Line 1 of reward: def reward(w, f)\nSyntaxError"),
        ("def reward(w, f):\n    return reward(w, f)", "RecursionError"),
        ("raise SystemExit", "SystemExit"),
        ("while True:\n    try: print('x' * 99)\n    except: pass", "a loop that never ends"),
    ],
)
def test_errors_show_the_line_of_learner_code(code, message, monkeypatch):
    monkeypatch.setattr(sandbox, "PROGRAM_STEP_LIMIT", 100_000)
    result = check_code("reward", code)
    assert message in "\n".join(result["error"])
    assert len(result["output"]) < 6000


@pytest.mark.parametrize(
    "statement",
    [
        "while True: pass",
        "while True: route_features(room, routes[0])",
        "while True:\n        try: sigmoid(0)\n        except: continue",
        "return max(n for n in __import__('itertools').count())",
        "return train_reward_model(TRAINING, epochs=10**9)",
    ],
)
def test_endless_code_stops_at_the_step_limit(statement):
    report = check_code("best_route", f"def best_route(weights, room, routes):\n    {statement}")
    assert "of best_route" in report["error"][0]
    assert report["error"][-1] == "Stopped after 2,000,000 steps. Is there a loop that never ends?"


def test_inefficient_correct_solution_passes():
    """This solution calls prob_prefers_a once for each weight, which triples its step count."""
    code = (
        HINT_SOLUTIONS["train_reward_model"]
        .replace("p = prob_prefers_a(weights, feats_a, feats_b)", "previous = list(weights)")
        .replace("chose_a - p", "chose_a - prob_prefers_a(previous, feats_a, feats_b)")
    )
    controls = {f"passed-{name}": solution for name, solution in HINT_SOLUTIONS.items()}
    assert check_code("train_reward_model", code, controls)["passed"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_formulas"),
    [
        (
            "route_features",
            "turns)",
            "0)",
            [f"length = {n}, near_wall = {n}, turns = {n // 2}" for n in range(3)],
        ),
        (
            "reward",
            "w * f",
            "w + f",
            ["−1 × 10 = −10", "−0.5 × 4 = −2", "−2 × 1 = −2", "(−10) + (−2) + (−2) = −14"],
        ),
        ("prob_prefers_a", "1 / ", "1 // ", ["−5 − (−9) = 4", "sigmoid(4) = 0.9820138"]),
        (
            "train_reward_model",
            "lr * ",
            "",
            ["0.1 × (1 − 0.5) = 0.05", "[0, 0, 0] + 0.05 × [2, 1, −3] = [0.1, 0.05, −0.15]"],
        ),
        ("agreement", "+= 1", "= 1", ["", "2 / 2 = 1"]),
        (
            "best_route",
            "max(routes",
            "max(routes[:1]",
            ["× 10 + (−2) × 3 = −22", "× 9 + (−2) × 3 = −21.5", ""],
        ),
    ],
)
def test_worked_example_reaches_the_expected_result(name, old, new, expected_formulas):
    formulas = [
        arithmetic for _, arithmetic in check_edited_solution(name, old, new)["example"]["steps"]
    ]
    assert all(map(str.endswith, formulas[-len(expected_formulas) :], expected_formulas)), formulas


def test_best_reward_initialised_to_zero_shrinks_to_two_routes():
    code = """def best_route(weights, room, routes):
    best, most = routes[0], 0
    for route in routes:
        if (earned := reward(weights, route_features(room, route))) > most:
            best, most = route, earned
    return best"""
    example = check_code("best_route", code)["example"]
    assert [diagram["name"] for diagram in example["diagrams"]] == ["route_1", "route_2"]
    assert (example["actual"], example["expected"]) == ("route_1", "route_2")


def test_output_comes_from_the_reported_call():
    result = check_code("agreement", "print('hello')\ndef agreement(w, c):\n    print(len(c))")
    assert result["output"] == "hello\n1\n"


def test_learner_code_cannot_change_shared_modules():
    def get_shared_state():
        return random.getstate(), sys.getrecursionlimit(), rater.reward, math.exp, sys.stdout

    before, view = get_shared_state(), get_view("rate.model.ranking")
    mutating_code = """import rater, sys
random.seed(5); sys.setrecursionlimit(99999); sys.stdout.close()
rater.reward = math.exp = rater.core.gridworld.candidates.route_features = sys.stdout = None
TRAINING.clear()
def best_route(weights, room, routes):
    routes[0].clear(); routes.clear(); weights.clear()
"""
    assert "return missing" in check_code("best_route", mutating_code)["cause"]
    assert (get_shared_state(), get_view("rate.model.ranking")) == (before, view)
    assert check_code("best_route", SOLUTIONS["best_route"])["passed"]


def test_missing_module_requests_the_library_even_if_the_error_is_caught(monkeypatch):
    monkeypatch.setitem(sys.modules, sandbox.LIBRARY_MODULE, None)
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    code = "try: import colorsys\nexcept: pass"
    client_context = {"check": "reward", "code": code, "attempt": "1"}
    response = request_sections(["homework.editor"], client_context=client_context)
    assert response == {"type": "module_required", "module": sandbox.LIBRARY_MODULE}


def test_last_function_passes_only_if_all_six_run_together():
    fragile_code = SOLUTIONS["agreement"].replace(
        "    right = 0", "    right = 0 // (len(comparisons) - 100)"
    )
    assert check_code("agreement", fragile_code)["passed"]
    result = check_code("agreement", fragile_code, PASSED_DRAFTS)
    assert "together they fail" in result["cause"]
    assert result["error"][0].startswith("Line 2 of agreement")


def test_robot_does_not_run_before_the_worker_is_ready_or_after_a_timeout():
    assert not get_view("homework.editor.robot", controls=PASSED_DRAFTS)["result"]
    controls = {**PASSED_DRAFTS, "homework-stopped": "robot"}
    robot = get_view("homework.editor.robot", controls=controls, client_context=READY_CONTEXT)
    assert not robot["result"]
    assert robot["error"]


def test_six_solutions_run_the_robot_and_the_downloaded_program(tmp_path):
    result = get_view(
        "homework.editor.robot", controls=PASSED_DRAFTS, client_context=READY_CONTEXT
    )["result"]
    assert tuple(round(bar["value"], 4) for bar in result["weights"]) == TABLE[150]
    assert (result["best_route"]["features"], result["agreement"]["value"]) == ("11,8,1", 0.84)
    script = get_view("homework.editor.program", controls=PASSED_DRAFTS)["script"]
    assert all(code in script for code in SOLUTIONS.values())
    (tmp_path / "homework.py").write_text(script, encoding="utf-8")
    output = subprocess.check_output([sys.executable, "homework.py"], cwd=tmp_path, text=True)
    assert str(list(TABLE[150])) in output


def test_translated_starter_is_exported_as_its_comments_only():
    set_catalog(ENGLISH | {"messages": {"Your code here.": ["Dein Code."]}})
    try:
        starter = str(EXERCISES["reward"].starter)
    finally:
        set_catalog(ENGLISH)
    controls = {"code-reward": starter + "# my plan"}
    script = get_view("homework.editor.program", controls=controls)["script"]
    assert "def reward" not in script
    assert "# Dein Code.\n# my plan\n" in script


def test_replaced_code_is_deduplicated_and_listed_latest_first():
    log = [make_press("homework", "reward", code) for code in "abac"]
    earlier = get_view("homework.editor", log, controls={"code-reward": "c"})["earlier_code"]
    assert (earlier["reward"], earlier["agreement"]) == (["a", "b"], [])
