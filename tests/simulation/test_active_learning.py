"""The sample efficiency of `next_pair`, against random pairs."""

from random import Random
from statistics import mean

from support.samples import LESSON, compute_cosine, sample_true_weights

from rater import ask_person, fit, next_pair


def count_required_answers(select_pair, min_count):
    """Return the first count from `min_count` at which 200 fits have a mean cosine of 0.95."""
    rng = Random(2027)
    raters = [(sample_true_weights(rng), []) for _ in range(200)]
    for count in range(1, 100):
        for weights, answers in raters:
            a, b = (LESSON.features[i] for i in select_pair(answers, rng))
            answers.append((a, b, ask_person(a, b, rng, weights)))
        cosines = (compute_cosine(fit(answers).weights, weights) for weights, answers in raters)
        if count >= min_count and mean(cosines) >= 0.95:
            return count
    raise AssertionError("the mean cosine is below 0.95 after 99 answers")


def test_selected_pairs_need_a_third_as_many_answers():
    active = count_required_answers(lambda answers, _: next_pair(LESSON.features, answers), 13)
    passive = count_required_answers(lambda _, rng: rng.sample(range(24), 2), 3 * active - 1)
    print(f"selected: {active}, random: {passive}")
    assert passive / active >= 3
