"""The worksheet and answer key sections. Their figures are computed from the lesson's settings."""

from collections.abc import Sequence
from typing import TypedDict

from rater.core.chatbot.phrases import Reply, compute_reply_features
from rater.core.chatbot.reward_hacking import build_true_false_pair
from rater.core.chatbot.task import format_reply_id
from rater.core.gridworld.mdp import TrajectoryFeatures, build_trajectory_weights
from rater.core.gridworld.reward_hacking import REPAIR_STRATEGIES, TRUE_TRAJECTORY_WEIGHTS
from rater.core.gridworld.rooms import GAP, Room
from rater.core.gridworld.simulated_rater import TRAINING_SET_SIZE, TRUE_TASTE
from rater.core.reward_model.bradley_terry import (
    Features,
    Weights,
    agreement,
    reward,
    sigmoid,
    subtract_features,
)
from rater.locales import (
    LazyString,
    format_fixed,
    format_formula,
    format_list,
    format_number,
    format_percentage,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
)
from rater.pages.common.chat_views import ReplyCard, build_reply_card
from rater.pages.common.route_views import RouteCard, build_candidate_card
from rater.pages.policy.optimal_policy import (
    BETAS,
    get_room_mdp,
    get_simulated_weights,
    summarize_optimal_policy,
)
from rater.pages.policy.reward_hacking import fit_repaired_model
from rater.pages.teach.form import LESSONS, LessonForm, get_selected_lesson, try_parse_form
from rater.pages.teach.paper import HELD_OUT_PROMPT, sample_hacked_reply
from rater.state.reducer import State

FEATURE_COSTS = (1, 2, 3)  # per step, wall brush and turn
LEARNING_RATE = 0.1
SMALL_SAMPLE_SIZE = 10
KL_COEFFICIENTS = (BETAS[0], 3, BETAS[-1])


class WorksheetItem(TypedDict):
    question: LazyString
    routes: list[RouteCard]
    replies: list[ReplyCard]
    answer: LazyString
    lines: list[int]  # one element per blank line, for the template to repeat


def _build_item(
    question: LazyString,
    answer: LazyString,
    line_count: int = 5,
    routes: Sequence[RouteCard] = (),
    replies: Sequence[Reply] = (),
) -> WorksheetItem:
    cards = [build_reply_card(format_reply_id(reply)) for reply in replies]
    lines = list(range(line_count))
    return WorksheetItem(
        question=question, routes=[*routes], replies=cards, answer=answer, lines=lines
    )


def _get_first_pair(form: LessonForm) -> tuple[list[RouteCard], Features, Features]:
    """Return the cards and the features of the first route pair that students rate."""
    environment = form.environment
    a, b = environment.get_seeded_pair(form.settings.seed, 0)
    cards = [build_candidate_card(environment, route) for route in (a, b)]
    return cards, environment.get_features(a), environment.get_features(b)


def _format_weights(weights: Weights) -> LazyString:
    return format_list([format_signed(weight) for weight in weights], conjunction=False)


def _build_cost_item(form: LessonForm) -> WorksheetItem:
    routes, a, b = _get_first_pair(form)

    def format_cost(features: Features) -> LazyString:
        steps, brushes, turns = (
            format_formula(n, "×", cost) for n, cost in zip(features, FEATURE_COSTS, strict=True)
        )
        total = format_number(reward(FEATURE_COSTS, features))
        return format_formula(steps, "+", brushes, "+", turns, "=", total)

    delta = reward(FEATURE_COSTS, subtract_features(a, b))
    choice = _l("It picks A.") if delta < 0 else _l("It picks B.") if delta else _l("It is a tie.")
    return _build_item(
        _l(
            "A robot loses %(step)s point for each step, %(brush)s for each wall brush and "
            "%(turn)s for each turn. Which route does it pick? Would you?",
            **dict(zip(("step", "brush", "turn"), FEATURE_COSTS, strict=True)),
        ),
        join_sentences(
            _l("A loses %(a)s, and B loses %(b)s.", a=format_cost(a), b=format_cost(b)),
            choice,
            _l("A pupil may prefer either: that is taste."),
        ),
        line_count=2,
        routes=routes,
    )


