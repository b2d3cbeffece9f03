"""Any log as runs: lines, then readings by a layout, then their time, phases and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as changed

from enose.core.capture.preview import first_readings
from enose.core.capture.reader import Reading
from enose.core.errors import EnoseError
from enose.core.signal.run import Floats, Run
from enose.formats.foreign.clock import times_of, with_clock
from enose.formats.foreign.cutting import (
    Phases,
    Rows,
    labels_in,
    labels_of,
    part_of,
    phases_in,
    stretches,
    windows,
)
from enose.formats.foreign.doubts import require_one_shape, steadied
from enose.formats.foreign.fitting import Fitter, layout_for
from enose.formats.foreign.imported import Debris, ImportedLog, ImportedRun, debris_of
from enose.formats.foreign.joining import dealt, joined
from enose.formats.foreign.labels import LabelCells
from enose.formats.foreign.loglayout import LogLayout, Period
from enose.formats.foreign.readings import Readings, readings_of
from enose.formats.foreign.signals import Signals, signals_of
from enose.formats.foreign.sources import Source
from enose.formats.foreign.timing import in_order, phases_by_time
from enose.formats.runfile import is_marked
from enose.formats.table import quoted

_NO_RATE = "not stated. Give --rate HZ or --time COL"
_UNNAMED = "none. If a column is no gas sensor, say so with --columns or --channels"
_REASONS = {"counter": " (a counter)", "clock": " (a clock)", "label": " (a label)", "other": ""}


class _Part(NamedTuple):
    """A stretch of a log, as a run."""

    run: Run
    rows: Rows
    start_s: float


def read_log(source: Source, given: LogLayout, fitter: Fitter, purpose: str = "") -> ImportedLog:
    """For the purpose `preview`, time and phases may be unstated. For `grade`, labels may."""
    layout = layout_for(source, given, fitter)
    readings, layout = _readings(source, layout)
    signals, table = signals_of(readings, layout), readings.table
    saved = layout = changed(layout, missing=signals.missing or layout.missing)

    stated = {key: v for key, v in source.stated.items() if not getattr(layout, key, True)}
    if given.time:
        stated.pop("rate_hz", None)
    if not layout.gas and is_marked(table, "no_baseline"):
        stated["no_baseline"] = True
    layout = changed(layout, **stated)
    counted, rate_hz = np.arange(len(table.rows), dtype=float), layout.rate_hz
    clock = (counted / rate_hz, f"{rate_hz:g} Hz") if rate_hz else times_of(readings, layout)
    timed, (time_s, time_words) = bool(clock), clock or (counted, _NO_RATE)
    phases = None if layout.gas or layout.no_baseline else phases_in(readings, layout)
    phased = phases is not None or layout.gas or layout.no_baseline or layout.baseline_file
    whole = _as_run(readings, signals, time_s, layout.no_baseline or not phased)
    if not (given.channels or given.columns or source.format or layout.transpose):
        require_one_shape(whole, readings, layout)
    if purpose != "preview" and not (timed and phased):
        raise _unstated(source.name, timed, phased)
    whole = steadied(whole, readings, layout, may_ask=purpose != "preview")

    labels = labels_in(readings, layout, signals, optional=purpose == "grade")
    cuts = stretches(readings, layout, labels, phases)
    parts = [_part(whole, readings, cut, phases, layout) for cut in cuts]
    if not (runs := list(_runs(parts, labels, layout, source.name))):
        raise EnoseError(
            f"{source.name} has no stretch as long as the window of {layout.window_s:g} s.",
            "Give a shorter --window.",
        )
    kept = sum(len(part.rows) for part in parts)
    spare = kept - sum(len(found.run.time_s) for found in runs)
    remarks = [f"line {line}: {quoted(text)}" for line, text in readings.remarks.items()]
    untimely = 0 if layout.no_baseline and layout.gas else len(table.rows) - kept
    debris = [
        *debris_of("Lines passed over", remarks * (not source.format)),
        *readings.debris,
        Debris("Lines left out for their time", untimely),
        *signals.debris,
        Debris("Readings that fill no whole window", spare),
    ]
    words = {"Time": time_words, "Phases": _phase_words(layout) if phased else "not stated"}
    first = [Reading(cells, 0) for cells in readings.rows[:5]] if purpose == "preview" else []
    shown = changed(layout, steps=(), columns=readings.fields)
    return ImportedLog(
        runs,
        saved,
        _understood(readings, layout, signals, labels, words),
        [found for found in debris if found.amount],
        source.worksheet,
        list(first_readings(shown, first)) if first else (),
        timed,
        bool(phased),
    )


def _readings(source: Source, layout: LogLayout) -> tuple[Readings, LogLayout]:
    """With the layout, to which they add which columns tell the time."""
    if layout.steps and not layout.in_order:
        narrow = readings_of(source, changed(layout, steps=()))
        layout = changed(with_clock(narrow, layout), columns=narrow.fields)
        clock = times_of(narrow, layout)
        return joined(narrow, layout, clock[0] if clock else None), layout
    readings = readings_of(source, layout)
    readings = dealt(readings, layout.in_turn) if layout.in_turn else readings
    return readings, layout if layout.rate_hz else with_clock(readings, layout)


def _as_run(readings: Readings, signals: Signals, time_s: Floats, no_baseline: bool) -> Run:
    fields, gaps = readings.fields, np.full(len(time_s), np.nan)
    by_role = {fields[place].role: values for place, values in reversed(signals.columns.items())}
    return Run(
        time_s,
        np.full(len(time_s), "sample"),
        tuple(fields[place].name for place in signals.sensors),
        np.column_stack([signals.columns[place] for place in signals.sensors]),
        by_role.get("temperature", gaps),
        by_role.get("humidity", gaps),
        simulated=is_marked(readings.table, "simulated"),
        no_baseline=no_baseline,
    )


def _part(
    whole: Run, readings: Readings, cut: slice, marked: Phases | None, layout: LogLayout
) -> _Part:
    name, lines = readings.source.name, readings.lines[cut]
    where = name if len(lines) == len(readings.lines) else f"{name}, from line {lines[0]},"
    kept, time_s = in_order(whole.time_s[cut], lines, name)
    rows = kept + cut.start
    if marked is None:
        gas = layout.gas or Period(0, np.inf)
        # The first readings may have lost their time, and still count.
        lost = int(np.isnan(whole.time_s[cut]).argmin()) * (kept[0] < kept[-1])
        start_s = time_s[0] - (lost and lost * np.median(np.diff(time_s)))
        phases = phases_by_time(np.round(time_s - start_s, 6), gas, _baseline(layout), where)
    else:
        is_after = np.cumsum(marked[rows] == "sample") > 0
        is_air = (marked[rows] == "") | (is_after & (marked[rows] == "baseline"))
        phases = np.where(is_air, np.where(is_after, "recovery", "purge"), marked[rows])
    if not (in_gas := phases == "sample").any():
        raise EnoseError(f"{where} has no sample phase.", "Check the phases and the rate.")
    if whole.no_baseline:
        rows, time_s, phases = rows[in_gas], time_s[in_gas], phases[in_gas]
    elif not (layout.ratios or layout.baseline_file or "baseline" in phases):
        raise EnoseError(
            f"{where} has no baseline: no reading in clean air before the gas.",
            "Start --gas later, or name a --baseline-file. Give --no-baseline if there is no "
            "clean air, or --ratios if the values are ratios to it.",
        )
    run = replace(
        whole if len(rows) == len(whole.time_s) and rows[0] == 0 else part_of(whole, rows),
        time_s=np.round(time_s - time_s[0], 6),
        phase=phases,
    )
    return _Part(run, rows, float(time_s[0]))


def _runs(
    parts: Sequence[_Part], labels: LabelCells, layout: LogLayout, name: str
) -> Iterator[ImportedRun]:
    """A piece of an open-air log carries its time from its sample's first reading, so that
    training can check whether the clock alone gives the label."""
    samples = [labels_of(labels, part.rows[:1]).get("sample") for part in parts]
    samples = list(range(len(parts))) if layout.rows and "sample" not in labels else samples
    origins_s: dict[object, float] = {}
    for sample, part in zip(samples, parts, strict=True):
        origins_s[sample] = min(part.start_s, origins_s.get(sample, np.inf))
    in_pieces = layout.window_s or (layout.no_baseline and len(parts) > len(origins_s))
    for sample, part in zip(samples, parts, strict=True):
        for rows in windows(part.run, layout.window_s, name):
            elapsed_s = part.start_s + part.run.time_s[rows[0]] - origins_s[sample]
            extra = {"elapsed_s": f"{round(elapsed_s, 6):.15g}"} if in_pieces else {}
            run = part_of(part.run, rows) if layout.window_s else part.run
            yield ImportedRun(run, labels_of(labels, part.rows[rows]), extra)


def _unstated(name: str, timed: object, phased: object) -> EnoseError:
    lacking = {}
    if not timed:
        lacking["its rate"] = "--rate HZ (or --time COL)"
    if not phased:
        lacking["its phases"] = (
            "--gas START:END, the seconds in which the sample was drawn; --preview proposes them. "
            "Give --phases if the log has words for them, or --no-baseline if it has no clean air"
        )
    return EnoseError(
        f"{name} does not state {' or '.join(lacking)}.", f"Give {' and '.join(lacking.values())}."
    )


def _baseline(layout: LogLayout) -> Period:
    if layout.baseline_file or not layout.gas:
        return Period(0, 0)
    return layout.baseline or Period(0, layout.gas.start_s)


def _phase_words(layout: LogLayout) -> str:
    if layout.no_baseline:
        windowed = f", in windows of {layout.window_s:g} s" if layout.window_s else ""
        return f"no baseline; sample {layout.gas or 'throughout'}{windowed}"
    if not layout.gas:
        words = ", ".join(f"{word} is {phase}" for word, phase in layout.phases.items())
        return words or ("sample throughout" if layout.baseline_file else "column phase")
    baseline = _baseline(layout)
    return f"baseline {baseline}, " * bool(baseline.end_s) + f"sample {layout.gas}"


def _understood(
    readings: Readings,
    layout: LogLayout,
    signals: Signals,
    labels: LabelCells,
    words: dict[str, str],
) -> dict[str, str]:
    fields, source = readings.fields, readings.source
    form = f"a log {'with' if layout.header else 'without'} a header"
    form = source.format or (form if layout.form == "values" else "a log of named values")
    keys = " and ".join(layout.columns[place].name for place in layout.places("step"))
    used = {"-", *layout.time, *(getattr(layout, label) for label in labels)}
    left_out = [
        quoted(field.name) + _REASONS.get(field.role, " (no numbers)")
        for place, field in enumerate(fields)
        if place not in signals.columns and field.role != "phase" and field.name not in used
        if field.title or any(map(str.isdigit, readings.rows[len(readings.rows) // 2][place]))
        if not (layout.channels and field.role == "sensor")
    ]
    unnamed = fields[signals.sensors[0]].printed == "" and not (keys or layout.in_turn)
    return {
        "Format": form
        + f"; its rows, one for each {keys}, are gathered into readings" * bool(keys),
        "Encoding": " ".join(source.notes),
        **words,
        "Labels": ", ".join(f"{label} from {getattr(layout, label)}" for label in labels),
        "Names": _UNNAMED * (unnamed and not layout.places("other")),
        "Climate": ", ".join(fields[p].name for p in signals.columns if p not in signals.sensors),
        "Means over a heater cycle": ", ".join(name for name, s in layout.cycle.items() if s),
        "Columns left out": ", ".join(left_out),
    }
