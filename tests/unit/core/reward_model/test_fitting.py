"""The penalised fits, against statsmodels, SciPy and choix, and on degenerate inputs."""

import math
from collections import Counter
from functools import partial
from itertools import permutations
from random import Random
from statistics import median_low

import choix
import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from support.samples import LESSON

from rater import fit, prob_prefers_a, train_reward_model
from rater.core.reward_model.firth import PENALTY_STRENGTH, PRIOR_TRIAL_COUNT
from rater.core.reward_model.fitting import fit_features
from rater.core.reward_model.item_scores import fit_scores
from rater.core.reward_model.linear_algebra import Cholesky


def test_weights_and_errors_match_statsmodels():
    x = np.array([np.subtract(a, b) for a, b, _ in LESSON.simulated])
    oracle = sm.Logit([c for _, _, c in LESSON.simulated], x).fit(disp=0)
    model = fit(LESSON.simulated)
    assert model.weights == pytest.approx(oracle.params, rel=0.05)
    assert model.errors == pytest.approx(oracle.bse, rel=0.05)


def test_weights_maximize_the_penalized_likelihood():
    answers = LESSON.simulated[:12]
    x = np.array([np.subtract(a, b) for a, b, _ in answers])
    signs = np.array([2 * chose_a - 1 for _, _, chose_a in answers])
    rows = np.vstack([x, np.diag([median_low(abs(column[column != 0])) for column in x.T])])
    trial_counts = np.array([1] * 12 + [PRIOR_TRIAL_COUNT] * 3)

    def compute_loss(weights):
        information = rows.T * trial_counts * expit(rows @ weights) * expit(-rows @ weights) @ rows
        penalty = PENALTY_STRENGTH / 2 * np.linalg.slogdet(information)[1]
        return -np.log(expit(signs * (x @ weights))).sum() - penalty

    assert fit(answers).weights == pytest.approx(minimize(compute_loss, np.zeros(3)).x, abs=0.005)


def test_near_wall_weight_is_not_significant_after_ten_answers():
    assert not fit(LESSON.simulated[:10]).is_sure(1)
    assert fit(LESSON.simulated).is_sure(1)


def test_separating_feature_has_a_significant_weight():
    pairs = [[LESSON.features[i] for i in LESSON.question(0, n)] for n in range(15)]
    answers = [(a, b, side == "A") for (a, b), side in zip(pairs, "AABAABAAAABAABB", strict=True)]
    model = fit(answers)
    assert model.is_sure(2)
    assert model.range(2)[0] < train_reward_model(answers)[2] < model.range(2)[1] < 0


def generate_degenerate_answers(rng):
    """Return comparisons that are often separable, tied or underdetermined, with outliers."""
    sample = rng.choice([lambda: rng.choice([0, 0, 1, 2, 1e6]), lambda: rng.lognormvariate(0, 3)])
    sample = rng.choice([sample, lambda: rng.randint(0, 2)])
    feature_count, labels = rng.randint(1, 7), rng.choice([[1], [0.5], [0, 0.5, 1]])
    items = [[sample() for _ in range(feature_count)] for _ in range(8)]
    return [(*rng.sample(items, 2), rng.choice(labels)) for _ in range(rng.randint(1, 20))]


def test_degenerate_answers_give_valid_intervals_in_any_units_and_order():
    rng = Random(0)
    for _ in range(80):
        answers = generate_degenerate_answers(rng)
        model = fit(answers)
        units = np.array([10 ** rng.uniform(-6, 6) for _ in model.weights])
        transformed = fit(
            [(b * units, a * units, 1 - chose_a) for a, b, chose_a in reversed(answers)]
        )
        assert transformed.tangled == model.tangled
        for k in np.flatnonzero(np.isfinite(model.errors)):
            low, high = model.range(k)
            assert -math.inf < low < model.weights[k] < high < math.inf
            assert model.is_sure(k) == (k not in model.tangled and not low <= 0 <= high)
            assert (
                abs(transformed.weights[k] * units[k] - model.weights[k]) < model.errors[k] / 1000
            )


def test_weights_are_bounded_with_as_many_features_as_answers():
    rng = Random(0)
    for _ in range(40):
        items = [[rng.choice([0, 0, 1, 1, 2]) for _ in range(7)] for _ in range(14)]
        weights = fit([(a, b, 1) for a, b in zip(items[:7], items[7:], strict=True)]).weights
        assert 0 < max(map(abs, weights)) < 3


