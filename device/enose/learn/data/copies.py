"""Runs that are one recording saved twice, perhaps trimmed or with fewer digits."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from enose.core.signal.response import columns_of, values_of
from enose.core.signal.run import Floats, Run

DIGITS = 5e-6
"""The share by which a value may differ from its copy with six significant digits."""
MIN_CHANGES = 20
"""Parts of runs that agree in fewer changes of value may do so by chance."""
_TRIED = 100
_KERNEL = (1, 2, 3)


def originals_of(runs: Sequence[Run], channels: Sequence[str]) -> list[int]:
    """For each run, the place of the longest, or else first, that has its readings of the gas."""
    samples = [
        np.nan_to_num(values_of(run, run.phase == "sample", columns_of(run, channels)))
        for run in runs
    ]
    # Each run is looked for in the others by one number, made of three readings of its middle.
    weights = np.sqrt(np.arange(2, len(channels) + 2))
    keys = [np.convolve(np.abs(sample) @ weights, _KERNEL, "valid") for sample in samples]
    middles = np.array([key[len(key) // 2] for key in keys])
    order = np.argsort(middles, kind="stable")
    firsts = list(range(len(runs)))
    # A run that has fewer decimals than others may be one of them, rounded. That takes a second
    # search, which is wider and so may use up its tries on runs that are merely alike.
    steps = np.array([_last_decimal(sample) for sample in samples])
    rounded = [(place, steps[place] / 2) for place in np.flatnonzero(steps > steps.min()).tolist()]
    for place, rounding in [*((place, 0) for place in range(len(runs))), *rounded]:
        key = keys[place]
        slack = DIGITS * key + sum(_KERNEL) * weights.sum() * rounding
        starts, ends = (np.searchsorted(middles[order], key + d) for d in (-slack, slack))
        rows = sorted(np.flatnonzero(starts < ends).tolist(), key=lambda r: abs(r - len(key) // 2))
        pairs = ((row, int(other)) for row in rows for other in order[starts[row] : ends[row]])
        for row, other in islice(pairs, _TRIED):
            shift = row - len(keys[other]) // 2
            if firsts[other] != firsts[place] and _agree(
                samples[place], samples[other], shift, rounding
            ):
                kept, copy = sorted(
                    (firsts[place], firsts[other]), key=lambda p: (-len(keys[p]), p)
                )
                firsts = [kept if first == copy else first for first in firsts]
    return firsts


def _last_decimal(values: Floats) -> float:
    """Such as 0.001 for values with three decimals, or 0 if they have over six."""
    return next((10.0**-n for n in range(7) if (values.round(n) == values).all()), 0)


def _agree(one: Floats, other: Floats, shift: int, rounding: float) -> bool:
    """Whether they are equal where they overlap, with the other's start at row `shift` of one."""
    a, b = one[max(0, shift) : shift + len(other)], other[max(0, -shift) : len(one) - shift]
    if not (np.abs(a - b) <= DIGITS * np.abs(a) + rounding).all():
        return False
    needed = 1 if a.shape == one.shape == other.shape else MIN_CHANGES
    return bool(np.count_nonzero(np.diff(a, axis=0)) >= needed)
