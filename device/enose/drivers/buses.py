"""I2C and SPI devices, opened on first use and again after a failure."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from enose.core.errors import RigError
from enose.core.unit.chips.chip import BusKind
from enose.drivers.libraries import require

if TYPE_CHECKING:
    from smbus2 import SMBus


class _Closable(Protocol):
    def close(self) -> None: ...


Handle = TypeVar("Handle", bound=_Closable)


class BusDevice(Generic[Handle]):
    """The way to one chip. An `OSError` closes it, and comes out as advice."""

    def __init__(self, connect: Callable[[], Handle], explain: Callable[[OSError], RigError]):
        self._connect = connect
        self._explain = explain
        self._handle: Handle | None = None

    @property
    def is_open(self) -> bool:
        return self._handle is not None

    @contextmanager
    def opened(self) -> Iterator[Handle]:
        try:
            if self._handle is None:
                self._handle = self._connect()
            yield self._handle
        except OSError as error:
            self.close()
            raise self._explain(error) from None

    def close(self) -> None:
        handle, self._handle = self._handle, None
        if handle is not None:
            with suppress(OSError):
                handle.close()


def i2c_path(bus: int) -> str:
    return f"/dev/i2c-{bus}"


def spi_path(bus: int, device: int) -> str:
    return f"/dev/spidev{bus}.{device}"


def bus_missing(kind: BusKind, path: str) -> RigError:
    return RigError(
        f"{path} does not exist: that {kind.upper()} bus is switched off.",
        f"Run `sudo raspi-config nonint do_{kind} 0` and reboot, or correct the bus number.",
    )


def bus_denied(kind: BusKind, path: str) -> RigError:
    return RigError(
        f"This user has no permission to use {path}.",
        f"Join the {kind} group (`sudo usermod -aG {kind} $USER`), and log in again.",
    )


def _unopened(kind: BusKind, path: str, error: OSError) -> RigError | None:
    if isinstance(error, FileNotFoundError):
        return bus_missing(kind, path)
    return bus_denied(kind, path) if isinstance(error, PermissionError) else None


def i2c_link(name: str, bus: int, address: int) -> "BusDevice[SMBus]":
    where = f"{address:#x} on I2C bus {bus}"

    def explain(error: OSError) -> RigError:
        if error.errno == errno.EBUSY:
            return RigError(
                f"{name} cannot be reached: a kernel driver owns {where}.",
                "Remove its dtoverlay line from /boot/firmware/config.txt, and reboot.",
            )
        return _unopened("i2c", i2c_path(bus), error) or RigError(
            f"{name} is not answering at {where} ({error.strerror}).",
            f"Check its power, SDA and SCL. `i2cdetect -y {bus}` lists the addresses that answer.",
        )

    return BusDevice(lambda: require("smbus2").SMBus(bus), explain)


def spi_link(name: str, bus: int, device: int, set_up: Callable[[Any], None]) -> BusDevice[Any]:
    path = spi_path(bus, device)

    def connect() -> Any:
        spi = require("spidev").SpiDev()
        spi.open(bus, device)
        set_up(spi)
        return spi

    def explain(error: OSError) -> RigError:
        return _unopened("spi", path, error) or RigError(
            f"{name} cannot be read through {path} ({error.strerror}).",
            "Check that no dtoverlay in /boot/firmware/config.txt takes the SPI pins, and reboot.",
        )

    return BusDevice(connect, explain)
