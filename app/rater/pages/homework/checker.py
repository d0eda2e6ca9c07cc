"""Tests a learner's function against the reference, and shrinks and diagnoses a failing call."""

import marshal
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, TypedDict

import rater
from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.core.reward_model.bradley_terry import EPOCHS, LEARNING_RATE
from rater.locales import LazyString, format_list, join_sentences, lazy_gettext as _l
from rater.pages.homework.common_mistakes import FEATURE_MISTAKES, MISTAKES, Mistakes
from rater.pages.homework.sandbox import (
    PROGRAM_STEP_LIMIT,
    EndlessCodeError,
    LearnerCodeError,
    Sandbox,
)
from rater.pages.homework.test_inputs import Arguments, list_test_inputs, shrink_arguments
from rater.pages.homework.worked_examples import (
    WorkedExample,
    build_worked_example,
    format_value,
    name_routes,
)

_TOLERANCE = 1e-6


class Counterexample(WorkedExample):
    actual: str | None  # None if the learner's function raised an exception


class CheckReport(TypedDict):
    passed: bool
    cause: LazyString | None
    error: list[LazyString | str]
    example: Counterexample | None
    output: str  # printed while the code loaded, and then during one test call


class _TestCall(NamedTuple):
    arguments: Arguments
    expected: Any
    actual: Any
    passed: bool
    actual_text: str | None
    error: list[LazyString | str]
    output: str


def build_failure(
    cause: LazyString | None, error: list[LazyString | str], output: str
) -> CheckReport:
    return CheckReport(passed=False, cause=cause, error=error, example=None, output=output)


def check_function(name: str, sandbox: Sandbox) -> CheckReport:
    load_output = sandbox.read_output()
    if not callable(sandbox.namespace.get(name)):
        cause = _l("There is no function called %(name)s. Keep the def line as it was.", name=name)
        return build_failure(cause, [], load_output)
    try:
        calls = [_run_test(name, arguments, sandbox) for arguments in list_test_inputs(name)]
        first_failure = next((call for call in calls if not call.passed), None)
        call = _shrink_failure(name, first_failure, sandbox) if first_failure else calls[0]
    except EndlessCodeError as error:
        return build_failure(None, error.lines, load_output + sandbox.read_output())
    output = load_output + call.output
    if call.passed:
        return CheckReport(passed=True, cause=None, error=[], example=None, output=output)
    diagnose = partial(_diagnose_failure, name, call, [call.actual for call in calls])
    example = build_worked_example(name, call.arguments, call.expected)
    return CheckReport(
        passed=False,
        cause=None if call.error else sandbox.run_guarded(diagnose, PROGRAM_STEP_LIMIT),
        error=call.error,
        example=Counterexample(**example, actual=call.actual_text),
        output=output,
    )


def _run_test(name: str, arguments: Arguments, sandbox: Sandbox) -> _TestCall:
    expected = getattr(rater, name)(*arguments)

    def call_function() -> _TestCall:
        # Pass a deep copy, because learner code may mutate its arguments.
        actual = sandbox.namespace[name](*marshal.loads(marshal.dumps(arguments)))
        text, passed = (
            format_value(actual, name_routes(name, arguments)),
            _is_close(actual, expected),
        )
        return _TestCall(arguments, expected, actual, passed, text, [], sandbox.read_output())

    try:
        return sandbox.run_guarded(call_function)
    except EndlessCodeError:
        raise
    except LearnerCodeError as error:
        return _TestCall(arguments, expected, None, False, None, error.lines, sandbox.read_output())


def _shrink_failure(name: str, failure: _TestCall, sandbox: Sandbox) -> _TestCall:
    """Greedily shrink the arguments of `failure` for as long as the call still fails."""
    for arguments in shrink_arguments(name, failure.arguments):
        if not (call := _run_test(name, arguments, sandbox)).passed:
            return _shrink_failure(name, call, sandbox)
    return failure


def _diagnose_failure(name: str, failure: _TestCall, results: list[Any]) -> LazyString | None:
    """`results` holds the learner's result for each of `list_test_inputs(name)`."""
    if failure.actual is None:
        if name == "best_route":
            return _l(
                "It gives None. Rewards can be negative, so a best that starts at 0 may never be "
                "beaten. If it is not that, is a return missing?"
            )
        return _l("Your function returns nothing. Is a return missing?")
    if name == "route_features":
        return _diagnose_features(failure, results)
    if name == "train_reward_model" and len(failure.arguments) == 1:
        return _l(
            "It works when lr and epochs are given. Keep their defaults at %(lr)s and %(epochs)s.",
            lr=LEARNING_RATE,
            epochs=EPOCHS,
        )
    return _find_advice(name, MISTAKES[name], results)


def _diagnose_features(failure: _TestCall, results: list[Any]) -> LazyString:
    """Give advice on each feature that is wrong in `failure`, or name it if no mistake matches."""
    if not _is_feature_vector(failure.actual):
        return _l("Return three numbers: (length, near_wall, turns).")
    advice = {}
    for k, feature in enumerate(ROUTE_FEATURES):
        if not _is_close(failure.actual[k], failure.expected[k]):
            values = [result[k] if _is_feature_vector(result) else None for result in results]
            advice[feature] = _find_advice("route_features", FEATURE_MISTAKES[k], values)
    unexplained = [feature for feature, text in advice.items() if not text]
    fallback = _l("Look at how you count %(features)s.", features=format_list(unexplained))
    return join_sentences(*advice.values(), fallback if unexplained else None)


def _is_feature_vector(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == len(ROUTE_FEATURES)


def _find_advice(name: str, mistakes: Mistakes, results: list[Any]) -> LazyString | None:
    """Return the advice for the first mistake that reproduces all of `results`."""
    for faulty_function, advice in mistakes:
        if all(map(_is_close, results, starmap(faulty_function, list_test_inputs(name)))):
            return advice
    return None


def _is_close(actual: Any, expected: Any) -> bool:
    """Compare recursively, treating lists and tuples as equivalent."""
    if isinstance(expected, list | tuple):
        has_same_length = isinstance(actual, list | tuple) and len(actual) == len(expected)
        return has_same_length and all(map(_is_close, actual, expected))
    return hasattr(actual, "__float__") and bool(abs(float(actual) - expected) <= _TOLERANCE)
