"""The block of config.txt that a unit's configuration calls for."""

import re
from typing import Any

from .system import InstallError

BEGIN = "# enose begin: the installer rewrites this block"
END = "# enose end"
OUTPUTS = ("pump", "air_valve", "sample_valve", "reference_valve", "buzzer")
ADC_BUSES = {"ads1115": ("I2C", 1), "mcp3008": ("SPI", 0), "mcp3208": ("SPI", 0)}
"""Each chip's default. The installer runs before enose can be imported, so it cannot ask."""

Document = dict[str, Any]
"""A decoded enose.toml, not yet checked. Only its integers may reach config.txt."""


def boot_lines(config: Document) -> list[str]:
    """Empty for a unit that uses nothing on the Pi's header."""
    pins = config.get("pins", {})
    # Without strict_gpiod a line keeps its level when its owner is killed.
    lines = ["dtparam=strict_gpiod"] if any(map(pins.get, OUTPUTS)) else []
    buses = used_buses(config)
    if ("I2C", 1) in buses:
        lines.append("dtparam=i2c_arm=on")
    if ("SPI", 0) in buses:
        lines.append("dtparam=spi=on")
    climate = config.get("climate", {})
    if climate.get("sensor", "none") != "none" and climate.get("driver", "kernel") == "kernel":
        # The one overlay serves the DHT22 too.
        lines.append(f"dtoverlay=dht11,gpiopin={climate.get('pin', 4):d}")
    for name in OUTPUTS:
        if pin := pins.get(name):
            # The pull holds the same level whenever the line is released.
            level, off = ("high", "dh,pu") if pin.get("active_low") else ("low", "dl,pd")
            lines += [f"# {name} is off when {level}", f"gpio={pin['pin']:d}=op,{off}"]
    return lines


def used_buses(config: Document) -> set[tuple[str, int]]:
    buses = set()
    if config.get("bme688") is not None:
        buses.add(("I2C", config["bme688"].get("bus", 1)))
    for adc in config.get("adcs", []):
        if adc["chip"] in ADC_BUSES:
            kind, default = ADC_BUSES[adc["chip"]]
            buses.add((kind, adc.get("bus", default)))
    display = config.get("display", {})
    if display.get("model", "none") != "none":
        buses.add(("I2C", display.get("bus", 1)))
    return buses


def with_block(data: bytes, lines: list[str]) -> bytes:
    """config.txt with our block holding `lines`, or removed if there are none."""
    text = data.decode("latin-1")  # gives every other byte back as it was
    newline = "\r\n" if "\r" in text else "\n"
    found = re.search(rf"^{BEGIN}\s*$.*?^{END}[ \t\r]*(\n|\Z)", text, re.MULTILINE | re.DOTALL)
    if (text.count(BEGIN), text.count(END)) != ((1, 1) if found else (0, 0)):
        raise InstallError(
            "The enose block in config.txt has lost its first or last line, or is there twice.\n"
            "Delete what is left of it, and run this again."
        )
    before, after = (text[: found.start()], text[found.end() :]) if found else (text, "")
    if not lines:
        return (before + after).encode("latin-1")
    if before and not before.endswith("\n"):
        before += newline
    # A dtparam goes to the overlay above it until an empty dtoverlay ends that one's scope.
    # With no overlay above, the same line would stop a HAT's own overlay from loading.
    scope = ["dtoverlay="] if re.search(r"^\s*dtoverlay=", before, re.MULTILINE) else []
    block = newline.join([BEGIN, "[all]", *scope, *lines, END, ""])
    return (before + block + after).encode("latin-1")
