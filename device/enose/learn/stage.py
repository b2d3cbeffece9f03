"""One stage of a model: its answer from a given length of sample gas and recovery."""

from typing import NamedTuple

import msgspec
import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs, channel_strengths
from enose.learn.data.labels import LabelArrays, Task
from enose.learn.novelty.bounds import Bounds
from enose.learn.novelty.detectors import Detector, Detectors, Distances
from enose.learn.novelty.limits import NoveltyLimits
from enose.learn.novelty.variation import OwnVariation
from enose.learn.predictors.candidates import PredictionTask, TaughtRows, fit
from enose.learn.predictors.mixture import Member, mixed
from enose.learn.validation.confidence import ConfidenceCalibration, Spread


class StageRules(msgspec.Struct, frozen=True, kw_only=True):
    """All that training chose for one stage."""

    spec: InputSpec
    members: dict[Task, tuple[Member, ...]]
    confidence: ConfidenceCalibration | None
    spread: Spread | None
    bounds: Bounds = Bounds()
    limits: NoveltyLimits
    tested: bool = True
    """False if it was tested only on windows of the recordings that it learnt. It then gives no
    result."""
    confirmed: tuple[int, ...] = ()
    """Of one grade, the taught runs outside its variation that a person found good. A run that is
    like one of them matches too."""


class StageData(NamedTuple):
    """The taught runs that reach a stage."""

    readings: ModelInputs
    labels: LabelArrays
    weights: Floats
    """1, or more for the references of a calibration."""


class Outputs(NamedTuple):
    """A row for each run."""

    predictions: dict[Task, Floats]
    distances: dict[Detector, Floats]
    own: Floats
    """A column for each grade: the run's distance from it, in that grade's own variation."""
    strengths: Floats
    """A column for each channel."""


class FittedStage:
    """The same rules and taught runs always give the same outputs."""

    def __init__(
        self, rules: StageRules, data: StageData, grade_count: int, taught: TaughtRows | None = None
    ) -> None:
        """`taught` saves making the views of these runs again."""
        self.rules, self.data = rules, data
        readings, labels, weights = data
        taught = taught or TaughtRows(readings)
        self._predictors = {}
        for task, members in rules.members.items():
            has = labels.has(task)
            problem = PredictionTask(task, labels.take(has), grade_count)
            self._predictors[task] = [
                fit(member.setting, taught.ridge(member.setting.view, has), problem, weights[has])
                for member in members
            ]
        self._detectors = Detectors(rules.limits.scales, rules.spec, taught, labels.grades, weights)
        self._grade_count, self._variation = grade_count, None
        if rules.limits.own:
            self._variation = OwnVariation(
                rules.spec, readings, labels.grades, weights, grade_count
            )
        used = {member.setting.view for members in rules.members.values() for member in members}
        self._views = {name: taught.views[name] for name in used | self._detectors.views}
        taught.forget_rows()

    def quickest(self, readings: ModelInputs) -> Distances:
        """The quickest detector alone often shows that a run must go on."""
        return self._detectors.quickest(readings)

    def _own(self, readings: ModelInputs) -> Floats:
        if not self._variation:
            return np.zeros((len(readings.signals), self._grade_count))
        own = self._variation(readings)
        if rows := list(self.rules.confirmed):
            own = np.minimum(
                own, self._variation.from_nearest(readings, self.data.readings.take(rows))
            )
        return own

    def outputs(self, readings: ModelInputs, quickest: Distances | None = None) -> Outputs:
        """`quickest` saves working that out again."""
        with np.errstate(all="ignore"):
            rows = {name: view(readings) for name, view in self._views.items()}
            predictions = {}
            for task, members in self.rules.members.items():
                pairs = zip(members, self._predictors[task], strict=True)
                each = [predict(rows[member.setting.view]) for member, predict in pairs]
                predictions[task] = mixed(members, each)
            return Outputs(
                predictions,
                self._detectors(readings, rows, quickest),
                self._own(readings),
                channel_strengths(readings.signals),
            )
