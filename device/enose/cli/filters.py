"""The options that choose runs or samples."""

import re
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click

from enose.cli.common import options
from enose.cli.stored import chosen_product

if TYPE_CHECKING:
    from enose.store.store import Store


def _day(_: click.Context, __: click.Parameter, text: str | None) -> str:
    if not text:
        return ""
    if text in ("today", "yesterday"):
        return (date.today() - timedelta(days=text == "yesterday")).isoformat()
    try:
        return date.fromisoformat(re.sub(r"[/.]", "-", text)).isoformat()
    except ValueError:
        raise click.BadParameter("Write the year first, as in 2026-05-01, or say today.") from None


filter_options = options(
    click.option(
        "--search", metavar="TEXT", default="", help="Part of a sample ID, or a word such as fail."
    ),
    click.option(
        "--since", metavar="DATE", callback=_day, help="From this day, such as 2026-05-01."
    ),
    click.option("--until", metavar="DATE", callback=_day, help="Up to and including this day."),
    click.option(
        "--by", "operator", metavar="NAME", default="", help="Part of the operator's name."
    ),
    click.option("--all-products", is_flag=True, help="Not only the product in use."),
)


def filter_fields(store: "Store", all_products: bool, search: str, **others: str) -> dict[str, Any]:
    product_id = None if all_products else chosen_product(store).id
    return {"product_id": product_id, "search": search.strip(), **others}


def run_numbers(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[int]:
    """`4 7-9` is 4, 7, 8 and 9."""
    numbers: list[int] = []
    for text in given:
        first, dash, last = text.partition("-")
        last = last if dash else first
        if not (first.isdecimal() and last.isdecimal() and 0 <= int(last) - int(first) < 100_000):
            raise click.BadParameter(f"{text!r} is not a number, or a range such as 7-9.")
        numbers += range(int(first), int(last) + 1)
    return numbers