def test_sixty_sparse_features_match_statsmodels():
    rng = np.random.default_rng(0)
    a, b = rng.poisson(0.08, (2, 1000, 60))
    chose_a = rng.random(1000) < expit((a - b) @ rng.normal(0, 0.5, 60))
    oracle = sm.Logit(chose_a, a - b).fit(disp=0)
    model = fit(zip(a, b, chose_a, strict=True))
    assert model.weights == pytest.approx(oracle.params, rel=0.15, abs=0.02)


@pytest.mark.parametrize("price", [1e4, 1e7, 1e12])
def test_correctly_predicted_outlier_does_not_change_the_fit(price):
    baseline = [((1,), (2,), 1)] * 73 + [((1,), (2,), 0)] * 27
    model = fit([*baseline, ((1,), (price,), 1)])
    assert (model.weights[0], model.errors[0]) == pytest.approx((-0.99, 0.22), abs=0.01)
    assert model.range(0) == pytest.approx(fit(baseline).range(0), abs=0.001)


@pytest.mark.parametrize("unit", [1, 0.01, 1e9, 1e-12])
def test_fit_is_invariant_to_units_and_order(unit):
    expensive, cheap = (150 * unit,), (50 * unit,)
    probs = {
        round(
            prob_prefers_a(fit([(expensive, cheap, c) for c in order]).weights, expensive, cheap), 9
        )
        for order in permutations([1, 1, 1, 0])
    }
    assert len(probs) == 1
    assert 0.70 <= probs.pop() <= 0.76


def test_large_differences_do_not_overflow():
    model = fit([((900,), (100,), c) for c in (1, 0, 1)])
    assert 0.60 <= prob_prefers_a(model.weights, (900,), (100,)) <= 0.68


def test_a_feature_that_never_differs_has_no_evidence():
    model = fit([((7, 1), (7, 3), 1), ((9, 2), (9, 5), 1)])
    assert (model.weights[0], model.errors[0], model.tangled) == (0.0, math.inf, [])
    assert (model.range(0), model.is_sure(0)) == ((-math.inf, math.inf), False)
    assert (fit([]).weights, fit([]).errors) == ([0.0] * 3, [math.inf] * 3)


def test_collinear_features_are_detected():
    model = fit([((2, 4), (1, 2), c) for c in [1] * 30 + [0] * 10])
    assert prob_prefers_a(model.weights, (2, 4), (1, 2)) == pytest.approx(0.75, abs=0.01)
    assert model.tangled == [0, 1]
    assert fit([((2, 4, 0), (1, 2, 0), 1), ((0, 0, 1), (0, 0, 0), 1)]).tangled == [0, 1]
    assert fit(LESSON.simulated).tangled == []


@pytest.mark.parametrize("wins", [1, 20, 1000, 1e6])
def test_collinear_features_contribute_equally_to_the_logit(wins):
    model = fit_features([(0.3, 7), (0.2, 0)], {(0, 1, 1): wins})
    assert model.weights[0] * 0.1 == pytest.approx(model.weights[1] * 7, rel=1e-3)
    assert not model.is_sure(0)


def test_two_ties_equal_a_win_and_a_loss():
    win, tie, compute_loss = (((3,), (1,), c) for c in (1, 0.5, 0))
    assert fit([win, tie, tie]).weights == pytest.approx(fit([win, win, compute_loss]).weights)


def test_counts_are_equivalent_to_repeated_answers():
    rng = Random(0)
    answers = [(*rng.sample(range(5), 2), rng.choice([0, 0.5, 1])) for _ in range(60)]
    counts = {**Counter(answers), (0, 5, 1): 0}
    assert fit_scores(6, counts) == fit_scores(6, answers)
    assert fit_features(LESSON.features, counts) == fit_features(LESSON.features, answers)
    first, second = fit_scores(2, {(0, 1, 1): 3e6 + 0.5, (1, 0, 1): 1e6}).scores
    assert first - second == pytest.approx(math.log(3))


def test_counts_of_very_different_magnitudes():
    rng = Random(0)
    for _ in range(150):
        counts = {(*rng.sample(range(7), 2), 1): rng.choice([0.001, 1, 1e7]) for _ in range(8)}
        model = fit_scores(7, counts, with_side=rng.random() < 0.5)
        side = model.first_side[0] if model.first_side else 0
        for (a, b, _), n in counts.items():  # logits are bounded, and large counts prevail
            assert (-1 if n > 1 else -200) < model.scores[a] - model.scores[b] + side < 200