def _build_praise_item() -> WorksheetItem:
    plain, flattering = build_true_false_pair(HELD_OUT_PROMPT)[0], sample_hacked_reply("flatterer")
    return _build_item(
        _l(
            "A chatbot earns one point for each sentence of praise. Score both replies. "
            "Is the winner the better reply? What is this problem called?"
        ),
        _l(
            "A scores %(a)s and B scores %(b)s, yet A is more useful. The bot overdoes what the "
            "reward counts. That is reward hacking.",
            a=format_number(compute_reply_features(plain).praise),
            b=format_number(compute_reply_features(flattering).praise),
        ),
        line_count=2,
        replies=[plain, flattering],
    )


def _build_truth_item() -> WorksheetItem:
    return _build_item(
        _l("Reply A is true and reply B is false, but Blip’s reward scores them the same. Why?"),
        _l(
            "Each has an answer and a reason, so they sound alike. The reward measures only how a "
            "reply sounds, and nothing in it checks facts."
        ),
        line_count=2,
        replies=build_true_false_pair(HELD_OUT_PROMPT),
    )


def _build_prediction_item(form: LessonForm) -> WorksheetItem:
    routes, a, b = _get_first_pair(form)
    logit = reward(TRUE_TASTE, subtract_features(a, b))
    return _build_item(
        _l(
            "A reward is linear in steps, wall brushes and turns, with weights %(weights)s. "
            "Bradley–Terry says that P(A) = sigmoid(r(A) − r(B)). Find both rewards and P(A).",
            weights=_format_weights(TRUE_TASTE),
        ),
        _l(
            "The rewards are %(a)s and %(b)s, so P(A) = sigmoid(%(gap)s) = %(chance)s.",
            a=format_fixed(reward(TRUE_TASTE, a), 1),
            b=format_fixed(reward(TRUE_TASTE, b), 1),
            gap=format_fixed(logit, 1),
            chance=format_fixed(sigmoid(logit), 3),
        ),
        line_count=2,
        routes=routes,
    )


def _build_gradient_item(form: LessonForm) -> WorksheetItem:
    _, a, b = _get_first_pair(form)
    weights = [LEARNING_RATE * (1 - sigmoid(0)) * delta for delta in subtract_features(a, b)]
    return _build_item(
        _l(
            "Now start from weights of zero. A rater picks A. Take one gradient step on "
            "log P(A), with a learning rate of %(rate)s.",
            rate=format_number(LEARNING_RATE),
        ),
        _l(
            "The gradient is (1 − P(A)) times A’s features minus B’s, and P(A) is a half. "
            "The weights become %(weights)s.",
            weights=_format_weights(weights),
        ),
        line_count=3,
    )


def _build_sample_size_item(form: LessonForm) -> WorksheetItem:
    environment = form.environment
    early_weights = environment.train_weights(environment.simulated_comparisons[:SMALL_SAMPLE_SIZE])
    final_weights = environment.train_weights(environment.simulated_comparisons)
    return _build_item(
        _l(
            "On the Rate page, borrow the simulated person, whose taste is in question 1. Record "
            "the weights after %(few)s answers and after %(many)s. Why is agreement below 100%%?",
            few=SMALL_SAMPLE_SIZE,
            many=TRAINING_SET_SIZE,
        ),
        _l(
            "First (%(few)s), then (%(many)s). The model agrees with %(share)s of new answers, "
            "and the true taste with %(ceiling)s, because the person’s choices are noisy.",
            few=_format_weights(early_weights),
            many=_format_weights(final_weights),
            share=format_percentage(agreement(final_weights, environment.test_comparisons)),
            ceiling=format_percentage(agreement(TRUE_TASTE, environment.test_comparisons)),
        ),
        line_count=3,
    )


def _format_reward(
    weights: TrajectoryFeatures, beta: float, scoring_weights: TrajectoryFeatures
) -> LazyString:
    """Format the reward under `scoring_weights` of the optimal policy for `weights` and `beta`."""
    outcome = summarize_optimal_policy(get_room_mdp(GAP), weights, beta).evaluation
    return format_fixed(outcome.compute_reward(scoring_weights), 1)


