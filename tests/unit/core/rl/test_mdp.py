"""The MDP, value iteration, best-of-n and the frontier, compared with brute-force enumeration."""

import math
from collections import Counter
from itertools import pairwise, product
from random import Random

import pytest
from support.toy_mdp import ToyProblem, evaluate_optimum

from rater.core.rl.best_of_n import (
    compute_reward_distributions,
    evaluate_best_of_n,
    sample_best_of_n,
)
from rater.core.rl.frontier import compare_with_frontier, compute_frontier_bound, compute_max_reward
from rater.core.rl.mdp import MDP, Transition
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy

parametrize_toys = pytest.mark.parametrize("toy", [ToyProblem(seed) for seed in range(5)])
TOY_MDP, STOP = ToyProblem(0).mdp, Transition("stop", None, (1,), 0)


@parametrize_toys
@pytest.mark.parametrize("beta", [0.2, 1, 5])
def test_optimum_matches_enumeration(toy, beta):
    actual = evaluate_optimum(toy.mdp, toy.weights, beta)
    expected = toy.compute_optimal_kl_and_reward(beta)
    assert (actual.kl, actual.compute_reward(toy.weights)) == pytest.approx(expected)


@parametrize_toys
def test_sample_frequencies_match_probabilities(toy):
    mdp = toy.mdp
    samples = mdp.sample_trajectories(
        solve_optimal_policy(mdp, toy.weights, 3), 4000, Random(0), "b"
    )
    counts = Counter(tuple(mdp.get_labels(trajectory)) for trajectory in samples)
    exact = {labels: (prob, reward) for labels, prob, _, reward in toy.enumerate_optimum("b", 3)}
    assert max(abs(counts[labels] / 4000 - prob) for labels, (prob, _) in exact.items()) < 0.03
    for trajectory in samples[:100]:
        _, reward = exact[tuple(mdp.get_labels(trajectory))]
        assert toy.compute_reward(mdp.sum_features(trajectory)) == pytest.approx(reward)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n", [1, 2, 3])
def test_best_of_n_matches_enumeration(seed, n):
    toy, kl, mean = ToyProblem(seed, horizon=3), 0, 0
    for start in toy.starts:
        probs = Counter()
        for sample in product(toy.enumerate_trajectories(start), repeat=n):
            probs[max(sample, key=lambda t: round(t[2], 9))] += math.prod(p for _, p, _ in sample)
        kl += sum(q * math.log(q / p) for (_, p, _), q in probs.items()) / 2
        mean += sum(q * r for (_, _, r), q in probs.items()) / 2
    *_, distributions = compute_reward_distributions(toy.mdp, toy.weights)
    assert evaluate_best_of_n(distributions, n) == pytest.approx((kl, mean), abs=1e-7)
    assert n == 1 or kl < math.log(n) - (n - 1) / n


@parametrize_toys
def test_best_of_large_n_finds_the_best_probable_trajectory(toy):
    trajectory = sample_best_of_n(toy.mdp, toy.weights, 3000, Random(0), "a")
    expected = max(reward for _, prob, reward in toy.enumerate_trajectories("a") if prob > 0.003)
    assert toy.compute_reward(toy.mdp.sum_features(trajectory)) >= expected - 1e-9


@parametrize_toys
def test_optima_lie_on_the_frontier_and_below_its_bound(toy):
    betas = [100, 10, 3, 1, 0.3, 0]
    optima = [evaluate_optimum(toy.mdp, toy.weights, beta) for beta in betas]
    vertices = compute_frontier_bound(betas, optima, toy.weights)
    for beta in (1000, 30, 5, 2, 1, 0.6):
        kl, reward = toy.compute_optimal_kl_and_reward(beta)
        (x0, y0), (x1, y1) = next((a, b) for a, b in pairwise(vertices) if a[0] <= kl < b[0])
        assert -1e-9 <= y0 + (y1 - y0) * (kl - x0) / (x1 - x0) - reward < 1
        assert compute_max_reward(toy.mdp, toy.weights, kl) == pytest.approx(reward, abs=1e-3)


@parametrize_toys
def test_frontier_comparison_uses_the_kl_of_the_policy(toy):
    mdp, weights = toy.mdp, toy.weights
    same_beta = compare_with_frontier(mdp, weights, 100, evaluate_optimum(mdp, weights, 100))
    assert (same_beta.gain_ratio, same_beta.is_optimal) == (pytest.approx(1, abs=1e-3), True)
    other_beta = compare_with_frontier(mdp, weights, 0.5, evaluate_optimum(mdp, weights, 5))
    assert (other_beta.gain_ratio, other_beta.is_optimal) == (pytest.approx(1, abs=1e-3), False)
    (_, reward), (_, baseline) = map(toy.compute_optimal_kl_and_reward, (5, 1e9))
    assert other_beta.gain == pytest.approx(reward - baseline, abs=1e-6)
    negated, optimum = (evaluate_optimum(mdp, [s * w for w in weights], 1) for s in (-1, 1))
    reference = evaluate_policy(mdp, mdp.reference_policy)
    assert compare_with_frontier(mdp, weights, 1, negated).gain_ratio < 0
    assert compare_with_frontier(mdp, weights, 1, reference).gain_ratio is None
    assert compare_with_frontier(mdp, [0, 0, 0], 1, optimum).gain_ratio is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MDP([], lambda _: [STOP], 3, (0,)), "needs a start"),
        (lambda: MDP(["a"], lambda _: [], 3, (0,)), "state 'a' has no transitions"),
        (lambda: MDP(["a"], lambda _: [STOP], 3, (0, 0)), "'stop' needs 2 features"),
        (lambda: MDP(["a"], lambda _: [STOP, STOP._replace(logit=-math.inf)], 3, (0,)), "positive"),
        (lambda: solve_optimal_policy(TOY_MDP, [1, 2], 1), "needs 3 weights"),
        (lambda: solve_optimal_policy(TOY_MDP, [1, 2, math.nan], 1), "finite"),
        (lambda: solve_optimal_policy(TOY_MDP, [1, 2, 3], -1), "beta must be"),
        (lambda: TOY_MDP.sample_trajectories([], 1, Random(0), "z"), "'z' is not a start state"),
    ],
)
def test_invalid_input_raises_a_specific_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
