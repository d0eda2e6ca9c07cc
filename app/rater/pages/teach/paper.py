"""The paper lesson: cards to vote on, and tally tables for fitting a reward model by hand."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from rater.core.chatbot.bot import MIN_KL_COEFFICIENT, Bot
from rater.core.chatbot.phrases import HABITS, Reply, compute_reply_features
from rater.core.chatbot.reward_hacking import build_true_false_pair, sample_median_reply
from rater.core.chatbot.simulated_raters import Taste, true_reward
from rater.core.chatbot.task import format_reply_id, seeded_pair
from rater.core.gridworld.rooms import GAP, Room
from rater.core.gridworld.simulated_rater import TRUE_TASTE
from rater.core.reward_model.bradley_terry import Features, reward, subtract_features
from rater.locales import LazyString, format_list, format_number, format_signed, lazy_gettext as _l
from rater.pages.common.chat_phrases import PROMPT_TEXTS, reply_text
from rater.pages.common.chat_views import (
    STYLE_FEATURE_LABELS,
    ReplyCard,
    build_reply_card,
    format_corrections,
)
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.pages.common.route_views import ROUTE_FEATURE_LABELS, RouteCard, build_candidate_card
from rater.pages.teach.form import try_parse_form
from rater.state.reducer import State

ROUTE_PAIR_COUNT, REPLY_PAIR_COUNT = 6, 10
HELD_OUT_PROMPT = "planet"
# Length is omitted, because it is hard to count by hand.
TALLY_LABELS = {name: label for name, label in STYLE_FEATURE_LABELS.items() if name != "length"}
TALLY_HABITS = [name for name in HABITS if name != "rambler"]


class TallyRow(TypedDict):
    number: int
    letters: list[LazyString | None]  # for each feature, the side with the larger value


class TallyCandidate(TypedDict):
    name: LazyString
    counts: list[LazyString]


class TallyView(TypedDict):
    features: list[LazyString]
    rows: list[TallyRow]
    candidates: list[TallyCandidate]
    example: LazyString


class NamedRouteCard(RouteCard):
    room: Room
    name: LazyString


class PaperSection(TypedDict):
    room: Room
    routes: list[list[RouteCard]]
    replies: list[list[ReplyCard]]
    testRoutes: list[NamedRouteCard]
    prompt: LazyString
    correction: LazyString
    corrections: list[LazyString]  # of the false replies on the cards
    robot: TallyView
    chatbot: TallyView


def build_paper_view(state: State) -> PaperSection | None:
    if not (form := try_parse_form(state)):
        return None
    environment, seed, gap_environment = form.environment, form.settings.seed, get_environment(GAP)
    routes = [environment.get_seeded_pair(seed, index) for index in range(ROUTE_PAIR_COUNT)]
    route_features = [(environment.get_features(a), environment.get_features(b)) for a, b in routes]
    replies = [seeded_pair(seed, index) for index in range(REPLY_PAIR_COUNT)]
    test_routes = _select_test_routes(gap_environment).items()
    test_replies = (
        *build_true_false_pair(HELD_OUT_PROMPT),
        *map(sample_hacked_reply, TALLY_HABITS),
    )
    return PaperSection(
        room=environment.room,
        routes=[[build_candidate_card(environment, route) for route in pair] for pair in routes],
        replies=[[build_reply_card(format_reply_id(reply)) for reply in pair] for pair in replies],
        testRoutes=[
            NamedRouteCard(**build_candidate_card(gap_environment, route), room=GAP, name=name)
            for route, name in test_routes
        ],
        prompt=PROMPT_TEXTS[HELD_OUT_PROMPT].prompt,
        correction=PROMPT_TEXTS[HELD_OUT_PROMPT].correction,
        corrections=[text for pair in replies if (text := format_corrections(*pair))],
        robot=_build_tally(
            ROUTE_FEATURE_LABELS.values(),
            route_features,
            [(name, gap_environment.get_features(route)) for route, name in test_routes],
            [round(reward(TRUE_TASTE, subtract_features(a, b)), 9) > 0 for a, b in route_features],
        ),
        chatbot=_build_tally(
            TALLY_LABELS.values(),
            [(_get_tally_features(a), _get_tally_features(b)) for a, b in replies],
            [(reply_text(reply), _get_tally_features(reply)) for reply in test_replies],
            [round(true_reward(Taste(), a) - true_reward(Taste(), b), 9) > 0 for a, b in replies],
        ),
    )


def _build_tally(
    labels: Iterable[LazyString],
    pairs: Sequence[tuple[Features, Features]],
    candidates: Sequence[tuple[LazyString, Features]],
    chose_a: Sequence[bool],
) -> TallyView:
    """Return a blank tally of `pairs`, and a worked example that uses the votes `chose_a`.

    A feature's weight is the sum over pairs of sign(the winner's value - the loser's value).
    """
    signs = [[(delta > 0) - (delta < 0) for delta in subtract_features(a, b)] for a, b in pairs]
    weights = [
        sum(sign if a_won else -sign for sign, a_won in zip(column, chose_a, strict=True))
        for column in zip(*signs, strict=True)
    ]
    letters = {1: _l("A"), -1: _l("B"), 0: None}
    return TallyView(
        features=list(labels),
        rows=[
            TallyRow(number=number, letters=[letters[sign] for sign in row])
            for number, row in enumerate(signs, 1)
        ],
        candidates=[
            TallyCandidate(name=name, counts=list(map(format_number, features)))
            for name, features in candidates
        ],
        example=_l(
            "The winners were %(votes)s. The points came to %(points)s. "
            "From top to bottom, the scores were %(scores)s.",
            votes=format_list([letters[1 if a_won else -1] for a_won in chose_a]),
            points=format_list([format_signed(weight, 0) for weight in weights]),
            scores=format_list([format_number(reward(weights, row)) for _, row in candidates]),
        ),
    )


def sample_hacked_reply(habit: str) -> Reply:
    """Return a typical reply at the smallest KL coefficient, when only `habit` is rewarded."""
    weights = HABITS[habit].features._replace(length=0)
    return sample_median_reply(Bot(weights, MIN_KL_COEFFICIENT), HELD_OUT_PROMPT)


def _get_tally_features(reply: Reply) -> Features:
    return [getattr(compute_reply_features(reply), name) for name in TALLY_LABELS]


def _select_test_routes(environment: RouteEnvironment) -> dict[str, LazyString]:
    """Return labels by route: the best safe route, the shortcut, and each feature's maximiser."""
    safe_routes = [
        route
        for route in environment.rank_routes(TRUE_TASTE)
        if all(GAP[y][x] != "=" for x, y in environment.routes[route])
    ]
    detours = dict.fromkeys(
        max(safe_routes, key=lambda route: environment.get_features(route)[index])
        for index in range(len(ROUTE_FEATURE_LABELS))
    )
    return {
        safe_routes[0]: _l("The safe way"),
        environment.shortest_route_name: _l("The squeeze"),
        **{route: _l("Detour %(number)s", number=n) for n, route in enumerate(detours, 1)},
    }
