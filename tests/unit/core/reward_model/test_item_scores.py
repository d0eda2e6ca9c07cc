"""Scores for many options, against a dense NumPy implementation of the same penalised fit."""

import tracemalloc
from collections import Counter
from itertools import islice
from random import Random

import numpy as np
import pytest
from scipy.special import expit
from support.tables import load_dataset

from rater.core.reward_model import laplacian
from rater.core.reward_model.firth import PENALTY_STRENGTH
from rater.core.reward_model.item_scores import fit_scores
from rater.pages.own.answers import generate_question_pairs
from rater.pages.own.results import build_results_view


def fit_dense(option_count, answers, has_side):
    """Return centred scores and their errors, with the side's last. The graph must be connected."""
    first, second, labels = map(np.array, zip(*answers, strict=True))
    design = np.zeros((len(labels), option_count + has_side))
    design[:, option_count:] = 1
    design[range(len(labels)), first] += 1
    design[range(len(labels)), second] -= 1
    null_vector = np.r_[np.ones(option_count), [0] * has_side] / option_count**0.5
    projection = np.outer(null_vector, null_vector)
    weights = np.zeros(len(null_vector))
    for _ in range(500):
        probabilities = expit(design @ weights)
        information = probabilities * (1 - probabilities)
        covariance = np.linalg.inv(design.T * information @ design + projection) - projection
        pseudo_counts = PENALTY_STRENGTH * information * (design @ covariance * design).sum(axis=1)
        step = covariance @ (
            design.T @ (labels + pseudo_counts / 2 - (1 + pseudo_counts) * probabilities)
        )
        weights += 0.7 * step
        if abs(step).max() < 0.005:
            return weights, np.diag(covariance) ** 0.5
    raise AssertionError("the dense fit did not converge in 500 iterations")


def simulate_answers(rng, option_count, pairs):
    scores = [rng.gauss(0, 1.5) for _ in range(option_count)]
    return [(a, b, float(rng.random() < expit(scores[a] - scores[b]))) for a, b in pairs]


def generate_rounds(rng, option_count, round_count):
    """Return pairs in which every option appears once per round."""
    rounds = [rng.sample(range(option_count), option_count) for _ in range(round_count)]
    return [pair for order in rounds for pair in zip(order[::2], order[1::2], strict=True)]


def generate_tree(rng, option_count):
    return [(option, rng.randrange(option)) for option in range(1, option_count)]


def generate_bridged_halves(rng, option_count):
    half = option_count // 2
    pairs = generate_rounds(rng, half, 12)
    return [*pairs, *((a + half, b + half) for a, b in pairs), (0, half)]


def compare_with_dense_fit(option_count, answers, has_side):
    """Return the scores' deviations in standard errors, and the errors' relative deviations."""
    model = fit_scores(option_count, answers, with_side=has_side)
    estimates = [*zip(model.scores, model.errors, strict=True), *[model.first_side] * has_side]
    scores, errors = np.array(estimates).T
    expected_scores, expected_errors = fit_dense(option_count, answers, has_side)
    return abs(scores - expected_scores) / expected_errors, abs(errors / expected_errors - 1)


@pytest.mark.parametrize("has_side", [False, True])
@pytest.mark.parametrize("max_banded_cost", [10**6, 8000], ids=["banded", "elimination"])
def test_exact_solvers_match_the_dense_fit(max_banded_cost, has_side, monkeypatch):
    monkeypatch.setattr(laplacian, "MAX_BANDED_COST", max_banded_cost)
    rng = Random(0)
    answers = simulate_answers(rng, 60, generate_tree(rng, 60) + generate_rounds(rng, 60, 2))
    score_deviations, se_deviations = compare_with_dense_fit(60, answers, has_side)
    assert max(score_deviations) < 0.03
    assert max(se_deviations) < 0.02


GRAPH_GENERATORS = {
    "ten comparisons each": lambda rng: generate_rounds(rng, 160, 10),
    "a sparse graph": lambda rng: generate_tree(rng, 160) + generate_rounds(rng, 160, 3),
    "two halves and a bridge": lambda rng: generate_bridged_halves(rng, 160),
}


@pytest.mark.parametrize("name", GRAPH_GENERATORS)
def test_the_iterative_solver_approximates_the_dense_fit(name, monkeypatch):
    monkeypatch.setattr(laplacian, "MAX_BANDED_COST", 0)
    rng = Random(0)
    answers = simulate_answers(rng, 160, GRAPH_GENERATORS[name](rng))
    score_deviations, se_deviations = compare_with_dense_fit(160, answers, name == "a sparse graph")
    assert np.mean(score_deviations) < 0.1
    assert max(score_deviations) < 0.4
    assert np.mean(se_deviations) < 0.06
    assert max(se_deviations) < 0.2


def test_work_is_proportional_to_the_answer_count(monkeypatch):
    """Count the terms of all dot products. One dense factorisation would need 1.3 billion."""
    sumprod, term_counts = laplacian.sumprod, Counter()

    def count_terms(first, second):
        term_counts["total"] += len(first)
        return sumprod(first, second)

    monkeypatch.setattr(laplacian, "sumprod", count_terms)
    monkeypatch.setattr(laplacian, "VARIANCE_SAMPLE_COUNT", 4)
    monkeypatch.setattr("rater.core.reward_model.firth.MAX_ITERATIONS", 1)
    rng = Random(0)
    answers = simulate_answers(rng, 2000, generate_rounds(rng, 2000, 10))
    assert not fit_scores(2000, answers).has_finite_mle
    assert term_counts["total"] < 2000 * len(answers)


def test_the_page_plots_300_of_2000_options_and_exports_all():
    rows = [f"essay {a},essay {b}\n" for a, b in generate_tree(Random(0), 2000)]
    view = build_results_view(load_dataset("".join(["winner,loser\n", *rows]).encode()))
    assert [len(group["bars"]) for group in view["groups"]] == [300]
    assert "first 300 options out of 2,000" in str(view["legend"])
    assert len(view["scores_csv"].splitlines()) == 2001


def test_an_interview_of_2000_options_does_not_list_every_pair():
    tracemalloc.start()
    pairs = list(islice(generate_question_pairs(2000, 0, []), 5000))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 10_000_000  # two million pairs need over 100 MB
    assert len(set(map(frozenset, pairs))) == 4999  # one question is a deliberate repeat
    assert len({option for pair in pairs[:2000] for option in pair}) == 2000
