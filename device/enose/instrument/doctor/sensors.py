"""Checks of the gas sensors and the climate sensor, from a status."""

from contextlib import suppress
from importlib.util import find_spec
from math import isnan

from enose.core.errors import EnoseError, RigError
from enose.core.signal.defects import defects
from enose.core.signal.scale import OHM
from enose.core.text import figure
from enose.core.unit.adcs import Channel
from enose.core.unit.config import Config
from enose.core.unit.folder import StateFolder
from enose.core.unit.status import ChannelReading, ClimateStatus, Problem, Status
from enose.drivers.board import kernel_dht
from enose.drivers.libraries import PI_EXTRA
from enose.instrument.doctor.check import DoctorCheck, failed
from enose.store.store import Store

MOST_USED = 0.8  # from there, a fall of the resistance by half lifts the reading by a ninth
LEAST_COUNTS = 20  # below that, one step of the ADC is over 5 % of the resistance
INPUT_MARGIN_V = 0.3
RUNS_SEARCHED = 50
SOURCE_NAMES = {"adc": "ADC", "serial": "serial board", "bme688": "BME688", "plugin": "plugin"}


def resistance(ohms: float) -> str:
    if ohms >= 999_500:
        return f"{figure(ohms / 1e6)} MΩ"
    return f"{figure(ohms / 1e3)} kΩ" if ohms >= 999.5 else f"{figure(ohms)} Ω"


def quantity(value: float, unit: str) -> str:
    number = f"{value:.0f}" if 1e5 < abs(value) < 1e12 else f"{value:g}"
    return resistance(value) if unit == OHM else f"{number} {unit}".rstrip()


def air(climate: ClimateStatus) -> str:
    """Empty with no reading. A serial board may give only one of the two."""
    parts = ((climate.temperature_c, "{:.1f} °C"), (climate.humidity_pct, "{:.0f} %RH"))
    return ", ".join(form.format(x) for x, form in parts if x is not None and not isnan(x))


def source(config: Config, status: Status, problem: Problem | None) -> DoctorCheck:
    name = SOURCE_NAMES[config.source]
    if problem:
        return failed(name, problem)
    if config.replays:
        return DoctorCheck(name, "ok", "Recordings take its place.")
    if all(reading.condition == "missing" for reading in status.channels):
        detail = "The last reading failed." if status.channels else "There is no reading yet."
        return DoctorCheck(name, "warning", detail, "Try again. If it recurs, check the wires.")
    if config.simulated:
        detail = "The simulator takes its place."
    elif config.serial:
        detail = f"Sending readings at {config.serial.baud} baud."
    elif config.plugin:
        detail = f"{config.plugin.name} gives readings."
    elif config.bme688:
        detail = "Answering, and its heater reaches every step."
    else:
        detail = f"Answering: {', '.join(dict.fromkeys(c.adc for c in config.channels))}."
    return DoctorCheck(name, "ok", detail)


def channel(config: Config, reading: ChannelReading) -> DoctorCheck:
    name = f"channel {reading.name}"
    if config.replays:
        return DoctorCheck(name, "ok", "Played from a recording.")
    cycled = [c.name for c in config.serial.sensors if c.cycle_s] if config.serial else []
    if reading.value is None and reading.name in cycled:
        remedy = "With the daemon running, try again in a few minutes."
        return DoctorCheck(name, "warning", "It has no value until one heater cycle ends.", remedy)
    if reading.value is None:
        remedy = "Try again. If it recurs, check that its source still gives this channel."
        return DoctorCheck(name, "warning", "The last reading had no value for it.", remedy)
    if wiring := next((c for c in config.channels if c.name == reading.name), None):
        return _adc_channel(config, wiring, reading)
    value = quantity(reading.value, reading.unit)
    if reading.condition == "ok":
        return DoctorCheck(name, "ok", f"{value}.")
    said = "It gives no signal" if reading.condition == "open" else "Saturated"
    detail = f"{said}: it reads {value}, the end of its range."
    if not config.bme688:
        remedy = "Check that the sensor is plugged in, powered and wired to the board."
    elif reading.condition == "open":
        remedy = "If it stays so after warm-up, make that step of bme688.steps hotter."
    else:
        remedy = "Let it run in clean air. If it stays so, replace the sensor."
    return DoctorCheck(name, "fault", detail, remedy)


