"""Explains, step by step, how to compute the expected result of one test call by hand."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypedDict

from rater.core.gridworld.candidates import Route, route_features
from rater.core.gridworld.rooms import HALL, ROOM, Room
from rater.core.reward_model.bradley_terry import (
    EPOCHS,
    LEARNING_RATE,
    Comparison,
    Features,
    Weights,
    predict_label,
    prob_prefers_a,
    reward,
    subtract_features,
)
from rater.locales import (
    LazyString,
    format_formula,
    format_in_english,
    format_number,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
)
from rater.pages.common.route_views import ROUTE_FEATURE_NOUNS, RouteCard, build_route_card
from rater.pages.homework.test_inputs import Arguments

MAX_STEPS = 14
MAX_DIAGRAMS = 4
MAX_ITEMS = 14
DIGITS = 7  # one more than the checker compares

type Steps = Iterator[tuple[LazyString, LazyString | str]]  # (description, arithmetic)


class RouteDiagram(RouteCard):
    room: Room
    name: str  # the route's variable name in the call


class WorkedExample(TypedDict):
    call: str
    diagrams: list[RouteDiagram]
    steps: list[tuple[LazyString, LazyString | str]]
    is_truncated: bool  # there were more than MAX_STEPS steps
    expected: str


def build_worked_example(name: str, arguments: Arguments, expected: object) -> WorkedExample:
    steps = list(islice(_EXPLAINERS[name](*arguments), MAX_STEPS + 1))
    routes = name_routes(name, arguments)
    keywords = ["", "lr=", "epochs="] if name == "train_reward_model" else [""] * len(arguments)
    texts = [key + format_value(arg, routes) for key, arg in zip(keywords, arguments, strict=False)]
    drawn_routes = {"path": arguments[-1]} if name == "route_features" else routes
    route_names = islice(drawn_routes, MAX_DIAGRAMS)
    return WorkedExample(
        call=f"{name}({', '.join(texts)})",
        diagrams=[_build_diagram(arguments[-2], drawn_routes[key], key) for key in route_names],
        steps=steps[:MAX_STEPS],
        is_truncated=len(steps) > MAX_STEPS,
        expected=format_value(expected, routes),
    )


def name_routes(name: str, arguments: Arguments) -> dict[str, Route]:
    """Return the candidate routes of a `best_route` call by variable name, and otherwise {}."""
    routes = arguments[-1] if name == "best_route" else []
    return {f"route_{n}": route for n, route in enumerate(routes, 1)}


def format_value(value: object, routes: dict[str, Route]) -> str:
    """Return `value` as abbreviated Python, with variable names for rooms and `routes`."""
    if not isinstance(value, list | tuple):
        return repr(round(value, DIGITS) + 0.0 if isinstance(value, float) else value)[:100]
    for name, constant in {"ROOM": ROOM, "room": HALL, **routes}.items():
        if list(value) == list(constant):
            return name
    items = [format_value(item, routes) for item in value[:MAX_ITEMS]]
    if len(value) > MAX_ITEMS:
        items.append("…")
    return ("[%s]" if isinstance(value, list) else "(%s)") % ", ".join(items)


def _build_diagram(room: Room, route: Route, name: str) -> RouteDiagram:
    """Return a diagram in which the robot is on the route's first square."""
    rows, (x, y) = [row.replace("R", ".") for row in room], route[0]
    rows[y] = f"{rows[y][:x]}R{rows[y][x + 1 :]}"
    return RouteDiagram(**build_route_card(room, route), room=tuple(rows), name=name)


def _format_float(value: float) -> LazyString:
    """Use a decimal point in every language, to match what Python prints."""
    return format_formula(format_in_english(format_number(round(value, DIGITS))))


def _parenthesize(inner: LazyString) -> LazyString:
    return format_formula(LazyString(lambda: f"({inner})"))


def _format_term(value: float) -> LazyString:
    """Parenthesise a negative `value`, so that it can follow an operator."""
    return _parenthesize(_format_float(value)) if round(value, DIGITS) < 0 else _format_float(value)


def _format_sum(terms: Sequence[object], total: float) -> LazyString:
    first, *rest = terms
    addends = [format_formula("+", term) for term in rest]
    return format_formula(first, *addends, "=", _format_float(total))


def _format_reward(weights: Weights, features: Features) -> LazyString:
    factors = zip(weights, features, strict=True)
    products = [format_formula(_format_term(w), "×", _format_term(f)) for w, f in factors]
    return _format_sum(products, reward(weights, features))


def _explain_route_features(room: Room, path: Route) -> Steps:
    before = (0, 0, 0)
    template = "length = %s, near_wall = %s, turns = %s"
    yield _l("Start at %(square)s. This square is not counted.", square=path[0]), template % before
    for n, square in enumerate(path[1:], 1):
        after = route_features(room, path[: n + 1])
        _, is_near_wall, has_turned = subtract_features(after, before)
        description = join_sentences(
            _l("Move to %(square)s.", square=square),
            _l("It is beside a wall.") if is_near_wall else _l("No wall is beside it."),
            _l("The direction has changed.") if has_turned else None,
        )
        yield description, template % after
        before = after


