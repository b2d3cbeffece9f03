"""The record of a unit's outputs, and switching them off from that record alone."""

import logging
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec

from enose.core.errors import RigError
from enose.core.unit.folder import StateFolder
from enose.core.unit.gpio import Gpio
from enose.drivers.gpio import open_gpio
from enose.drivers.pins import Library, PinBusy
from enose.durable import write_durably

log = logging.getLogger(__name__)


class OffLevel(msgspec.Struct, frozen=True):
    name: str
    pin: Annotated[int, msgspec.Meta(ge=0, le=27)]
    off_high: bool


class PinRecord(msgspec.Struct, frozen=True):
    version: Literal[1]
    library: Library
    outputs: tuple[OffLevel, ...]
    """The pump comes first, so that it never runs against closed valves."""


def read_record(folder: StateFolder) -> PinRecord | None:
    """None if no pin was ever claimed."""
    try:
        return msgspec.json.decode(folder.pins.read_bytes(), type=PinRecord)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RigError(
            f"{folder.pins} is damaged or from a newer enose: {error}.",
            "Cut the pump's power. Starting the daemon writes the file again.",
        ) from None


def claim_off(gpio: Gpio, outputs: Collection[OffLevel]) -> None:
    """Switch off every output that can be, and only then raise the first failure."""
    failures = []
    for output in outputs:
        try:
            gpio.claim_output(output.pin, output.off_high)
        except RigError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def replace_record(
    folder: StateFolder, record: PinRecord, gpio: Gpio, used: Collection[int]
) -> None:
    """Switch off the outputs that the new record forgets, then store it.

    A pin that is still `used` is left to its new role: its old off level may now mean on.
    """
    try:
        previous = read_record(folder)
    except RigError as error:
        log.warning("%s", error.cause)
        previous = None
    if previous == record:
        return  # so the unit also starts on a full or read-only disk
    for output in previous.outputs if previous else ():
        if output.pin not in used:
            try:
                gpio.claim_output(output.pin, output.off_high)
            except PinBusy:
                log.info("GPIO %d, once the %s, has a new owner.", output.pin, output.name)
    try:
        write_durably(folder.pins, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    except OSError as error:
        raise RigError(
            f"The outputs cannot be recorded in {folder.pins}: {error.strerror}.",
            "Free some space or correct the folder's permissions: `enose safe-off` needs the file.",
        ) from None


def safe_off(folder: StateFolder) -> tuple[OffLevel, ...]:
    """Switch off the recorded outputs, and return them. The caller holds the folder's lock."""
    record = read_record(folder)
    if not record:
        return ()
    gpio = open_gpio(record.library)
    try:
        claim_off(gpio, record.outputs)
    finally:
        gpio.release()
    return record.outputs
