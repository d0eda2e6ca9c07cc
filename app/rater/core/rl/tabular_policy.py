"""The softmax policy that PPO, GRPO and DPO train, with tables of logits in place of a network.

An action is the index of a (step, state, transition) triple, so the policy can represent any
`TimeIndexedPolicy`. Without autograd, each trainer computes the gradient of its objective with
respect to the actions' log-probabilities, and `apply_gradients` backpropagates it to the logits.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import log
from random import Random
from typing import Any, NamedTuple

from rater.core.reward_model.bradley_terry import Weights, softmax
from rater.core.rl.mdp import MDP, TERMINAL_STATE, Policy, TimeIndexedPolicy

type Rollout = list[int]  # a trajectory, as actions
type Gradients = Mapping[int, float]  # by action: d objective / d log policy(action)
type TrainingRun = Iterator[tuple[float, TimeIndexedPolicy]]  # (progress from 0 to 1, checkpoint)

CHECKPOINT_COUNT = 60  # yielded after the initial policy
BATCHES_PER_CHECKPOINT = 2
LR_DECAY_FRACTION = 0.2  # the learning rate decays linearly to 0 over this last part of a run
MAX_SLACK = 10  # slack (see `Logits`) is clamped to [-1, MAX_SLACK]
DAMPING = 4.0  # added to each logit's expected visit count in the update's denominator


class Logits(NamedTuple):
    """An action's logit is the sum of one entry per table. The shared tables let it generalise.

    Slack is the number of steps left minus the distance to the terminal state. Its table lets the
    policy learn once, for all states, to take a shortest path when the horizon is near.
    """

    transition: list[float]  # shared by all steps; initially the reference's log-probabilities
    slack: list[float]  # by (slack, whether the distance fails to decrease); shared by all states
    action: list[float]  # not shared


class ActionProbs(dict[int, float]):
    """The probability of each action under fixed logits, computed on first access."""

    def __init__(self, policy: TabularPolicy, logits: Logits) -> None:
        self.policy, self.logits = policy, logits

    def __missing__(self, action: int) -> float:
        actions = self.policy.action_sets[action]
        self.update(zip(actions, self.policy.compute_probs(self.logits, actions), strict=True))
        return self[action]


class PolicyCheckpoint(Sequence[Policy]):
    """Fixed logits as a `TimeIndexedPolicy`. It is lazy, because most checkpoints go unread."""

    def __init__(self, policy: TabularPolicy, logits: Logits) -> None:
        self.policy, self.logits = policy, logits

    @cached_property
    def _probs_by_step(self) -> list[Policy]:
        mdp, probs_by_step = self.policy.mdp, list[Policy]()
        for actions_by_state in self.policy.available_actions:
            probs = list(mdp.reference_probs)
            for state, actions in actions_by_state.items():
                start, stop = mdp.outgoing[state].start, mdp.outgoing[state].stop
                probs[start:stop] = self.policy.compute_probs(self.logits, actions)
            probs_by_step.append(probs)
        return probs_by_step

    def __getitem__(self, step: Any) -> Any:
        return self._probs_by_step[step]

    def __len__(self) -> int:
        return self.policy.mdp.horizon


class TabularPolicy:
    """Initially the reference. Updates replace `probs`, so a saved `probs` is the old policy."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.available_actions: list[dict[int, range]] = []  # by step and state
        self.transition_indices: list[int] = []  # by action
        self.slack_indices: list[int] = []  # by action
        self.action_sets: list[range] = []  # by action: all actions of the same step and state
        distances = _compute_distances_to_terminal(mdp)
        slack_keys: dict[tuple[int, bool], int] = {}
        for step, states in enumerate(mdp.reachable_states):
            self.available_actions.append({})
            for state in states:
                slack = max(-1, min(mdp.horizon - step - distances[state], MAX_SLACK))
                first_action = len(self.transition_indices)
                actions = range(first_action, first_action + len(mdp.outgoing[state]))
                self.available_actions[step][state] = actions
                for index in mdp.outgoing[state]:
                    key = slack, distances[mdp.next_states[index]] >= distances[state]
                    self.transition_indices.append(index)
                    self.slack_indices.append(slack_keys.setdefault(key, len(slack_keys)))
                    self.action_sets.append(actions)
        self.next_states = [mdp.next_states[index] for index in self.transition_indices]
        action_logits = [0.0] * len(self.transition_indices)
        logits = Logits(mdp.reference_log_probs, [0.0] * len(slack_keys), action_logits)
        self.probs = ActionProbs(self, logits)

    def compute_probs(self, logits: Logits, actions: range) -> list[float]:
        by_transition, by_slack, by_action = logits
        transitions, slacks = self.transition_indices, self.slack_indices
        return softmax(
            [by_transition[transitions[a]] + by_slack[slacks[a]] + by_action[a] for a in actions]
        )

    def run_training(self, train_batch: Callable[[float], None]) -> TrainingRun:
        """Call `train_batch(progress)` for every batch, and yield checkpoints."""
        yield 0.0, self.mdp.reference_policy
        for checkpoint in range(CHECKPOINT_COUNT):
            for batch in range(BATCHES_PER_CHECKPOINT):
                train_batch((checkpoint + batch / BATCHES_PER_CHECKPOINT) / CHECKPOINT_COUNT)
            yield (checkpoint + 1) / CHECKPOINT_COUNT, PolicyCheckpoint(self, self.probs.logits)

    def sample_groups(
        self, probs: ActionProbs, group_size: int, min_steps: int, rng: Random
    ) -> list[list[Rollout]]:
        """Sample groups of rollouts, each from one start state, until they total `min_steps`."""
        groups = []
        while min_steps > 0:
            start = rng.choice(self.mdp.start_indices)
            groups.append([self._sample_rollout(probs, start, rng) for _ in range(group_size)])
            min_steps -= sum(map(len, groups[-1]))
        return groups

    def _sample_rollout(self, probs: ActionProbs, state: int, rng: Random) -> Rollout:
        rollout, next_states, random = [], self.next_states, rng.random
        for actions_by_state in self.available_actions:
            remainder = random()  # inverse transform sampling
            for action in actions_by_state[state]:
                remainder -= probs[action]
                if remainder < 0:
                    break
            rollout.append(action)
            state = next_states[action]
            if state == TERMINAL_STATE:
                break
        return rollout

    def compute_rewards(self, weights: Weights) -> tuple[list[float], float]:
        """Return the reward of each action, and the reward for truncation."""
        rewards, truncation_reward = self.mdp.compute_rewards(weights)
        return [rewards[index] for index in self.transition_indices], truncation_reward

    def is_truncated(self, rollout: Rollout) -> bool:
        return self.next_states[rollout[-1]] != TERMINAL_STATE

    def compute_log_ratios(self, actions: Iterable[int]) -> dict[int, float]:
        """Return log(policy / reference) for each of `actions`. 1e-300 replaces an underflow."""
        probs, reference, indices = (
            self.probs,
            self.mdp.reference_log_probs,
            self.transition_indices,
        )
        return {a: log(probs[a] or 1e-300) - reference[indices[a]] for a in actions}

    def apply_gradients(
        self, gradients: Gradients, action_counts: Mapping[int, int], learning_rate: float
    ) -> None:
        """Take one step of gradient ascent, given how often the batch contains each action.

        Each logit's gradient is divided by its expected visit count, so that rare states learn as
        fast as common ones. This approximates the natural policy gradient (Kakade, 2001).
        """
        probs, transition_indices = self.probs, self.transition_indices
        slack_indices = self.slack_indices
        gradient_sums: dict[range, float] = defaultdict(float)
        state_visits: dict[range, int] = defaultdict(int)
        for action, gradient in gradients.items():
            gradient_sums[self.action_sets[action]] += gradient
            state_visits[self.action_sets[action]] += action_counts[action]
        transition_update = _SharedTableUpdate(probs.logits.transition)
        slack_update = _SharedTableUpdate(probs.logits.slack)
        action_logits = probs.logits.action.copy()
        for actions, gradient_sum in gradient_sums.items():
            visits = state_visits[actions]
            for action in actions:
                prob = probs[action]
                transition, slack = transition_indices[action], slack_indices[action]
                gradient = gradients.get(action, 0.0) - prob * gradient_sum  # through the softmax
                expected_visits = prob * visits
                transition_update.gradients[transition] += gradient
                transition_update.visits[transition] += expected_visits
                slack_update.gradients[slack] += gradient
                slack_update.visits[slack] += expected_visits
                action_logits[action] += learning_rate * gradient / (expected_visits + DAMPING)
        logits = Logits(
            transition_update.compute_logits(learning_rate),
            slack_update.compute_logits(learning_rate),
            action_logits,
        )
        self.probs = ActionProbs(self, logits)


