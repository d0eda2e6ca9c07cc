"""Dynamic programming: the optimal KL-regularised policy, and exact evaluation of any policy."""

from math import exp, inf, log, sumprod
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights
from rater.core.rl.mdp import MDP, TERMINAL_STATE, Policy, TimeIndexedPolicy

MIN_BETA = 1e-6  # replaces beta = 0, because rewards are divided by beta
MIN_STATE_PROB = 1e-18  # evaluation skips less probable states


class PolicyEvaluation(NamedTuple):
    features: list[float]  # expected totals per trajectory
    kl: float  # KL(policy || reference) over trajectories, in nats
    occupancy: list[float]  # expected number of uses of each transition per trajectory

    def compute_reward(self, weights: Weights) -> float:
        return sumprod(weights, self.features)


def validate_beta(beta: float) -> None:
    if not 0 <= beta < inf:
        raise ValueError(f"beta must be finite and non-negative, not {beta}")


def solve_optimal_policy(mdp: MDP, weights: Weights, beta: float) -> TimeIndexedPolicy:
    """Maximise E[reward] - beta * KL(policy || reference) by soft value iteration.

    A trajectory's probability is then proportional to reference * exp(reward / beta).
    """
    validate_beta(beta)
    beta = max(beta, MIN_BETA)
    rewards, truncation_reward = mdp.compute_rewards(weights)
    successors = [  # by state: (log reference + reward / beta, next state) of each transition
        [(mdp.reference_log_probs[i] + rewards[i] / beta, mdp.next_states[i]) for i in outgoing]
        for outgoing in mdp.outgoing
    ]
    values = [truncation_reward / beta] * len(mdp.outgoing)  # soft state values, divided by beta
    values[TERMINAL_STATE] = 0.0
    policy: list[Policy] = []
    for states in reversed(mdp.reachable_states):
        probs, next_values, values = list(mdp.reference_probs), values, values.copy()
        for state in states:
            q_values = [score + next_values[next_state] for score, next_state in successors[state]]
            # value = logsumexp(q_values) and probs = softmax(q_values), in one pass.
            max_q_value = max(q_values)
            exponentials = [exp(q_value - max_q_value) for q_value in q_values]
            total = sum(exponentials)
            values[state] = max_q_value + log(total)
            outgoing = mdp.outgoing[state]
            probs[outgoing.start : outgoing.stop] = [value / total for value in exponentials]
        policy.append(probs)
    return policy[::-1]


def evaluate_policy(mdp: MDP, policy: TimeIndexedPolicy) -> PolicyEvaluation:
    """Compute exact expectations by propagating the state distribution to the horizon."""
    next_states, reference_probs = mdp.next_states, mdp.reference_probs
    occupancy, kl = [0.0] * len(next_states), 0.0
    state_probs = [0.0] * len(mdp.outgoing)
    for start in mdp.start_indices:
        state_probs[start] += 1 / len(mdp.start_indices)
    for states, probs in zip(mdp.reachable_states, policy, strict=True):
        next_state_probs = [0.0] * len(state_probs)
        for state in states:
            if (state_prob := state_probs[state]) > MIN_STATE_PROB:
                for index in mdp.outgoing[state]:
                    if prob := probs[index]:
                        joint_prob = state_prob * prob
                        occupancy[index] += joint_prob
                        next_state_probs[next_states[index]] += joint_prob
                        kl += joint_prob * log(prob / reference_probs[index])
        state_probs = next_state_probs
    truncation_prob = sum(p for state, p in enumerate(state_probs) if state != TERMINAL_STATE)
    columns = zip(*(transition.features for transition in mdp.transitions), strict=True)
    features = [
        sumprod(occupancy, column) + truncation_prob * truncation_feature
        for column, truncation_feature in zip(columns, mdp.truncation_features, strict=True)
    ]
    return PolicyEvaluation(features, max(kl, 0.0), occupancy)
