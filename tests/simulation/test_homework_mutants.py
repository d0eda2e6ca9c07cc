"""Mutation testing of the homework checker: it must explain every faulty variant of a solution."""

import ast
import math
import random
from copy import deepcopy
from itertools import chain

import pytest
from support import reference_solutions
from support.samples import SOLUTIONS, make_room
from support.sections import get_view

import rater
from rater.core.gridworld.rooms import HALL
from rater.pages.homework.exercises import EXERCISES

OPERATOR_MUTATIONS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.FloorDiv, ast.Mult],
    ast.Gt: [ast.Lt, ast.GtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
}
NAME_MUTATIONS = {
    "feats_a": "feats_b",
    "feats_b": "feats_a",
    "x": "y",
    "y": "x",
    "max": "min",
    "sum": "max",
}


def mutate_node(node):
    """Yield each mutation of `node`, as a replacement node."""
    yield from (operator() for operator in OPERATOR_MUTATIONS.get(type(node), []))
    match node:
        case ast.Constant(value=int(n) | float(n)) if not isinstance(n, bool):
            yield from (ast.Constant(n + 1), ast.Constant(n - 1))
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value)
        case ast.Name(name, ast.Load()) if name in NAME_MUTATIONS:
            yield ast.Name(NAME_MUTATIONS[name], ast.Load())
        case ast.Name("comparisons" | "routes" | "path" | "features" as name, ast.Load()):
            for bounds in ("1:", ":-1", "::-1"):
                yield ast.parse(f"{name}[{bounds}]").body[0].value
        case ast.For(target, iterable, body):
            yield ast.For(target, iterable, [*body, ast.Break()], [])
        case ast.Return(value):
            yield ast.parse(f"return round({ast.unparse(value)}, 2)").body[0]


def generate_mutants(code):
    class NodeReplacer(ast.NodeTransformer):
        def visit(self, node):
            self.remaining -= 1
            return self.replacement if self.remaining == -1 else self.generic_visit(node)

    def list_preorder(node):
        children = ast.iter_child_nodes(node)
        return [node, *chain.from_iterable(map(list_preorder, children))]

    for index, node in enumerate(list_preorder(ast.parse(code))):
        for replacement in mutate_node(node):
            replacer = NodeReplacer()
            replacer.remaining, replacer.replacement = index, replacement
            yield ast.unparse(ast.fix_missing_locations(replacer.visit(ast.parse(code))))


def generate_arguments(name):
    """Return random arguments that differ from those of the checker."""
    rng, room, calls = random.Random(1), make_room(9), []
    routes = rater.candidate_routes(room)
    for _ in range(12):
        weights, sampled_routes = [rng.uniform(-1, 1) for _ in range(3)], rng.sample(routes, 4)
        answers = [c for c in rater.collect_comparisons(room, routes, 5, rng) if c[0] != c[1]]
        calls.append(
            {
                "route_features": (room, sampled_routes[0]),
                "reward": (weights, answers[0][0]),
                "prob_prefers_a": (weights, *answers[0][:2]),
                "train_reward_model": (answers, 0.03, 3) if calls else (answers,),
                "agreement": (weights, answers),
                "best_route": (weights, room, sampled_routes),
            }[name]
        )
    return calls


def evaluate_call(code, call, /, **names):
    """Evaluate `call` with `code` overriding the reference solutions. Return None on an error."""
    names = {**vars(reference_solutions), "ROOM": rater.ROOM, "room": HALL, **names}
    exec(code, names)
    try:
        return eval(call, names)
    except Exception:
        return None


def is_close(a, b):
    if isinstance(b, list | tuple):
        return isinstance(a, list | tuple) and len(a) == len(b) and all(map(is_close, a, b))
    return a is b or (isinstance(a, int | float) and math.isclose(a, b, abs_tol=1e-6))


@pytest.mark.parametrize("name", EXERCISES)
def test_every_mutant_that_changes_a_result_gets_advice_or_a_short_worked_example(name):
    calls, changed_count = generate_arguments(name), 0
    expected = [getattr(reference_solutions, name)(*call) for call in calls]
    for code in dict.fromkeys(generate_mutants(SOLUTIONS[name])):
        actual = [evaluate_call(code, f"{name}(*call)", call=deepcopy(call)) for call in calls]
        if is_close(actual, expected):
            continue
        changed_count += None not in actual  # a mutant that raises needs no diagnosis
        request = {"check": name, "code": code, "attempt": "1"}
        result = get_view("homework.editor", client_context=request)["check_result"]
        example = result["example"]
        assert not result["passed"], code
        if example["is_truncated"]:
            assert result["cause"] or result["error"], code
            continue
        assert len(example["steps"]) <= 7, code
        assert len(example["diagrams"]) <= 3, code
        routes = {p["name"]: list(map(tuple, p["route"]["squares"])) for p in example["diagrams"]}
        for source, field in (code, "actual"), (SOLUTIONS[name], "expected"):
            claimed = eval(example[field] or "None", dict(routes))
            computed = evaluate_call(source, example["call"], **vars(rater), **routes)
            assert is_close(computed, claimed), code
        assert example["actual"] != example["expected"], code
    assert changed_count >= {"route_features": 20, "train_reward_model": 20}.get(name, 3)
