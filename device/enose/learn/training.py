"""From labelled examples to a validated model."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from enose.core.card import Card
from enose.core.climate import ClimateLaw
from enose.core.errors import EnoseError
from enose.core.response import curves
from enose.core.run import Example, FeatureRow, Run
from enose.learn.model import Model, read, ridge


def train(
    examples: Sequence[Example],
    *,
    name: str,
    recipe: str = "default",
    order: Sequence[str] | None = None,
    law: ClimateLaw | None = None,
    progress: Callable[[float, str], None] | None = None,
) -> Model:
    labelled = [e for e in examples if e.grade is not None or e.score is not None]
    channels: tuple[str, ...] = ()
    durations = []
    for example in labelled:
        if isinstance(example.data, FeatureRow):
            channels = channels or tuple(example.data.values)
        elif isinstance(example.data, Run):
            channels = channels or example.data.channels
            with suppress(EnoseError):
                durations.append(curves(example.data).duration_s)
    window_s = float(np.median(durations)) if durations else None
    used, found = [], []
    for example in labelled:
        with suppress(EnoseError):
            found.append(read(example.data, channels, window_s))
            used.append(example)
    grades = tuple(order or sorted({e.grade for e in used if e.grade is not None}))
    if len(used) < 4 or len(grades) == 1:
        raise EnoseError("There is too little to learn from.", "Label more runs and grades.")
    columns = [[float(e.grade == grade) for e in used] for grade in grades]
    if all(e.score is not None for e in used):
        columns.append([e.score or 0.0 for e in used])
    rows, targets = np.array(found), np.array(columns).T
    guess = np.empty_like(targets)
    for fold in range(4):
        out = np.arange(len(used)) % 4 == fold
        guess[out] = ridge(rows[~out], targets[~out], rows[out])
    card = Card(
        name=name,
        channels=channels,
        grades=grades,
        window_s=window_s,
        simulated=any(isinstance(e.data, Run) and e.data.simulated for e in used),
        headline=f"Held-out RMSE {np.sqrt(np.mean((guess - targets) ** 2)):.2f}.",
    )
    return Model(card, rows, targets)
