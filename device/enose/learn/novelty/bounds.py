"""The strengths and climates that a model was taught."""

import msgspec
import numpy as np

from enose.core.results.card import Range
from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs, channel_strengths, strengths
from enose.learn.data.labels import Ints
from enose.wording import refusals

EMPTY = 0.25
"""Of the weakest grade's usual response."""
CLIMATE_MARGINS = (10, 25)
"""°C and %RH beyond the taught range."""
SAME_CLIMATE = (3, 10)
"""Within this of the taught range, the climate is no excuse for a run that is unlike the others."""


class Bounds(msgspec.Struct, frozen=True, kw_only=True):
    empty_below: float = 0
    strength: Range | None = None
    """None for a feature table, and for runs with no clean air to measure a response from."""
    climate: tuple[Range | None, Range | None] = (None, None)
    usual_air: tuple[float, ...] | None = None
    """Of a model of normal air: how strongly each channel responds on a smelly day."""

    def distance(self, sizes: Floats) -> Floats:
        """Above 1 for a response that is stronger or weaker than any that was taught."""
        if not self.strength:
            return np.zeros(1)
        sizes = strengths(sizes)
        return np.asarray(np.maximum(sizes / self.strength[1], self.strength[0] / (sizes + 1e-30)))

    def capped(self, distance: Floats, sizes: Floats) -> Floats:
        """Air is an odour only as far as some channel responds more than it does to normal air.

        So cleaner air, a leak or a tired pump raises no alarm."""
        if not self.usual_air:
            return distance
        return np.asarray(np.minimum(distance, (sizes / self.usual_air).max(axis=1)))

    def odd_climate(self, climate: Floats, margins: Range = CLIMATE_MARGINS) -> str | None:
        for place, (value, taught) in enumerate(zip(climate, self.climate, strict=True)):
            if taught and max(taught[0] - value, value - taught[1]) > margins[place]:
                return refusals.odd_climate(place, value, taught)
        return None


def empty_below(sizes: Floats, grades: Ints) -> float:
    """A taught blank makes this tiny, so that clean air then gets its grade."""
    kinds = np.unique(grades)
    weakest = min(np.quantile(sizes[grades == k], 0.3 if len(kinds) > 1 else 0.1) for k in kinds)
    return EMPTY * float(weakest)


def bounds_of(
    spec: InputSpec, taught: ModelInputs, grades: Ints, climates: Floats, *, air: bool = False
) -> Bounds:
    """`climates` has a row of °C and %RH for each run, NaN where unknown."""
    known = [column[~np.isnan(column)] for column in climates.T]
    temperature, humidity = ((float(x.min()), float(x.max())) if len(x) else None for x in known)
    bounds = strength_bounds(spec, channel_strengths(taught.signals), grades, air=air)
    return msgspec.structs.replace(bounds, climate=(temperature, humidity))


def strength_bounds(spec: InputSpec, by_channel: Floats, grades: Ints, *, air: bool) -> Bounds:
    if spec.window_s is None or spec.no_baseline:
        return Bounds()
    sizes = strengths(by_channel)
    logs = np.log(sizes + 1e-12)
    scatter = np.mean([logs[grades == grade].std() for grade in np.unique(grades)])
    margin = np.clip(scatter, 0.15, 0.3)
    return Bounds(
        empty_below=empty_below(sizes, grades),
        strength=(float(np.exp(logs.min() - 2 * margin)), float(np.exp(logs.max() + margin))),
        usual_air=tuple((np.quantile(by_channel, 0.95, axis=0) + 1e-12).tolist()) if air else None,
    )