def _explain_reward(weights: Weights, features: Features) -> Steps:
    products = []
    for noun, weight, feature in zip(ROUTE_FEATURE_NOUNS, weights, features, strict=True):
        products.append(_format_term(product := weight * feature))
        factors = _format_float(weight), "×", _format_float(feature)
        description = _l("Multiply the weight for %(feature)s by their number.", feature=noun)
        yield description, format_formula(*factors, "=", _format_float(product))
    yield _l("Add them up."), _format_sum(products, reward(weights, features))


def _explain_prob_prefers_a(weights: Weights, feats_a: Features, feats_b: Features) -> Steps:
    a, b = reward(weights, feats_a), reward(weights, feats_b)
    yield _l("Work out A's reward."), _format_reward(weights, feats_a)
    yield _l("Work out B's reward."), _format_reward(weights, feats_b)
    subtraction = format_formula(_format_float(a), "−", _format_term(b), "=", _format_float(a - b))
    yield _l("The gap is A's reward minus B's."), subtraction
    yield _l("Turn the gap into a chance."), _format_probability(weights, feats_a, feats_b)


def _format_probability(weights: Weights, feats_a: Features, feats_b: Features) -> LazyString:
    logit = _format_float(reward(weights, subtract_features(feats_a, feats_b)))
    probability = _format_float(prob_prefers_a(weights, feats_a, feats_b))
    return format_formula(LazyString(lambda: f"sigmoid({logit})"), "=", probability)


def _format_vector(values: Sequence[float]) -> LazyString:
    items = [_format_float(value) for value in values]
    return format_formula(LazyString(lambda: f"[{', '.join(map(str, items))}]"))


def _explain_training(
    comparisons: list[Comparison], lr: float = LEARNING_RATE, epochs: int = EPOCHS
) -> Steps:
    weights = [0.0, 0.0, 0.0]
    yield _l("Start the weights at zero."), _format_vector(weights)
    for epoch in range(1, epochs + 1):
        for n, (a, b, chose_a) in enumerate(comparisons, 1):
            p, deltas = prob_prefers_a(weights, a, b), subtract_features(a, b)
            step = lr * (chose_a - p)
            description = _l(
                "Epoch %(epoch)s, comparison %(n)s. A's reward is %(a)s and B's is %(b)s. "
                "Work out p.",
                epoch=epoch,
                n=n,
                a=_format_float(reward(weights, a)),
                b=_format_float(reward(weights, b)),
            )
            yield description, _format_probability(weights, a, b)
            error = _parenthesize(format_formula(chose_a, "−", _format_float(p)))
            formula = format_formula(_format_float(lr), "×", error, "=", _format_float(step))
            yield _l("The nudge is lr × (chose_a − p)."), formula
            update = _format_vector(weights), "+", _format_term(step), "×", _format_vector(deltas)
            weights = [weight + step * delta for weight, delta in zip(weights, deltas, strict=True)]
            formula = format_formula(*update, "=", _format_vector(weights))
            yield _l("To each weight, add the nudge times A's feature minus B's."), formula


def _explain_agreement(weights: Weights, comparisons: list[Comparison]) -> Steps:
    correct_count = 0
    for n, (a, b, chose_a) in enumerate(comparisons, 1):
        yield _l("Comparison %(n)s: work out A's reward.", n=n), _format_reward(weights, a)
        yield _l("Work out B's reward."), _format_reward(weights, b)
        correct_count += (is_correct := predict_label(weights, a, b) == chose_a)
        choice_text = _l("The person chose A.") if chose_a else _l("The person chose B.")
        if is_correct:
            verdict = _l("That has the higher reward, so it counts.")
        else:
            verdict = _l("That has the lower reward, so it does not count.")
        yield join_sentences(choice_text, verdict), ""
    total = len(comparisons)
    description = lazy_ngettext(
        "Divide the count by the %(n)s comparison.",
        "Divide the count by the %(n)s comparisons.",
        total,
    )
    share = _format_float(correct_count / total)
    yield description, format_formula(correct_count, "/", total, "=", share)


def _explain_best_route(weights: Weights, room: Room, routes: list[Route]) -> Steps:
    rewards = []
    for n, route in enumerate(routes, 1):
        features = route_features(room, route)
        rewards.append(reward(weights, features))
        yield _l("Work out the reward of route %(n)s.", n=n), _format_reward(weights, features)
    best_number = rewards.index(max(rewards)) + 1
    if rewards.count(max(rewards)) > 1:
        yield _l("The highest reward is a tie, so take the first: route %(n)s.", n=best_number), ""
    else:
        yield _l("Route %(n)s has the highest reward.", n=best_number), ""


_EXPLAINERS: dict[str, Callable[..., Steps]] = {
    "route_features": _explain_route_features,
    "reward": _explain_reward,
    "prob_prefers_a": _explain_prob_prefers_a,
    "train_reward_model": _explain_training,
    "agreement": _explain_agreement,
    "best_route": _explain_best_route,
}
