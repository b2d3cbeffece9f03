"""Train a model, grade files with it, and calibrate it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from enose.cli.common import json_option, note, options, print_json
from enose.cli.importing import encoding_option, layout_option
from enose.cli.outfile import MODEL_START, require_replaceable
from enose.core.errors import EnoseError

if TYPE_CHECKING:
    from enose.core.results.verdict import Verdict
    from enose.learn.model import TrainedModel

T = TypeVar("T")

FILE = click.Path(dir_okay=False, path_type=Path)
_out_option = click.option(
    "--out", type=FILE, required=True, help="The model file to write, such as fish.enose."
)
model_option = click.option(
    "--model", "model_path", type=FILE, required=True, help="A file from `enose train`."
)
grade_option = click.option("--grade", metavar="COL", help="The column of grades, if not `grade`.")
score_option = click.option("--score", metavar="COL", help="The column of scores, if not `score`.")
column_options = options(
    grade_option,
    score_option,
    click.option("--ignore", metavar="COL", multiple=True, help="Drop a feature table's column."),
    click.option("--order", metavar="A,B,C", help="The grades in order. Numbers order themselves."),
)
trust_option = click.option(
    "--trust", is_flag=True, help="Accept your own joblib pipeline. This runs its code."
)


def open_model(path: Path, loader: Callable[[bytes], T]) -> T:
    from enose.formats.limits import require_within
    from enose.learn.modelfile.container import MAX_BYTES

    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    require_within(path.name, len(data), MAX_BYTES, "bytes")
    try:
        return loader(data)
    except EnoseError as error:
        raise EnoseError(f"{path}: {error.cause}", error.remedy) from None


def _save(model: "TrainedModel", out: Path) -> None:
    from enose.durable import write_durably
    from enose.learn.modelfile.container import model_bytes

    write_durably(out, model_bytes(model))


def _show(text: str) -> None:
    """One line that rewrites itself, on a terminal only."""
    if sys.stderr.isatty():
        click.echo(f"\x1b[K{text}\r", nl=False, err=True)


def _show_step(fraction: float, message: str) -> None:
    _show(f"{fraction:4.0%} {message}" if fraction < 1 else "")


def with_progress(runs: Iterable[T]) -> Iterator[T]:
    """The same runs, with their count shown as they are taken."""
    try:
        for count, run in enumerate(runs):
            if count % 50 == 0:
                _show(f"Graded {count:,} runs")
            yield run
    finally:
        _show("")


@click.command()
@click.argument("sheets", metavar="[SHEET...]", type=FILE, nargs=-1)
@_out_option
@column_options
@click.option(
    "--recipe",
    default="default",
    metavar="NAME",
    help="One of the papers' models, as FEATURES/REDUCTION/MODEL: all/pls/svm, RSAV/pca/forest...",
)
@click.option(
    "--risk",
    type=click.FloatRange(0.5, 50),
    metavar="PCT",
    help="The share of ok grades that may be wrong. With one grade: of good samples refused.  "
    "[default: 5]",
)
@click.option("--full-length", is_flag=True, help="Read all the sample phase: no early answer.")
@encoding_option
@json_option
def train_command(
    sheets: tuple[Path, ...],
    out: Path,
    grade: str | None,
    score: str | None,
    ignore: tuple[str, ...],
    order: str | None,
    recipe: str,
    risk: float | None,
    full_length: bool,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Train and validate a model, and print its card.

    Learns the grades, scores or both of sheets or feature tables, or without SHEET those of the
    unit's own labelled runs. With one grade alone, the model asks whether a run is like those.
    """
    from enose.cli.examples import labelled_examples
    from enose.learn.training import train
    from enose.wording.card import card_text

    require_replaceable(out, MODEL_START, "model")
    ranked = order.split(",") if order else None
    _show_step(0, "Reading the runs")
    examples, law, unit_order, notes = labelled_examples(sheets, grade, score, ignore, encoding)
    try:
        model = train(
            examples,
            name=out.stem,
            recipe=recipe,
            order=ranked or unit_order,
            notes=notes,
            law=law,
            progress=_show_step,
            early=not full_length,
            risk=risk and risk / 100,
        )
    finally:
        _show_step(1, "")
    _save(model, out)
    if as_json:
        print_json(model.card)
    else:
        click.echo(card_text(model.card))
        note(f"\nWrote {out}.")


