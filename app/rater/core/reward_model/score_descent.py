"""Gradient descent on one score per response, and policy-gradient updates on those scores."""

from collections import Counter
from collections.abc import Collection, Sequence

from rater.core.reward_model.bradley_terry import reward, sigmoid, softmax

Judgment = tuple[int, int]  # (winner, loser)

LEARNING_RATE = 0.5


def compute_residual(scores: Sequence[float], judgment: Judgment) -> float:
    """Return 1 - P(winner beats loser)."""
    winner, loser = judgment
    return sigmoid(scores[loser] - scores[winner])


def compute_loss_gradient(scores: Sequence[float], judgments: Sequence[Judgment]) -> list[float]:
    """Return the gradient of the sum of -log sigmoid(scores[winner] - scores[loser])."""
    derivatives = [0.0] * len(scores)
    for winner, loser in judgments:
        residual = compute_residual(scores, (winner, loser))
        derivatives[winner] -= residual
        derivatives[loser] += residual
    return derivatives


def get_stable_learning_rate(judgments: Sequence[Judgment]) -> float:
    """Return the default rate, or less if a response has enough judgments to overshoot."""
    degrees = Counter(response for judgment in judgments for response in judgment)
    return min(LEARNING_RATE, 2 / max(degrees.values(), default=1))


def take_gradient_step(
    scores: Sequence[float], judgments: Sequence[Judgment], fixed: Collection[int], lr: float
) -> list[float]:
    """Return the scores after one full-batch step. Those at the `fixed` indices do not change."""
    derivatives = compute_loss_gradient(scores, judgments)
    return [score if i in fixed else score - lr * derivatives[i] for i, score in enumerate(scores)]


def take_policy_gradient_step(logits: Sequence[float], scores: Sequence[float]) -> list[float]:
    """Ascend the exact gradient of the expected score, which is p * (score - expected score)."""
    probs = softmax(logits)
    expected_score = reward(probs, scores)
    responses = zip(logits, probs, scores, strict=True)
    return [logit + LEARNING_RATE * p * (score - expected_score) for logit, p, score in responses]


def run_reinforce_pass(logits: Sequence[float], scores: Sequence[float]) -> list[float]:
    """Apply REINFORCE once per response. This is on-policy only for a uniform policy."""
    for action, score in enumerate(scores):
        probs, step = softmax(logits), LEARNING_RATE * score
        logits = [logit + step * ((i == action) - probs[i]) for i, logit in enumerate(logits)]
    return list(logits)
