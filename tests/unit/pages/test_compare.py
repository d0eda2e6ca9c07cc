"""The compare page, and the rater simulation behind it."""

import pytest
from support.sections import get_view, make_press

from rater.core.reward_model.rater_simulation import (
    BASE_SEED,
    AffineRater,
    RaterStudy,
    measure_agreement,
    simulate_shared_bias,
)

DOCUMENTED_RATES = (0.74, 0.61, 0.32, 0.24)


def test_choices_agree_most_with_no_noise():
    agreements = [
        measure_agreement(RaterStudy(BASE_SEED), noise=noise).by_choice
        for noise in (0, 0.2, 0.4, 0.8)
    ]
    assert agreements == sorted(agreements, reverse=True)


def test_tied_scores_do_not_count_as_agreement():
    result = measure_agreement(RaterStudy(BASE_SEED), [AffineRater(0, 0.2), AffineRater(0, 0.2)])
    assert result.tie_rate > 0.8
    assert result.by_score <= 1 - result.tie_rate < result.by_choice


def test_agreement_matches_the_documented_rates():
    assert measure_agreement(RaterStudy(BASE_SEED)) == pytest.approx(DOCUMENTED_RATES, abs=0.03)
    assert measure_agreement(RaterStudy(0, pair_count=40_000)) == pytest.approx(
        DOCUMENTED_RATES, abs=0.04
    )


def test_an_offset_moves_scores_and_not_choices():
    study = RaterStudy(BASE_SEED)
    baseline, shifted = (
        measure_agreement(study),
        measure_agreement(study, [AffineRater(2, 1), AffineRater(-0.4, 1.4)]),
    )
    assert AffineRater(2, 1).compute_utilities([0.5, -1]) == [
        6.5,
        5,
    ]  # choices compare these values
    assert shifted.by_choice == baseline.by_choice
    inverted = measure_agreement(study, [AffineRater(2, -1), AffineRater(-0.4, 1.4)])
    assert inverted.by_choice == pytest.approx(1 - baseline.by_choice)
    assert shifted.same_score < baseline.same_score - 0.1


def test_a_shared_bias_is_learned_while_agreement_stays_high():
    (unbiased, unbiased_model), (biased, model) = (
        simulate_shared_bias(RaterStudy(BASE_SEED), bias) for bias in (0, 1)
    )
    assert biased >= unbiased
    assert not unbiased_model.is_sure(1)
    assert model.weights[1] / model.weights[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("seed", [0, 3])
def test_shared_bias_verdict_is_the_same_at_every_slider_position(seed):
    """Both seeds have positions at which the sample's agreement is below its unbiased value."""
    for step in range(1, 21):
        controls = {"predict-bias": "rises", "bias": step / 10}
        finding = get_view("compare.raters.bias", [], {"seed": str(seed)}, controls)["finding"]
        assert (finding["outcome"], finding["verdict"]) == ("rises", "You called it.")


def test_a_ranking_splits_into_six_pairs():
    log = [make_press("rank", "rank", name) for name in "CCAD"]
    pairs = get_view("compare.scoring.ranking", log)["pairs"]
    assert pairs == ["C beats A", "C beats D", "C beats B", "A beats D", "A beats B", "D beats B"]
