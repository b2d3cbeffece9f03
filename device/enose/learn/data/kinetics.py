"""The `curves` view: how each response rises and bends, through random filters.

In the manner of MiniRocket, but small and continuous. Each filter runs along the sum or
difference of two channels; a feature says how often, or how far, its output lies above a level.
"""

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import ModelInputs
from enose.learn.data.views import TINY, Standard, channel_scale, rms

TAPS = 9
FILTERS = 256
"""For each of the three forms."""
LEVELS = 4
SPACINGS = 4
SCALE_RUNS = 80
"""Levels and scales come from at most this many taught runs."""
CLIP = 3
"""In standard deviations. A feature that hardly varied when taught must not decide alone."""


def _places(points: int, spacing: int) -> np.ndarray:
    """For each point, those under a filter's taps. A tap outside gets the zeros of `_forms`."""
    places = np.arange(points)[:, None] + spacing * (np.arange(TAPS) - TAPS // 2)
    return np.where((places < 0) | (places >= points), points, places)


def _bank(
    taught: Floats, places: np.ndarray, count: int, rng: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Random filters for one form and spacing, and levels among the taught runs' outputs."""
    runs, _, channels = taught.shape
    taps = np.cumsum(_centred(rng.standard_normal((TAPS, count))), axis=0)
    pairs = rng.random_sample((channels, count)).argsort(axis=0) < 2
    mix = pairs * rng.choice([-1, 1], pairs.shape)
    filters = (_centred(taps)[:, None] * mix).reshape(-1, count).astype(np.float32)

    windows = taught.take(places, 1).reshape(-1, len(filters))
    # A soft threshold: a rounding error must not flip a feature.
    filters /= 0.1 * (windows @ filters).reshape(runs, -1, count).std(axis=0).mean(axis=0) + 1e-4
    ranked = np.sort(windows @ filters, axis=0)
    shares = (rng.random_sample((LEVELS, count)) + np.arange(LEVELS)[:, None]) / LEVELS
    return filters, np.take_along_axis(ranked, (shares * len(ranked)).astype(int), 0) - 0.5


def _centred(taps: Floats) -> Floats:
    return np.asarray(taps - taps.mean(axis=0))


class Kinetics:
    def __init__(self, taught: ModelInputs, clip: float = CLIP) -> None:
        self._clip = clip
        self._scale = channel_scale(taught.signals)
        runs, points, _ = taught.signals.shape
        some = taught.signals[np.linspace(0, runs - 1, min(runs, SCALE_RUNS)).astype(int)]
        widest = max(1, (points - 1) / (TAPS - 1))
        spacings = np.unique(np.geomspace(1, widest, SPACINGS).round().astype(int)).tolist()
        self._places = np.array([_places(points, spacing) for spacing in spacings])
        rng = np.random.RandomState(0)  # the one generator whose stream numpy never changes
        banks = [
            _bank(form, places, FILTERS // len(spacings), rng)
            for form in self._forms(some).swapaxes(0, 1)
            for places in self._places
        ]
        self._filters = np.array([filters for filters, _ in banks])
        self._levels = np.hstack([levels for _, levels in banks])[:, None]
        self._mean = np.full(points, 1 / points, np.float32)
        self._standard = Standard(self._raw(some), floor=0.002)

    def _forms(self, signals: Floats) -> np.ndarray:
        """Each run as it is, with its overall size taken out, and with each channel's.

        They are in single precision, and end with a point of zeros.
        """
        runs, points, channels = signals.shape
        forms = np.zeros((runs, 3, points + 1, channels), np.float32)
        forms[:, 0, :points] = scaled = signals / self._scale
        forms[:, 1, :points] = scaled / (rms(scaled, (1, 2)) + TINY)
        forms[:, 2, :points] = scaled / (rms(scaled, 1) + 0.02)
        return forms

    def _raw(self, signals: Floats) -> np.ndarray:
        """By bank: how far, then how often, the outputs lie above each level.

        One run at a time, with all banks side by side, stays in the cache and makes long loops.
        """
        banks, _, count = self._filters.shape
        outputs = np.empty((len(self._mean), banks, count), np.float32)
        rows = np.empty((len(signals), banks, 2, LEVELS, count), np.float32)
        by_level = rows.transpose(0, 2, 3, 1, 4)
        for forms, (far, often) in zip(self._forms(signals), by_level, strict=True):
            windows = forms.take(self._places, 1).reshape(banks, len(outputs), -1)
            np.matmul(windows, self._filters, out=outputs.swapaxes(0, 1))
            above = outputs.reshape(len(outputs), -1) - self._levels
            far[:] = (self._mean @ above.clip(0, np.inf, out=above) / 10).reshape(far.shape)
            often[:] = (self._mean @ above.clip(0, 1, out=above)).reshape(often.shape)
        return rows.reshape(len(signals), -1)

    def __call__(self, readings: ModelInputs) -> Floats:
        rows = self._standard(self._raw(readings.signals), in_place=True)
        limit = self._clip / rows.shape[1] ** 0.5
        return np.asarray(rows.clip(-limit, limit, out=rows))
