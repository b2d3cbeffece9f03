"""What enose needs of every ADC. Each is a table of the configuration."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from enose.core.unit.tables import ConfigTable, Name

BusKind = Literal["i2c", "spi"]


class BusPlace(NamedTuple):
    kind: BusKind
    bus: int
    address: int | None
    """On SPI, the chip select. None if it is found by trying."""


class Chip(ConfigTable, frozen=True, kw_only=True, tag_field="chip", tag=str.lower):
    name: Name
    inputs: ClassVar[int]

    @property
    def volts_per_count(self) -> float:
        raise NotImplementedError

    @property
    def full_scale(self) -> int:
        """The highest count."""
        raise NotImplementedError

    @property
    def highest_input_v(self) -> float:
        """The chip's supply. An input that goes well above it harms the chip."""
        raise NotImplementedError

    @property
    def pins(self) -> dict[str, int]:
        """The GPIO pins that enose drives itself, by key."""
        return {}

    @property
    def place(self) -> BusPlace | None:
        return None

    def set_up(self, bus: Any) -> None:
        """Called when its pins or its SPI device have been opened."""

    def scan(self, bus: Any, inputs: Sequence[int]) -> list[int]:
        """One conversion of each input, in counts. Failures are `RigError`, or the bus's `OSError`.

        `bus` is the `SMBus` or `SpiDev` at its `place`, or else the `Gpio` of its `pins`.
        """
        raise NotImplementedError
