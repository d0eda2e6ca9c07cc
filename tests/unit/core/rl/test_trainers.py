"""PPO, GRPO and DPO: gradients against finite differences of the objectives, and convergence."""

import math
from collections import Counter
from functools import partial
from itertools import chain
from random import Random

import pytest
from support.toy_mdp import ToyProblem, evaluate_optimum, train_and_evaluate

from rater.core.rl.clipped_objective import NO_ENTROPY_BONUS, ClippedObjective
from rater.core.rl.dpo import DPOConfig, compute_dpo_gradients, train_dpo
from rater.core.rl.frontier import compare_with_frontier
from rater.core.rl.grpo import GRPOConfig, compute_kl_gradients, train_grpo
from rater.core.rl.mdp import MDP, Transition
from rater.core.rl.ppo import Critic, PPOConfig, train_ppo
from rater.core.rl.tabular_policy import CHECKPOINT_COUNT, ActionProbs, Logits, TabularPolicy


class OffPolicyBatch:
    """Rollouts sampled from the reference, and a policy whose logits were then perturbed."""

    def __init__(self, seed):
        self.rng = rng = Random(seed)
        self.policy = policy = TabularPolicy(ToyProblem(seed).mdp)
        self.old_probs = policy.probs
        self.groups = policy.sample_groups(self.old_probs, 6, 100, rng)
        self.rollouts = list(chain(*self.groups))
        self.action_counts = Counter(chain(*self.rollouts))
        self.old_log_ratios = policy.compute_log_ratios(self.action_counts)
        logits = Logits(*([x + rng.gauss(0, 0.3) for x in table] for table in policy.probs.logits))
        policy.probs = ActionProbs(policy, logits)
        self.log_ratios = policy.compute_log_ratios(self.action_counts)

    def compute_ratio(self, probs, rollout):
        return math.prod(probs[action] / self.old_probs[action] for action in rollout)

    def approximate_gradients(self, objective):
        """Return central differences of `objective` by each action's log-probability."""
        probs, actions = self.policy.probs, self.action_counts

        def evaluate_shift(action, shift):
            return objective({a: probs[a] * math.exp(shift * (a == action)) for a in actions})

        gradients = {
            a: (evaluate_shift(a, 1e-6) - evaluate_shift(a, -1e-6)) / 2e-6 for a in actions
        }
        return pytest.approx(gradients, abs=1e-5)


@pytest.fixture(params=range(3))
def batch(request):
    return OffPolicyBatch(request.param)


def test_clipped_objective_gradient(batch):
    samples = [(action, batch.rng.gauss(0, 1)) for action in chain(*batch.rollouts)]

    def compute_surrogate(probs):
        ratios = [(probs[action] / batch.old_probs[action], a) for action, a in samples]
        return sum(min(r * a, min(max(r, 0.8), 1.2) * a) for r, a in ratios)

    objective = ClippedObjective(samples, PPOConfig().base.clip_epsilon)
    gradients = objective.compute_gradients(batch.policy.probs, batch.old_probs)
    assert gradients == batch.approximate_gradients(compute_surrogate)


def test_grpo_kl_gradient(batch):
    def estimate_kl(probs):
        """Apply the paper's estimator, with each group's ratios normalised to a mean of 1."""
        total = 0
        for group in batch.groups:
            ratios = [batch.compute_ratio(probs, rollout) for rollout in group]
            normalized = [ratio * len(group) / sum(ratios) for ratio in ratios]
            total += sum(r * (1 / r - math.log(1 / r) - 1) for r in normalized)
        return total

    gradients = compute_kl_gradients(batch.groups, batch.log_ratios, batch.old_log_ratios)
    assert gradients == batch.approximate_gradients(estimate_kl)


def test_dpo_gradient(batch):
    pairs = list(zip(batch.rollouts[::2], batch.rollouts[1::2], strict=True))

    def compute_log_likelihood(probs):
        odds = [[batch.compute_ratio(probs, rollout) ** 0.7 for rollout in pair] for pair in pairs]
        return sum(math.log(chosen / (chosen + rejected)) for chosen, rejected in odds)

    gradients = compute_dpo_gradients(pairs, batch.log_ratios, 0.7)
    assert gradients == batch.approximate_gradients(compute_log_likelihood)


def test_each_logit_update_has_the_sign_of_its_gradient(batch):
    policy, old_logits = batch.policy, batch.policy.probs.logits
    gradients = {action: batch.rng.gauss(0, 1) for action in batch.action_counts}
    policy.apply_gradients(gradients, batch.action_counts, 0.1)

    def evaluate_shift(name, k, shift):
        table = [x + shift * (i == k) for i, x in enumerate(getattr(old_logits, name))]
        probs = ActionProbs(policy, old_logits._replace(**{name: table}))
        return sum(gradient * math.log(probs[action]) for action, gradient in gradients.items())

    for name, old, new in zip(Logits._fields, old_logits, policy.probs.logits, strict=True):
        for k in range(len(old)):
            gradient = (evaluate_shift(name, k, 1e-6) - evaluate_shift(name, k, -1e-6)) / 2e-6
            step = new[k] - old[k]
            assert step * gradient > 0 if abs(gradient) > 1e-6 else abs(step) < 1e-6


