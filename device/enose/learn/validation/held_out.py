"""What every candidate predictor and detector says of each run while it is held out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from enose.core.errors import EnoseError
from enose.core.signal.response import FaultyRun
from enose.core.signal.run import Example, Floats, Run
from enose.core.spelling import name_key
from enose.learn.comparison import spaced_rows
from enose.learn.data.inputs import (
    InputSpec,
    ModelInputs,
    channel_strengths,
    reaches,
    read,
    stacked,
)
from enose.learn.data.labels import Ints, LabelArrays, Mask, Task
from enose.learn.data.splits import Splits, among, by_day, by_fold
from enose.learn.novelty.detectors import Detector, Detectors, detectors_for
from enose.learn.novelty.variation import OwnVariation, held_out_variation
from enose.learn.predictors.candidates import PredictionTask, Setting, TaughtRows, fit, held_out
from enose.learn.predictors.mixture import Member, losses, mixed
from enose.learn.stage import Outputs

Priors = Mapping[Task, Mapping[Setting, float]]
Test = Literal["samples", "days", "grades"]
"""What is held out together."""
Predictions = dict[Task, dict[Setting, Floats]]

USUAL_CHANGE = 0.03
"""The share by which a channel's response may differ from day to day and lot to lot."""
MAX_CHANGED_RUNS = 60
MAX_GRADE_FOLDS = 12
"""With more grades than this, several are left out together."""


class HeldOut(NamedTuple):
    """Arrays have a row for every example: NaN where it lacks the label or was not tested."""

    rows: Mask
    """The tested ones."""
    predictions: Predictions
    losses: Predictions
    distances: dict[Detector, Floats]
    own: Floats
    strengths: Floats

    def outputs(self, members: Mapping[Task, Sequence[Member]]) -> Outputs:
        with np.errstate(invalid="ignore"):
            predictions = {
                task: mixed(some, [self.predictions[task][member.setting] for member in some])
                for task, some in members.items()
            }
        return Outputs(predictions, self.distances, self.own, self.strengths)


class HeldOutStage(NamedTuple):
    spec: InputSpec
    used: Mask
    taught: TaughtRows
    """Of the used examples only."""
    tests: dict[Test, HeldOut]
    """Always by samples, and by days and grades where there are several."""
    harmless: dict[Detector, float]
    """How far a small change in each channel's response carries a taught run. Without this, tidy
    replicates of one lot would make every other lot unknown."""
    allowance: float
    """What the limit of a grade's own variation must add for what the taught runs cannot show: a
    baseline that is a little off and, if some grade has only one lot, that small change."""


def read_all(examples: Sequence[Example], spec: InputSpec) -> tuple[Mask, ModelInputs]:
    """Which examples reach the stage, and their readings."""
    used, parts = np.zeros(len(examples), bool), []
    for row, example in enumerate(examples):
        try:
            if not isinstance(example.data, Run) or reaches(example.data, spec):
                parts.append(read(example.data, spec))
                used[row] = True
        except FaultyRun:  # gaps that the whole sample phase can bear may crowd into one stage
            continue
    return used, stacked(parts) if parts else ModelInputs(np.empty(0), np.empty(0))


