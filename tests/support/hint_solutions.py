"""The homework's solutions, written as its hints describe them."""

HINT_SOLUTIONS = {
    "route_features": """\
def route_features(room, path):
    near_wall = 0
    for square in path[1:]:
        if any(not is_free(room, move(square, direction)) for direction in "NSEW"):
            near_wall += 1
    moves = [(x2 - x1, y2 - y1) for (x1, y1), (x2, y2) in zip(path, path[1:])]
    turns = sum(before != after for before, after in zip(moves, moves[1:]))
    return (len(moves), near_wall, turns)
""",
    "reward": """\
def reward(weights, features):
    total = 0
    for weight, feature in zip(weights, features):
        total += weight * feature
    return total
""",
    "prob_prefers_a": """\
def prob_prefers_a(weights, feats_a, feats_b):
    return sigmoid(reward(weights, feats_a) - reward(weights, feats_b))
""",
    "train_reward_model": """\
def train_reward_model(comparisons, lr=0.01, epochs=300):
    weights = [0.0, 0.0, 0.0]
    for epoch in range(epochs):
        for feats_a, feats_b, chose_a in comparisons:
            p = prob_prefers_a(weights, feats_a, feats_b)
            for i in range(3):
                weights[i] += lr * (chose_a - p) * (feats_a[i] - feats_b[i])
    return weights
""",
    "agreement": """\
def agreement(weights, comparisons):
    correct_count = 0
    for feats_a, feats_b, chose_a in comparisons:
        if (reward(weights, feats_a) > reward(weights, feats_b)) == (chose_a == 1):
            correct_count += 1
    return correct_count / len(comparisons)
""",
    "best_route": """\
def best_route(weights, room, routes):
    return max(routes, key=lambda route: reward(weights, route_features(room, route)))
""",
}
