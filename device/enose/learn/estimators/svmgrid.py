"""The search over C and gamma: the answer of trying every cell, from far fewer fits.

A cell is given up as soon as its folds so far are worse than a finished cell.

The study's shortcut is not exact. In 42 searches on simulated runs and five public sets it chose
the best cell 33 times, an equally good one 7 times, and twice one with one more run wrong.
"""

import math
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context

from enose.core.signal.run import Floats
from enose.learn.estimators.inner import inner_folds
from enose.learn.estimators.svmfold import ScoreFold

FOLDS = 3
STRIDES = (4, 2, 1)
ROUGH_TOLERANCE = 0.05
"""Of a standardised score, and half of the error that the machine ignores anyway."""
MAX_RUNS = 239
"""A fit's cost grows with the square of the runs, so a larger set is thinned for the search.

A prime, so that thinning never makes all grades equal in size. On equal grades even a tiny C does
well, and on the whole, unequal set that C would always answer with the largest grade.
"""

Best = tuple[float, int, int]
"""A summed loss and its cell, so that of equal losses the smallest C wins, then gamma."""


def powers(step: float) -> Floats:
    return np.arange(-10, 10 + step / 2, step, dtype=float)


def _shared(errors: Floats, stride: int) -> Floats:
    """For each cell and run, the least error of the surrounding cells, which are `stride` apart."""
    places = np.arange(len(errors))
    ends = places - places % stride, np.minimum(places + -places % stride, len(errors) - 1)
    corners = np.array([errors[rows][:, columns] for rows in ends for columns in ends])
    return np.asarray(np.nan_to_num(np.clip(0, corners.min(axis=0), corners.max(axis=0))))


def _visit(
    folds: Sequence[ScoreFold], cells: Iterable[tuple[int, int]], floors: Floats, best: Best | None
) -> Best | None:
    """Fit each cell fold by fold until it cannot beat `best`, or in full if that is None.

    `floors` (folds by C by gamma) is the loss that a fold is taken to have until it is fitted.
    """
    worst_first = np.argsort([-np.nansum(fold.errors**2) for fold in folds]).tolist()
    for row, column in cells:
        errors = [fold.errors[row, column] for fold in folds]
        losses = floors[:, row, column].tolist()
        for i in sorted(worst_first, key=lambda i: math.isnan(errors[i][0])):
            if math.isnan(errors[i][0]):
                if best and (sum(losses), row, column) > best:
                    break
                folds[i].fit(row, column)
            losses[i] = float(errors[i] @ errors[i])
        else:
            best = best and min(best, (sum(losses), row, column))
    return best


def search(
    X: Floats,
    y: Floats,
    groups: NDArray[np.intp],
    grid: Floats,
    kind: type[ScoreFold],
    *,
    full: bool,
    shortcut: bool,
) -> Floats:
    """The mean held-out loss, C by gamma. Unless `full`, cells that were given up are NaN.

    A `shortcut` takes a run that is wrong in all surrounding cells to be wrong between them too,
    and fits scores roughly.
    """
    number = inner_folds(y, groups, FOLDS)
    if len(y) > MAX_RUNS:
        kept = np.lexsort((groups, number, y))[np.linspace(0, len(y) - 1, MAX_RUNS, dtype=int)]
        X, y, number = X[kept], y[kept], number[kept]
    folds = [kind(X, y, number == each, grid) for each in np.unique(number)]
    for fold in folds if shortcut else ():
        fold.tolerance = ROUGH_TOLERANCE
    assumed = [np.zeros_like(fold.errors) for fold in folds]
    best: Best | None = None if full else (np.inf, 0, 0)
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        # Coarse passes find a good cell early. Grades go from the largest C down, as the first
        # fit that reaches the lower end answers for the rest.
        for stride in (1,) if full else STRIDES:
            places = range(0, len(grid), stride)
            rows = places if kind is ScoreFold else places[::-1]
            cells = [(row, column) for column in places for row in rows]
            floors = np.array([(errors**2).sum(axis=2) for errors in assumed])
            if shortcut and stride == STRIDES[0]:
                _visit(folds, cells, floors, None)
            best = _visit(folds, cells, floors, best)
            for fold, errors in zip(folds, assumed, strict=True) if shortcut and stride > 1 else ():
                errors[:] = _shared(np.where(np.isnan(fold.errors), errors, fold.errors), stride)
    return np.asarray(sum((fold.errors**2).sum(axis=2) for fold in folds) / len(y))
