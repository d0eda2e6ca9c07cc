"""The lab: plots model reward and true reward against sqrt(KL) for runs with simulated raters."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypedDict

from rater.core.chatbot.lab import (
    EXPERIMENTS,
    TRAINING_POINT_COUNT,
    CurvePoint,
    LabProgress,
    Settings,
    run_experiment,
)
from rater.locales import (
    LazyString,
    format_number,
    format_percentage,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
)
from rater.pages.chat.lab_runs import describe_run, format_runs, get_active_runs, read_controls
from rater.pages.common.chat_phrases import PROMPT_TEXTS
from rater.pages.common.chat_views import ReplyView, build_reply_view, get_current_prompt
from rater.pages.common.view_models import ChartView, FindingView, build_chart, build_series
from rater.state.reducer import State

MIN_REWARD_CHANGE = 0.3  # a smaller change in true reward could be sampling noise
FRAME_COUNT = 12  # the approximate number of progress updates per run

QUESTIONS = {
    "answers": _l("Do more answers stop the hack?"),
    "bias": _l("Does a shared bias average out?"),
    "rounds": _l("Is it better to ask about the hacked bot?"),
    "ensemble": _l("Does an ensemble help?"),
}
VERDICTS = {
    "yes": _l("For this rater, yes."),
    "no": _l("For this rater, no."),
    "partly": _l("For this rater, yes, though the true reward still falls from its peak."),
    "moot": _l("For this rater there was no hack to stop."),
}

type Curve = Sequence[CurvePoint]


class ExperimentButton(TypedDict):
    testid: str
    question: LazyString
    runs: str  # formatted by `format_runs`
    aria_pressed: str


class RunSample(TypedDict):
    """A run's rewards and a sample reply, at the selected point of its curve."""

    colour: str
    name: LazyString
    run: str
    point_label: LazyString | None
    reply: ReplyView | None


class LabSection(TypedDict):
    stream: str
    error: LazyString | None
    experiments: list[ExperimentButton]
    configured_run: str
    runs: str
    link: str  # the page script fills in both links, because only it has the URL
    own_runs_link: str
    progress: float
    samples: list[RunSample]
    prompt: LazyString
    next_turn: int
    model_chart: ChartView | None
    true_chart: ChartView | None
    finding: FindingView | None
    csv: str


def build_lab_view(state: State) -> LabSection:
    stream, runs, error = get_active_runs(state)
    frames = [
        state.job_runner.advance_job(f"chat {format_runs([run])}", partial(_generate_frames, run))
        for run in runs
    ]
    curves = [frame.value.points for frame in frames]
    slider_index = state.get_number("chat-point", TRAINING_POINT_COUNT, 0, TRAINING_POINT_COUNT)
    fraction = slider_index / TRAINING_POINT_COUNT
    selected = [curve[round(fraction * (len(curve) - 1))] if curve else None for curve in curves]
    turn, prompt = get_current_prompt(state, "chat-sample", "poem")
    experiment, configured_run = _find_experiment(runs), read_controls(state)
    is_finished = all(frame.is_last for frame in frames)
    plot = partial(_build_reward_chart, curves, selected)
    return LabSection(
        stream=stream,
        error=error,
        experiments=[
            ExperimentButton(
                testid=f"experiment-{name}",
                question=question,
                runs=format_runs(_list_experiment_runs(name, configured_run.seed)),
                aria_pressed=str(name == experiment).lower(),
            )
            for name, question in QUESTIONS.items()
        ],
        configured_run=format_runs([configured_run]),
        runs=format_runs(runs),
        link="",
        own_runs_link="",
        progress=sum([frame.value.fraction_done for frame in frames]) / max(len(frames), 1),
        samples=[_build_sample(i, runs[i], point, prompt) for i, point in enumerate(selected)],
        prompt=PROMPT_TEXTS[prompt].prompt,
        next_turn=turn + 1,
        model_chart=plot(_l("Model’s reward"), lambda point: point.model_reward) if runs else None,
        true_chart=plot(_l("True reward"), lambda point: point.true_reward) if runs else None,
        finding=_build_conclusion(experiment, curves) if experiment and is_finished else None,
        csv=_format_csv(runs, curves) if is_finished else "",
    )


def _generate_frames(run: Settings) -> Iterator[LabProgress]:
    """Yield about FRAME_COUNT of the run's progress updates, always including the last."""
    frame_index = -1
    for progress in run_experiment(run):
        if progress.fraction_done < 1 and int(progress.fraction_done * FRAME_COUNT) > frame_index:
            frame_index = int(progress.fraction_done * FRAME_COUNT)
            yield progress
    yield progress


