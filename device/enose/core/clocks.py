"""Real time, sped-up time and virtual time."""

import threading
import time


class SystemClock:
    """The monotonic clock, which wall-clock jumps do not move. Simulators may speed it up."""

    def __init__(self, speed: float = 1) -> None:
        self._speed = speed
        self._start = time.monotonic()
        self._woken = threading.Event()

    def now(self) -> float:
        return (time.monotonic() - self._start) * self._speed

    def sleep_until(self, deadline_s: float) -> None:
        if self._woken.wait(max(0, deadline_s - self.now()) / self._speed):
            self._woken.clear()

    def wake(self) -> None:
        self._woken.set()


class VirtualClock:
    """Time that passes only by sleeping, and at once."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def sleep_until(self, deadline_s: float) -> None:
        self._now = max(self._now, deadline_s)

    def wake(self) -> None:
        """No sleep here lasts long enough to be cut short."""
