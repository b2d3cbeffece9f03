"""Train a model, grade files with it, and calibrate it."""

from pathlib import Path

import click

from enose.cli.common import json_option, print_json

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("sheet", type=_FILE)
@click.option("--out", type=_FILE, required=True)
@json_option
def train_command(sheet: Path, out: Path, as_json: bool) -> None:
    """Train a model on a sheet, or on the unit's labelled runs."""
    from enose.core.card import card_text
    from enose.formats.durable import write_durably
    from enose.formats.sheet import read_sheet
    from enose.learn.modelfile import model_bytes
    from enose.learn.training import train

    model = train(read_sheet(sheet), name=out.stem)
    write_durably(out, model_bytes(model))
    if as_json:
        print_json(model.card)
    else:
        click.echo(card_text(model.card))


@click.command()
@click.argument("paths", type=_FILE, nargs=-1, required=True)
@click.option("--model", "model_path", type=_FILE, required=True)
@json_option
def grade_command(paths: tuple[Path, ...], model_path: Path, as_json: bool) -> None:
    """Grade sheets or run files with a model."""
    from enose.formats.sheet import read_inputs
    from enose.learn.modelfile import load_model

    model = load_model(model_path.read_bytes())
    print_json([model.grade(example.data) for example in read_inputs(paths)])


@click.command()
def calibrate_command() -> None:
    """Update a model from a few references."""
    raise click.UsageError("Not built yet.")
