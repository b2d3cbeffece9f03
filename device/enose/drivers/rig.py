"""The real instrument, put together from its configuration."""

from contextlib import ExitStack
from dataclasses import dataclass

from enose.acquire.clocks import SystemClock
from enose.acquire.rig import Clock, Rig, SensorSource, not_fitted
from enose.core.unit.commands import Measure, Output
from enose.core.unit.config import Config, DisplayTable, Pin
from enose.core.unit.configcheck import pins_in_use
from enose.core.unit.devices import Button, Buzzer
from enose.core.unit.folder import StateFolder
from enose.core.unit.gpio import Gpio
from enose.core.unit.status import Prompt
from enose.drivers.adcs import AdcSource, open_dht
from enose.drivers.gpio import open_gpio
from enose.drivers.hd44780 import Hd44780
from enose.drivers.libraries import require
from enose.drivers.oled import Oled
from enose.drivers.safeoff import OffLevel, PinRecord, claim_off, replace_record
from enose.drivers.switches import PinButton, PinBuzzer


def open_display(table: DisplayTable) -> Oled | Hd44780 | None:
    """Nothing is opened until something is shown."""
    if table.model == "none":
        return None
    return Hd44780(table) if table.model == "hd44780" else Oled(table)


def _off_levels(config: Config) -> tuple[OffLevel, ...]:
    wiring: dict[str, Pin | None] = {
        name: getattr(config.pins, name) for name in (*config.outputs, "buzzer")
    }
    return tuple(OffLevel(name, pin.pin, pin.active_low) for name, pin in wiring.items() if pin)


class HardwarePath:
    """A real gas path, with whatever pump and valves it has. Their pins are already claimed."""

    def __init__(self, config: Config, gpio: Gpio | None) -> None:
        self.kind, self.outputs = config.unit.gas_path, config.outputs
        self._gpio = gpio
        self._wiring = {output.name: output for output in _off_levels(config)}
        self._pumping = False
        self._closed = False

    def at_rest(self) -> bool:
        """With no pump there is no telling."""
        return bool(self.outputs) and not self._pumping

    def load(self, job: Measure) -> None:
        """A real sample needs no notice."""

    def ask(self, prompt: Prompt | None) -> None:
        """A real operator sees it in the status."""

    def switch(self, output: Output, on: bool) -> None:
        if self._gpio and (wiring := self._wiring.get(output)):
            self._gpio.write(wiring.pin, on != wiring.off_high)
        elif on:
            raise not_fitted(output)
        if output == "pump":
            self._pumping = on

    def close(self) -> None:
        if self._closed or not self._gpio:
            return
        self._closed = True
        with ExitStack() as steps:  # each is tried whatever fails, last added first
            steps.callback(self._gpio.release)
            for output in reversed(self._wiring.values()):
                steps.callback(self._gpio.write, output.pin, output.off_high)


def _source(config: Config, gpio: Gpio | None, path: HardwarePath, clock: Clock) -> SensorSource:
    if config.bme688:
        require("bme680")
        from enose.drivers.bme68x import Bme68xSource

        return Bme68xSource(config.bme688)
    if config.serial:
        from enose.drivers.serial_source import SerialSource

        return SerialSource(config.serial, clock)
    if config.plugin:
        from enose.drivers.plugin import PluginSource

        return PluginSource(config.plugin, open_dht(config.climate))
    return AdcSource(config, gpio, path.at_rest)


@dataclass(frozen=True)
class Hardware:
    rig: Rig
    button: Button | None
    buzzer: Buzzer | None
    display: Oled | Hd44780 | None

    def close(self) -> None:
        """Switch everything off and let go. Stop the panel first; its last picture stays."""
        try:
            self.rig.close()
        finally:
            if self.display:
                self.display.close()


def open_hardware(config: Config, folder: StateFolder, clock: Clock | None = None) -> Hardware:
    """Claim the pins, if any, with every output off. The caller holds the folder's lock.

    Only the pins can make this fail. Sensors and display are opened when first used.
    """
    pins, gpio, button, buzzer = config.pins, None, None, None
    with ExitStack() as on_failure:
        if config.uses_gpio or folder.pins.exists():  # a pump that it once had goes off too
            gpio = open_gpio(pins.library)
            on_failure.callback(gpio.release)
            record = PinRecord(1, pins.library, _off_levels(config))
            replace_record(folder, record, gpio, used={pin for _, pin in pins_in_use(config)})
            claim_off(gpio, record.outputs)
            button = PinButton(pins.button, gpio) if pins.button else None
            buzzer = PinBuzzer(pins.buzzer, gpio) if pins.buzzer else None
        path = HardwarePath(config, gpio)
        rig = Rig(_source(config, gpio, path, clock or SystemClock()), path)
        on_failure.pop_all()
    return Hardware(rig, button, buzzer, open_display(config.display))
