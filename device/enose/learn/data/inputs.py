"""What a model needs of a run, and the signal that it reads from one.

Training and grading both go through `read`, so they cannot disagree.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from enose.core.signal.climate import ClimateLaw, compensate
from enose.core.signal.defects import Defect
from enose.core.signal.features import features
from enose.core.signal.response import (
    MIN_READINGS,
    Curves,
    FaultyRun,
    curves,
    even_phase,
    middle,
    named,
)
from enose.core.signal.run import FeatureRow, Floats, Run, Unreadable
from enose.core.signal.tail import Tail
from enose.core.unit.comparable import REMEDY, method_difference
from enose.core.unit.method import Method, Phase

MAX_POINTS = 40
MAX_RECOVERY_POINTS = 24
MAX_STEPS = 1000
WARP = 1.3
"""Time bins widen by this power, since a sensor moves fastest just after the gas changes."""
SMALLEST_RATIO = 0.002
"""Below this the logarithm turns into a line, so that a reading of zero stays finite."""
BOTTOMING_RATIO = 0.2
"""The same for a channel that is often near zero, where a logarithm would magnify its steps."""
LARGEST = 1e30
"""Training data is kept in single precision."""


class LevelScale(msgspec.Struct, frozen=True):
    """A channel with no baseline is read as arcsinh(value / knee) - centre: a logarithm that
    turns into a line near zero."""

    knee: float
    centre: float


class InputSpec(msgspec.Struct, frozen=True, kw_only=True):
    channels: tuple[str, ...]
    """Or a feature table's columns."""
    window_s: float | None = None
    """None for a feature table."""
    recovery_s: float = 0
    longest_s: float = 0
    """The recovery after a longer sample phase than this is not like the taught ones."""
    interval_s: float = 1
    baselines: bool = True
    """False when the taught runs were ratios to clean air already."""
    levels: tuple[LevelScale, ...] = ()
    """For each channel, when the taught runs were declared to have no baseline."""
    zeroed: dict[str, float] = {}
    """The usual response of channels that read zero in clean air, and so have no ratio."""
    bottoming: tuple[str, ...] = ()
    """Channels that often fall to zero in the sample."""
    usual: tuple[tuple[str, Defect], ...] = ()
    """Defects that sound taught runs had."""
    method: Method | None = None
    law: ClimateLaw | None = None
    tail: Tail | None = None
    """None in files before format 3, and where the taught runs do not show one."""
    absolute: bool | None = None
    """How a recipe takes the papers' features; None when they are not needed."""

    @property
    def no_baseline(self) -> bool:
        return bool(self.levels)

    @property
    def points(self) -> int:
        """The time bins of sample phase and recovery together."""
        recovery = min(MAX_RECOVERY_POINTS, self.steps(self.recovery_s)) if self.recovery_s else 0
        return min(MAX_POINTS, self.steps(self.window_s or 0)) + recovery

    def steps(self, duration_s: float) -> int:
        return min(MAX_STEPS, max(1, round(duration_s / self.interval_s)))


class ModelInputs(NamedTuple):
    """Several runs as a model sees them."""

    signals: Floats
    """Runs by time bins by channels, of log response; or a feature table's rows by columns."""
    published: Floats
    """Runs by the papers' features, if a recipe needs them."""

    def take(self, rows: np.ndarray | list[int]) -> "ModelInputs":
        return ModelInputs(self.signals[rows], self.published[rows])


