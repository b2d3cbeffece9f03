"""Live readings as the status shows them."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from enose.acquire.rig import SensorSource
from enose.core.errors import RigError
from enose.core.signal.circuit import range_used, to_ohms
from enose.core.signal.defects import Defect, defect_words
from enose.core.signal.run import Floats
from enose.core.signal.scale import Scale
from enose.core.unit.status import ChannelReading, Problem


def channel_readings(source: SensorSource, counts: Floats) -> tuple[ChannelReading, ...]:
    circuits = source.circuits
    values = to_ohms(counts, circuits) if circuits else counts
    used = range_used(counts, circuits) if circuits else np.full(len(counts), np.nan)
    columns = (source.channels, source.scales, values.tolist(), counts.tolist(), used.tolist())
    return tuple(_reading(*channel) for channel in zip(*columns, strict=True))


def _reading(name: str, scale: Scale, value: float, counts: float, used: float) -> ChannelReading:
    if isnan(value):
        return ChannelReading(name, None, condition="missing", unit=scale.unit)
    if isnan(used):
        return ChannelReading(name, value, condition=scale.condition(value), unit=scale.unit)
    return ChannelReading(name, value, counts, used, scale.condition(value), scale.unit)


def channels_problem(channels: Sequence[ChannelReading]) -> Problem | None:
    bad: dict[str, Defect] = {
        c.name: c.condition for c in channels if c.condition in ("open", "saturated")
    }
    return Problem("Check sensor", *defect_words(bad), "warning") if bad else None


def climate_problem(silent: bool, fault: RigError | None = None) -> Problem | None:
    if not silent:
        return None
    fault = fault or RigError("The climate sensor gives no readings.", "Check its wiring.")
    cause = f"{fault.cause} Runs cannot be corrected for temperature and humidity."
    return Problem("No climate", cause, fault.remedy, "warning")
