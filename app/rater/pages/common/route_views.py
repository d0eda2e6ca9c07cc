"""Describes routes in words, and builds the views that static/widgets/room.js draws."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypedDict

from rater.core.gridworld.candidates import find_wall_directions, format_directions, route_features
from rater.core.gridworld.rooms import Room, Square
from rater.core.reward_model.bradley_terry import Features, Weights
from rater.locales import LazyString, format_list, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.route_environment import RouteEnvironment
from rater.pages.common.weight_estimate import WeightEstimate

ROUTE_FEATURE_LABELS = {
    "length": _l("Steps"),
    "near_wall": _l("Wall brushes"),
    "turns": _l("Turns"),
}
ROUTE_FEATURE_NOUNS = (_l("steps"), _l("wall brushes"), _l("turns"))


def format_feature_names(indices: Iterable[int]) -> LazyString:
    """Format feature indices as a list of nouns, such as "steps and turns"."""
    return format_list([ROUTE_FEATURE_NOUNS[index] for index in indices])


def describe_features(features: Features) -> LazyString:
    length, near_wall, turns = features
    counts = [
        lazy_ngettext("%(n)s step", "%(n)s steps", length),
        lazy_ngettext("%(n)s wall brush", "%(n)s wall brushes", near_wall),
        lazy_ngettext("%(n)s turn", "%(n)s turns", turns),
    ]
    return format_list(counts, conjunction=False)


def describe_moves(moves: str) -> LazyString:
    segments = [_describe_segment(direction, len(list(run))) for direction, run in groupby(moves)]
    return _l("It goes %(legs)s.", legs=format_list(segments, conjunction=False))


def _describe_segment(direction: str, length: int) -> LazyString:
    match direction:
        case "N":
            return _l("up %(squares)s", squares=length)
        case "S":
            return _l("down %(squares)s", squares=length)
        case "E":
            return _l("right %(squares)s", squares=length)
    return _l("left %(squares)s", squares=length)


def describe_learned_weights(estimate: WeightEstimate) -> LazyString:
    """Return one sentence about the weights that differ significantly from zero."""
    likes, dislikes = (
        [k for k in range(len(ROUTE_FEATURE_NOUNS)) if estimate.get_significant_sign(k) == sign]
        for sign in (1, -1)
    )
    if likes and dislikes:
        return _l(
            "It has learned to like %(likes)s and avoid %(dislikes)s.",
            likes=format_feature_names(likes),
            dislikes=format_feature_names(dislikes),
        )
    if likes:
        return _l("It has learned to like %(likes)s.", likes=format_feature_names(likes))
    if dislikes:
        return _l("It has learned to avoid %(dislikes)s.", dislikes=format_feature_names(dislikes))
    return _l("It is not sure of anything yet.")


class RouteLine(TypedDict):
    """A route's squares, with a marker for each wall contact and each turn."""

    squares: Sequence[Square]
    wall_contacts: list[tuple[int, int, str, int]]  # x, y, wall direction, earlier visit count
    turn_indices: list[int]  # indices into `squares`


class RouteCard(TypedDict):
    route: RouteLine
    features: str  # for tests, such as "11,8,1"
    length: int
    near_wall: int
    turns: int
    units: tuple[LazyString, LazyString, LazyString]  # the noun for each of those counts
    summary: LazyString
    directions: LazyString
    description: LazyString  # the text alternative


def build_route_card(room: Room, route: Sequence[Square]) -> RouteCard:
    moves, features = format_directions(route), route_features(room, route)
    visit_counts: Counter[Square] = Counter()
    wall_contacts = []
    for square in route[1:]:
        if wall_directions := find_wall_directions(room, square):
            wall_contacts.append((*square, wall_directions[0], visit_counts[square]))
            visit_counts[square] += 1
    turn_indices = [i for i in range(1, len(moves)) if moves[i] != moves[i - 1]]
    length, near_wall, turns = features
    summary, directions = describe_features(features), describe_moves(moves)
    return RouteCard(
        route=RouteLine(squares=route, wall_contacts=wall_contacts, turn_indices=turn_indices),
        features=",".join(map(str, features)),
        length=length,
        near_wall=near_wall,
        turns=turns,
        units=(
            lazy_ngettext("step", "steps", length),
            lazy_ngettext("wall brush", "wall brushes", near_wall),
            lazy_ngettext("turn", "turns", turns),
        ),
        summary=summary,
        directions=directions,
        description=_l("This route has %(features)s. %(legs)s", features=summary, legs=directions),
    )


@lru_cache(maxsize=1024)
def build_candidate_card(environment: RouteEnvironment, name: str) -> RouteCard:
    return build_route_card(environment.room, environment.routes[name])


class RouteFigure(TypedDict):
    """An animated route, if there is one, drawn over a dotted reference route."""

    route: RouteLine | None
    reference_route: RouteLine | None
    autoplay: bool
    features: str | None
    summary: LazyString
    description: LazyString


def build_route_figure(card: RouteCard | None, reference: RouteCard | None = None) -> RouteFigure:
    return RouteFigure(
        route=card["route"] if card else None,
        reference_route=reference["route"] if reference else None,
        autoplay=True,
        features=card["features"] if card else None,
        summary=card["summary"] if card else _l("No favourite yet"),
        description=card["description"] if card else _l("No favourite yet"),
    )


def build_best_route_figure(environment: RouteEnvironment, weights: Weights) -> RouteFigure:
    best_name = environment.find_best_route(weights)
    return build_route_figure(
        build_candidate_card(environment, best_name) if best_name else None,
        build_candidate_card(environment, environment.shortest_route_name),
    )
