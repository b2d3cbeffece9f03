"""Climate compensation, fitted from the clean air that a unit logs.

A law gives the logarithm of each channel's resistance as a quadratic in temperature and in the
logarithm of relative humidity. It holds only over the ranges that were logged.

Outliers and slow drift are removed before the fit. A slope counts only as far as it is clear of the
noise, and as its variable varied apart from the other.

A DHT11 is too coarse and slow to correct reading by reading. So a run's climate is fitted as one
step, from before the valve opened to what the sample brought. The law turns that into a change for
each channel, timed by the channel's own rise and fall.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enose.core.signal.defects import defects
from enose.core.signal.run import Floats, Run

STANDARD = (20.0, 65.0)
"""The °C and %RH to which Figaro refers its curves."""

MIN_POINTS = 24
MAX_POINTS = 4000
MIN_SPACING_H = 1 / 6
DRIFT_BLOCK_H = 240
"""Within each stretch of this length, any cubic over heater hours counts as drift."""
MIN_SPREAD = np.array([0.1, 0.05])
"""1 °C and 5 % of the humidity reading, as `_terms` scales them. A DHT11's steps and its own
errors could pass for less variation than this."""
PRIOR = np.array([1, 1, 0.02, 0.05, 0.05])
"""The plausible size of each of `_terms`' coefficients."""
MIN_NOISE = 0.002

DHT_DELAY_S = 3
"""A reading is the previous measurement, two seconds old, and then stands for two more."""
DHT_LAGS_S = np.geomspace(5, 30, 12)
"""Its humidity time constant is 6 to 15 s (Aosong manual), to which the chamber adds."""
SENSOR_LAGS_S = np.geomspace(1, 40, 60)


class AirPoint(msgspec.Struct, frozen=True):
    """Settled clean air under flow."""

    heater_h: float
    temperature_c: float
    humidity_pct: float
    ohms: dict[str, float]
    """By channel; one that is open or saturated is left out."""


class ClimateLaw(msgspec.Struct, frozen=True):
    """How each channel moves with temperature and humidity."""

    temperature_range_c: tuple[float, float]
    humidity_range_pct: tuple[float, float]
    centre: tuple[float, float]
    """The °C and %RH around which the quadratic is taken."""
    coefficients: dict[str, tuple[float, float, float, float, float]]
    """By channel, of t, w, t², tw and w²: t in tens of degrees, w the log of the humidity ratio."""
    points: int
    version: Literal[1] = 1

    def shift(self, channels: Sequence[str], temperature_c: Floats, humidity_pct: Floats) -> Floats:
        """Log resistance above that at 20 °C and 65 %RH, climates by channels.

        A climate outside the logged ranges, the standard one too, counts as the nearest inside.
        """
        terms = _terms(
            np.clip(np.append(temperature_c, STANDARD[0]), *self.temperature_range_c),
            np.clip(np.append(humidity_pct, STANDARD[1]), *self.humidity_range_pct),
            self.centre,
        )
        known = {name.casefold(): values for name, values in self.coefficients.items()}
        coefficients = np.array([known.get(name.casefold(), (0,) * 5) for name in channels])
        return np.asarray((terms[:-1] - terms[-1]) @ coefficients.T)


def _terms(temperature_c: Floats, humidity_pct: Floats, centre: tuple[float, float]) -> Floats:
    t, w = (temperature_c - centre[0]) / 10, np.log(humidity_pct / centre[1])
    return np.column_stack([t, w, t * t, t * w, w * w])


