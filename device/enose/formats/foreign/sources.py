"""A file as lines, whether it is text, a workbook, JSON or an instrument's export."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from enose.core.capture.layout import NoReadings
from enose.core.capture.lines import SEPARATORS
from enose.core.capture.values import is_value, value_of
from enose.core.errors import EnoseError
from enose.formats import limits
from enose.formats.encoding import decode
from enose.formats.foreign.loglayout import LogLayout, Period
from enose.formats.table import quoted
from enose.formats.workbook import Worksheet, is_workbook, worksheets

_QUOTED = re.compile(r'(?m)(?:^|(?<=[,;\t]))"[^",;\t]*"')
_METHOD = "Measurement-Method"
_PEN3_SETTINGS = ("Dilution", "ChamberFlow", "DilutionFlow", "Autosampler")


@dataclass(frozen=True)
class Source:
    name: str
    """What messages call it."""
    lines: list[str]
    format: str = ""
    stated: dict[str, Any] = field(default_factory=dict)
    """Keys of a layout that the format itself gives."""
    names: Sequence[str] = ()
    """Of the columns, if the format gives them."""
    worksheet: str = ""
    hidden: bool = False
    open_ended: bool = False
    """The text stops without a line end, as a capture that was cut off does."""
    notes: tuple[str, ...] = ()


def sources_in(data: bytes, name: str, stem: str, layout: LogLayout) -> list[Source]:
    """One, or one for each worksheet that is meant."""
    if is_workbook(data):
        sheets = _meant(worksheets(data, name), name, stem, layout.worksheets)
        found = [_of_worksheet(sheet, name, len(sheets) > 1, layout) for sheet in sheets]
    else:
        found = [_of_text(data, name, layout.encoding)]
    return list(map(_transposed, found)) if layout.transpose else found


def _of_text(data: bytes, name: str, encoding: str | None) -> Source:
    limits.require_few_lines(name, data)
    text, notes = decode(data, encoding)
    top = text[:10_000]
    if not text or text.isspace():
        raise NoReadings(f"{name} is empty.", "Save or copy it again.")
    if len(re.findall(r"[\0-\x08\x0e-\x1a\ufffd]", top)) > max(100, len(top) / 12):
        raise NoReadings(f"{name} is not text, or is damaged.", "Check its --encoding.")
    if top.lstrip().startswith(("{", "[")) and (source := _of_json(text, name)):
        return source
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' in top:  # a quoted name may hold a line break
        text = _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text[:5000]) + text[5000:]
    lines = text.split("\n")
    if "[FileInfo]" in top[:100]:
        return _of_pen3(lines, name)
    if "Cyranose 320" in top[:500]:
        return _of_cyranose(lines, name)
    if top.startswith("LabVIEW Measurement"):
        return _of_labview(lines, name)
    return Source(name, lines, open_ended=bool(lines[-1]), notes=notes)


def _meant(
    sheets: list[Worksheet], name: str, stem: str, patterns: Sequence[str]
) -> list[Worksheet]:
    wanted = [pattern.replace("{}", stem).casefold() for pattern in patterns if sheets[1:]]
    meant = [s for s in sheets if any(fnmatchcase(s.title.casefold(), p) for p in wanted or "*")]
    if wanted and not meant:
        titles = ", ".join(quoted(sheet.title) for sheet in sheets[:12])
        raise EnoseError(f"{name} has no such worksheet; it has {titles}.", "Check --worksheets.")
    return meant


def _of_worksheet(sheet: Worksheet, name: str, several: bool, layout: LogLayout) -> Source:
    lines = [""] * max(sheet.rows)
    pasted = all(sum(map(bool, row)) == 1 for row in sheet.rows.values())  # into one column
    for number, row in sheet.rows.items():
        line = "".join(row) if pasted else "\t".join(" ".join(cell.split()) for cell in row)
        if layout.decimal == ",":  # the workbook's own numbers come with a point
            line = re.sub(r"(?<![^\t])(-?\d+)\.(?=\d+(?:\t|$))", r"\1,", line)
        lines[number - 1] = line
    title = f"{name}, worksheet {quoted(sheet.title)}" if several else name
    stated = {} if pasted else {"separator": "\t"}
    return Source(title, lines, stated=stated, worksheet=sheet.title, hidden=sheet.hidden)


def _transposed(source: Source) -> Source:
    """Lines that hold few numbers are titles, and stay on top."""
    longest = max(source.lines, key=len)
    separator = next((mark for mark in SEPARATORS if mark in longest), None)
    if separator == "," and re.search(r"\d \d", longest):
        separator = None
    limits.require_within(
        source.name,
        sum(line.count(separator or " ") for line in source.lines),
        limits.MAX_CELLS,
        "cells",
    )
    rows, titles = [], []
    for line in source.lines:
        row = line.rstrip(f" {separator or ''}").split(separator)
        if 2 * sum(any(map(str.isdigit, cell)) for cell in row[:20]) > max(4, len(row[:20])):
            rows.append([cell.strip(' "') for cell in row])
        elif line.strip():
            titles.append(f"# {line}")
    if len(lengths := Counter(map(len, rows))) > 1:
        raise EnoseError(
            f"{source.name} has rows of {min(lengths)} to {max(lengths)} values.",
            "With --transpose, each sensor's row needs the same number.",
        )
    lines = [*titles, *map("\t".join, zip(*rows, strict=True))]
    return replace(source, lines=lines, stated={"separator": "\t"}, open_ended=False)


class _Axis(msgspec.Struct):
    name: str
    units: str = ""


class _Payload(msgspec.Struct):
    """Of Edge Impulse's data acquisition format. With one sensor, `values` may be flat."""

    interval_ms: float
    sensors: list[_Axis]
    values: list[list[float | None] | float | None]


