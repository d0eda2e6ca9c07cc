"""Runs learner code: captures its output, limits its steps and locates its errors.

The limit counts steps, not seconds, so that a verdict does not depend on CPU speed. A step is a
Python function call or a jump, such as a loop iteration, including those inside library functions.

This guards against mistakes and is not a security boundary: learners run their own code in their
own browser. The page terminates the worker if code hangs without reaching the step limit.
"""

import os
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from io import StringIO
from types import CodeType
from typing import Any
from zipimport import ZipImportError, zipimporter

from rater.locales import LazyString, format_number, lazy_gettext as _l
from rater.pages.homework.exercises import PREAMBLE

LIBRARY_MODULE = "rater.pages.homework.library"
CALL_STEP_LIMIT = 2_000_000  # one test call, which trains on at most 10 comparisons
PROGRAM_STEP_LIMIT = 6_000_000  # top-level code or the whole lesson, which trains on 150
MAX_OUTPUT_LENGTH = 5_000
HEARTBEAT_STEPS = 50_000
HEARTBEAT_DEVICE = "/dev/rater-heartbeat"  # created by static/worker.js

_SHARED_PACKAGES = ("rater", "builtins", "sys", "math", "random", "json")  # used by other pages
_TOOL_ID = 4  # sys.monitoring does not reserve this id
_JUMP, _CALL = sys.monitoring.events.JUMP, sys.monitoring.events.PY_START


class LibraryFinder:
    """Imports modules that the frozen start-up omits, from a zip that is downloaded on demand."""

    download_error: ModuleNotFoundError | None = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_stdlib = name.partition(".")[0] in sys.stdlib_module_names
        should_search = is_stdlib or name.startswith("rater.core.") or LIBRARY_MODULE in sys.modules
        if name in sys.builtin_module_names or not should_search:
            return None
        try:
            directory = "/".join([import_module(LIBRARY_MODULE).ARCHIVE, *name.split(".")[:-1]])
            return zipimporter(directory).find_spec(name)
        except ModuleNotFoundError as error:
            self.download_error = error
            raise
        except ZipImportError:  # outside the browser there is no zip, and none is needed
            return None


def unload_stubs() -> None:
    """Unload the stubs of site/pyodide/stubs.py, so that learners import the real modules."""
    for name in sys.stdlib_module_names & sys.modules.keys():
        if hasattr(sys.modules[name], "IS_STUB"):
            del sys.modules[name]


class StepLimitExceeded(BaseException):
    """Not an Exception, so that `except Exception` in learner code does not catch it."""


def send_heartbeat() -> None:
    """Restart the page's timeout for this request. The device exists only in the browser."""
    with suppress(FileNotFoundError):
        descriptor = os.open(HEARTBEAT_DEVICE, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, b".")
        os.close(descriptor)


class StepCounter:
    """`step_count` accumulates across calls, so that many short calls also send heartbeats."""

    def __init__(self) -> None:
        self.step_count = 0

    def run_with_limit[T](self, function: Callable[[], T], step_limit: int) -> T:
        """Return `function()`. Every step beyond `step_limit` raises StepLimitExceeded."""
        step_count, last_step = self.step_count, self.step_count + step_limit

        def count_step(_code: CodeType, _offset: int, _destination: int = 0) -> None:
            nonlocal step_count
            step_count += 1
            if step_count > last_step:
                raise StepLimitExceeded(step_limit)
            if not step_count % HEARTBEAT_STEPS:
                send_heartbeat()

        sys.monitoring.use_tool_id(_TOOL_ID, "homework")
        for event in (_JUMP, _CALL):
            sys.monitoring.register_callback(_TOOL_ID, event, count_step)
        sys.monitoring.set_events(_TOOL_ID, _JUMP | _CALL)
        try:
            return function()
        finally:
            sys.monitoring.free_tool_id(_TOOL_ID)
            self.step_count = step_count


