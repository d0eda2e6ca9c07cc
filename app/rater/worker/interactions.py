"""Encodes the assessment's answers and the class code as SCORM 1.2 interactions."""

from string import ascii_lowercase

from rater.pages.assessment.grading import PHASES, get_submitted_answers
from rater.pages.assessment.questions import POST_QUESTIONS, PRE_QUESTIONS, AssessmentQuestion
from rater.pages.common.class_code import build_class_code
from rater.state.reducer import State

type Interaction = dict[str, str]  # values by element name, relative to `cmi.interactions.n`

CHUNK_LENGTH = 250  # `student_response` holds 255 characters
CONTINUATION_PREFIX = "~"  # Moodle's default report omits ids, so the response marks a later chunk


def build_interactions(state: State) -> list[Interaction]:
    """Return the assessment's questions, if it is enabled, and then the chunks of the class code.

    An unanswered question has an entry too, so that no index changes during an attempt.
    """
    interactions = []
    if state.settings.check:
        for phase, questions in zip(PHASES, (PRE_QUESTIONS, POST_QUESTIONS), strict=True):
            choices = get_submitted_answers(state, phase)
            for index, question in enumerate(questions):
                answer = _encode_choice(question, choices[index]) if choices else {}
                interactions.append(
                    {"id": f"check-{phase}-{index + 1}", "type": "choice", **answer}
                )
    code = build_class_code(state)
    for index, start in enumerate(range(0, len(code), CHUNK_LENGTH)):
        response = (CONTINUATION_PREFIX if index else "") + code[start : start + CHUNK_LENGTH]
        interactions.append(
            {"id": f"class-code-{index + 1}", "type": "fill-in", "student_response": response}
        )
    return interactions


def _encode_choice(question: AssessmentQuestion, choice: int) -> Interaction:
    return {
        "student_response": ascii_lowercase[choice],
        "correct_responses.0.pattern": ascii_lowercase[question.correct_index],
        "result": "correct" if choice == question.correct_index else "wrong",
    }
