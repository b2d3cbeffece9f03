"""Options and output that the commands share. Keep the imports here light."""

import os
from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from enose.core.text import aligned
from enose.core.unit.folder import StateFolder

SYSTEM_STATE = Path("/var/lib/enose")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value is not None:
        context.meta[str(option.name)] = value


def shared_options(*, changes: bool = True, on_product: bool = True) -> list[click.Option]:
    """Given to the main command and to every subcommand, so that they may stand on either side."""
    option = partial(click.Option, expose_value=False, callback=_remember)
    return [
        option(
            ["--product", "product_named"],
            metavar="NAME",
            hidden=not on_product,
            help="Act on this product, and not the one in use.",
        ),
        option(
            ["--operator", "operator_named"],
            metavar="NAME",
            hidden=not changes,
            help="Who is doing this, for the audit log.  [default: your login name]",
        ),
        option(
            ["--state"],
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            help="The unit's state folder (or set ENOSE_STATE).",
        ),
    ]


def named_product() -> str | None:
    return click.get_current_context().meta.get("product_named")


def operator() -> str:
    """Under sudo, the person and not root."""
    if named := click.get_current_context().meta.get("operator_named", "").strip():
        return str(named)
    import getpass

    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a user ID that has no name, as in a container
        return f"user {os.getuid()}"


def named_state() -> Path | None:
    named = click.get_current_context().meta.get("state") or os.environ.get("ENOSE_STATE")
    return Path(named).absolute() if named else None


def state_folder() -> StateFolder:
    """The folder that the user named, else the installed unit's, else the user's own."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return StateFolder(named_state() or (SYSTEM_STATE if SYSTEM_STATE.is_dir() else home / "enose"))


reason_option = click.option("--reason", metavar="TEXT", help="Why, for the record.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(document)))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    click.echo("\n".join(aligned(rows)))


def note(message: str) -> None:
    """Talk to the user without touching standard output."""
    click.echo(message, err=True)


def options(*each: Decorator) -> Decorator:
    """Several options as one decorator. The help lists them in this order."""
    return lambda command: reduce(lambda done, option: option(done), reversed(each), command)


limits_options = options(
    click.option(
        "--pass", "pass_grades", metavar="GRADE", multiple=True, help="A grade that passes."
    ),
    click.option("--min-score", type=float, help="The lowest score that passes."),
    click.option("--max-score", type=float, help="The highest score that passes."),
)
