"""95 % intervals from drawing the samples anew, for the figures that only the study has."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from enose.core.signal.run import Floats
from enose.study.document import Estimate

DRAWS = 1000
Groups = NDArray[np.intp]


def _draws(groups: Groups) -> Iterator[NDArray[np.intp]]:
    """How often each run occurs when the samples are drawn anew; the same draws at every call."""
    names, codes = np.unique(groups, return_inverse=True)
    even, rng = np.full(len(names), 1 / len(names)), np.random.default_rng(0)
    for _ in range(DRAWS // 100):
        yield rng.multinomial(len(names), even, size=100)[:, codes]


def _spanning(value: float, drawn: Floats) -> Estimate:
    low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
    return Estimate(float(value), min(low, float(value)), max(high, float(value)))


def ratios(above: Floats, below: Floats, groups: Groups) -> list[Estimate]:
    """For each row, the sum of `above` over the sum of `below`. Columns are runs."""
    below = below + np.finfo(float).eps * (below.max() or 1)
    drawn = np.vstack([(times @ above.T) / (times @ below.T) for times in _draws(groups)])
    return list(map(_spanning, above.sum(axis=1) / below.sum(axis=1), drawn.T))


def complement(ratio: Estimate) -> Estimate:
    return Estimate(1 - ratio.value, 1 - ratio.high, 1 - ratio.low)


def extreme(errors: Floats, groups: Groups, *, largest: bool) -> Estimate:
    """The largest or smallest of each fit's errors (fits by runs), as a mean over the fits."""
    # No draw leaves out more than a few dozen samples in a row, so the top of the order decides.
    order = np.argsort(-errors if largest else errors, axis=1)
    order = order[:, : 30 * np.bincount(groups).max()]
    ranked, fits = np.take_along_axis(errors, order, axis=1), np.arange(len(errors))
    first = ((times > 0).take(order, axis=1).argmax(axis=2) for times in _draws(groups))
    drawn = np.concatenate([ranked[fits, place].mean(axis=1) for place in first])
    return _spanning(ranked[:, 0].mean(), drawn)