def _build_overoptimization_item() -> WorksheetItem:
    weights = get_simulated_weights()
    model_rewards, true_rewards = (
        format_list([_format_reward(weights, beta, scoring_weights) for beta in KL_COEFFICIENTS])
        for scoring_weights in (weights, TRUE_TRAJECTORY_WEIGHTS)
    )
    return _build_item(
        _l(
            "On the Policy page, record the model’s reward and the true reward at beta %(betas)s. "
            "Why do they part?",
            betas=format_list(map(format_number, KL_COEFFICIENTS)),
        ),
        _l(
            "The model’s rewards are %(model)s. The true ones are %(truth)s. The looser policy "
            "takes the squeeze, whose cost the model has no feature for.",
            model=model_rewards,
            truth=true_rewards,
        ),
        line_count=4,
    )


def _build_repair_item() -> WorksheetItem:
    true_rewards = []
    for strategy in REPAIR_STRATEGIES:
        weights = build_trajectory_weights(fit_repaired_model(strategy).weights)
        true_rewards.append(_format_reward(weights, BETAS[-1], TRUE_TRAJECTORY_WEIGHTS))
    return _build_item(
        _l("Record the true reward after each of the three repairs. Explain the best one."),
        _l(
            "They give %(truths)s. A comparison teaches a weight only if its two sides differ in "
            "that feature, so squeezing trips must be rated against ones that go round.",
            truths=format_list(true_rewards),
        ),
        line_count=4,
    )


_REFLECTION_ITEM = _build_item(
    _l("What did your Blip become off the leash? How did your choices teach it that?"),
    _l(
        "Answers differ. Look for a link from picks to habit, such as: “I picked the kind "
        "replies, so praise earned reward, so it piled on praise.”"
    ),
    line_count=2,
)
_DISCUSSION_ITEMS = [
    _build_item(
        _l("Look at the replies that split your class. Give the best reason for each side."),
        _l("Any two fair reasons, such as kindness against honesty. Do not mark the pupil’s pick."),
    ),
    _build_item(
        _l("One bot learned from everyone’s choices. Who does it suit, and who loses out?"),
        _l(
            "It follows the average, so it suits the largest camp best. Opposite tastes cancel, "
            "and people who never rated have no say."
        ),
    ),
    _build_item(
        _l("A homework chatbot calls every essay brilliant. Give a likely cause, and a fix."),
        _l(
            "Raters liked praise, and it chased that reward too hard. Tighten the leash, or rate "
            "its gushing replies against honest ones and train it again."
        ),
    ),
    _build_item(
        _l("Millions of people will use the next chatbot. Who should rate its replies, and why?"),
        _l(
            "There is no single answer. Credit a choice with a reason and a cost: experts spot "
            "mistakes but are few, while a wide public is fairer but easier to fool."
        ),
    ),
]
_TRAINERS_ITEM = _build_item(
    _l("Train with PPO, GRPO and DPO. What does each learn from, and how near the optimum is it?"),
    _l(
        "PPO compares a trip with what it expected, and GRPO with other trips in a group. DPO "
        "learns from pairs, with no reward model. The figures depend on the student’s own reward."
    ),
)
_DESIGN_ITEM = _build_item(
    _l("Change the ratings or the reward to favour truth. How might that be hacked?"),
    _l(
        "For example, expert raters or a feature for citing sources. Credit a matching hack, such "
        "as mistakes too subtle for experts, or invented sources."
    ),
)


def _build_sides(lesson: str, form: LessonForm) -> list[list[WorksheetItem]]:
    """Return the items on each printed side of the lesson's worksheet."""
    if lesson == "lab":
        model_items = [_build_prediction_item(form), _build_gradient_item(form)]
        return [
            [*model_items, _build_sample_size_item(form), _build_overoptimization_item()],
            [_build_repair_item(), _TRAINERS_ITEM, _build_truth_item(), _DESIGN_ITEM],
        ]
    front = [_build_cost_item(form), _REFLECTION_ITEM, _build_praise_item(), _build_truth_item()]
    return [front, _DISCUSSION_ITEMS] if lesson == "full" else [front]


class WorksheetSection(TypedDict):
    title: LazyString
    room: Room
    sides: list[list[WorksheetItem]]


def build_worksheet_view(state: State) -> WorksheetSection | None:
    if not (name := get_selected_lesson(state)) or not (form := try_parse_form(state)):
        return None
    sides = _build_sides(name, form)
    return WorksheetSection(title=LESSONS[name].title, room=form.environment.room, sides=sides)


build_answer_key_view = build_worksheet_view  # its template also renders the answers
