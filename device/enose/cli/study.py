"""The comparisons of both papers, on the user's own runs."""

import os
from pathlib import Path

import click

from enose.cli.common import json_option, note, print_json
from enose.cli.importing import encoding_option
from enose.cli.learning import column_options
from enose.core.text import printable

_BYTES_A_WORKER = 512 * 2**20
_MOST_WORKERS = 8
_FITTING = 0.75
"""The share of the progress bar for the models. The figures have the rest."""


def _workers() -> int:
    from joblib import cpu_count

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return int(max(1, min(cpu_count(), memory // _BYTES_A_WORKER, _MOST_WORKERS)))


@click.command()
@click.argument(
    "sheets", metavar="[SHEET...]", type=click.Path(dir_okay=False, path_type=Path), nargs=-1
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    required=True,
    help="Where to write index.html, the CSV tables and the figures.",
)
@column_options
@encoding_option
@click.option("--absolute", is_flag=True, help="Use the recorded values, not value / baseline - 1.")
@click.option(
    "--features",
    metavar="NAMES",
    help="What PCA and PLS reduce, such as INV+RSAV or all.  [default: STEADY]",
)
@click.option(
    "--random-split",
    is_flag=True,
    help="Hold out 30 % of the runs at random, as the papers do. This overstates accuracy.",
)
@click.option("--quick", is_flag=True, help="Take a first look: a coarse SVM grid and 10 repeats.")
@click.option("--full-grid", is_flag=True, help="Try and draw every SVM cell. This is slower.")
@click.option(
    "--jobs", type=click.IntRange(1, 64), metavar="N", help="Processes.  [default: one a core]"
)
@json_option
def study_command(
    sheets: tuple[Path, ...],
    out: Path,
    grade: str | None,
    score: str | None,
    ignore: tuple[str, ...],
    encoding: str | None,
    order: str | None,
    absolute: bool,
    features: str | None,
    random_split: bool,
    quick: bool,
    full_grid: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Write both papers' tables and figures as a report.

    Studies sheets or feature tables, or without SHEET the unit's own labelled runs. Validation
    holds out whole days if there are several, or else whole samples. The report opens in any
    browser, with no network. Each figure is also an SVG file and a 300 dpi PNG file.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    step = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), step
    console = Console(stderr=True)
    bar = Progress(*columns, console=console)
    task = bar.add_task("Reading the runs", total=1)

    def fitting(fraction: float, message: str) -> None:
        bar.update(task, completed=_FITTING * fraction, description=printable(message))
        if not fraction:
            # The input has passed its checks. Find out now if the folder cannot be made.
            out.mkdir(parents=True, exist_ok=True)
            bar.start()

    def drawing(fraction: float, message: str) -> None:
        bar.update(task, completed=_FITTING + (1 - _FITTING) * fraction, description=message)

    try:
        if console.is_terminal:
            bar.start()

        from enose.cli.examples import labelled_examples
        from enose.study.document import listed
        from enose.study.folder import replaceable
        from enose.study.report import Options, study
        from enose.study.trials import FULL, QUICK

        replaceable(out)
        examples, law, unit_order, _ = labelled_examples(sheets, grade, score, ignore, encoding)
        options = Options(
            absolute=absolute,
            features=features,
            random_share=0.3 if random_split else None,
            effort=(QUICK if quick else FULL)._replace(shortcut=not (quick or full_grid)),
            jobs=jobs or _workers(),
            order=order.split(",") if order else unit_order,
        )
        names = ["/".join(sheet.resolve().parts[-2:]).lstrip("/") for sheet in sheets]
        name = listed(names, 3) or "the unit's runs"
        report = study(examples, name, options, law, fitting)
        from enose.study.output import figure_files, write_report  # This loads matplotlib.

        page = write_report(report, out, options.jobs, drawing)
        drawing(1, "Done")
    finally:
        if bar.live.is_started:
            bar.stop()
    if as_json:
        print_json(
            {"report": str(page), "simulated": report.simulated, "random_split": random_split}
            | {"conclusions": report.conclusions()}
            | {"tables": [f"{table.name}.csv" for table in report.tables()]}
            | {"figures": figure_files(report)}
        )
    else:
        click.echo("\n\n".join(click.wrap_text(printable(line)) for line in report.conclusions()))
        note(f"\nOpen {page}")
