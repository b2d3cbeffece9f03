"""`enose status` and `page`. They load nothing heavy: a monitor may call them every minute."""

import json
import socket
import sys
from collections.abc import Iterator
from typing import Any

import click

from enose.cli.client import Client
from enose.cli.common import json_option, print_table, state_folder
from enose.core.text import duration, printable, time_left
from enose.core.unit.folder import StateFolder


@click.command()
@json_option
def status_command(as_json: bool) -> None:
    """Say whether all is well, and what to do if not.

    Exits with 1 when the unit has a fault or does not answer; a warning or an odour leaves it 0.
    """
    status = Client(state_folder()).get("/api/status")
    problems = status["problems"]
    faulty = any(problem["severity"] == "fault" for problem in problems)
    if as_json:
        click.echo(json.dumps(status, indent=2))
    else:
        overall = (
            "needs attention" if faulty else "works, with warnings" if problems else "all is well"
        )
        if event := status["event"]:
            overall = "odour event" + ", and a fault" * faulty
        simulated = " (simulated)" if status["simulated"] else ""
        click.echo(printable(f"{status['unit']}{simulated}: {overall}"))
        if event:
            click.echo(printable(f"  EVENT {event['id']}: {event['text']}"))
        for problem in problems:
            click.echo(printable(f"  {problem['severity'].upper()}: {problem['cause']}"))
            click.echo(printable(f"    {problem['remedy']}"))
        print_table(list(_rows(status)))
    sys.exit(faulty)


def doing(status: dict[str, Any]) -> str:
    state = status["doing"] if status["attention"] else status["doing"].lower()
    if left := time_left(status["seconds_left"], status["seconds_left_at_most"]):
        state += f", {left}"
    if status["state"] == "warming" and not status["pumped"]:
        return f"{state}. Keep samples away from the sensors."
    return f"{state}. {status['prompt_text']}." if status["prompt_text"] else str(state)


def _rows(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "State", doing(status)
    if status["paused"]:
        yield "Paused", "Nothing starts by itself until `enose measure` or `enose resume`."
    if status["quality"]["suspect_runs"]:
        yield "To repeat", "`enose qc chart` lists the runs, and `enose qc repeat` queues them."
    if product := status["product"]:
        yield "Product", product["name"]
    if status["pumped"]:
        yield "Outputs on", ", ".join(status["outputs_on"]).replace("_", " ") or "none"
    if model := status["model"]:
        yield "Model", f"{model['id']} ({model['name']}{', simulated' * model['simulated']})"
        if (standing := model["standing"])["usable"]:  # else it stands above, as a fault
            yield "Standing", standing["text"]
    else:
        yield "Model", "none: runs are stored ungraded"
    if learning := status["learning"]:
        yield "Learning", learning["text"]
    if training := status["training"]:
        yield "Training", f"{training['state']}: {training['message']}"
    if last := status["last"]:
        yield "Last run", f"{last['id'] if last['saved'] else 'NOT SAVED'}: {last['words']['line']}"
    if vial := status["worklist"]["next"]:
        yield "Worklist", f"{status['worklist']['vials']} waiting; next is {vial['sample']}"
    quality = status["quality"]
    due = f" Next in {duration(quality['due_in_s'])}." if quality["due_in_s"] else ""
    yield "Quality", quality["detail"] + due
    sound = sum(channel["condition"] == "ok" for channel in status["channels"])
    yield "Channels", f"{sound} of {len(status['channels'])} in range"
    climate = status["climate"]
    if climate["temperature_c"] is not None and climate["humidity_pct"] is not None:
        now = f"{climate['temperature_c']:.0f} °C, {climate['humidity_pct']:.0f} %RH"
        yield "Climate", now + " (stale)" * climate["stale"]
    if climate["logged"]:
        ranges = (*climate["temperature_range_c"], *climate["humidity_range_pct"])
        covered = "{:.0f} to {:.0f} °C, {:.0f} to {:.0f} %RH".format(*ranges)
        yield "Clean air", f"{climate['logged']} logged, covering {covered}"
    else:
        yield "Clean air", "none logged yet, so no climate range is covered"
    wear = status["wear"]
    parts = ", pump {pump_h:.1f}, filter {filter_h:.1f}".format(**wear) * status["pumped"]
    newer = "".join(f", {name} {hours:.0f}" for name, hours in wear["replaced_h"].items())
    yield "Hours", f"heaters {wear['heater_h']:.0f}{newer}{parts}"
    if wear["burn_in_left_h"]:
        yield "Burn-in", f"{duration(wear['burn_in_left_h'] * 3600)} left"


def page_link(folder: StateFolder, host: str = "127.0.0.1") -> str:
    """The token goes in the fragment, which browsers send to nobody."""
    port, token = Client(folder).address()
    return f"http://{host}:{port}/#token={token}"


@click.command()
def page_command() -> None:
    """Print the link to the unit's web page."""
    from enose.formats.configfile import read_config

    folder, name = state_folder(), socket.gethostname()
    Client(folder).get("/api/status")
    click.echo(page_link(folder))
    if read_config(folder.config).web.lan:
        click.echo(page_link(folder, f"{name}.local"))
    else:
        port = Client(folder).address()[0]
        click.echo(
            f"From another computer, first: ssh -L {port}:127.0.0.1:{port} {name}.local", err=True
        )
