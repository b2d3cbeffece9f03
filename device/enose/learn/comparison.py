"""A run beside the taught runs: its place on their map, and the channels in which it differs."""

from collections.abc import Sequence

import numpy as np

from enose.core.results.card import MAX_POINTS, MapPoint
from enose.core.results.explanation import ChannelDifference
from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs, strengths
from enose.learn.data.views import TINY, plain_view, rms
from enose.learn.stage import StageData
from enose.wording.refusals import Difference

SIMILAR_RUNS = 3
MAX_NAMED = 3
MAX_COMPARED = 1500
LEAST_SPREAD = 0.03
"""Of a channel's typical size: tidy replicates understate how lots differ."""


def spaced_rows(count: int, most: int = MAX_POINTS) -> list[int]:
    return list(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist())


def most_differing(differences: Sequence[ChannelDifference]) -> tuple[str, ...]:
    ranked = sorted(differences, key=lambda one: -abs(one.spreads))[:MAX_NAMED]
    return tuple(one.channel for one in ranked if abs(one.spreads) >= 0.7 * abs(ranked[0].spreads))


class Comparison:
    def __init__(self, spec: InputSpec, data: StageData) -> None:
        self._spec, self._data = spec, data
        self._responses = spec.window_s is not None and not spec.no_baseline
        self._view = plain_view(data.readings, pattern=False)
        some = spaced_rows(len(data.weights), MAX_COMPARED)
        self._rows, grades = self._view(data.readings.take(some)), data.labels.grades[some]
        self._width = data.readings.signals.shape[-1]
        self._middle = self._rows.mean(axis=0)
        self._scale = self._by_channel(self._rows - self._middle) + TINY
        left = self._rows.copy()
        for grade in np.unique(grades):
            left[grades == grade] -= left[grades == grade].mean(axis=0)
        least = LEAST_SPREAD * (self._by_channel(self._rows) if self._responses else self._scale)
        self._spread = np.hypot(self._by_channel(left), least) + TINY
        self._in_spreads = self._scaled(self._rows, self._spread).T.copy()
        self._axes: Floats | None = None

    def _by_channel(self, rows: Floats) -> Floats:
        return np.asarray(rms(rows.reshape(-1, self._width), 0)[0])

    def _scaled(self, rows: Floats, scale: Floats) -> Floats:
        return np.asarray((rows.reshape(-1, self._width) / scale).reshape(len(rows), -1))

    def differences(self, run: ModelInputs) -> tuple[ChannelDifference, ...]:
        row = self._view(run)
        apart = np.abs(self._in_spreads - self._scaled(row, self._spread).T).sum(axis=0)
        expected = self._rows[apart.argsort()[:SIMILAR_RUNS]].mean(axis=0)
        found, expected = (x.reshape(-1, self._width) for x in (row, expected))
        sign = ((found - expected) * (np.sign(expected) if self._responses else 1)).sum(axis=0)
        spreads = np.where(sign < 0, -1, 1) * self._by_channel(found - expected) / self._spread
        return tuple(map(ChannelDifference, self._spec.channels, spreads.round(2).tolist()))

    def kind_of_difference(self, run: ModelInputs) -> Difference:
        """A response is stronger or weaker if its size lies outside the taught ones, and that is
        most of how it differs from the nearest of them."""
        if not self._responses:
            return "kind"
        size, sizes = strengths(run.signals)[0], strengths(self._data.readings.signals)
        row = self._view(run)
        nearest = self._rows[((self._rows - row) ** 2).sum(axis=1).argmin()]
        in_size = abs(np.linalg.norm(row) - np.linalg.norm(nearest))
        if sizes.min() <= size <= sizes.max() or in_size**2 < ((row - nearest) ** 2).sum() / 2:
            return "kind"
        return "stronger" if size > sizes.max() else "weaker"

    def places(self, readings: ModelInputs) -> Floats:
        """A row of x and y for each run."""
        if self._axes is None:
            taught = self._scaled(self._rows - self._middle, self._scale)
            found = np.linalg.svd(taught, full_matrices=False)[2][:2]
            # A component's sign is arbitrary, and must be the same on every machine.
            found *= np.sign(found[np.arange(len(found)), np.abs(found).argmax(axis=1)])[:, None]
            self._axes = np.vstack([found, 0 * found])[:2].T / np.sqrt(taught.shape[1])
        rows = self._scaled(self._view(readings) - self._middle, self._scale)
        return np.asarray((rows @ self._axes).round(4))

    def map(self, names: Sequence[str], grades: Sequence[str]) -> tuple[MapPoint, ...]:
        """`names` are those of the `spaced_rows` of the taught runs, without any references."""
        readings, labels, weights = self._data
        rows = spaced_rows(int((weights == 1).sum()))
        places = self.places(readings.take(rows)).tolist()
        return tuple(
            MapPoint(name, x, y, grades[grade] if grade >= 0 else None, None if s != s else s)
            for name, (x, y), grade, s in zip(
                names, places, labels.grades[rows], labels.scores[rows].tolist(), strict=False
            )
        )
