"""90% intervals have 83-98% coverage, and estimates are about as accurate as statsmodels'."""

from random import Random

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from support.samples import sample_true_weights
from support.separation import assert_only_rated_feature_is_significant

from rater import ROOM, TRUE_TASTE, ask_person, candidate_routes, fit, route_features
from rater.core.reward_model.fitting import Z90
from rater.core.reward_model.item_scores import fit_scores
from rater.core.reward_model.profile_likelihood import CRITICAL_DROP

pytestmark = pytest.mark.filterwarnings("ignore")  # statsmodels warns under separation


def fit_unpenalized(x, wins, trial_counts):
    model = sm.GLM(np.c_[wins, trial_counts - wins], x, family=sm.families.Binomial()).fit(
        maxiter=25
    )
    return model.params, model.cov_params()


def assert_coverage(name, rows):
    """Each row is (true value, estimate, low, high, statsmodels' estimate, its standard error)."""
    truth, estimates, low, high, mle, mle_errors = np.array(rows).T
    coverage = np.mean((low <= truth) & (truth <= high))
    deviation, mle_deviation = np.median(abs(estimates - truth)), np.median(abs(mle - truth))
    print(
        f"\n{name}: coverage {coverage:.0%}, median absolute error {deviation:.2f}; "
        f"statsmodels {np.mean(abs(mle - truth) <= Z90 * mle_errors):.0%}, {mle_deviation:.2f}"
    )
    assert 0.83 <= coverage <= 0.98
    assert deviation <= 1.15 * mle_deviation


def sample_pairs(rng):
    return [rng.choice(20, 2, replace=False) for _ in range(1000)]


def create_band_generator(player_count, max_distance):
    return lambda _: [
        (a, b) for b in range(player_count) for a in range(max(b - max_distance, 0), b)
    ]


TOURNAMENTS = {  # player count, score spread, pair generator, game_count per pair, repetitions
    "random pairs, spread 3": (20, 3, sample_pairs, 1, 25),
    "random pairs, spread 20": (20, 20, sample_pairs, 1, 40),
    "a path of 50 players": (50, 20, create_band_generator(50, 1), 10, 60),
    "100 players within five ranks": (100, 10, create_band_generator(100, 5), 4, 20),
}


@pytest.mark.parametrize("name", TOURNAMENTS)
def test_score_coverage(name):
    player_count, spread, generate_pairs, game_count, repeat_count = TOURNAMENTS[name]
    rng, rows = np.random.default_rng(0), []
    truth = np.linspace(-spread / 2, spread / 2, player_count)
    centering = (np.eye(player_count) - 1 / player_count)[:, 1:]
    for _ in range(repeat_count):
        pairs, pair_counts = np.unique(generate_pairs(rng), axis=0, return_counts=True)
        x = np.eye(player_count)[pairs[:, 0]] - np.eye(player_count)[pairs[:, 1]]
        trial_counts = pair_counts * game_count
        wins = rng.binomial(trial_counts, expit(x @ truth))
        counts = zip(pairs.tolist(), wins, trial_counts, strict=True)
        answers = {(a, b, y / n): n for (a, b), y, n in counts}
        scores, errors = map(np.array, fit_scores(player_count, answers)[:2])
        mle, covariance = fit_unpenalized(x[:, 1:], wins, trial_counts)
        mle, mle_errors = centering @ mle, np.diag(centering @ covariance @ centering.T) ** 0.5
        rows += list(
            np.c_[truth, scores, scores - Z90 * errors, scores + Z90 * errors, mle, mle_errors]
        )
    assert_coverage(name, rows)


def list_features(room):
    return [route_features(room, route) for route in candidate_routes(room)]


def sample_signed_weights(rng):
    return [weight * rng.choice([-1, 1]) for weight in sample_true_weights(rng)]


