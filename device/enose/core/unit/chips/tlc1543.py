"""TLC1543 (the ARPI600's ADC): 11 inputs of 10 bits, bit-banged. TI datasheet SLAS052.

The chip counts clocks in tens. With no chip select to restart the count, one stray edge shifts
every later frame and gives plausible wrong numbers. So each scan ends with the three built-in test
voltages, and is kept only if they read true.

A slip must last until those frames to be seen. So a wired chip select stays low for a whole scan,
and there is a pause after every clock: out of step, any may be the chip's tenth, and a clock lost
in that conversion could put the chip back in step with one wrong value behind it.
"""

import time
from collections.abc import Sequence
from typing import ClassVar

from enose.core.errors import RigError
from enose.core.unit.chips.chip import Chip
from enose.core.unit.gpio import Gpio
from enose.core.unit.tables import PinNumber, Volts

SELF_TESTS = {11: 512, 12: 0, 13: 1023}
TOLERANCE_COUNTS = 8  # the chip errs by 1; a slip of one bit moves 512 by 256
FRAME_CLOCKS = 10
PAUSE_S = 30e-6  # a conversion takes at most 21 µs, and chip select settles in 1.5 µs
ATTEMPTS = 3


def _true(counts: Sequence[int]) -> bool:
    pairs = zip(counts, SELF_TESTS.values(), strict=True)
    return all(abs(got - wanted) <= TOLERANCE_COUNTS for got, wanted in pairs)


class Tlc1543(Chip, frozen=True, kw_only=True):
    """The defaults are the ARPI600's."""

    vref_v: Volts
    clock_pin: PinNumber = 16
    address_pin: PinNumber = 20
    data_pin: PinNumber = 21
    cs_pin: PinNumber | None = None
    inputs: ClassVar[int] = 11
    full_scale: ClassVar[int] = 1023
    highest_input_v: ClassVar[float] = 5

    @property
    def volts_per_count(self) -> float:
        return self.vref_v / 1024

    @property
    def pins(self) -> dict[str, int]:
        keys = ("clock_pin", "address_pin", "data_pin", "cs_pin")
        return {key: pin for key in keys if (pin := getattr(self, key)) is not None}

    def set_up(self, gpio: Gpio) -> None:
        if self.cs_pin is not None:
            gpio.claim_output(self.cs_pin, True)
        gpio.claim_output(self.clock_pin, False)
        gpio.claim_output(self.address_pin, False)
        gpio.claim_input(self.data_pin, pull_up=True)

    def scan(self, gpio: Gpio, inputs: Sequence[int]) -> list[int]:
        for _ in range(ATTEMPTS):
            counts = self._convert(gpio, [*inputs, *SELF_TESTS])
            if _true(counts[len(inputs) :]):
                return counts[: len(inputs)]
            self._find_frame(gpio)
        raise self._erratic()

    def _find_frame(self, gpio: Gpio) -> None:
        """Slip by one clock at a time until the test voltages read true."""
        seen = set()
        for _ in range(FRAME_CLOCKS):
            counts = self._convert(gpio, list(SELF_TESTS))
            if _true(counts):
                return
            seen.update(counts)
            gpio.write(self.clock_pin, True)
            gpio.write(self.clock_pin, False)
            time.sleep(PAUSE_S)
        if seen not in ({0}, {1023}):
            raise self._erratic()
        level = "low" if 0 in seen else "high"
        raise RigError(
            f"ADC {self.name} is not answering: its data line stays {level}.",
            f"Check its 5 V supply and its reference, and that clock, address and data reach GPIO "
            f"{self.clock_pin}, {self.address_pin} and {self.data_pin}.",
        )

    def _erratic(self) -> RigError:
        return RigError(
            f"ADC {self.name} misreads its own test voltages.",
            "Check its reference jumper and ground, keep its wires short and away from any motor, "
            "and wire its CS to ground or to a cs_pin.",
        )

    def _convert(self, gpio: Gpio, addresses: list[int]) -> list[int]:
        """Each frame returns the conversion that the frame before asked for."""
        self._select(gpio, True)
        try:
            return [self._frame(gpio, address) for address in [*addresses, 0]][1:]
        finally:
            self._select(gpio, False)

    def _select(self, gpio: Gpio, selected: bool) -> None:
        if self.cs_pin is not None:
            gpio.write(self.cs_pin, not selected)
            time.sleep(PAUSE_S)

    def _frame(self, gpio: Gpio, address: int) -> int:
        """Rising edges 1 to 4 take the address; each falling edge brings the next result bit."""
        write, read = gpio.write, gpio.read
        result = 0
        for clock in range(FRAME_CLOCKS):
            if clock < 4:
                write(self.address_pin, bool(address & (8 >> clock)))
            write(self.clock_pin, True)
            result = result << 1 | read(self.data_pin)
            write(self.clock_pin, False)
            time.sleep(PAUSE_S)
        return result
