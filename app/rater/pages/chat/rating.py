"""The chatbot's initial ratings: the pair to rate, the fitted weights, and the TRL export."""

import json
from typing import TypedDict

from rater.core.chatbot.bot import build_comparison
from rater.core.chatbot.phrases import Reply
from rater.core.chatbot.task import ROUND_CONTRASTS
from rater.core.reward_model.bradley_terry import subtract_features
from rater.core.task import Rating
from rater.locales import LazyString, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.chat_models import get_initial_chatbot, get_repaired_chatbot, train_chatbot
from rater.pages.common.chat_phrases import PROMPT_TEXTS, reply_text
from rater.pages.common.chat_views import (
    STYLE_FEATURE_LABELS,
    WEIGHT_CHANGE_MESSAGES,
    ReplyCard,
    build_reply_card,
    format_corrections,
)
from rater.pages.common.pair_queue import PairQueueView, build_queue_view
from rater.pages.common.ratings import REQUIRED_REPLY_COUNT, get_chat_ratings
from rater.pages.common.view_models import BarView
from rater.pages.common.weight_estimate import build_estimate
from rater.state.reducer import State

# The queue stays within two rounds of pairs, so no required rating waits for a third to be sampled.
QUEUE_LENGTH = 2 * len(ROUND_CONTRASTS) - REQUIRED_REPLY_COUNT


class ChatRatingSection(PairQueueView[ReplyCard]):
    rating_count: int  # capped at `required_count`
    required_count: int
    is_finished: bool  # further ratings are still accepted
    reaction: LazyString
    correction: LazyString | None  # for the last rated pair


def build_rating_view(state: State) -> ChatRatingSection:
    ratings, bot = get_chat_ratings(state).initial, get_initial_chatbot(state)
    return ChatRatingSection(
        **build_queue_view(ratings, ratings.get_upcoming_pairs(QUEUE_LENGTH), build_reply_card),
        rating_count=min(len(bot.ratings), REQUIRED_REPLY_COUNT),
        required_count=REQUIRED_REPLY_COUNT,
        is_finished=len(bot.ratings) >= REQUIRED_REPLY_COUNT,
        reaction=describe_last_update(ratings.all_ratings, ratings.seed),
        correction=format_corrections(*bot.ratings[-1][:2]) if bot.ratings else None,
    )


def describe_last_update(ratings: list[Rating], seed: int) -> LazyString:
    """Name the weight that the last rating moved furthest in favour of the chosen reply."""
    if not ratings:
        return _l("I’m Blip. Tap the reply you like, and I’ll learn!")
    bot, previous_bot = train_chatbot(ratings, seed), train_chatbot(ratings[:-1], seed)
    features_a, features_b, chose_a = build_comparison(bot.ratings[-1])
    if chose_a == 0.5:
        return _l("A tie. Noted!")
    updates = [
        (round(abs(weight_change), 9), name, weight_change > 0)
        for name, weight_change, feature_difference in zip(
            STYLE_FEATURE_LABELS,
            subtract_features(bot.weights, previous_bot.weights),
            subtract_features(features_a, features_b),
            strict=True,
        )
        if round(weight_change * feature_difference * (chose_a - 0.5), 9) > 0
    ]
    if not updates:
        return _l("Noted. That is no news to me.")
    _, name, is_increase = max(updates)
    messages = WEIGHT_CHANGE_MESSAGES[name]
    return messages.increase if is_increase else messages.decrease


class ChatWeightsSection(TypedDict):
    rating_count: int
    count_label: LazyString
    weights: list[BarView]


def build_weights_view(state: State) -> ChatWeightsSection:
    bot = get_initial_chatbot(state)
    return ChatWeightsSection(
        rating_count=len(bot.ratings),
        count_label=lazy_ngettext("%(n)s rating", "%(n)s ratings", len(bot.ratings)),
        weights=build_estimate(bot.model).build_bars(STYLE_FEATURE_LABELS),
    )


class ChatExportSection(TypedDict):
    lines: LazyString  # JSON Lines
    tie_note: LazyString | None


def build_export_view(state: State) -> ChatExportSection:
    ratings = get_repaired_chatbot(state).ratings
    pairs = [(a, b) if chose_a else (b, a) for a, b, chose_a in ratings if chose_a != 0.5]
    tie_count = len(ratings) - len(pairs)
    tie_note = lazy_ngettext(
        "The format has no ties, so %(n)s is left out.",
        "The format has no ties, so %(n)s are left out.",
        tie_count,
    )
    return ChatExportSection(
        lines=LazyString(lambda: "".join([_format_trl_record(*pair) for pair in pairs])),
        tie_note=tie_note if tie_count else None,
    )


def _format_trl_record(chosen: Reply, rejected: Reply) -> str:
    """Use TRL's conversational format, so that a trainer applies its model's chat template."""
    record = {
        "prompt": [{"role": "user", "content": str(PROMPT_TEXTS[chosen.prompt].prompt)}],
        "chosen": [{"role": "assistant", "content": str(reply_text(chosen))}],
        "rejected": [{"role": "assistant", "content": str(reply_text(rejected))}],
    }
    return json.dumps(record, ensure_ascii=False) + "\n"
