"""The layout of a log: that of its lines, and its time, phases, runs and labels."""

import tomllib
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from enose.core.capture.layout import Layout, said, toml_lines
from enose.core.errors import EnoseError
from enose.core.signal.run import Floats
from enose.core.unit.method import Phase
from enose.formats.encoding import known_encoding
from enose.formats.limits import read_limited

LABELS = ("sample", "grade", "score", "day")
_Positive = Annotated[float, Meta(ge=1e-4, le=1e5)]
_Count = Annotated[int, Meta(ge=2, le=1_000_000)]
_Where = Annotated[str, said("a column, a line above the header, or a pattern of the file's name")]


class Period(NamedTuple):
    """Seconds from a run's first reading, up to but not including `end_s`."""

    start_s: float
    end_s: float

    def holds(self, time_s: Floats) -> NDArray[np.bool_]:
        return (time_s >= self.start_s) & (time_s < self.end_s)

    def __str__(self) -> str:
        end = "the end" if np.isinf(self.end_s) else f"{self.end_s:g} s"
        return f"from {self.start_s:g} s to {end}"


class LogLayout(Layout, frozen=True, kw_only=True):
    """Each key is an option of `enose import`."""

    encoding: Annotated[str | None, said("of text files")] = None
    worksheets: Annotated[tuple[str, ...], said("those to read; {} is the file's name")] = ()
    transpose: Annotated[bool, said("a row for each sensor")] = False
    in_turn: Annotated[_Count | None, said("this many sensors share one column")] = None
    channels: Annotated[tuple[str, ...], said("keep only these sensors")] = ()
    cycle: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=1e5)]],
        said("the seconds of a sensor's heater cycle, or 0 if it has none"),
    ] = field(default_factory=dict)
    rate_hz: Annotated[_Positive | None, said("readings a second; it overrules time")] = None
    time: Annotated[tuple[str, ...], said("the columns that tell the time")] = ()
    time_unit: Annotated[
        Literal["s", "ms", "us", "min", "h", "d"] | None, said("s, ms, us, min, h or d")
    ] = None
    gas: Annotated[Period | None, said("the sample phase, in seconds from the start")] = None
    baseline: Annotated[Period | None, said("the clean air, in seconds")] = None
    phases: Annotated[dict[str, Phase], said("the log's words for the phases")] = field(
        default_factory=dict
    )
    baseline_file: Annotated[str, said("a log of clean air; {} is each log's name")] = ""
    no_baseline: Annotated[bool, said("there is no clean air")] = False
    ratios: Annotated[bool, said("the values are ratios to clean air")] = False
    split: Annotated[str, said("a remark with this text starts a run")] = ""
    rows: Annotated[_Count | None, said("readings in each run")] = None
    window_s: Annotated[_Positive | None, said("the length of each run")] = None
    average_s: Annotated[_Positive | None, said("readings are averaged to this interval")] = None
    sample: _Where = ""
    grade: _Where = ""
    score: _Where = ""
    day: _Where = ""
    labels: Annotated[str, said("a table of labels")] = ""
    match: Annotated[str, said("a file's name, made of that table's columns")] = ""

    def require_consistent(self) -> None:
        gas, baseline = self.gas, self.baseline
        if any(span and not 0 <= span.start_s < span.end_s for span in (gas, baseline)):
            raise ValueError("--gas and --baseline must end after they start.")
        if sum(map(bool, (self.no_baseline, self.ratios, self.baseline_file))) > 1:
            raise ValueError("Give only one of --baseline-file, --no-baseline and --ratios.")
        if self.window_s and not self.no_baseline:
            raise ValueError("A window has no clean air of its own: add --no-baseline.")
        if baseline and self.no_baseline:
            raise ValueError("Give --baseline or --no-baseline, not both.")
        if baseline and not (self.baseline_file or (gas and baseline.end_s <= gas.start_s)):
            raise ValueError("--baseline must end before --gas starts.")
        if self.match and not self.labels:
            raise ValueError("--match names columns of --labels.")
        if self.encoding:
            known_encoding(self.encoding)


def read_layout(path: Path) -> LogLayout:
    try:
        text = read_limited(path, path.name).decode("utf-8-sig")
        layout = msgspec.convert(tomllib.loads(text), LogLayout)
        layout.require_consistent()
    except (ValueError, msgspec.ValidationError) as error:
        raise EnoseError(
            f"{path} is not a layout: {str(error).replace('$.', '').rstrip('.')}.",
            "Correct it; docs/layouts.md lists the keys.",
        ) from None
    return layout


def save_layout(layout: LogLayout, folder: Path, *, proposal: bool = False) -> Path:
    """As `layout.toml`, which is always that of the sheet beside it.

    None is overwritten: if the name is taken, a `proposal` gets a number, or else the old file.
    """
    title = "# How `enose import` reads these logs. Correct it, and give it as --layout FILE."
    data = "\n".join([title, *toml_lines(layout), ""]).encode(errors="replace")
    main = folder / "layout.toml"
    paths = chain([main], (folder / f"layout-{number}.toml" for number in count(2)))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    if path != main and not proposal:
        main.replace(next(p for p in chain([path], paths) if not p.exists()))
        path = main
    path.write_bytes(data)
    return path
