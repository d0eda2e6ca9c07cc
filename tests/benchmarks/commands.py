"""Whole processes, with `rater fit` beside evalica's command line."""

import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from support.samples import LLMFAO, make_survey
from support.tables import load_dataset

from rater.tables.report import build_report

RATER_COMMAND = [sys.executable, "-P", "-m", "rater"]


def time_commands(*commands):
    def time_command(command):
        start = perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=env)
        return (perf_counter() - start) * 1000

    # The first run leaves bytecode for both sides, as an install would.
    with TemporaryDirectory() as bytecode_directory:
        env = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": bytecode_directory,
        }
        runs = [[time_command(command) for command in commands] for _ in range(6)][1:]
    return [*map(median, zip(*runs, strict=True)), None][:2]


def compare_with_evalica(path):
    evalica = [sys.executable, "-m", "evalica", "-i", path, "pairwise", "bradley-terry"]
    return time_commands([*RATER_COMMAND, "fit", path], evalica)


def measure_commands(*_):
    if LLMFAO.is_dir():
        yield "`rater fit`: LLMFAO", *compare_with_evalica(LLMFAO / "crowd-comparisons.csv"), "ms"
    with TemporaryDirectory() as directory:
        options, answers = Path(directory, "options.csv"), Path(directory, "answers.csv")
        for count in (10_000, 100_000):
            table, text, _ = make_survey(200, 20, count, seed=count)
            options.write_text(table)
            answers.write_text(text)
            yield (
                f"`rater fit`: {count:,} answers, 200 options",
                *compare_with_evalica(answers),
                "ms",
            )
            yield (
                f"`rater fit`: {count:,} answers, 20 features",
                *time_commands([*RATER_COMMAND, "fit", answers, "--options", options]),
                "ms",
            )
            tracemalloc.start()
            build_report(load_dataset(text.encode(), table.encode()))
            yield (
                f"`rater fit`: {count:,} answers, 20 features, peak heap",
                tracemalloc.get_traced_memory()[1] / 1e6,
                None,
                "MB",
            )
            tracemalloc.stop()
        for command in (["lesson"], ["policy"], ["build", "--out", Path(directory, "dist")]):
            yield f"`rater {command[0]}`", *time_commands([*RATER_COMMAND, *command]), "ms"
