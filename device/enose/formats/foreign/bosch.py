"""Bosch `.bmerawdata` files from the BME688 development kit: a row for each heater step.

One pass through the heater profile is a scan, and a scan is a reading with a channel for each
step. The kit's sensors differ too much to be averaged, so each gives runs of its own.
"""

import re
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np

from enose.core.capture.layout import Column, Layout, NoReadings
from enose.core.capture.preview import SHOWN, first_readings
from enose.core.capture.reader import Reading
from enose.core.errors import EnoseError
from enose.core.signal.response import MIN_READINGS
from enose.core.signal.run import Floats, Run
from enose.formats.foreign.cutting import part_of, windows
from enose.formats.foreign.imported import Debris, ImportedLog, ImportedRun
from enose.formats.foreign.labels import is_pattern
from enose.formats.foreign.loglayout import LABELS, LogLayout, Period
from enose.formats.foreign.timing import phases_by_time
from enose.formats.limits import MAX_CHANNELS, read_limited, require_within
from enose.formats.table import key_of

COMPANIONS = (".bmelabelinfo", ".bmeconfig")
MAX_BYTES = 400_000_000
"""The kit starts a new file at 311 MB."""
_PIECE = 2**20
_NO_LABEL = 0
_KEYS = (
    "sensor_index",
    "timestamp_since_poweron",
    "heater_profile_step_index",
    "resistance_gassensor",
    "temperature",
    "relative_humidity",
    "label_tag",
    "error_code",
    "real_time_clock",
)
_SENSOR, _TIME, _STEP, _OHMS, _TEMPERATURE, _HUMIDITY, _TAG, _ERROR, _CLOCK = range(len(_KEYS))
_LABEL_COLUMNS = ("label", "label_tag")


_Positive = Annotated[float, msgspec.Meta(ge=0.1, le=1e6)]


class _Heater(msgspec.Struct, rename="camel"):
    id: str
    time_base: _Positive
    """In ms."""
    temperature_time_vectors: list[tuple[float, _Positive]]
    """Each step's °C, and its length in time bases."""


class _Sensor(msgspec.Struct, rename="camel"):
    sensor_index: int
    heater_profile: str | None = None


class _Settings(msgspec.Struct, rename="camel"):
    heater_profiles: list[_Heater]
    sensor_configurations: list[_Sensor]


class _Column(msgspec.Struct):
    key: str


class _Body(msgspec.Struct, rename="camel"):
    data_columns: list[_Column]


class _RawData(msgspec.Struct, rename="camel"):
    config_body: _Settings
    raw_data_body: _Body


class _Tag(msgspec.Struct, rename="camel"):
    label_tag: int
    label_name: str


class _LabelFile(msgspec.Struct, rename="camel"):
    label_information: list[_Tag]


_Document = TypeVar("_Document", _RawData, _LabelFile, list[list[float | bool | None]])