def _adc_channel(config: Config, wiring: Channel, reading: ChannelReading) -> DoctorCheck:
    assert reading.value is not None
    assert reading.counts is not None
    assert reading.range_used is not None
    name = f"channel {reading.name}"
    where = f"input {wiring.input} of {wiring.adc}"
    if reading.condition == "open":
        remedy = f"Check that the sensor is plugged in and powered, and wired to {where}."
        return DoctorCheck(name, "fault", "It gives no signal: it reads zero.", remedy)
    if reading.condition == "saturated":
        remedy = f"Look for a short to the supply or a missing load resistor at {where}."
        return DoctorCheck(name, "fault", "Saturated: it reads the top of the range.", remedy)
    detail = f"{resistance(reading.value)}, {1 - reading.range_used:.0%} headroom."
    if (highest_v := _highest_v(wiring)) > config.adc(wiring).highest_input_v + INPUT_MARGIN_V:
        detail += f" A strong sample can put {highest_v:.1f} V on {where}, and harm the ADC."
        return DoctorCheck(
            name, "warning", detail, "Fit a divider, and add it to the configuration."
        )
    if reading.range_used > MOST_USED:
        remedy = "If that is in clean air after warm-up, fit a smaller load resistor."
        return DoctorCheck(name, "warning", f"{detail} A sample has little room to show.", remedy)
    if reading.counts < LEAST_COUNTS:
        remedy = "Check the heater. If the sensor is warm, fit a larger load resistor."
        return DoctorCheck(
            name, "warning", f"{detail} Only {reading.counts:.0f} ADC steps.", remedy
        )
    return DoctorCheck(name, "ok", detail)


def last_defects(folder: StateFolder) -> dict[str, DoctorCheck]:
    """The channels that voided the newest measurement. A frozen one looks sound between runs."""
    if not folder.database.exists():
        return {}
    with suppress(EnoseError), Store(folder.database) as store:  # storage has its own check
        runs = store.runs.newest(RUNS_SEARCHED)
        last = next((r for r in runs if (r.kind, r.outcome) == ("measure", "complete")), None)
        if last and last.verdict.status == "invalid":
            run = store.runs.recording(last.id).run()
            remedy = "Check the sensor, its heater and its wiring, and measure again."
            return {
                name: DoctorCheck(
                    f"channel {name}", "warning", f"It was {defect} in run {last.id}.", remedy
                )
                for name, defect in defects(run, run.channels).items()
            }
    return {}


def _highest_v(wiring: Channel) -> float:
    divider = wiring.divider
    share = divider.bottom_ohm / (divider.top_ohm + divider.bottom_ohm) if divider else 1
    return wiring.supply_v * share


def climate_driver_fault(config: Config) -> RigError | None:
    if not config.real or config.climate.sensor == "none":
        return None
    if config.climate.driver == "adafruit":
        missing = RigError("adafruit-circuitpython-dht is not installed.", PI_EXTRA)
        return None if find_spec("adafruit_dht") else missing
    try:
        kernel_dht(config.climate.pin)
    except RigError as error:
        return error
    return None


def has_climate(config: Config) -> bool:
    return config.has_climate and not config.replays


def climate(
    config: Config, status: Status, silence: Problem | None, *, sampling: bool
) -> DoctorCheck:
    """A sound DHT fails many reads, so only the `silence` that the unit reports is a fault.

    The status gets its climate with the channels, so only while it is `sampling`.
    """
    reading, stale = air(status.climate), status.climate.stale
    if not has_climate(config) and not (config.plugin and reading):
        return DoctorCheck("climate", "ok", "No sensor is fitted.")
    if error := climate_driver_fault(config):
        return failed("climate", error)
    if not sampling and (stale or not reading):
        remedy = "Mend the faults above, and try again."
        return DoctorCheck("climate", "warning", "Not checked.", remedy)
    if silence:
        return DoctorCheck("climate", "fault", silence.cause, silence.remedy)
    if not reading:
        return DoctorCheck("climate", "warning", "No reading yet.", "Try again in a minute.")
    return DoctorCheck("climate", "ok", f"{reading}{' within the last minute' if stale else ''}.")
