"""Puts the service on an emulated Pi. A drop-in of the guest has this folder on PYTHONPATH."""

import signal
import sys
import threading

if sys.orig_argv[-1] in ("daemon", "safe-off"):
    from tests.emulators.inject import install

    pi = install("/var/lib/emulated/wiring.toml")

    def hang_the_next_conversion(*_):
        """Only the control thread converts, so every other thread lives on."""
        pi.hum_v = lambda _: threading.Event().wait()

    signal.signal(signal.SIGUSR1, hang_the_next_conversion)
