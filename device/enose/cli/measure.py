"""`enose measure`, `stop` and `resume`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enose.cli.client import Client
from enose.cli.common import json_option, note, print_json, state_folder
from enose.cli.send import command, echo
from enose.cli.status import doing
from enose.cli.worklist import add_file, replicates_option
from enose.core.errors import EnoseError
from enose.core.text import printable

if TYPE_CHECKING:
    from enose.core.unit.status import Result, WaitingVial

POLL_S = 0.2
CHOICES = ("measure", "timer", "skip", "quit")


@click.command()
@click.option("--sample", metavar="ID", help="The sample's ID. Replicates share it.")
@click.option("--grade", help="Teach: store a full-length run with this grade.")
@click.option("--score", type=float, help="Teach: store a full-length run with this score.")
@click.option("--panel", help='Teach: five or more assessors\' scores, such as "1 1.5 1 1 0.5".')
@click.option("--teach", is_flag=True, help="Take a full-length run, to be labelled later.")
@click.option(
    "--list",
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Add this file of sample IDs to the worklist, and prompt for each run.",
)
@replicates_option
@click.option("--worklist", is_flag=True, help="Prompt for each run that is on the worklist.")
@json_option
def measure_command(
    teach: bool, file: Path | None, replicates: int, worklist: bool, as_json: bool, **labels: Any
) -> None:
    """Take a run, wait for it, and print its verdict.

    It waits out any warm-up. Ctrl-C stops the run; a dropped connection does not.
    """
    kind = "teach" if teach else "measure"
    if not (file or worklist):
        if replicates != 1:
            raise click.UsageError("--replicates goes with --list.")
        take_run({"kind": kind, **labels}, as_json)
    elif any(value is not None for value in labels.values()):
        raise click.UsageError("The list gives the sample IDs. Label its runs afterwards.")
    else:
        _work_through(file, replicates, kind, as_json)


def take_run(job: dict[str, Any], as_json: bool) -> None:
    result = _measure(Client(state_folder()), job, quiet=as_json)
    if as_json:
        print_json(_document(result))
    sys.exit(_failed(result))


def _work_through(file: Path | None, replicates: int, kind: str, as_json: bool) -> None:
    from contextlib import redirect_stdout

    client, results = Client(state_folder()), list["Result"]()
    skipped = set[int]()
    if file:
        with redirect_stdout(sys.stderr):
            add_file(file, replicates=replicates)
    while vials := _waiting(client, skipped):
        if kind == "measure" and not vials[0].grade and (held := vials[0].held):
            raise EnoseError(held.cause, f"{held.remedy} The samples stay on the worklist.")
        vial, choice = _ask(vials)
        if choice == "quit":
            note("The other samples stay on the list. Go on with `enose measure --worklist`.")
            break
        if choice == "skip":
            skipped.add(vial.id)
            continue
        if choice == "timer":
            note(printable(client.do(command("start_timers", vials=[vial.id])).message))
            continue
        results.append(_measure(client, {"kind": kind, "vial": vial.id}, quiet=as_json))
        if _failed(results[-1]):
            break
    if as_json:
        print_json([*map(_document, results)])
    sys.exit(any(map(_failed, results)))


def _waiting(client: Client, passed_over: set[int]) -> list["WaitingVial"]:
    import msgspec

    from enose.core.unit.status import WaitingVial

    vials = msgspec.convert(client.get("/api/worklist"), list[WaitingVial])
    return [vial for vial in vials if vial.id not in passed_over]


def _ask(vials: list["WaitingVial"]) -> tuple["WaitingVial", str]:
    """A vial, and one of `CHOICES` for it. A scanned ID measures that sample's vial."""
    from enose.core.spelling import name_key
    from enose.wording.state import not_stood, vial_name

    first = vials[0]
    asked, timer = f"Next: {vial_name(first)}, {first.product}.", ""
    if first.wait_s or (first.standing_s and first.ready_at is None):
        asked += f" {not_stood(first, first.wait_s)} If you measure it now, its result is marked."
        timer = " t: start its timer," * (first.ready_at is None)
    while True:
        note(printable(f"{asked} Enter: measure,{timer} s: skip, q: quit."))
        line = sys.stdin.readline() or "quit"
        answer = name_key(line)
        if named := next((vial for vial in vials if name_key(vial.sample) == answer), None):
            return named, "measure"
        if choice := next((word for word in CHOICES if answer in ("", word[0], word)), None):
            return first, choice
        note(printable(f"{line.strip()} is not on the list."))


def _measure(client: Client, job: dict[str, Any], *, quiet: bool) -> "Result":
    import msgspec

    from enose.core.unit.status import Result
    from enose.wording.outcome import summary
    from enose.wording.state import STARTED

    made, line = command("measure", **job), _ProgressLine()
    while (status := client.get("/api/status"))["state"] == "warming":
        line.show(status)
        time.sleep(POLL_S)
    reply = client.do(made)
    if remark := reply.message.removeprefix(STARTED).strip():
        note(printable(remark))
    try:
        while not (answer := client.get(f"/api/results/{reply.ticket}"))["result"]:
            line.show(answer["status"])
    except KeyboardInterrupt:
        client.do(command("stop"))
        raise
    finally:
        line.clear()
    result = msgspec.convert(answer["result"], Result)
    if not quiet:
        echo(summary(result))
    if prompt := answer["status"]["prompt_text"]:
        note(f"{prompt}.")
    if not result.saved:
        note(
            "Error: this result is not saved.\nSee `enose status`; it is saved once the disk works."
        )
    elif result.outcome != "complete" and quiet:
        note(f"Error: {result.verdict.reason}")
    return result


def _document(result: "Result") -> dict[str, object]:
    from msgspec.structs import asdict

    fields = asdict(result)
    return {"id": result.id} | asdict(fields.pop("verdict")) | fields


def _failed(result: "Result") -> bool:
    return result.outcome != "complete" or not result.saved


class _ProgressLine:
    """On a terminal, one line that counts down; elsewhere, a line for each state."""

    def __init__(self) -> None:
        self._shown: object = None

    def show(self, status: dict[str, Any]) -> None:
        if sys.stderr.isatty():
            filled = round(30 * (status["progress"] or 0))
            bar = "#" * filled + "-" * (30 - filled)
            click.echo(f"\r\x1b[K[{bar}] {doing(status)}", err=True, nl=False)
        elif (status["state"], status["prompt"]) != self._shown:
            note(doing(status))
        self._shown = status["state"], status["prompt"]

    def clear(self) -> None:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)


@click.command()
def stop_command() -> None:
    """End any run, switch everything off, and pause the schedule."""
    echo(Client(state_folder()).do(command("stop")).message)


@click.command()
def resume_command() -> None:
    """Let the schedule and the clean-air log go on after a stop."""
    echo(Client(state_folder()).do(command("resume")).message)


@click.command()
@click.option("--vial", help="Such as foreign or solvent.  [default: by the sample ID]")
@click.option("--fault", help="Such as leak or dead_sensor.  [default: none]")
def simulate_command(vial: str | None, fault: str | None) -> None:
    """On a simulated unit, choose the vial and the fault."""
    echo(Client(state_folder()).do(command("simulate", vial=vial, fault=fault)).message)
