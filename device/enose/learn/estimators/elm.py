"""The extreme learning machine: a random sigmoid layer, and output weights by pseudo-inverse."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from enose.core.signal.run import Floats

HIDDEN_NODES = 20
"""Men et al. 2018 recommend 12 to 20."""

RANK_CUT = 1e-10
"""Singular values below this share of the largest are rounding noise, and count as zero."""


def random_layer(nodes: int, inputs: int, seed: int | np.random.RandomState | None) -> Floats:
    """A row per node: its weights, then its bias. One seed gives every size the same first rows."""
    return np.asarray(check_random_state(seed).uniform(-1, 1, (nodes, inputs + 1)))


def activations(layer: Floats, X: Floats) -> Floats:
    sums = X @ layer[:, :-1].T
    sums += layer[:, -1]
    return np.asarray(expit(sums, out=sums))


def output_weights(hidden: Floats, targets: Floats) -> Floats:
    """pinv(hidden) @ targets, without forming the inverse."""
    return np.asarray(np.linalg.lstsq(hidden, targets, rcond=RANK_CUT)[0])


class _ELM(BaseEstimator):  # type: ignore[misc]
    def __init__(self, n_hidden: int = HIDDEN_NODES, random_state: int | None = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    def _solve(self, X: Floats, targets: Floats) -> Self:
        if not isinstance(self.n_hidden, Integral) or self.n_hidden < 1:
            raise ValueError(f"n_hidden must be a positive integer, not {self.n_hidden!r}.")
        self.layer_: Floats = random_layer(self.n_hidden, X.shape[1], self.random_state)
        self.coef_: Floats = output_weights(activations(self.layer_, X), targets)
        return self

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return activations(self.layer_, validate_data(self, X, reset=False)) @ self.coef_


class ELMClassifier(ClassifierMixin, _ELM):  # type: ignore[misc]
    """One output a class, trained towards 1 or 0; the largest wins. Scale the inputs first."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return self._solve(matrix, np.eye(len(self.classes_))[codes])

    def decision_function(self, X: ArrayLike) -> Floats:
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


class ELMRegressor(RegressorMixin, _ELM):  # type: ignore[misc]
    """The output is fitted to the score less its mean. Scale the inputs first."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, scores = validate_data(self, X, y, y_numeric=True)
        self.intercept_ = float(scores.mean())
        return self._solve(matrix, scores - self.intercept_)

    def predict(self, X: ArrayLike) -> Floats:
        return self._outputs(X) + self.intercept_
