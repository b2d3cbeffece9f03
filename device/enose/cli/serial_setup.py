"""`enose init --serial`: listen to a board, and show how it will be read."""

import os
from collections.abc import Iterator

import click

from enose.acquire.clocks import SystemClock
from enose.cli.common import note
from enose.core.capture.preview import first_readings
from enose.core.errors import EnoseError
from enose.core.text import printable
from enose.core.unit.sources import SLOWEST_SCAN_S, SerialTable
from enose.drivers.serial_port import usb_id_of
from enose.drivers.serial_survey import BAUDS, survey
from enose.wording.lists import counted


def listen_to(
    port: str, columns: str | None, request: str | None, baud: int | None, wait_s: float
) -> SerialTable:
    port = os.path.abspath(port)
    names = [name.strip() for name in columns.split(",")] if columns else []
    note(f"Listening to {port}. Keep the sensors in clean air.")
    link = SerialTable(port=port, usb_id=usb_id_of(port), request=request)
    table, readings = survey(link, SystemClock(), names, (baud,) if baud else BAUDS, wait_s, note)
    click.echo("\n".join(["", *first_readings(table.line_layout, readings), ""]))
    if not table.sensors:
        raise EnoseError(
            "The board prints no gas sensor.",
            "Check the sensors, and let the sketch name each one, as MQ2: 210.",
        )
    if table.scan_s > SLOWEST_SCAN_S:
        what = "all its heater steps" if table.line_layout.steps else "a reading"
        raise EnoseError(
            f"The board prints {what} only every {table.scan_s:g} s.",
            "Let the sketch do so at least every 10 s.",
        )
    for line in _described(table, is_named=bool(names)):
        click.echo(printable(line))
    return table


def _described(table: SerialTable, is_named: bool) -> Iterator[str]:
    count, scan_s, layout = len(table.sensors), table.scan_s, table.line_layout
    rate = (
        f"{1 / scan_s:.0f} readings a second" if scan_s < 0.5 else f"a reading every {scan_s:.1f} s"
    )
    yield f"Found {counted(count, 'channel')} at {table.baud} baud, with {rate}."
    yield f"Channels: {', '.join(channel.name for channel in table.sensors)}."
    for channel in table.sensors:
        if channel.cycle_s:
            yield (
                f"{channel.name} is unsteady in clean air, as with a heater cycle, so it will be "
                f"averaged over {channel.cycle_s:g} s. If it has none, remove its cycle_s."
            )
    if layout.form == "values" and not (layout.header or is_named):
        yield "The board names no values, so a temperature among them would pass for a gas sensor."
    yield "Check each role above. You can correct it in the configuration, under [serial.layout]."
