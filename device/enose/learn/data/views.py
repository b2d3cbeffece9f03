"""Fixed-length descriptions of signals. Each takes its scales from the taught runs, not labels."""

from typing import Literal, Protocol

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import ModelInputs, binned

ViewName = Literal["curves", "unclipped curves", "levels", "pattern", "fourier", "published"]

TINY = 1e-9


class View(Protocol):
    def __call__(self, readings: ModelInputs) -> Floats:
        """A row for each run."""


def rms(x: Floats, axis: int | tuple[int, ...]) -> Floats:
    squares = np.add.reduce(x * x, axis, keepdims=True)
    return np.asarray(np.sqrt(squares / (x.size // max(1, squares.size))))


def channel_scale(signals: Floats) -> Floats:
    """Brings channels to one size, without blowing up one that hardly responds."""
    size = rms(signals, (0, 1))
    return np.asarray(np.maximum(size, 0.02 * size.mean() + TINY))


class Standard:
    """Centres rows, and scales them so that taught rows have a mean square length of one."""

    def __init__(self, rows: Floats, floor: float = TINY) -> None:
        self._mean = rows.mean(axis=0)
        spread = rows.std(axis=0)
        factor = np.where(spread > TINY, 1 / np.maximum(spread, floor), 0)
        self._factor = (factor / max(1, np.linalg.norm(spread * factor))).astype(rows.dtype)

    def __call__(self, rows: Floats, *, in_place: bool = False) -> Floats:
        centred: Floats = np.subtract(rows, self._mean, out=rows if in_place else None)
        centred *= self._factor
        return centred


class Levels:
    """The log response of each channel in a few time bins. With `pattern`, its size taken out."""

    def __init__(self, taught: ModelInputs, *, pattern: bool, bins: int = 8) -> None:
        points = taught.signals.shape[1]
        self._bins = binned(np.eye(points), points, min(points, bins))
        self._scale, self._pattern = channel_scale(taught.signals), pattern

    def __call__(self, readings: ModelInputs) -> Floats:
        levels = self._bins @ readings.signals / self._scale
        if self._pattern:
            levels = levels / (rms(levels, (1, 2)) + TINY)
        return np.asarray(levels.reshape(len(levels), -1))


class Columns:
    """A table's columns, as logarithms where a column keeps one sign: a sensor's sensitivity and
    a sample's strength then add. With `pattern`, each row's mean logarithm is taken out."""

    def __init__(self, taught: ModelInputs, *, pattern: bool) -> None:
        rows = taught.signals
        self._sign = np.where(np.median(rows, axis=0) < 0, -1, 1)
        self.logged = (rows * self._sign > 0).mean(axis=0) >= 0.95
        typical = np.where(self.logged, 0.02 * np.median(np.abs(rows), axis=0), 3 * rms(rows, 0)[0])
        self._knee, self._pattern = np.where(typical > 0, typical, 1), pattern

    def __call__(self, readings: ModelInputs) -> Floats:
        rows = np.arcsinh(readings.signals * self._sign / self._knee)
        if self._pattern and self.logged.any():
            rows -= rows[:, self.logged].mean(axis=1, keepdims=True) * self.logged
        return np.asarray(rows)


class RandomFourierFeatures:
    """A table's columns, and random Fourier features of them for what no straight line parts."""

    COUNT = 400

    def __init__(self, taught: ModelInputs) -> None:
        self._columns = Columns(taught, pattern=False)
        self._standard = Standard(self._columns(taught))
        rng = np.random.RandomState(0)  # the one generator whose stream numpy never changes
        reach = np.geomspace(0.5, 2, self.COUNT)
        self._waves = rng.standard_normal((taught.signals.shape[1], self.COUNT)) * reach
        self._phases = rng.uniform(0, 2 * np.pi, self.COUNT)

    def __call__(self, readings: ModelInputs) -> Floats:
        rows = self._standard(self._columns(readings))
        waves = np.cos(rows @ self._waves + self._phases) * np.sqrt(2 / self.COUNT)
        return np.hstack([rows / 2, waves])


def published(readings: ModelInputs) -> Floats:
    return readings.published


def plain_view(taught: ModelInputs, *, pattern: bool) -> View:
    return (Columns if taught.signals.ndim == 2 else Levels)(taught, pattern=pattern)
