"""The gridworld as a `Task`."""

from rater.core.gridworld.candidates import (
    astar_path,
    candidate_routes,
    format_directions,
    route_features,
)
from rater.core.gridworld.rooms import Room, find_marker
from rater.core.task import FiniteTask


class RouteTask(FiniteTask):
    """The items are the room's candidate routes, identified by their directions, such as "EESS"."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self.routes = {format_directions(route): route for route in candidate_routes(room)}
        self.shortest_route_name = format_directions(
            astar_path(room, find_marker(room, "R"), find_marker(room, "B"))
        )
        features = {name: route_features(room, route) for name, route in self.routes.items()}
        super().__init__("/".join(room), features)
