"""A look at some logs before they are imported: when the gas comes, and which channels follow."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from enose.core.signal.run import Floats, Run
from enose.formats.foreign.loglayout import Period

_SHADES = {"baseline": "#dcebf7", "sample": "#fde3c8"}
CLEAR = 5
"""A change is clear if it is this many times the noise."""


def _filled(run: Run) -> Floats:
    """Channels by readings, with each gap bridged."""
    known = ~np.isnan(run.values.T)
    pairs = zip(run.values.T, known, strict=True)
    return np.array(
        [
            np.interp(run.time_s, run.time_s[k], x[k]) if k.any() else run.time_s * 0
            for x, k in pairs
        ]
    )


def _noise(values: Floats) -> Floats:
    """Of each channel, from reading to reading; at least half the smallest step it makes."""
    steps = np.abs(np.diff(values))
    least = np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf)
    return np.asarray(np.maximum(np.median(np.abs(np.diff(values, 2)), axis=1), least / 2))


def _responses(run: Run) -> Iterator[tuple[float, float]]:
    """When each channel that clearly moves leaves its first level, and when it turns back."""
    values, count = _filled(run), len(run.time_s)
    away = np.abs(values - np.median(values[:, : max(3, count // 50)], axis=1, keepdims=True))
    # A sensor goes there and back, where a thermometer's last digit goes to and fro.
    travel = np.abs(np.diff(values[:, :: max(1, count // 40)])).sum(axis=1)
    peaks = np.quantile(away, 0.95, axis=1)
    moving = peaks > np.maximum(CLEAR * _noise(values), travel / 6)
    for curve, peak in zip(away[moving], peaks[moving], strict=True):
        half = max(1, int(np.argmax(curve >= peak / 2)))
        # The knee lies furthest below the line from the start to the half-way mark.
        knee = int(np.argmax(np.linspace(0, curve[half], half + 1) - curve[: half + 1]))
        is_steady = knee >= 2 and curve[knee] < curve[half] * knee / half / 2
        start = np.flatnonzero(curve[: knee + 1] <= np.quantile(curve[: knee + 1], 0.75))[-1] + 1
        end = np.flatnonzero(curve >= curve.max() - peak / 50)[-1] + 1
        falls = end < count and curve[-3:].mean() < 0.85 * curve.max()
        yield run.time_s[start] if is_steady else np.nan, run.time_s[end] if falls else np.inf


def proposed_gas(runs: Sequence[Run]) -> Period | None:
    """From where the quickest channels respond, to where most have turned back.

    None if most have no steady start.
    """
    spans = np.array([span for run in runs if len(run.time_s) > 8 for span in _responses(run)])
    if not len(spans) or np.isnan(spans[:, 0]).mean() > 0.5:
        return None
    start_s = np.nanquantile(spans[:, 0], 0.2, method="lower")
    end_s = np.quantile(spans[:, 1], 0.5, method="lower")
    end_s = end_s if start_s < end_s <= min(run.time_s[-1] for run in runs) else np.inf
    parts = 1 if start_s >= 3 else 100  # rounded down, so that no gas gets into the baseline
    return Period(*(np.floor(np.multiply([start_s, end_s], parts) + 1e-6) / parts).tolist())


def idle_channels(runs: Sequence[Run]) -> list[str]:
    """Those that keep to their clean-air level, or to its trend, in every run with both phases.

    A weak sensor is slow too, so it has until the end of the run to move.
    """
    follows: dict[str, bool] = {}
    for run in runs:
        air, gas = run.phase == "baseline", np.flatnonzero(run.phase == "sample")
        if air.sum() < 3 or len(gas) < 3:
            continue
        values = _filled(run)
        slope, level = np.polyfit(run.time_s[air], values[:, air].T, 1)
        off_trend = values - np.outer(slope, run.time_s) - level[:, None]
        off_level = values - values[:, air].mean(axis=1, keepdims=True)
        noise = np.maximum(_noise(values), off_trend[:, air].std(axis=1))
        for rows in gas, np.arange(gas[0], len(air)):
            moved = np.abs(np.median([off_trend[:, rows], off_level[:, rows]], axis=2)).min(axis=0)
            # One that only wanders travels far, and gets nowhere.
            travel = np.abs(np.diff(values[:, rows[:: max(1, len(rows) // 20)]])).sum(axis=1)
            is_clear = moved > CLEAR / 2 * np.maximum(noise, travel / 15)
            for name, moves in zip(run.channels, is_clear, strict=True):
                follows[name] = follows.get(name, False) or moves
    return [name for name, moves in follows.items() if not moves]


def draw(runs: dict[str, Run], idle: Sequence[str], x_label: str, path: Path) -> None:
    """A panel for each run, with each channel scaled to its own range and the phases shaded."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"font.size": 9, "text.parse_math": False}):
        figure = Figure(figsize=(10, 1 + 2.2 * len(runs)), layout="constrained")
        panels = figure.subplots(len(runs), squeeze=False)[:, 0]
        names = list(dict.fromkeys(name for run in runs.values() for name in run.channels))
        for axes, (title, run) in zip(panels, runs.items(), strict=True):
            whole = _filled(run)
            scaled = (run.values - whole.min(axis=1)) / np.maximum(np.ptp(whole, axis=1), 1e-300)
            for name, values in zip(run.channels, scaled.T, strict=True):
                place, label = (
                    names.index(name),
                    name + " (does not follow the gas)" * (name in idle),
                )
                [line] = axes.plot(run.time_s, values, f"C{place % 10}", lw=1)
                line.set(label=label if place < 10 or name in idle[:5] else None)
                if name in idle:
                    line.set(color="#bbbbbb", linestyle=":", zorder=1)
            for phase, shade in _SHADES.items():
                if len(time_s := run.time_s[run.phase == phase]) and not run.no_baseline:
                    end_s = next(iter(run.time_s[run.time_s > time_s[-1]]), time_s[-1])
                    axes.axvspan(time_s[0], end_s, color=shade, zorder=0, label=phase)
            axes.set(title=title[-90:], ylabel="Lowest to highest", yticks=[], xmargin=0)
        panels[-1].set_xlabel(x_label)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
        figure.savefig(path, dpi=110)
