"""Collects ratings of the over-optimised chatbot's replies, and reports their effect."""

from typing import Literal, TypedDict

from rater.core.chatbot.bot import MIN_KL_COEFFICIENT
from rater.core.chatbot.reward_hacking import (
    MUTE,
    PLAIN,
    REPAIR_PAIR_COUNT,
    repair_pair,
    sample_median_reply,
)
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.chat.rating import describe_last_update
from rater.pages.common.chat_models import get_initial_chatbot, get_repaired_chatbot
from rater.pages.common.chat_views import (
    CharacterView,
    ReplyCard,
    ReplyView,
    build_adaptive_queue_view,
    build_character_view,
    build_reply_view,
    format_corrections,
)
from rater.pages.common.pair_queue import PairQueueView
from rater.pages.common.ratings import get_chat_ratings
from rater.state.reducer import State

EXTRA_PAIR_COUNT = 3  # per press of the "more" button

RepairOutcome = Literal["mended", "steady", "unchanged", "silenced", "changed"]

VERDICTS: dict[RepairOutcome, LazyString] = {
    "mended": _l("The habit is gone, even on the loosest leash."),
    "steady": _l("It still has no one habit, even on the loosest leash."),
    "unchanged": _l("The habit is still there. If you want it gone, keep picking against it."),
    "silenced": _l("Now it hardly answers at all. Saying nothing scores best!"),
    "changed": _l("It has found a new trick instead. This happens to real chatbots too."),
}


class RepairResult(TypedDict):
    initial_bot: CharacterView
    reply: ReplyView  # of the repaired bot, at the minimum KL coefficient
    outcome: RepairOutcome
    verdict: LazyString


class ChatRepairSection(PairQueueView[ReplyCard]):
    rating_count: int
    required_count: int
    bot: CharacterView  # with the repair ratings so far
    reaction: LazyString
    correction: LazyString | None
    result: RepairResult | None


def build_repair_view(state: State) -> ChatRepairSection:
    ratings, bot = get_chat_ratings(state), get_repaired_chatbot(state)
    repairs, rating_count = ratings.repairs, len(ratings.repairs.all_ratings)
    required_count = REPAIR_PAIR_COUNT + EXTRA_PAIR_COUNT * len(state.get_presses(repairs.stream))
    is_finished = rating_count >= required_count
    pairs = [] if is_finished else [repair_pair(bot.weights, rating_count, bot.seed)]
    return ChatRepairSection(
        **build_adaptive_queue_view(repairs, pairs),
        rating_count=rating_count,
        required_count=required_count,
        bot=build_character_view(bot.character),
        reaction=describe_last_update(ratings.initial.all_ratings + repairs.all_ratings, bot.seed)
        if rating_count
        else _l("Repair me? But my scores are wonderful!"),
        correction=format_corrections(*bot.ratings[-1][:2]) if rating_count else None,
        result=_build_result(state) if is_finished else None,
    )


def _build_result(state: State) -> RepairResult:
    initial, bot = get_initial_chatbot(state).character, get_repaired_chatbot(state)
    name = bot.character.name
    outcome: RepairOutcome
    if name == PLAIN:
        outcome = "steady" if initial.name == PLAIN else "mended"
    elif name == initial.name:
        outcome = "unchanged"
    else:
        outcome = "silenced" if name == MUTE else "changed"
    policy = bot.get_policy(MIN_KL_COEFFICIENT)
    reply = sample_median_reply(policy, initial.example.prompt, bot.seed)
    return RepairResult(
        initial_bot=build_character_view(initial),
        reply=build_reply_view(reply, bot.weights, name),
        outcome=outcome,
        verdict=VERDICTS[outcome],
    )
