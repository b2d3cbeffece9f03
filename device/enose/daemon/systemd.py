"""Readiness and the watchdog, when systemd has started the daemon."""

import os
import time
from collections.abc import Callable

from enose.core.errors import EnoseError

PING_EVERY_S = 1


def notifier() -> Callable[[str], object]:
    if "NOTIFY_SOCKET" not in os.environ:
        return lambda _: None
    try:
        from systemd.daemon import notify
    except ImportError:
        raise EnoseError(
            "systemd started enose, but systemd-python is not installed.",
            "Run the installer, or install enose with its `pi` extra.",
        ) from None
    return lambda message: notify(message)


class Heartbeat:
    """Called by the control loop itself, so that a hung loop starves the watchdog."""

    def __init__(self, notify: Callable[[str], object]) -> None:
        self._notify = notify
        self._beat_at = time.monotonic()

    def __call__(self) -> None:
        if self.silent_s() >= PING_EVERY_S:
            self._beat_at = time.monotonic()
            self._notify("WATCHDOG=1")

    def silent_s(self) -> float:
        return time.monotonic() - self._beat_at
