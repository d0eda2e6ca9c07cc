"""`rater lesson`: the learned weights, test agreement and chosen route of lesson 1."""

from rater.core.gridworld.candidates import ROUTE_FEATURES
from rater.core.gridworld.rooms import ROOM
from rater.core.gridworld.simulated_rater import TRUE_TASTE
from rater.core.reward_model.bradley_terry import agreement, reward
from rater.pages.common.route_environment import RouteEnvironment
from rater.pages.common.route_views import describe_features


def format_lesson_report() -> str:
    environment = RouteEnvironment(ROOM)
    weights = environment.train_weights(environment.simulated_comparisons)
    lines = [
        f"{len(environment.routes)} candidate routes; a simulated person gave "
        f"{len(environment.simulated_comparisons)} answers.",
        "",
        f"{'feature':<10}{'learned':>9}{'true':>7}",
        *(
            f"{feature:<10}{learned:>9.4f}{true:>7.1f}"
            for feature, learned, true in zip(ROUTE_FEATURES, weights, TRUE_TASTE, strict=True)
        ),
        "",
        f"Agreement on {len(environment.test_comparisons)} new answers: "
        f"{agreement(weights, environment.test_comparisons):.0%} "
        f"(the true taste scores {agreement(TRUE_TASTE, environment.test_comparisons):.0%})",
    ]
    for title, name in (
        ("Shortest route (A*)", environment.shortest_route_name),
        ("Chosen route", environment.rank_routes(weights)[0]),
    ):
        features, route = environment.get_features(name), environment.routes[name]
        lines += [
            "",
            f"{title}: {name}",
            f"{describe_features(features)}; true reward {reward(TRUE_TASTE, features):.1f}",
            *(
                "".join("*" if (x, y) in route[1:-1] else cell for x, cell in enumerate(row))
                for y, row in enumerate(ROOM)
            ),
        ]
    return "\n".join(lines)