class LearnerCodeError(Exception):
    """Learner code raised an exception. `lines` holds the traceback to display."""

    def __init__(self, lines: list[LazyString | str]) -> None:
        self.lines = lines


class EndlessCodeError(LearnerCodeError):
    """The code exceeded its step limit, so no further test call should be made."""


class _CappedOutput(StringIO):
    def write(self, text: str) -> int:
        if (capacity := MAX_OUTPUT_LENGTH + 1 - self.tell()) > 0:
            super().write(text[:capacity])
        return len(text)

    def close(self) -> None:
        """Ignore the call, so that the output stays readable if learner code closes stdout."""


class Sandbox:
    """A namespace for learner code. Changes to shared modules are reverted after each call."""

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = {"__name__": "homework"}
        exec(str(PREAMBLE), self.namespace)
        self._sources: dict[str, list[str]] = {}
        self._output = _CappedOutput()
        self._step_counter = StepCounter()
        self._random_state = random.Random(0).getstate()  # for reproducible results
        self._shared_namespaces = [
            vars(module)
            for name, module in sys.modules.items()
            if module and name.partition(".")[0] in _SHARED_PACKAGES
        ]
        unload_stubs()

    def read_output(self) -> str:
        """Return the captured output, and clear it."""
        text, self._output = self._output.getvalue(), _CappedOutput()
        return text if len(text) <= MAX_OUTPUT_LENGTH else f"{text[:MAX_OUTPUT_LENGTH]}…\n"

    def load_function(self, name: str, code: str) -> None:
        """Run the code that should define the function `name`."""
        self.namespace.pop(name, None)
        self._sources[name] = code.split("\n")
        namespace = self.namespace
        self.run_guarded(lambda: exec(compile(code, name, "exec"), namespace), PROGRAM_STEP_LIMIT)

    def run_guarded[T](self, function: Callable[[], T], step_limit: int = CALL_STEP_LIMIT) -> T:
        """Return `function()`, which may call learner code, or raise LearnerCodeError."""
        finder = LibraryFinder()
        try:
            return self._run_isolated(function, finder, step_limit)
        except BaseException as error:
            raise self._convert_error(error) from None
        finally:
            if finder.download_error:  # even if learner code caught it, so that the page retries
                raise finder.download_error

    def _run_isolated[T](
        self, function: Callable[[], T], finder: LibraryFinder, step_limit: int
    ) -> T:
        saved_namespaces = [(namespace, namespace.copy()) for namespace in self._shared_namespaces]
        recursion_limit, random_state = sys.getrecursionlimit(), random.getstate()
        random.setstate(self._random_state)
        sys.meta_path = [finder, *sys.meta_path]
        sys.stdout = sys.stderr = self._output
        try:
            return self._step_counter.run_with_limit(function, step_limit)
        finally:
            for namespace, saved in saved_namespaces:  # this also restores sys, as modified above
                namespace.update(saved)
            sys.setrecursionlimit(recursion_limit)
            self._random_state = random.getstate()
            random.setstate(random_state)

    def _convert_error(self, error: BaseException) -> LearnerCodeError:
        locations: list[tuple[str, int | None]] = []
        traceback = error.__traceback__
        while traceback:
            locations.append((traceback.tb_frame.f_code.co_filename, traceback.tb_lineno))
            traceback = traceback.tb_next
        if isinstance(error, SyntaxError):
            locations.append((error.filename or "", error.lineno))
        lines = [
            _l("Line %(line)s of %(name)s: %(code)s", line=line, name=name, code=code.strip())
            for name, line in dict.fromkeys(locations)
            if name in self._sources and line
            for code in self._sources[name][line - 1 : line]
        ][-4:]
        if isinstance(error, StepLimitExceeded):
            reason = _l(
                "Stopped after %(count)s steps. Is there a loop that never ends?",
                count=format_number(error.args[0]),
            )
            return EndlessCodeError([*lines, reason])
        message = error.msg if isinstance(error, SyntaxError) else str(error)[:500]
        return LearnerCodeError([*lines, f"{type(error).__name__}: {message}"])
