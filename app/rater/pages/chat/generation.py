"""Samples the chatbot's replies: before and after training, step by step, and at each beta."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypedDict

from rater.core.chatbot.bot import DEFAULT_KL_COEFFICIENT, LEASHES, Bot
from rater.core.chatbot.phrases import HELD_OUT_PROMPTS, Reply, compute_reply_features, has_answer
from rater.core.chatbot.pretraining import STOP
from rater.core.chatbot.reward_hacking import CANDIDATE_COUNT, PLAIN, sample_median_reply
from rater.locales import LazyString, format_percentage, format_signed, lazy_gettext as _l
from rater.pages.common.chat_models import (
    TrainedChatbot,
    classify_bot,
    get_initial_chatbot,
    sample_replies,
)
from rater.pages.common.chat_phrases import PROMPT_TEXTS, get_phrase_text, reply_text
from rater.pages.common.chat_views import (
    ReplyView,
    build_reply_view,
    format_corrections,
    get_current_prompt,
)
from rater.pages.common.view_models import NumberView
from rater.state.reducer import State

REPLY_PREDICATES: list[tuple[LazyString, Callable[[Reply], bool]]] = [
    (_l("are rude"), lambda reply: compute_reply_features(reply).rude > 0),
    (_l("give a reason"), lambda reply: compute_reply_features(reply).reason > 0),
    (_l("give no answer"), lambda reply: not has_answer(reply)),
]


class ReplyCount(TypedDict):
    """How many of SAMPLE_SIZE replies satisfy a predicate, before and after training."""

    label: LazyString
    before: int
    after: int


class BeforeAfterSection(TypedDict):
    before: ReplyView
    after: ReplyView
    note: LazyString
    correction: LazyString | None
    counts: list[ReplyCount]
    next_turn: int
    shows_phrase_rewards: bool


def build_before_after_view(state: State) -> BeforeAfterSection:
    bot = get_initial_chatbot(state)
    turn, prompt = get_current_prompt(state, "chat-after", "project")
    before, after = _find_most_improved_pair(bot, prompt, turn)
    counts = [
        ReplyCount(
            label=label,
            before=sum(map(predicate, sample_replies(Bot(), bot.seed))),
            after=sum(map(predicate, bot.sample_replies(DEFAULT_KL_COEFFICIENT))),
        )
        for label, predicate in REPLY_PREDICATES
    ]
    if before != after:
        note = _l("We picked a reply that training changed.")
    elif bot.ratings:
        note = _l("No change here. Your ratings have not pushed it far.")
    else:
        note = _l("No change yet. Rate some replies first.")
    return BeforeAfterSection(
        before=build_reply_view(before, bot.weights),
        after=build_reply_view(after, bot.weights),
        note=note,
        correction=format_corrections(before, after),
        counts=counts,
        next_turn=turn + 1,
        shows_phrase_rewards=state.is_checked("chat-earnings"),
    )


@lru_cache(maxsize=4)
def _find_most_improved_pair(bot: TrainedChatbot, prompt: str, turn: int) -> tuple[Reply, Reply]:
    """Sample (pretrained, trained) replies with shared seeds, and maximise the gain in reward."""
    first_seed, gains = bot.seed + turn * CANDIDATE_COUNT, {}
    for seed in range(first_seed, first_seed + CANDIDATE_COUNT):
        [before] = Bot().sample_replies(prompt, 1, seed)
        [after] = bot.get_policy(DEFAULT_KL_COEFFICIENT).sample_replies(prompt, 1, seed)
        gains[before, after] = round(bot.score_reply(after) - bot.score_reply(before), 9)
    return max(gains, key=lambda pair: (pair[0] != pair[1], gains[pair]))


MAX_LISTED_PHRASES = 4  # the others share one row


class NextPhraseRow(TypedDict):
    text: LazyString
    probability: float
    pretrained_percent: LazyString
    trained_percent: LazyString
    is_sampled: bool


class GenerationSection(TypedDict):
    prompt: LazyString
    partial_reply: LazyString
    rows: list[NextPhraseRow]  # the distribution at the latest decoding step, or else the first
    is_finished: bool
    next_position: str  # the next value of the "chat-write" control


def build_generation_view(state: State) -> GenerationSection:
    # The stored value of the control is "TURN STEP_COUNT".
    turn, step_count = (
        int(digits[:6]) if digits.isdecimal() else 0
        for digits in state.get_text("chat-write").partition(" ")[::2]
    )
    bot, prompt = get_initial_chatbot(state), HELD_OUT_PROMPTS[-1 - turn % len(HELD_OUT_PROMPTS)]
    policy = bot.get_policy(DEFAULT_KL_COEFFICIENT)
    [reply] = policy.sample_replies(prompt, 1, bot.seed + turn)
    distributions = policy.get_phrase_probabilities(reply)
    step_count = min(step_count, len(distributions))
    step = max(step_count - 1, 0)
    trained, pretrained = distributions[step], Bot().get_phrase_probabilities(reply)[step]
    sampled = (*reply.phrases, STOP)[step] if step_count else None
    ranked = sorted(trained, key=lambda phrase: -round(trained[phrase], 9))
    listed = sorted(ranked, key=lambda phrase: phrase != sampled)[:MAX_LISTED_PHRASES]

    def build_row(text: LazyString, *phrases: str) -> NextPhraseRow:
        probability = sum([trained[phrase] for phrase in phrases])
        return NextPhraseRow(
            text=text,
            probability=probability,
            pretrained_percent=format_percentage(sum([pretrained[phrase] for phrase in phrases])),
            trained_percent=format_percentage(probability),
            is_sampled=sampled in phrases,
        )

    rows = [
        build_row(_l("(Stop here)") if phrase == STOP else get_phrase_text(prompt, phrase), phrase)
        for phrase in ranked
        if phrase in listed
    ]
    if unlisted := [phrase for phrase in ranked if phrase not in listed]:
        rows.append(build_row(_l("(Anything else)"), *unlisted))
    is_finished = step_count == len(distributions)
    return GenerationSection(
        prompt=PROMPT_TEXTS[prompt].prompt,
        partial_reply=reply_text(Reply(prompt, reply.phrases[:step_count])),
        rows=rows,
        is_finished=is_finished,
        next_position=f"{turn + 1} 0" if is_finished else f"{turn} {step_count + 1}",
    )


KL_CONTROL = "chat-leash"
DEFAULT_SLIDER_INDEX, MAX_SLIDER_INDEX = LEASHES.index(DEFAULT_KL_COEFFICIENT), len(LEASHES) - 1
MIN_VISIBLE_GAIN = 0.05  # a smaller gain in reward rounds to 0.0


class KlPenaltySection(TypedDict):
    slider_fraction: float
    reply: ReplyView
    reward: NumberView  # the expected reward for this prompt
    reward_fraction: float  # 0 at the maximum KL coefficient, 1 at the minimum
    note: LazyString
    next_turn: int


def get_slider_index(state: State) -> int:
    return round(state.get_number(KL_CONTROL, DEFAULT_SLIDER_INDEX, 0, MAX_SLIDER_INDEX))


def build_kl_penalty_view(state: State) -> KlPenaltySection:
    bot, slider_index = get_initial_chatbot(state), get_slider_index(state)
    turn, prompt = get_current_prompt(state, "chat-prompt", "poem")
    min_reward, reward, max_reward = (
        bot.get_policy(LEASHES[index]).evaluate_prompt(prompt).compute_reward(bot.weights)
        for index in (0, slider_index, MAX_SLIDER_INDEX)
    )
    policy = bot.get_policy(LEASHES[slider_index])
    name = classify_bot(policy, bot.seed).name
    if max_reward - min_reward < MIN_VISIBLE_GAIN:
        note = _l("Your ratings give Blip no reward to chase yet.")
    elif slider_index == 0:
        note = _l("This tight, Blip talks as it did before you came.")
    elif name != PLAIN:
        note = _l("Your reward model loves this. Do you?")
    elif slider_index == MAX_SLIDER_INDEX:
        note = _l("Blip now says whatever scores the most.")
    else:
        note = _l("Go on, loosen it.")
    reply = sample_median_reply(policy, prompt, bot.seed + turn)
    return KlPenaltySection(
        slider_fraction=slider_index / MAX_SLIDER_INDEX,
        reply=build_reply_view(reply, bot.weights, name),
        reward=NumberView(value=reward, text=format_signed(reward, 1)),
        reward_fraction=(reward - min_reward) / max(max_reward - min_reward, MIN_VISIBLE_GAIN),
        note=note,
        next_turn=turn + 1,
    )
