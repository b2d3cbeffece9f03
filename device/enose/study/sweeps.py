"""Forests and extreme learning machines of many sizes, each fitted many times, at little cost.

Each function yields, fit by fit, the answer for every run: sizes by runs.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from enose.core.signal.run import Floats
from enose.learn.estimators.elm import RANK_CUT, activations, output_weights, random_layer
from enose.learn.predictors.recipes import TREES, Task

TREE_POOL, SMALL_POOL = 2 * TREES, 3 * TREES // 2
"""The second is for forests of one size."""
TREE_COUNTS = (1, 2, 3, 5, 10, 15, 20, 30, 40, 50, 66, 80, TREES)
NODE_COUNTS = (1, 2, 3, 5, 8, 12, 16, 20, 30, 40, 50, 60, 80, 100)
_MAX_VOTES = 2**19
"""Trees or forests, by runs by grades that are counted at once, which bounds the memory."""


def _tree_pool(X: NDArray[np.float32], y: Floats, task: Task) -> Iterator[BaseEstimator]:
    """The trees that scikit-learn's forest would grow, in half its time."""
    kind = DecisionTreeClassifier if task == "grade" else DecisionTreeRegressor
    rng = np.random.RandomState(0)
    for seed in rng.randint(np.iinfo(np.int32).max, size=TREE_POOL):
        rng.seed(seed)
        drawn = np.bincount(rng.randint(len(y), size=len(y)), minlength=len(y)).astype(float)
        rng.seed(seed)
        yield kind(max_features="sqrt", random_state=rng).fit(X, y, drawn, check_input=False)


def forests(
    X: Floats, y: Floats, train: NDArray[np.bool_], task: Task, sizes: Sequence[int], repeats: int
) -> Iterator[Floats]:
    """Trees grow independently, so any draw from one pool of them is a random forest.

    The first fit is the forest that the recipe of the same name trains.
    """
    rows, rng, grades = X.astype(np.float32), np.random.default_rng(0), np.unique(y[train])
    truth = y[train].astype(int if task == "grade" else float)
    with config_context(skip_parameter_validation=True):
        grown = islice(_tree_pool(rows[train], truth, task), TREE_POOL if sizes[1:] else SMALL_POOL)
        pool = [tree.tree_ for tree in grown]
    ranks = [np.arange(len(pool)), *(rng.permutation(len(pool)) for _ in range(repeats - 1))]
    counts = np.array(sizes)[:, None]
    members = (np.array(ranks)[:, None] < counts).astype(float)
    answers = np.empty((repeats, len(sizes), len(X)))
    step = _MAX_VOTES // max(TREE_POOL, repeats * len(sizes)) // pool[0].max_n_classes
    for part in (slice(start, start + step) for start in range(0, len(X), step)):
        some = rows[part]
        votes = np.array([tree.predict(some).reshape(len(some), -1) for tree in pool])
        sums = np.tensordot(members, votes, axes=1)
        answers[..., part] = grades[sums.argmax(3)] if task == "grade" else sums[..., 0] / counts
    yield from answers


def machines(
    X: Floats, y: Floats, train: NDArray[np.bool_], task: Task, sizes: Sequence[int], repeats: int
) -> Iterator[Floats]:
    """A smaller machine is the first nodes of a larger one. Fit number i has the seed i."""
    if task == "grade":
        offset, targets = 0.0, np.eye(int(y.max()) + 1)[y[train].astype(int)]
    else:
        offset = float(y[train].mean())
        targets = y[train, None] - offset
    rng = np.random.RandomState()
    for seed in range(repeats):
        rng.seed(seed)
        hidden = activations(random_layer(max(sizes), X.shape[1], rng), X)
        outputs = np.tensordot(hidden, _nested_weights(hidden[train], targets, sizes), (1, 1))
        yield outputs.argmax(axis=2).T if task == "grade" else outputs[:, :, 0].T + offset


def _nested_weights(hidden: Floats, targets: Floats, sizes: Sequence[int]) -> Floats:
    """`output_weights` of the first nodes, for each size, from one QR factorisation."""
    nodes = hidden.shape[1]
    both = np.hstack([hidden, targets])
    # On many runs, LAPACK's QR in blocks takes half the time of `np.linalg.qr`.
    upper = np.triu(lapack.dgeqrt(min(16, *both.shape), both)[0][: both.shape[1]])
    R, projected = upper[:, :nodes], upper[:, nodes:]
    pivots = np.abs(R.diagonal())
    rank = max(1, np.logical_and.accumulate(pivots > RANK_CUT * pivots.max()).sum())
    inverse = solve_triangular(R[:rank, :rank], np.eye(rank), check_finite=False)
    # The product of the Frobenius norms bounds the condition number. Under the cut-off, the
    # pseudo-inverse is the inverse, and a triangle's corner inverts to its inverse's corner.
    bound = np.sqrt((R[:rank, :rank] ** 2).sum(0).cumsum() * (inverse**2).sum(0).cumsum())
    weights = np.zeros((len(sizes), nodes, targets.shape[1]))
    for found, size in zip(weights, sizes, strict=True):
        if size <= rank and bound[size - 1] * RANK_CUT < 1:
            found[:size] = inverse[:size, :size] @ projected[:size]
        else:
            found[:size] = output_weights(R[:size, :size], projected[:size])
    return weights
