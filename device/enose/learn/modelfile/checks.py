"""Answers that a model file records, and that the model must give again when it is loaded."""

import math
from itertools import pairwise
from typing import Final, Literal

import msgspec
import numpy as np

from enose.learn.data.inputs import ModelInputs
from enose.learn.data.labels import Task
from enose.learn.novelty.detectors import Detector
from enose.learn.stage import FittedStage, Outputs
from enose.learn.validation.confidence import margins

OWN: Final = "own"
"""The name of the distance from a grade's own variation."""
CHECKS = 6
"""Of each kind."""
MAX_PAIRS = 200
DISTANCE_TOLERANCE = 0.005
"""As a share of the distance and a usual one together."""


class RecordedAnswer(msgspec.Struct, frozen=True):
    """A grade, score or distance for the mean of two taught runs, which the model never saw."""

    task: Task | Detector | Literal["own"]
    rows: tuple[int, int]
    answer: float
    tolerance: float


def _outputs(stage: FittedStage, pairs: list[tuple[int, int]]) -> Outputs:
    return stage.outputs(
        ModelInputs(*(x[np.array(pairs)].mean(axis=1) for x in stage.data.readings))
    )


def recorded_answers(stage: FittedStage) -> list[RecordedAnswer]:
    """Clear-cut cases only, so that rounding and a library's random numbers do not fail them."""
    labels, rules, checks = stage.data.labels, stage.rules, []
    for task in labels.tasks():
        truth = labels.grades if task == "grade" else labels.scores
        rows = np.flatnonzero(labels.has(task))
        ranked = rows[np.argsort(truth[rows], kind="stable")].tolist()
        pairs = list(pairwise(ranked))[:: 1 + len(ranked) // MAX_PAIRS]
        if task not in rules.members:
            continue
        outputs = _outputs(stage, pairs).predictions[task]
        if task == "score" and (spread := rules.spread):
            tolerance = max(*spread.half_widths, 0.05 * (spread.scores[1] - spread.scores[0]))
            for i in np.linspace(0, len(pairs) - 1, CHECKS).astype(int):
                checks.append(RecordedAnswer(task, pairs[i], float(outputs[i, 0]), tolerance))
        else:
            answers, lead = outputs.argmax(axis=1), margins(outputs)
            for grade in np.unique(answers)[:CHECKS]:
                clearest = np.where(answers == grade, lead, -1).argmax()
                checks.append(RecordedAnswer(task, pairs[clearest], float(grade), 0))
    # Runs with like labels blend to a familiar odour, and others to one that may be refused.
    some = [ranked[i * len(ranked) // CHECKS] for i in range(CHECKS)]
    pairs = [*pairs[:: 1 + len(pairs) // 3][:3], *zip(some[:3], some[3:], strict=True)]
    found, scales = _outputs(stage, pairs), rules.limits.scales
    each: list[tuple[Detector | Literal["own"], np.ndarray, float]] = [
        (name, x, math.exp(scales[name].centre)) for name, x in found.distances.items()
    ]
    if rules.limits.own:
        each.append((OWN, found.own.min(axis=1), rules.limits.own))
    for name, distances, usual in each:
        for pair, x in zip(pairs, distances.tolist(), strict=True):
            checks.append(RecordedAnswer(name, pair, x, DISTANCE_TOLERANCE * (x + usual)))
    return checks


def agrees(stage: FittedStage, checks: list[RecordedAnswer]) -> bool:
    predictions, distances, own, _ = _outputs(stage, [check.rows for check in checks])
    found: dict[str, np.ndarray] = {name: values for name, values in distances.items()}  # noqa: C416
    found[OWN] = own.min(axis=1, initial=np.inf)
    for task, outputs in predictions.items():
        found[task] = outputs.argmax(axis=1) if task == "grade" else outputs[:, 0]
    return all(abs(found[c.task][i] - c.answer) <= c.tolerance for i, c in enumerate(checks))
