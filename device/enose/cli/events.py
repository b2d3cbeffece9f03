"""`enose learn` and `events`: the odour alarm of a scheduled unit."""

import click

from enose.cli.common import json_option, state_folder
from enose.cli.listing import UNSYNCED, how_many, newest_options, print_newest
from enose.cli.send import send
from enose.cli.stored import open_store


@click.command()
@click.option(
    "--days",
    type=click.FloatRange(0, 366, min_open=True),
    default=7,
    show_default=True,
    help="How long to learn.",
)
@click.option("--stop", is_flag=True, help="Stop learning, and train nothing.")
def learn_command(days: float, stop: bool) -> None:
    """Learn the coming days' air as normal, then watch for odours.

    The unit teaches its scheduled runs, and trains by itself. `enose status` shows how far it is.
    """
    send("learn_normal", days=0 if stop else days)


@click.command()
@newest_options
@json_option
def events_command(limit: int | None, everything: bool, as_json: bool) -> None:
    """List the odour events of a scheduled unit, the newest last."""
    from enose.lab.events.watching import newest_events
    from enose.wording.events import COLUMNS, WITHDRAWN, event_cells

    limit = how_many(limit, everything, as_json)
    with open_store(state_folder()) as store:
        found = newest_events(store, limit + 1)
    none = "There have been no events. They come from the measurements of a schedule."
    notes = {WITHDRAWN: lambda one: one.withdrawn, UNSYNCED: lambda one: not one.clock_synced}
    print_newest(found, limit, as_json, COLUMNS, event_cells, none, footnotes=notes)