def is_bosch(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"configHeader"' in file.read(200) and b'"rawDataBody"' in file.read(_PIECE)


def read_bosch(path: Path, name: str, layout: LogLayout) -> ImportedLog:
    """A run for each sensor and each stretch of one label. With a baseline, one for each sensor."""
    wheres = filter(None, (getattr(layout, label) for label in LABELS))
    if any(not is_pattern(where) and key_of(where) not in _LABEL_COLUMNS for where in wheres):
        raise EnoseError(
            f"{name} has only one column of labels, which gives the grade by itself.",
            "Take other labels from names, or from --labels.",
        )
    document, pieces, is_cut = _read(path, name)
    names = _label_names(path.with_suffix(".bmelabelinfo"))
    heaters = {heater.id: heater for heater in document.config_body.heater_profiles}
    is_labelled = any((rows[:, _TAG] != _NO_LABEL).any() for rows in pieces)
    open_air = layout.no_baseline or not layout.gas
    if not pieces:
        raise NoReadings(f"{name} holds no readings.", "Record for longer.")
    runs, too_few, start_ms = [], 0, pieces[0][0, _TIME]
    for sensor in document.config_body.sensor_configurations:
        heater = heaters.get(sensor.heater_profile or "")
        if not heater or not (channels := _channels(heater, layout, name)):
            continue
        own = np.vstack([rows[rows[:, _SENSOR] == sensor.sensor_index] for rows in pieces])
        cuts = np.flatnonzero(np.diff(own[:, _TAG]) * open_air) + 1
        for stretch in np.split(own, cuts):
            run, firsts = _scans(stretch, heater, channels, start_ms, layout, name)
            if len(firsts) < MIN_READINGS:
                too_few += len(firsts)
                continue
            tag = int(firsts[run.phase == "sample"][-1, _TAG])
            label = None if tag == _NO_LABEL else names.get(tag, str(tag))
            for window in windows(run, layout.window_s, name):
                first = firsts[window[0]]
                extra = {"sensor": str(sensor.sensor_index), "label": label or ""}
                extra["profile"] = heater.id
                if open_air:
                    extra["elapsed_s"] = f"{(first[_TIME] - start_ms) / 1000:.0f}"
                labels = {"grade": label, "day": _day(first[_CLOCK])}
                aside = open_air and is_labelled and label is None
                runs.append(ImportedRun(part_of(run, window), labels, extra, aside))
    if not runs:
        raise NoReadings(
            f"{name} is too short: no sensor has {MIN_READINGS} whole scans of one label"
            f"{' in a window' if layout.window_s else ''}.",
            "Check --channels." if layout.channels else "Record for longer.",
        )
    understood = {
        "Format": "Bosch BME688 raw data; each sensor gives runs of its own",
        "Time": "a reading for each scan" + ", without the sensor's sleep" * open_air,
        "Phases": f"{'no baseline; ' * open_air}sample {layout.gas or 'throughout'}",
        "Climate": "temperature and humidity at the first step of each scan",
    }
    debris = [
        Debris(f"Scans left out, in stretches of fewer than {MIN_READINGS}", too_few),
        Debris("Files that are cut off, and were read up to there", is_cut),
    ]
    run = runs[0].run
    steps = Layout(columns=tuple(Column(name=c, role="sensor", unit="Ω") for c in run.channels))
    shown = first_readings(steps, [Reading(list(map(str, row)), 0) for row in run.values[:SHOWN]])
    debris = [found for found in debris if found.amount]
    return ImportedLog(runs, layout, understood, debris, shown=list(shown))


def _read(path: Path, name: str) -> tuple[_RawData, list[Floats], bool]:
    """The settings; the rows, a piece at a time, with the columns of `_KEYS`; and whether the
    file lost its end, as to a power cut."""
    require_within(name, path.stat().st_size, MAX_BYTES, "bytes")
    with path.open("rb") as file:
        head, *rest = re.split(rb'"dataBlock"\s*:\s*\[', file.read(_PIECE), maxsplit=1)
        document = _decoded(head + b'"dataBlock": []}}', _RawData, name)
        keys = [column.key for column in document.raw_data_body.data_columns]
        if lacking := [key for key in _KEYS if key not in keys]:
            raise _damaged(name, f"it has no column {lacking[0]}")
        pieces, data = [], b"".join(rest)
        while True:
            more = file.read(_PIECE)
            # Up to the last row that another follows, or at the end to the last whole one.
            end = data.rfind(b"]", 0, max(0, data.rfind(b"[")))
            if not more and b"[" in data:
                end = max(end, data.find(b"]", data.rfind(b"[")))
            block = b"[" + data[: end + 1].lstrip(b", \t\r\n") + b"]"
            whole = [
                r
                for r in _decoded(block, list[list[float | bool | None]], name)
                if len(r) == len(keys)
            ]
            rows = np.array(whole, float).reshape(-1, len(keys))[:, list(map(keys.index, _KEYS))]
            if len(rows := rows[~np.isnan(rows[:, [_SENSOR, _TIME, _STEP, _TAG]]).any(axis=1)]):
                pieces.append(rows)
            if not more or len(data) - end > _PIECE:
                return document, pieces, not data.rstrip().endswith(b"}")
            data = data[end + 1 :] + more


def _channels(heater: _Heater, layout: LogLayout, name: str) -> dict[str, int]:
    """Each chosen step by name. A step means nothing apart from its profile, so names both."""
    steps = len(heater.temperature_time_vectors)
    require_within(name, steps, MAX_CHANNELS, "heater steps")
    every = {f"{heater.id}_step_{step}": step for step in range(steps)}
    patterns = [pattern.casefold() for pattern in layout.channels or ("*",)]
    return {
        c: step for c, step in every.items() if any(fnmatchcase(c.casefold(), p) for p in patterns)
    }


def _decoded(data: bytes, kind: type[_Document], name: str) -> _Document:
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _damaged(name, str(error)) from None


def _damaged(name: str, fault: str) -> EnoseError:
    return EnoseError(f"{name} is not a whole Bosch file: {fault}.", "Copy it again from the card.")


def _label_names(path: Path) -> dict[int, str]:
    """A tag that was renamed is listed again."""
    if not path.exists():
        return {}
    tags = _decoded(read_limited(path, path.name), _LabelFile, path.name).label_information
    return {tag.label_tag: tag.label_name for tag in tags}


def _scans(
    rows: Floats,
    heater: _Heater,
    channels: dict[str, int],
    start_ms: float,
    layout: LogLayout,
    name: str,
) -> tuple[Run, Floats]:
    """One sensor's whole scans as a run, and the first row of each."""
    steps = len(heater.temperature_time_vectors)
    rows = rows[(rows[:, _ERROR] == 0) & (rows[:, _STEP] >= 0) & (rows[:, _STEP] < steps)]
    opens = np.diff(rows[:, _STEP], prepend=np.inf) <= 0
    values = np.full((opens.sum(), steps), np.nan)
    values[np.cumsum(opens) - 1, rows[:, _STEP].astype(int)] = rows[:, _OHMS]
    time_s = np.round((rows[opens, _TIME] - start_ms) / 1000, 6)
    kept = ~np.isnan(values).any(axis=1)
    phase = np.full(len(time_s), "sample")
    open_air = layout.no_baseline or not layout.gas
    if open_air:
        kept &= layout.gas.holds(time_s) if layout.gas else True
        # Most of the time may be sleep, which would count as missing readings.
        scan_s = heater.time_base * sum(n for _, n in heater.temperature_time_vectors) / 1000
        time_s = np.round(scan_s * (np.cumsum(kept) - 1), 6)
    elif layout.gas and kept.any():
        baseline = layout.baseline or Period(0, layout.gas.start_s)
        phase = phases_by_time(time_s, layout.gas, baseline, name)
        if not {"baseline", "sample"} <= set(phase[kept]):
            raise EnoseError(
                f"{name} has no whole scan before --gas, or none within it.",
                "Check --gas, or leave it out if there is no clean air.",
            )
    firsts = rows[opens][kept]
    run = Run(
        time_s[kept],
        phase[kept],
        tuple(channels),
        values[kept][:, list(channels.values())],
        firsts[:, _TEMPERATURE],
        firsts[:, _HUMIDITY],
        no_baseline=open_air,
    )
    return run, firsts


def _day(unix_s: float) -> str | None:
    return str(datetime.fromtimestamp(unix_s, UTC).date()) if 0 < unix_s < 1e10 else None