def _of_json(text: str, name: str) -> Source | None:
    """Edge Impulse's, or any list of readings. None if the text is not one JSON document."""
    try:
        document = json.loads(text)
        if isinstance(document, dict) and "values" in document.get("payload", ()):
            return _of_edge_impulse(msgspec.convert(document["payload"], _Payload), name)
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        if '"interval_ms"' in text[:2000] and '"sensors"' in text[:5000]:
            raise _damaged(name, f"is not a whole Edge Impulse file: {error}") from None
        return None
    lists = [document] if isinstance(document, list) else document.values()
    found = [x for x in lists if isinstance(x, list) and x[1:] and isinstance(x[0], dict)]
    if not found:
        raise NoReadings(f"{name} is JSON with no list of readings.", "Name the recordings only.")
    return Source(
        name, [json.dumps(item) for item in max(found, key=len)], "a JSON list of readings"
    )


def _of_edge_impulse(payload: _Payload, name: str) -> Source:
    rows = [row if isinstance(row, list) else [row] for row in payload.values]
    if set(map(len, rows)) != {len(payload.sensors)} or not 0 < payload.interval_ms < 1e9:
        raise ValueError("it needs an interval, and a value for each sensor in each reading")
    names, units = zip(*((axis.name, axis.units) for axis in payload.sensors), strict=True)
    lines = ["\t".join(str(value).lower() for value in row) for row in rows]
    stated = {"separator": "\t", "rate_hz": 1000 / payload.interval_ms, "units": units}
    return Source(name, lines, "Edge Impulse JSON", stated, names)


def _of_labview(lines: list[str], name: str) -> Source:
    """Blocks of settings, then a table. `X_Value` is in seconds; without it, `Delta_X` counts."""
    separator = "," if lines[0].rstrip().endswith(",") else "\t"
    stated: dict[str, Any] = {"separator": separator, "units": ("s",)}
    for place, line in enumerate(lines):
        if re.match(r"(?!X_Value|NaN|Inf)[A-Za-z*]", line):
            key, *values = line.split(separator)
            lines[place] = f"# {key}: {' '.join(values).strip()}"
            if key == "Y_Unit_Label":
                stated["units"] = ("s", *values)
            elif key == "Delta_X" and values and (delta_s := value_of(values[0], None, ",")) > 0:
                stated["rate_hz"] = 1 / delta_s
    if any(is_value(line.partition(separator)[0]) for line in lines[-5:]):
        stated.pop("rate_hz", None)
    return Source(name, lines, "LabVIEW measurement", stated, open_ended=bool(lines[-1]))


def _of_pen3(lines: list[str], name: str) -> Source:
    """Airsense's `.nos`: sections as in an INI file, then the sample phase as ratios."""
    sections: dict[str, list[str]] = {}
    title = ""
    for place, line in enumerate(map(str.strip, lines)):
        if found := re.fullmatch(r"\[(.+)\]", line):
            title = found[1]
        elif line and not line.startswith(";"):
            sections.setdefault(title, []).append(line)
        lines[place] = line if title == "Data" and is_value("".join(line.split()[:1])) else ""
    for needed in ("Channels", _METHOD, "Data"):
        if needed not in sections:
            raise _damaged(name, f"has nothing under [{needed}]")
    settings = dict(line.replace(" ", "").partition("=")[::2] for line in sections[_METHOD])
    step_s, length_s = (
        value_of(settings.get(k, "")) for k in ("SampleInterval", "MeasurementTime")
    )
    if not (step_s > 0 and length_s > 0):
        raise _damaged(name, "states no SampleInterval or MeasurementTime")
    widths = [len(line.split()) for line in sections["Data"]]
    if (held_s := widths.count(widths[0]) * step_s) < length_s or widths[-1] < widths[0]:
        raise _damaged(name, f"is cut short: it holds {held_s:g} of {length_s:g} s")
    listed = [line.split()[0] for line in sections["Channels"]] + ["-"] * widths[0]
    names = ["-" if channel in _PEN3_SETTINGS else channel for channel in listed[: widths[0]]]
    # With SaveFlushPhase the readings go on past the measurement.
    gas = Period(0, length_s + step_s / 2)
    stated = {"separator": " ", "rate_hz": 1 / step_s, "gas": gas, "ratios": True}
    return Source(name, lines, "Airsense PEN3; ratios to clean air", stated, names)


def _of_cyranose(lines: list[str], name: str) -> Source:
    """An export from PCnose+: `Time`, `Flag`, and resistances `S1` to `S32`."""
    header = next((line for line in lines[:100] if "flag" in line.casefold()), "")
    own = {"Time": "Time (s)", "Flag": "phase"}
    titles = [cell.strip('" ') for cell in re.split(r"[,;\t]", header.rstrip(",;\t "))]
    names = [title if re.fullmatch(r"S\d+", title) else own.get(title, "-") for title in titles]
    stated = {"phases": {"1": "baseline", "3": "sample"}}
    return Source(name, lines, "Cyranose 320", stated, names, open_ended=bool(lines[-1]))


def _damaged(name: str, fault: str) -> EnoseError:
    return EnoseError(f"{name} {fault}.", "Copy or export it again.")
