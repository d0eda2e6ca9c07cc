"""Reads and grades assessment answers, which are drafts until a press submits their phase."""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict

from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.assessment.questions import (
    MISCONCEPTIONS,
    POST_QUESTIONS,
    PRE_QUESTIONS,
    TOPICS,
    AssessmentQuestion,
    AssessmentTopic,
)
from rater.state.class_codes import OPTION_COUNT, QUESTION_COUNT
from rater.state.reducer import State

Phase = Literal["before", "after"]

ASSESSMENT_STREAM = "check"
PHASES: tuple[Phase, Phase] = ("before", "after")


def list_step_names(phase: Phase) -> list[str]:
    """Return the story step of each question. A question's control is named "check-STEP"."""
    return [f"{phase}{index + 1}" for index in range(QUESTION_COUNT)]


def get_submitted_answers(state: State, phase: Phase) -> list[int]:
    """Return the option indices of the first valid submission of `phase`, or an empty list."""
    pattern = f"[0-{OPTION_COUNT - 1}]{{{QUESTION_COUNT}}}"  # one digit per question
    for press in state.get_presses(ASSESSMENT_STREAM):
        if press.button == phase and re.fullmatch(pattern, press.arg):
            return list(map(int, press.arg))
    return []


def grade_answers(questions: Sequence[AssessmentQuestion], answers: Sequence[int]) -> list[bool]:
    """Return whether each answer is correct. `answers` may be empty."""
    return [answer == q.correct_index for q, answer in zip(questions, answers, strict=False)]


class GradedQuestion(TypedDict):
    topic: LazyString
    is_correct: bool
    question: LazyString
    selected_option: LazyString
    correct_option: LazyString
    explanation: LazyString


class AssessmentResultsSection(TypedDict):
    score: int
    summary: LazyString
    questions: list[GradedQuestion]


def build_results_view(state: State) -> AssessmentResultsSection | None:
    if not (answers := get_submitted_answers(state, "after")):
        return None
    score = sum(grade_answers(POST_QUESTIONS, answers))
    return AssessmentResultsSection(
        score=score,
        summary=_l(
            "You got %(after)s of %(all)s. Before the story, you got %(before)s.",
            after=score,
            all=len(POST_QUESTIONS),
            before=sum(grade_answers(PRE_QUESTIONS, get_submitted_answers(state, "before"))),
        ),
        questions=list(map(_grade_question, TOPICS, answers)),
    )


def _grade_question(topic: AssessmentTopic, answer: int) -> GradedQuestion:
    question = topic.after
    text, misconception = question.options[answer]
    return GradedQuestion(
        topic=topic.name,
        is_correct=not misconception,
        question=question.text,
        selected_option=text,
        correct_option=question.options[question.correct_index].text,
        explanation=MISCONCEPTIONS[misconception].correction
        if misconception
        else topic.explanation,
    )
