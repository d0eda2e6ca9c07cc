"""GRPO (Shao et al., 2024): PPO with a group baseline in place of the critic, and KL in the loss.

    maximise   E[ min(ratio * advantage, clip(ratio, 1 - epsilon, 1 + epsilon) * advantage)
                  - beta * KL(policy || reference) ]
    ratio      = policy(action) / old_policy(action)
    advantage  = (the rollout's return - its group's mean) / its group's standard deviation
    KL         = E[ reference / policy - log(reference / policy) - 1 ]

An action is one step of a rollout, like a token: see tabular_policy.py. KL is subtracted after the
returns are normalised, so beta is in standard deviations of return; PPO's is in units of reward.

Departures from the paper:
1. The objective sums over a rollout's actions. The paper's mean down-weights long rollouts.
2. The KL estimator above is never evaluated or differentiated: see `compute_kl_gradients`.
3. Each reward includes an entropy bonus, -log old_policy(action), whose weight decays to 0.
4. Each epoch is one full-batch step of `TabularPolicy.apply_gradients`, smaller for a large beta.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from math import log, sumprod
from random import Random
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights, softmax
from rater.core.rl.clipped_objective import (
    ClippedObjective,
    PolicyGradientConfig,
    compute_mean_and_std,
)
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


class GRPOConfig(NamedTuple):
    base: PolicyGradientConfig = PolicyGradientConfig()  # the fields shared with PPO
    group_size: int = 16  # rollouts per start state: the paper's G
    kl_damping: float = 3  # the learning rate is divided by 1 + kl_damping * beta


DEFAULT_CONFIG = GRPOConfig()


def train_grpo(
    mdp: MDP, weights: Weights, beta: float, rng: Random, config: GRPOConfig = DEFAULT_CONFIG
) -> TrainingRun:
    """Train on the reward model `weights` with KL coefficient `beta`, yielding checkpoints."""
    validate_beta(beta)
    policy, base = TabularPolicy(mdp), config.base
    rewards, truncation_reward = policy.compute_rewards(weights)
    _, reward_std = compute_mean_and_std(rewards)

    def train_batch(progress: float) -> None:
        old_probs = policy.probs
        groups = policy.sample_groups(old_probs, config.group_size, base.batch_steps, rng)
        action_counts = Counter(chain(*chain(*groups)))
        entropy_coef = reward_std * base.get_entropy_coef(progress)
        shaped_rewards = {a: rewards[a] - entropy_coef * log(old_probs[a]) for a in action_counts}

        # Every action of a rollout gets that rollout's group-relative advantage.
        samples: list[tuple[int, float]] = []
        for group in groups:
            returns = [
                sum_over_rollout(rollout, shaped_rewards)
                + truncation_reward * policy.is_truncated(rollout)
                for rollout in group
            ]
            mean, std = compute_mean_and_std(returns)
            for rollout, rollout_return in zip(group, returns, strict=True):
                samples += zip(rollout, repeat((rollout_return - mean) / std))

        objective = ClippedObjective(samples, base.clip_epsilon)
        old_log_ratios = policy.compute_log_ratios(action_counts)
        learning_rate = base.learning_rate * get_lr_multiplier(progress)
        learning_rate /= 1 + config.kl_damping * beta
        for _ in range(base.epochs):
            gradients = objective.compute_gradients(policy.probs, old_probs)
            log_ratios = policy.compute_log_ratios(action_counts)
            kl_gradients = compute_kl_gradients(groups, log_ratios, old_log_ratios)
            for action, kl_gradient in kl_gradients.items():
                gradients[action] -= beta * kl_gradient
            policy.apply_gradients(gradients, action_counts, learning_rate)

    return policy.run_training(train_batch)


def compute_kl_gradients(
    groups: Sequence[Sequence[Rollout]],
    log_ratios: Mapping[int, float],
    old_log_ratios: Mapping[int, float],
) -> Gradients:
    """Estimate the gradient of KL(policy || reference), times the number of rollouts.

    It is E[ (log_ratio - mean log_ratio) * grad log policy(rollout) ], where log_ratio is the
    rollout's log(policy / reference): the sum of its actions' `log_ratios`. `old_log_ratios` holds
    log(old_policy / reference). Differentiating the paper's estimator with the samples held fixed
    would give the gradient of KL(reference || policy) instead.
    """
    gradients: dict[int, float] = defaultdict(float)
    for group in groups:
        totals = [sum_over_rollout(rollout, log_ratios) for rollout in group]
        old_totals = [sum_over_rollout(rollout, old_log_ratios) for rollout in group]
        # Self-normalised importance weights, because the old policy sampled the rollouts.
        importance = softmax([new - old for new, old in zip(totals, old_totals, strict=True)])
        baseline = sumprod(importance, totals)  # the group's mean log_ratio
        for rollout, log_ratio, weight in zip(group, totals, importance, strict=True):
            gradient = len(group) * weight * (log_ratio - baseline)
            for action in rollout:
                gradients[action] += gradient
    return gradients
