"""Configuration files, and the profiles that new ones start from."""

import math
import re
import tomllib
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec.structs import replace

from enose.core.capture.layout import toml_lines, toml_value
from enose.core.errors import EnoseError
from enose.core.unit.config import Config
from enose.core.unit.configcheck import parse_config
from enose.core.unit.folder import StateFolder
from enose.core.unit.sources import SerialTable
from enose.durable import write_durably

OPEN_AIR_WARM_UP_S = 1800
_SERIAL_NOTES = {
    "usb_id": "  # finds this board again under another port name",
    "scan_s": "  # how often it prints each channel",
    "request": "  # the line that enose sends for each scan",
    "all_zero_is_fault": "  # false if every sensor may read 0 in clean air",
}


def profile_text(profile: str) -> str:
    """The commented configuration of `fishmeal`, `paraffin` or `jar`."""
    return files("enose").joinpath("profiles", f"{profile}.toml").read_text(encoding="utf-8")


def profile_config(profile: str) -> Config:
    return parse_config(tomllib.loads(profile_text(profile)))


def read_config(path: Path) -> Config:
    try:
        return parse_config(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise EnoseError(
            f"There is no configuration at {path}.",
            "Write one with `enose init`, or name the unit's folder with --state.",
        ) from None
    except UnicodeDecodeError:
        raise EnoseError(f"{path} is not UTF-8 text.", "Save it as UTF-8, as TOML asks.") from None
    except tomllib.TOMLDecodeError as error:
        raise EnoseError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None
    except EnoseError as error:
        raise EnoseError(f"{path}: {error.cause}", error.remedy) from None


def write_config(folder: StateFolder, text: str) -> None:
    """Only a valid one. It is not readable by others, as a broker's password may go in it."""
    parse_config(tomllib.loads(text))
    write_durably(folder.config, text.encode(), 0o660)


def simulated_text(text: str) -> str:
    return re.sub(r"(?m)^rig = .*", 'rig = "simulated"  # or "hardware", or "replay"', text)


def open_air_text(text: str) -> str:
    """The jar profile, for open air. With no baseline, any drift of the heaters would count."""
    return _with(text, gas_path="open", warm_up_s=OPEN_AIR_WARM_UP_S)


def serial_text(serial: SerialTable) -> str:
    """The jar profile, with this board in place of the BME688 and readings no faster than its."""
    given = msgspec.to_builtins(replace(serial, layout=None))
    keys = {key: value for key, value in given.items() if value is not None}
    channels = [toml_value(channel) for channel in keys.pop("channels")]
    table = [
        "[serial]",
        *(
            f"{key} = {toml_value(value)}{_SERIAL_NOTES.get(key, '')}"
            for key, value in keys.items()
        ),
        "# step is the smallest change that a sensor shows. If it prints raw ADC counts, add",
        "# full_scale = 1023 (or 4095), so that a saturated or unplugged sensor voids the run.",
        "channels = [",
        *(f"  {channel}," for channel in channels),
        "]",
        *(["", "[serial.layout]", *toml_lines(serial.layout)] if serial.layout else []),
    ]
    text = re.sub(r"(?ms)^\[bme688\].*?^\]", lambda _: "\n".join(table), profile_text("jar"))
    if serial.scan_s <= 1.1:
        return text
    interval_s = min(10, math.ceil(serial.scan_s * 10) / 10)
    lengths = {"baseline_s": max(10, 4 * interval_s), "sample_s": max(60, 10 * interval_s)}
    return _with(text, interval_s=interval_s, **{k: round(s, 1) for k, s in lengths.items()})


def _with(text: str, **keys: float | str) -> str:
    for key, value in keys.items():
        text = re.sub(rf"(?m)^{key} = \S+", f"{key} = {toml_value(value)}", text, count=1)
    return text
