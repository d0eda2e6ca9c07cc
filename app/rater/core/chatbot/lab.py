"""End-to-end RLHF experiments with simulated raters, which measure reward over-optimisation.

A run gives the model's reward and the true reward against sqrt(KL), as in Gao et al. (2022).
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache, partial
from math import sqrt
from random import Random
from typing import NamedTuple

from rater.core.chatbot.bot import FEATURE_SCALES, LEASHES, ReplyRating, learn
from rater.core.chatbot.mdp import ReplyMDP
from rater.core.chatbot.phrases import (
    HELD_OUT_PROMPTS,
    SHARED_PHRASES,
    Reply,
    compute_reply_features,
)
from rater.core.chatbot.pretraining import DecoderState
from rater.core.chatbot.reward_hacking import repair_pair
from rater.core.chatbot.simulated_raters import (
    DEFAULT_NOISE,
    Taste,
    choose,
    perturb_preferences,
    true_reward,
)
from rater.core.chatbot.task import ReplyPair, seeded_pair
from rater.core.reward_model.bradley_terry import reward
from rater.core.reward_model.fitting import fit
from rater.core.rl.best_of_n import (
    compute_reward_distributions,
    evaluate_best_of_n,
    sample_best_of_n,
)
from rater.core.rl.clipped_objective import NO_ENTROPY_BONUS
from rater.core.rl.dpo import DPOConfig, train_dpo
from rater.core.rl.grpo import GRPOConfig, train_grpo
from rater.core.rl.mdp import TimeIndexedPolicy
from rater.core.rl.ppo import PPOConfig, train_ppo
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy

RATINGS_PER_ROUND = 2
EVAL_SAMPLE_SIZE = 200  # replies per estimate of the true reward
BEST_OF_N_VALUES = (1, 2, 4, 8, 16, 32, 64)
REWARD_RESOLUTION = 1 / 8  # best-of-n rounds phrase rewards to this, to compute its KL quickly
TRAINING_POINT_COUNT = 10
UNIT_WEIGHT = (1.0,)  # for an MDP whose only feature is the phrase's reward
SETUP_FRACTION = 0.3  # the part of the progress range for rating (first half) and fitting

# Without an entropy bonus, all of a trainer's KL is due to the reward. A tabular policy does not
# generalise across prompts, so the reward model labels DPO's pairs on the held-out prompts.
TRAINERS = {
    "ppo": partial(train_ppo, beta=0.1, config=PPOConfig(NO_ENTROPY_BONUS)),
    "grpo": partial(train_grpo, beta=0.1, config=GRPOConfig(NO_ENTROPY_BONUS)),
    "dpo": partial(train_dpo, beta=0.3, config=DPOConfig(batch_steps=2000)),
}
METHODS = ("optimum", "best-of-n", *TRAINERS)

type PhraseRewardModel = Callable[[str, str], float]  # (prompt, phrase) -> reward
type MethodSteps = Iterator[tuple[float, CurvePoint | None]]  # (progress, new point if any)


class Settings(NamedTuple):
    """The parameters of one run of `curve`. SETTING_RANGES has their limits."""

    answers: int = 12  # the number of seeded pairs that are rated
    noise: float = DEFAULT_NOISE  # the reward difference at which 73% of choices are correct
    bias: float = 0.0  # every rater's bonus per phrase of praise, on top of the true reward
    disagreement: float = 0.0  # the scale of each rater's deviation from the true preferences
    per_phrase: bool = False  # adds a reward model feature for each shared phrase
    ensemble: int = 1  # the number of reward models; a phrase's reward is their minimum
    rounds: int = 0  # rounds of further ratings, of the over-optimised bot's replies
    method: str = "optimum"  # one of METHODS
    seed: int = 0  # determines the true preferences and all sampling


SETTING_RANGES = {
    "answers": (0, 10_000),
    "noise": (0, 5),
    "bias": (0, 5),
    "disagreement": (0, 3),
    "ensemble": (1, 5),
    "rounds": (0, 10),
}
EXPERIMENTS = {  # the runs that each preset compares
    "answers": (Settings(answers=6), Settings(answers=24), Settings(answers=200)),
    "bias": (Settings(answers=200), Settings(answers=200, bias=3.0)),
    "rounds": (Settings(answers=24), Settings(answers=12, rounds=6)),
    "ensemble": (Settings(answers=24), Settings(answers=24, ensemble=5)),
}


class CurvePoint(NamedTuple):
    at: float  # beta for the optimum, n for best-of-n, or a trainer's progress
    kl: float
    model_reward: float
    true_reward: float
    replies: list[Reply]  # one per held-out prompt

    @property
    def sqrt_kl(self) -> float:
        return sqrt(self.kl)


class LabProgress(NamedTuple):
    fraction_done: float
    points: tuple[CurvePoint, ...] = ()


def run_experiment(settings: Settings) -> Iterator[LabProgress]:
    """Validate `settings` immediately, and return an iterator that runs in short steps."""
    for name, (low, high) in SETTING_RANGES.items():
        if not low <= (value := getattr(settings, name)) <= high:
            raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    if settings.method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {settings.method!r}")
    return _run_steps(settings)


def curve(settings: Settings) -> tuple[CurvePoint, ...]:
    """Simulate ratings, fit a reward model to them, and optimise a policy against it.

    Args:
        settings: The run's parameters. Equal settings give equal results.

    Returns:
        The KL, model reward, true reward and sample replies at each stage of optimisation.

    Raises:
        ValueError: If a setting is out of range or the method is unknown.
    """
    *_, last = run_experiment(settings)
    return last.points


def sample_true_preferences(seed: int) -> Taste:
    return perturb_preferences(Taste(), 1.0, Random(seed))


def _run_steps(settings: Settings) -> Iterator[LabProgress]:
    yield LabProgress(0.0)
    ratings = yield from _collect_ratings(settings)
    model = yield from _fit_reward_model(settings, ratings)
    points: tuple[CurvePoint, ...] = ()
    run = {"optimum": _run_optimum, "best-of-n": _run_best_of_n}.get(settings.method, _run_trainer)
    for progress, point in run(model, settings):
        points += (point,) if point else ()
        yield LabProgress(SETUP_FRACTION + (1 - SETUP_FRACTION) * progress, points)


def _collect_ratings(settings: Settings) -> Generator[LabProgress, None, list[ReplyRating]]:
    seed = settings.seed
    preferences, rng = sample_true_preferences(seed), Random(f"{seed} answers")

    def rate_pair(pair: ReplyPair) -> ReplyRating:
        rater = perturb_preferences(preferences, settings.disagreement, rng)
        return *pair, choose(rater, *pair, rng, settings.noise, settings.bias)

    ratings = []
    for index in range(settings.answers):
        ratings.append(rate_pair(seeded_pair(seed, index)))
        yield LabProgress(SETUP_FRACTION / 2 * index / settings.answers)
    for offset in range(0, settings.rounds * RATINGS_PER_ROUND, RATINGS_PER_ROUND):
        weights, indices = learn(ratings).weights, range(offset, offset + RATINGS_PER_ROUND)
        ratings += [rate_pair(repair_pair(weights, index, seed)) for index in indices]
        yield LabProgress(SETUP_FRACTION / 2)
    return ratings


def _fit_reward_model(
    settings: Settings, ratings: Sequence[ReplyRating]
) -> Generator[LabProgress, None, PhraseRewardModel]:
    rated_phrases = {phrase for a, b, _ in ratings for phrase in a.phrases + b.phrases}
    extra_features = [p for p in SHARED_PHRASES if p in rated_phrases and settings.per_phrase]

    def compute_features(reply: Reply) -> list[float]:
        return [*compute_reply_features(reply), *map(reply.phrases.count, extra_features)]

    comparisons = [(compute_features(a), compute_features(b), chose_a) for a, b, chose_a in ratings]
    rng = Random(f"{settings.seed} ensemble")
    ensemble: list[list[float]] = []
    while len(ensemble) < settings.ensemble:
        # The first member is fitted to all comparisons, and the others to bootstrap samples.
        sample = rng.choices(comparisons, k=len(comparisons)) if ensemble else comparisons
        ensemble.append(fit(sample, [*FEATURE_SCALES, *[1.0] * len(extra_features)]).weights)
        yield LabProgress(SETUP_FRACTION / 2 * (1 + len(ensemble) / settings.ensemble))

    @cache
    def score_phrase(prompt: str, phrase: str) -> float:
        features = compute_features(Reply(prompt, (phrase,)))
        return min(reward(weights, features) for weights in ensemble)

    return score_phrase


def _build_point(
    at: float, kl: float, model_reward: float, replies: list[Reply], seed: int
) -> CurvePoint:
    preferences = sample_true_preferences(seed)
    mean_reward = sum([true_reward(preferences, reply) for reply in replies]) / len(replies)
    return CurvePoint(at, kl, model_reward, mean_reward, replies[: len(HELD_OUT_PROMPTS)])


def _measure_policy(at: float, mdp: ReplyMDP, policy: TimeIndexedPolicy, seed: int) -> CurvePoint:
    evaluation = evaluate_policy(mdp, policy)
    replies = mdp.sample_replies(policy, EVAL_SAMPLE_SIZE, Random(seed))
    return _build_point(at, evaluation.kl, evaluation.compute_reward(UNIT_WEIGHT), replies, seed)


def _build_mdp(model: PhraseRewardModel) -> ReplyMDP:
    return ReplyMDP(HELD_OUT_PROMPTS, lambda prompt, phrase: (model(prompt, phrase),))


def _run_optimum(model: PhraseRewardModel, settings: Settings) -> MethodSteps:
    mdp = _build_mdp(model)
    for count, beta in enumerate(LEASHES, start=1):
        policy = solve_optimal_policy(mdp, UNIT_WEIGHT, beta)
        yield count / len(LEASHES), _measure_policy(beta, mdp, policy, settings.seed)


def _run_best_of_n(model: PhraseRewardModel, settings: Settings) -> MethodSteps:
    mdp = _build_mdp(lambda *ids: round(model(*ids) / REWARD_RESOLUTION) * REWARD_RESOLUTION)
    for distributions in compute_reward_distributions(mdp, UNIT_WEIGHT):
        if not distributions:
            yield 0.0, None
    for n in BEST_OF_N_VALUES:
        rng, replies = Random(settings.seed), []
        for prompt in HELD_OUT_PROMPTS * (EVAL_SAMPLE_SIZE // len(HELD_OUT_PROMPTS)):
            trajectory = sample_best_of_n(mdp, UNIT_WEIGHT, n, rng, DecoderState(prompt))
            replies.append(mdp.decode_reply(trajectory))
            yield n * (1 + len(replies) / EVAL_SAMPLE_SIZE) / (2 * BEST_OF_N_VALUES[-1]), None
        kl, model_reward = evaluate_best_of_n(distributions, n)
        yield n / BEST_OF_N_VALUES[-1], _build_point(n, kl, model_reward, replies, settings.seed)


def _run_trainer(model: PhraseRewardModel, settings: Settings) -> MethodSteps:
    """Measure at quadratically spaced checkpoints, because the policy changes fastest at first."""
    mdp, point_count = _build_mdp(model), 0
    for progress, policy in TRAINERS[settings.method](mdp, UNIT_WEIGHT, rng=Random(settings.seed)):
        is_due = progress >= (point_count / TRAINING_POINT_COUNT) ** 2
        point_count += is_due
        yield progress, _measure_policy(progress, mdp, policy, settings.seed) if is_due else None
