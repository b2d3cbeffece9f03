"""A log's readings in order of time, in phases, after their clean air, and averaged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from enose.core.capture.header import MAX_STALE
from enose.core.errors import EnoseError
from enose.core.signal.response import FaultyRun, columns_of
from enose.core.signal.run import Floats, Run
from enose.formats.foreign.loglayout import Period


def in_order(time_s: Floats, lines: Sequence[int], name: str) -> tuple[NDArray[np.intp], Floats]:
    """The rows to keep, and a rising time for each. A time that is out of line costs its row."""
    if len(steps := np.diff(time_s)) and 0 < steps.max() < 100 * steps.min():
        return np.arange(len(time_s)), time_s
    rows = np.flatnonzero(~np.isnan(time_s))
    if 2 * len(rows) <= len(time_s):
        raise EnoseError(
            f"{name}, line {lines[int(np.isnan(time_s).argmax())]} has no time that can be read.",
            "Name the column of times with --time, or give --rate.",
        )
    steps = np.diff(time_s[rows])
    if (steps < 0).sum() > 9 * (steps > 0).sum():  # the newest first
        rows = rows[::-1]
    before, here, after = (time_s[rows][part] for part in np.s_[:-2, 1:-1, 2:])
    stray = (before <= after) & ((here < before) | (here > after))
    rows = np.delete(rows, np.flatnonzero(stray) + 1)
    restarts = np.flatnonzero(np.diff(time_s[rows]) < 0) + 1
    start = max(restarts[restarts <= min(MAX_STALE, len(rows) // 5)], default=0)
    end = len(rows) - (len(rows) - 1 in restarts)
    for restart in restarts[(restarts > start) & (restarts < end)]:
        raise EnoseError(
            f"{name}, line {lines[rows[restart]]}: the time goes back, as after a restart.",
            "Cut the log into runs with --split TEXT, --rows N or --sample COL, or give --rate.",
        )
    rows = rows[start:end]
    steps = np.diff(time_s[rows])
    if len(steps) > 10 and steps[-1] > 100 * steps[:-1].max() > 0:  # two lines ran together
        rows = rows[:-1]
    return rows, _spread(time_s[rows], name)


def _spread(time_s: Floats, name: str) -> Floats:
    """Readings that share a time, since the clock is coarse, are spread evenly up to the next."""
    ticks, counts = np.unique(time_s, return_counts=True)
    if len(ticks) == len(time_s):
        return time_s
    if len(ticks) < 2:
        raise EnoseError(f"{name} gives all its readings one time.", "Give --rate.")
    each = np.diff(ticks) / counts[:-1]
    usual = np.median(each[1:] if len(each) > 2 else each)
    steps = np.minimum(np.append(np.diff(ticks), np.inf) / counts, 2 * usual)
    steps[[0, -1]] = np.minimum(steps[0], usual), usual
    # The log may start late in its first tick.
    if ticks[1] - ticks[0] <= 1.5 * np.median(np.diff(ticks)):
        ticks[0] = ticks[1] - counts[0] * steps[0]
    within = np.arange(len(time_s)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray(np.repeat(ticks, counts) + within * np.repeat(steps, counts))


def phases_by_time(time_s: Floats, gas: Period, baseline: Period, name: str) -> NDArray[np.str_]:
    is_short = time_s[-1] < gas.end_s < np.inf
    step_s = float(np.median(np.diff(time_s))) if is_short and len(time_s) > 1 else 0
    if time_s[-1] < gas.start_s or (is_short and time_s[-1] + 1.5 * step_s < gas.end_s):
        raise EnoseError(
            f"{name} ends after {time_s[-1]:g} s, but --gas runs {gas}.",
            "Check the rate and --gas, and that the file is whole.",
        )
    return np.select(
        [gas.holds(time_s), baseline.holds(time_s), time_s < gas.start_s],
        ["sample", "baseline", "purge"],
        "recovery",
    )


def averaged(run: Run, step_s: float) -> Run:
    """The mean of each `step_s`, counted from the start of each phase so that none are mixed."""
    opens_phase = np.concatenate([[True], run.phase[1:] != run.phase[:-1]])
    origin_s = run.time_s[opens_phase][np.cumsum(opens_phase) - 1]
    time_s = origin_s + step_s * np.floor((run.time_s - origin_s) / step_s + 1e-6)
    starts = np.flatnonzero(np.diff(time_s, prepend=-np.inf))

    def mean(values: Floats) -> Floats:
        present = ~np.isnan(values)
        total = np.add.reduceat(np.where(present, values, 0), starts)
        with np.errstate(invalid="ignore"):
            return np.asarray(total / np.add.reduceat(present.astype(float), starts))

    return replace(
        run,
        time_s=np.round(time_s[starts], 6),
        phase=run.phase[starts],
        values=mean(run.values),
        temperature_c=mean(run.temperature_c),
        humidity_pct=mean(run.humidity_pct),
    )


def after_clean_air(run: Run, air: Run, name: str) -> Run:
    """What came before the gas in the run's own log stays, as purge."""
    try:
        columns = columns_of(air, run.channels)
    except FaultyRun as error:
        raise EnoseError(
            f"The clean air for {name} does not fit it. {error.cause}",
            "Record both with the same sensors, or keep the shared ones with --channels.",
        ) from None
    step_s = float(np.median(np.diff(run.time_s))) if len(run.time_s) > 1 else 1.0
    own = np.where(run.phase == "baseline", "purge", run.phase)
    return replace(
        run,
        time_s=np.round(np.concatenate([air.time_s, run.time_s + air.time_s[-1] + step_s]), 6),
        phase=np.concatenate([np.full(len(air.time_s), "baseline"), own]),
        values=np.concatenate([air.values[:, columns], run.values]),
        temperature_c=np.concatenate([air.temperature_c, run.temperature_c]),
        humidity_pct=np.concatenate([air.humidity_pct, run.humidity_pct]),
        simulated=run.simulated or air.simulated,
        no_baseline=False,
    )