def sample_log_normal_features(rng):
    return [(rng.lognormvariate(0, 2), rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(40)]


def sample_room_features(rng):
    while True:
        width, height, wall_density = rng.randint(5, 12), rng.randint(5, 12), rng.uniform(0, 0.25)
        cells = ["#" if rng.random() < wall_density else "." for _ in range(width * height)]
        robot, bin_ = rng.sample(range(len(cells)), 2)
        cells[robot], cells[bin_] = "RB"
        features = list_features(["".join(cells[y * width :][:width]) for y in range(height)])
        if len(set(features)) >= 8:
            return features


LESSON_FEATURES = list_features(ROOM)
EMPTY_FEATURES = list_features(["R" + "." * 9, "." * 10, ".....B....", *["." * 10] * 7])
SURVEYS = {  # feature sampler, weight sampler, answer count, rater count
    "a log-normal feature": (sample_log_normal_features, sample_signed_weights, 100, 60),
    "the lesson's room, 20 answers": (lambda _: LESSON_FEATURES, sample_signed_weights, 20, 120),
    "the lesson's room, 150 answers": (lambda _: LESSON_FEATURES, sample_signed_weights, 150, 80),
    "50 random rooms": (sample_room_features, sample_signed_weights, 60, 50),
    "an empty room": (lambda _: EMPTY_FEATURES, lambda _: TRUE_TASTE, 150, 40),
}


@pytest.mark.parametrize("name", SURVEYS)
def test_weight_coverage(name):
    sample_features, sample_weights, answer_count, rater_count = SURVEYS[name]
    rng, rows = Random(0), []
    for _ in range(rater_count):
        features, true_weights = sample_features(rng), sample_weights(rng)
        pairs = [rng.sample(features, 2) for _ in range(answer_count)]
        answers = [(a, b, ask_person(a, b, rng, true_weights)) for a, b in pairs]
        model, x = fit(answers), np.array([np.subtract(a, b) for a, b in pairs])
        mle, covariance = fit_unpenalized(x, np.array([y for _, _, y in answers]), 1)
        rows += [
            (true_weights[k], model.weights[k], *model.range(k), mle[k], covariance[k, k] ** 0.5)
            for k in range(3)
        ]
    assert_coverage(name, rows)


def test_coverage_of_a_large_weight_near_separation():
    rng, covered = Random(0), []
    for _ in range(100):
        pairs = [rng.sample(EMPTY_FEATURES, 2) for _ in range(20)]
        low, high = fit([(a, b, ask_person(a, b, rng)) for a, b in pairs]).range(0)
        covered.append(low <= TRUE_TASTE[0] <= high)
    print(f"\nsteps in an empty room, 20 answers: coverage {np.mean(covered):.0%}")
    assert 0.83 <= np.mean(covered) <= 0.98


def test_only_the_rated_feature_is_significant_in_500_separable_tables():
    assert_only_rated_feature_is_significant(table_count=500)


@pytest.mark.parametrize("seed", range(46))
def test_significance_bounds_agree_with_a_refit(seed, monkeypatch):
    rng = Random(seed)
    true_weights = [rng.gauss(0, rng.choice([0.05, 0.3, 2])) for _ in range(3)]
    items = [[rng.randint(0, 4) for _ in true_weights] for _ in range(30)]
    answer_count = rng.choice([5, 30, 300])
    if seed >= 40:  # exercise the Gershgorin bound for large tables
        monkeypatch.setattr("rater.core.reward_model.profile_likelihood.LARGE_PAIR_COUNT", 0)
        answer_count, true_weights = 8000, [weight / 10 for weight in true_weights]
    pairs = [rng.sample(items, 2) for _ in range(answer_count)]
    profile = fit([(a, b, ask_person(a, b, rng, true_weights)) for a, b in pairs])._profile
    for k in range(3):
        is_rejected = profile._compute_drop(profile.penalized_data, k, 0.0)[0] > CRITICAL_DROP
        expected = is_rejected and profile._compute_unpenalized_z(k) > Z90
        assert profile.is_significant(k) == expected


def test_wald_interval_matches_the_profile_interval_with_many_pairs(monkeypatch):
    rng, true_weights = Random(0), (1.5, -0.4, 0.02)
    pairs = [[[rng.gauss(0, 1) for _ in true_weights] for _ in "ab"] for _ in range(2100)]
    answers = [(a, b, ask_person(a, b, rng, true_weights)) for a, b in pairs]
    intervals = list(map(fit(answers).range, range(3)))
    monkeypatch.setattr("rater.core.reward_model.profile_likelihood.LARGE_PAIR_COUNT", 10**9)
    for (low, high), interval in zip(map(fit(answers).range, range(3)), intervals, strict=True):
        assert interval != (low, high)
        assert interval == pytest.approx((low, high), abs=0.03 * (high - low))
