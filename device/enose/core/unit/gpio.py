"""What enose needs of a GPIO library. Levels are electrical, and numbers are BCM."""

from typing import Protocol


class Gpio(Protocol):
    """Any thread may call. Failures are `RigError`."""

    def claim_output(self, pin: int, high: bool) -> None:
        """The pin never shows the other level, however briefly.

        If the kernel makes it an input when this process ends, a pull holds it at this level.
        """

    def claim_input(self, pin: int, pull_up: bool) -> None: ...

    def write(self, pin: int, high: bool) -> None: ...

    def read(self, pin: int) -> bool: ...

    def release(self) -> None:
        """Let go without changing any level."""
