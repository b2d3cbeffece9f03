"""`enose product` and `limits`."""

import sys
from typing import Any

import click

from enose.cli.common import (
    json_option,
    limits_options,
    note,
    options,
    print_json,
    print_table,
    reason_option,
    state_folder,
)
from enose.cli.send import echo, send
from enose.cli.stored import chosen_product, open_store
from enose.core.text import printable


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in given if "=" not in pair]:
        raise click.BadParameter(f"Write {wrong[0]!r} as {option.metavar}.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}


_product_options = options(
    click.option("--grades", metavar="A,B,C", help="Its grades, in order."),
    click.option("--score-name", metavar="NAME", help='What the score is, such as "acid value".'),
    click.option("--score-unit", metavar="UNIT", help='Such as "mg KOH/g".'),
    click.option("--preparation", metavar="TEXT", help="How a sample is prepared."),
    click.option(
        "--method",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_pairs,
        help="A key of the configuration's [method], such as sample_s=60 or standing_s=900.",
    ),
)


def _fields(preparation: str | None, method: dict[str, str], **others: object) -> dict[str, Any]:
    prepared = {} if preparation is None else {"preparation": preparation}
    return {"method": method | prepared, **others}


@click.group()
def product_command() -> None:
    """List, add, edit, switch and retire what the unit grades."""


@product_command.command("list")
@json_option
def list_products(as_json: bool) -> None:
    """List the products, oldest first; * marks the one in use."""
    from enose.formats.configfile import read_config
    from enose.lab.products.editing import describe_products

    folder = state_folder()
    with open_store(folder) as store:
        products = describe_products(store, read_config(folder.config))
    if as_json:
        print_json(products)
        return
    rows = [
        (
            one.name + " *" * one.in_use + " (retired)" * one.retired,
            ", ".join(one.known_grades),
            ", ".join(filter(None, (one.score_name, one.score_unit))),
            one.limits_text,
            one.model_id or "none",
        )
        for one in products
    ]
    print_table([("Product", "Grades", "Score", "Limits", "Model"), *rows])


@product_command.command()
@click.argument("name")
@click.option(
    "--match-good",
    is_flag=True,
    help="Only ask whether a sample is like the good ones. It gets the grade good, which passes.",
)
@_product_options
def add(name: str, **given: Any) -> None:
    """Add a product.

    Say what it is for: matching good samples (--match-good), telling grades apart (--grades), or
    giving a number (--score-name). Its method starts from the configuration's.
    """
    send("add_product", name=name, **_fields(**given))
    note("Next, switch to it with `enose product use`. Then teach it: see `enose measure --help`.")


@product_command.command()
@click.argument("product", metavar="[NAME]", required=False)
@click.option("--name", metavar="NEW", help="Rename it.")
@click.option(
    "--rename-grade",
    "rename_grades",
    metavar="OLD=NEW",
    multiple=True,
    callback=_pairs,
    help="Labels, limits, models and results all follow.",
)
@_product_options
@click.option(
    "--same-preparation/--new-preparation",
    default=None,
    help="Whether only the description changes, or the way that samples are prepared.",
)
@reason_option
def edit(**given: Any) -> None:
    """Change a product; by default the one in use."""
    send("edit_product", ask=sys.stdin.isatty(), **_fields(**given))


@product_command.command()
@click.argument("name")
def use(name: str) -> None:
    """Switch to this product, for the button and the page too."""
    send("use_product", product=name)


@product_command.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Offer it again.")
@reason_option
def retire(name: str, undo: bool, reason: str | None) -> None:
    """Stop offering a product. Its records stay."""
    send("retire_product", product=name, retired=not undo, reason=reason)


@click.command()
@limits_options
@click.option(
    "--take-off-untaught",
    is_flag=True,
    default=None,
    help="Take off the scale the untaught grades that keep a taught one from passing.",
)
@click.option("--clear", is_flag=True, help="Remove the limits.")
@reason_option
def limits_command(
    clear: bool, take_off_untaught: bool | None, reason: str | None, **limits: Any
) -> None:
    """Show or replace a product's pass and fail limits."""
    from msgspec.structs import asdict

    from enose.wording.limits import limits_text
    from enose.wording.lists import listed

    given = any(value not in (None, ()) for value in limits.values())
    if clear and given:
        raise click.UsageError("Give --clear, or else the new limits.")
    if take_off_untaught and not (clear or given):
        with open_store(state_folder()) as store:
            limits = asdict(chosen_product(store).limits)
    if clear or given or take_off_untaught:
        fields = {"reason": reason, **limits}
        reply = send("set_limits", take_off_untaught=take_off_untaught, **fields)
        offer = f"take grade {listed(reply.untaught)} off the scale"
        if reply.untaught and not sys.stdin.isatty():
            note(printable(f"To {offer}, give this command again with --take-off-untaught."))
        elif reply.untaught and click.confirm(printable(f"Shall I {offer}?"), err=True):
            send("set_limits", take_off_untaught=True, **fields)
    else:
        with open_store(state_folder()) as store:
            product = chosen_product(store)
        echo(f"Limits: {limits_text(product.limits, product.score_name)}.")
