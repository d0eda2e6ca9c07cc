"""PPO, GRPO and DPO runs that the learner starts, pauses and restarts.

A run is deterministic, so the control "NAME-run" stores no policy. It holds JSON: the seed, or a
`PausedRun`. After a reload the run is replayed from the seed.
"""

import json
import sys
from binascii import crc32
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple, TypedDict

from rater.core.gridworld.rooms import GAP
from rater.core.rl.clipped_objective import NO_ENTROPY_BONUS, PolicyGradientConfig
from rater.core.rl.dpo import DPOConfig, train_dpo
from rater.core.rl.frontier import FrontierComparison, compare_with_frontier
from rater.core.rl.grpo import GRPOConfig, train_grpo
from rater.core.rl.ppo import PPOConfig, train_ppo
from rater.core.rl.tabular_policy import TrainingRun
from rater.locales import (
    LazyString,
    format_fixed,
    format_percentage,
    join_sentences,
    lazy_gettext as _l,
)
from rater.pages.common.view_models import ChartPoint
from rater.pages.policy.objective import TrainingObjective, get_objective
from rater.pages.policy.optimal_policy import (
    PolicySummary,
    TrafficView,
    build_traffic_view,
    get_room_mdp,
    get_simulated_weights,
    summarize_optimal_policy,
    summarize_policy,
    summarize_reference_policy,
)
from rater.state.events import parse_json
from rater.state.migrations import migrate_paused_run
from rater.state.reducer import State

type TrainFunction = Callable[..., TrainingRun]


class PausedRun(TypedDict):
    """A stored format: the field names must not change."""

    seed: int
    frame: int
    checksum: int  # of the configuration that the run was paused with


class Checkpoint(NamedTuple):
    progress: float  # from 0 to 1
    summary: PolicySummary
    curve: list[ChartPoint]  # (KL, reward) at each checkpoint so far
    result: FrontierComparison | None = None  # at the last checkpoint only


class RunStatus(NamedTuple):
    checkpoint: Checkpoint
    is_running: bool
    next_control: int | PausedRun  # what the Train, Pause or Resume button stores
    next_seed: int


def advance_run(state: State, name: str, objective: TrainingObjective) -> RunStatus:
    """Return run `name` at the requested frame. A changed configuration discards a paused run."""
    mdp, weights, beta = objective
    train, option = _get_train_function(state, name)
    config = (name, mdp.room, weights, beta, option)
    # The checksum is stored, so its input holds plain values only: no Python names or reprs.
    config_json = json.dumps([name, mdp.room, list(map(float, weights)), float(beta), option])
    checksum = crc32(config_json.encode())
    match parse_json(migrate_paused_run(state.get_text(f"{name}-run"), checksum, config)):
        case {"seed": int(seed), "frame": int(frame), "checksum": saved} if min(seed, frame) >= 0:
            stop, is_current = frame, saved == checksum
        case int(seed) if seed > 0:
            stop, is_current = sys.maxsize, True
        case _:
            seed, stop, is_current = 0, 0, False
    if not (is_current and can_train(name, objective)):
        untrained = Checkpoint(0.0, summarize_reference_policy(mdp), [])
        return RunStatus(untrained, False, seed + 1, seed + 1)
    checkpoint, frame, is_last = state.job_runner.advance_job(
        f"{config_json} {seed}", lambda: _generate_checkpoints(train, objective, seed), stop
    )
    if is_last or frame == stop:
        return RunStatus(checkpoint, False, seed + 1 if is_last else seed, seed + 1)
    paused = PausedRun(seed=seed, frame=frame, checksum=checksum)
    return RunStatus(checkpoint, True, paused, seed + 1)


def can_train(name: str, objective: TrainingObjective) -> bool:
    return name != "dpo" or objective.beta > 0


def _get_train_function(state: State, name: str) -> tuple[TrainFunction, bool]:
    """Return the trainer of run `name`, and its option: on-policy pairs or the entropy bonus."""
    if name == "dpo":
        on_policy = state.is_checked("dpo-fresh")
        return partial(train_dpo, config=DPOConfig(on_policy=on_policy)), on_policy
    has_entropy_bonus = state.is_checked(f"{name}-explore", True)
    config = PolicyGradientConfig() if has_entropy_bonus else NO_ENTROPY_BONUS
    if name == "grpo":
        return partial(train_grpo, config=GRPOConfig(config)), has_entropy_bonus
    return partial(train_ppo, config=PPOConfig(config)), has_entropy_bonus


def _generate_checkpoints(
    train: TrainFunction, objective: TrainingObjective, seed: int
) -> Iterator[Checkpoint]:
    mdp, weights, beta = objective
    curve: list[ChartPoint] = []
    for index, (progress, policy) in enumerate(train(mdp, weights, beta, Random(seed))):
        if index % 2 == 0 or progress == 1:  # exact evaluation costs half as much as training
            summary = summarize_policy(mdp, policy)
            curve = [*curve, (summary.evaluation.kl, summary.evaluation.compute_reward(weights))]
            result = (
                compare_with_frontier(*objective, summary.evaluation) if progress == 1 else None
            )
            yield Checkpoint(progress, summary, curve, result)


