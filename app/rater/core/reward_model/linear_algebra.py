"""Linear algebra for symmetric positive-definite matrices."""

from collections.abc import Sequence
from math import sqrt, sumprod

Matrix = list[list[float]]

MIN_RELATIVE_PIVOT = 1e-13  # a smaller fraction of the diagonal entry is rounding error


class Cholesky:
    """The factorisation A = LL', with L lower triangular. Only A's lower triangle is read."""

    def __init__(self, matrix: Matrix) -> None:
        self.rows: Matrix = []  # of L, without the diagonal
        self.pivots: list[float] = []  # L's diagonal
        for i, entries in enumerate(matrix):
            self.rows.append(row := self._substitute_forward(entries))
            remainder = entries[i] - sumprod(row, row)
            self.pivots.append(sqrt(max(remainder, MIN_RELATIVE_PIVOT * entries[i], 1e-100)))

    def _substitute_forward(self, vector: Sequence[float]) -> list[float]:
        """Solve Ly = `vector`."""
        y: list[float] = []
        for row, pivot, value in zip(self.rows, self.pivots, vector, strict=False):
            y.append((value - sumprod(row, y)) / pivot)
        return y

    def solve(self, vector: Sequence[float]) -> list[float]:
        """Solve Ax = `vector`."""
        x, y = [], self._substitute_forward(vector)
        for row, pivot in zip(reversed(self.rows), reversed(self.pivots), strict=True):
            x.append(value := y.pop() / pivot)
            y = add_scaled(y, -value, row)
        return x[::-1]

    def compute_inverse(self) -> Matrix:
        """Return A⁻¹, extending its bottom-right block by one row and column at a time."""
        block: Matrix = []
        for j, pivot in reversed(list(enumerate(self.pivots))):
            extend_inverse_block(block, [row[j] / pivot for row in self.rows[j + 1 :]], pivot)
        return block


def extend_inverse_block(block: Matrix, column: Sequence[float], pivot: float) -> None:
    """Prepend a row and column to a block of A⁻¹. `column` is L's below `pivot`, divided by it."""
    border = [-sumprod(row, column) for row in block]
    for row, entry in zip(block, border, strict=True):
        row.insert(0, entry)
    block.insert(0, [1 / pivot**2 - sumprod(border, column), *border])


def add_scaled(vector: Sequence[float], factor: float, other: Sequence[float]) -> list[float]:
    """Return vector + factor * other."""
    return [a + factor * b for a, b in zip(vector, other, strict=True)]


def build_diagonal_matrix(diagonal: Sequence[float]) -> Matrix:
    return [[value * (j == k) for k in range(len(diagonal))] for j, value in enumerate(diagonal)]
