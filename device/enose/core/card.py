"""A model's card: what it was taught, what it needs of a run, and how good it is."""

import msgspec


class Card(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    channels: tuple[str, ...]
    grades: tuple[str, ...]
    window_s: float | None
    """The seconds of sample phase that the model reads; None for a feature-table model."""
    simulated: bool
    headline: str
    """The validated error in one short sentence."""
