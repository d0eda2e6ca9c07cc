"""The linear reward model (Bradley and Terry, 1952) and its SGD trainer.

    reward(x)      = weights · x
    P(A preferred) = sigmoid(reward(A) - reward(B))

The loss is the cross-entropy between that probability and the label `chose_a`.
"""

from collections.abc import Iterable, Sequence
from math import exp

from rater.core.reward_model.validation import (
    check_comparisons,
    check_non_negative_int,
    check_number,
    zip_features,
)

Features = Sequence[float]
Weights = Sequence[float]
Comparison = tuple[Features, Features, float]  # (feats_a, feats_b, chose_a)

LEARNING_RATE = 0.01
EPOCHS = 300


def sigmoid(z: float) -> float:
    """Return the logistic function 1 / (1 + exp(-z)), from 0 to 1, without overflow.

    Args:
        z: A logit, such as a difference of rewards. It may be infinite.

    Raises:
        ValueError: If `z` is NaN or not a number.
    """
    try:
        if z > -40:
            return 1 / (1 + exp(0.0 - z))  # unlike -z, this cannot wrap an unsigned NumPy integer
        if z <= -40:  # False for NaN
            return exp(z)  # equal to within rounding, and exp(-z) could overflow
    except OverflowError:  # an int too large for a float
        return float(z > 0)
    except TypeError, ValueError:
        pass
    raise ValueError(f"z must be a number, not {z!r}")


def softmax(logits: Sequence[float]) -> list[float]:
    max_logit = max(logits)  # subtracted to prevent overflow
    exponentials = [exp(logit - max_logit) for logit in logits]
    total = sum(exponentials)
    return [exponential / total for exponential in exponentials]


def reward(weights: Weights, features: Features) -> float:
    """Return an item's reward: the dot product of `weights` and `features`.

    Args:
        weights: One weight per feature.
        features: The item's features, such as a route's (length, near_wall, turns).

    Raises:
        ValueError: If the lengths differ, or a value is not a finite number.
    """
    return sum(weight * feature for weight, feature in zip_features(weights, "weights", features))


def subtract_features(feats_a: Features, feats_b: Features) -> list[float]:
    return [a - b for a, b in zip_features(feats_a, "features", feats_b)]


def prob_prefers_a(weights: Weights, feats_a: Features, feats_b: Features) -> float:
    """Return the probability of choosing A over B: sigmoid(reward(A) - reward(B)).

    Args:
        weights: The rater's weights, one per feature.
        feats_a: The features of item A.
        feats_b: The features of item B.

    Raises:
        ValueError: If the lengths differ, or a value is not a finite number.
    """
    return sigmoid(reward(weights, subtract_features(feats_a, feats_b)))


def train_reward_model(
    comparisons: Iterable[Comparison], lr: float = LEARNING_RATE, epochs: int = EPOCHS
) -> list[float]:
    """Train three weights from zero by stochastic gradient descent (SGD).

    Args:
        comparisons: (feats_a, feats_b, chose_a) tuples, which each epoch visits in order.
            `chose_a` is 1, 0, or 0.5 for a tie.
        lr: The learning rate.
        epochs: The number of passes over `comparisons`.

    Returns:
        The weights of length, near_wall and turns.

    Raises:
        ValueError: If an argument is malformed, or the items do not have three features.
    """
    lr, epochs = check_number(lr, "lr"), check_non_negative_int(epochs, "epochs")
    differences = _compute_route_differences(comparisons)  # A's features minus B's
    w_length = w_near_wall = w_turns = 0.0
    for _ in range(epochs):
        for length, near_wall, turns, chose_a in differences:
            p = sigmoid(w_length * length + w_near_wall * near_wall + w_turns * turns)
            step = lr * (chose_a - p)  # the learning rate times the error
            w_length += step * length
            w_near_wall += step * near_wall
            w_turns += step * turns
    return [w_length, w_near_wall, w_turns]


def _compute_route_differences(comparisons: Iterable[Comparison]) -> list[tuple[float, ...]]:
    rows = check_comparisons(comparisons)
    if rows and (feature_count := len(rows[0][0])) != 3:
        raise ValueError(
            f"train_reward_model takes 3 features (length, near_wall, turns), not {feature_count}: "
            "fit(comparisons) takes any number"
        )
    return [(*subtract_features(a, b), chose_a) for a, b, chose_a in rows if a != b]


def predict_label(weights: Weights, feats_a: Features, feats_b: Features) -> float:
    """Return 1 if A has the higher reward, 0 if B has, and 0.5 if they are equal."""
    logit = round(reward(weights, subtract_features(feats_a, feats_b)), 9)
    return 0.5 if logit == 0 else float(logit > 0)


def agreement(weights: Weights, comparisons: Iterable[Comparison]) -> float:
    """Return the accuracy: the fraction of comparisons in which the higher reward was chosen.

    Args:
        weights: One weight per feature.
        comparisons: (feats_a, feats_b, chose_a) tuples. A tie in label or reward counts as half.

    Raises:
        ValueError: If an argument is malformed, or `comparisons` is empty.
    """
    labels = [(predict_label(weights, a, b), y) for a, b, y in check_comparisons(comparisons)]
    if not labels:
        raise ValueError("agreement needs at least one comparison")
    return sum(y_hat * y + (1 - y_hat) * (1 - y) for y_hat, y in labels) / len(labels)


def rank_by_reward(weights: Weights, features: Sequence[Features]) -> list[int]:
    """Return item indices by descending reward, and by index on a tie."""
    # Rounded, because CPython and Pyodide add floats slightly differently.
    return sorted(range(len(features)), key=lambda i: -round(reward(weights, features[i]), 9))
