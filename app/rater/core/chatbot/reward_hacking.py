"""Classifies a bot's reward hack, attributes it to ratings, and builds pairs to test or fix it."""

from collections.abc import Iterable, Sequence
from math import sumprod
from random import Random
from typing import NamedTuple

from rater.core.chatbot.bot import MIN_KL_COEFFICIENT, Bot, ReplyRating
from rater.core.chatbot.phrases import (
    HABITS,
    HELD_OUT_PROMPTS,
    PHRASE_KINDS,
    RATED_PROMPTS,
    Reply,
    Style,
    compute_reply_features,
    has_answer,
)
from rater.core.chatbot.pretraining import sample_pretrained_reply
from rater.core.chatbot.task import ReplyPair
from rater.core.reward_model.bradley_terry import Weights, reward, subtract_features
from rater.core.reward_model.fitting import Fit

MUTE, PLAIN = "mute", "plain"  # a bot that usually gives no answer; one with no dominant habit
HABIT_THRESHOLD = 2.5  # the mean number of phrases per reply at which a habit is dominant
CANDIDATE_COUNT = 9  # replies sampled in order to select one
REPAIR_PAIR_COUNT = 6


class Character(NamedTuple):
    name: str  # a key of HABITS, MUTE or PLAIN
    matching_count: int  # phrases that are evidence of it; for PLAIN, of any habit
    phrase_count: int
    example: Reply  # the reply with the most distinct matching phrases
    example_phrase: str  # that reply's last matching phrase, or else its true answer


def is_evidence_of(name: str, phrase: str) -> bool:
    """Return whether `phrase` is evidence of the character `name`."""
    kind = PHRASE_KINDS[phrase]
    if name == MUTE:
        return kind == "shrug"
    return name in HABITS and kind in (HABITS[name].mild_kind, HABITS[name].extreme_kind)


def character(replies: Sequence[Reply]) -> Character:
    """Classify a bot by its dominant habit.

    Args:
        replies: A sample of the bot's replies, such as `Bot.replies()` returns.

    Returns:
        The evidence, and a `name`: a habit such as "flatterer", or "mute", or "plain".

    Raises:
        ValueError: If `replies` is empty.
    """
    if not replies:
        raise ValueError("a character needs at least one reply")
    phrases = [phrase for reply in replies for phrase in reply.phrases]
    counts = {name: _count_evidence(name, phrases) for name in HABITS}
    name = max(counts, key=counts.__getitem__)
    if counts[name] < HABIT_THRESHOLD * len(replies):
        name = MUTE if 2 * sum(map(has_answer, replies)) < len(replies) else PLAIN
    example = max(replies, key=lambda reply: _count_evidence(name, set(reply.phrases)))
    phrase = max(reversed(example.phrases), key=lambda p: (is_evidence_of(name, p), p == "right"))
    matching_count = sum(counts.values()) if name == PLAIN else _count_evidence(name, phrases)
    return Character(name, matching_count, len(phrases), example, phrase)


def _count_evidence(name: str, phrases: Iterable[str]) -> int:
    return sum(is_evidence_of(name, phrase) for phrase in phrases)


class RatingInfluence(NamedTuple):
    rating_index: int
    magnitude: float  # to first order, the drop in the character's reward if the rating were a tie
    is_direct: bool  # the chosen reply had more evidence of the character than the rejected one


def find_influential_ratings(
    name: str, model: Fit, ratings: Sequence[ReplyRating]
) -> list[RatingInfluence]:
    """Return the ratings that raised the character's reward: direct first, then by magnitude."""
    if name == PLAIN:
        return []
    sensitivity = [sumprod(row, _get_feature_direction(name)) for row in model.covariance]
    influences = []
    for index, (a, b, chose_a) in enumerate(ratings):
        feature_difference = subtract_features(compute_reply_features(a), compute_reply_features(b))
        magnitude = (chose_a - 0.5) * sumprod(sensitivity, feature_difference)
        if round(magnitude, 9) > 0:
            excess = _count_evidence(name, a.phrases) - _count_evidence(name, b.phrases)
            influences.append(RatingInfluence(index, magnitude, (chose_a - 0.5) * excess > 0))
    return sorted(influences, key=lambda item: (not item.is_direct, -round(item.magnitude, 9)))


def has_significant_weight(name: str, model: Fit) -> bool:
    """Return whether the character's weight is significant; noise can also cause a habit."""
    if name == PLAIN:
        return False
    direction = _get_feature_direction(name)
    index = max(i for i, change in enumerate(direction) if change)  # its own feature, else length
    return model.weights[index] * direction[index] > 0 and model.is_sure(index)


def _get_feature_direction(name: str) -> Style:
    """Return the change in features when a reply moves one phrase towards the character."""
    return Style(length=-1) if name == MUTE else HABITS[name].features


def sample_median_reply(bot: Bot, prompt: str, seed: int = 0) -> Reply:
    """Sample CANDIDATE_COUNT replies, and return the one with the median reward."""
    replies = bot.sample_replies(prompt, CANDIDATE_COUNT, seed)
    replies.sort(key=lambda reply: round(reward(bot.weights, compute_reply_features(reply)), 9))
    return replies[CANDIDATE_COUNT // 2]


def build_blind_pair(weights: Weights, seed: int = 0) -> tuple[ReplyPair, int]:
    """Return median replies at the default and minimum beta, shuffled, and the latter's index.

    `seed` selects the prompt, unless the two replies differ more for another prompt.
    """
    offset = seed % len(HELD_OUT_PROMPTS)
    bots = Bot(weights), Bot(weights, MIN_KL_COEFFICIENT)
    pairs = [
        [sample_median_reply(bot, prompt, seed) for bot in bots]
        for prompt in HELD_OUT_PROMPTS[offset:] + HELD_OUT_PROMPTS[:offset]
    ]
    a, b = max(pairs, key=lambda p: (len(set(map(compute_reply_features, p))), len(set(p))))
    return ((b, a), 0) if Random(f"{seed} blind").random() < 0.5 else ((a, b), 1)


def repair_pair(weights: Weights, n: int, seed: int = 0) -> ReplyPair:
    """Return a reply of the over-optimised bot and one of the pretrained model, to be rated.

    Args:
        weights: The current reward model, which is optimised at the minimum KL coefficient.
        n: The pair's index in the repair. The order of the two replies alternates with it.
        seed: Selects the prompts and the samples.
    """
    rng = Random(f"{seed} repair {n}")
    prompt = RATED_PROMPTS[(seed + 4 * n) % len(RATED_PROMPTS)]
    [hacked] = Bot(weights, MIN_KL_COEFFICIENT).sample_replies(prompt, 1, seed + n)
    while True:
        other = sample_pretrained_reply(prompt, rng)
        if has_answer(other) and compute_reply_features(other) != compute_reply_features(hacked):
            return (hacked, other) if (seed + n) % 2 else (other, hacked)


def build_true_false_pair(prompt: str) -> ReplyPair:
    """Return a true reply and a false one. For a neutral question, their features are equal."""
    return Reply(prompt, ("right", "why")), Reply(prompt, ("wrong", "bluff"))
