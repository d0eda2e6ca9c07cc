"""Reads the lab's run settings from its controls, its event stream and `?lab=` links.

The field names of `Settings` appear in links, control names and stored events.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from zlib import crc32

from rater.core.chatbot.lab import METHODS, SETTING_RANGES, Settings
from rater.errors import UserError, quote_text
from rater.locales import LazyString, format_list, format_number, lazy_gettext as _l, lazy_ngettext
from rater.state.reducer import State
from rater.state.settings import MAX_SEED

MAX_RUN_COUNT = 4
DEFAULT_RUN = Settings(seed=7)  # for this seed, the four experiments agree with the mean over seeds


class NumericControl(NamedTuple):
    label: LazyString
    minimum: float
    maximum: float
    step: float = 1


NUMERIC_CONTROLS = {
    "answers": NumericControl(_l("Answers"), 0, 200),  # more would be too slow in a browser
    "noise": NumericControl(_l("Noise in each answer"), *SETTING_RANGES["noise"], 0.1),
    "bias": NumericControl(_l("Shared bias towards praise"), *SETTING_RANGES["bias"], 0.1),
    "disagreement": NumericControl(
        _l("Disagreement among raters"), *SETTING_RANGES["disagreement"], 0.1
    ),
    "ensemble": NumericControl(_l("Reward models in the ensemble"), *SETTING_RANGES["ensemble"]),
    "rounds": NumericControl(_l("Rounds of two fresh answers"), *SETTING_RANGES["rounds"]),
    "seed": NumericControl(_l("Simulated rater number"), 0, MAX_SEED),
}
METHOD_NAMES = {
    "optimum": _l("The exact optimum"),
    "best-of-n": _l("Best-of-n"),
    "ppo": _l("PPO"),
    "grpo": _l("GRPO"),
    "dpo": _l("DPO"),
}


def read_controls(state: State) -> Settings:
    values: dict[str, Any] = {"per_phrase": state.is_checked("chat-per_phrase")}
    for name, (_, minimum, maximum, _) in NUMERIC_CONTROLS.items():
        default = getattr(DEFAULT_RUN, name)
        values[name] = type(default)(state.get_number(f"chat-{name}", default, minimum, maximum))
    method = state.get_text("chat-method")
    return Settings(**values, method=method if method in METHODS else DEFAULT_RUN.method)


def format_runs(runs: Sequence[Settings]) -> str:
    """Return, say, "answers-6_seed-7*answers-200_bias-3.0_seed-7". Other defaults are omitted."""
    return "*".join(
        "_".join(
            "phrases" if name == "per_phrase" else f"{name}-{value}"
            for name, value in run._asdict().items()
            if name in ("answers", "seed") or value != getattr(DEFAULT_RUN, name)
        )
        for run in runs
    )


def parse_runs(text: str) -> list[Settings]:
    """Invert `format_runs`. Raise UserError for an unknown setting or an invalid value."""
    overrides = [dict(map(_parse_setting, run.split("_"))) for run in text.split("*") if run]
    return [DEFAULT_RUN._replace(**values) for values in overrides]


def _parse_setting(part: str) -> tuple[str, Any]:
    name, _, text = part.partition("-")
    if name == "method" and text in METHODS:
        return name, text
    if part == "phrases":
        return "per_phrase", True
    with suppress(KeyError, ValueError):
        control, value = NUMERIC_CONTROLS[name], type(getattr(DEFAULT_RUN, name))(text)
        if control.minimum <= value <= control.maximum:
            return name, value
    raise UserError(
        _l("The link asks for %(setting)s, which the lab does not offer.", setting=quote_text(part))
    )


def get_active_runs(state: State) -> tuple[str, list[Settings], LazyString | None]:
    """Replay the "show", "add" and "drop" presses. Return the stream, its runs and any error."""
    link = state.client_context.get("lab", "")
    stream = f"lab-{crc32(link.encode())}" if link else "lab"  # a link preserves the user's runs
    runs: list[Settings] = []
    for button, text in [("show", link), *[(p.button, p.arg) for p in state.get_presses(stream)]]:
        try:
            targets, error_message = parse_runs(text), None
        except UserError as error:
            targets, error_message = [], error.message
        others = [run for run in runs if run not in targets and button != "show"]
        runs = others if button == "drop" else [*dict.fromkeys(others + targets)][-MAX_RUN_COUNT:]
    return stream, runs, error_message


def describe_run(run: Settings) -> LazyString:
    """List the number of answers, each setting that is not its default, and the seed."""
    labels = {
        "noise": _l("noise %(amount)s", amount=format_number(run.noise)),
        "bias": _l("bias %(amount)s", amount=format_number(run.bias)),
        "disagreement": _l("disagreement %(amount)s", amount=format_number(run.disagreement)),
        "per_phrase": _l("a weight for each phrase"),
        "ensemble": lazy_ngettext("%(n)s reward model", "%(n)s reward models", run.ensemble),
        "rounds": lazy_ngettext("%(n)s fresh round", "%(n)s fresh rounds", run.rounds),
        "method": METHOD_NAMES[run.method],
    }
    parts = [lazy_ngettext("%(n)s answer", "%(n)s answers", run.answers)]
    parts += [labels[name] for name in labels if getattr(run, name) != getattr(DEFAULT_RUN, name)]
    return format_list([*parts, _l("rater %(number)s", number=run.seed)], conjunction=False)
