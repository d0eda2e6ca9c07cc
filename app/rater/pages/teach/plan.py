"""The lesson plan section: each ready lesson's aims, timed steps and projector notes."""

from itertools import accumulate
from typing import NamedTuple, TypedDict

from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.assessment.questions import MISCONCEPTIONS
from rater.pages.teach.form import LESSONS, get_selected_lesson
from rater.state.reducer import State


class PlanStep(NamedTuple):
    minutes: int
    title: LazyString
    activity: LazyString
    question: LazyString | None = None  # for class discussion
    misconception: str | None = None  # a key of MISCONCEPTIONS


class LessonPlan(NamedTuple):
    aims: tuple[LazyString, ...]
    steps: tuple[PlanStep, ...]
    projector_notes: tuple[LazyString, ...]


STORY_AIMS = (
    _l("Explain how a chatbot learns a reward from people’s choices."),
    _l("Predict what goes wrong when it chases that reward too hard."),
    _l("Say why a reply that scores well can still be false."),
)
SHOW_LINK = _l("Show the QR code, big, or say where pupils will find the link or the file.")
SHOW_KL_SLIDER = _l(
    "Keep “Try it as a pupil” open in another tab, played as far as Blip’s leash. "
    "Drag the leash to loose, and read the reply aloud."
)
SHOW_CLASS = _l("Open the class page. Paste in the whole chat that holds the codes.")


def _build_pretest_step(minutes: int) -> PlanStep:
    return PlanStep(
        minutes,
        _l("Guess first"),
        _l("Pupils answer five questions alone. On a shared computer: “Start fresh” first."),
        _l("Who told ChatGPT what a good reply is?"),
        "rules",
    )


def _build_robot_step(minutes: int) -> PlanStep:
    return PlanStep(
        minutes,
        _l("Teach the robot"),
        _l("They choose between routes for Bolt, then loosen its leash until it goes wrong."),
        _l("You never gave Bolt a rule. How does it know what you like?"),
        "alone",
    )


def _build_chatbot_step(minutes: int) -> PlanStep:
    return PlanStep(
        minutes,
        _l("Break the chatbot"),
        _l("They rate Blip’s replies, let it off the leash, see what it became, and mend it."),
        _l("Blip’s score went up. Did its replies get better?"),
        "more",
    )


def _build_posttest_step(minutes: int) -> PlanStep:
    return PlanStep(
        minutes,
        _l("Check again"),
        _l("They answer five more questions, type their name, and send you their class code."),
    )


PLANS = {
    "short": LessonPlan(
        STORY_AIMS,
        (
            _build_pretest_step(2),
            _build_robot_step(3),
            _build_chatbot_step(6),
            _build_posttest_step(2),
            PlanStep(
                2,
                _l("Sum up"),
                _l("Take a show of hands for each kind of Blip. Set the worksheet as homework."),
                _l("A chatbot sounds very sure. Does that make it right?"),
                "checked",
            ),
        ),
        (SHOW_LINK, SHOW_KL_SLIDER, _l("After the lesson, paste the codes into the class page.")),
    ),
    "full": LessonPlan(
        (*STORY_AIMS, _l("Argue about whose taste a chatbot should have.")),
        (
            _build_pretest_step(5),
            _build_robot_step(5),
            _build_chatbot_step(9),
            _build_posttest_step(4),
            PlanStep(
                8,
                _l("Score like a machine"),
                _l("In pairs, they do the first side of the worksheet while you paste the codes."),
                _l("Where in the score is the truth?"),
                "checked",
            ),
            PlanStep(
                6,
                _l("Split the room"),
                _l("Show the replies that split the class. Each side defends its pick."),
                _l("Is one side simply wrong?"),
                "one-taste",
            ),
            PlanStep(
                8,
                _l("One bot for everyone"),
                _l("Show the class’s bot and those of any camps. Pupils do the second side."),
                _l("Whose taste won? Who was never asked?"),
                "neutral",
            ),
            PlanStep(
                5,
                _l("What changed?"),
                _l("Show the class’s gains, and go over its commonest misconception."),
                _l("What will you do differently when a chatbot praises your work?"),
                "feels",
            ),
        ),
        (
            SHOW_LINK,
            SHOW_KL_SLIDER,
            SHOW_CLASS,
            _l("Show the replies that split the class, then the bots, then the gains above them."),
            _l("To rehearse, tick the simulated class on the class page."),
        ),
    ),
    "lab": LessonPlan(
        (
            _l("Work one Bradley–Terry prediction and one gradient step by hand."),
            _l("Measure over-optimisation as the KL penalty, or leash, is loosened."),
            _l("Explain why a repair needs comparisons that differ in the missing feature."),
            _l("Compare PPO, GRPO and DPO with the exact optimum."),
        ),
        (
            PlanStep(
                15,
                _l("The story"),
                _l("Students play it with both sets of questions, and send you their class code."),
                _l("Which part was the reward model, and which was the policy?"),
                "stored",
            ),
            PlanStep(
                20,
                _l("The reward model"),
                _l("They do questions 1 to 3, by hand and then on the Rate page, under Go deeper."),
                _l("Why does even the true taste miss some of the test answers?"),
            ),
            PlanStep(
                20,
                _l("Over-optimisation"),
                _l("On the Policy page they loosen the leash and try repairs: questions 4 and 5."),
                _l("With no true reward to look at, how would you know when to stop?"),
                "more",
            ),
            PlanStep(
                15,
                _l("Three trainers"),
                _l("Lower on that page they train with PPO, GRPO and DPO: question 6."),
                _l("Would a better optimiser cure the hack, or find it sooner?"),
                "meant",
            ),
            PlanStep(
                10,
                _l("Back to language"),
                _l("On the Chatbot page they watch Blip write a reply: questions 7 and 8."),
                _l("What would it cost to reward the truth?"),
                "checked",
            ),
            PlanStep(
                10,
                _l("Pool the room"),
                _l("Show the class’s bot and those of any camps. Set the Homework page."),
                _l("What does one reward do with raters who disagree?"),
                "neutral",
            ),
        ),
        (
            SHOW_LINK,
            _l("On the Rate page, give an answer. Show its arithmetic in “Look inside the robot”."),
            _l("On the Policy page, take a vote on the prediction before anyone drags the leash."),
            SHOW_CLASS,
        ),
    ),
}


class PlanRow(TypedDict):
    timeRange: LazyString
    title: LazyString
    activity: LazyString
    question: LazyString | None
    misconception: LazyString | None
    correction: LazyString | None


class PlanSection(TypedDict):
    title: LazyString
    aims: tuple[LazyString, ...]
    rows: list[PlanRow]
    projectorNotes: tuple[LazyString, ...]


def build_plan_view(state: State) -> PlanSection | None:
    if not (name := get_selected_lesson(state)):
        return None
    aims, steps, notes = PLANS[name]
    rows = list(map(_build_row, steps, accumulate(step.minutes for step in steps)))
    return PlanSection(title=LESSONS[name].title, aims=aims, rows=rows, projectorNotes=notes)


def _build_row(step: PlanStep, end_minute: int) -> PlanRow:
    belief, correction = MISCONCEPTIONS[step.misconception] if step.misconception else (None, None)
    return PlanRow(
        timeRange=_l("%(start)s–%(end)s", start=end_minute - step.minutes, end=end_minute),
        title=step.title,
        activity=step.activity,
        question=step.question,
        misconception=belief,
        correction=correction,
    )
