"""The MCP3008 and MCP3208: 8 inputs of 10 or 12 bits on SPI. Microchip DS21295 and DS21298."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from enose.core.errors import RigError
from enose.core.unit.chips.chip import BusPlace, Chip
from enose.core.unit.tables import Bus, Volts

START_SINGLE_ENDED = 0b11000


class Mcp3x08(Chip, frozen=True, kw_only=True):
    vref_v: Volts
    bus: Bus = 0
    device: Annotated[int, Meta(ge=0, le=2)] = 0
    speed_hz: Annotated[int, Meta(ge=10_000, le=1_000_000)] = 100_000
    inputs: ClassVar[int] = 8

    @property
    def volts_per_count(self) -> float:
        return self.vref_v / (self.full_scale + 1)

    @property
    def highest_input_v(self) -> float:
        """Its supply is taken to be its reference, as it is usually wired."""
        return self.vref_v

    @property
    def place(self) -> BusPlace:
        return BusPlace("spi", self.bus, self.device)

    def set_up(self, spi: Any) -> None:
        spi.mode = 0
        spi.max_speed_hz = self.speed_hz  # the device's own limit can be 125 MHz

    def scan(self, spi: Any, inputs: Sequence[int]) -> list[int]:
        counts = [self._convert(spi, number) for number in inputs]
        # The chip has no ID. One bit from any input shows that it is there.
        if not any(counts) and not any(self._convert(spi, n) for n in range(self.inputs)):
            raise self._silent("0x00", "Also check the sensors' supply: 0 V reads the same.")
        return counts

    def _convert(self, spi: Any, number: int) -> int:
        """After the command come one sampling clock, a null bit, and the result."""
        bits = self.full_scale.bit_length()
        command = (START_SINGLE_ENDED | number) << (bits + 2)
        reply = int.from_bytes(bytes(spi.xfer2(list(command.to_bytes(3)))))
        null, counts = divmod(reply % (1 << (bits + 1)), 1 << bits)
        if null:
            raise self._silent("0xFF" if reply == 0xFFFFFF else "noise", "")
        return counts

    def _silent(self, reply: str, also: str) -> RigError:
        wires = f"CLK, DIN, DOUT and CS (CE{self.device})"
        return RigError(
            f"ADC {self.name} is not answering: its replies are all {reply}.",
            f"Check its supply, and its {wires} wires. {also}".strip(),
        )


class Mcp3008(Mcp3x08, frozen=True, kw_only=True):
    full_scale: ClassVar[int] = 1023


class Mcp3208(Mcp3x08, frozen=True, kw_only=True):
    full_scale: ClassVar[int] = 4095
