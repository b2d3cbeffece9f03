"""What the cycle records: the setup once, then a row for each reading."""

import numpy as np

from enose.acquire.rig import Climate, Rig
from enose.acquire.sampler import SampledReading, Sampler
from enose.core.signal.recording import Setup
from enose.core.signal.run import Floats
from enose.core.unit.method import PHASES, Method, Phase


def setup_of(rig: Rig, method: Method) -> Setup:
    source = rig.source
    return Setup(
        source.channels,
        tuple(source.circuits) if source.circuits else None,
        method if source.live else None,
        source.simulated,
        source.scales,
        rig.path.kind,
    )


def row(time_s: float, phase: Phase, climate: Climate | None, counts: Floats) -> Floats:
    air = climate[:2] if climate else (np.nan, np.nan)
    return np.concatenate(([time_s, PHASES.index(phase), *air], counts))


class Recorder:
    """Takes a run's readings, one interval apart. Other threads may copy `rows` at any time."""

    def __init__(self, sampler: Sampler, rows: list[Floats]) -> None:
        self.levels: list[Floats] = []
        """One for each row."""
        self.recovery_label: Phase = "recovery"
        self._sampler, self._rows = sampler, rows
        self._start_s = sampler.next_tick_s()

    def take(self, phase: Phase, seconds_left: float | None, label: Phase | None = None) -> None:
        """The status shows `phase`; the row has `label` instead, if one is given."""
        deadline_s = self._start_s + len(self._rows) * self._sampler.method.interval_s
        self.add(self._sampler.read(deadline_s, phase, seconds_left), label or phase)

    def add(self, reading: SampledReading, phase: Phase) -> None:
        time_s = round(self._sampler.tick_s - self._start_s, 6)
        label = self.recovery_label if phase == "recovery" else phase
        self._rows.append(row(time_s, label, reading.climate, reading.counts))
        self.levels.append(reading.level)

    def count(self, phase: Phase) -> int:
        return sum(int(one[1]) == PHASES.index(phase) for one in self._rows)

    def relabel(self, first: int, phase: Phase) -> None:
        """Give this phase to the rows from `first` on."""
        table = np.array(self._rows[first:])
        table[:, 1] = PHASES.index(phase)
        self._rows[first:] = list(table)

    def start_at(self, first: int) -> None:
        """Drop the rows before `first`, and count the time from it."""
        table = np.array(self._rows[first:])
        self._start_s += float(table[0, 0])
        table[:, 0] = np.round(table[:, 0] - table[0, 0], 6)
        self._rows[:] = list(table)
        del self.levels[:first]
