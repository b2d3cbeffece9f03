"""Runs in the arm64 root."""

import platform
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

sys.path.insert(0, "/src")

from deploy.installer.release import build

RELEASE = Path("/opt/release")
PI_MODULES = (
    "gpiod, spidev, smbus2, systemd.daemon, luma.oled.device, RPLCD.i2c, sysv_ipc, paho.mqtt.client"
)

print(f"Python {platform.python_version()} on {platform.machine()}", flush=True)
assert platform.machine() == "aarch64"
build(Path("/src"), RELEASE)

(packages,) = RELEASE.glob("lib/*/site-packages")
installed = list(distributions(path=[str(packages)]))
compiled = {found.name for found in installed if "-linux_aarch64" in found.read_text("WHEEL")}
print(f"{len(installed)} packages; compiled here: {', '.join(sorted(compiled))}", flush=True)
assert compiled == {"spidev", "systemd-python"}
assert (packages / "adafruit_dht.py").exists()
assert not (packages / "RPi").exists(), "it would hide the system's RPi.GPIO"

subprocess.run([RELEASE / "bin/python", "-c", f"import {PI_MODULES}"], check=True)
subprocess.run([RELEASE / "bin/enose", "demo"], check=True)
