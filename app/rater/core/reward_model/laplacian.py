"""Solvers for the information matrix of item scores, which is a weighted graph Laplacian.

The variance of the difference between two scores is the effective resistance between their nodes.
A connected graph with a narrow band is factorised exactly. That includes every small graph, and
every long, thin one. The others are usually well connected, so conjugate gradients converge fast.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import dist, sqrt, sumprod
from operator import itemgetter
from random import Random

from rater.core.reward_model.linear_algebra import (
    MIN_RELATIVE_PIVOT,
    Matrix,
    add_scaled,
    extend_inverse_block,
)

# For each node, the weight of the edge to each neighbour. Nodes are in breadth-first order.
Adjacency = Sequence[dict[int, float]]
Edges = Iterable[tuple[int, int]]

MAX_BANDED_COST = 20_000_000  # sum of squared row lengths: 391 dense rows, or 2,000 rows of 100
RESISTANCE_SAMPLE_COUNT = 16  # drawn on every iteration of a fit, for the leverages
VARIANCE_SAMPLE_COUNT = 128  # drawn once, for the standard errors
RESIDUAL_TOLERANCE = 1e-5  # relative to the norm of the right-hand side


class BandedSolver:
    """An exact Cholesky factorisation that skips the zeros before each row's first neighbour."""

    def __init__(self, adjacency: Adjacency) -> None:
        self.starts = get_row_starts(adjacency)  # non-decreasing, given breadth-first order
        self.rows: Matrix = []  # row i of the factor, from column starts[i] to column i - 1
        self.pivots: list[float] = []
        for i, (start, neighbors) in enumerate(zip(self.starts, adjacency, strict=True)):
            row: list[float] = []
            for j in range(start, i):
                overlap = sumprod(self.rows[j][start - self.starts[j] :], row)
                row.append((-neighbors.get(j, 0.0) - overlap) / self.pivots[j])
            # Grounding node 0 removes the singularity, and changes no difference between nodes.
            diagonal = sum(neighbors.values()) + (i == 0)
            self.rows.append(row)
            remainder = diagonal - sumprod(row, row)
            self.pivots.append(sqrt(max(remainder, MIN_RELATIVE_PIVOT * diagonal)))

    def solve(self, vector: Sequence[float]) -> list[float]:
        """Return an x for which the Laplacian times x is `vector`, which must sum to zero."""
        x: list[float] = []
        for i, start in enumerate(self.starts):
            x.append((vector[i] - sumprod(self.rows[i], x[start:])) / self.pivots[i])
        for i, start in reversed(list(enumerate(self.starts))):
            x[i] = value = x[i] / self.pivots[i]
            x[start:i] = add_scaled(x[start:i], -value, self.rows[i])
        return x

    @cached_property
    def _inverse_band(self) -> Matrix:
        """Entry [j][d] is the inverse's entry (j, j + d), within the band (Takahashi, 1973)."""
        band: Matrix = []
        block: Matrix = []  # the inverse, restricted to the rows below j that reach column j
        for j, pivot in reversed(list(enumerate(self.pivots))):
            while block and self.starts[j + len(block)] > j:
                block.pop()
                for block_row in block:
                    block_row.pop()
            column = [self.rows[i][j - i] / pivot for i in range(j + 1, j + 1 + len(block))]
            extend_inverse_block(block, column, pivot)
            band.append(block[0][:])
        return band[::-1]

    def compute_resistances(self, edges: Edges) -> list[float]:
        """Return the variance of the difference across each edge (i, j), where i < j."""
        band = self._inverse_band
        return [abs(band[i][0] + band[j][0] - 2 * band[i][j - i]) for i, j in edges]

    def compute_centered_variances(self) -> list[float]:
        """Return the variance of each node's value minus the mean of all values."""
        node_count = len(self.pivots)
        mean_covariances = self.solve([1 / node_count] * node_count)
        mean_variance = sum(mean_covariances) / node_count
        return [
            abs(row[0] - 2 * covariance + mean_variance)
            for row, covariance in zip(self._inverse_band, mean_covariances, strict=True)
        ]


