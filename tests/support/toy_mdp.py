"""Small random MDPs, with brute-force enumeration of their trajectories as an oracle."""

import math
from random import Random

from rater.core.rl.mdp import MDP, Transition
from rater.core.rl.value_iteration import evaluate_policy, solve_optimal_policy


def evaluate_optimum(mdp, weights, beta):
    return evaluate_policy(mdp, solve_optimal_policy(mdp, weights, beta))


def train_and_evaluate(trainer, mdp, weights, beta, seed=0):
    *_, (_, policy) = trainer(mdp, weights, beta, Random(seed))
    return evaluate_policy(mdp, policy)


class ToyProblem:
    """Four states with cycles, two starts, three features, and a horizon that truncates."""

    def __init__(self, seed, horizon=4):
        rng = Random(seed)
        self.horizon, self.starts, self.truncation_features = horizon, ["a", "b"], (0, 1, 2)
        self.weights = [rng.uniform(-2, 2) for _ in range(3)]
        self.transitions = {
            a: [
                Transition((a, b), b, [rng.randrange(3) for _ in range(3)], rng.gauss(0, 1))
                for b in (*rng.sample("abcd", 2), None)
            ]
            for a in "abcd"
        }
        self.mdp = MDP(self.starts, self.transitions.get, horizon, self.truncation_features)

    def enumerate_trajectories(self, state, step=0):
        """Yield (labels, reference probability, reward), without using `self.mdp`."""
        if state is None or step == self.horizon:
            yield (), 1.0, 0.0 if state is None else self.compute_reward(self.truncation_features)
            return
        total = sum(math.exp(transition.logit) for transition in self.transitions[state])
        for label, next_state, features, logit in self.transitions[state]:
            for labels, prob, reward in self.enumerate_trajectories(next_state, step + 1):
                prob *= math.exp(logit) / total
                yield (label, *labels), prob, reward + self.compute_reward(features)

    def compute_reward(self, features):
        return sum(w * f for w, f in zip(self.weights, features, strict=True))

    def enumerate_optimum(self, start, beta):
        """Return each (labels, optimal probability, reference probability, reward)."""
        rows = list(self.enumerate_trajectories(start))
        total = sum(p * math.exp(r / beta) for _, p, r in rows)
        return [(labels, p * math.exp(r / beta) / total, p, r) for labels, p, r in rows]

    def compute_optimal_kl_and_reward(self, beta):
        rows = [row for start in self.starts for row in self.enumerate_optimum(start, beta)]
        return (
            sum(q * math.log(q / p) for _, q, p, _ in rows if q) / len(self.starts),
            sum(q * r for _, q, _, r in rows) / len(self.starts),
        )
