"""A deterministic finite-horizon Markov decision process with a reference policy."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from math import isfinite, log, sumprod
from random import Random
from typing import Any, NamedTuple

from rater.core.reward_model.bradley_terry import Features, Weights, softmax

type Trajectory = list[int]  # transition indices, from a start state to termination or the horizon
type Policy = Sequence[float]  # by transition index: its probability, given its source state
type TimeIndexedPolicy = Sequence[Policy]  # by step, as the best action depends on the steps left

TERMINAL_STATE = 0  # a state index


class Transition[State: Hashable, Label](NamedTuple):
    label: Label  # the task's name for the action
    next_state: State | None  # None terminates the trajectory
    features: Features  # summed along a trajectory; the reward is linear in them
    logit: float  # under the reference policy


class MDP[State: Hashable = Any, Label = Any]:
    """Enumerates and indexes all states and transitions reachable from the equiprobable `starts`.

    A trajectory is truncated after `horizon` steps, and then gains `truncation_features`.
    """

    def __init__(
        self,
        starts: Sequence[State],
        get_transitions: Callable[[State], Iterable[Transition[State, Label]]],
        horizon: int,
        truncation_features: Features,
    ) -> None:
        if not starts or horizon < 1:
            raise ValueError("an MDP needs a start state and a horizon of at least 1")
        self.horizon, self.truncation_features = horizon, truncation_features
        self.states: list[State] = list(dict.fromkeys(starts))  # by state index minus 1
        self.state_indices: dict[State | None, int] = {None: TERMINAL_STATE}
        self.state_indices |= {state: index for index, state in enumerate(self.states, start=1)}
        self.start_indices = [self.state_indices[state] for state in starts]
        self.outgoing = [range(0)]  # transition indices by state index; the terminal state has none
        self.transitions: list[Transition[State, Label]] = []
        self.reference_probs: list[float] = []
        for state in self.states:  # breadth-first search: `_add_transitions` appends new states
            self._add_transitions(state, list(get_transitions(state)))
        if not all(prob > 0 for prob in self.reference_probs):
            raise ValueError("every transition needs a positive reference probability")
        self.next_states = [self.state_indices[t.next_state] for t in self.transitions]
        self.reference_log_probs = [log(prob) for prob in self.reference_probs]
        self.reference_policy: TimeIndexedPolicy = [self.reference_probs] * horizon
        self.reachable_states = [sorted(set(self.start_indices))]  # by step
        while len(self.reachable_states) < horizon:
            states = self.reachable_states[-1]
            successors = {self.next_states[i] for state in states for i in self.outgoing[state]}
            self.reachable_states.append(sorted(successors - {TERMINAL_STATE}))

    def _add_transitions(self, state: State, transitions: list[Transition[State, Label]]) -> None:
        if not transitions:
            raise ValueError(f"state {state!r} has no transitions")
        for label, next_state, features, _ in transitions:
            if len(features) != len(self.truncation_features):
                raise ValueError(f"{label!r} needs {len(self.truncation_features)} features")
            if next_state is not None and next_state not in self.state_indices:
                self.state_indices[next_state] = len(self.state_indices)
                self.states.append(next_state)
        self.outgoing.append(range(len(self.transitions), len(self.transitions) + len(transitions)))
        self.transitions += transitions
        self.reference_probs += softmax([transition.logit for transition in transitions])

    def compute_rewards(self, weights: Weights) -> tuple[list[float], float]:
        """Return the reward of each transition, and the reward for truncation."""
        if len(weights) != (feature_count := len(self.truncation_features)):
            raise ValueError(f"this MDP needs {feature_count} weights, not {len(weights)}")
        if not all(map(isfinite, weights)):
            raise ValueError(f"weights must be finite, not {list(weights)}")
        rewards = [sumprod(weights, transition.features) for transition in self.transitions]
        return rewards, sumprod(weights, self.truncation_features)

    def get_labels(self, trajectory: Trajectory) -> list[Label]:
        return [self.transitions[index].label for index in trajectory]

    def sum_features(self, trajectory: Trajectory) -> tuple[float, ...]:
        features = [self.transitions[index].features for index in trajectory]
        if self.next_states[trajectory[-1]] != TERMINAL_STATE:
            features.append(self.truncation_features)
        return tuple(map(sum, zip(*features, strict=True)))

    def sample_trajectories(
        self, policy: TimeIndexedPolicy, count: int, rng: Random, start: State | None = None
    ) -> list[Trajectory]:
        """Sample from `start`, or cycle through all start states if it is None."""
        if start is not None and self.state_indices.get(start) not in self.start_indices:
            raise ValueError(f"{start!r} is not a start state")
        starts = self.start_indices if start is None else [self.state_indices[start]]
        return [self._sample_trajectory(policy, starts[i % len(starts)], rng) for i in range(count)]

    def _sample_trajectory(self, policy: TimeIndexedPolicy, state: int, rng: Random) -> Trajectory:
        trajectory = []
        for probs in policy:
            remainder = rng.random()  # inverse transform sampling
            for index in self.outgoing[state]:
                remainder -= probs[index]
                if remainder < 0:
                    break
            trajectory.append(index)
            state = self.next_states[index]
            if state == TERMINAL_STATE:
                break
        return trajectory
