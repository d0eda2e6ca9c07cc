"""The homework's six functions, written straight from their definitions, as an oracle."""

import math


def route_features(room, path):
    near_wall = 0
    for x, y in path[1:]:
        if "#" in (room[y - 1][x], room[y + 1][x], room[y][x - 1], room[y][x + 1]):
            near_wall += 1
    steps = [
        (path[i][0] - path[i - 1][0], path[i][1] - path[i - 1][1]) for i in range(1, len(path))
    ]
    turns = len([i for i in range(1, len(steps)) if steps[i] != steps[i - 1]])
    return (len(path) - 1, near_wall, turns)


def reward(weights, features):
    return sum(w * f for w, f in zip(weights, features, strict=False))


def prob_prefers_a(weights, feats_a, feats_b):
    return 1 / (1 + math.exp(-(reward(weights, feats_a) - reward(weights, feats_b))))


def train_reward_model(comparisons, lr=0.01, epochs=300):
    weights = [0.0] * len(comparisons[0][0])
    for _ in range(epochs):
        for feats_a, feats_b, chose_a in comparisons:
            p = prob_prefers_a(weights, feats_a, feats_b)
            for i in range(len(weights)):
                weights[i] += lr * (chose_a - p) * (feats_a[i] - feats_b[i])
    return weights


def agreement(weights, comparisons):
    right = 0
    for feats_a, feats_b, chose_a in comparisons:
        if (reward(weights, feats_a) > reward(weights, feats_b)) == (chose_a == 1):
            right += 1
    return right / len(comparisons)


def best_route(weights, room, routes):
    return max(routes, key=lambda route: reward(weights, route_features(room, route)))
