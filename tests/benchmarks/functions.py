"""The public functions that loop, each on a small input and one ten times as large."""

import json
import subprocess
import sys
from statistics import median

# Each timing runs in a new process, so that all caches are empty.
TIMING_SCRIPT = """
import json, random, sys, time, rater
from support import reference_solutions
from support.samples import make_room
call, n, side = json.loads(sys.argv[1])
rng, room = random.Random(n), make_room(side, seed=n)
items = [(rng.randint(10, 60), rng.randint(0, 30), rng.randint(1, 20)) for _ in range(n)]
pairs = [rng.sample(items, 2) for _ in range(n)]
answers = [(a, b, rater.ask_person(a, b, rng)) for a, b in pairs]
routes = rater.candidate_routes(room) if "routes," in call or "routes)" in call else None
start = time.perf_counter()
eval(call)
print((time.perf_counter() - start) * 1000)
"""
SIZES = (100, 10), (1000, 30)  # answers or candidates, and the room's side
CALLS = {
    "`train_reward_model`, {n:,} answers": "rater.train_reward_model(answers)",
    "`fit` and its ranges, {n:,} answers": "list(map(rater.fit(answers).range, range(3)))",
    "`agreement`, {n:,} answers": "rater.agreement(rater.TRUE_TASTE, answers)",
    "`next_pair`, {n:,} candidates": "rater.next_pair(items, answers[:30])",
    "`astar_path`, {side} × {side}": "rater.astar_path(room, (1, 1), (side - 2, side - 2))",
    "`candidate_routes`, {side} × {side}": "rater.candidate_routes(room)",
    "`best_route`, {side} × {side}": "rater.best_route(rater.TRUE_TASTE, room, routes)",
    "`collect_comparisons`, {n:,} answers": "rater.collect_comparisons(room, routes, n, rng)",
}
BASELINES = {"rater.train_reward_model(answers)": "reference_solutions.train_reward_model(answers)"}


def time_call(*arguments):
    command = [sys.executable, "-c", TIMING_SCRIPT, json.dumps(arguments)]
    return median(float(subprocess.check_output(command, cwd="tests")) for _ in range(3))


def measure_functions(*_):
    for label, call in CALLS.items():
        for n, side in SIZES:
            baseline = call in BASELINES and time_call(BASELINES[call], n, side)
            yield label.format(n=n, side=side), time_call(call, n, side), baseline, "ms"
