"""The design matrix X: a row of feature differences for each pair, and a column for each weight."""

from collections.abc import Sequence
from math import sumprod
from operator import mul
from typing import Protocol

from rater.core.reward_model.linear_algebra import Cholesky, Matrix

type SparseRow = Sequence[tuple[int, float]]  # (column, value) for each non-zero value, in order


class Factorization(Protocol):
    """A factorised information matrix X'WX, whose inverse is the covariance of the weights."""

    def solve(self, vector: Sequence[float]) -> list[float]: ...

    def compute_logit_variances(self) -> list[float]: ...

    def compute_weight_variances(self) -> list[float]: ...


class Design(Protocol):
    """The operations on X that a fit needs: Xv, X'v, and X'WX for W = diag(`row_weights`)."""

    def multiply(self, vector: Sequence[float]) -> list[float]: ...

    def multiply_transposed(self, vector: Sequence[float]) -> list[float]: ...

    def factorize(self, row_weights: Sequence[float]) -> Factorization: ...


class DenseDesign:
    def __init__(self, columns: Matrix) -> None:
        self.columns, self.column_count = columns, len(columns)
        self.rows = list(zip(*columns, strict=True))

    def stack_identity(self) -> DenseDesign:
        """Return X with the identity matrix's rows below its own."""
        indices = range(self.column_count)
        return DenseDesign([self.columns[j] + [float(j == k) for k in indices] for j in indices])

    def multiply(self, vector: Sequence[float]) -> list[float]:
        return [sumprod(row, vector) for row in self.rows]

    def multiply_transposed(self, vector: Sequence[float]) -> list[float]:
        return [sumprod(column, vector) for column in self.columns]

    def compute_gram_matrix(self, row_weights: Sequence[float]) -> Matrix:
        """Return the lower triangle of X'WX."""
        weighted = (list(map(mul, column, row_weights)) for column in self.columns)
        return [[sumprod(a, b) for b in self.columns[: k + 1]] for k, a in enumerate(weighted)]

    def factorize(self, row_weights: Sequence[float]) -> FeatureFactorization:
        return FeatureFactorization(self, row_weights)

    def compute_quadratic_forms(self, matrix: Matrix) -> list[float]:
        """Return x'Ax for each row x. If A is the weights' covariance, that is Var(logit)."""
        totals = [0.0] * len(self.rows)
        for j, xs in enumerate(self.columns):
            for k, ys in enumerate(self.columns[: j + 1]):
                if a := matrix[j][k] * (1 if j == k else 2):
                    totals = [total + a * x * y for total, x, y in zip(totals, xs, ys, strict=True)]
        return [total if total > 0 else 0.0 for total in totals]


class SparseDesign:
    """The operations of `DenseDesign`, faster if most entries are zero."""

    def __init__(self, rows: Sequence[SparseRow], column_count: int) -> None:
        self.rows, self.column_count = rows, column_count

    def stack_identity(self) -> SparseDesign:
        identity = [[(k, 1.0)] for k in range(self.column_count)]
        return SparseDesign([*self.rows, *identity], self.column_count)

    def multiply(self, vector: Sequence[float]) -> list[float]:
        products = []
        for row in self.rows:
            total = 0.0
            for k, x in row:
                total += x * vector[k]
            products.append(total)
        return products

    def multiply_transposed(self, vector: Sequence[float]) -> list[float]:
        totals = [0.0] * self.column_count
        for row, value in zip(self.rows, vector, strict=True):
            for k, x in row:
                totals[k] += value * x
        return totals

    def compute_gram_matrix(self, row_weights: Sequence[float]) -> Matrix:
        gram = [[0.0] * (j + 1) for j in range(self.column_count)]
        for row, row_weight in zip(self.rows, row_weights, strict=True):
            for j, x in row:
                gram_row, weighted = gram[j], row_weight * x
                for k, y in row:
                    if k > j:
                        break
                    gram_row[k] += weighted * y
        return gram

    def factorize(self, row_weights: Sequence[float]) -> FeatureFactorization:
        return FeatureFactorization(self, row_weights)

    def compute_quadratic_forms(self, matrix: Matrix) -> list[float]:
        totals = []
        for row in self.rows:
            total = 0.0
            for j, x in row:
                matrix_row = matrix[j]
                for k, y in row:
                    total += x * y * matrix_row[k]
            totals.append(total if total > 0 else 0.0)
        return totals


type FeatureDesign = DenseDesign | SparseDesign


class FeatureFactorization(Cholesky):
    def __init__(self, design: FeatureDesign, row_weights: Sequence[float]) -> None:
        super().__init__(design.compute_gram_matrix(row_weights))
        self.design = design

    def compute_logit_variances(self) -> list[float]:
        return self.design.compute_quadratic_forms(self.compute_inverse())

    def compute_weight_variances(self) -> list[float]:
        return [row[k] for k, row in enumerate(self.compute_inverse())]


def build_design(columns: Matrix) -> FeatureDesign:
    """Return a sparse design if over half of the entries are zero, and otherwise a dense one."""
    dense = DenseDesign(columns)
    if sum([column.count(0) for column in columns]) <= len(dense.rows) * len(columns) / 2:
        return dense
    rows = [[(k, x) for k, x in enumerate(row) if x] for row in dense.rows]
    return SparseDesign(rows, len(columns))