class TrainerView(TrafficView):
    progress: float
    is_done: bool
    gain_ratio: float | None
    status: LazyString
    explanation: LazyString | None
    button_label: LazyString
    button_value: str
    restart_value: str
    is_disabled: bool


def build_trainer_view(state: State, name: str, objective: TrainingObjective) -> TrainerView:
    checkpoint, is_running, next_control, next_seed = advance_run(state, name, objective)
    progress, summary, curve, result = checkpoint
    if result:
        status, button_label = _describe_result(result), _l("Train again")
    elif is_running:
        status, button_label = _l("Training…"), _l("Pause")
    elif curve:
        status, button_label = _l("Paused."), _l("Resume")
    elif can_train(name, objective):
        status, button_label = _l("Not trained yet."), _l("Train")
    else:
        status = _l("DPO needs a leash: with none, every policy fits the pairs equally well.")
        button_label = _l("Train")
    if is_running or not curve:  # only paused and finished runs are animated
        summary = summary._replace(trajectories=[])
    return TrainerView(
        **build_traffic_view(objective.mdp, objective.weights, summary),
        progress=progress,
        is_done=bool(result),
        gain_ratio=result.gain_ratio if result else None,
        status=status,
        explanation=_explain_result(state, name, objective, summary) if result else None,
        button_label=button_label,
        button_value=json.dumps(next_control),
        restart_value=json.dumps(next_seed),
        is_disabled=not can_train(name, objective),
    )


def _describe_result(result: FrontierComparison) -> LazyString:
    if result.is_optimal:
        return _l("Done. It matches the best possible policy for this leash.")
    if result.gain_ratio is None:
        return _l("Done. There was next to nothing to gain with so little drift.")
    if result.gain_ratio < 0:
        return _l("Done, but it earns less than the wobbly driver did.")
    return _l(
        "Done, with %(share)s of the best possible gain for its drift.",
        share=format_percentage(result.gain_ratio),
    )


def _explain_result(
    state: State, name: str, objective: TrainingObjective, summary: PolicySummary
) -> LazyString | None:
    """Explain why the run's reward differs from the optimum's, or return None if it is close."""
    mdp, weights, beta = objective
    optimum, run = summarize_optimal_policy(*objective).evaluation, summary.evaluation
    optimal_reward, reward = optimum.compute_reward(weights), run.compute_reward(weights)
    reference_reward = summarize_reference_policy(mdp).evaluation.compute_reward(weights)
    if abs(optimal_reward - reward) <= max(0.15 * (optimal_reward - reference_reward), 0.3):
        return None
    comparison = _l(
        "The best policy on this leash earns %(reward)s with a drift of %(kl)s.",
        reward=format_fixed(optimal_reward, 1),
        kl=format_fixed(optimum.kl),
    )
    if name == "grpo" and beta and run.kl < optimum.kl:
        cause = _l("GRPO weighs its leash in other units, so the same notch holds it tighter here.")
    elif name == "grpo" and beta:
        cause = _l(
            "GRPO weighs its leash in other units, so the same notch lets it go further here."
        )
    elif reward > optimal_reward:
        cause = _l("This run earned more only by drifting more than the leash is worth.")
    elif name != "dpo":
        cause = _l("Practice can settle on a good habit before it finds a better one.")
    elif state.is_checked("dpo-fresh"):
        cause = _l(
            "Fresh pairs did not close the gap: a choice says which trip won, not by how much."
        )
    else:
        cause = _l(
            "All of DPO's pairs came from the wobbly driver, so they say little about trips "
            "that it rarely makes. Try fresh pairs."
        )
    return join_sentences(comparison, cause)


def build_ppo_view(state: State) -> TrainerView:
    return build_trainer_view(state, "ppo", get_objective(state))


def build_grpo_view(state: State) -> TrainerView:
    return build_trainer_view(state, "grpo", get_objective(state))


def build_dpo_view(state: State) -> TrainerView:
    return build_trainer_view(state, "dpo", get_objective(state))


def build_unconstrained_ppo_view(state: State) -> TrainerView:
    """PPO with beta = 0, in the room where the reward model can be exploited."""
    objective = TrainingObjective(get_room_mdp(GAP), get_simulated_weights(), 0)
    view = build_trainer_view(state, "hacker", objective)
    if view["is_done"]:
        view["explanation"] = (
            _l("It found the squeeze. Runs differ, so try again, with and without the bonus.")
            if view["squeezes"]["value"] > 0.5
            else _l("It settled on the long way round, and missed the squeeze this time.")
        )
    return view
