"""`enose runs`, `history` and `audit`: what the unit has on record."""

from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from enose.cli.common import json_option, named_product, print_json, print_table, state_folder
from enose.cli.filters import filter_fields, filter_options
from enose.cli.listing import UNSYNCED, how_many, newest_options, print_newest
from enose.cli.stored import open_store
from enose.core.text import minute, printable

if TYPE_CHECKING:
    from enose.core.results.records import AuditEntry
    from enose.lab.records.results import Decided

COLUMNS = "Run", "Started", "Kind", "Product", "Sample", "Label", "Verdict"


@click.command()
@newest_options
@filter_options
@json_option
def runs_command(limit: int | None, everything: bool, as_json: bool, **chosen: Any) -> None:
    """List a product's runs and the unit's checks, the newest last."""
    from enose.lab.records.results import decided, document_of
    from enose.lab.records.searching import RunFilter, newest_runs

    limit = how_many(limit, everything, as_json)
    with open_store(state_folder()) as store:
        wanted = RunFilter(**filter_fields(store, **chosen))
        runs = newest_runs(store, wanted, min(limit + 1, 500))
        found = [*decided(store, islice(runs, limit + 1))]
        any_runs = store.runs.last_id()
    none = "No run matches." if any_runs else "There are no runs yet. Take one: `enose measure`."
    notes = {UNSYNCED: lambda one: not one.run.clock_synced}
    print_newest(found, limit, as_json, COLUMNS, _row, none, document=document_of, footnotes=notes)


def _row(one: "Decided") -> tuple[object, ...]:
    from enose.lab.records.results import words_of

    run, labels = one.run, one.run.labels
    marks = (
        labels.grade,
        None if labels.score is None else f"{labels.score:g}",
        labels.panel_disagrees and "panel disagrees",
        labels.excluded and "excluded",
        labels.admitted and "admitted",
        not run.burnt_in and "burn-in",
    )
    started = minute(run.started_at) + ("" if run.clock_synced else "?")
    label = ", ".join(mark for mark in marks if mark)
    return run.id, started, run.kind, run.product, labels.sample, label, words_of(one).line


@click.command()
@click.argument("run", type=int)
@json_option
def history_command(run: int, as_json: bool) -> None:
    """Show one RUN, with every change to its labels and verdict."""
    from enose.lab.records.history import changes
    from enose.lab.records.results import decided, document_of
    from enose.wording.certificate import change

    with open_store(state_folder()) as store:
        [stored], changed = decided(store, [store.runs.get(run)]), changes(store, run)
    if as_json:
        print_json(document_of(stored) | {"changes": changed})
        return
    fields = zip((*COLUMNS, "Operator"), (*_row(stored), stored.run.operator), strict=True)
    print_table([(name, value) for name, value in fields if value])
    click.echo()
    for one in changed:
        click.echo(printable(change(one.run, one.at, one.text, one.reason, one.operator)))
    if not changed:
        click.echo("Nothing has been changed since.")


@click.command()
@newest_options
@filter_options
@click.option("--changes-only", is_flag=True, help="Leave out the start of each run.")
@json_option
def audit_command(
    limit: int | None,
    everything: bool,
    changes_only: bool,
    all_products: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Show who did what, when and why, the newest last.

    It covers the whole unit, unless --product is given.
    """
    from enose.store.audit import AuditFilter

    limit = how_many(limit, everything or (as_json and not limit), as_json)
    with open_store(state_folder()) as store:
        fields = filter_fields(store, all_products or not named_product(), **chosen)
        found = store.audit.newest(limit + 1, AuditFilter(**fields, changes_only=changes_only))
    columns = "Time", "Operator", "Product", "What"
    print_newest(found, limit, as_json, columns, _entry_row, "No entry matches.")


def _entry_row(entry: "AuditEntry") -> tuple[object, ...]:
    from enose.wording.audit import entry_text

    return minute(entry.time), entry.operator, entry.product, entry_text(entry)
