"""The ID that tells a unit from all others on a broker, whatever its owner calls it.

It has a file of its own, so that a unit whose database fails can still say so under its own ID.
"""

import logging
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from enose.durable import write_durably

FILE = "identity.json"
SERIAL_NUMBER = Path("/proc/device-tree/serial-number")
UnitId = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,40}\Z")]
log = logging.getLogger("enose")


class Identity(msgspec.Struct, frozen=True):
    version: Literal[1]
    id: UnitId
    computer: str | None = None
    """The serial number of the Pi that uses the ID, so that a cloned card gets another."""


def stored_identity(folder: Path) -> Identity | None:
    with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode((folder / FILE).read_bytes(), type=Identity)
    return None


def store_identity(folder: Path, unit_id: str, computer: str | None = None) -> None:
    write_durably(folder / FILE, msgspec.json.encode(Identity(1, unit_id, computer)), 0o660)


def claim_id(folder: Path) -> str:
    known, computer = stored_identity(folder), None
    with suppress(OSError):
        computer = SERIAL_NUMBER.read_text().strip("\0\n")
    if known and computer in (None, known.computer):
        return known.id
    if known and known.computer:
        log.warning("This card comes from unit %s, on another Pi. It gets a new ID.", known.id)
    unit_id = known.id if known and not known.computer else secrets.token_hex(6)
    store_identity(folder, unit_id, computer)
    return unit_id
