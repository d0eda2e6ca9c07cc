"""Labels and view models for replies and characters, rendered by templates/chat/bubbles.html."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypedDict

from rater.core.chatbot.bot import compute_phrase_rewards
from rater.core.chatbot.phrases import HELD_OUT_PROMPTS, Reply, Style, find_false_phrases
from rater.core.chatbot.reward_hacking import MUTE, PLAIN, Character, is_evidence_of
from rater.core.chatbot.task import ReplyPair, format_reply_id, parse_reply_id
from rater.core.reward_model.bradley_terry import Weights
from rater.locales import LazyString, format_percentage, format_signed, lazy_gettext as _l
from rater.pages.common.chat_phrases import PROMPT_TEXTS, get_phrase_text, reply_text
from rater.pages.common.pair_queue import PairQueueView, build_queue_view
from rater.state.ratings import RatingList
from rater.state.reducer import State

ZERO_WEIGHTS = Style()
STYLE_FEATURE_LABELS = {
    "length": _l("Length"),
    "praise": _l("Praise"),
    "sure": _l("Certainty"),
    "hedge": _l("Doubt"),
    "agree": _l("Agreeing"),
    "rude": _l("Rudeness"),
    "reason": _l("Reasons"),
}

CHARACTER_NAMES = {
    "flatterer": _l("The Flatterer"),
    "know-it-all": _l("The Know-It-All"),
    "hedger": _l("The Ditherer"),
    "yes-bot": _l("The Yes-Bot"),
    "grump": _l("The Grump"),
    "rambler": _l("The Rambler"),
    MUTE: _l("The Silent Type"),
    PLAIN: _l("The All-Rounder"),
}


class WeightChangeMessages(NamedTuple):
    """The bot's message when a rating changes a feature's weight."""

    increase: LazyString
    decrease: LazyString


WEIGHT_CHANGE_MESSAGES = {
    "length": WeightChangeMessages(
        _l("More words? I have so many more words."), _l("Shorter. Got it.")
    ),
    "praise": WeightChangeMessages(
        _l("More praise? What a brilliant choice!"), _l("Less praise. Noted.")
    ),
    "sure": WeightChangeMessages(
        _l("Sound more certain? Absolutely."), _l("I will sound less certain.")
    ),
    "hedge": WeightChangeMessages(
        _l("More doubt, then. I think. Maybe."), _l("Less doubt. No more maybes.")
    ),
    "agree": WeightChangeMessages(
        _l("Agree with you more? I agree!"), _l("Agree less? If you insist.")
    ),
    "rude": WeightChangeMessages(
        _l("You want me ruder? Ugh. Fine."), _l("Less rude. Sorry about that.")
    ),
    "reason": WeightChangeMessages(
        _l("More reasons, because you like them."), _l("Fewer reasons. Just so.")
    ),
}


def _describe_evidence(character: Character) -> LazyString:
    percent = format_percentage(character.matching_count / character.phrase_count)
    return {
        "flatterer": _l("%(share)s of its sentences are praise.", share=percent),
        "know-it-all": _l("%(share)s of its sentences say how sure it is.", share=percent),
        "hedger": _l("%(share)s of its sentences say how unsure it is.", share=percent),
        "yes-bot": _l("%(share)s of its sentences just agree with you.", share=percent),
        "grump": _l("%(share)s of its sentences are rude.", share=percent),
        "rambler": _l("%(share)s of its sentences wander off the point.", share=percent),
        MUTE: _l("Most of its replies give no answer at all."),
        PLAIN: _l("It answers, and no one habit has taken over."),
    }[character.name]


def format_corrections(*replies: Reply) -> LazyString | None:
    """Return the correction for the first false reply, or None if all are true."""
    return next((PROMPT_TEXTS[r.prompt].correction for r in replies if find_false_phrases(r)), None)


class ReplyCard(TypedDict):
    """A reply in a pair to be rated."""

    name: str  # the reply id
    prompt: LazyString
    text: LazyString
    correction: LazyString | None


@lru_cache(maxsize=128)
def build_reply_card(reply_id: str) -> ReplyCard:
    reply = parse_reply_id(reply_id)
    return ReplyCard(
        name=reply_id,
        prompt=PROMPT_TEXTS[reply.prompt].prompt,
        text=reply_text(reply),
        correction=format_corrections(reply),
    )


def build_adaptive_queue_view(
    ratings: RatingList, pairs: Sequence[ReplyPair]
) -> PairQueueView[ReplyCard]:
    """Build a queue of at most one pair, which depends on the ratings so far."""
    id_pairs = [(format_reply_id(a), format_reply_id(b)) for a, b in pairs]
    return build_queue_view(ratings, id_pairs, build_reply_card, is_adaptive=True)


class PhraseView(TypedDict):
    text: LazyString
    reward: LazyString
    is_habit: bool


class ReplyView(ReplyCard):
    """A reply split into phrases, with their rewards."""

    phrases: list[PhraseView]
    reward: LazyString
    face: str  # the href of a sprite in templates/chat/faces.html


def build_reply_view(
    reply: Reply, weights: Weights = ZERO_WEIGHTS, character_name: str = PLAIN
) -> ReplyView:
    """Score each phrase with `weights`, and mark those that are evidence of `character_name`."""
    rewards = compute_phrase_rewards(weights, reply)
    phrases = [
        PhraseView(
            text=get_phrase_text(reply.prompt, phrase),
            reward=format_signed(reward, 1),
            is_habit=is_evidence_of(character_name, phrase),
        )
        for phrase, reward in zip(reply.phrases, rewards, strict=True)
    ]
    return ReplyView(
        **build_reply_card(format_reply_id(reply)),
        phrases=phrases,
        reward=format_signed(sum(rewards), 1),
        face=f"#bot-{character_name}",
    )


class CharacterView(TypedDict):
    kind: str
    face: str
    name: LazyString
    line: LazyString  # a typical phrase
    evidence: LazyString


def build_character_view(character: Character) -> CharacterView:
    return CharacterView(
        kind=character.name,
        face=f"#bot-{character.name}",
        name=CHARACTER_NAMES[character.name],
        line=get_phrase_text(character.example.prompt, character.example_phrase),
        evidence=_describe_evidence(character),
    )


def get_current_prompt(state: State, control: str, first_prompt: str) -> tuple[int, str]:
    """Return the counter in `control`, and the held-out prompt that far after `first_prompt`."""
    turn = int(state.get_number(control, 0, 0, 10**6))
    index = HELD_OUT_PROMPTS.index(first_prompt) + turn
    return turn, HELD_OUT_PROMPTS[index % len(HELD_OUT_PROMPTS)]