class IterativeSolver:
    """Conjugate gradients, with variances estimated from seeded samples.

    Write the Laplacian as D - W, with D diagonal. For differences between nodes, its inverse is
    D⁻¹ + D⁻¹WD⁻¹ + the covariance of each node's weighted mean of its neighbours. The first two
    terms are exact and usually dominate, so only the last one has a sampling error.
    """

    def __init__(self, adjacency: Adjacency) -> None:
        self.adjacency = adjacency
        self.degrees = [sum(neighbors.values()) for neighbors in adjacency]
        self.scales = scales = [1 / sqrt(degree) for degree in self.degrees]
        # The Laplacian, scaled to a unit diagonal: each row's values, and a getter for its columns.
        self.rows = [
            (
                (1.0, *[-weight * scales[i] * scales[j] for j, weight in neighbors.items()]),
                itemgetter(i, *neighbors),
            )
            for i, neighbors in enumerate(adjacency)
        ]

    def solve(self, vector: Sequence[float]) -> list[float]:
        """Return an x for which the Laplacian times x is `vector`, which must sum to zero."""
        # Near a maximum, the rounding error in the sum would exceed the tolerance.
        mean = sum(vector) / len(vector)
        residual = [
            (value - mean) * scale for value, scale in zip(vector, self.scales, strict=True)
        ]
        x, direction = [0.0] * len(residual), residual
        squared_norm = sumprod(residual, residual)
        threshold = RESIDUAL_TOLERANCE**2 * squared_norm
        for _ in range(10 * len(x)):
            if squared_norm <= threshold:
                break
            product = [sumprod(values, get_columns(direction)) for values, get_columns in self.rows]
            step_size = squared_norm / sumprod(direction, product)
            x = add_scaled(x, step_size, direction)
            residual = add_scaled(residual, -step_size, product)
            previous_norm, squared_norm = squared_norm, sumprod(residual, residual)
            direction = add_scaled(residual, squared_norm / previous_norm, direction)
        return [value * scale for value, scale in zip(x, self.scales, strict=True)]

    def _sample_neighbor_means(self, sample_count: int) -> list[tuple[float, ...]]:
        """Return, for each node, its neighbours' weighted mean in each centred sample."""
        rng, samples = Random(0), []
        edges = [
            (i, j, sqrt(weight))
            for i, neighbors in enumerate(self.adjacency)
            for j, weight in neighbors.items()
            if i < j
        ]
        for _ in range(sample_count):
            noise = [0.0] * len(self.degrees)  # its covariance is the Laplacian
            for (i, j, amplitude), byte in zip(edges, rng.randbytes(len(edges)), strict=True):
                term = amplitude if byte < 128 else -amplitude
                noise[i] += term
                noise[j] -= term
            x = self.solve(noise)
            mean = sum(x) / len(x)
            terms = zip(x, noise, self.degrees, strict=True)
            samples.append([value - term / degree - mean for value, term, degree in terms])
        return list(zip(*samples, strict=True))

    def compute_resistances(self, edges: Edges) -> list[float]:
        """Return the variance of the difference across each edge (i, j)."""
        means, degrees = self._sample_neighbor_means(RESISTANCE_SAMPLE_COUNT), self.degrees
        return [
            (degrees[i] + degrees[j] - 2 * self.adjacency[i][j]) / (degrees[i] * degrees[j])
            + dist(means[i], means[j]) ** 2 / RESISTANCE_SAMPLE_COUNT
            for i, j in edges
        ]

    def compute_centered_variances(self) -> list[float]:
        """Return the variance of each node's value minus the mean of all values."""
        # Centring also changes the exact terms, by a fraction of order 1 / node count: ignored.
        samples = self._sample_neighbor_means(VARIANCE_SAMPLE_COUNT)
        return [
            1 / degree + sumprod(means, means) / VARIANCE_SAMPLE_COUNT
            for degree, means in zip(self.degrees, samples, strict=True)
        ]


def get_row_starts(adjacency: Adjacency) -> list[int]:
    """Return the column of the first non-zero entry in each row of the Laplacian."""
    return [min(i, *neighbors) for i, neighbors in enumerate(adjacency)]


def has_narrow_band(adjacency: Adjacency) -> bool:
    """Return whether `BandedSolver` would cost no more than MAX_BANDED_COST."""
    row_lengths = [i - start for i, start in enumerate(get_row_starts(adjacency))]
    return sumprod(row_lengths, row_lengths) <= MAX_BANDED_COST
