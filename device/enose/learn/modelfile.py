"""The model file: data only."""

from pathlib import Path

import msgspec
import numpy as np

from enose.core.card import Card
from enose.core.errors import EnoseError
from enose.learn.model import Model

Stored = tuple[Card, list[list[float]], list[list[float]]]


def model_bytes(model: Model) -> bytes:
    return msgspec.json.encode((model.card, model.rows.tolist(), model.targets.tolist()))


def load_model(data: bytes, *, cache: Path | None = None, trust: bool = False) -> Model:
    try:
        card, rows, targets = msgspec.json.decode(data, type=Stored)
    except msgspec.DecodeError:
        raise EnoseError("This is not a whole enose model file.", "Copy it again.") from None
    return Model(card, np.array(rows), np.array(targets))
