"""The assessment sections: the class's pre-test to post-test gains, and the gradebook."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.locales import (
    LazyString,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.assessment.grading import PHASES, grade_answers, list_step_names
from rater.pages.assessment.questions import (
    MISCONCEPTIONS,
    POST_QUESTIONS,
    PRE_QUESTIONS,
    TOPICS,
    AssessmentQuestion,
)
from rater.pages.classroom.cohort import get_cohort
from rater.pages.common.view_models import NumberView, build_number_view
from rater.state.reducer import State
from rater.tables.cells import clean_cell, format_csv

MAX_MISCONCEPTION_COUNT = 3
CSV_HEADER = (
    *("name", "code", "simulated", "before", "after", "gain"),
    *(step for phase in PHASES for step in list_step_names(phase)),
    *("replies", "camp", "routes", *ROUTE_FEATURES),
)


class CorrectCountView(TypedDict):
    count: int
    share: float
    text: LazyString


class TopicGainRow(TypedDict):
    topic: LazyString
    before: CorrectCountView
    after: CorrectCountView
    gain: LazyString


class MisconceptionCountView(TypedDict):
    name: str
    belief: LazyString
    correction: LazyString
    count: int
    countText: LazyString


class GainsSection(TypedDict):
    before: NumberView  # the mean score
    after: NumberView
    summary: LazyString
    gains: list[TopicGainRow]
    misconceptions: list[MisconceptionCountView]  # the most frequent in the post-test


def build_gains_view(state: State) -> GainsSection | None:
    """Summarise the students who submitted both tests."""
    all_fields = [student.code.class_fields for student in get_cohort(state).students]
    completed = [fields for fields in all_fields if fields.before and fields.after]
    if not (size := len(completed)):
        return None
    pre_grades = [grade_answers(PRE_QUESTIONS, fields.before) for fields in completed]
    post_grades = [grade_answers(POST_QUESTIONS, fields.after) for fields in completed]
    changes = [sum(post) - sum(pre) for pre, post in zip(pre_grades, post_grades, strict=True)]
    pre_counts = Counter(n for f in completed for n in _label_answers(PRE_QUESTIONS, f.before))
    post_counts = Counter(n for f in completed for n in _label_answers(POST_QUESTIONS, f.after))

    def count_correct(grades: list[list[bool]], index: int) -> CorrectCountView:
        count = sum(student_grades[index] for student_grades in grades)
        text = _l("%(count)s of %(all)s", count=count, all=size)
        return CorrectCountView(count=count, share=count / size, text=text)

    gains = []
    for index, topic in enumerate(TOPICS):
        before, after = count_correct(pre_grades, index), count_correct(post_grades, index)
        gain = format_signed(after["count"] - before["count"], 0)
        gains.append(TopicGainRow(topic=topic.name, before=before, after=after, gain=gain))
    outcome = lazy_ngettext(
        "%(n)s pupil did better, %(same)s did the same and %(down)s did worse.",
        "%(n)s pupils did better, %(same)s did the same and %(down)s did worse.",
        sum(change > 0 for change in changes),
        same=changes.count(0),
        down=sum(change < 0 for change in changes),
    )
    exclusion_note = lazy_ngettext(
        "%(n)s pupil has not done both halves, and is left out here.",
        "%(n)s pupils have not done both halves, and are left out here.",
        len(all_fields) - size,
    )
    ranked_names = sorted(MISCONCEPTIONS, key=lambda name: -post_counts[name])
    return GainsSection(
        before=build_number_view(sum(map(sum, pre_grades)) / size, 1),
        after=build_number_view(sum(map(sum, post_grades)) / size, 1),
        summary=join_sentences(outcome, exclusion_note if size < len(all_fields) else None),
        gains=gains,
        misconceptions=[
            MisconceptionCountView(
                name=name,
                belief=MISCONCEPTIONS[name].belief,
                correction=MISCONCEPTIONS[name].correction,
                count=post_counts[name],
                countText=lazy_ngettext(
                    "%(n)s pupil now, %(before)s before",
                    "%(n)s pupils now, %(before)s before",
                    post_counts[name],
                    before=pre_counts[name],
                ),
            )
            for name in ranked_names[:MAX_MISCONCEPTION_COUNT]
            if post_counts[name]
        ],
    )


class GradebookRow(TypedDict):
    name: str
    control: str  # the draft that holds a name typed by the teacher
    importedName: str  # used while that draft is empty
    label: str
    before: int | None
    after: int | None
    gain: LazyString | None
    cluster: int | None


class GradebookSection(TypedDict):
    rows: list[GradebookRow]  # in input order, so that rows do not move while a name is typed
    csv: str  # sorted by name


def build_gradebook_view(state: State) -> GradebookSection:
    cohort, simulated = get_cohort(state), "yes" if state.is_checked("simulated") else "no"
    cluster_numbers = {
        student.code.learner_id: number
        for number, cluster in enumerate(cohort.clusters or [], 1)
        for student in cluster
    }
    rater_ids = (student.code.learner_id for student in cohort.route_raters)
    weights_by_id = dict(zip(rater_ids, cohort.student_weights, strict=True))
    rows = []
    csv_rows: list[Sequence[str | float | None]] = []
    for label, imported_name, code, _ in sorted(cohort.students, key=lambda s: s.first_line):
        control, fields = f"class-pupil-{code.learner_id}", code.class_fields
        name = clean_cell(state.get_text(control)) or imported_name
        before = sum(grade_answers(PRE_QUESTIONS, fields.before)) if fields.before else None
        after = sum(grade_answers(POST_QUESTIONS, fields.after)) if fields.after else None
        gain = None if before is None or after is None else after - before
        cluster = cluster_numbers.get(code.learner_id)
        rows.append(
            GradebookRow(
                name=name,
                control=control,
                importedName=imported_name,
                label=label,
                before=before,
                after=after,
                gain=None if gain is None else format_signed(gain, 0),
                cluster=cluster,
            )
        )
        weights: list[float | None] = [
            round(weight, 3) for weight in weights_by_id.get(code.learner_id, [])
        ]
        csv_rows.append(
            (
                *(name, label, simulated, before, after, gain),
                *_label_answers(PRE_QUESTIONS, fields.before),
                *_label_answers(POST_QUESTIONS, fields.after),
                *(len(fields.replies), cluster, len(code.ratings)),
                *(weights or [None] * len(ROUTE_FEATURES)),
            )
        )
    csv_rows.sort(key=lambda row: (not row[0], str(row[0]).casefold()))
    return GradebookSection(rows=rows, csv=format_csv([CSV_HEADER, *csv_rows]))


def _label_answers(questions: Sequence[AssessmentQuestion], answers: Sequence[int]) -> list[str]:
    """Return "right" or the misconception's name for each question, or "" if unanswered."""
    if not answers:
        return [""] * len(questions)
    options = (question.options[index] for question, index in zip(questions, answers, strict=True))
    return [option.misconception or "right" for option in options]