@click.command()
@click.argument(
    "paths", metavar="FILE...", type=click.Path(path_type=Path), nargs=-1, required=True
)
@model_option
@layout_option
@trust_option
@encoding_option
@json_option
def grade_command(
    paths: tuple[Path, ...],
    model_path: Path,
    layout_path: Path | None,
    trust: bool,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Grade sheets, feature tables or run files with a model, or raw logs with --layout."""
    import msgspec

    from enose.cli.importing import raw_logs
    from enose.formats.sheet import each_input
    from enose.learn.modelfile.container import load_model
    from enose.wording.card_conclusion import conclusion

    model = open_model(model_path, lambda data: load_model(data, trust=trust))
    if layout_path:
        examples = raw_logs(paths, layout_path, encoding)
    else:
        examples = each_input(paths, encoding=encoding, runs_only=reads_runs(model))
    graded = [(example.name, model.grade(example.data)) for example in with_progress(examples)]
    if as_json:
        print_json([{"name": name, **msgspec.structs.asdict(verdict)} for name, verdict in graded])
    else:
        click.echo(_table(graded))
        if (found := conclusion(model.card)).level != "ready":
            note(f"The model's card says: {found.text}")


def reads_runs(model: object) -> bool:
    from enose.learn.model import TrainedModel

    return isinstance(model, TrainedModel) and model.stages[0].rules.spec.window_s is not None


def _table(graded: list[tuple[str, "Verdict"]]) -> str:
    from collections import Counter

    from enose.core.text import aligned
    from enose.wording.outcome import verdict_text

    rows = [(name, verdict_text(verdict) + _guess(verdict)) for name, verdict in graded]
    counts = Counter(verdict.status for _, verdict in graded)
    total = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    mark = " SIMULATED" if any(verdict.simulated for _, verdict in graded) else ""
    return "\n".join([*aligned([("run", "verdict"), *rows]), f"\n{total}.{mark}"])


def _guess(verdict: "Verdict") -> str:
    """A model of one grade has no confidence, and nothing to guess."""
    chosen = verdict.confidence is not None or not isinstance(verdict.best_guess, str)
    unsure = verdict.status in ("borderline", "unknown") and chosen and not verdict.candidates
    return f" (best guess {verdict.best_guess})" if unsure else ""


@click.command()
@click.argument("sheet", type=FILE)
@model_option
@_out_option
@grade_option
@score_option
@encoding_option
@json_option
def calibrate_command(
    sheet: Path,
    model_path: Path,
    out: Path,
    grade: str | None,
    score: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Repair a model with a few references of known grade or score.

    Use it after drift, a replaced sensor or a move to another unit. One reference of each grade
    is a good start. Earlier references are kept.
    """
    from enose.core.text import printable
    from enose.formats.sheet import read_sheet
    from enose.learn.calibration import calibrate
    from enose.learn.data.training_set import MAX_REFERENCES
    from enose.learn.modelfile.container import load_trained
    from enose.wording.calibration import calibration_section
    from enose.wording.sections import section_text

    require_replaceable(out, MODEL_START, "model")
    model = open_model(model_path, load_trained)
    try:
        _show_step(0, "Reading the references")
        references = read_sheet(
            sheet, grade=grade, score=score, encoding=encoding, most_taught=MAX_REFERENCES
        )
        model, left_out = calibrate(model, references, _show_step)
    finally:
        _show("")
    _save(model, out)
    for row in left_out:
        note(printable(f"Left out {row.run}: {row.reason}"))
    done = model.card.calibrations
    if as_json:
        print_json(done[-1])
    else:
        click.echo(section_text(calibration_section(model.card, len(done))))
        note(f"\nWrote {out}.")
