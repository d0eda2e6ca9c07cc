"""Fits a reward model to rated replies, and samples from its optimal KL-regularised policy."""

from collections.abc import Iterable
from functools import cache, lru_cache
from random import Random
from typing import NamedTuple

from rater.core.chatbot.mdp import ReplyMDP
from rater.core.chatbot.phrases import (
    HELD_OUT_PROMPTS,
    Reply,
    Style,
    compute_reply_features,
    get_phrase_features,
)
from rater.core.chatbot.pretraining import STOP, DecoderState
from rater.core.reward_model.bradley_terry import Comparison, Weights, reward
from rater.core.reward_model.fitting import Fit, fit
from rater.core.rl.mdp import TimeIndexedPolicy
from rater.core.rl.value_iteration import PolicyEvaluation, evaluate_policy, solve_optimal_policy

ReplyRating = tuple[Reply, Reply, float]  # (a, b, chose_a)

LEASHES = (1000.0, 4.0, 2.0, 1.0, 0.7, 0.5, 0.35, 0.2, 0.1, 0.01)  # the slider's KL coefficients
DEFAULT_KL_COEFFICIENT, MIN_KL_COEFFICIENT = 1.0, LEASHES[-1]
FEATURE_SCALES = Style(1.5, 1, 1, 1, 1, 1, 1)  # the typical difference between two replies


def build_comparison(rating: ReplyRating) -> Comparison:
    a, b, chose_a = rating
    return compute_reply_features(a), compute_reply_features(b), chose_a


def learn(answers: Iterable[ReplyRating]) -> Fit:
    """Fit a Bradley-Terry reward model, with one weight per field of `Style`.

    Args:
        answers: (reply_a, reply_b, chose_a), where chose_a is 1 for A, 0 for B and 0.5 for a tie.
    """
    return fit(map(build_comparison, answers), FEATURE_SCALES)


def compute_phrase_rewards(weights: Weights, reply: Reply) -> list[float]:
    """Return the reward of each phrase. Their sum is the reply's reward."""
    return [reward(weights, get_phrase_features(reply.prompt, phrase)) for phrase in reply.phrases]


@cache
def _get_mdp(prompt: str) -> ReplyMDP:
    return ReplyMDP([prompt])


@lru_cache(maxsize=128)
def _solve_prompt(prompt: str, weights: tuple[float, ...], beta: float) -> TimeIndexedPolicy:
    return solve_optimal_policy(_get_mdp(prompt), weights, beta)


class Bot(NamedTuple):
    """The policy that maximises reward - beta * KL. Each prompt is solved on first use."""

    weights: Weights = Style()  # the reward model; all zeros gives the pretrained model
    leash: float = DEFAULT_KL_COEFFICIENT  # beta, the KL coefficient

    def _get_policy(self, prompt: str) -> TimeIndexedPolicy:
        return _solve_prompt(prompt, tuple(self.weights), self.leash)

    def sample_replies(self, prompt: str, count: int, seed: int = 0) -> list[Reply]:
        """Sample with common random numbers: bots' first replies differ only by their policies."""
        rng = Random(f"{seed} {prompt}")
        return _get_mdp(prompt).sample_replies(self._get_policy(prompt), count, rng)

    def replies(self, seed: int = 0, each: int = 1) -> list[Reply]:
        """Sample `each` replies to every held-out prompt, deterministically given `seed`."""
        return [r for prompt in HELD_OUT_PROMPTS for r in self.sample_replies(prompt, each, seed)]

    def evaluate_prompt(self, prompt: str) -> PolicyEvaluation:
        return evaluate_policy(_get_mdp(prompt), self._get_policy(prompt))

    def get_phrase_probabilities(self, reply: Reply) -> list[dict[str, float]]:
        """Return the distribution over next phrases and STOP at each decoding step of `reply`."""
        mdp, policy = _get_mdp(reply.prompt), self._get_policy(reply.prompt)
        state, distributions = DecoderState(reply.prompt), []
        for probs, phrase in zip(policy, (*reply.phrases, STOP), strict=False):
            outgoing = mdp.outgoing[mdp.state_indices[state]]
            distributions.append({mdp.transitions[i].label: probs[i] for i in outgoing})
            if phrase not in distributions[-1]:
                raise ValueError(f"{phrase!r} cannot follow {state.last_phrase!r}")
            state = state.append_phrase(phrase)
        return distributions
