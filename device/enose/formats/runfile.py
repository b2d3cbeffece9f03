"""Run files: `time_s`, `phase`, a column for each channel, and optionally the climate."""

from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from enose.core.errors import EnoseError
from enose.core.numbers import MISSING
from enose.core.signal.run import Floats, Run
from enose.core.unit.config import RESERVED_COLUMNS
from enose.core.unit.method import PHASES
from enose.formats.cells import csv_line
from enose.formats.limits import MAX_CHANNELS, read_limited, require_within
from enose.formats.table import Table, read_table

RUN_COLUMNS = ("time_s", "phase")
CLIMATE_COLUMNS = ("temperature_c", "humidity_pct")
OWN_COLUMNS = (*RESERVED_COLUMNS, "no_baseline")
BOOKKEEPING = ("id", "sample", "grade", "score", "day", "batch", "fold")
"""Columns that are never channels or features."""
RAW_LOG = "If it is a raw log, import it, or grade it with the --layout FILE that an import saved."


def read_run(path: Path, name: str | None = None) -> Run:
    """Messages call the file `name`, by default its own."""
    name = name or path.name
    return run_of(read_table(read_limited(path, name), name, RUN_COLUMNS))


def run_of(table: Table) -> Run:
    for lacking in (name for name in RUN_COLUMNS if table.find(name) is None):
        raise EnoseError(f"{table.name} has no column {lacking}.", RAW_LOG)
    time, phase = table.require("time_s"), table.require("phase")
    reserved = {name: table.find(name) for name in OWN_COLUMNS}
    channels = _channels(table, {*reserved.values(), *map(table.find, BOOKKEEPING)})
    if not channels:
        raise EnoseError(f"{table.name} has no channel.", "Add a column for each sensor.")
    require_within(table.name, len(channels), MAX_CHANNELS, "channels")
    table.require_distinct(channels)
    if not table.rows:
        raise EnoseError(f"{table.name} is empty below its header.", "Save or copy it again.")
    for row, count in table.short.items():
        if count <= max(time, phase, *channels):
            raise table.cut_short(row)

    climate = {name: i for name in CLIMATE_COLUMNS if (i := reserved[name]) is not None}
    numbers = table.numbers([time, *channels, *climate.values()])
    time_s, values = numbers[:, 0], numbers[:, 1 : 1 + len(channels)]
    air = dict(zip(climate, numbers[:, 1 + len(channels) :].T, strict=True))
    _require_rising(table, time, time_s)
    if table.open_ended and channels[-1] == len(table.rows[-1]) - 1:
        _require_whole_last_value(table, values[:, -1])
    temperature_c, humidity_pct = (
        air.get(name, np.full(len(time_s), np.nan)) for name in CLIMATE_COLUMNS
    )
    return Run(
        time_s=time_s,
        phase=phases_of(table, phase),
        channels=tuple(table.header[i] for i in channels),
        values=values,
        temperature_c=temperature_c,
        humidity_pct=humidity_pct,
        simulated=is_simulated(table),
        no_baseline=is_marked(table, "no_baseline"),
    )


def _channels(table: Table, taken: set[int | None]) -> list[int]:
    """All other columns but remarks. A sensor's name nearly always has a digit in it, so a column
    of words under such a name is a fault to report."""
    free = [column for column in named_columns(table) if column not in taken]
    doubtful = {column for column in free if not any(map(str.isdigit, table.header[column]))}
    remarks = doubtful - set(table.numeric(doubtful))
    return [column for column in free if column not in remarks] or free


def named_columns(table: Table) -> list[int]:
    """All but the columns with no name, such as the row numbers that pandas and R write."""
    return [i for i, name in enumerate(table.header) if name and not name.startswith("Unnamed: ")]


def is_simulated(table: Table) -> bool:
    return is_marked(table, "simulated")


def is_marked(table: Table, name: str) -> bool:
    """Any mark but a plain no counts, so that no spelling makes a simulated run look real."""
    column = table.find(name)
    marks = set() if column is None else {mark.casefold() for mark in table.texts(column)}
    return bool(marks - MISSING - {"0", "0.0", "false", "no"})


def _require_rising(table: Table, column: int, time_s: Floats) -> None:
    if (missing := np.isnan(time_s)).any():
        row = int(missing.argmax())
        raise table.cell_error(row, column, "is not a time", "Give every reading its time.")
    if (stalled := np.diff(time_s) <= 0).any():
        raise table.cell_error(
            int(stalled.argmax()) + 1,
            column,
            "is not later than the line before",
            "Keep one run a file, in the order of time.",
        )


def phases_of(table: Table, column: int) -> NDArray[np.str_]:
    phases = [row[column].strip().casefold() for row in table.rows]
    if not set(phases) <= set(PHASES):
        row = next(i for i, phase in enumerate(phases) if phase not in PHASES)
        raise table.cell_error(row, column, "is not a phase", f"Use {', '.join(PHASES)}.")
    return np.array(phases)


def _require_whole_last_value(table: Table, values: Floats) -> None:
    """Many editors leave off the last line end, so that alone does not show a cut. A last
    value that is also shorter than the one above, and out of step with the curve, does."""
    steps = np.abs(np.diff(values[-12:]))
    if len(steps) < 2 or np.isnan(steps[:-1]).all():
        return
    shorter = len(table.rows[-1][-1]) < len(table.rows[-2][len(table.rows[-1]) - 1])
    if shorter and not steps[-1] <= 3 * np.nanmax(steps[:-1]):
        raise table.cell_error(
            len(table.rows) - 1,
            len(table.rows[-1]) - 1,
            "looks cut short, and the file ends there",
            "Copy the file again. If the value is right, end its line.",
        )


def run_csv(run: Run) -> str:
    """The text of a run file, from which `read_run` gets the same values back."""
    climate = {
        name: values
        for name, values in zip(CLIMATE_COLUMNS, (run.temperature_c, run.humidity_pct), strict=True)
        if np.isfinite(values).any()
    }
    marks = ["simulated"] * run.simulated + ["no_baseline"] * run.no_baseline
    numbers = np.column_stack([run.time_s, run.time_s, run.values, *climate.values()])
    numbers = np.pad(numbers, ((0, 0), (0, len(marks)))) if marks else numbers
    cells, width = numbers.ravel().tolist(), numbers.shape[1]
    starts = np.flatnonzero(run.phase[1:] != run.phase[:-1]) + 1
    stretches = (part for part in np.split(run.phase, starts) if len(part))
    cells[1::width] = chain.from_iterable([msgspec.Raw(str(p[0]))] * len(p) for p in stretches)
    for place in range(width - len(marks), width):
        cells[place::width] = [True] * len(numbers)
    # The JSON encoder gives the shortest exact digits, many times faster than the csv module.
    body = np.frombuffer(msgspec.json.encode(cells), np.uint8)[1:-1].copy()
    body[np.flatnonzero(body == ord(","))[width - 1 :: width]] = ord("\n")
    text = str(body.data, "ascii")
    text = text.replace("null", "") if np.isnan(numbers).any() else text
    return csv_line([*RUN_COLUMNS, *run.channels, *climate, *marks]) + text + "\n" * bool(text)
