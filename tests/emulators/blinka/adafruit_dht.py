"""Stands in for adafruit-circuitpython-dht 4.0.12 on Blinka 10.4, bad habits included.

ENOSE_EMULATED_DHT names a folder. Its `air.json` holds the pin, and a reading or a fault; each
helper program leaves a file named after its process ID there, and removes it in `exit`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["ENOSE_EMULATED_DHT"])

signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # as importing pulseio does


class DHTBase:
    def __init__(self, pin, use_pulseio=True):
        self._pin = pin
        self._last_called = 0
        self._temperature = self._humidity = None
        self._helper = subprocess.Popen(["sleep", "60"])
        (FOLDER / f"{self._helper.pid}.helper").touch()

    def exit(self):
        self._helper.terminate()
        self._helper.wait()
        (FOLDER / f"{self._helper.pid}.helper").unlink()

    def measure(self):
        air = json.loads((FOLDER / "air.json").read_text())
        if time.monotonic() - self._last_called <= air["delay_s"]:
            return
        self._last_called = time.monotonic()
        print("80, 54, 26, 54", flush=True)
        if air["fault"] == "hang":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(60)
        if self._pin != ("pin", air["pin"]):
            raise RuntimeError("DHT sensor not found, check wiring")
        if air["fault"] or type(self).__name__ != air["model"]:
            raise RuntimeError("Checksum did not validate. Try again.")
        self._temperature, self._humidity = air["reading"]

    @property
    def temperature(self):
        self.measure()
        return self._temperature

    @property
    def humidity(self):
        self.measure()
        return self._humidity


class DHT11(DHTBase):
    pass


class DHT22(DHTBase):
    pass
