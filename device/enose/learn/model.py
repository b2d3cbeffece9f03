"""A fitted model, and its verdict on a run."""

from dataclasses import dataclass

import numpy as np

from enose.core.card import Card
from enose.core.checks import require_sound
from enose.core.errors import EnoseError
from enose.core.response import FaultyRun, curves
from enose.core.run import FeatureRow, Floats, Run, Unreadable
from enose.core.verdict import Verdict


def read(
    data: Run | FeatureRow | Unreadable, channels: tuple[str, ...], window_s: float | None
) -> Floats:
    """The log response in eight growing time bins, or a feature table's row."""
    if isinstance(data, Unreadable):
        raise FaultyRun(data.reason, "")
    if isinstance(data, FeatureRow) != (window_s is None):
        raise FaultyRun("Runs and feature tables cannot stand in for each other.", "")
    if isinstance(data, FeatureRow):
        row = np.array([data.values.get(name, np.nan) for name in channels])
        if np.isnan(row).any():
            raise FaultyRun("A feature is missing.", "Fill it in.")
        return row
    require_sound(data, channels)
    cut = curves(data, channels)
    count = round((window_s or 0) / cut.interval_s)
    if len(cut.sample) < count:
        raise FaultyRun("The run is cut short.", "Repeat it.")
    signal = np.log(np.maximum(cut.response()[:count] + 1, 1e-3))
    edges = np.geomspace(1, count, 9)
    return np.concatenate(
        [signal[int(edges[i]) - 1 : int(edges[i + 1]) + 1].mean(axis=0) for i in range(8)]
    )


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    rows: Floats
    targets: Floats
    """One column a grade, then the score if there is one."""

    def grade(self, data: Run | FeatureRow | Unreadable) -> Verdict:
        simulated = self.card.simulated or (isinstance(data, Run) and data.simulated)
        try:
            row = read(data, self.card.channels, self.card.window_s)
        except EnoseError as error:
            return Verdict("invalid", reason=str(error).strip(), simulated=simulated)
        if np.abs(row).max() < 0.3 * np.abs(self.rows).max(axis=1).min():
            return Verdict("no_sample", reason="No response above clean air.", simulated=simulated)
        answer = ridge(self.rows, self.targets, row[None])[0]
        grades = self.card.grades
        grade = grades[int(answer[: len(grades)].argmax())] if grades else None
        score = float(answer[-1]) if len(answer) > len(grades) else None
        return Verdict("ok", grade, grade or score, score=score, simulated=simulated)


def ridge(rows: Floats, targets: Floats, new: Floats) -> Floats:
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-12
    x, middle = (rows - mean) / spread, targets.mean(axis=0)
    weights = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ (targets - middle))
    return np.asarray((new - mean) / spread @ weights + middle)
