"""When a sample given by hand was put on, and when it was taken off, as the sensors show it.

In the 300 published wine and ethanol runs, whose valve opens at about 9 s, this finds every onset,
nine in ten between 9.2 and 10.7 s (`pytest tests/acquire -k wine`). No real hand has tried it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enose.core.signal.run import Floats

LEAST_CHANGE = 0.03
"""As a fraction. A smaller one is put down to the room's air."""
NOISE_TIMES = 4
CONFIRMING_READINGS = 3
"""A damaged value or a spike does not last this long."""
FALLEN_BACK = 0.1
"""The share of its response that the array must lose to show that the sample is off."""


class CleanAir:
    """A stretch of steady levels, and what may follow it while no sample comes."""

    def __init__(self, levels: Sequence[Floats]) -> None:
        window = np.array(levels)
        known = (~np.isnan(window)).sum(axis=0)
        usual = np.nansum(window, axis=0) / np.where(known, known, np.nan)
        self._levels = window = np.where(np.isnan(window), usual, window)
        steps = np.arange(len(window)) - (len(window) - 1) / 2
        self._mean = window.mean(axis=0)
        slope = steps @ window / (steps @ steps)
        residuals = window - self._mean - np.outer(steps, slope)
        noise = np.linalg.norm(residuals, axis=0) / np.sqrt(len(window) - 2)
        self._slope = np.sign(slope) * np.maximum(np.abs(slope) - noise / np.linalg.norm(steps), 0)
        self._band = np.hypot(NOISE_TIMES * noise, LEAST_CHANGE)

    def onset(self, after: Sequence[Floats]) -> int | None:
        """The first reading of a response among the levels that came after, once it is sure.

        The last sample's tail is no response: it stays between the clean level and where the
        clean air's slope would lead.
        """
        moved = _latest(after) - self._mean
        drift = self._slope * (len(self._levels) / 2 + len(after))
        above = (moved > np.maximum(drift, 0) + self._band).all(axis=0)
        below = (moved < np.minimum(drift, 0) - self._band).all(axis=0)
        if len(moved) < CONFIRMING_READINGS or not (above | below).any():
            return None
        return _bend(self._along(self._levels, moved), self._along(after, moved))

    def kept(self, exposed: Sequence[Floats]) -> float:
        """The share of its highest response that the array shows at the end.

        A channel at a rail has no say, so that saturation is not taken for a sample that is gone.
        """
        bands = np.abs(np.array(exposed) - self._mean) / self._band
        bands = bands[~np.isnan(bands).all(axis=1)]
        sound = ~np.isnan(bands[-CONFIRMING_READINGS:]).all(axis=0)
        sizes = np.nansum(bands[:, sound], axis=1)
        lasting = sliding_window_view(sizes, min(CONFIRMING_READINGS, len(sizes))).min(axis=1)
        return float(sizes[-CONFIRMING_READINGS:].max() / lasting.max()) if lasting.max() > 1 else 1

    def removal(self, exposed: Sequence[Floats], after: Sequence[Floats]) -> int | None:
        """The first reading of the recovery among the levels `after` the sample phase."""
        moved = _latest(exposed) - self._mean
        before, since = self._along(exposed[-len(self._levels) :], moved), self._along(after, moved)
        latest = since[~np.isnan(since)][-CONFIRMING_READINGS:]
        if len(latest) < CONFIRMING_READINGS:
            return None
        peak = np.nanpercentile(np.append(before[-CONFIRMING_READINGS:], since), 90)
        fallen = latest < peak - max(FALLEN_BACK * peak, min(1, peak / 2))
        return _bend(-before, -since) if fallen.all() else None

    def _along(self, levels: Sequence[Floats] | Floats, moved: Floats) -> Floats:
        """How far each reading has gone the way of `moved`, in bands. NaN for a gap."""
        way = np.nan_to_num(moved.mean(axis=0) / self._band)
        bands = (np.array(levels) - self._mean) / self._band
        size = np.nan_to_num(bands) @ way / (np.linalg.norm(way) or 1)
        return np.where(np.isnan(bands[:, way != 0]).any(axis=1), np.nan, size)


def _latest(levels: Sequence[Floats]) -> Floats:
    recent = np.array(levels[-4 * CONFIRMING_READINGS :])
    return np.asarray(recent[~np.isnan(recent).all(axis=1)][-CONFIRMING_READINGS:])


def _bend(before: Floats, since: Floats) -> int:
    """The first reading of `since` that has risen from the straight line, by least squares.

    The rise may flatten but not steepen, or else a slow start could be traced back into noise.
    """
    curve = np.append(before, since)
    known = np.flatnonzero(~np.isnan(curve))
    curve = curve[known]
    curve[1:-1] = np.median([curve[:-2], curve[1:-1], curve[2:]], axis=0)

    def misfit(first: int) -> float:
        bent = np.maximum(known - (len(before) + first - 1), 0)
        design = np.column_stack([np.ones(len(known)), known, bent, bent**2])
        fit = np.linalg.lstsq(design, curve)[0]
        if fit[3] > 0:
            fit = np.append(np.linalg.lstsq(design[:, :3], curve)[0], 0)
        return float(np.linalg.norm(design @ fit - curve))

    return min(range(len(since) - CONFIRMING_READINGS + 1), key=misfit)
