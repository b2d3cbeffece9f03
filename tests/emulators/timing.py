"""The time that chips and drivers share."""

import time


class RealTime:
    monotonic = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)

    def spend(self, seconds):
        """Real calls take their own time."""


class CountedTime:
    """Passes only by sleeps and bus traffic, so that microseconds are exact on any machine."""

    def __init__(self):
        self.now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        assert seconds >= 0
        self.now_s += seconds

    spend = sleep
