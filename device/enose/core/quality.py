"""Blanks and references: how far a run is from what it should be."""

from collections.abc import Sequence

import msgspec
import numpy as np

from enose.core.checks import require_sound
from enose.core.errors import EnoseError
from enose.core.records import Check
from enose.core.response import curves
from enose.core.run import Floats, Run

STRETCHES = 4
"""A leak lowers the whole curve, but a tired pump mostly slows its start."""
SMALLEST_RATIO = 1e-3


class Reference(msgspec.Struct, frozen=True):
    name: str
    runs: tuple[int, ...]
    channels: tuple[str, ...]
    duration_s: float
    signature: tuple[tuple[float, ...], ...]
    defined_after_run: int
    """Checks up to this run were made against an earlier reference."""


def signature(run: Run, channels: Sequence[str]) -> Floats:
    """The mean log response of each channel in each stretch of the sample phase."""
    response = np.log(np.maximum(curves(run, channels).response() + 1, SMALLEST_RATIO))
    return np.array([part.mean(axis=0) for part in np.array_split(response, STRETCHES)])


def deviation(found: Floats, expected: Floats, channels: Sequence[str]) -> tuple[float, str]:
    """The largest deviation in percent, of any one channel or stretch, and where it is."""
    error = found - expected
    size = np.linalg.norm(expected, axis=0)
    # A channel that hardly responds is held to the array's typical response, not to its own noise.
    by_channel = np.linalg.norm(error, axis=0) / np.maximum(size, np.sqrt(np.mean(size**2)))
    by_stretch = np.linalg.norm(error, axis=1) / np.linalg.norm(expected, axis=1)
    if by_channel.max() > by_stretch.max():
        return 100 * float(by_channel.max()), channels[int(by_channel.argmax())]
    return 100 * float(by_stretch.max()), "the whole array"


def define_reference(
    name: str, runs: dict[int, Run], after_run: int, tolerance_pct: float, blank_pct: float
) -> Reference:
    first = next(iter(runs.values()))
    channels, duration_s = first.channels, curves(first).duration_s
    for run in runs.values():
        require_sound(run, channels)
        if curves(run).duration_s != duration_s:
            raise EnoseError("These runs differ in length.", "Choose reference runs of one method.")
        if check_blank(run, blank_pct).passed:
            raise EnoseError(
                "One of these runs is no different from clean air.",
                "A reference must have a smell. Choose other runs.",
            )
    found = {run_id: signature(run, channels) for run_id, run in runs.items()}
    mean = np.mean(list(found.values()), axis=0)
    off_pct, run_id = max((deviation(one, mean, channels)[0], i) for i, one in found.items())
    if off_pct > tolerance_pct:
        raise EnoseError(
            f"Run {run_id} is {off_pct:.0f} % from the mean of these runs, "
            f"and checks allow {tolerance_pct:g} %.",
            "Leave it out, or use a more stable material.",
        )
    stored = tuple(map(tuple, mean.tolist()))
    return Reference(name, tuple(runs), channels, duration_s, stored, after_run)


def check_reference(run: Run, reference: Reference, limit_pct: float) -> Check:
    try:
        require_sound(run, reference.channels)
        if curves(run).duration_s != reference.duration_s:
            raise EnoseError("The method has changed.", "Define the reference again.")
        found, expected = signature(run, reference.channels), np.array(reference.signature)
    except EnoseError as error:
        off_pct, detail = None, str(error)
    else:
        off_pct, where = deviation(found, expected, reference.channels)
        detail = f"{off_pct:.1f} % from the reference on {where}; the limit is {limit_pct:g} %."
        if off_pct > limit_pct:
            detail += " Check the vial's seal, the tubing, the pump and the reference's age."
    return Check(
        kind="reference",
        reference=reference.name,
        deviation_pct=off_pct,
        limit_pct=limit_pct,
        passed=off_pct is not None and off_pct <= limit_pct,
        detail=detail,
    )


def check_blank(run: Run, limit_pct: float) -> Check:
    try:
        # Clean air may well leave a channel flat, but not all of them.
        flat_is_fine = np.nanstd(curves(run).sample, axis=0).any()
        require_sound(run, run.channels, [(c, "flat") for c in run.channels if flat_is_fine])
        sizes_pct = 100 * np.abs(signature(run, run.channels)).max(axis=0)
    except EnoseError as error:
        off_pct, detail = None, str(error)
    else:
        off_pct, where = float(sizes_pct.max()), run.channels[int(sizes_pct.argmax())]
        detail = f"{where} moved {off_pct:.1f} % in clean air; the limit is {limit_pct:g} %."
        if off_pct > limit_pct:
            detail += " Use a clean vial, and check the tubing and the carbon filter."
    return Check(
        kind="blank",
        reference=None,
        deviation_pct=off_pct,
        limit_pct=limit_pct,
        passed=off_pct is not None and off_pct <= limit_pct,
        detail=detail,
    )