def fit_climate(points: Sequence[AirPoint]) -> ClimateLaw | None:
    """None when the points support no correction."""
    spaced = {
        point.heater_h // MIN_SPACING_H: point
        for point in points
        if np.isfinite(point.heater_h)
        and -40 <= point.temperature_c <= 80
        and 1 <= point.humidity_pct <= 100
    }
    used = [spaced[slot] for slot in sorted(spaced)[-MAX_POINTS:]]
    if len(used) < MIN_POINTS:
        return None
    hours, temperature_c, humidity_pct = np.array(
        [(point.heater_h, point.temperature_c, point.humidity_pct) for point in used], dtype=float
    ).T
    centre = float(np.median(temperature_c)), float(np.median(humidity_pct))
    terms = _terms(temperature_c, humidity_pct, centre)
    coefficients, agreeing = {}, np.ones(len(used), dtype=bool)
    for name in dict.fromkeys(name for point in used for name in point.ohms):
        ohms = np.array([point.ohms.get(name, np.nan) for point in used], dtype=float)
        present = np.flatnonzero(np.isfinite(ohms) & (ohms > 0))
        found, kept = _fit_channel(hours[present], terms[present], np.log(ohms[present]))
        if found.any():
            coefficients[name] = tuple(found.round(5).tolist())
            agreeing[present[~kept]] = False
    if not coefficients:
        return None
    if agreeing.sum() < MIN_POINTS:
        agreeing[:] = True
    # The second lowest and highest: one point alone vouches for nothing.
    temperatures, humidities = (
        np.sort(x[agreeing]).tolist() for x in (temperature_c, humidity_pct)
    )
    return ClimateLaw(
        (temperatures[1], temperatures[-2]),
        (humidities[1], humidities[-2]),
        centre,
        coefficients,
        len(used),
    )


def _fit_channel(hours: Floats, terms: Floats, level: Floats) -> tuple[Floats, np.ndarray]:
    """The coefficients, shrunk to what the points support, and which points were no outliers."""
    kept = np.ones(len(level), dtype=bool)
    for attempt in range(4):
        if kept.sum() < MIN_POINTS:
            return np.zeros(len(PRIOR)), kept
        table, freedom = _without_drift(hours[kept], np.column_stack([terms, level])[kept])
        x, y = table[:, :-1], table[:, -1]
        freedom -= len(PRIOR)
        if freedom < MIN_POINTS / 2:
            return np.zeros(len(PRIOR)), kept
        left = y - x @ np.linalg.solve(x.T @ x + np.diag((0.01 / PRIOR) ** 2), x.T @ y)
        wild = np.abs(left) > max(6 * np.median(np.abs(left)), np.abs(left).max() / 4, 0.01)
        if attempt == 3 or not wild.any():
            break
        kept[np.flatnonzero(kept)[wild]] = False

    # Drift that is left over makes neighbours alike, so that they count for fewer points.
    alike = np.clip(left[1:] @ left[:-1] / (left @ left + 1e-12), 0, 0.98)
    variance = max(float(left @ left) / freedom, MIN_NOISE**2) * (1 + alike) / (1 - alike)
    covariance = np.linalg.inv(x.T @ x / variance + np.diag(PRIOR**-2.0))
    found = covariance @ x.T @ y / variance

    # Humid headspace moves humidity alone. So each slope counts only as far as its own variable
    # varied apart from the other, and stands clear of its error.
    apart = 1 / np.diag(np.linalg.inv(x[:, :2].T @ x[:, :2] / len(x) + 1e-9 * np.eye(2)))
    t, w = _beyond(apart, MIN_SPREAD**2) * _beyond(found[:2] ** 2, 9 * np.diag(covariance)[:2])
    return found * [t, w, t, t * w, w], kept


def _beyond(power: Floats, floor: Floats) -> Floats:
    """A weight: 0 up to the floor, and nearly 1 well above it."""
    return np.asarray(1 - (floor / np.maximum(power, floor)) ** 2)


def _without_drift(hours: Floats, table: Floats) -> tuple[Floats, int]:
    """The columns less their slow course over heater hours, and the degrees of freedom left."""
    span_h = hours[-1] - hours[0]
    edges = np.linspace(hours[0], hours[-1], max(1, round(span_h / DRIFT_BLOCK_H)) + 1)[1:-1]
    blocks, freedom = [], 0
    for rows in np.split(np.arange(len(hours)), np.unique(np.searchsorted(hours, edges))):
        basis = np.linalg.qr(np.vander(hours[rows] - hours[rows[0]], 4))[0]
        blocks.append(table[rows] - basis @ (basis.T @ table[rows]))
        freedom += len(rows) - basis.shape[1]
    return np.concatenate(blocks), freedom


