"""The fish meal paper's multilayer perceptron."""

import warnings
from typing import Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier


class BudgetMLP(MLPClassifier):  # type: ignore[misc]
    """`max_iter` is a fixed training budget here, so reaching it deserves no warning."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            super().fit(X, y)
        return self
