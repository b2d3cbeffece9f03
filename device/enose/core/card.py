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


class Section(msgspec.Struct, frozen=True):
    """Plain text under a title: sentences, then a table whose first row is its header."""

    title: str
    lines: tuple[str, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()


def card_sections(card: Card) -> list[Section]:
    """The card in words, for the terminal and the page alike."""
    return [Section("Result", (card.headline,))]


def card_text(card: Card) -> str:
    return "\n\n".join("\n".join([s.title, *s.lines]) for s in card_sections(card))
