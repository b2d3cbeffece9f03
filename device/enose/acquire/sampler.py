"""The rig on the clock: gas flow in a safe order, and readings on absolute deadlines."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from enose.acquire.readiness import Readiness
from enose.acquire.rig import Climate, Clock, Rig
from enose.core.errors import RigError
from enose.core.signal.circuit import to_ohms
from enose.core.signal.run import Floats
from enose.core.signal.scale import levels
from enose.core.unit.commands import VALVES, Output, Valve
from enose.core.unit.method import Method, Phase
from enose.core.unit.status import Prompt

CLIMATE_FRESH_S = 10
MAX_GAP_READINGS = 3
LONGEST_SLEEP_S = 2
"""`check` feeds the watchdog, so it is called this often even between slow readings."""


class SampledReading(NamedTuple):
    counts: Floats
    """All NaN for a gap."""
    level: Floats
    """See `levels`."""
    climate: Climate | None
    """None when missing or stale."""
    phase: Phase | None
    """None outside a cycle."""
    seconds_left: float | None
    """Until the sample phase ends, or else until the chamber is clean."""


class Sampler:
    def __init__(
        self,
        rig: Rig,
        clock: Clock,
        method: Method,
        check: Callable[[], None] = lambda: None,
        observe: Callable[[SampledReading], None] = lambda _: None,
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` may raise to end whatever is going on. `observe` sees every reading, and
        `changed` is called when the outputs or the prompt have changed.
        """
        self.rig, self.clock, self.method = rig, clock, method
        self.readiness = Readiness(method)
        self.outputs_on: set[Output] = set()
        self.tick_s = clock.now()
        """When the latest reading was due."""
        self.prompt: Prompt | None = None
        self.cooled = False
        """The heaters may have lost power. No run is taken until this is cleared."""
        self._check, self._observe, self._changed = check, observe, changed
        self._pump_since_s = 0.0 if rig.path.kind == "pumped" else -math.inf
        self._sample_on = False
        """By hand: from when it is asked for."""
        self._heated_s = 0.0
        self._followed_s = clock.now()
        self._gap = 0

    def use(self, method: Method) -> None:
        """Go on by another product's method."""
        self.method = method
        self.readiness.use(method)

    @property
    def pumped_s(self) -> float:
        return self.tick_s - self._pump_since_s

    def flow(self, valve: Valve) -> None:
        """Draw through one valve. It opens first, so the pump never pulls on a closed line.

        With no pump, only take note of whether the sensors are meant to be in clean air.
        """
        if self.rig.path.kind != "pumped":
            self._sample_on = self.rig.path.kind == "hand" and valve != "air_valve"
            self._forget_old_air()
            self.readiness.lapse(self.clock.now())
            return
        self.switch(valve, True)
        for other in VALVES:
            if other != valve:
                self.switch(other, False)
        if "pump" not in self.outputs_on:
            self.switch("pump", True)
            self._pump_since_s = self.clock.now()
            self.readiness.flow_started(self._pump_since_s)

    def switch(self, output: Output, on: bool) -> None:
        if on != (output in self.outputs_on):
            self.rig.path.switch(output, on)
            self.outputs_on ^= {output}
            self._changed()

    def ask(self, prompt: Prompt | None) -> None:
        if prompt != self.prompt:
            self.prompt = prompt
            self.rig.path.ask(prompt)
            self._changed()

    def all_off(self) -> None:
        """The pump first. Every output is tried, whatever we believe of it and whichever fails.

        A sample given by hand is asked back, or else it would be the next run's baseline.
        """
        left_on, self._sample_on = self._sample_on or self.prompt, False
        with ExitStack() as last_first:
            last_first.callback(self._changed)
            last_first.callback(self.ask, "take_off" if left_on else None)
            last_first.callback(self.outputs_on.clear)
            for valve in VALVES:
                last_first.callback(self.rig.path.switch, valve, False)
            last_first.callback(self.rig.path.switch, "pump", False)

    def next_tick_s(self) -> float:
        """One interval on; after a pause, now, so that no burst of readings catches up."""
        return max(self.tick_s + self.method.interval_s, self.clock.now())

    def read(
        self, deadline_s: float, phase: Phase | None = None, seconds_left: float | None = None
    ) -> SampledReading:
        """A failed or late reading is a gap; too many in a row are a `RigError`.

        That gap is observed too, or else the last good values would stay on show.
        """
        self._check()
        while (now_s := self.clock.now()) < deadline_s:
            self.clock.sleep_until(min(deadline_s, now_s + LONGEST_SLEEP_S))
            self._check()
        self.tick_s = deadline_s
        try:
            if now_s - deadline_s >= self.method.interval_s:
                raise RigError("Sampling fell behind.", "Look for another program using the Pi.")
            counts = self.rig.source.read()
            self._gap = 0
        except RigError:
            self._gap += 1
            counts = np.full(len(self.rig.channels), np.nan)
            if self._gap > MAX_GAP_READINGS or self._lost_power():
                self._observe(SampledReading(counts, counts, self._climate(), None, None))
                raise
        if self._lost_power() and phase:
            raise RigError("The sensors lost power.", "Check their cable, and let them warm up.")
        reading = SampledReading(counts, self._level(counts), self._climate(), phase, seconds_left)
        if by_hand := self.rig.path.kind == "hand":
            self._forget_old_air()
        if "pump" in self.outputs_on or by_hand:
            if self._sample_on or (self.outputs_on and "air_valve" not in self.outputs_on):
                self.readiness.exposed(reading.level, deadline_s)
            elif not self._gap:
                self.readiness.add(reading.level)
        if not self._gap:
            self._followed_s = deadline_s
        self._observe(reading)
        return reading

    def _climate(self) -> Climate | None:
        climate = self.rig.source.climate()
        return climate if climate and climate.age_s <= CLIMATE_FRESH_S else None

    def _forget_old_air(self) -> None:
        """Readings from before a break say nothing of whether the room's air is steady now."""
        now_s = self.clock.now()
        if now_s > self._followed_s + (MAX_GAP_READINGS + 2) * self.method.interval_s:
            self.readiness.flow_started(now_s)

    def _lost_power(self) -> bool:
        was_s, self._heated_s = self._heated_s, self.rig.source.heated_s()
        self.cooled |= self._heated_s < was_s
        return self.cooled

    def _level(self, counts: Floats) -> Floats:
        source = self.rig.source
        return levels(
            to_ohms(counts, source.circuits) if source.circuits else counts, source.scales
        )
