"""What each reading tells of the unit: its channels, its climate and the hours on its parts."""

import numpy as np
from msgspec.structs import replace

from enose.acquire.rig import Climate
from enose.acquire.sampler import SampledReading, Sampler
from enose.core.errors import RigError
from enose.core.signal.climate import AirPoint
from enose.core.signal.scale import values_at
from enose.core.unit.status import problem_of
from enose.instrument.readings import channel_readings, channels_problem, climate_problem
from enose.instrument.writer import RunWriter
from enose.lab.lab import Lab

AIR_POINTS_APART_S = 300
CLIMATE_GRACE_S = 60


class Monitor:
    """Only the control thread calls it."""

    def __init__(self, lab: Lab, writer: RunWriter, sampler: Sampler) -> None:
        self.climate: Climate | None = None
        """The latest reading's, if it was fresh."""
        self.rig_fault: RigError | None = None
        self._config, self._publisher, self._usage = lab.config, lab.publisher, lab.usage
        self._writer, self._sampler = writer, sampler
        self._counted_s = self._climate_at_s = sampler.clock.now()
        self._air_logged_s = float("-inf")

    def observe(self, reading: SampledReading) -> dict[str, object]:
        """Take a reading, and give the fields of the status that it changes."""
        source, publisher, on = self._sampler.rig.source, self._publisher, self._sampler.outputs_on
        now_s = self._sampler.clock.now()
        self._usage.count(
            now_s - self._counted_s, pump="pump" in on, filtered={"pump", "air_valve"} <= on
        )
        self._counted_s, self.climate = now_s, reading.climate
        if reading.climate or self.rig_fault or not self._config.has_climate or not source.live:
            self._climate_at_s = now_s
        silent = now_s - self._climate_at_s > CLIMATE_GRACE_S
        publisher.report("climate", climate_problem(silent, source.climate_fault()))
        if reading.phase == "baseline":
            self.log_air()
        channels = channel_readings(source, reading.counts)
        if not np.isnan(reading.counts).all():
            self.set_rig_fault(None)
            publisher.report("channels", channels_problem(channels))
        climate = self._writer.upkeep.air_covered
        if newest := source.climate():
            climate = replace(
                climate,
                temperature_c=newest.temperature_c,
                humidity_pct=newest.humidity_pct,
                stale=not reading.climate,
            )
        return {"channels": channels, "climate": climate, "wear": self._usage.wear()}

    def set_rig_fault(self, error: RigError | None) -> None:
        self.rig_fault = error
        self._publisher.report("rig", problem_of("Hardware fault", error))

    def log_air(self) -> None:
        """Keep the level of settled clean air, from which the climate's effect is learnt."""
        sampler, now_s = self._sampler, self._sampler.clock.now()
        if not self.climate or now_s < self._air_logged_s + AIR_POINTS_APART_S:
            return
        measured = sampler.rig.source.live and np.isfinite(self.climate).all()
        if measured and sampler.readiness.seconds_left(sampler.pumped_s) == 0:
            self._air_logged_s = now_s
            levels = values_at(sampler.readiness.level, sampler.rig.source.scales).tolist()
            values = zip(sampler.rig.channels, levels, strict=True)
            ohms = {name: float(f"{value:.6g}") for name, value in values if value > 0}
            self._writer.log_air(AirPoint(self._usage.hours.heater_h, *self.climate[:2], ohms))
