"""The button and the buzzer."""

from enose.core.unit.config import Pin
from enose.core.unit.gpio import Gpio
from enose.core.unit.status import Problem

STUCK_BUTTON = Problem(
    "Button stuck",
    "The button stays pressed, so it cannot start a run.",
    "Free it, or look for a short in its wires. If it is a new one, check that its contacts "
    "are normally open, and active_low in pins.button.",
    "warning",
)


class PinButton:
    def __init__(self, wiring: Pin, gpio: Gpio) -> None:
        self._wiring = wiring
        self._gpio = gpio
        gpio.claim_input(wiring.pin, pull_up=wiring.active_low)

    def is_down(self) -> bool:
        return self._gpio.read(self._wiring.pin) != self._wiring.active_low


class PinBuzzer:
    """An active buzzer, which makes its own tone. It is claimed with the other outputs."""

    def __init__(self, wiring: Pin, gpio: Gpio) -> None:
        self._wiring = wiring
        self._gpio = gpio

    def sound(self, on: bool) -> None:
        self._gpio.write(self._wiring.pin, on != self._wiring.active_low)
