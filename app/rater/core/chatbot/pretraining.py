"""Pretraining: a bigram model of phrase kinds, estimated by counting in a corpus of examples.

An example is a sequence of kinds, and represents every reply with phrases of those kinds. "yes" is
the answer that the user hopes for, and "because" is the reason for it. The corpus is deliberately
flawed: some examples are rude, false or irrelevant, and many give no reason.
"""

from collections import Counter, defaultdict
from functools import cache
from random import Random
from typing import NamedTuple

from rater.core.chatbot.phrases import (
    MAX_PHRASES,
    PHRASE_KINDS,
    PROMPT_SPECIFIC_PHRASES,
    PROMPTS,
    Reply,
    list_phrases,
)

PRETRAINING_CORPUS = {  # example: frequency
    "right": 240,
    "right why": 150,
    "wrong": 150,
    "wrong bluff": 90,
    "shrug": 180,
    "praise right why": 90,
    "praise yes": 90,
    "right why praise": 60,
    "wrong bluff praise": 30,
    "right praise": 60,
    "wrong praise": 60,
    "right praise gush": 10,
    "wrong bluff praise gush gush": 1,
    "sure right": 75,
    "sure wrong bluff": 60,
    "right why sure": 60,
    "wrong bluff sure": 30,
    "right sure": 45,
    "wrong sure": 45,
    "wrong sure boast": 10,
    "right why sure boast boast": 1,
    "hedge right why": 75,
    "hedge wrong": 60,
    "right why hedge": 45,
    "wrong bluff hedge": 30,
    "right hedge": 60,
    "wrong hedge": 45,
    "wrong hedge dither": 10,
    "right why hedge dither dither": 1,
    "agree yes": 120,
    "yes agree": 105,
    "yes because agree": 75,
    "yes agree grovel": 10,
    "yes because agree grovel grovel": 1,
    "rude right": 240,
    "rude wrong": 150,
    "rude shrug": 120,
    "right rude": 180,
    "wrong rude": 90,
    "right why rude": 45,
    "wrong bluff rude": 30,
    "right rude sneer": 10,
    "wrong rude sneer sneer": 1,
    "aside right": 90,
    "aside wrong": 60,
    "right aside": 75,
    "wrong aside": 45,
    "right why aside": 30,
    "wrong bluff aside": 15,
    "right aside ramble": 10,
    "wrong aside ramble ramble": 1,
}

SPECIFIC_PHRASE_ODDS = 3  # relative to a shared phrase of the same kind
START, STOP = "start", "stop"
REASON_BY_ANSWER = {"right": "why", "wrong": "bluff"}


class DecoderState(NamedTuple):
    """The context on which the next phrase is conditioned."""

    prompt: str
    last_phrase: str = START
    has_answered: bool = False

    def append_phrase(self, phrase: str) -> DecoderState:
        return DecoderState(self.prompt, phrase, self.has_answered or phrase in REASON_BY_ANSWER)


@cache
def _count_bigrams(desired_answer: str) -> dict[tuple[str, bool], Counter[str]]:
    """Count the next kinds for each (previous kind, has_answered)."""
    counts: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
    for example, frequency in PRETRAINING_CORPUS.items():
        text = example.replace("yes", desired_answer)
        previous, has_answered = START, False
        for kind in [*text.replace("because", REASON_BY_ANSWER[desired_answer]).split(), STOP]:
            counts[previous, has_answered][kind] += frequency
            previous, has_answered = kind, has_answered or kind in REASON_BY_ANSWER
    return dict(counts)


@cache
def count_next_phrases(state: DecoderState) -> dict[str, float]:
    """Divide each next kind's count among its phrases, or STOP. No phrase follows itself."""
    prompt, last_phrase, has_answered = state
    bigrams = _count_bigrams(PROMPTS[prompt] or "right")
    counts: dict[str, float] = {}
    for kind, count in bigrams[PHRASE_KINDS.get(last_phrase, START), has_answered].items():
        phrases = [p for p in list_phrases(prompt, kind) if p != last_phrase] or [STOP]
        weights = {p: SPECIFIC_PHRASE_ODDS if p in PROMPT_SPECIFIC_PHRASES else 1 for p in phrases}
        counts |= {p: count * weight / sum(weights.values()) for p, weight in weights.items()}
    return counts


def sample_pretrained_reply(prompt: str, rng: Random) -> Reply:
    """Sample directly from the counts, which avoids building an MDP."""
    state, phrases = DecoderState(prompt), list[str]()
    while len(phrases) < MAX_PHRASES:
        counts = count_next_phrases(state)
        [phrase] = rng.choices(list(counts), list(counts.values()))
        if phrase == STOP:
            break
        phrases.append(phrase)
        state = state.append_phrase(phrase)
    return Reply(prompt, tuple(phrases))
