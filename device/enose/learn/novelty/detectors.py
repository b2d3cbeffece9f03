"""Three measures of how unlike the taught runs a run is. Each misses odours that another catches.

Stored limits belong to these exact numbers: see `VERSIONS` in the model file before changing one.
"""

from collections.abc import Collection, Mapping
from typing import Literal

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs
from enose.learn.data.labels import Ints, LabelArrays, Mask
from enose.learn.data.splits import Splits, crossed
from enose.learn.data.views import ViewName, plain_view
from enose.learn.predictors.candidates import LIGHT_PENALTY, TaughtRows, rich_view
from enose.learn.predictors.linear import within

Detector = Literal["nearest", "span", "target"]
Distances = Mapping[Detector, Floats]

SHRINKAGE = 0.05
MAX_NEIGHBOURS = 1500
MAX_SPAN_RUNS = 300
MAX_SPAN_COLUMNS = 2100
SPAN_PENALTY = 0.05


class NearestRun:
    """The distance to the nearest taught run, in units of how runs of one grade differ.

    A response's overall size is taken out first: an odour is known by its pattern.
    """

    def __init__(self, spec: InputSpec, taught: ModelInputs, grades: Ints, weights: Floats) -> None:
        self._view = plain_view(taught, pattern=spec.window_s is not None and not spec.no_baseline)
        rows = self._view(taught)
        self._middle = rows.mean(axis=0)
        covariance = within(rows, grades, weights, SHRINKAGE)[1]
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T / np.sqrt(rows.shape[1])
        self._anchors = (rows[_thinned(weights, MAX_NEIGHBOURS)] - self._middle) @ self._whiten
        self._lengths = (self._anchors**2).sum(axis=1)

    def __call__(self, readings: ModelInputs) -> Floats:
        points = (self._view(readings) - self._middle) @ self._whiten
        chunks = (points[start : start + 500] for start in range(0, len(points), 500))
        nearest = [(self._lengths - 2 * chunk @ self._anchors.T).min(axis=1) for chunk in chunks]
        return np.asarray(np.sqrt(np.maximum(np.concatenate(nearest) + (points**2).sum(axis=1), 0)))


def _thinned(weights: Floats, most: int) -> np.ndarray:
    """Evenly spaced taught runs, and every reference of a calibration."""
    return np.asarray((np.arange(len(weights)) % (1 + len(weights) // most) == 0) | (weights > 1))


class SpanResidual:
    """The part of a run's features that no blend of the taught runs can make."""

    def __init__(self, rows: Floats, weights: Floats) -> None:
        self._kept = _thinned(weights, MAX_SPAN_RUNS)
        self._anchors = _span_columns(rows[self._kept])
        self._gram = (self._anchors @ self._anchors.T).astype(float)
        self._gram[np.diag_indices(len(self._gram))] += SPAN_PENALTY
        self._inverse = np.linalg.inv(self._gram)

    def __call__(self, rows: Floats) -> Floats:
        points = _span_columns(rows)
        products = points @ self._anchors.T
        return _residual(points, products, products @ self._inverse)

    def held_out(self, rows: Floats, splits: Splits) -> Floats:
        """For the rows that it was made from, each without the runs of its own split."""

        def answer(out: Mask) -> Floats:
            points, rest = _span_columns(rows[out]), ~out[self._kept]
            own = (points @ self._anchors.T)[:, rest]
            blend = np.linalg.solve(self._gram[np.ix_(rest, rest)], own.T).T
            return _residual(points, own, blend)

        return crossed(splits, (len(rows),), answer)


def _span_columns(rows: Floats) -> Floats:
    """Neighbouring columns are different filters, so every few of them do as well as all."""
    every = 1 + rows.shape[1] // MAX_SPAN_COLUMNS
    return np.asarray(rows[:, ::every] * every**0.5)


def _residual(points: Floats, products: Floats, blend: Floats) -> Floats:
    left = (points * points).sum(axis=1) - (products * blend).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(left, 0)))


def target_distance(outputs: Floats) -> Floats:
    """A ridge is taught to give 1 for a run's grade and 0 for the others. How far is it off?"""
    squares = (outputs * outputs).sum(axis=1) - 2 * outputs.max(axis=1) + 1
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def detectors_for(spec: InputSpec, labels: LabelArrays) -> tuple[Detector, ...]:
    """Only grades have targets. A table has no curves to blend.

    A model of one grade and no score has only that grade's own variation.
    """
    several = labels.grades.max() > 0
    graded = several and labels.has("grade").all()
    if not (several or labels.has("score").any()):
        return ()
    if spec.window_s is None:
        return ("nearest", "target") if graded else ("nearest",)
    return ("nearest", "span", "target") if graded else ("nearest", "span")


class Detectors:
    """The named detectors, fitted to the taught runs."""

    def __init__(
        self,
        names: Collection[Detector],
        spec: InputSpec,
        taught: TaughtRows,
        grades: Ints,
        weights: Floats,
    ) -> None:
        self.view: ViewName = rich_view(spec)
        self.views = {self.view} if set(names) - {"nearest"} else set()
        self._nearest = NearestRun(spec, taught.readings, grades, weights) if names else None
        self._span = SpanResidual(taught.rows(self.view), weights) if "span" in names else None
        self._ridge = None
        if "target" in names:
            ridge = taught.ridge(self.view, grades >= 0)
            self._ridge = ridge.fit(
                _one_hot(grades[grades >= 0]), weights[grades >= 0], LIGHT_PENALTY
            )

    def quickest(self, readings: ModelInputs) -> dict[Detector, Floats]:
        return {"nearest": self._nearest(readings)} if self._nearest else {}

    def __call__(
        self, readings: ModelInputs, rows: dict[ViewName, Floats], quickest: Distances | None = None
    ) -> dict[Detector, Floats]:
        found = dict(quickest or self.quickest(readings))
        if self._span:
            found["span"] = self._span(rows[self.view])
        if self._ridge:
            found["target"] = target_distance(self._ridge(rows[self.view]))
        return found

    def held_out(
        self, spec: InputSpec, taught: TaughtRows, grades: Ints, splits: Splits
    ) -> dict[Detector, Floats]:
        """For each taught run, from detectors that saw nothing of its split."""

        def nearest(out: Mask) -> Floats:
            rest = NearestRun(spec, taught.readings.take(~out), grades[~out], np.ones((~out).sum()))
            return rest(taught.readings.take(out))

        found: dict[Detector, Floats] = {}
        if self._nearest:
            found["nearest"] = crossed(splits, grades.shape, nearest)
        if self._span:
            found["span"] = self._span.held_out(taught.rows(self.view), splits)
        if self._ridge:
            ridge = taught.ridge(self.view, grades >= 0)
            outputs = ridge.held_out(_one_hot(grades), splits, LIGHT_PENALTY)
            found["target"] = target_distance(outputs)
        return found


def _one_hot(grades: Ints) -> Floats:
    return np.asarray(np.eye(grades.max() + 1)[grades])
