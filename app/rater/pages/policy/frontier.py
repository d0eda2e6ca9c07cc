"""Best-of-n sampling, and the chart of each method against the reward-KL frontier."""

from collections.abc import Iterator
from random import Random
from typing import TypedDict

from rater.core.gridworld.rooms import Room
from rater.core.rl.best_of_n import (
    compute_reward_distributions,
    evaluate_best_of_n,
    sample_best_of_n,
)
from rater.core.rl.frontier import compute_frontier_bound
from rater.locales import lazy_gettext as _l
from rater.pages.common.route_views import RouteFigure, build_route_card, build_route_figure
from rater.pages.common.view_models import (
    ChartPoint,
    ChartView,
    NumberView,
    build_chart,
    build_number_view,
    build_series,
)
from rater.pages.policy.objective import get_objective
from rater.pages.policy.optimal_policy import SLIDER_BETAS, compute_optima, summarize_optimal_policy
from rater.pages.policy.training import advance_run
from rater.state.reducer import State

SAMPLE_COUNTS = [2**index for index in range(9)]
DEFAULT_SLIDER_INDEX = 4
METHOD_LABELS = {"ppo": _l("PPO"), "grpo": _l("GRPO"), "dpo": _l("DPO")}


class BestOfNSection(TypedDict):
    room: Room
    sample_count: int
    pick: RouteFigure
    reward: NumberView
    kl: NumberView


def compute_best_of_n_points(state: State) -> list[ChartPoint]:
    """Return (KL, reward) for each of `SAMPLE_COUNTS`, or [] until the job has finished."""
    mdp, weights, _ = get_objective(state)

    def generate_frames() -> Iterator[list[ChartPoint]]:
        for rewards in compute_reward_distributions(mdp, weights):
            yield [evaluate_best_of_n(rewards, n) for n in SAMPLE_COUNTS] if rewards else []

    return state.job_runner.advance_job(f"best-of-n {weights}", generate_frames).value


def build_best_of_n_view(state: State) -> BestOfNSection | None:
    if not (points := compute_best_of_n_points(state)):
        return None
    mdp, weights, _ = get_objective(state)
    index = round(state.get_number("tries", DEFAULT_SLIDER_INDEX, 0, len(SAMPLE_COUNTS) - 1))
    trajectory = sample_best_of_n(mdp, weights, SAMPLE_COUNTS[index], Random(1), mdp.states[0])
    kl, mean_reward = points[index]
    return BestOfNSection(
        room=mdp.room,
        sample_count=SAMPLE_COUNTS[index],
        pick=build_route_figure(build_route_card(mdp.room, mdp.get_route(trajectory))),
        reward=build_number_view(mean_reward, 1),
        kl=build_number_view(kl, 2),
    )


class FrontierSection(TypedDict):
    chart: ChartView


def build_frontier_view(state: State) -> FrontierSection:
    mdp, weights, _ = objective = get_objective(state)
    optima = compute_optima(state, mdp, weights)
    method_series = [
        build_series(label, advance_run(state, name, objective).checkpoint.curve, "trail")
        for name, label in METHOD_LABELS.items()
    ]
    best_of_n = compute_best_of_n_points(state) if state.is_checked("open-best-of-n") else []
    method_series.append(build_series(_l("Best-of-n"), best_of_n, "dots"))
    frontier = compute_frontier_bound(SLIDER_BETAS[: len(optima)], optima, weights)
    max_kl = max([kl for series in method_series for kl, _ in series["points"]], default=0)
    if len(optima) == len(SLIDER_BETAS) and max_kl > frontier[-1][0]:
        frontier.append((max_kl, frontier[-1][1]))  # flat beyond the optimum for beta = 0
    optimum = summarize_optimal_policy(*objective).evaluation
    marker = build_series(_l("Your leash"), [(optimum.kl, optimum.compute_reward(weights))], "mark")
    series = [build_series(_l("Best possible"), frontier), *method_series, marker]
    chart = build_chart(_l("Drift from the wobbly driver (KL)"), _l("Reward"), series)
    return FrontierSection(chart=chart)
