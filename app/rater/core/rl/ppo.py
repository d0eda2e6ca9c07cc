"""PPO (Schulman et al., 2017), with the KL penalty in the reward as in Ouyang et al. (2022).

    maximise   E[ min(ratio * advantage, clip(ratio, 1 - epsilon, 1 + epsilon) * advantage) ]
    ratio      = policy(action) / old_policy(action)
    advantage  = GAE (Schulman et al., 2016), undiscounted, of the shaped rewards
    shaped     = reward - beta * log(old_policy(action) / reference(action))

Departures from the papers:
1. The critic is a table that is updated online, so there is no value loss.
2. The entropy bonus is part of the shaped reward, not of the loss, and decays to 0.
3. Advantages are divided by std + beta, so that a large beta takes small steps.
4. Each epoch is one full-batch step of `TabularPolicy.apply_gradients`, not minibatch Adam.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from math import log
from random import Random
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights
from rater.core.rl.clipped_objective import (
    ClippedObjective,
    PolicyGradientConfig,
    compute_mean_and_std,
)
from rater.core.rl.mdp import MDP
from rater.core.rl.tabular_policy import Rollout, TabularPolicy, TrainingRun, get_lr_multiplier
from rater.core.rl.value_iteration import validate_beta


class PPOConfig(NamedTuple):
    base: PolicyGradientConfig = PolicyGradientConfig()  # the fields shared with GRPO
    gae_lambda: float = 0.7  # 1 uses the sampled return; 0 bootstraps after one step
    critic_learning_rate: float = 0.5  # the fraction of its error that each visit corrects


DEFAULT_CONFIG = PPOConfig()


def train_ppo(
    mdp: MDP, weights: Weights, beta: float, rng: Random, config: PPOConfig = DEFAULT_CONFIG
) -> TrainingRun:
    """Train on the reward model `weights` with KL coefficient `beta`, yielding checkpoints."""
    validate_beta(beta)
    policy, base = TabularPolicy(mdp), config.base
    rewards, truncation_reward = policy.compute_rewards(weights)
    _, reward_std = compute_mean_and_std(rewards)
    critic = Critic(policy, truncation_reward, config)

    def train_batch(progress: float) -> None:
        old_probs = policy.probs
        rollouts = list(chain(*policy.sample_groups(old_probs, 1, base.batch_steps, rng)))
        action_counts = Counter(chain(*rollouts))
        entropy_coef = reward_std * base.get_entropy_coef(progress)
        shaped_rewards = {
            action: rewards[action] - beta * log_ratio - entropy_coef * log(old_probs[action])
            for action, log_ratio in policy.compute_log_ratios(action_counts).items()
        }
        samples = list(chain(*[critic.estimate_advantages(r, shaped_rewards) for r in rollouts]))
        mean, std = compute_mean_and_std([advantage for _, advantage in samples])
        normalized = ((action, (advantage - mean) / (std + beta)) for action, advantage in samples)
        objective = ClippedObjective(normalized, base.clip_epsilon)
        learning_rate = base.learning_rate * get_lr_multiplier(progress)
        for _ in range(base.epochs):
            gradients = objective.compute_gradients(policy.probs, old_probs)
            policy.apply_gradients(gradients, action_counts, learning_rate)

    return policy.run_training(train_batch)


class Critic:
    """A tabular value function: the expected return from each (step, state)."""

    def __init__(self, policy: TabularPolicy, truncation_reward: float, config: PPOConfig) -> None:
        self.policy, self.truncation_reward, self.config = policy, truncation_reward, config
        self.values: dict[range, float] = {}  # keyed by the action set of the (step, state)

    def estimate_advantages(
        self, rollout: Rollout, rewards: Mapping[int, float]
    ) -> Iterator[tuple[int, float]]:
        """Yield (action, lambda-return minus value), last action first, and update the values."""
        action_sets, values = self.policy.action_sets, self.values
        gae_lambda, learning_rate = self.config.gae_lambda, self.config.critic_learning_rate
        lambda_return = self.truncation_reward if self.policy.is_truncated(rollout) else 0.0
        for action in reversed(rollout):
            lambda_return += rewards[action]
            value = values.get(action_sets[action], lambda_return)
            advantage = lambda_return - value
            values[action_sets[action]] = value = value + learning_rate * advantage
            lambda_return = gae_lambda * lambda_return + (1 - gae_lambda) * value
            yield action, advantage
