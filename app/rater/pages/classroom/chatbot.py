"""The chatbot sections: the most divisive reply pairs, and a chatbot per class and cluster."""

from collections.abc import Sequence
from typing import TypedDict

from rater.core.reward_model.bradley_terry import subtract_features
from rater.core.reward_model.clustering import MIN_RATER_COUNT
from rater.core.reward_model.rater_agreement import count_shared_votes, rank_divisive_pairs
from rater.locales import LazyString, lazy_gettext as _l, lazy_ngettext
from rater.pages.classroom.cohort import get_cohort
from rater.pages.classroom.roster import Student
from rater.pages.common.chat_models import TrainedChatbot, train_chatbot
from rater.pages.common.chat_views import (
    CHARACTER_NAMES,
    STYLE_FEATURE_LABELS,
    CharacterView,
    ReplyCard,
    build_character_view,
    build_reply_card,
)
from rater.pages.common.pair_queue import CardPair
from rater.state.reducer import State

MAX_PAIR_COUNT = 3


class VotedReplyCard(ReplyCard):
    count: int
    share: float
    votes: LazyString


class DivisiveReplyPair(CardPair[VotedReplyCard]):
    correction: LazyString | None


class DivisiveRepliesSection(TypedDict):
    pairs: list[DivisiveReplyPair]  # the most divisive first


def build_divisive_replies_view(state: State) -> DivisiveRepliesSection | None:
    votes = count_shared_votes(s.code.class_fields.replies for s in get_cohort(state).reply_raters)
    pairs = []
    for pair in rank_divisive_pairs(votes)[:MAX_PAIR_COUNT]:
        a, b = (
            VotedReplyCard(
                **build_reply_card(reply_id),
                count=count,
                share=count / votes[pair].total(),
                votes=lazy_ngettext("%(n)s vote", "%(n)s votes", count),
            )
            for reply_id, count in zip(pair, (votes[pair][1], votes[pair][0]), strict=True)
        )
        pairs.append(DivisiveReplyPair(a=a, b=b, correction=a["correction"] or b["correction"]))
    return DivisiveRepliesSection(pairs=pairs) if votes else None


class GroupBotView(TypedDict):
    title: LazyString
    size: int
    character: CharacterView
    note: LazyString | None


class BotsSection(TypedDict):
    bots: list[GroupBotView]  # the whole class's, then each cluster's
    summary: LazyString


def build_bots_view(state: State) -> BotsSection | None:
    cohort = get_cohort(state)
    if not (size := len(cohort.reply_raters)):
        return None
    pooled_bot = _train_group_bot(cohort.reply_raters)
    title = lazy_ngettext("The whole class: %(n)s pupil", "The whole class: %(n)s pupils", size)
    character = build_character_view(pooled_bot.character)
    views = [GroupBotView(title=title, size=size, character=character, note=None)]
    if cohort.clusters is None:
        summary = _l(
            "Finding camps takes at least %(fewest)s pupils who rated the same replies.",
            fewest=MIN_RATER_COUNT,
        )
    elif not cohort.clusters:
        summary = _l("No clear camps: where pupils differ, they do not line up in two sides.")
    else:
        bots = list(map(_train_group_bot, cohort.clusters))
        for index, size in enumerate(map(len, cohort.clusters)):
            title = lazy_ngettext(
                "Camp %(camp)s: %(n)s pupil", "Camp %(camp)s: %(n)s pupils", size, camp=index + 1
            )
            character = build_character_view(bots[index].character)
            note = _describe_largest_difference(bots[index], bots[1 - index])
            views.append(GroupBotView(title=title, size=size, character=character, note=note))
        summary = _describe_outcome(*(bot.character.name for bot in (pooled_bot, *bots)))
    return BotsSection(bots=views, summary=summary)


def _train_group_bot(students: Sequence[Student]) -> TrainedChatbot:
    ratings = [rating for student in students for rating in student.code.class_fields.replies]
    return train_chatbot(ratings, students[0].code.seed)


def _describe_largest_difference(bot: TrainedChatbot, other: TrainedChatbot) -> LazyString | None:
    """Name the feature whose weight in `bot` most exceeds its weight in `other`, if any does."""
    differences = (round(value, 9) for value in subtract_features(bot.weights, other.weights))
    largest, feature = max(zip(differences, STYLE_FEATURE_LABELS, strict=True))
    if largest <= 0:
        return None
    return _l("Keener than the other camp on: %(thing)s", thing=STYLE_FEATURE_LABELS[feature])


def _describe_outcome(pooled: str, first: str, second: str) -> LazyString:
    """Compare the character names of the pooled bot and of the two clusters' bots."""
    if first == second:
        return _l(
            "The camps rate differently, yet each would make %(bot)s.", bot=CHARACTER_NAMES[first]
        )
    if pooled in (first, second):
        winner, loser = (1, 2) if pooled == first else (2, 1)
        return _l(
            "The class’s bot takes after camp %(won)s. Is that fair on camp %(lost)s?",
            won=winner,
            lost=loser,
        )
    return _l("The class’s bot is neither camp’s. Who is it for?")
