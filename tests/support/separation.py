"""Random tables whose answers are separable, with a linear program as the oracle."""

from random import Random

import numpy as np
from scipy.optimize import linprog

from rater import fit

VALUE_GENERATORS = (
    lambda rng: rng.randint(0, 2),
    lambda rng: rng.randint(0, 10),
    lambda rng: rng.gauss(0, 1),
    lambda rng: round(rng.lognormvariate(3, 2), 2),
)


def generate_pairs(rng):
    """Return pairs of options whose features are correlated through a shared term."""
    generators = rng.choices(VALUE_GENERATORS, k=rng.randint(2, 6))
    loadings = [rng.choice([0, 0, 1, -3]) for _ in generators]
    options = [
        [
            generate(rng) + loading * shared
            for generate, loading in zip(generators, loadings, strict=True)
        ]
        for shared in rng.choices(range(3), k=rng.randint(3, 40))
    ]
    return [rng.sample(options, 2) for _ in range(rng.choice([5, 12, 25, 25, 60]))]


def rate_pairs(pairs, weights):
    """Choose the higher reward, and answer with a tie if the rewards are equal."""
    return [(a, b, (1 + np.sign(np.subtract(a, b) @ weights)) / 2) for a, b in pairs]


def is_separable_without(comparisons, feature_index):
    """Return whether the other features can order every decisive pair and equate every tie."""
    differences = np.delete([np.subtract(a, b) for a, b, _ in comparisons], feature_index, axis=1)
    signs = np.array([2 * chose_a - 1 for _, _, chose_a in comparisons])
    decisive, tied = (signs[:, None] * differences)[signs != 0], differences[signs == 0]
    return linprog(
        np.zeros(differences.shape[1]),
        A_ub=-decisive,
        b_ub=-np.ones(len(decisive)),
        A_eq=tied,
        b_eq=np.zeros(len(tied)),
        bounds=(None, None),
    ).success


def assert_only_rated_feature_is_significant(table_count):
    detections = []
    for seed in range(table_count):
        rng = Random(seed)
        pairs = generate_pairs(rng)
        feature_count = len(pairs[0][0])
        rated_index, sign = rng.randrange(feature_count), rng.choice([-1, 1])
        comparisons = rate_pairs(pairs, sign * np.eye(feature_count)[rated_index])
        model = fit(comparisons)
        assert set(filter(model.is_sure, range(feature_count))) <= {rated_index}, seed
        if model.is_sure(rated_index):
            assert model.weights[rated_index] * sign > 0, seed
        if len(pairs) >= 25 and not is_separable_without(comparisons, rated_index):
            detections.append(model.is_sure(rated_index))
    print(f"\nthe rated feature is significant in {sum(detections)} of {len(detections)} tables")
    assert np.mean(detections) > 0.9