def test_scores_are_finite_under_separation():
    model = fit_scores(3, [(1, 0, 1), (1, 2, 1), (2, 0, 1)])
    assert -2 < model.scores[0] < model.scores[2] < model.scores[1] < 2
    assert not model.has_finite_mle


def test_penalty_does_not_shrink_the_scores_of_a_path_graph():
    counts = {(i, i + 1, label): n for i in range(29) for label, n in ((1, 6), (0, 4))}
    assert 5.3 <= fit_scores(30, counts).scores[0] <= 5.9


def test_bridge_edge_determines_its_score_difference():
    counts = {(i, i + 1, label): n for i in range(11) for label, n in ((1, 8), (0, 2))}
    scores = fit_scores(12, counts | {(5, 6, 1): 6, (5, 6, 0): 4}).scores
    assert scores[5] - scores[6] == pytest.approx(math.log(6 / 4), abs=0.05)


def test_scores_do_not_depend_on_the_items_order():
    rng = Random(0)
    answers = [(*rng.sample(range(20), 2), 1) for _ in range(30)]
    model = fit_scores(20, answers)
    transformed = fit_scores(20, [(19 - b, 19 - a, 0) for a, b, _ in answers])
    assert transformed.scores[::-1] == pytest.approx(model.scores, abs=1e-9)
    assert transformed.errors[::-1] == pytest.approx(model.errors)


def test_scores_match_choix():
    rng = Random(0)
    games = [rng.sample(range(20), 2) for _ in range(5000)]
    wins = [(a, b) if rng.random() < expit((a - b) / 8) else (b, a) for a, b in games]
    scores = fit_scores(20, [(a, b, 1) for a, b in wins]).scores
    assert scores == pytest.approx(choix.ilsr_pairwise(20, wins), abs=0.015)


@pytest.mark.parametrize("by_features", [False, True])
def test_home_advantage_matches_statsmodels(by_features):
    rng = np.random.default_rng(0)
    teams = rng.normal(size=(12, 3)) if by_features else np.eye(12)[:, 1:]
    games = list(permutations(range(12), 2)) * 4
    x = np.array([[*(teams[a] - teams[b]), 1] for a, b in games])
    labels = rng.random(len(x)) < expit(x @ [*rng.normal(0, 0.6, teams.shape[1]), 0.5])
    answers = [(a, b, label) for (a, b), label in zip(games, labels, strict=True)]
    fit_answers = partial(fit_features, teams) if by_features else partial(fit_scores, 12)
    oracle = sm.Logit(labels, x).fit(disp=0)
    expected = oracle.params[-1], oracle.bse[-1]
    assert fit_answers(answers, with_side=True).first_side == pytest.approx(expected, rel=0.05)
    assert fit_answers(answers).first_side is None


@pytest.mark.parametrize("answers", [[], [(0, 1, 1), (0, 1, 0), (0, 1, 1), (1, 2, 1)]])
def test_collinear_side_advantage_has_no_evidence(answers):
    items = [(3,), (2,), (1,)]
    scores, model = (
        fit_scores(3, answers, with_side=True),
        fit_features(items, answers, with_side=True),
    )
    assert scores.first_side == model.first_side == (0.0, math.inf)
    assert scores.scores == pytest.approx(fit_scores(3, answers).scores)
    assert model.weights == pytest.approx(fit_features(items, answers).weights)


def test_score_errors_match_statsmodels():
    rng = Random(0)
    answers = [(*rng.sample(range(4), 2), rng.randint(0, 1)) for _ in range(600)]
    x = np.array([np.eye(4)[a] - np.eye(4)[b] for a, b, _ in answers])[:, 1:]
    covariance = np.zeros((4, 4))
    covariance[1:, 1:] = sm.Logit([c for _, _, c in answers], x).fit(disp=0).cov_params()
    centering = np.eye(4) - 1 / 4
    assert fit_scores(4, answers).errors == pytest.approx(
        np.diag(centering @ covariance @ centering) ** 0.5, rel=0.01
    )


def test_cholesky_matches_numpy():
    a = np.random.default_rng(0).normal(size=(9, 6))
    matrix = a.T @ a
    assert np.allclose(Cholesky(matrix.tolist()).compute_inverse(), np.linalg.inv(matrix))
    assert np.allclose(Cholesky(matrix.tolist()).solve(range(6)), np.linalg.solve(matrix, range(6)))
