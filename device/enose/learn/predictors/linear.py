"""Ridge regression and linear discriminants, in numpy: grading starts without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.labels import Ints, Mask
from enose.learn.data.splits import Splits, crossed

BIAS = 3.0
"""A constant column. It is large beside rows of unit length, so the intercept is hardly shrunk."""


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats
    offsets: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(rows @ self.weights + self.offsets)


Fits = dict[tuple[float, bytes, bytes], Linear]
"""By penalty, targets and weights."""


class Ridge:
    """Ridge regressions on one set of rows, which share the costly products of those rows."""

    def __init__(self, rows: Floats, fits: Fits | None = None) -> None:
        """`fits` holds those made of these rows before, and gains the new ones."""
        self.rows = rows
        self._dual = len(rows) <= rows.shape[1]
        self._factors: dict[float, Floats] = {}
        self._fits = {} if fits is None else fits

    @cached_property
    def _product(self) -> Floats:
        x = self.rows.T if self._dual else _with_bias(self.rows)
        return np.asarray(x.T @ x)

    def _penalised(self, penalties: Floats | float) -> Floats:
        product: Floats = np.add(self._product, BIAS**2 * self._dual, dtype=float)
        product[np.diag_indices(len(product))] += penalties
        return product

    def fit(self, targets: Floats, weights: Floats, penalty: float) -> Linear:
        if (key := (penalty, targets.tobytes(), weights.tobytes())) not in self._fits:
            self._fits[key] = self._fit(targets, weights, penalty)
        return self._fits[key]

    def _fit(self, targets: Floats, weights: Floats, penalty: float) -> Linear:
        rows, middle = self.rows, targets.mean(axis=0)
        if self._dual:
            if penalty in self._factors and (weights == 1).all():
                dual = self._factors[penalty] @ (self._factors[penalty].T @ (targets - middle))
            else:
                dual = np.linalg.solve(self._penalised(penalty / weights), targets - middle)
            return Linear(rows.T @ dual.astype(rows.dtype), middle + BIAS**2 * dual.sum(axis=0))
        x, heavy = _with_bias(rows), weights != 1
        scatter = self._penalised(penalty) + x[heavy].T * (weights[heavy] - 1) @ x[heavy]
        found = np.linalg.solve(scatter, x.T @ (weights[:, None] * (targets - middle)))
        return Linear(found[:-1], middle + BIAS * found[-1])

    def held_out(self, targets: Floats, splits: Splits, penalty: float) -> Floats:
        """What `fit` gives for each split when fitted to the rest, from one inverse or product."""
        solve = self._dual_solver(penalty) if self._dual else self._primal_solver(penalty)

        def answer(out: Mask) -> Floats:
            middle = targets[~out].mean(axis=0)
            return np.asarray(middle + solve(targets - middle, out))

        return crossed(splits, targets.shape, answer)

    def _dual_solver(self, penalty: float) -> Callable[[Floats, np.ndarray], Floats]:
        if penalty not in self._factors:
            # With thousands of runs, a factor and the product are each much of a small Pi's memory.
            is_second = bool(self._factors)
            self._factors.clear()
            self._factors[penalty] = _inverse_factor(self._penalised(penalty))
            if is_second:  # Training tries two penalties. A third would make the product anew.
                del self._product
        factor = self._factors[penalty]

        def solve(y: Floats, out: Mask) -> Floats:
            own = factor[out]
            return np.asarray(y[out] - np.linalg.solve(own @ own.T, own @ (y.T @ factor).T))

        return solve

    def _primal_solver(self, penalty: float) -> Callable[[Floats, np.ndarray], Floats]:
        x, scatter = _with_bias(self.rows), self._penalised(penalty)
        return lambda y, out: (
            x[out] @ np.linalg.solve(scatter - x[out].T @ x[out], x.T @ (y * ~out[:, None]))
        )


def _inverse_factor(matrix: Floats) -> Floats:
    """The upper triangle U for which UUᵀ is the inverse of a positive definite matrix.

    It is made by halves and in place, where numpy would need room for three more such matrices.
    """
    if len(matrix) < 100:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix)).T
        return matrix
    half = len(matrix) // 2
    first, corner, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, half:]
    corner[:] = _inverse_factor(first).T @ corner
    second -= corner.T @ corner
    corner[:] = corner @ _inverse_factor(second)
    np.negative(first @ corner, out=corner)
    matrix[half:, :half] = 0
    return matrix


def _with_bias(rows: Floats) -> Floats:
    return np.column_stack([rows, np.full(len(rows), BIAS)])


def within(rows: Floats, classes: Ints, weights: Floats, shrinkage: float) -> tuple[Floats, Floats]:
    """Each class's mean, and the covariance around those means drawn towards its diagonal.

    Replicates alone understate how a new sample differs, so a share of the whole spread is added.
    """
    members = (classes == np.unique(classes)[:, None]) * weights
    means = members @ rows / members.sum(axis=1, keepdims=True)
    left = rows - means[np.unique(classes, return_inverse=True)[1]]
    left *= np.sqrt(weights / weights.sum())[:, None]
    covariance = left.T @ left
    spread = np.sqrt(np.diag(covariance)) + 0.05 * rows.std(axis=0)
    floor = 1e-3 * spread.mean() + 1e-9
    return means, covariance + np.diag(shrinkage * np.maximum(spread, floor) ** 2)


def discriminant(
    rows: Floats, classes: Ints, count: int, weights: Floats, shrinkage: float
) -> Linear:
    """The log likelihood of each of `count` equally likely classes, up to a constant.

    Its unit is the usual lead of a class's mean over the next class, so that fits to more runs
    and to fewer give like margins.
    """
    middle = rows.mean(axis=0)
    means, covariance = within(rows - middle, classes, weights, shrinkage)
    present = np.unique(classes)
    slopes, offsets = np.zeros((rows.shape[1], count)), np.full(count, -1e12)
    slopes[:, present] = np.linalg.solve(covariance, means.T)
    offsets[present] = -((middle + means / 2).T * slopes[:, present]).sum(axis=0)
    ranked = np.sort((middle + means) @ slopes + offsets, axis=1)
    unit = float(np.median(ranked[:, -1] - ranked[:, -2])) + 1e-9
    return Linear(slopes / unit, offsets / unit)
