"""Reads and fits a survey of the documented size."""

import pytest
from support.samples import make_survey
from support.tables import load_dataset

from rater.tables.report import build_report


def test_large_survey_recovers_the_true_weights():
    options, answers, true_weights = make_survey(200, 20, 100_000)
    weights = build_report(load_dataset(answers.encode(), options.encode())).weights
    assert [w.weight for w in weights] == pytest.approx(true_weights, abs=0.012)
