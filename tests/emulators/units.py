"""Small units for the tests: a configuration, and an emulated Pi wired to match."""

import tomllib

import bme680

from enose.acquire.clocks import VirtualClock
from enose.core.unit.chips import ads1115, tlc1543
from enose.core.unit.configcheck import parse_config
from enose.drivers import bme68x, bme68x_chip, hd44780, sampling
from tests.emulators.pi import Pi
from tests.emulators.timing import CountedTime, LockstepTime

SENSORS = ("TGS822", "TGS2602", "MQ136", "TGS2600")
CHIPS = {
    "tlc1543": 'chip = "tlc1543"\nvref_v = 5.0',
    "tlc1543+cs": 'chip = "tlc1543"\nvref_v = 5.0\ncs_pin = 19',
    "mcp3008": 'chip = "mcp3008"\nvref_v = 3.3',
    "mcp3208": 'chip = "mcp3208"\nvref_v = 3.3\ndevice = 1',
    "ads1115": 'chip = "ads1115"',
}
LIBRARIES = ("gpiod", "RPi.GPIO", "rpi-lgpio")
PUMP, AIR_VALVE, SAMPLE_VALVE, BUTTON, BUZZER = 17, 27, 22, 24, 25


def config_text(
    *chips, library="gpiod", active_low=False, display="none", climate="none", rig="hardware"
):
    """Four sensors on each chip. The chips are named adc0, adc1 and so on."""
    low = str(active_low).lower()
    text = f"""
version = 1
unit = {{ rig = "{rig}", grades = ["1", "6"], burn_in_h = 0 }}
web = {{ port = 0 }}
storage = {{ warn_free_mb = 1 }}
display = {{ model = "{display}" }}
climate = {{ sensor = "{climate}" }}

[method]
name = "short"
interval_s = 2
warm_up_s = 0
settle_s = 10
baseline_s = 4
sample_s = 16
recovered_pct = 10
stable_pct_per_s = 1
air_log_every_s = 0
keep_flow_s = 3600

[pins]
library = "{library.replace("rpi-lgpio", "RPi.GPIO")}"
pump = {{ pin = {PUMP}, active_low = {low} }}
air_valve = {{ pin = {AIR_VALVE}, active_low = {low} }}
sample_valve = {{ pin = {SAMPLE_VALVE}, active_low = {low} }}
buzzer = {{ pin = {BUZZER}, active_low = {low} }}
button = {{ pin = {BUTTON}, active_low = true }}
"""
    for number, chip in enumerate(chips or ["mcp3008"]):
        text += f'[[adcs]]\nname = "adc{number}"\n{CHIPS.get(chip, chip)}\n'
        for input_, sensor in enumerate(SENSORS):
            text += f'[[channels]]\nname = "{sensor}{"+" * number}"\nadc = "adc{number}"\n'
            text += f"input = {input_}\nload_ohm = 10000\n"
            if "tlc" not in chip:
                text += "divider = { top_ohm = 10000, bottom_ohm = 18000 }\n"
    return text


def bme_config_text(keys="", gas_path="hand"):
    """A BME688, with `keys` in its table. By hand, the unit has no pins at all."""
    text = config_text().replace("burn_in_h = 0", f'burn_in_h = 0, gas_path = "{gas_path}"')
    return (
        text.partition("[[adcs]]" if gas_path == "pumped" else "[pins]")[0] + f"[bme688]\n{keys}\n"
    )


def emulate(monkeypatch, folder, text, clock=None, lgpio=False):
    """Write the configuration, and put this process on a Pi whose drivers run on counted time."""
    folder.config.write_text(text)
    timing = CountedTime()
    for driver in (ads1115, hd44780, sampling, tlc1543):
        monkeypatch.setattr(driver, "time", timing)
    sensor_time = LockstepTime()
    for driver in (bme68x, bme68x_chip):
        monkeypatch.setattr(driver, "time", sensor_time)
    monkeypatch.setattr(bme680, "time", timing)
    config = parse_config(tomllib.loads(text))
    pi = Pi(config, clock or VirtualClock(), timing, sensor_time=sensor_time).plug(monkeypatch)
    pi.rpi_gpio.on_lgpio = lgpio
    return pi
