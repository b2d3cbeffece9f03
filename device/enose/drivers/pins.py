"""What the GPIO libraries share: their names, and their failures."""

from typing import Literal

from enose.core.errors import RigError

Library = Literal["gpiod", "RPi.GPIO"]


class PinBusy(RigError):
    def __init__(self, pin: int) -> None:
        super().__init__(
            f"GPIO {pin} is in use by another program or by a kernel driver.",
            "`gpioinfo` names its user. Stop that, or choose another pin.",
        )


def no_permission() -> RigError:
    return RigError(
        "This user has no permission to use the GPIO pins.",
        "Join the gpio group (`sudo usermod -aG gpio $USER`), and log in again.",
    )


def pin_failed(pin: int, reason: object) -> RigError:
    return RigError(f"GPIO {pin} failed: {reason}.", "Restart enose; if it happens again, reboot.")