def validate(
    examples: Sequence[Example],
    spec: InputSpec,
    labels: LabelArrays,
    days: Ints,
    priors: Priors,
    grade_count: int,
) -> HeldOutStage:
    used, readings = read_all(examples, spec)
    own, taught = labels.take(used), TaughtRows(readings)
    if any(len(np.unique(own.folds[own.has(task)])) < 2 for task in labels.tasks()):
        raise EnoseError(
            "All usable runs with one kind of label are of one sample, so nothing can be held out.",
            "Label runs of another sample.",
        )
    ones, graded = np.ones(len(own.folds)), own.has("grade")
    sizes = _placed(channel_strengths(readings.signals), used)

    def distances(splits: Splits) -> dict[Detector, Floats]:
        found = detectors.held_out(spec, taught, own.grades, splits)
        return {name: _placed(values, used) for name, values in found.items()}

    splits: dict[Test, Splits] = {"samples": by_fold(own.folds)}
    if on_days := by_day(labels, days):
        splits["days"] = among(on_days, used)
    variations = {  # before the views are made, which are most of the memory
        test: held_out_variation(
            spec, readings.take(graded), own.grades[graded], grade_count, among(some, graded)
        )
        for test, some in splits.items()
    }
    predictions: dict[Test, Predictions] = {test: {task: {} for task in priors} for test in splits}
    each: dict[Test, Predictions] = {test: {task: {} for task in priors} for test in splits}
    # The costly inverse of one penalty serves every task and test, and the last the detectors too.
    jobs = [(setting, task) for task, settings in priors.items() for setting in settings]
    for setting, task in sorted(jobs, key=lambda job: -job[0].penalty):
        has, rows = own.has(task), used & labels.has(task)
        problem, data = (
            PredictionTask(task, own.take(has), grade_count),
            taught.ridge(setting.view, has),
        )
        for test, some in splits.items():
            found = held_out(setting, data, problem, among(some, has) if test == "days" else None)
            predictions[test][task][setting] = _placed(found, rows)
            each[test][task][setting] = _placed(losses(found, problem), rows)
        if setting.solver == "ridge":  # now, while its products are at hand
            fit(setting, data, problem, np.ones(has.sum()))

    detectors = Detectors(detectors_for(spec, own), spec, taught, own.grades, ones)
    tests = {}
    for test, some in splits.items():
        tested = used.copy()
        tested[used] = np.any([split.tested for split in some], axis=0)
        for task, outputs in predictions[test].items():  # a split may leave a task nothing to learn
            tested &= ~(labels.has(task) & np.isnan(next(iter(outputs.values()))[:, 0]))
        variation = _placed(variations[test], used & labels.has("grade"))
        tests[test] = HeldOut(
            tested, predictions[test], each[test], distances(some), variation, sizes
        )
    if "grade" in priors:
        folds = np.where(graded, own.grades % MAX_GRADE_FOLDS, -1)
        tests["grades"] = _without_own_grade(tests["samples"], labels, distances(by_fold(folds)))
    taught.forget_rows()
    harmless, allowance = {}, 0.0
    if spec.window_s is not None:
        changed = _changed(readings.take(spaced_rows(len(ones), MAX_CHANGED_RUNS)), spec)
        moved = detectors(changed, {view: taught.views[view](changed) for view in detectors.views})
        harmless = {name: float(np.median(found)) for name, found in moved.items()}
        if graded.any():
            whole = OwnVariation(spec, readings, own.grades, ones, grade_count)
            of_lots = float(np.median(whole(changed).min(axis=1)))
            allowance = max(whole.allowance, of_lots * _has_grade_of_one_lot(examples))
    return HeldOutStage(spec, used, taught, tests, harmless, allowance)


def _without_own_grade(
    same: HeldOut, labels: LabelArrays, distances: dict[Detector, Floats]
) -> HeldOut:
    """The predictors are not fitted again: a run is only denied its own grade."""
    denied = labels.grades[:, None] == np.arange(same.own.shape[1])
    grades = {key: np.where(denied, -1e12, x) for key, x in same.predictions["grade"].items()}
    return same._replace(
        rows=same.rows & labels.has("grade"),
        predictions=same.predictions | {"grade": grades},
        distances=distances,
    )


def _has_grade_of_one_lot(examples: Sequence[Example]) -> bool:
    lots = {(e.grade, e.sample and name_key(e.sample)) for e in examples if e.grade}
    counts = Counter(grade for grade, _ in lots)
    return any(lot and counts[grade] == 1 for grade, lot in lots)


def _changed(readings: ModelInputs, spec: InputSpec) -> ModelInputs:
    runs, _, channels = readings.signals.shape
    change = USUAL_CHANGE * np.random.RandomState(0).standard_normal((runs, 1, channels))
    return readings._replace(
        signals=readings.signals + change * (1 if spec.no_baseline else readings.signals)
    )


def _placed(values: Floats, rows: Mask) -> Floats:
    every = np.full((len(rows), *values.shape[1:]), np.nan)
    every[rows] = values
    return every