def stacked(parts: list[ModelInputs]) -> ModelInputs:
    return ModelInputs(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def binned(x: Floats, span: float, bins: int, warp: float = 1) -> Floats:
    """The first `span` rows averaged into bins, which may split rows. The last row is held."""
    if span == bins <= len(x) and warp == 1:
        return x[:bins]
    rows, into_row, widths = _edges(len(x), span, bins, warp)
    areas = (x.cumsum(axis=0) - x).take(rows, 0) + x.take(rows, 0) * into_row
    return np.asarray((areas[1:] - areas[:-1]) / widths)


@lru_cache(maxsize=16)
def _edges(length: int, span: float, bins: int, warp: float) -> tuple[np.ndarray, Floats, Floats]:
    """The row that each edge lies in, how far into it, and the bins' widths."""
    edges = span * (np.arange(bins + 1) / bins) ** warp
    rows = np.minimum(edges.astype(int), length - 1)
    return rows, (edges - rows)[:, None], np.diff(edges)[:, None]


def phase_length(run: Run, phase: Phase = "sample") -> tuple[float, float]:
    """The duration of a phase, and its usual time step."""
    time_s = run.time_s[run.phase == phase]
    if len(time_s) < 2:
        return 0, 0
    interval_s = middle(np.sort(time_s[1:] - time_s[:-1]))
    return float(time_s[-1] - time_s[0]) + interval_s, interval_s


def covers(duration_s: float, window_s: float) -> bool:
    """A recorder's jitter may take a little off the end."""
    return duration_s >= 0.97 * window_s


def reaches(run: Run, spec: InputSpec) -> bool:
    """Whether the run has all the sample gas and recovery that the spec reads."""
    sample_s, _ = phase_length(run)
    if not covers(sample_s, spec.window_s or 0):
        return False
    return not spec.recovery_s or (
        sample_s <= spec.longest_s and covers(phase_length(run, "recovery")[0], spec.recovery_s)
    )


def cut(run: Run, window_s: float, phase: Phase = "sample") -> Run:
    """The run as it would be had the instrument stopped `window_s` into that phase."""
    (rows,) = (run.phase == phase).nonzero()
    if len(rows) <= MIN_READINGS:
        return run
    since_s = run.time_s[rows] - run.time_s[rows[0]]
    inside = since_s.searchsorted(window_s - since_s[-1] / len(rows) / 2)
    keep = slice(rows[max(inside, MIN_READINGS) - 1] + 1)
    if keep.stop == len(run.time_s):
        return run
    return replace(
        run,
        time_s=run.time_s[keep],
        phase=run.phase[keep],
        values=run.values[keep],
        temperature_c=run.temperature_c[keep],
        humidity_pct=run.humidity_pct[keep],
    )


def read(data: Run | FeatureRow | Unreadable, spec: InputSpec) -> ModelInputs:
    """One run's signal. Raises `FaultyRun` only when none can be computed."""
    if isinstance(data, Unreadable):
        raise FaultyRun(data.reason, "")
    if isinstance(data, FeatureRow):
        if spec.window_s is not None:
            raise FaultyRun("This is a row of a feature table.", "The model needs run files.")
        signal = table_row(data, spec.channels)
        published = signal[: 0 if spec.absolute is None else None]
    else:
        if spec.window_s is None:
            raise FaultyRun("This is a run.", "The model needs rows of a feature table.")
        signal, published = _of_run(data, spec, spec.window_s)
    if not (
        np.abs(signal).max() < LARGEST and (not published.size or np.abs(published).max() < LARGEST)
    ):
        raise FaultyRun("The values are too large to work with.", "Check the readings.")
    return ModelInputs(*(x[None].astype(np.float32).astype(float) for x in (signal, published)))


def table_row(row: FeatureRow, columns: tuple[str, ...]) -> Floats:
    """The columns by name, in any letter case."""
    try:
        values = np.array([row.values[name] for name in columns], dtype=float)
    except KeyError:
        known = {name.casefold(): value for name, value in row.values.items()}
        values = np.array([known.get(name.casefold(), np.nan) for name in columns], dtype=float)
    if (missing := np.flatnonzero(~np.isfinite(values))).size:
        more = f" and {missing.size - 1} more" if missing.size > 1 else ""
        raise FaultyRun(f"The row has no value for {columns[missing[0]]}{more}.", "Fill it in.")
    return values


def _of_run(run: Run, spec: InputSpec, window_s: float) -> tuple[Floats, Floats]:
    if run.no_baseline and not spec.no_baseline:
        raise FaultyRun("The run has no baseline.", "Record clean air before the sample.")
    if spec.no_baseline and not run.no_baseline:
        raise FaultyRun(
            "The model was taught runs with no baseline, and this run is not marked as one.",
            "Record or import it in the same way as the taught runs.",
        )
    run = cut(run, spec.recovery_s, "recovery") if spec.recovery_s else cut(run, window_s)
    run = compensate(run, spec.law) if spec.law else run
    found = curves(run, spec.channels)
    if spec.baselines and not len(found.baseline):
        raise FaultyRun("The run has no baseline.", "Record clean air before the sample.")
    rested = spec.tail.removed(found) if spec.tail else found
    phases = [(rested.sample, found.interval_s, window_s, MAX_POINTS)]
    if spec.recovery_s:
        interval_s, values = even_phase(run, spec.channels, "recovery")
        phases.append((values, interval_s, spec.recovery_s, MAX_RECOVERY_POINTS))
    parts = []
    with np.errstate(over="ignore", invalid="ignore"):
        for values, interval_s, duration_s, points in phases:
            logged = log_level(values, spec) if spec.levels else _log_response(values, rested, spec)
            # First to the taught rate, or the narrow early bins would differ with the rate.
            steps = spec.steps(duration_s)
            even = binned(logged, duration_s / interval_s, steps)
            parts.append(_bins(steps, min(points, steps), 1 if spec.no_baseline else WARP) @ even)
    if spec.absolute is None:
        return np.concatenate(parts), np.empty(0)
    absolute = spec.absolute or spec.no_baseline
    return np.concatenate(parts), features(found, absolute=absolute).ravel()


@lru_cache(maxsize=16)
def _bins(steps: int, points: int, warp: float) -> Floats:
    """The matrix that averages even steps into bins."""
    return binned(np.eye(steps), steps, points, warp)


def log_level(values: Floats, spec: InputSpec) -> Floats:
    knees, centres = np.array([(scale.knee, scale.centre) for scale in spec.levels]).T
    return np.asarray(np.arcsinh(values / knees) - centres)


def _log_response(values: Floats, found: Curves, spec: InputSpec) -> Floats:
    level = divisor = found.level
    if spec.zeroed:
        usual = np.array([spec.zeroed.get(name, 0) for name in found.channels])
        divisor = np.where(usual > 0, usual, level)
    if not divisor.all():
        raise FaultyRun(
            f"The baseline of {named(found.channels, divisor == 0)} is zero.",
            "Check the sensor and its wiring.",
        )
    relative, (knee, of_clean_air) = values / divisor, _knees(found.channels, spec.bottoming)
    logged = np.arcsinh(relative / knee) - of_clean_air
    if spec.zeroed:
        return np.where(usual > 0, np.arcsinh(relative - level / divisor), logged)
    return np.asarray(logged)


@lru_cache(maxsize=16)
def _knees(channels: tuple[str, ...], bottoming: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Where each channel's logarithm turns into a line, and its value at a ratio of one."""
    knee = np.where([name in bottoming for name in channels], BOTTOMING_RATIO, SMALLEST_RATIO)
    return knee, np.arcsinh(1 / knee)


def require_suited(run: Run, spec: InputSpec) -> None:
    """The sample phase is long enough, and was taken in the same way as the taught runs'."""
    duration_s, _ = phase_length(run)
    if not covers(duration_s, spec.window_s or 0):
        raise FaultyRun(
            f"The run is cut short: it has {duration_s:.4g} s of sample gas, "
            f"and {spec.window_s:.4g} s are needed.",
            "Repeat it.",
        )
    if run.method and spec.method and (cause := method_difference(spec.method, run.method)):
        raise FaultyRun(cause, REMEDY)


def strengths(signals: Floats) -> Floats:
    """The overall size of each run's log response."""
    rows = signals.reshape(len(signals), -1)
    return np.asarray(np.sqrt(np.add.reduce(rows * rows, 1) / rows.shape[1]))


def channel_strengths(signals: Floats) -> Floats:
    """The same, with a column for each channel. Their `strengths` are the overall ones."""
    return np.asarray(np.sqrt((signals.reshape(len(signals), -1, signals.shape[-1]) ** 2).mean(1)))


def climate_of(run: Run) -> Floats:
    """The °C and %RH before the sample, whose headspace may be humid. NaN where unknown."""
    before = run.phase == "baseline"
    rows = before if before.any() else run.phase == "sample"
    known = [np.sort(x[rows & ~np.isnan(x)]) for x in (run.temperature_c, run.humidity_pct)]
    return np.array([x[len(x) // 2] if len(x) else np.nan for x in known])
