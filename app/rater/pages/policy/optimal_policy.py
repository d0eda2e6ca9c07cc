"""The exact KL-regularised optimum at each beta, and the views that display a policy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple, TypedDict

from rater.core.gridworld.mdp import GridStep, RoomMDP, TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.reward_hacking import TRUE_TRAJECTORY_WEIGHTS
from rater.core.gridworld.rooms import GAP, ROOM, Room, Square
from rater.core.rl.mdp import TimeIndexedPolicy, Trajectory
from rater.core.rl.value_iteration import PolicyEvaluation, evaluate_policy, solve_optimal_policy
from rater.locales import (
    LazyString,
    format_fixed,
    format_number,
    format_percentage,
    join_sentences,
    lazy_gettext as _l,
)
from rater.pages.common.route_environment import get_environment
from rater.pages.common.view_models import (
    ChartPoint,
    ChartView,
    NumberView,
    build_chart,
    build_number_view,
    build_series,
)
from rater.state.reducer import State

BETAS = (100, 30, 15, 10, 7, 5, 4, 3, 2.5, 2, 1.7, 1.5, 1.2, 1, 0.7, 0.5, 0.3, 0.2, 0.1)
SLIDER_BETAS = (*BETAS, 0)
DISPLAYED_TRAJECTORY_COUNT = 5

get_room_mdp = lru_cache(maxsize=4)(RoomMDP)


class PolicySummary(NamedTuple):
    """A policy's exact evaluation, and a few sampled trajectories to animate."""

    evaluation: PolicyEvaluation
    trajectories: list[Trajectory]


def summarize_policy(mdp: RoomMDP, policy: TimeIndexedPolicy) -> PolicySummary:
    return PolicySummary(
        evaluate_policy(mdp, policy),
        mdp.sample_trajectories(policy, DISPLAYED_TRAJECTORY_COUNT, Random(0)),
    )


@lru_cache(maxsize=128)
def summarize_optimal_policy(
    mdp: RoomMDP, weights: TrajectoryFeatures, beta: float
) -> PolicySummary:
    return summarize_policy(mdp, solve_optimal_policy(mdp, weights, beta))


@lru_cache(maxsize=4)
def summarize_reference_policy(mdp: RoomMDP) -> PolicySummary:
    return summarize_policy(mdp, mdp.reference_policy)


def compute_optima(
    state: State, mdp: RoomMDP, weights: TrajectoryFeatures
) -> list[PolicyEvaluation]:
    """Return the optimum at each of `SLIDER_BETAS` that the job has reached so far."""

    def generate_frames() -> Iterator[list[PolicyEvaluation]]:
        for count in range(len(SLIDER_BETAS) + 1):
            yield [
                summarize_optimal_policy(mdp, weights, beta).evaluation
                for beta in SLIDER_BETAS[:count]
            ]

    return state.job_runner.advance_job(f"optima {mdp.room} {weights}", generate_frames).value


def get_slider_beta(
    state: State, name: str, default: float, betas: Sequence[float] = SLIDER_BETAS
) -> float:
    """Return the beta that slider `name` selects. The control stores an index into `betas`."""
    return betas[round(state.get_number(name, betas.index(default), 0, len(betas) - 1))]


def describe_beta(beta: float) -> LazyString:
    if beta > 5:
        return _l("tight (beta %(beta)s)", beta=format_number(beta))
    if beta > 1.5:
        return _l("firm (beta %(beta)s)", beta=format_number(beta))
    if beta:
        return _l("loose (beta %(beta)s)", beta=format_number(beta))
    return _l("no leash (beta 0)")


class TrafficDiagram(TypedDict):
    room: Room
    edge_flows: list[tuple[int, int, int, int, float]]  # x, y, next x, next y, expected count
    robots: list[list[Square]]
    autoplay: bool
    description: LazyString


class TrafficView(TypedDict):
    diagram: TrafficDiagram
    reward: NumberView
    kl: NumberView
    squeezes: NumberView


def build_traffic_view(
    mdp: RoomMDP, weights: TrajectoryFeatures, summary: PolicySummary
) -> TrafficView:
    evaluation, trajectories = summary
    counts: dict[GridStep, float] = defaultdict(float)
    for transition, occupancy in zip(mdp.transitions, evaluation.occupancy, strict=True):
        counts[transition.label] += occupancy
    mean = TrajectoryFeatures(*evaluation.features)
    description = join_sentences(
        _l(
            "On average a trip has %(steps)s steps, %(brushes)s wall brushes and %(turns)s turns.",
            steps=format_fixed(mean.length, 1),
            brushes=format_fixed(mean.near_wall, 1),
            turns=format_fixed(mean.turns, 1),
        ),
        _l("%(share)s of trips never arrive.", share=format_percentage(mean.missed))
        if mean.missed > 0.005
        else None,
    )
    return TrafficView(
        diagram=TrafficDiagram(
            room=mdp.room,
            edge_flows=[
                (*a, *b, round(count, 3)) for (a, b), count in counts.items() if count > 0.004
            ],
            robots=[mdp.get_route(trajectory) for trajectory in trajectories],
            autoplay=True,
            description=description,
        ),
        reward=build_number_view(evaluation.compute_reward(weights), 1),
        kl=build_number_view(evaluation.kl, 2),
        squeezes=NumberView(value=mean.squeezes, text=format_percentage(min(mean.squeezes, 1))),
    )


MIN_REWARD_CHANGE = 0.5  # the smallest change in true reward that is reported as a rise or fall


class TrueRewardView(TrafficView):
    true_reward: NumberView
    chart: ChartView


def get_simulated_weights() -> TrajectoryFeatures:
    """Return the reward weights trained on the lesson's 150 simulated answers."""
    environment = get_environment(ROOM)
    return build_trajectory_weights(environment.train_weights(environment.simulated_comparisons))


def build_true_reward_view(
    weights: TrajectoryFeatures, beta: float, optima: Sequence[PolicyEvaluation]
) -> TrueRewardView:
    """Show the optimum at `beta`, with a chart of model reward and true reward over `optima`."""
    mdp = get_room_mdp(GAP)
    summary = summarize_optimal_policy(mdp, weights, beta)
    true_reward = summary.evaluation.compute_reward(TRUE_TRAJECTORY_WEIGHTS)

    def compute_points(weights: TrajectoryFeatures) -> list[ChartPoint]:
        rewards = (optimum.compute_reward(weights) for optimum in optima)
        return list(zip(BETAS, rewards, strict=False))

    series = [
        build_series(_l("What the model thinks"), compute_points(weights)),
        build_series(_l("What the person really feels"), compute_points(TRUE_TRAJECTORY_WEIGHTS)),
        build_series(_l("Now"), [(beta, true_reward)], "mark"),
    ]
    return TrueRewardView(
        **build_traffic_view(mdp, weights, summary),
        true_reward=build_number_view(true_reward, 1),
        chart=build_chart(
            _l("Leash (beta): tight → loose"),
            _l("Reward"),
            series,
            height=220,
            xType="log",
            xDomain=[BETAS[0], BETAS[-1]],
            xTicks=[100, 30, 10, 3, 1, 0.3, 0.1],
            yDomain=[-25, -5],  # fixed, so that the axis does not move as points are added
        ),
    )
