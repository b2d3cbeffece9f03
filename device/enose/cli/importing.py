"""`enose import`: other instruments' files in."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enose.cli.common import json_option, note, print_json
from enose.core.errors import EnoseError
from enose.core.text import printable
from enose.formats.encoding import known_encoding
from enose.wording.lists import counted

if TYPE_CHECKING:
    from enose.core.signal.run import Example
    from enose.formats.foreign.importer import Importer
    from enose.formats.foreign.loglayout import LogLayout, Period
    from enose.formats.foreign.summary import ImportSummary

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _span(text: str) -> "Period":
    from enose.formats.foreign.loglayout import Period

    start, colon, end = text.partition(":")
    span = Period(float(start or 0), float(end or "inf"))
    if not colon or not 0 <= span.start_s < span.end_s:
        raise ValueError("write it as START:END in seconds, such as 9:90, or 9: for all the rest")
    return span


def _positive(text: str) -> float:
    if not 1e-4 <= float(text) <= 1e5:
        raise ValueError("give a number from 0.0001 to 100000")
    return float(text)


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() or "-" for name in text.split(","))


def _pattern(text: str) -> str:
    if not text or text.count("{}") > 1 or ("*" in text and "{}" not in text):
        raise ValueError("give `name`, `folder`, a column, or a pattern with one {}, like '{}_*'")
    return text


def _phases(text: str) -> dict[str, str]:
    from enose.core.unit.method import PHASES

    pairs = [[part.strip() for part in pair.rpartition("=")[::2]] for pair in text.split(",")]
    if not all(word and phase in PHASES for word, phase in pairs):
        raise ValueError(f"write it as air=baseline,gas=sample. The phases are {', '.join(PHASES)}")
    return {pair[0]: pair[1] for pair in pairs}


def _cycles(text: str) -> dict[str, float]:
    pairs = [pair.rpartition("=")[::2] for pair in text.split(",")]
    if not all(name.strip() and seconds.strip().isdecimal() for name, seconds in pairs):
        raise ValueError("give each sensor's cycle in seconds, such as MQ7=150,MQ9=150")
    return {name.strip(): float(seconds) and _positive(seconds) for name, seconds in pairs}


encoding_option = click.option(
    "--encoding", type=known_encoding, metavar="NAME", help="Of text files, such as cp1251 or gbk."
)
layout_option = click.option(
    "--layout", "layout_path", type=_FILE, help="Read logs as the layout.toml of an import says."
)


@click.command()
@click.argument("paths", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--out", type=_FOLDER, help="Where sheet.csv, runs/ and layout.toml go.")
@click.option(
    "--preview", is_flag=True, help="Write no runs: show the layout, and draw the curves."
)
@layout_option
@click.option("--rate", "rate_hz", type=_positive, metavar="HZ", help="Readings a second.")
@click.option("--time", metavar="COL", help="The column of times, by name or number.")
@click.option(
    "--time-unit", type=click.Choice(["s", "ms", "us", "min", "h", "d"]), help="The unit of --time."
)
@click.option(
    "--gas", type=_span, metavar="START:END", help="The sample phase, in seconds from the start."
)
@click.option(
    "--baseline", type=_span, metavar="START:END", help="Clean air.  [default: all before --gas]"
)
@click.option(
    "--baseline-file",
    metavar="FILE",
    help="A log of clean air, as the baseline. {} is each log's name: '{}_air.csv'.",
)
@click.option(
    "--phases", type=_phases, metavar="WORD=PHASE,...", help="The log's own words for the phases."
)
@click.option("--phase-column", metavar="COL", help="The column that has those words.")
@click.option("--no-baseline", is_flag=True, help="There is no clean air: models read the levels.")
@click.option("--ratios", is_flag=True, help="Values are ratios to clean air: need no baseline.")
@click.option(
    "--columns",
    type=_names,
    metavar="A,B,...",
    help="A name for each column in order: a channel's, temperature, humidity, time_s, or -.",
)
@click.option(
    "--channels",
    type=_names,
    metavar="A,B,...",
    help="Keep only these sensors: names, patterns (MQ*) or column numbers (4-10).",
)
@click.option(
    "--cycle", type=_cycles, metavar="NAME=SECONDS", help="A sensor's slow heater cycle: MQ7=150."
)
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark.")
@click.option("--transpose", is_flag=True, help="Each row is a sensor, and each column a reading.")
@click.option(
    "--in-turn", type=click.IntRange(2, 256), metavar="N", help="N sensors share one column."
)
@click.option(
    "--worksheets", type=_names, metavar="A,B,...", help="Which to read. {} is the file's name."
)
@click.option("--rows", type=click.IntRange(2, 10**6), metavar="N", help="A run every N readings.")
@click.option("--split", metavar="TEXT", help="A remark with this text starts a new run.")
@click.option(
    "--window",
    "window_s",
    type=_positive,
    metavar="SECONDS",
    help="Cut a --no-baseline log into runs of this length.",
)
@click.option(
    "--average", "average_s", type=_positive, metavar="SECONDS", help="Average to this interval."
)
@click.option("--sample", type=_pattern, metavar="WHERE", help="Where the sample ID stands.")
@click.option("--grade", type=_pattern, metavar="WHERE", help="Where the grade stands.")
@click.option("--score", type=_pattern, metavar="WHERE", help="Where the score stands.")
@click.option("--day", type=_pattern, metavar="WHERE", help="Where the day stands.")
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False),
    help="A table with a row for each file or sample, or for each run in order.",
)
@click.option(
    "--match", metavar="PATTERN", help="A file's name from columns of --labels: '{id}_{date}'."
)
@click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out such files or folders: 'test*'."
)
@encoding_option
@click.option("--skip-bad", is_flag=True, help="Leave out the files that cannot be read.")
@json_option
def import_command(
    paths: tuple[Path, ...],
    out: Path | None,
    preview: bool,
    layout_path: Path | None,
    columns: tuple[str, ...] | None,
    phase_column: str | None,
    exclude: tuple[str, ...],
    skip_bad: bool,
    as_json: bool,
    **keys: Any,
) -> None:
    """Turn other instruments' files into a sheet and run files.

    Start with --preview, which shows how the files are read and proposes --gas. Airsense PEN3
    (.nos), Cyranose 320 and Bosch .bmerawdata files need no options. Folders are searched at any
    depth.

    WHERE is `name`, `folder`, `worksheet`, a column of the log or of --labels, a line above the
    header, or a pattern: the file's name without its suffix, with {} for the label, * for any text
    and # for a number.

    \b
    Example, for files like HQ_Wine05-B01_R03.txt:
      enose import *_Wines --out wine --rate 18.5 --gas 9:90 \\
        --columns humidity,temperature,MQ3a,MQ4a,MQ6a,MQ3b,MQ4b,MQ6b \\
        --grade '{}_*' --sample '{}_R*' --average 1
    """
    from enose.formats.foreign.fitting import Fitter
    from enose.formats.foreign.importer import Importer

    if not (out or preview):
        raise click.UsageError("Give --out DIR, or --preview to look first.")
    layout = _layout(layout_path, keys)
    if layout.columns and columns:
        raise click.UsageError("The layout names the columns. Change them there.")
    fitter = Fitter(columns or (), phase_column)
    importer = partial(Importer, paths, fitter=fitter, exclude=exclude, skip_bad=skip_bad)
    if out and not preview:
        document, lines = _written(importer(layout), out)
    else:
        from enose.cli.preview import previewed

        document, lines = previewed(importer, layout, out)
    if as_json:
        print_json(document)
    else:
        click.echo("\n".join(map(printable, lines)))


def _layout(path: Path | None, keys: dict[str, Any]) -> "LogLayout":
    """The saved one, if any, overruled by the options."""
    from msgspec.structs import replace

    from enose.formats.foreign.loglayout import LogLayout, read_layout

    if keys["rate_hz"] and keys["time"]:
        raise click.UsageError("Give --rate or --time, not both.")
    keys = {key: value for key, value in keys.items() if value}
    if "time" in keys:
        keys = {"rate_hz": None, "time_unit": None, **keys, "time": (keys["time"],)}
    if "decimal" in keys:
        keys["decimal"] = {"point": ".", "comma": ","}[keys["decimal"]]
    layout = replace(read_layout(path) if path else LogLayout(), **keys)
    try:
        layout.require_consistent()
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    return layout


def _written(importer: "Importer", out: Path) -> tuple[dict[str, Any], list[str]]:
    from enose.formats.export import write_sheet
    from enose.formats.foreign.loglayout import save_layout

    # glibc keeps freed memory up to twice the largest block that it has released: see
    # M_MMAP_THRESHOLD in mallopt(3). Otherwise each file's pages are fetched anew, a tenth slower.
    bytes(2**24)
    with closing(_tracked(importer.files)) as files:
        count = write_sheet(importer.examples(files), out, apart="profile")
    summary, sheet = importer.summary, out / "sheet.csv"
    saved = save_layout(summary.usual_layout(), out)
    for profile in summary.profiles if summary.profiles[1:] else [None]:
        _check_usable(
            summary, [e for e in summary.examples if profile in (None, e.extra.get("profile"))]
        )
    notes = list(summary.lines())
    if summary.profiles[1:]:
        sheets = ", ".join(path.name for path in sorted(out.glob("sheet-*.csv")))
        notes.append(
            f"There are {len(summary.profiles)} heater profiles, and a model reads one. Train on "
            f"each profile's own sheet, and keep the model with the lowest held-out error: {sheets}"
        )
    document = {"sheet": str(sheet), "layout": str(saved), "runs": count, "notes": notes}
    wrote = f"Wrote {counted(count)} to {sheet}."
    return document | {"skipped": summary.skipped}, [*notes, f"Layout: {saved}", wrote]


def raw_logs(paths: Sequence[Path], layout_path: Path, encoding: str | None) -> Iterator["Example"]:
    """The runs of logs, to be graded. A log that cannot be read stands for one, and says why."""
    from msgspec.structs import replace

    from enose.core.signal.run import Example, Unreadable
    from enose.formats.foreign.fitting import Fitter
    from enose.formats.foreign.importer import Importer
    from enose.formats.foreign.loglayout import read_layout

    layout = read_layout(layout_path)
    layout = replace(layout, encoding=encoding or layout.encoding)
    importer = Importer(paths, layout, Fitter(), purpose="grade")
    for path in importer.files:
        try:
            yield from importer.read(path)
        except EnoseError as error:
            if not path.exists():
                raise
            yield Example(str(path), Unreadable(str(error)))
        importer.summary.examples.clear()


def _tracked(files: list[Path]) -> Generator[Path, None, None]:
    """Show the progress, if there is enough to read that it may take seconds."""
    size = sum(file.stat().st_size for file in files if file.is_file())
    title = f"Importing {counted(len(files), 'file')} ({size / 1e6:.0f} MB)"
    if size + 20_000 * len(files) < 2_000_000:
        yield from files
    elif not sys.stderr.isatty():
        note(f"{title}...")
        yield from files
    else:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = title, BarColumn(), "{task.completed:.0f} done", TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
            yield from progress.track(files)


def _check_usable(summary: "ImportSummary", examples: Sequence["Example"]) -> None:
    """Ask training itself what it would leave out. Without enough labels, check each run alone."""
    from enose.formats.foreign.summary import faulty_runs
    from enose.learn.data.inputs import require_suited
    from enose.learn.data.training_set import prepare

    labelled = [e for e in examples if e.grade is not None or e.score is not None]
    try:
        training_set, spec = prepare(labelled, None, None, one_grade=True)
        training_set.sift_runs(lambda run: require_suited(run, spec))
    except EnoseError as error:
        summary.warn_of(faulty_runs(examples))
        if len({(e.grade, e.score) for e in labelled}) > 1 and len(labelled) > 3:
            summary.warnings.append(f"This sheet alone cannot be trained on. {error.cause}")
    else:
        summary.warn_of(training_set.left_out)
        summary.warnings += training_set.notes
