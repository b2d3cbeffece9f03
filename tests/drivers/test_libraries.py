"""Our calls against the libraries that the emulated Pi has to stand in for.

gpiod, smbus2, luma.oled and RPLCD run for real in every other test. These three need a compiler or
pull in a Pi's worth of packages, so `.ci/run` installs them, without their dependencies.
"""

import importlib.util
import json
import os
import subprocess
import sys
from types import ModuleType

import pytest

from enose.core.errors import RigError
from enose.drivers.buses import spi_link
from tests.needs import lacking


def source_of(name):
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, RuntimeError):
        spec = None
    return spec or lacking(f"{name} is not installed")


def test_the_real_spidev_accepts_our_arguments():
    spidev = importlib.import_module(source_of("spidev").name)
    with pytest.raises(RigError, match=r"/dev/spidev30\.2 does not exist"):
        spi_link("ADC", 30, 2, lambda _: None).opened().__enter__()
    # Never opened: it takes each argument, and only then finds that it has no device.
    spi = spidev.SpiDev()
    for call in (
        lambda: setattr(spi, "mode", 0),
        lambda: setattr(spi, "max_speed_hz", 100_000),
        lambda: spi.xfer2([1, 0x80, 0]),
    ):
        with pytest.raises(OSError, match="Bad file descriptor"):
            call()


def fake_lgpio(header):
    """lgpio 0.2.2's calls that rpi-lgpio makes. Mode bits: 1 output, 8 and 9 ours as in or out."""
    lgpio, modes = ModuleType("lgpio"), {}

    def claim_output(_, pin, level, flags):
        modes[pin], header.pulls[pin] = 0x202, {32: 1, 64: 0}.get(flags)
        header.drive(pin, int(level))
        return 0

    def claim_input(_, pin, flags):
        modes[pin], header.pulls[pin] = 0x100, int(flags == 32)
        return 0

    vars(lgpio).update(
        error=type("error", (Exception,), {}),
        SET_PULL_UP=32,
        SET_PULL_DOWN=64,
        SET_PULL_NONE=128,
        gpiochip_open=lambda number: 0,
        gpio_free=lambda _, pin: 0,
        gpio_claim_output=claim_output,
        gpio_claim_input=claim_input,
        gpio_get_mode=lambda _, pin: modes.get(pin, 0),
        gpio_read=lambda _, pin: header.sense(pin),
        gpio_write=lambda _, pin, level: header.drive(pin, int(level)) or 0,
    )
    return lgpio


def test_the_real_rpi_lgpio_drives_pins_and_reads_the_adc(wire, start, monkeypatch):
    package = source_of("RPi")
    path = f"{package.submodule_search_locations[0]}/GPIO/__init__.py"
    with open(path) as file:
        if "lgpio" not in file.read():
            lacking("the original RPi.GPIO is installed, which loads only on a Pi")
    pi = wire("tlc1543", library="RPi.GPIO", active_low=True)
    monkeypatch.setitem(sys.modules, "lgpio", fake_lgpio(pi.header))
    monkeypatch.setenv("RPI_LGPIO_REVISION", "d04170")
    spec = importlib.util.spec_from_file_location("RPi.GPIO", path)
    real = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(real)
    monkeypatch.setitem(sys.modules, "RPi.GPIO", real)

    pi.noise_v, pi.fixed_v = 0, {("adc0", n): 1 + n for n in range(4)}
    hardware = start(pi)
    assert {level for _, level in pi.header.changes} == {1}
    assert {pi.header.pulls[output.pin] for output in pi.outputs.values()} == {1}
    hardware.rig.path.switch("air_valve", True)
    assert (pi.on(), hardware.button.is_down()) == ({"air_valve"}, False)
    assert hardware.rig.source.read().tolist() == [205, 410, 614, 819]


PULSEIO = """
class PulseIn(list):
    def __init__(self, pin, maxlen, idle_state):
        assert pin == 4
    def resume(self, trigger_us):
        for byte in (48, 0, 21, 5, 74):
            for shift in range(7, -1, -1):
                self += [50, 70 if byte >> shift & 1 else 27]
    def popleft(self):
        return self.pop(0)
    pause = deinit = lambda self: None
"""


def test_the_real_adafruit_dht_decodes_pulses_in_our_child(tmp_path):
    library = os.path.dirname(source_of("adafruit_dht").origin)
    blinka = {
        "pulseio": PULSEIO,
        "board": "D4 = 4",
        "microcontroller": "Pin = int",
        "digitalio": "DigitalInOut = Direction = Pull = None",
    }
    for name, text in blinka.items():
        (tmp_path / f"{name}.py").write_text(text)
    answer = subprocess.check_output(
        [sys.executable, "-m", "enose.drivers.dht_adafruit", "dht11", "4"],
        input="\n",
        text=True,
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{library}"},
    )
    assert json.loads(answer) == {"temperature_c": 21.5, "humidity_pct": 48}
