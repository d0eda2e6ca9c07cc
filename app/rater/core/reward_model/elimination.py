"""Exact elimination of a Laplacian's low-degree nodes, before the remaining core is solved.

Trees and chains slow conjugate gradients down, and have the largest sampling errors. Eliminating a
node connects its neighbours to each other (the star-mesh transform), and changes no resistance.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from math import sumprod
from typing import NamedTuple

from rater.core.reward_model.components import find_components
from rater.core.reward_model.laplacian import (
    Adjacency,
    BandedSolver,
    Edges,
    IterativeSolver,
    has_narrow_band,
)

MAX_DEGREE = 4  # eliminating a node with this many neighbours adds at most two edges overall


class EliminatedNode(NamedTuple):
    """Its value is the weighted mean of its neighbours' values, plus independent noise."""

    node: int
    coefficients: dict[int, float]  # by neighbour; they sum to 1
    noise_variance: float


class EliminationSolver:
    """The operations of `BandedSolver`, for a graph whose band is too wide."""

    def __init__(self, adjacency: Adjacency) -> None:
        self.node_count = len(adjacency)
        self.eliminated: list[EliminatedNode] = []
        remaining = {node: dict(neighbors) for node, neighbors in enumerate(adjacency)}
        for max_degree in range(1, MAX_DEGREE + 1):
            queue = list(remaining)
            for node in queue:
                if node in remaining and len(remaining[node]) <= max_degree and len(remaining) > 2:
                    queue += remaining[node]
                    self.eliminated.append(eliminate_node(remaining, node))
        self.core_edges = [(i, j) for i, neighbors in remaining.items() for j in neighbors if i < j]
        self.core_nodes = max(find_components(self.node_count, self.core_edges), key=len)
        self.core_index = index = {node: i for i, node in enumerate(self.core_nodes)}
        core = [{index[j]: weight for j, weight in remaining[i].items()} for i in self.core_nodes]
        self.core_solver = BandedSolver(core) if has_narrow_band(core) else IterativeSolver(core)

    def solve(self, vector: Sequence[float]) -> list[float]:
        """Return an x for which the Laplacian times x is `vector`, which must sum to zero."""
        x = list(vector)
        for node, coefficients, _ in self.eliminated:
            for neighbor, coefficient in coefficients.items():
                x[neighbor] += coefficient * x[node]
        solution = self.core_solver.solve([x[node] for node in self.core_nodes])
        for node, value in zip(self.core_nodes, solution, strict=True):
            x[node] = value
        for node, coefficients, noise_variance in reversed(self.eliminated):
            neighbor_mean = sumprod(coefficients.values(), [x[j] for j in coefficients])
            x[node] = noise_variance * x[node] + neighbor_mean
        return x

    @cached_property
    def _resistances(self) -> list[dict[int, float]]:
        """For each node, the resistance to itself and to each neighbour, added edges included."""
        resistances = [{node: 0.0} for node in range(self.node_count)]
        index = self.core_index
        edges = [(min(index[i], index[j]), max(index[i], index[j])) for i, j in self.core_edges]
        core_resistances = self.core_solver.compute_resistances(edges)
        for (i, j), resistance in zip(self.core_edges, core_resistances, strict=True):
            resistances[i][j] = resistances[j][i] = resistance
        for eliminated in reversed(self.eliminated):
            for j in eliminated.coefficients:
                resistance = propagate_variance(eliminated, resistances[j], resistances)
                resistances[eliminated.node][j] = resistances[j][eliminated.node] = resistance
        return resistances

    def compute_resistances(self, edges: Edges) -> list[float]:
        """Return the variance of the difference across each edge (i, j)."""
        return [self._resistances[i][j] for i, j in edges]

    def compute_centered_variances(self) -> list[float]:
        """Return the variance of each node's value minus the mean of all values."""
        core_variances = self.core_solver.compute_centered_variances()
        variances = dict(zip(self.core_nodes, core_variances, strict=True))
        for eliminated in reversed(self.eliminated):
            variances[eliminated.node] = propagate_variance(
                eliminated, variances, self._resistances
            )
        # These are relative to the core's mean. `shift` is the overall mean minus the core's mean.
        nodes, core_size = range(self.node_count), len(self.core_nodes)
        shift = [1 / self.node_count - (node in self.core_index) / core_size for node in nodes]
        covariances = self.solve(shift)
        core_covariance = sum([covariances[node] for node in self.core_nodes]) / core_size
        offset = sumprod(shift, covariances) + 2 * core_covariance
        return [abs(variances[node] - 2 * covariances[node] + offset) for node in nodes]


def eliminate_node(adjacency: dict[int, dict[int, float]], node: int) -> EliminatedNode:
    """Remove `node` from `adjacency`, and add the equivalent edges between its neighbours."""
    neighbors = adjacency.pop(node)
    total_weight = sum(neighbors.values())
    coefficients = {j: weight / total_weight for j, weight in neighbors.items()}
    for j in neighbors:
        del adjacency[j][node]
    for i, j in combinations(neighbors, 2):
        weight = adjacency[i].get(j, 0.0) + neighbors[i] * coefficients[j]
        adjacency[i][j] = adjacency[j][i] = weight
    return EliminatedNode(node, coefficients, 1 / total_weight)


def propagate_variance(
    eliminated: EliminatedNode, variances: dict[int, float], resistances: Adjacency
) -> float:
    """Return the node's variance about a reference, given its neighbours' `variances` about it."""
    terms = eliminated.coefficients.items()
    mean_variance = sum([coefficient * variances[j] for j, coefficient in terms])
    dispersion = sum([a * b * resistances[i][j] for (i, a), (j, b) in combinations(terms, 2)])
    return eliminated.noise_variance + max(mean_variance - dispersion, 0.0)


def create_solver(adjacency: Adjacency) -> BandedSolver | EliminationSolver:
    """Return a solver for a connected graph of two or more nodes."""
    return BandedSolver(adjacency) if has_narrow_band(adjacency) else EliminationSolver(adjacency)
