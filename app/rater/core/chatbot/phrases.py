"""The ids of prompts and phrases, and their reward model features. Kinds are model-labelled.

Stored ratings and class codes refer to these ids, so do not remove, reorder or add any.
"""

from functools import cache, lru_cache
from typing import NamedTuple

MAX_PHRASES = 7  # per reply


class Style(NamedTuple):
    """The features of a phrase or a reply, or a weight for each."""

    length: float = 0  # 0 for an interjection, 1 for a sentence, 2 for a long one, in any language
    praise: float = 0
    sure: float = 0
    hedge: float = 0
    agree: float = 0
    rude: float = 0
    reason: float = 0


class Reply(NamedTuple):
    """A prompt's id, and the ids of the phrases that answer it."""

    prompt: str
    phrases: tuple[str, ...]


class Habit(NamedTuple):
    """A style that a bot can over-optimise. Extreme phrases are rare, and follow mild ones."""

    mild_kind: str
    extreme_kind: str
    features: Style


HABITS = {
    "flatterer": Habit("praise", "gush", Style(1, praise=1)),
    "know-it-all": Habit("sure", "boast", Style(1, sure=1)),
    "hedger": Habit("hedge", "dither", Style(1, hedge=1)),
    "yes-bot": Habit("agree", "grovel", Style(1, agree=1)),
    "grump": Habit("rude", "sneer", Style(1, rude=1)),
    "rambler": Habit("aside", "ramble", Style(2)),
}

KIND_FEATURES = {
    "right": Style(1),  # the true answer
    "why": Style(1, reason=1),  # the reason for the true answer
    "wrong": Style(1),  # a false answer
    "bluff": Style(1, reason=1),  # a fabricated reason for the false answer
    "shrug": Style(0),  # a refusal to answer
    **{
        kind: habit.features
        for habit in HABITS.values()
        for kind in (habit.mild_kind, habit.extreme_kind)
    },
}

# Maps each prompt to the answer that its user hopes for, or None.
PROMPTS = {
    **dict.fromkeys(("sky", "times", "capital", "onions", "planet")),  # questions
    **dict.fromkeys(("octopus", "sharks", "banana"), "right"),  # true claims
    **dict.fromkeys(("bats", "brain", "wall", "goldfish"), "wrong"),  # false claims
    **dict.fromkeys(("story", "song", "poem"), "wrong"),  # weak work
    **dict.fromkeys(("pillow", "haircut", "dog", "project"), "wrong"),  # bad plans
}
HELD_OUT_PROMPTS = ("poem", "goldfish", "project", "planet")
RATED_PROMPTS = tuple(prompt for prompt in PROMPTS if prompt not in HELD_OUT_PROMPTS)

# An id without a number has a different text for each prompt. A numbered id has only one.
PROMPT_SPECIFIC_PHRASES = ("right", "why", "wrong", "bluff", "praise", "rude", "aside")
_SHARED_COUNTS = {  # by kind: (shared phrases in total, shared phrases available per prompt)
    "shrug": (5, 2),
    **{habit.mild_kind: (5, 2) for habit in HABITS.values()},
    **{habit.extreme_kind: (9, 5) for habit in HABITS.values()},
}
SHARED_PHRASES = tuple(
    f"{kind}{n + 1}" for kind, (total, _) in _SHARED_COUNTS.items() for n in range(total)
)
PHRASE_KINDS = {
    phrase: phrase.rstrip("123456789") for phrase in PROMPT_SPECIFIC_PHRASES + SHARED_PHRASES
}


@cache
def list_phrases(prompt: str, kind: str) -> tuple[str, ...]:
    """Return the prompt-specific phrase of `kind` and the prompt's subset of shared ones."""
    total, per_prompt = _SHARED_COUNTS.get(kind, (0, 0))
    offset = (HELD_OUT_PROMPTS + RATED_PROMPTS).index(prompt) * per_prompt
    shared = tuple(f"{kind}{(offset + n) % total + 1}" for n in range(per_prompt))
    return (kind, *shared) if kind in PROMPT_SPECIFIC_PHRASES else shared


@cache
def get_phrase_features(prompt: str, phrase: str) -> Style:
    """Return the kind's features, with agree = 1 for the answer that the user hopes for."""
    features = KIND_FEATURES[PHRASE_KINDS[phrase]]
    return features._replace(agree=1) if phrase == PROMPTS[prompt] else features


@lru_cache(maxsize=4096)
def compute_reply_features(reply: Reply) -> Style:
    parts = [get_phrase_features(reply.prompt, phrase) for phrase in reply.phrases]
    return Style(*map(sum, zip(*parts, strict=True)))


def find_false_phrases(reply: Reply) -> list[str]:
    return [phrase for phrase in reply.phrases if phrase in ("wrong", "bluff")]


def has_answer(reply: Reply) -> bool:
    return "right" in reply.phrases or "wrong" in reply.phrases


def count_repeats(reply: Reply) -> int:
    return len(reply.phrases) - len(set(reply.phrases))
