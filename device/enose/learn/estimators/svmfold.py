"""The errors of an RBF machine on one inner fold, over the grid of C and gamma.

A kernel is computed once for all values of C, and one fit answers for a range of C at either end:

- Once no multiplier reaches C, a larger C gives the same machine.
- Once all multipliers of the smaller of two grades are at C, a smaller C only scales the
  multipliers down.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR

from enose.core.signal.run import Floats

EPSILON = 0.1


def _as_given(kernel: Floats, _: Floats) -> Floats:
    """Unlike "precomputed", a callable spares the matrix a check that takes longer than the fit."""
    return kernel


class _CodedSVC(SVC):  # type: ignore[misc]
    """For grades that are numbered from 0. Checking them again takes longer than the fit."""

    def _validate_targets(self, y: NDArray[np.intp]) -> Floats:
        self.classes_ = np.arange(y.max() + 1)
        self.class_weight_ = np.ones(len(self.classes_))
        return y.astype(float)


class _UncheckedSVR(SVR):  # type: ignore[misc]
    """For scores that were checked before the search."""

    def _validate_targets(self, y: Floats) -> Floats:
        return y


class ScoreFold:
    """One inner split. `errors` is C by gamma by held-out runs, and NaN until it is known."""

    tolerance = 1e-3
    """At which the fit of a score stops. This is scikit-learn's default."""

    def __init__(self, X: Floats, y: Floats, out: NDArray[np.bool_], grid: Floats) -> None:
        self.distances = cdist(np.vstack([X[~out], X[out]]), X[~out], "sqeuclidean")
        self.y_train, self.y_test, self.grid = y[~out], y[out], grid
        self.errors = np.full((len(grid), len(grid), len(self.y_test)), np.nan)
        self._column, self._kernel = -1, self.distances

    def kernels(self, column: int) -> tuple[Floats, Floats]:
        """Of the training runs and of the held-out runs, at one gamma."""
        if column != self._column:
            self._column, self._kernel = column, np.exp(-self.grid[column] * self.distances)
        return self._kernel[: len(self.y_train)], self._kernel[len(self.y_train) :]

    def fit(self, row: int, column: int) -> None:
        """Find the errors of this cell, and of every other C that its machine answers for."""
        train, test = self.kernels(column)
        svm = _UncheckedSVR(kernel=_as_given, C=self.grid[row], epsilon=EPSILON, tol=self.tolerance)
        svm.fit(train, self.y_train)
        predicted = test[:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_
        settled = np.abs(svm.dual_coef_).max(initial=0) < self.grid[row]
        self.errors[row : None if settled else row + 1, column] = predicted - self.y_test


class GradeFold(ScoreFold):
    """One machine for each pair of grades, and a vote. `SVC.predict` would double the time."""

    def __init__(self, X: Floats, y: Floats, out: NDArray[np.bool_], grid: Floats) -> None:
        super().__init__(X, y, out, grid)
        self.grades, self.codes, counts = np.unique(
            self.y_train, return_inverse=True, return_counts=True
        )
        self.first, self.second = np.triu_indices(len(counts), 1)
        self.larger = np.sign(counts[self.first] - counts[self.second])[:, None]
        self.most_weight = 2 * np.minimum(counts[self.first], counts[self.second]).sum()
        if len(counts) == 1:
            self.errors[:] = self.y_test != self.grades

    def fit(self, row: int, column: int) -> None:
        (train, test), grid, errors = self.kernels(column), self.grid, self.errors[:, column]
        svm = _CodedSVC(kernel=_as_given, C=grid[row]).fit(train, self.codes)
        # See "Multi-class strategies" in scikit-learn's guide for the layout of `dual_coef_`.
        ends = np.searchsorted(self.codes[svm.support_], np.arange(len(self.grades) + 1)).tolist()
        kernel = test.T[svm.support_]
        sums = np.array([svm.dual_coef_[:, a:b] @ kernel[a:b] for a, b in pairwise(ends)])
        decisions = sums[self.first, self.second - 1] + sums[self.second, self.first]
        decisions += svm.intercept_[:, None]
        if len(self.grades) == 2:
            decisions *= -1  # With two grades alone, scikit-learn's positive side is the second.
        weights = np.abs(svm.dual_coef_)
        errors[row] = self._wrong(decisions)
        if weights.max() < grid[row]:
            errors[grid > weights.max()] = errors[row]
        elif weights.sum() >= (1 - 1e-9) * self.most_weight * grid[row]:
            # As C falls to 0, each decision moves in a line to the larger grade's margin.
            slope = (decisions - self.larger) / grid[row]
            for lower in np.flatnonzero(np.isnan(errors[:row, 0])):
                errors[lower] = self._wrong(self.larger + slope * grid[lower])

    def _wrong(self, decisions: Floats) -> NDArray[np.bool_]:
        """`decisions` is pairs by held-out runs."""
        count, runs = len(self.grades), len(self.y_test)
        winners = np.where(decisions > 0, self.first[:, None], self.second[:, None])
        votes = np.bincount((winners + count * np.arange(runs)).ravel(), minlength=runs * count)
        return np.asarray(self.grades[votes.reshape(runs, -1).argmax(axis=1)] != self.y_test)


class GradeFoldV1(GradeFold):
    """As 0.1.0, whose model files are refitted on loading and must keep their answers.

    It numbered the grades of the training runs anew, which is wrong when they lack a grade.
    """

    def __init__(self, X: Floats, y: Floats, out: NDArray[np.bool_], grid: Floats) -> None:
        super().__init__(X, y, out, grid)
        self.grades = np.arange(len(self.grades), dtype=float)
