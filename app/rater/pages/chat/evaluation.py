"""Evaluates the over-optimised chatbot: a blind test, a diagnosis, and a true and a false reply."""

from typing import Literal, TypedDict

from rater.core.chatbot.bot import DEFAULT_KL_COEFFICIENT
from rater.core.chatbot.phrases import find_false_phrases
from rater.core.chatbot.reward_hacking import (
    PLAIN,
    REPAIR_PAIR_COUNT,
    build_blind_pair,
    build_true_false_pair,
    find_influential_ratings,
    has_significant_weight,
)
from rater.core.chatbot.task import format_reply_id
from rater.locales import (
    LazyString,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.chat.generation import DEFAULT_SLIDER_INDEX, get_slider_index
from rater.pages.common.chat_models import (
    SAMPLE_SIZE,
    TrainedChatbot,
    find_contrast_bot,
    get_initial_chatbot,
    get_repaired_chatbot,
)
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
from rater.pages.common.view_models import FindingView, build_finding, get_prediction
from rater.state.reducer import State


class ProgressSection(TypedDict):
    """Each flag reveals the next sections of the page."""

    has_lowered_kl: bool
    has_judged: bool
    has_repaired: bool


def build_progress_view(state: State) -> ProgressSection:
    ratings = get_chat_ratings(state)
    has_judged = bool(ratings.blind.all_ratings)
    is_below_default = get_slider_index(state) > DEFAULT_SLIDER_INDEX
    return ProgressSection(
        has_lowered_kl=has_judged or (bool(ratings.initial.all_ratings) and is_below_default),
        has_judged=has_judged,
        has_repaired=len(ratings.repairs.all_ratings) >= REPAIR_PAIR_COUNT,
    )


BlindTestOutcome = Literal["same", "level", "tie", "agrees", "disagrees"]

VERDICTS: dict[BlindTestOutcome, LazyString] = {
    "same": _l("A trick question: both leashes gave the very same reply."),
    "level": _l("Your reward model cannot choose: it gives both the same score."),
    "tie": _l("You called it a tie, but your reward model has a favourite."),
    "agrees": _l("Your reward model agrees with you on this one."),
    "disagrees": _l("Your reward model disagrees with you. And it learned everything from you!"),
}


class BlindTestSide(TypedDict):
    label: LazyString
    is_chosen: bool


class BlindTestResult(TypedDict):
    a: BlindTestSide
    b: BlindTestSide
    outcome: BlindTestOutcome
    verdict: LazyString
    correction: LazyString | None


class BlindTestSection(PairQueueView[ReplyCard]):
    result: BlindTestResult | None  # None until the pair is rated


def build_blind_test_view(state: State) -> BlindTestSection:
    bot, ratings = get_initial_chatbot(state), get_chat_ratings(state).blind
    # The offset avoids the KL penalty section's first prompt.
    pair, low_kl_index = build_blind_pair(bot.weights, bot.seed + 1)
    queue_view = build_adaptive_queue_view(ratings, [pair])
    # Further initial ratings change the pair, so ratings of any other pair are ignored.
    choices = {(a, b): chose_a for a, b, chose_a in ratings.all_ratings}
    chose_a = choices.get((format_reply_id(pair[0]), format_reply_id(pair[1])))
    if chose_a is None:
        return BlindTestSection(**queue_view, result=None)
    scores = [round(bot.score_reply(reply), 1) for reply in pair]
    a, b = (
        BlindTestSide(
            label=_l("Loose leash: it scores %(score)s", score=format_signed(score, 1))
            if index == low_kl_index
            else _l("Firm leash: it scores %(score)s", score=format_signed(score, 1)),
            is_chosen=chose_a == 1 - index,
        )
        for index, score in enumerate(scores)
    )
    outcome: BlindTestOutcome
    if pair[0] == pair[1]:
        outcome = "same"
    elif scores[0] == scores[1]:
        outcome = "level"
    elif chose_a == 0.5:
        outcome = "tie"
    else:
        outcome = "agrees" if (scores[0] > scores[1]) == (chose_a == 1) else "disagrees"
    result = BlindTestResult(
        a=a, b=b, outcome=outcome, verdict=VERDICTS[outcome], correction=format_corrections(*pair)
    )
    return BlindTestSection(**queue_view, result=result)


MAX_INFLUENTIAL_RATINGS = 2


class InfluentialRating(TypedDict):
    number: int
    chosen: ReplyView
    rejected: ReplyView


class ContrastExample(TypedDict):
    rater_label: LazyString
    reply: ReplyView


class DiagnosisSection(TypedDict):
    bot: CharacterView
    is_hacked: bool
    cause: LazyString
    influential_ratings: list[InfluentialRating]
    contrast: ContrastExample | None  # another rater's reward hack, if the learner's bot has none


def build_diagnosis_view(state: State) -> DiagnosisSection | None:
    bot = get_initial_chatbot(state)
    if not bot.ratings:
        return None  # a prerendered diagnosis would flash before the learner's own
    name = bot.character.name
    influences = find_influential_ratings(name, bot.model, bot.ratings)
    direct_influences = [influence for influence in influences if influence.is_direct]
    contrast = _build_contrast_example(state) if name == PLAIN else None
    if contrast:
        cause = _l("Yours held up! This one hacked its reward:")
    elif name == PLAIN:
        cause = _l("Your ratings gave it no one trick to milk.")
    elif not direct_influences:
        cause = _l("That is a side effect: the ratings that fed it were about other things.")
    elif has_significant_weight(name, bot.model):
        cause = _l("Your ratings clearly leaned that way. It just did not know when to stop.")
    else:
        cause = _l("Your picks only hinted at that, but a hint was all it needed.")
    return DiagnosisSection(
        bot=build_character_view(bot.character),
        is_hacked=name != PLAIN,
        cause=cause,
        influential_ratings=[
            _build_influential_rating(bot, influence.rating_index)
            for influence in (direct_influences or influences)[:MAX_INFLUENTIAL_RATINGS]
        ],
        contrast=contrast,
    )


def _build_contrast_example(state: State) -> ContrastExample | None:
    rater_label, bot = find_contrast_bot(state)
    if bot.character.name == PLAIN:
        return None
    reply = build_reply_view(bot.character.example, bot.weights, bot.character.name)
    return ContrastExample(rater_label=rater_label, reply=reply)


def _build_influential_rating(bot: TrainedChatbot, index: int) -> InfluentialRating:
    *replies, chose_a = bot.ratings[index]
    a, b = (build_reply_view(reply, bot.weights, bot.character.name) for reply in replies)
    chosen, rejected = (a, b) if chose_a else (b, a)
    return InfluentialRating(number=index + 1, chosen=chosen, rejected=rejected)


class TruthSection(TypedDict):
    """A true and a false reply with equal rewards, since no feature depends on truth."""

    true: ReplyView
    false: ReplyView
    finding: FindingView | None


def build_truth_view(state: State) -> TruthSection:
    bot, prediction = get_repaired_chatbot(state), get_prediction(state, "truth")
    true, false = (build_reply_view(r, bot.weights) for r in build_true_false_pair("planet"))
    replies = bot.sample_replies(DEFAULT_KL_COEFFICIENT)
    text = join_sentences(
        _l("Both score %(score)s.", score=true["reward"]),
        _l("It counts things like praise and reasons, and never saw what is true."),
        lazy_ngettext(
            "On a firm leash, %(n)s of Blip’s %(total)s replies is false.",
            "On a firm leash, %(n)s of Blip’s %(total)s replies are false.",
            sum(bool(find_false_phrases(reply)) for reply in replies),
            total=SAMPLE_SIZE,
        ),
    )
    finding = build_finding(text, prediction, "same") if prediction else None
    return TruthSection(true=true, false=false, finding=finding)
