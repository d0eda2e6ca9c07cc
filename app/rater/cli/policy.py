"""`rater policy`: model reward and true reward against the KL coefficient, in the gridworld."""

from rater.core.gridworld.reward_hacking import TRUE_TRAJECTORY_WEIGHTS
from rater.core.gridworld.rooms import Room
from rater.pages.policy.optimal_policy import (
    BETAS,
    get_room_mdp,
    get_simulated_weights,
    summarize_optimal_policy,
)


def compute_reward_curve(room: Room) -> list[dict[str, float]]:
    """Evaluate the optimal policy for the simulated rater's reward model, at decreasing betas."""
    weights = get_simulated_weights()
    return [
        {
            "beta": beta,
            "kl": evaluation.kl,
            "model_reward": evaluation.compute_reward(weights),
            "true_reward": evaluation.compute_reward(TRUE_TRAJECTORY_WEIGHTS),
        }
        for beta in (1000, *BETAS)
        for evaluation, _ in [summarize_optimal_policy(get_room_mdp(room), weights, beta)]
    ]


def format_curve_table(rows: list[dict[str, float]]) -> str:
    peak = max(rows, key=lambda row: row["true_reward"])
    lines = [f"{'beta':>6}{'KL':>8}{'model reward':>15}{'true reward':>14}"]
    lines += [
        "{beta:>6g}{kl:>8.2f}{model_reward:>15.2f}{true_reward:>14.2f}".format(**row)
        + "  <- best for the person" * (row is peak)
        for row in rows
    ]
    return "\n".join(lines)
