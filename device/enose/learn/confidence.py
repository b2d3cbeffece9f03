"""How far an answer can be trusted, learnt from answers to held-out runs."""

import math

import msgspec
import numpy as np

from enose.core.run import Floats
from enose.learn.labels import Ints

RISK = 0.05
"""The share of `ok` grades that may be wrong."""
LEAST_CONFIDENCE = 0.9
COVERAGE = 0.9


def margins(outputs: Floats) -> Floats:
    """The lead of the likeliest grade over the next."""
    ranked = np.sort(outputs, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])


def usual_margin(outputs: Floats) -> float:
    return float(np.median(margins(outputs))) + 1e-9


class Sureness(msgspec.Struct, frozen=True):
    """The chance that a grade is right, as a logistic curve over its margin."""

    usual_margin: float
    slope: float
    offset: float
    needed: float
    """For `ok`. Above 1 if nothing was reliable enough."""

    def confidence(self, outputs: Floats) -> Floats:
        return _logistic(self.slope * _lead(outputs, self.usual_margin) + self.offset)


def _lead(outputs: Floats, usual: float) -> Floats:
    """0 for a tie and 1 for a usual margin. Far beyond that it says little more."""
    return np.asarray(np.log2(1 + np.minimum(margins(outputs) / usual, 3)))


def _logistic(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def fit_sureness(outputs: Floats, grades: Ints) -> Sureness:
    """Logistic regression with a prior, so that a few runs that are all right claim little."""
    usual, right = usual_margin(outputs), outputs.argmax(axis=1) == grades
    x = np.column_stack([_lead(outputs, usual), np.ones(len(right))])
    precision, found = np.array([1 / 3.0**2, 1 / 0.7**2]), np.zeros(2)
    for _ in range(12):
        p = _logistic(x @ found)
        curvature = x.T * (p * (1 - p)) @ x + np.diag(precision)
        found += np.linalg.solve(curvature, x.T @ (right - p) - precision * found)
    # A margin that says nothing, or misleads, leaves only the share that was right.
    if found[0] <= 0:
        found = np.array([0, math.log((right.sum() + 1) / ((~right).sum() + 1))])
    confidence = _logistic(x @ found)
    order = np.argsort(-confidence, kind="stable")
    ranked, wrong = confidence[order], np.cumsum(~right[order])
    count = np.arange(1, len(right) + 1)
    safe = (ranked >= LEAST_CONFIDENCE) & (wrong <= RISK * count)
    needed = 2.0
    if safe.any():
        last = np.flatnonzero(safe)[-1]
        everything = last == np.flatnonzero(ranked >= LEAST_CONFIDENCE)[-1]
        needed = LEAST_CONFIDENCE if everything else float(ranked[last])
    return Sureness(usual, float(found[0]), float(found[1]), needed)


class Spread(msgspec.Struct, frozen=True):
    """Half the width of a score's interval at each end of the taught range, and linear between."""

    scores: tuple[float, float]
    half_widths: tuple[float, float]

    def half_width(self, score: float) -> float:
        return float(np.interp(score, self.scores, self.half_widths))


def fit_spread(estimates: Floats, scores: Floats) -> Spread:
    """A conformal interval. Errors often grow with the score, and so may its width."""
    ends = float(scores.min()), float(scores.max())
    errors = np.abs(estimates - scores) + 1e-9 * (ends[1] - ends[0]) + 1e-300
    place = np.interp(estimates, ends, (-1, 1))
    centred = place - place.mean()
    tilt = centred @ errors / errors.mean() / (centred @ centred + 5)
    at_ends = np.maximum(1 + tilt * (np.array([-1, 1]) - place.mean()), 0.4)
    ratios = np.sort(errors / np.interp(estimates, ends, at_ends))
    rank = math.ceil((len(ratios) + 1) * COVERAGE)
    # Under nine runs, even the largest error is too small a bound.
    low, high = at_ends * ratios[min(rank, len(ratios)) - 1] * max(1, 9 / len(ratios)) ** 0.5
    return Spread(ends, (float(low), float(high)))
