"""A weight is not significant if the other features separate the answers without it."""

from collections import Counter
from itertools import islice
from random import Random

import numpy as np
import pytest
from support.separation import (
    assert_only_rated_feature_is_significant,
    generate_pairs,
    is_separable_without,
    rate_pairs,
)
from support.tables import parse_pasted_options

from rater import fit
from rater.core.chatbot.bot import FEATURE_SCALES
from rater.core.chatbot.task import ReplyTask
from rater.core.reward_model.fitting import Z90
from rater.pages.own.answers import generate_question_pairs
from rater.pages.own.results import build_results_view
from rater.pages.own.table_registry import format_snack_table
from rater.tables.answers import ComparisonDataset
from rater.tables.options import OptionSet
from rater.tables.report import build_report

TASK = ReplyTask()


def test_only_the_rated_feature_is_significant():
    assert_only_rated_feature_is_significant(table_count=100)


def test_interval_includes_zero_if_the_other_features_separate_the_answers():
    separable_count = 0
    for seed in range(40):
        rng = Random(seed)
        pairs = generate_pairs(rng)
        comparisons = rate_pairs(pairs, [rng.choice([-2, 0, 1]) for _ in pairs[0][0]])
        model = fit(comparisons)
        for index, error in enumerate(model.errors):
            low, high = model.range(index)
            assert model.is_sure(index) == (not low <= 0 <= high), seed
            if is_separable_without(comparisons, index):
                separable_count += 1
                assert (low <= -1.6 * error and high > 0) or (high >= 1.6 * error and low < 0), seed
    assert separable_count > 50


@pytest.mark.parametrize(("tie_break_count", "expected"), [(1, False), (12, True)])
def test_tie_breaking_feature_is_significant_only_with_enough_answers(tie_break_count, expected):
    """The cheaper option always wins, and is usually sweeter. Sweetness decides equal prices."""
    by_price = [((1, 3), (2, 0), 1), ((1, 0), (5, 1), 1), ((1, 2), (2, 0), 1)] * 10
    model = fit(by_price + [((1, 1), (1, 0), 1)] * tie_break_count)
    assert (model.is_sure(0), model.is_sure(1)) == (True, expected)


@pytest.mark.parametrize("rated_index", range(7))
def test_single_feature_chatbot_rater_has_no_other_significant_weight(rated_index):
    for seed in range(5):
        pairs = [
            list(map(TASK.get_features, TASK.get_seeded_pair(seed, number))) for number in range(15)
        ]
        model = fit(rate_pairs(pairs, np.eye(7)[rated_index]), FEATURE_SCALES)
        assert set(filter(model.is_sure, range(7))) <= {rated_index}


def test_choosing_the_cheaper_snack_makes_only_price_significant():
    options = parse_pasted_options(format_snack_table())
    for seed in (0, 25, 34, 69):  # the penalised likelihood alone rejects zero for another feature
        pairs = islice(generate_question_pairs(len(options.names), seed, []), 25)
        answers = [(a, b, float(options.values[a][0] < options.values[b][0])) for a, b in pairs]
        view = build_results_view(ComparisonDataset(options, Counter(answers), [], has_sides=False))
        assert "less “price (pence)”." in str(view["headline"])
        assert "more" not in str(view["headline"])
        titles = [str(row["title"]) for row in view["feature_effects"]]
        assert ["fairly sure" in title for title in titles] == [True, False, False]


@pytest.mark.parametrize("seed", [88, 91, 325])
def test_a_note_qualifies_standard_errors_that_overstate_the_evidence(seed):
    pairs = generate_pairs(Random(seed))
    values = [tuple(option) for pair in pairs for option in pair]
    features = [f"feature {index}" for index in range(len(values[0]))]
    labels = [label for _, _, label in rate_pairs(pairs, np.eye(len(features))[0])]
    answers = Counter((2 * index, 2 * index + 1, label) for index, label in enumerate(labels))
    fit_report = build_report(
        ComparisonDataset(OptionSet([], features, values, []), answers, [], has_sides=False)
    )
    [note] = [str(note) for note in fit_report.notes if "explained about as well" in str(note)]
    for feature, weight, error in fit_report.weights[1:]:
        assert (feature in note) == (abs(weight) > Z90 * error)
        assert feature not in str(fit_report.headline)
