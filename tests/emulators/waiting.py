"""Waiting for other threads and processes."""

import time


def until(condition, timeout_s=60):
    """The condition's first true value. The limit is for a failing test on a busy machine."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.003)
    return value
