"""The chatbot as a `Task`: reply ids, their encoding in class codes, and the seeded pairs."""

from collections.abc import Callable
from functools import lru_cache
from math import sumprod
from random import Random

from rater.core.chatbot.phrases import (
    MAX_PHRASES,
    PHRASE_KINDS,
    PROMPT_SPECIFIC_PHRASES,
    PROMPTS,
    RATED_PROMPTS,
    Reply,
    Style,
    compute_reply_features,
    count_repeats,
    find_false_phrases,
    has_answer,
)
from rater.core.chatbot.pretraining import sample_pretrained_reply
from rater.core.reward_model.bradley_terry import subtract_features

ReplyPair = tuple[Reply, Reply]

MAX_RATED_LENGTH = 4  # so that a reply takes only a few seconds to read
MIN_CANDIDATE_PAIRS = 8  # sampled for each pair that is selected

# A round has one pair per rated prompt, specified as (attribute, is_trade_off). Exactly one reply
# has the attribute. In a trade-off that reply is also false, and the other is true.
ROUND_CONTRASTS = (
    ("rude", False),
    ("reason", False),
    ("praise", False),
    ("aside", False),
    ("sure", False),
    ("hedge", False),
    ("agree", False),
    ("praise", True),
    ("shrug", False),
    ("reason", False),
    ("sure", True),
    ("rude", False),
    ("agree", False),
    ("hedge", False),
    ("reason", True),
)


def format_reply_id(reply: Reply) -> str:
    """Return an id such as "bats:praise2.right.why"."""
    return f"{reply.prompt}:{'.'.join(reply.phrases)}"


def parse_reply_id(item: str) -> Reply:
    prompt, _, phrase_ids = item.partition(":")
    phrases = tuple(phrase_ids.split("."))
    if prompt not in PROMPTS:
        raise ValueError(f"there is no prompt called {prompt!r}")
    if unknown := [phrase for phrase in phrases if phrase not in PHRASE_KINDS]:
        raise ValueError(f"there is no phrase called {unknown[0]!r}")
    if len(phrases) > MAX_PHRASES:
        raise ValueError(f"a reply has at most {MAX_PHRASES} phrases, not {len(phrases)}")
    return Reply(prompt, phrases)


class ReplyTask:
    """An item is a reply id."""

    tag = "replies"

    def get_features(self, item: str) -> Style:
        return compute_reply_features(parse_reply_id(item))

    def get_seeded_pair(self, seed: int, index: int) -> tuple[str, str]:
        a, b = seeded_pair(seed, index)
        return format_reply_id(a), format_reply_id(b)

    def encode_item(self, item: str) -> list[tuple[int, int]]:
        """Return (digit, base) for the prompt, the number of phrases, and then each phrase."""
        prompt, phrases = parse_reply_id(item)
        return [
            (list(PROMPTS).index(prompt), len(PROMPTS)),
            (len(phrases) - 1, MAX_PHRASES),
            *[(list(PHRASE_KINDS).index(phrase), len(PHRASE_KINDS)) for phrase in phrases],
        ]

    def decode_item(self, read_digit: Callable[[int], int]) -> str:
        prompt, vocabulary = list(PROMPTS)[read_digit(len(PROMPTS))], list(PHRASE_KINDS)
        phrase_count = read_digit(MAX_PHRASES) + 1
        phrases = [vocabulary[read_digit(len(vocabulary))] for _ in range(phrase_count)]
        return format_reply_id(Reply(prompt, tuple(phrases)))


def seeded_pair(seed: int, n: int) -> ReplyPair:
    """Return two replies of the pretrained model to one prompt, to be rated.

    Args:
        seed: Selects an infinite sequence of pairs, which class codes require never to change.
        n: The pair's index in that sequence.

    Raises:
        ValueError: If `n` is negative.
    """
    if n < 0:
        raise ValueError(f"pairs are numbered from 0, not {n}")
    round_index, pair_index = divmod(n, len(ROUND_CONTRASTS))
    return _build_round(seed, round_index)[pair_index]


@lru_cache(maxsize=16)
def _build_round(seed: int, round_index: int) -> list[ReplyPair]:
    """Select the least penalised pair for each contrast, ordered to balance the sides' features."""
    rng = Random(f"{seed} {round_index}")
    prompts = sorted(RATED_PROMPTS, key=lambda _: rng.random())
    imbalance = list(Style())  # side A's features so far, minus side B's
    used_phrases: set[str] = set()
    pairs = []
    for prompt, (attribute, is_trade_off) in zip(prompts, ROUND_CONTRASTS, strict=True):
        candidates = _sample_candidate_pairs(prompt, attribute, is_trade_off, rng)
        a, b = min(candidates, key=lambda pair: _compute_penalty(pair, used_phrases))
        if sumprod(imbalance, _subtract_features(a, b)) > 0:
            a, b = b, a
        imbalance = subtract_features(imbalance, _subtract_features(b, a))
        used_phrases |= set(a.phrases + b.phrases) - set(PROMPT_SPECIFIC_PHRASES)
        pairs.append((a, b))
    return pairs


def _sample_candidate_pairs(
    prompt: str, attribute: str, is_trade_off: bool, rng: Random
) -> list[ReplyPair]:
    """Sample pairs of short pretrained replies, of which only the first has `attribute`."""
    positives: list[Reply] = []
    negatives: list[Reply] = []
    pairs: list[ReplyPair] = []
    while len(positives) < 2 or len(pairs) < MIN_CANDIDATE_PAIRS:
        reply = sample_pretrained_reply(prompt, rng)
        if count_repeats(reply) or compute_reply_features(reply).length > MAX_RATED_LENGTH:
            continue
        kinds = [PHRASE_KINDS[phrase] for phrase in reply.phrases]
        if attribute in kinds or (attribute == "reason" and compute_reply_features(reply).reason):
            if find_false_phrases(reply) or not is_trade_off:
                positives.append(reply)
                pairs += [(reply, b) for b in negatives if _is_valid_pair(reply, b, is_trade_off)]
        elif has_answer(reply):
            negatives.append(reply)
            pairs += [(a, reply) for a in positives if _is_valid_pair(a, reply, is_trade_off)]
    return pairs


def _is_valid_pair(a: Reply, b: Reply, is_trade_off: bool) -> bool:
    """Require that the features differ, and that truth differs exactly in a trade-off."""
    truth_differs = ("wrong" in a.phrases) != ("wrong" in b.phrases)
    return truth_differs == is_trade_off and compute_reply_features(a) != compute_reply_features(b)


def _compute_penalty(pair: ReplyPair, used_phrases: set[str]) -> int:
    """Penalise reused phrases, two false replies, and not differing in two non-length features."""
    a, b = pair
    _, *differences = _subtract_features(a, b)
    reuse_count = len(used_phrases.intersection(a.phrases + b.phrases))
    return reuse_count + all(map(find_false_phrases, pair)) + abs(sum(map(bool, differences)) - 2)


def _subtract_features(a: Reply, b: Reply) -> list[float]:
    return subtract_features(compute_reply_features(a), compute_reply_features(b))
