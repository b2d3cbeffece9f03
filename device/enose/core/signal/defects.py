"""Channels that are open, saturated, clipped or flat."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from enose.core.signal.response import FaultyRun, columns_of, values_of
from enose.core.signal.run import Floats, Run
from enose.core.text import sensor_names

Defect = Literal["open", "saturated", "clipped", "flat"]

FULL_SCALES = frozenset(2**bits - 1 for bits in range(10, 25))
"""The highest counts of converters."""
AT_FULL_SCALE, ON_A_PLATEAU = 4, 8
"""The readings at one value that show clipping."""
ROUNDING_STEPS, HIDDEN_SHARE = 3, 0.05

_WORDS: dict[Defect, tuple[str, str]] = {
    "open": ("{gives} no signal", "Check that the sensor is plugged in and powered."),
    "saturated": (
        "{is} saturated: the reading is at the end of its range",
        "Look for a short, or use less sample or a smaller load resistor.",
    ),
    "clipped": (
        "{is} saturated: the reading is cut off at one value",
        "Use less sample, or lower the sensor's gain.",
    ),
    "flat": (
        "{is} flat: the reading never changes",
        "Check the sensor, its heater and its wiring.",
    ),
}


def defects(run: Run, channels: Sequence[str]) -> dict[str, Defect]:
    """What is wrong with each channel that has something wrong, in baseline or sample."""
    columns = columns_of(run, channels)
    # Column by column, a long run's extremes are found ten times faster.
    sample = np.asfortranarray(values_of(run, run.phase == "sample", columns))
    tests: list[tuple[Defect, np.ndarray]] = []
    if len(sample) > AT_FULL_SCALE and run.rails is None:
        tests.append(("clipped", _clipped(sample)))
    if len(sample):
        highest = np.fmax.reduce(sample)
        flat = highest == np.fmin.reduce(sample)
        # A sound channel need not change if it is coarse, or in the open.
        coarse = run.steps is not None and 100 * run.steps[columns] > np.abs(highest)
        tests.append(("flat", flat & (flat.all() | ~np.logical_or(coarse, run.no_baseline))))
    if run.rails is not None:
        values = values_of(run, (run.phase == "baseline") | (run.phase == "sample"), columns)
        saturated, opened = run.rails[:, columns]
        way = np.where(opened < saturated, -1, 1)
        tests.append(("saturated", (way * values <= way * saturated).any(axis=0)))
        tests.append(("open", (way * values >= way * opened).any(axis=0)))
    return {channels[i]: defect for defect, found in tests for i in found.nonzero()[0].tolist()}


def _clipped(sample: Floats) -> np.ndarray:
    """A file does not say where its converter's range ends. It shows as a channel that stays at a
    full-scale count, or that stops dead at its extreme. A sound one slows down before it rests."""
    found = np.zeros(sample.shape[1], bool)
    for extremes in np.fmax.reduce(sample), np.fmin.reduce(sample):
        counts = (sample == extremes).sum(axis=0)
        for i in (counts >= AT_FULL_SCALE).nonzero()[0].tolist():
            column, extreme = sample[:, i], extremes[i]
            if extreme == column[0]:
                continue  # it has yet to respond
            at_full_scale = extreme in FULL_SCALES and extreme > column[0]
            found[i] |= at_full_scale or _stops(column, extreme)
    return found


def _stops(column: Floats, extreme: float) -> bool:
    """Whether the channel rests at its extreme straight after heading for it fast.

    The step on to the extreme may be cut short, so the two before it give the pace. It is fast if
    rounding cannot explain it, and if keeping it up would have added to the response.
    """
    to_go = np.abs(column[~np.isnan(column)] - extreme)
    if len(to_go) < ON_A_PLATEAU + 3:
        return False
    stretches = sliding_window_view(to_go, ON_A_PLATEAU + 3)
    approaches = stretches[~stretches[:, 3:].any(axis=1), :3]
    rounding = ROUNDING_STEPS * np.diff(np.unique(to_go)).min()
    fast = max(rounding, HIDDEN_SHARE * to_go.max() / np.sum(to_go == 0))
    return bool((np.diff(approaches) < -fast).all(axis=1).any())


def require_sound(
    run: Run, channels: Sequence[str], usual: Collection[tuple[str, Defect]] = ()
) -> None:
    """Raise `FaultyRun` for any defect but the `usual` ones, naming the channels.

    It is never usual for every channel to be flat.
    """
    found = defects(run, channels)
    dead = list(found.values()).count("flat") == len(channels)
    if faulty := {name: d for name, d in found.items() if dead or (name, d) not in usual}:
        raise FaultyRun(*defect_words(faulty))


def defect_words(found: Mapping[str, Defect]) -> tuple[str, str]:
    """The cause, as in "Sensor TGS813 gives no signal.", and the remedy for the first defect."""
    kinds, causes = list(dict.fromkeys(found.values())), []
    for kind in kinds:
        names = [name for name, defect in found.items() if defect == kind]
        noun, be, give = ("Sensors", "are", "give") if names[1:] else ("Sensor", "is", "gives")
        said = _WORDS[kind][0].format_map({"is": be, "gives": give})
        causes.append(f"{noun} {sensor_names(', '.join(names))} {said}.")
    return " ".join(causes), _WORDS[kinds[0]][1]
