"""The story's chatbot sections that the chat page lacks, including the ending and shared bots."""

from typing import TypedDict

from rater.core.chatbot.reward_hacking import build_true_false_pair
from rater.core.chatbot.task import ReplyTask
from rater.errors import UserError
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.chat_models import (
    find_contrast_bot,
    get_initial_chatbot,
    get_repaired_chatbot,
    train_chatbot,
)
from rater.pages.common.chat_views import (
    CHARACTER_NAMES,
    CharacterView,
    ReplyView,
    build_character_view,
    build_reply_view,
)
from rater.pages.common.class_code import build_named_code
from rater.pages.common.ratings import get_chat_ratings
from rater.state.class_codes import decode_code
from rater.state.reducer import State


class StoryTruthSection(TypedDict):
    true: ReplyView
    false: ReplyView


def build_truth_view(state: State) -> StoryTruthSection:
    weights = get_repaired_chatbot(state).weights
    true, false = (build_reply_view(reply, weights) for reply in build_true_false_pair("planet"))
    return StoryTruthSection(true=true, false=false)


class OtherRaterSection(TypedDict):
    learner_bot: CharacterView
    contrast_bot: CharacterView
    rater_label: LazyString
    is_different: bool


def build_other_rater_view(state: State) -> OtherRaterSection:
    learner_bot = get_initial_chatbot(state)
    rater_label, contrast_bot = find_contrast_bot(state)
    return OtherRaterSection(
        learner_bot=build_character_view(learner_bot.character),
        contrast_bot=build_character_view(contrast_bot.character),
        rater_label=rater_label,
        is_different=contrast_bot.character.name != learner_bot.character.name,
    )


class EndingSection(TypedDict):
    bot: CharacterView
    repair_note: LazyString | None
    link: str  # encodes the learner's initial ratings of replies, and none of the settings
    code: str  # the class code; empty unless the `check` or `id` setting is present


def build_ending_view(state: State) -> EndingSection:
    url, separator, fragment = state.client_context.get("here", "").partition("#")
    settings, initial = state.settings, get_initial_chatbot(state).character
    # Assessment answers reach the teacher only in the code, so hide=share must not remove it.
    shows_code = settings.check or (settings.id and "share" not in settings.hide)
    repaired_name = get_repaired_chatbot(state).character.name
    repair_note = _l("Then you turned it into %(bot)s.", bot=CHARACTER_NAMES[repaired_name])
    return EndingSection(
        bot=build_character_view(initial),
        repair_note=repair_note if repaired_name != initial.name else None,
        link=f"{url}?bot={get_chat_ratings(state).initial.code}{separator}{fragment}",
        code=build_named_code(state) if shows_code else "",
    )


class SharedBotSection(TypedDict):
    bot: CharacterView | None  # None if the link is invalid
    reply: ReplyView | None


def build_shared_bot_view(state: State) -> SharedBotSection:
    """Rebuild the bot in a `?bot=` link, without adding its ratings to the event log."""
    try:
        code = decode_code(ReplyTask(), state.client_context.get("bot", ""))
    except UserError:
        return SharedBotSection(bot=None, reply=None)
    bot = train_chatbot(code.ratings, code.seed)
    return SharedBotSection(
        bot=build_character_view(bot.character),
        reply=build_reply_view(bot.character.example, bot.weights, bot.character.name),
    )
