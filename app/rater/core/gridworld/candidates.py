"""Path finding, the candidate routes of a room, and their features."""

from collections.abc import Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import pairwise

from rater.core.gridworld.rooms import (
    DIRECTION_OFFSETS,
    Room,
    Square,
    find_marker,
    is_free,
    list_free_squares,
    move,
    validate_room,
    validate_square,
)
from rater.core.reward_model.bradley_terry import Weights, rank_by_reward
from rater.core.reward_model.validation import check_iterable

Route = list[Square]

ROUTE_FEATURES = ("length", "near_wall", "turns")
_OFFSET_DIRECTIONS = {offset: direction for direction, offset in DIRECTION_OFFSETS.items()}


@lru_cache(maxsize=8)
def build_adjacency(room: Room) -> dict[Square, list[Square]]:
    """Map each free square to its free neighbours, in the order N, S, E, W."""
    return {
        square: [other for d in DIRECTION_OFFSETS if is_free(room, other := move(square, d))]
        for square in list_free_squares(room)
    }


def astar_path(room: Room, start: Square, goal: Square) -> Route:
    """Find a shortest route by A* search.

    Args:
        room: The room's rows, where "#" is a wall.
        start: The first square, as (x, y).
        goal: The last square.

    Returns:
        The route's squares, both ends included, or [] if there is no route.

    Raises:
        ValueError: If the room or a square is malformed.
    """
    adjacency = build_adjacency(validate_room(room))
    start, goal = validate_square(start), validate_square(goal)
    goal_x, goal_y = goal
    heap = [(0, start)] if start in adjacency else []
    costs = {start: 0}
    parents: dict[Square, Square] = {}
    while heap:
        _, square = heappop(heap)
        if square == goal:
            route = [square]
            while route[-1] in parents:
                route.append(parents[route[-1]])
            return route[::-1]
        cost = costs[square] + 1
        for neighbour in adjacency[square]:
            if neighbour not in costs or cost < costs[neighbour]:
                costs[neighbour], parents[neighbour] = cost, square
                x, y = neighbour
                heappush(heap, (cost + abs(x - goal_x) + abs(y - goal_y), neighbour))
    return []


def candidate_routes(room: Room) -> list[Route]:
    """Return a shortest route from "R" to "B" via each reachable square, without duplicates.

    Args:
        room: The room's rows, where "#" is a wall.

    Raises:
        ValueError: If the room is malformed, or does not have exactly one "R" and one "B".
    """
    room = validate_room(room)
    start, goal = find_marker(room, "R"), find_marker(room, "B")
    routes: dict[tuple[Square, ...], None] = {}
    for waypoint in list_free_squares(room):
        prefix = astar_path(room, start, waypoint)
        if prefix and (suffix := astar_path(room, waypoint, goal)):
            routes[tuple(prefix + suffix[1:])] = None
    return [list(route) for route in routes]


def format_directions(path: Sequence[Square]) -> str:
    """Return a route as compass directions, such as "EESS"."""
    return "".join(_OFFSET_DIRECTIONS[x2 - x1, y2 - y1] for (x1, y1), (x2, y2) in pairwise(path))


def find_wall_directions(room: Room, square: Square) -> list[str]:
    return [d for d in DIRECTION_OFFSETS if not is_free(room, move(square, d))]


def route_features(room: Room, path: Sequence[Square]) -> tuple[int, int, int]:
    """Compute the features that the reward model sees of a route.

    Args:
        room: The room's rows, where "#" is a wall.
        path: The route's squares, both ends included.

    Returns:
        (length, near_wall, turns): counts of steps, of steps that end beside a wall, and of turns.

    Raises:
        ValueError: If `path` is empty, visits a wall, leaves the room or skips a square.
    """
    adjacency = build_adjacency(validate_room(room))
    route = list(map(validate_square, check_iterable(path, "a route")))
    if not route:
        raise ValueError("a route needs at least one square")
    for square in route:
        if square not in adjacency:
            raise ValueError(f"the route visits {square}, which is a wall or outside the room")
    for source, target in pairwise(route):
        if target not in adjacency[source]:
            raise ValueError(f"the route goes from {source} to {target}, which is not one step")
    directions = format_directions(route)
    near_wall = sum(len(adjacency[square]) < len(DIRECTION_OFFSETS) for square in route[1:])
    turns = sum(previous != current for previous, current in pairwise(directions))
    return len(directions), near_wall, turns


def best_route(weights: Weights, room: Room, routes: Sequence[Route]) -> Route:
    """Return the route with the highest reward (best-of-n), or the first such route on a tie.

    Args:
        weights: The reward model's weights for (length, near_wall, turns).
        room: The room that contains the routes.
        routes: The candidates.

    Raises:
        ValueError: If `routes` is empty, or a route or `weights` is invalid.
    """
    if not (routes := check_iterable(routes, "routes")):
        raise ValueError("best_route needs at least one route")
    return routes[rank_by_reward(weights, [route_features(room, route) for route in routes])[0]]
