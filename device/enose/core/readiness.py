"""When the sensors are warm, and when the chamber is clean and settled.

Both follow levels: the natural logarithm of each channel's resistance, so that a small
difference is a fraction. A channel at a rail is NaN and has no say: it spoils the run it is in,
which names it, instead of holding the instrument up.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from enose.core.method import Method
from enose.core.run import Floats

STABLE_READINGS = 10
SLOWEST_DECAY_S = 20
"""For estimates of time left only: about the recovery time constant of a TGS2600."""
DISTRUST_S = 3600
"""How long a chamber that failed to recover is held to its old baseline."""

WARM_DRIFT_PER_S = 0.005 / 60
WARM_WINDOW_S = 120
WARM_MATCH = 0.05


def drift_per_s(levels: Sequence[Floats], interval_s: float) -> Floats:
    """The size of each channel's slope, less what noise could explain (two standard errors)."""
    window = np.array(levels)
    window -= window.mean(axis=0)
    time_s = (np.arange(len(window)) - (len(window) - 1) / 2) * interval_s
    slope = time_s @ window / (time_s @ time_s)
    # Noise from successive differences, so that a curved trend does not pass for noise.
    noise = np.diff(window, axis=0).std(axis=0) / np.sqrt(2)
    return np.asarray(np.nan_to_num(np.abs(slope) - 2 * noise / np.sqrt(time_s @ time_s)))


class Readiness:
    """Fed under clean air flow: is the baseline stable, and back where it was?"""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._levels: deque[Floats] = deque(maxlen=STABLE_READINGS)
        self._clean: Floats | None = None
        self._direction: Floats | float = 0
        self._exposed_at_s = 0.0
        self._held_for_s = 0.0

    @property
    def level(self) -> Floats:
        return np.asarray(np.mean(list(self._levels)[-3:], axis=0))

    def add(self, level: Floats) -> None:
        self._levels.append(level)

    def exposed(self, level: Floats, now_s: float) -> None:
        """Take a reading under sample gas: the level before it is the one to return to."""
        if self._levels:
            self._clean = self.level
            self._levels.clear()
        if self._clean is not None and not np.isnan(level).all():
            self._direction = np.sign(level - self._clean)
        self._exposed_at_s = now_s
        self._held_for_s = self._method.clean_max_s

    def flow_started(self, now_s: float) -> None:
        """Climate moves the baseline too, so an old level to return to lapses."""
        self._levels.clear()
        if now_s > self._exposed_at_s + self._held_for_s:
            self._clean = None

    def gave_up(self) -> None:
        self._held_for_s = self._method.clean_max_s + DISTRUST_S

    def recovered(self) -> None:
        self._clean = None

    def excess(self) -> Floats | None:
        """How many times over its limits each channel is; None while there are too few readings."""
        if len(self._levels) < STABLE_READINGS:
            return None
        method = self._method
        excess = drift_per_s(self._levels, method.interval_s) * 100 / method.stable_pct_per_s
        if self._clean is not None:
            left = (self.level - self._clean) * self._direction
            excess = np.fmax(excess, left * 100 / method.recovered_pct)
        return excess

    def seconds_left(self, pumped_s: float) -> float:
        """0 when ready, else an estimate."""
        method, excess = self._method, self.excess()
        if excess is None:
            left_s = (STABLE_READINGS - len(self._levels)) * method.interval_s
            if self._clean is not None:
                left_s += 3 * SLOWEST_DECAY_S
        else:
            left_s = SLOWEST_DECAY_S * float(np.log(max(1, excess.max())))
        return max(left_s, method.settle_s - pumped_s)


class WarmUp:
    """Fed in still air after a start, until the heaters have brought the baseline to rest."""

    def __init__(self, method: Method, warm_level: Floats | None) -> None:
        self._method = method
        self._warm_level = warm_level
        """The level at which this unit last became warm."""
        self._levels: deque[Floats] = deque(maxlen=round(WARM_WINDOW_S / method.interval_s))

    def seconds_left(self, level: Floats, heated_s: float) -> float:
        """Take a reading. 0 when warm, else an estimate."""
        method, levels = self._method, self._levels
        levels.append(level)
        left_s = max(0, method.warm_up_s - heated_s)
        if len(levels) < STABLE_READINGS:
            return max(left_s, (STABLE_READINGS - len(levels)) * method.interval_s)
        excess = float(drift_per_s(levels, method.interval_s).max()) / WARM_DRIFT_PER_S
        if excess > 1:
            return max(left_s, min(heated_s, 2 * method.warm_up_s) / 4 * float(np.log(excess)), 10)
        if self._warm_level is not None and len(levels) * method.interval_s >= WARM_WINDOW_S / 2:
            # After a brief power cut the sensors are soon back where they were.
            distance = np.abs(level - self._warm_level)
            if np.fmax.reduce(distance) < WARM_MATCH:
                return 0
        return left_s
