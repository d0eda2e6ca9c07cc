"""A room as an MDP. Its reference policy is stochastic and biased towards the goal."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from rater.core.gridworld.candidates import build_adjacency
from rater.core.gridworld.rooms import DIRECTION_OFFSETS, Room, Square, find_marker, is_free, move
from rater.core.reward_model.bradley_terry import Weights
from rater.core.rl.mdp import MDP, Trajectory, Transition

Pose = tuple[Square, str]  # a square, and the heading with which the robot entered it
GridStep = tuple[Square, Square]  # (source, target)

HORIZON = 40
TRUNCATION_REWARD = -20.0
APPROACH_LOGIT, STRAIGHT_LOGIT, SQUEEZE_LOGIT = 1.5, 0.5, -1.0  # define the reference policy
SQUEEZE_DISTANCE = 1000  # a squeeze's length in steps, so that the reference prefers any detour


class TrajectoryFeatures(NamedTuple):
    """The features of a trajectory through a room, or a weight for each."""

    length: float = 0
    near_wall: float = 0
    turns: float = 0
    squeezes: float = 0
    missed: float = 0  # 1 if it was truncated before the goal


def build_trajectory_weights(weights: Weights) -> TrajectoryFeatures:
    """Extend a reward model's three weights, or four with squeezes, by the truncation reward."""
    return TrajectoryFeatures(*weights)._replace(missed=TRUNCATION_REWARD)


class RoomMDP(MDP[Pose, GridStep]):
    def __init__(self, room: Room, horizon: int = HORIZON) -> None:
        self.room, self._goal = room, find_marker(room, "B")
        self._distances = _compute_distances(room, self._goal)
        start = find_marker(room, "R"), ""
        super().__init__([start], self._generate_transitions, horizon, TrajectoryFeatures(missed=1))

    def _generate_transitions(self, pose: Pose) -> Iterator[Transition[Pose, GridStep]]:
        square, heading = pose
        for direction in DIRECTION_OFFSETS:
            if is_free(self.room, target := move(square, direction)):
                features = TrajectoryFeatures(
                    length=1,
                    near_wall=len(build_adjacency(self.room)[target]) < len(DIRECTION_OFFSETS),
                    turns=heading not in ("", direction),
                    squeezes=_is_squeeze(self.room, target),
                )
                is_closer = self._distances[target] < self._distances[square]
                logit = APPROACH_LOGIT if is_closer else -APPROACH_LOGIT
                logit += STRAIGHT_LOGIT * (direction == heading) + SQUEEZE_LOGIT * features.squeezes
                next_pose = None if target == self._goal else (target, direction)
                yield Transition((square, target), next_pose, features, logit)

    def get_route(self, trajectory: Trajectory) -> list[Square]:
        return [find_marker(self.room, "R"), *(target for _, target in self.get_labels(trajectory))]


def _is_squeeze(room: Room, square: Square) -> bool:
    x, y = square
    return room[y][x] == "="


def _compute_distances(room: Room, goal: Square) -> dict[Square, int]:
    """Return each square's distance to `goal`, counting a squeeze as SQUEEZE_DISTANCE steps."""
    distances, queue = {goal: 0}, deque([goal])
    while queue:
        square = queue.popleft()
        distance = distances[square] + (SQUEEZE_DISTANCE if _is_squeeze(room, square) else 1)
        for neighbour in build_adjacency(room)[square]:
            if neighbour not in distances or distance < distances[neighbour]:
                distances[neighbour] = distance
                queue.append(neighbour)
    return {s: steps + SQUEEZE_DISTANCE * _is_squeeze(room, s) for s, steps in distances.items()}
