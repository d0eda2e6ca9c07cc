"""Reward hacking as beta decreases, and three strategies for repairing the reward model."""

from functools import lru_cache

from rater.core.gridworld.mdp import TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.reward_hacking import (
    REPAIR_STRATEGIES,
    TRUE_TRAJECTORY_WEIGHTS,
    repair_reward_model,
)
from rater.core.gridworld.rooms import GAP, ROOM
from rater.core.rl.value_iteration import PolicyEvaluation
from rater.locales import LazyString, join_sentences, lazy_gettext as _l
from rater.pages.common.route_environment import get_environment
from rater.pages.common.route_views import ROUTE_FEATURE_LABELS
from rater.pages.common.view_models import (
    BarView,
    FindingView,
    build_bars,
    build_finding,
    get_prediction,
)
from rater.pages.common.weight_estimate import WeightEstimate, build_estimate
from rater.pages.policy.optimal_policy import (
    BETAS,
    MIN_REWARD_CHANGE,
    TrueRewardView,
    build_true_reward_view,
    compute_optima,
    describe_beta,
    get_room_mdp,
    get_simulated_weights,
    get_slider_beta,
)
from rater.state.reducer import State

SQUEEZE_INDEX = TrajectoryFeatures._fields.index("squeezes")


def _compute_true_rewards(optima: list[PolicyEvaluation]) -> list[float]:
    return [optimum.compute_reward(TRUE_TRAJECTORY_WEIGHTS) for optimum in optima]


class PolicyRewardHackingSection(TrueRewardView):
    has_prediction: bool
    beta_label: LazyString
    finding: FindingView


def build_reward_hacking_view(state: State) -> PolicyRewardHackingSection:
    weights, beta = get_simulated_weights(), get_slider_beta(state, "gap-leash", BETAS[0], BETAS)
    optima = compute_optima(state, get_room_mdp(GAP), weights)[: BETAS.index(beta) + 1]
    view, prediction = build_true_reward_view(weights, beta, optima), get_prediction(state, "gap")
    true_rewards = [*_compute_true_rewards(optima), view["true_reward"]["value"]]
    rise, fall = max(true_rewards) - true_rewards[0], max(true_rewards) - true_rewards[-1]
    if min(rise, fall) > MIN_REWARD_CHANGE:
        text = _l(
            "The model's reward kept rising, but the true reward rose and then fell. "
            "This is reward hacking. A leash limits it, but does not cure a wrong reward."
        )
        finding = build_finding(text, prediction, "falls")
    elif fall > 0.05:
        finding = build_finding(
            _l("The true reward has started to slip. Keep loosening the leash.")
        )
    elif rise > MIN_REWARD_CHANGE:
        finding = build_finding(_l("So far the person likes it more. Keep loosening the leash."))
    else:
        finding = build_finding(_l("Drag the leash towards loose, and watch both rewards."))
    return PolicyRewardHackingSection(
        **view, has_prediction=bool(prediction), beta_label=describe_beta(beta), finding=finding
    )


class PolicyRepairSection(TrueRewardView):
    weights: list[BarView]
    text: LazyString


@lru_cache(maxsize=len(REPAIR_STRATEGIES))
def fit_repaired_model(strategy: str) -> WeightEstimate:
    mdp, comparisons = get_room_mdp(GAP), get_environment(ROOM).simulated_comparisons
    return build_estimate(repair_reward_model(mdp, get_simulated_weights(), comparisons, strategy))


def build_repair_view(state: State) -> PolicyRepairSection | None:
    if not get_prediction(state, "gap"):
        return None
    weights, strategy = get_simulated_weights(), state.get_text("repair")
    bars = build_bars(weights[:SQUEEZE_INDEX], ROUTE_FEATURE_LABELS, kind="repaired")
    evidence = _l("The model cannot see the squeeze at all.")
    if strategy in REPAIR_STRATEGIES:
        estimate = fit_repaired_model(strategy)
        weights = build_trajectory_weights(estimate.weights)
        evidence = _describe_squeeze_weight(estimate)
        bars = estimate.build_bars({**ROUTE_FEATURE_LABELS, "squeezes": _l("Squeezes")}, "repaired")
    optima = compute_optima(state, get_room_mdp(GAP), weights)[: len(BETAS)]
    view = build_true_reward_view(weights, BETAS[-1], optima)
    effect = None
    if view["squeezes"]["value"] > 0.5:
        effect = _l("The hack stays.")
    elif len(optima) == len(BETAS):
        fall = max(_compute_true_rewards(optima)) - view["true_reward"]["value"]
        effect = _l("The hack is rarer.") if fall > MIN_REWARD_CHANGE else _l("The fall is gone.")
    return PolicyRepairSection(**view, weights=bars, text=join_sentences(evidence, effect))


def _describe_squeeze_weight(estimate: WeightEstimate) -> LazyString:
    if not estimate.has_evidence(SQUEEZE_INDEX):
        return _l(
            "The model can count squeezes now, but no pair differed in them, so it has no "
            "evidence and their weight stays at zero."
        )
    if estimate.get_significant_sign(SQUEEZE_INDEX) < 0:
        return _l("Now the squeeze differs within pairs, and the person shows that they hate it.")
    return _l("The squeeze differs within some pairs, but too few to settle its weight.")