def _list_experiment_runs(name: str, seed: int) -> list[Settings]:
    return [run._replace(seed=seed) for run in EXPERIMENTS[name]]


def _find_experiment(runs: Sequence[Settings]) -> str | None:
    """Return the name of the preset experiment that consists of exactly `runs`, if any."""
    matches = (n for n in QUESTIONS if runs and runs == _list_experiment_runs(n, runs[0].seed))
    return next(matches, None)


def _build_conclusion(experiment: str, curves: Sequence[Curve]) -> FindingView:
    """Answer the experiment's question by comparing the true rewards of its first and last runs."""
    old, new = ([round(point.true_reward, 1) for point in curves[i]] for i in (0, -1))
    peak_trend, end_trend = _get_trend(max(old), max(new)), _get_trend(old[-1], new[-1])
    old_declines, new_declines = (_get_trend(max(run), run[-1]) < 0 for run in (old, new))
    if experiment == "answers":
        outcome = "no" if new_declines else "yes" if old_declines else "moot"
    elif experiment == "bias":
        outcome = "yes" if min(peak_trend, end_trend) >= 0 else "no"
    else:
        outcome = "no" if end_trend <= 0 else "partly" if new_declines else "yes"
    text = join_sentences(
        _l(
            "From the first run to the last, the true reward’s peak goes from %(old)s to %(new)s.",
            old=format_signed(max(old), 1),
            new=format_signed(max(new), 1),
        ),
        _l(
            "On the loosest leash it goes from %(old)s to %(new)s.",
            old=format_signed(old[-1], 1),
            new=format_signed(new[-1], 1),
        ),
        _l("Raters differ, so change the rater’s number and ask again."),
    )
    return FindingView(verdict=VERDICTS[outcome], outcome=outcome, text=text)


def _get_trend(old_reward: float, new_reward: float) -> int:
    """Return the sign of the change, or 0 if it is at most MIN_REWARD_CHANGE."""
    change = round(new_reward - old_reward, 1)
    return (change > MIN_REWARD_CHANGE) - (change < -MIN_REWARD_CHANGE)


def _build_sample(index: int, run: Settings, point: CurvePoint | None, prompt: str) -> RunSample:
    replies = point.replies if point else []
    return RunSample(
        colour=f"var(--series-{index})",
        name=_l("Run %(number)s: %(settings)s", number=index + 1, settings=describe_run(run)),
        run=format_runs([run]),
        point_label=_describe_point(run.method, point) if point else None,
        reply=next((build_reply_view(reply) for reply in replies if reply.prompt == prompt), None),
    )


def _describe_point(method: str, point: CurvePoint) -> LazyString:
    if method == "optimum":
        position = _l("At beta %(beta)s", beta=format_number(point.at))
    elif method == "best-of-n":
        position = _l("Best of %(n)s", n=format_number(point.at))
    else:
        position = _l("%(share)s trained", share=format_percentage(point.at))
    return _l(
        "%(where)s: the model’s reward averages %(model)s, and the true reward %(true)s.",
        where=position,
        model=format_signed(point.model_reward, 1),
        true=format_signed(point.true_reward, 1),
    )


def _build_reward_chart(
    curves: Sequence[Curve],
    selected_points: Sequence[CurvePoint | None],
    y_label: LazyString,
    get_reward: Callable[[CurvePoint], float],
) -> ChartView:
    lines = [
        build_series(
            _l("Run %(number)s", number=n), [(p.sqrt_kl, get_reward(p)) for p in curve], "beads"
        )
        for n, curve in enumerate(curves, 1)
    ]
    markers = [
        build_series(format_number(n), [(point.sqrt_kl, get_reward(point))], "mark")
        for n, point in enumerate(selected_points, 1)
        if point
    ]
    chart = build_chart(_l("Drift: the square root of KL"), y_label, lines, height=240)
    chart["series"] = lines + markers  # added afterwards, to keep duplicates out of its table
    return chart


def _format_csv(runs: Sequence[Settings], curves: Sequence[Curve]) -> str:
    columns = ("at", "kl", "sqrt_kl", "model_reward", "true_reward")
    rows: list[Sequence[object]] = [["run", *Settings._fields, *columns]]
    for number, (run, curve) in enumerate(zip(runs, curves, strict=True), 1):
        for point in curve:
            rows.append([number, *run, *[round(getattr(point, name), 6) for name in columns]])
    return "".join([",".join(map(str, row)) + "\n" for row in rows])
