"""The ADS1115: 4 inputs of 16 bits on I2C, read on its ±4.096 V range. TI datasheet SBAS444."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta

from enose.core.errors import RigError
from enose.core.unit.chips.chip import BusPlace, Chip
from enose.core.unit.tables import Bus, Volts

if TYPE_CHECKING:
    from smbus2 import SMBus

RESULT, CONFIG = 0, 1
IDLE = 0x8000  # written, the same bit starts a conversion
SINGLE_SHOT = 0xC3E3  # input 0 against ground, ±4.096 V, 860 a second, comparator off
CONVERSION_S = 1.1 / 860 + 25e-6  # with 10 % clock error, and the time to wake
POLLS = 20


class Ads1115(Chip, frozen=True, kw_only=True):
    bus: Bus = 1
    address: Annotated[int, Meta(ge=0x48, le=0x4B)] = 0x48
    supply_v: Volts = 3.3
    inputs: ClassVar[int] = 4
    volts_per_count: ClassVar[float] = 125e-6

    @property
    def full_scale(self) -> int:
        """No input can read above the chip's own supply."""
        return min(32767, round(self.supply_v / self.volts_per_count))

    @property
    def highest_input_v(self) -> float:
        return self.supply_v

    @property
    def place(self) -> BusPlace:
        return BusPlace("i2c", self.bus, self.address)

    def scan(self, bus: "SMBus", inputs: Sequence[int]) -> list[int]:
        """The fastest rate leaves time to spread several scans over the mains period."""
        self._stop(bus)
        return [self._convert(bus, number) for number in inputs]

    def _stop(self, bus: "SMBus") -> None:
        """A busy chip ignores a start. A failed scan or another program may have left it so."""
        if not int.from_bytes(self._register(bus, CONFIG)) & IDLE:
            self._configure(bus, SINGLE_SHOT & ~IDLE)
            self._await_idle(bus)

    def _configure(self, bus: "SMBus", config: int) -> None:
        bus.write_i2c_block_data(self.address, CONFIG, list(config.to_bytes(2)))

    def _convert(self, bus: "SMBus", number: int) -> int:
        """Until a conversion ends, the result register holds the input read before."""
        config = SINGLE_SHOT | number << 12
        self._configure(bus, config)
        time.sleep(CONVERSION_S)
        if self._await_idle(bus) != config:
            raise self._fault("does not keep its settings")
        return int.from_bytes(self._register(bus, RESULT), signed=True)

    def _await_idle(self, bus: "SMBus") -> int:
        for _ in range(POLLS):
            if (config := int.from_bytes(self._register(bus, CONFIG))) & IDLE:
                return config
            time.sleep(CONVERSION_S)
        raise self._fault("never finishes a conversion")

    def _register(self, bus: "SMBus", register: int) -> bytes:
        return bytes(bus.read_i2c_block_data(self.address, register, 2))

    def _fault(self, symptom: str) -> RigError:
        return RigError(
            f"ADC {self.name} is not answering properly: it {symptom}.",
            f"Check its supply, that the chip at {self.address:#x} is an ADS1115, "
            "and that no other program reads it.",
        )
