"""Sensors on ADC chips, with a DHT for the climate."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from enose.acquire.rig import Climate, SensorSource
from enose.core.errors import RigError
from enose.core.signal.circuit import circuits_of
from enose.core.signal.run import Floats
from enose.core.signal.scale import scales_of
from enose.core.unit.chips.chip import Chip
from enose.core.unit.config import ClimateTable, Config
from enose.core.unit.gpio import Gpio
from enose.drivers import sampling
from enose.drivers.buses import i2c_link, spi_link
from enose.drivers.dht import ClimateWatch, KernelDht
from enose.drivers.dht_adafruit import AdafruitDht

Scan = Callable[[Sequence[int]], list[int]]


def _connected(chip: Chip, gpio: Gpio | None, closing: ExitStack) -> Scan:
    if not chip.place:
        chip.set_up(gpio)  # the pins are the rig's to release
        return partial(chip.scan, gpio)
    name, (kind, bus, at) = f"ADC {chip.name}", chip.place
    assert at is not None
    link = i2c_link(name, bus, at) if kind == "i2c" else spi_link(name, bus, at, chip.set_up)
    closing.callback(link.close)

    def scan(inputs: Sequence[int]) -> list[int]:
        with link.opened() as opened:
            return chip.scan(opened, inputs)

    return scan


def open_dht(table: ClimateTable) -> ClimateWatch | None:
    if table.sensor == "none":
        return None
    kernel = table.driver == "kernel"
    sensor = KernelDht(table.pin) if kernel else AdafruitDht(table.sensor, table.pin)
    return ClimateWatch(sensor, table.pin)


class AdcSource(SensorSource):
    """The chips are opened when first read."""

    def __init__(self, config: Config, gpio: Gpio | None, at_rest: Callable[[], bool]) -> None:
        """While the unit is `at_rest` nothing is being recorded, and one scan will do."""
        self.channels = config.channel_names
        self.circuits = circuits_of(config)
        self.scales = scales_of(self.circuits)
        self._config, self._at_rest = config, at_rest
        self._adcs: list[tuple[Scan, list[int], list[int]]] = []
        self._closing = ExitStack()
        for chip in config.adcs:
            wired = {i: c.input for i, c in enumerate(config.channels) if c.adc == chip.name}
            if wired:
                scan = _connected(chip, gpio, self._closing)
                self._adcs.append((scan, list(wired), list(wired.values())))
        self._climate = open_dht(config.climate)
        if self._climate:
            self._closing.callback(self._climate.close)

    def read(self) -> Floats:
        if self._at_rest():
            return self._scan()
        window_s = sampling.window_s(self._config.method.interval_s)
        return sampling.mean_over_mains(self._scan, self._config.unit.mains_hz, window_s)

    def _scan(self) -> Floats:
        counts = np.empty(len(self.channels))
        for scan, columns, inputs in self._adcs:
            counts[columns] = scan(inputs)
        return counts

    def climate(self) -> Climate | None:
        return self._climate.newest() if self._climate else None

    def climate_fault(self) -> RigError | None:
        return self._climate.fault() if self._climate else None

    def close(self) -> None:
        self._closing.close()
