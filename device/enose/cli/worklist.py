"""`enose worklist`: the vials that wait to be measured."""

from pathlib import Path
from typing import Any

import click

from enose.cli.common import json_option, note, print_json, print_table, state_folder
from enose.cli.filters import run_numbers
from enose.cli.send import send
from enose.cli.stored import open_store
from enose.core.errors import EnoseError

replicates_option = click.option(
    "--replicates", type=click.IntRange(1, 20), default=1, help="Vials or jars of each sample."
)


def add_file(file: Path, **options: Any) -> None:
    from enose.formats.limits import read_limited

    send("add_vial_sheet", data=read_limited(file, file.name), name=file.name, **options)


@click.group()
def worklist_command() -> None:
    """The vials that wait to be measured, and their headspace timers."""


@worklist_command.command("list")
@json_option
def list_vials(as_json: bool) -> None:
    """List the vials; * marks the next."""
    from enose.lab.worklist.timers import next_vial, wait_s
    from enose.wording.state import timer_text, vial_name

    with open_store(state_folder()) as store:
        vials = store.worklist.all()
    if as_json:
        print_json(vials)
    elif following := next_vial(vials):
        rows = [
            (
                f"{v.id}{'*' * (v is following)}",
                v.product,
                vial_name(v),
                v.grade,
                timer_text(v, wait_s(v)),
            )
            for v in vials
        ]
        print_table([("Vial", "Product", "Sample", "Teach", "Timer"), *rows])
    else:
        note("The worklist is empty. Add samples with `enose worklist add`.")


@worklist_command.command()
@click.argument("samples", nargs=-1)
@click.option(
    "--file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="IDs, one a line or in a column named sample.",
)
@replicates_option
@click.option("--grade", help="Teach these samples with this grade.")
@click.option(
    "--start", "start_timers", is_flag=True, help="The samples have just been closed: start timers."
)
@click.option("--preview", is_flag=True, help="Show what would be added, and add nothing.")
def add(samples: tuple[str, ...], file: Path | None, grade: str | None, **options: Any) -> None:
    """Add SAMPLES by their IDs, unless they are on the list already."""
    if bool(samples) == bool(file) or (file and grade):
        raise click.UsageError("Give sample IDs (with --grade, to teach them), or else --file.")
    if file:
        add_file(file, **options)
    else:
        send("add_vials", samples=samples, grade=grade, **options)


@worklist_command.command()
@click.argument("vials", nargs=-1, callback=run_numbers)
@click.option("--all", "every", is_flag=True, help="Every vial whose timer is not started.")
def start(vials: list[int], every: bool) -> None:
    """Start the timers of VIALS (such as 4 7-9), which have just been closed."""
    if bool(vials) == every:
        raise click.UsageError("Give their numbers on the list, or else --all.")
    if every:
        with open_store(state_folder()) as store:
            vials = [vial.id for vial in store.worklist.all() if vial.ready_at is None]
        if not vials:
            raise EnoseError("No sample waits for its timer.", "See `enose worklist list`.")
    send("start_timers", vials=vials)


@worklist_command.command()
@click.argument("vials", nargs=-1, required=True, callback=run_numbers)
def remove(vials: list[int]) -> None:
    """Take VIALS off the list."""
    send("remove_vials", vials=vials)


@worklist_command.command()
@click.argument("vials", nargs=-1, required=True, callback=run_numbers)
def restore(vials: list[int]) -> None:
    """Put removed VIALS back, with their timers."""
    send("restore_vials", vials=vials)
