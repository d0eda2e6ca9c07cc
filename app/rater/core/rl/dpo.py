"""DPO (Rafailov et al., 2023): trains the policy on preference pairs, with no reward model.

    maximise   E[ log sigmoid(beta * log_ratio(chosen) - beta * log_ratio(rejected)) ]
    log_ratio  = log(policy(rollout) / reference(rollout))

Departures from the paper:
1. There is no fixed dataset: a simulated Bradley-Terry rater labels new pairs for every batch.
2. Each batch is one step of `TabularPolicy.apply_gradients`, with a learning rate that is divided
   by beta squared, because the curvature of the loss is proportional to that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from random import Random
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights, sigmoid
from rater.core.rl.mdp import MDP
from rater.core.rl.tabular_policy import (
    Gradients,
    Rollout,
    TabularPolicy,
    TrainingRun,
    get_lr_multiplier,
    sum_over_rollout,
)
from rater.core.rl.value_iteration import validate_beta

type PreferencePair = tuple[Rollout, Rollout]  # (chosen, rejected)


class DPOConfig(NamedTuple):
    batch_steps: int = 4000  # minimum number of actions sampled per batch
    learning_rate: float = 1.0
    on_policy: bool = False  # sample pairs from the current policy; the paper uses the reference


DEFAULT_CONFIG = DPOConfig()


def train_dpo(
    mdp: MDP, true_weights: Weights, beta: float, rng: Random, config: DPOConfig = DEFAULT_CONFIG
) -> TrainingRun:
    """Train on pairs labelled by a simulated rater with `true_weights`, yielding checkpoints."""
    validate_beta(beta)
    if beta == 0:
        raise ValueError("DPO needs beta > 0: at beta = 0, every policy has the same loss")
    policy = TabularPolicy(mdp)
    reference_probs = policy.probs
    rewards, truncation_reward = policy.compute_rewards(true_weights)

    def label_pair(a: Rollout, b: Rollout) -> PreferencePair:
        return_a = sum_over_rollout(a, rewards) + truncation_reward * policy.is_truncated(a)
        return_b = sum_over_rollout(b, rewards) + truncation_reward * policy.is_truncated(b)
        return (a, b) if rng.random() < sigmoid(return_a - return_b) else (b, a)

    def train_batch(progress: float) -> None:
        probs = policy.probs if config.on_policy else reference_probs
        groups = policy.sample_groups(probs, 2, config.batch_steps, rng)
        pairs = [label_pair(a, b) for a, b in groups]
        action_counts = Counter(chain(*chain(*pairs)))
        gradients = compute_dpo_gradients(pairs, policy.compute_log_ratios(action_counts), beta)
        learning_rate = config.learning_rate * get_lr_multiplier(progress) / beta / beta
        policy.apply_gradients(gradients, action_counts, learning_rate)

    return policy.run_training(train_batch)


def compute_dpo_gradients(
    pairs: Iterable[PreferencePair], log_ratios: Mapping[int, float], beta: float
) -> Gradients:
    """Return the objective's gradient, which is largest for misordered implicit rewards."""
    gradients: dict[int, float] = defaultdict(float)
    for chosen, rejected in pairs:
        chosen_reward = beta * sum_over_rollout(chosen, log_ratios)
        rejected_reward = beta * sum_over_rollout(rejected, log_ratios)
        gradient = beta * sigmoid(rejected_reward - chosen_reward)
        for action in chosen:
            gradients[action] += gradient
        for action in rejected:
            gradients[action] -= gradient
    return gradients