def test_critic_learns_the_expected_return():
    toy = ToyProblem(1)
    policy = TabularPolicy(toy.mdp)
    rewards, truncation_reward = policy.compute_rewards(toy.weights)
    critic, estimates = Critic(policy, truncation_reward, PPOConfig()), {s: [] for s in toy.starts}
    for [rollout] in policy.sample_groups(policy.probs, 1, 20_000, Random(0)):
        *_, (first_action, advantage) = critic.estimate_advantages(rollout, rewards)
        start, _ = toy.mdp.transitions[policy.transition_indices[first_action]].label
        estimates[start].append((critic.values[policy.action_sets[first_action]], advantage))
    for start, rows in estimates.items():
        value, advantage = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        expected = sum(p * r for _, p, r in toy.enumerate_trajectories(start))
        assert value == pytest.approx(expected, abs=0.2)
        assert advantage == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(("trainer", "config"), [(train_ppo, PPOConfig), (train_grpo, GRPOConfig)])
def test_baseline_removes_per_prompt_reward_offsets(trainer, config):
    def get_transitions(offset):
        return [Transition(n, None, (offset, n == 0), 0) for n in range(4)]

    mdp = MDP([-1000, 0, 1000], get_transitions, 1, (0, 0))
    trainer = partial(trainer, config=config(NO_ENTROPY_BONUS))
    _, best_action_prob = train_and_evaluate(trainer, mdp, (1, 1), 0).features
    assert best_action_prob > 0.98


@pytest.mark.parametrize(
    "trainer", [train_ppo, train_dpo, partial(train_dpo, config=DPOConfig(on_policy=True))]
)
@pytest.mark.parametrize(("seed", "beta"), [(0, 1), (1, 4)])
def test_training_converges_to_the_optimum_for_beta(trainer, seed, beta):
    toy = ToyProblem(seed)
    actual = train_and_evaluate(trainer, toy.mdp, toy.weights, beta)
    kl, reward = toy.compute_optimal_kl_and_reward(beta)
    assert actual.kl == pytest.approx(kl, rel=0.1)
    assert actual.compute_reward(toy.weights) == pytest.approx(reward, abs=0.15)


@pytest.mark.parametrize(("beta", "scale"), [(1, 1), (3, 1000)])
def test_grpo_beta_is_in_standard_deviations_of_reward(beta, scale):
    toy = ToyProblem(2)
    mdp = MDP(["a"], toy.transitions.get, toy.horizon, toy.truncation_features)
    effective_beta = beta
    for _ in range(100):
        rows = toy.enumerate_optimum("a", effective_beta)
        mean = sum(q * r for _, q, _, r in rows)
        std = math.sqrt(sum(q * (r - mean) ** 2 for _, q, _, r in rows))
        effective_beta = (effective_beta + beta * std) / 2
    weights = [scale * weight for weight in toy.weights]
    actual = train_and_evaluate(train_grpo, mdp, weights, beta)
    # The bounds are wide because a small group's standard deviation differs from the policy's.
    assert 0.4 < actual.kl / evaluate_optimum(mdp, toy.weights, effective_beta).kl < 1.5
    assert compare_with_frontier(mdp, weights, beta, actual).gain_ratio > 0.9


@pytest.mark.parametrize("trainer", [train_ppo, train_grpo, train_dpo])
def test_seeded_checkpoints_do_not_depend_on_when_they_are_read(trainer):
    toy = ToyProblem(3)
    deferred = list(trainer(toy.mdp, toy.weights, 1, Random(5)))
    eager = [(p, list(policy)) for p, policy in trainer(toy.mdp, toy.weights, 1, Random(5))]
    assert [(p, list(policy)) for p, policy in deferred] == eager
    assert [p for p, _ in eager] == [i / CHECKPOINT_COUNT for i in range(CHECKPOINT_COUNT + 1)]
    assert eager[0][1] == toy.mdp.reference_policy != eager[1][1]


@pytest.mark.parametrize(
    ("trainer", "beta"), [(train_ppo, -1), (train_grpo, math.nan), (train_dpo, -1), (train_dpo, 0)]
)
def test_invalid_beta_raises_before_iteration(trainer, beta):
    with pytest.raises(ValueError, match="beta"):
        trainer(ToyProblem(0).mdp, [1, 1, 1], beta, Random(0))
