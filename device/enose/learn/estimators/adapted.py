"""Two of scikit-learn's classifiers, each with one small change."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier


class BudgetMLP(MLPClassifier):  # type: ignore[misc]
    """`max_iter` is a fixed training budget here, so reaching it deserves no warning."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            super().fit(X, y)
        return self


class DitheredLDA(LinearDiscriminantAnalysis):  # type: ignore[misc]
    """LDA divides by the spread within grades, and coarse readings may have none at all.

    They then get seeded noise that is far below any ADC's step.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, grades = np.asarray(X), np.asarray(y)
        if not any(np.ptp(rows[grades == grade], axis=0).any() for grade in np.unique(grades)):
            rows = rows + np.random.default_rng(0).normal(0, 1e-9 * rows.std(axis=0), rows.shape)
        super().fit(rows, y)
        return self