def compensate(run: Run, law: ClimateLaw) -> Run:
    """The run as it would read at 20 °C and 65 %RH.

    The whole sample phase is used, so cut a run to a model's window first. A run with no baseline
    or no climate readings comes back as it is, and so does a faulty channel, which must stay
    recognisable.
    """
    in_sample, in_baseline = run.phase == "sample", run.phase == "baseline"
    if not in_sample.any() or not in_baseline.any():
        return run
    first, last = np.flatnonzero(in_sample)[[0, -1]]
    since_s = run.time_s - run.time_s[max(0, first - 1)]
    climates = []
    for readings in (run.temperature_c, run.humidity_pct):
        good = (in_sample | in_baseline) & np.isfinite(readings)
        if not good.any():
            return run
        climates.append(_before_and_during(since_s[good], readings[good]))
    before, during = law.shift(run.channels, *climates)

    # The water comes with the odour, by the same path, so each channel's own rise and fall
    # time it. The DHT11 is too slow for that: it tells only how far the climate moved.
    lags_s = _lags_s(since_s[in_sample], run.values[in_sample], run.values[in_baseline])
    felt = _risen(np.minimum(since_s, since_s[last])[:, None], lags_s)
    after_s, after = since_s - since_s[last], slice(last + 1, None)
    if len(after_s[after]):
        decays_s = _lags_s(after_s[after], run.values[after], run.values[last : last + 1])
        felt *= 1 - _risen(after_s[:, None], decays_s)
    faulty = defects(run, run.channels)
    shift = (before + (during - before) * felt) * [name not in faulty for name in run.channels]
    rails = run.rails
    if rails is not None:
        # A sound channel stays between its rails.
        lower = np.array([rails[0] <= rails[1], rails[0] > rails[1]])
        rails = rails * np.exp(-np.where(lower, shift.max(axis=0), shift.min(axis=0)))
    return replace(run, values=run.values * np.exp(-shift), rails=rails)


def _risen(since_s: Floats, lag_s: Floats | float) -> Floats:
    return np.asarray(-np.expm1(-np.maximum(since_s, 0) / lag_s))


def _belief(misfit: Floats, floor: float) -> Floats:
    """Weights along the first axis. Misfits that noise cannot tell apart share them."""
    best = misfit.min(axis=0)
    belief = np.exp((best - misfit) / (2 * np.maximum(floor, best / 4)))
    return np.asarray(belief / belief.sum(axis=0))


def _before_and_during(since_s: Floats, readings: Floats) -> Floats:
    """Read a slow sensor as one value before the valve opens and another that it heads for.

    Only these two numbers reach the curves, so no step, gap or glitch of the readings can.
    """
    readings = np.median(sliding_window_view(np.pad(readings, 2, mode="reflect"), 5), axis=1)
    resolution = 1 if (readings == readings.round()).all() else 0.3
    # A flicker between two neighbouring values is no change.
    weight = _beyond(np.array(np.ptp(readings) ** 2), np.array(resolution**2))
    shapes = _risen(since_s - DHT_DELAY_S, DHT_LAGS_S[:, None])
    x, y = shapes - shapes.mean(axis=1, keepdims=True), readings - readings.mean()
    changes = weight * (x @ y) / ((x * x).sum(axis=1) + 0.02)
    belief = _belief(((y - changes[:, None] * x) ** 2).sum(axis=1), resolution**2)
    before = readings.mean() - belief @ (changes * shapes.mean(axis=1))
    return np.array([before, before + belief @ changes])


def _lags_s(since_s: Floats, sample: Floats, baseline: Floats) -> Floats:
    """The time constant of each channel's rise; a middling one where it hardly rose."""
    with np.errstate(all="ignore"):
        level = np.nansum(baseline, axis=0) / np.isfinite(baseline).sum(axis=0)
        response = np.log(sample / level)
    present = np.isfinite(response)
    response = np.where(present, response, 0)
    shapes = _risen(since_s, SENSOR_LAGS_S[:, None])
    explained = (shapes @ response) ** 2 / (shapes**2 @ present + 1e-12)
    belief = _belief((response**2).sum(axis=0) - explained, MIN_NOISE**2)
    return np.asarray(np.exp(np.log(SENSOR_LAGS_S) @ belief))
