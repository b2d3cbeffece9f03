"""What the commands that list records share: how many to show, and how."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import click

from enose.cli.common import note, options, print_json, print_table

T = TypeVar("T")
LISTED, LISTED_AS_JSON, EVERY = 20, 1000, 2**62
UNSYNCED = "? marks a time from a clock that was not synchronised."

newest_options = options(
    click.option(
        "--limit",
        type=click.IntRange(min=1),
        help=f"How many of the newest.  [default: {LISTED}, or {LISTED_AS_JSON} with --json]",
    ),
    click.option("--all", "everything", is_flag=True, help="Not only the newest."),
)


def how_many(limit: int | None, everything: bool, as_json: bool) -> int:
    return EVERY if everything else min(limit or (LISTED_AS_JSON if as_json else LISTED), EVERY)


def print_newest(
    found: Sequence[T],
    limit: int,
    as_json: bool,
    columns: Sequence[str],
    row: Callable[[T], Sequence[object]],
    if_none: str,
    *,
    document: Callable[[T], object] = lambda one: one,
    footnotes: Mapping[str, Callable[[T], bool]] = {},
) -> None:
    """`found` is newest first, and has one over the limit if there are more.

    A footnote is printed if it applies to any row.
    """
    shown = found[:limit][::-1]
    if as_json:
        print_json([*map(document, shown)])
    elif shown:
        print_table([columns, *map(row, shown)])
        for text, applies in footnotes.items():
            if any(map(applies, shown)):
                note(text)
    else:
        note(if_none)
    if len(found) > limit:
        note(f"These are the newest {limit}; --all lists every one.")
