"""Seeded pair sequences, and pair selection by expected information gain."""

from itertools import combinations
from random import Random
from statistics import mean
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import entropy, norm
from support.samples import LESSON, sample_true_weights

from rater import ROOM, TRUE_TASTE, ask_person, collect_comparisons, fit, next_pair, prob_prefers_a
from rater.core.reward_model import pair_selection
from rater.core.reward_model.pair_selection import compute_information_gain, score_pairs

FEATURES = LESSON.features


def test_information_gain_matches_numerical_integration():
    rng, quantiles = Random(0), norm.ppf(np.linspace(0, 1, 2001)[1:-1])
    for count in (1, 2, 5, 20, 150):
        model = fit(collect_comparisons(ROOM, LESSON.routes, count, rng, sample_true_weights(rng)))
        for scale in (0.1, 1, 3, 10, 1000) * 8:
            x = np.array([rng.gauss(0, scale) for _ in range(3)])
            logit, variance = x @ model.weights, x @ model.covariance @ x
            p = expit(logit + quantiles * variance**0.5)
            exact = entropy([p.mean(), 1 - p.mean()], base=2) - entropy([p, 1 - p], base=2).mean()
            assert 0 <= compute_information_gain(logit, variance) <= 1
            assert compute_information_gain(logit, variance) == pytest.approx(exact, abs=0.04)


def test_feature_without_evidence_has_the_highest_gain():
    answers = [((1, 0), (0, 0), chose_a) for chose_a in [1, 1, 0] * 10]
    equal, known, unknown = score_pairs([(0, 0), (1, 0), (0, 1e-6)], answers)
    assert 0 == equal <= known < unknown
    assert next_pair([(4, 1), (4, 1), (5, 1)], answers) == (0, 2)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_search_scores_few_pairs_and_selects_one_of_the_best(seed, monkeypatch):
    rng, spy = Random(seed), Mock(wraps=score_pairs)
    features = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(150)]
    pairs = [rng.sample(features, 2) for _ in range(10)]
    answers = [(a, b, ask_person(a, b, rng)) for a, b in pairs]
    all_pairs = list(combinations(range(150), 2))
    differences = [np.subtract(features[a], features[b]).tolist() for a, b in all_pairs]
    gains = dict(zip(all_pairs, score_pairs(differences, answers), strict=True))
    monkeypatch.setattr(pair_selection, "score_pairs", spy)
    assert gains[next_pair(features, answers)] >= sorted(gains.values())[-3]
    assert 0 < sum(len(call.args[0]) for call in spy.call_args_list) < len(all_pairs) / 4


def test_selection_differs_from_uncertainty_sampling():
    answers = list(LESSON.simulated[:30])
    weights = fit(answers).weights

    def compute_margin(a, b):
        return abs(prob_prefers_a(weights, a, b) - 0.5)

    min_margin = min(compute_margin(a, b) for a, b in combinations(sorted(set(FEATURES)), 2))
    assert compute_margin(*(FEATURES[i] for i in next_pair(FEATURES, answers))) > min_margin + 0.02


def test_items_with_equal_features_are_never_paired():
    assert compute_information_gain(0, 0) == 0
    assert next_pair([(1, 1), (1, 1), (2, 1)], [], avoid=[(0, 2)]) == (0, 2)
    with pytest.raises(ValueError, match="different features"):
        next_pair([(1, 1), (1, 1)], [])


def test_avoided_pair_is_excluded_in_either_order():
    a, b = next_pair(FEATURES, [])
    assert {FEATURES[i] for i in next_pair(FEATURES, [], [(b, a)])} != {FEATURES[a], FEATURES[b]}


@pytest.mark.parametrize("seed", range(5))
def test_seeded_pairs_are_balanced_and_have_unequal_features(seed):
    pairs = [[FEATURES[i] for i in LESSON.question(seed, n)] for n in range(200)]
    assert all(a != b for a, b in pairs)
    assert 0.4 < mean(prob_prefers_a(TRUE_TASTE, a, b) > 0.5 for a, b in pairs) < 0.6
    always_a = fit([(a, b, 1) for a, b in pairs[:20]])
    assert not any(map(always_a.is_sure, range(3)))
