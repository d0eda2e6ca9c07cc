"""The homework's sections: the editor, the robot that runs on the six functions, and the download.

A check is requested through the client context, not the log, so that a reload never repeats it.
The page stores each function's code as the draft `code-NAME` and, once it passes, `passed-NAME`.
"""

from functools import lru_cache
from typing import Any, TypedDict

from rater.core.gridworld.rooms import ROOM, Room, validate_square
from rater.core.reward_model.validation import check_number, check_numbers
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.route_views import (
    ROUTE_FEATURE_LABELS,
    RouteFigure,
    build_route_card,
    build_route_figure,
)
from rater.pages.common.view_models import BarView, NumberView, build_bars, build_percent_view
from rater.pages.homework.checker import CheckReport, build_failure, check_function
from rater.pages.homework.exercises import EXERCISES, LESSON_CODE, PREAMBLE
from rater.pages.homework.sandbox import PROGRAM_STEP_LIMIT, LearnerCodeError, Sandbox
from rater.state.reducer import State

type Solutions = tuple[tuple[str, str], ...]  # (function name, code), hashable for lru_cache

_OUTPUT_LABELS = {
    "[round(weight, 4) for weight in weights]": _l("Weights:"),
    "share": _l("Agreement on the test answers:"),
    "route_features(ROOM, pick)": _l("The robot's pick:"),
}


class CheckResult(CheckReport):
    attempt: str  # identifies the request


class ExerciseState(TypedDict):
    """At most one of `is_running`, `is_correct`, `was_stopped` and `is_incorrect` is true."""

    is_selected: bool
    has_passed: bool
    is_running: bool
    is_correct: bool
    was_stopped: bool
    is_incorrect: bool
    report: CheckReport | None


class HomeworkEditorView(TypedDict):
    """homework.js sets `exercises` and `is_busy`, which must update while Python is blocked."""

    exercises: dict[str, ExerciseState]
    is_busy: bool
    check_result: CheckResult | None
    earlier_code: dict[str, list[str]]


class LessonResult(TypedDict):
    weights: list[BarView]
    agreement: NumberView
    best_route: RouteFigure


class HomeworkRobotView(TypedDict):
    room: Room
    result: LessonResult | None
    error: list[LazyString | str]


class HomeworkProgramView(TypedDict):
    script: LazyString


def _get_current_code(state: State, name: str) -> str:
    """Return "" if the starter has never been edited."""
    return state.get_text(f"code-{name}")


def _get_passed_code(state: State) -> dict[str, str]:
    """Return the code that most recently passed, by function name."""
    return {name: code for name in EXERCISES if (code := state.get_text(f"passed-{name}"))}


def build_editor_view(state: State) -> HomeworkEditorView:
    return HomeworkEditorView(
        exercises={},
        is_busy=False,
        check_result=_run_check(state) if state.client_context.get("check") in EXERCISES else None,
        earlier_code={name: _list_earlier_code(state, name) for name in EXERCISES},
    )


def _list_earlier_code(state: State, name: str) -> list[str]:
    """Return the distinct versions that a button replaced, the latest first."""
    versions = [press.arg for press in state.get_presses("homework") if press.button == name]
    current_code = _get_current_code(state, name)
    return [code for code in dict.fromkeys(reversed(versions)) if code != current_code]


def _run_check(state: State) -> CheckResult:
    name, code, attempt = (state.client_context[key] for key in ("check", "code", "attempt"))
    passed_code = _get_passed_code(state)
    dependencies = tuple(
        (other_name, other_code)
        for other_name, other_code in passed_code.items()
        if other_name != name and other_code == _get_current_code(state, other_name)
    )
    passed_code[name] = code
    solutions = tuple((key, passed_code[key]) for key in EXERCISES if key in passed_code)
    return CheckResult(**_check_code(name, code, dependencies, solutions, attempt), attempt=attempt)


@lru_cache(maxsize=1)
def _check_code(
    name: str, code: str, dependencies: Solutions, solutions: Solutions, _attempt: str
) -> CheckReport:
    """Check `code`, which calls `dependencies` and the reference versions of other functions."""
    sandbox = Sandbox()
    try:
        for dependency in dependencies:
            sandbox.load_function(*dependency)
        sandbox.read_output()  # discard the dependencies' output
        sandbox.load_function(name, code)
        report = check_function(name, sandbox)
    except LearnerCodeError as error:
        return build_failure(None, error.lines, sandbox.read_output())
    # The last function passes only if all six run together, so a reload cannot hang on them.
    is_complete = report["passed"] and len(solutions) == len(EXERCISES)
    if is_complete and (error_lines := _run_lesson(solutions)["error"]):
        cause = _l("Each function passes alone, but together they fail.")
        return build_failure(cause, error_lines, report["output"])
    return report


def build_robot_view(state: State) -> HomeworkRobotView:
    """Learner code runs only once the page sends `awake`, meaning that it can restart Python."""
    passed_code = _get_passed_code(state)
    if len(passed_code) < len(EXERCISES) or not state.client_context.get("is_worker_ready"):
        return HomeworkRobotView(room=ROOM, result=None, error=[])
    if state.get_text("homework-stopped") == "robot":
        reason = _l("It did not finish, so Python was restarted. Check any function to try again.")
        return HomeworkRobotView(room=ROOM, result=None, error=[reason])
    return _run_lesson(tuple(passed_code.items()))


@lru_cache(maxsize=2)
def _run_lesson(solutions: Solutions) -> HomeworkRobotView:
    sandbox = Sandbox()
    try:
        for name, code in solutions:
            sandbox.load_function(name, code)
        result = sandbox.run_guarded(lambda: _execute_lesson(sandbox.namespace), PROGRAM_STEP_LIMIT)
    except LearnerCodeError as error:
        return HomeworkRobotView(room=ROOM, result=None, error=error.lines)
    return HomeworkRobotView(room=ROOM, result=result, error=[])


def _execute_lesson(namespace: dict[str, Any]) -> LessonResult:
    variables: dict[str, Any] = {}
    exec(LESSON_CODE, namespace, variables)
    return LessonResult(
        weights=build_bars(check_numbers(variables["weights"], "weights"), ROUTE_FEATURE_LABELS),
        agreement=build_percent_view(check_number(variables["share"], "share")),
        best_route=build_route_figure(
            build_route_card(ROOM, [validate_square(square) for square in variables["pick"]])
        ),
    )


def build_program_view(state: State) -> HomeworkProgramView:
    blocks = [_format_function(name, _get_current_code(state, name)) for name in EXERCISES]
    script = LazyString(lambda: "\n\n".join([str(PREAMBLE), *filter(None, blocks), _format_main()]))
    return HomeworkProgramView(script=script)


def _format_function(name: str, code: str) -> str:
    """Reduce an unedited starter, in any language, to its comments, so that the reference runs."""
    lines, exercise = code.strip("\n").splitlines(keepends=True), EXERCISES[name]
    comments = [line for line in lines if line.lstrip().startswith("#")]
    statements = "".join(line for line in lines if line not in comments)
    if statements.split() == (exercise.starter_head + exercise.starter_tail).split():
        lines = [comment.lstrip() for comment in comments]
    return "".join(lines).removesuffix("\n") + "\n" if lines else ""


def _format_main() -> str:
    prints = [f"print({str(label)!r}, {value})" for value, label in _OUTPUT_LABELS.items()]
    return "\n    ".join(['if __name__ == "__main__":', *LESSON_CODE.splitlines(), *prints]) + "\n"