def sum_over_rollout(rollout: Rollout, by_action: Mapping[int, float] | Sequence[float]) -> float:
    return sum(map(by_action.__getitem__, rollout))


def get_lr_multiplier(progress: float) -> float:
    return min(1.0, (1 - progress) / LR_DECAY_FRACTION)


class _SharedTableUpdate:
    """Accumulates gradients and expected visit counts for a table of shared logits."""

    def __init__(self, logits: list[float]) -> None:
        self.logits, self.gradients, self.visits = logits, [0.0] * len(logits), [0.0] * len(logits)

    def compute_logits(self, learning_rate: float) -> list[float]:
        rows = zip(self.logits, self.gradients, self.visits, strict=True)
        return [logit + learning_rate * grad / (visits + DAMPING) for logit, grad, visits in rows]


def _compute_distances_to_terminal(mdp: MDP) -> list[int]:
    """Return each state's minimum number of steps to terminate, or horizon + 1 if it cannot."""
    predecessors = defaultdict(list)
    for state, outgoing in enumerate(mdp.outgoing):
        for index in outgoing:
            predecessors[mdp.next_states[index]].append(state)
    distances, queue = {TERMINAL_STATE: 0}, deque([TERMINAL_STATE])
    while queue:
        state = queue.popleft()
        for predecessor in predecessors[state]:
            if predecessor not in distances:
                distances[predecessor] = distances[state] + 1
                queue.append(predecessor)
    return [distances.get(state, mdp.horizon + 1) for state in range(len(mdp.outgoing))]
