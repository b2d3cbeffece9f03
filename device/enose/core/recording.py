"""A run as the instrument took it: raw counts, with all that is needed to convert them."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from enose.core.circuit import Circuit, rails, to_ohms
from enose.core.method import PHASES, Method, Phase
from enose.core.rig import Climate, Rig
from enose.core.run import Floats, Run

LEADING_COLUMNS = 4


class Setup(msgspec.Struct, frozen=True):
    channels: tuple[str, ...]
    circuits: tuple[Circuit, ...] | None
    """None for a replayed run, whose values are finished already."""
    method: Method | None
    """None for a replayed run."""
    simulated: bool


def setup_of(rig: Rig, method: Method) -> Setup:
    if rig.circuits is None:
        return Setup(rig.channels, None, None, rig.simulated)
    return Setup(rig.channels, tuple(rig.circuits), method, rig.simulated)


def row(time_s: float, phase: Phase, climate: Climate | None, counts: Floats) -> Floats:
    air = climate[:2] if climate else (np.nan, np.nan)
    return np.concatenate(([time_s, PHASES.index(phase), *air], counts))


@dataclass(frozen=True, eq=False)
class Recording:
    setup: Setup
    table: Floats
    """A `row` for each reading: time, phase number, temperature, humidity, then the counts."""

    @classmethod
    def of(cls, setup: Setup, rows: Sequence[Floats] | Floats) -> "Recording":
        return cls(setup, np.array(rows).reshape(-1, LEADING_COLUMNS + len(setup.channels)))

    def run(self) -> Run:
        circuits = self.setup.circuits
        counts = self.table[:, LEADING_COLUMNS:]
        return Run(
            time_s=self.table[:, 0],
            phase=np.array(PHASES)[self.table[:, 1].astype(int)],
            channels=self.setup.channels,
            values=to_ohms(counts, circuits) if circuits else counts,
            temperature_c=self.table[:, 2],
            humidity_pct=self.table[:, 3],
            simulated=self.setup.simulated,
            method=self.setup.method,
            rails=rails(circuits) if circuits else None,
        )
