"""The GPIO library that the configuration names."""

from enose.core.errors import RigError
from enose.core.unit.gpio import Gpio
from enose.drivers.board import outputs_persist
from enose.drivers.gpiod_pins import GpiodPins
from enose.drivers.pins import Library
from enose.drivers.rpigpio_pins import RpiGpioPins


def open_gpio(library: Library) -> Gpio:
    """Find the controller. No pin is touched yet."""
    return GpiodPins() if library == "gpiod" else RpiGpioPins()


def release_fault(library: Library) -> RigError | None:
    """Why an output would stay on when enose is killed, if it would. No pin is touched."""
    effect = "If enose is killed, the pump runs on until `enose safe-off`."
    if library == "RPi.GPIO" and not RpiGpioPins().holds_kernel_lines:
        remedy = 'The original RPi.GPIO cannot release its pins. Set pins.library = "gpiod".'
        return RigError(effect, remedy)
    persist = outputs_persist(GpiodPins().header_label)
    if persist is None:
        return RigError(
            "This kernel does not say whether it releases the pins of a killed program.",
            "Update the system (`sudo apt full-upgrade`), and reboot.",
        )
    remedy = (
        "Add dtparam=strict_gpiod to /boot/firmware/config.txt as the installer does, and reboot."
    )
    return RigError(effect, remedy) if persist else None
