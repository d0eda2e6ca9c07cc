"""Computes the story's current step, its neighbours, and whether the learner can advance."""

from typing import TypedDict

from rater.core.chatbot.bot import LEASHES
from rater.core.chatbot.reward_hacking import PLAIN, REPAIR_PAIR_COUNT
from rater.locales import LazyString, lazy_gettext as _l, lazy_ngettext
from rater.pages.assessment.grading import PHASES, get_submitted_answers, list_step_names
from rater.pages.chat.generation import MAX_SLIDER_INDEX, get_slider_index
from rater.pages.common.chat_models import classify_bot, get_initial_chatbot
from rater.pages.common.ratings import (
    REQUIRED_REPLY_COUNT,
    STORY_END,
    STORY_ROUTE_COUNT,
    STORY_STEP_CONTROL,
    get_chat_ratings,
    get_route_ratings,
)
from rater.pages.story.robot import is_robot_hacking
from rater.state.reducer import State

# These names are stored in the event log. templates/story/navigation.html has their sections.
STEPS = (
    *("teach", "knows", "chase"),
    *("rate", "better", "break", "blind", "named", "mend", "truth"),
    *("whose", "who", "recap", STORY_END),
)
PRE_STEPS, POST_STEPS = map(list_step_names, PHASES)
STEPS_WITH_ASSESSMENT = (*PRE_STEPS, *STEPS[:-1], *POST_STEPS, "marks", STORY_END)


class NavigationSection(TypedDict):
    """static/pages/story.js updates these optimistically, and adds a step for a shared bot."""

    reachable_steps: list[str]
    step: str
    mounted: dict[str, list[bool]]  # {step: [True]}, so that a list binding mounts only that step
    previous_step: str | None
    next_step: str | None
    is_blocked: bool
    step_number: int
    step_count: int
    progress_label: LazyString
    answer_count: int  # for the current step's task
    answer_count_label: LazyString
    has_rated_replies: bool


def _is_chatbot_hacking(state: State) -> bool:
    """Return whether the slider is at its end, or past its middle and the policy has a habit."""
    bot, index = get_initial_chatbot(state), get_slider_index(state)
    return index == MAX_SLIDER_INDEX or (
        index > len(LEASHES) // 2
        and classify_bot(bot.get_policy(LEASHES[index]), bot.seed).name != PLAIN
    )


SLIDER_CONDITIONS = {"chase": is_robot_hacking, "break": _is_chatbot_hacking}  # by step


def build_navigation_view(state: State) -> NavigationSection:
    all_steps = STEPS_WITH_ASSESSMENT if state.settings.check else STEPS
    chat_ratings = get_chat_ratings(state)
    route_count = len(get_route_ratings(state).ratings.learner_ratings)
    reply_count = len(chat_ratings.initial.all_ratings)
    is_answered = {
        "teach": route_count >= STORY_ROUTE_COUNT,
        "rate": reply_count >= REQUIRED_REPLY_COUNT,
        "blind": bool(chat_ratings.blind.all_ratings),
        "mend": len(chat_ratings.repairs.all_ratings) >= REPAIR_PAIR_COUNT,
    }
    unanswered = {step for step in is_answered if not is_answered[step]}
    steps, barriers = list(all_steps), {STORY_END}  # no step after a barrier is reachable
    if is_answered["rate"] and get_initial_chatbot(state).character.name == PLAIN:
        steps.remove("mend")  # there is no habit to repair
    for phase in PHASES if state.settings.check else ():
        question_steps = list_step_names(phase)
        if get_submitted_answers(state, phase):
            steps = [step for step in steps if step not in question_steps]
        else:
            unanswered |= {step for step in question_steps if not state.get_text(f"check-{step}")}
            barriers.add(question_steps[-1])
    reachable = steps[: min(map(steps.index, (barriers | unanswered) & {*steps})) + 1]
    requested_step = state.get_text(STORY_STEP_CONTROL, steps[0])
    step = requested_step if requested_step in reachable else reachable[-1]
    index, number = steps.index(step), all_steps.index(step) + 1
    answer_count = route_count if index < steps.index("rate") else reply_count
    needs_slider = step in SLIDER_CONDITIONS and not SLIDER_CONDITIONS[step](state)
    return NavigationSection(
        reachable_steps=reachable,
        step=step,
        mounted={step: [True]},
        previous_step=steps[index - 1] if index else None,
        next_step=steps[index + 1] if step != STORY_END else None,
        is_blocked=step in unanswered or needs_slider,
        step_number=number,
        step_count=len(all_steps),
        progress_label=_l("Step %(number)s of %(all)s", number=number, all=len(all_steps)),
        answer_count=answer_count,
        answer_count_label=lazy_ngettext("%(n)s answer", "%(n)s answers", answer_count),
        has_rated_replies=is_answered["rate"],
    )
