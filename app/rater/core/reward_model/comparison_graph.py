"""The design matrix for item scores, as a graph: a node for each item, an edge for each pair.

A pair's row is +1 for its first item and -1 for its second. With `has_side`, a last column holds 1.
"""

from collections.abc import Sequence
from math import inf, sumprod
from typing import NamedTuple

from rater.core.reward_model.components import Pair
from rater.core.reward_model.elimination import create_solver
from rater.core.reward_model.linear_algebra import add_scaled

MIN_EDGE_WEIGHT = 1e-100  # keeps a component connected if a pair's information underflows


class Subgraph(NamedTuple):
    """A connected component. Node i is `items[i]`, and edge e is the pair at `pair_indices[e]`."""

    items: list[int]
    edges: list[Pair]  # lower node first
    pair_indices: list[int]


class ComparisonGraph:
    """A `Design` whose operations take time in proportion to the number of pairs."""

    def __init__(self, pairs: list[Pair], components: list[list[int]], has_side: bool) -> None:
        self.pairs, self.has_side = pairs, has_side
        self.item_count = sum(map(len, components))
        self.subgraphs = [Subgraph(items, [], []) for items in components if len(items) > 1]
        subgraph_of = {item: subgraph for subgraph in self.subgraphs for item in subgraph.items}
        node_of = {item: node for items in components for node, item in enumerate(items)}
        for pair_index, (a, b) in enumerate(pairs):
            if a != b:
                subgraph, i, j = subgraph_of[a], node_of[a], node_of[b]
                subgraph.edges.append((i, j) if i < j else (j, i))
                subgraph.pair_indices.append(pair_index)

    def multiply(self, vector: Sequence[float]) -> list[float]:
        side = vector[-1] if self.has_side else 0.0
        return [vector[a] - vector[b] + side for a, b in self.pairs]

    def multiply_transposed(self, vector: Sequence[float]) -> list[float]:
        totals = [0.0] * self.item_count
        for (a, b), value in zip(self.pairs, vector, strict=True):
            totals[a] += value
            totals[b] -= value
        return [*totals, sum(vector)] if self.has_side else totals

    def factorize(self, row_weights: Sequence[float]) -> GraphFactorization:
        return GraphFactorization(self, row_weights)


class GraphFactorization:
    """The information matrix: a Laplacian for each component, and the side's Schur complement."""

    def __init__(self, graph: ComparisonGraph, row_weights: Sequence[float]) -> None:
        self.graph = graph
        self.solvers = []
        for subgraph in graph.subgraphs:
            adjacency: list[dict[int, float]] = [{} for _ in subgraph.items]
            for (i, j), pair_index in zip(subgraph.edges, subgraph.pair_indices, strict=True):
                weight = adjacency[i].get(j, 0.0) + row_weights[pair_index]
                adjacency[i][j] = adjacency[j][i] = max(weight, MIN_EDGE_WEIGHT)
            self.solvers.append((subgraph, create_solver(adjacency)))
        # How every parameter moves if the side's weight rises by 1 and the scores are refitted.
        self.side_direction, self.side_variance = [0.0] * graph.item_count, 0.0
        if graph.has_side:
            scores = self._solve_scores(graph.multiply_transposed(row_weights))
            self.side_direction = [*(-score for score in scores), 1.0]
            squared_logits = [x * x for x in graph.multiply(self.side_direction)]
            self.side_variance = 1 / max(sumprod(row_weights, squared_logits), MIN_EDGE_WEIGHT)

    def _solve_scores(self, vector: Sequence[float]) -> list[float]:
        """Solve each component's Laplacian system, and centre each solution."""
        scores = [0.0] * self.graph.item_count
        for subgraph, solver in self.solvers:
            solution = solver.solve([vector[item] for item in subgraph.items])
            mean = sum(solution) / len(solution)
            for item, value in zip(subgraph.items, solution, strict=True):
                scores[item] = value - mean
        return scores

    def solve(self, vector: Sequence[float]) -> list[float]:
        """Solve X'WX x = `vector`, with x centred within each component."""
        scores = self._solve_scores(vector) + [0.0] * self.graph.has_side
        side = self.side_variance * sumprod(self.side_direction, vector)
        return add_scaled(scores, side, self.side_direction)

    def compute_logit_variances(self) -> list[float]:
        variances = [self.side_variance * x * x for x in self.graph.multiply(self.side_direction)]
        for subgraph, solver in self.solvers:
            resistances = solver.compute_resistances(subgraph.edges)
            for pair_index, resistance in zip(subgraph.pair_indices, resistances, strict=True):
                variances[pair_index] += resistance
        return variances

    def compute_weight_variances(self) -> list[float]:
        """Return the variance of each centred score (infinite without a pair), then the side's."""
        variances = [inf] * self.graph.item_count
        for subgraph, solver in self.solvers:
            centered = solver.compute_centered_variances()
            for item, variance in zip(subgraph.items, centered, strict=True):
                variances[item] = variance + self.side_variance * self.side_direction[item] ** 2
        return variances + [self.side_variance] * self.graph.has_side
