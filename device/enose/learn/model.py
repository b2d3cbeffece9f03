"""A fitted model, and its verdict on a run."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import takewhile
from typing import NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace

from enose.core.results.card import Card
from enose.core.results.explanation import Explanation
from enose.core.results.verdict import Cause, Verdict, VerdictStatus
from enose.core.signal.defects import require_sound
from enose.core.signal.response import FaultyRun
from enose.core.signal.run import FeatureRow, Run, Unreadable
from enose.core.unit.commands import NORMAL
from enose.learn.comparison import Comparison, most_differing
from enose.learn.data.inputs import (
    ModelInputs,
    climate_of,
    cut,
    phase_length,
    reaches,
    read,
    require_suited,
    strengths,
)
from enose.learn.decision import decide, score_excess, verdict_of
from enose.learn.novelty.bounds import SAME_CLIMATE
from enose.learn.novelty.detectors import Distances
from enose.learn.stage import FittedStage, StageRules
from enose.wording import refusals

COARSER = 1.4
"""Readings this many times further apart than the taught ones change a curve's early shape."""

Data = Run | FeatureRow | Unreadable
Refusal = tuple[VerdictStatus, str, Cause | None]


class Assessment(NamedTuple):
    """A verdict, with what is needed to score the model."""

    verdict: Verdict
    score: float | None = None
    """The best estimate, even where the verdict withholds it."""
    stage: int = 0
    """The place in `Card.stages` at which the verdict was given."""


class Model(Protocol):
    @property
    def card(self) -> Card: ...

    def grade(self, data: Data) -> Verdict:
        """Bad data gets a refusal, never an exception."""

    def assess(self, data: Data) -> Assessment: ...

    def needs_more(self, run: Run) -> bool:
        """Whether a later stage than those that the run covers could change its verdict."""

    def explain(self, data: Data) -> Explanation:
        """How the run compares with the taught ones. Bad data gets an empty explanation."""


class _Answer(NamedTuple):
    """What one stage makes of a run."""

    place: int
    readings: ModelInputs
    verdict: Verdict
    score: float | None
    likeliest: list[str]
    final: bool
    """No later stage would be asked."""


class TrainedModel:
    """It asks its stages in turn, so a run gets one verdict however much more was recorded."""

    def __init__(self, card: Card, stages: Sequence[FittedStage]) -> None:
        self.card, self.stages = card, tuple(stages)
        self._comparisons: dict[int, Comparison] = {}

    def comparison(self, place: int) -> Comparison:
        if place not in self._comparisons:
            stage = self.stages[place]
            self._comparisons[place] = Comparison(stage.rules.spec, stage.data)
        return self._comparisons[place]

    def grade(self, data: Data) -> Verdict:
        return self.assess(data).verdict

    def assess(self, data: Data) -> Assessment:
        try:
            answer = self._walk(data)
        except FaultyRun as error:
            reason, simulated = str(error).strip(), self.card.simulated or data.simulated
            return Assessment(Verdict("invalid", reason=reason, simulated=simulated))
        verdict = answer.verdict
        if verdict.status != "ok" and not verdict.reason:
            explained = self._unknown if verdict.status == "unknown" else self._borderline
            verdict = explained(data, answer)
        return Assessment(verdict, answer.score, answer.place)

    def needs_more(self, run: Run) -> bool:
        try:
            return not self._walk(run).final
        except FaultyRun:
            return False

    def explain(self, data: Data) -> Explanation:
        try:
            answer, first = self._walk(data), read(data, self.stages[0].rules.spec)
        except FaultyRun:
            return Explanation()
        x, y = self.comparison(0).places(first)[0].tolist()
        differences = self.comparison(answer.place).differences(answer.readings)
        return Explanation((x, y) if self.card.map else None, differences)

    def was_taught(self, data: Data) -> bool:
        try:
            return read(data, self.stages[0].rules.spec).signals.tobytes() in self._taught
        except FaultyRun:
            return False

    @cached_property
    def _taught(self) -> set[bytes]:
        return {signal.tobytes() for signal in self.stages[0].data.readings.signals}

    def _walk(self, data: Data) -> _Answer:
        """The answer of the first stage that is final, or else of the last that the run reaches."""
        if isinstance(data, Run) and self.card.simulated and data.method and not data.simulated:
            # Only a stored run has a method, so only then is it known to be from hardware.
            raise FaultyRun(*refusals.REAL_RUN)
        last = 0
        if isinstance(data, Run):
            later = (stage.rules.spec for stage in self.stages[1:])
            last = len(list(takewhile(partial(reaches, data), later)))
        for place, stage in enumerate(self.stages[:last]):
            readings = read(data, stage.rules.spec)
            quickest = stage.quickest(readings)
            typical = stage.rules.limits.is_typical(quickest)[0]
            if self._is_early(place) and not typical:
                continue
            unfit = _unfit(data, readings, stage.rules)
            may_end = self._hopeless(place, unfit) if unfit else typical
            if may_end and (answer := self._ask(place, data, readings, unfit, quickest)).final:
                return answer
        try:
            return self._read_and_ask(last, data)
        except FaultyRun:
            if not self.stages[last].rules.spec.recovery_s:
                raise
            # An unreadable recovery counts as none.
            return self._read_and_ask(last - 1, data)._replace(final=True)

    def _read_and_ask(self, place: int, data: Data) -> _Answer:
        rules = self.stages[place].rules
        readings = read(data, rules.spec)
        return self._ask(place, data, readings, _unfit(data, readings, rules))

    def _hopeless(self, place: int, unfit: Refusal | None) -> bool:
        """A slow sensor may yet respond, but no recovery mends a faulty or empty sample phase."""
        return unfit is not None and unfit[0] != "unknown" and not self._is_early(place)

    def _ask(
        self,
        place: int,
        data: Data,
        readings: ModelInputs,
        unfit: Refusal | None,
        quickest: Distances | None = None,
    ) -> _Answer:
        stage, grades = self.stages[place], self.card.grades
        outputs = stage.outputs(readings, quickest)
        if not all(np.isfinite(values).all() for values in outputs.predictions.values()):
            raise FaultyRun("The values are too large to work with.", "Check the readings.")
        told = decide(stage.rules, outputs, early=self._is_early(place))
        verdict = verdict_of(told, 0, grades, simulated=data.simulated or self.card.simulated)
        doubted = any(suspect.label == verdict.grade for suspect in self.card.doubted)
        final = self._hopeless(place, unfit) if unfit else bool(told.final[0]) and not doubted
        if refusal := unfit or (("borderline", refusals.DOUBTED, None) if doubted else None):
            verdict = verdict.refused(*refusal)
        score = float(f"{told.score[0]:.5g}") if stage.rules.spread else None
        likeliest = [grades[grade] for grade in sorted(told.ranks[0, :2])]
        final = final or place == len(self.stages) - 1
        return _Answer(place, readings, verdict, score, likeliest, final)

    def _is_early(self, place: int) -> bool:
        return self.stages[place].rules.spec.window_s != self.stages[-1].rules.spec.window_s

    def _borderline(self, data: Data, answer: _Answer) -> Verdict:
        """With its reason."""
        verdict, last = answer.verdict, self.stages[-1].rules
        candidates = [grade for grade in self.card.grades if grade in verdict.candidates]
        if not last.tested:
            reason = refusals.UNTESTED
        elif isinstance(data, Run) and self._is_early(answer.place):
            reason = refusals.stopped_early(phase_length(data)[0], last.spec.window_s or 0)
        elif not last.confidence:
            reason = refusals.WEAK_SCORE
        elif candidates and any({*candidates} <= {*group} for group in self.card.alike):
            reason = refusals.alike(candidates)
        elif last.confidence.needed_lead is None:
            reason = refusals.WEAK_GRADE
        elif not answer.final:
            reason = refusals.no_recovery(last.spec.recovery_s)
        elif len(candidates) == len(self.card.grades) > 2:
            reason = refusals.ANY_GRADE
        else:
            reason = refusals.between(candidates or answer.likeliest)
        return replace(verdict, reason=reason)

    def _unknown(self, data: Data, answer: _Answer) -> Verdict:
        """With its reason. The sample is blamed only if nothing else can explain it."""
        verdict, rules = answer.verdict, self.stages[answer.place].rules
        if isinstance(data, Run):
            if (interval_s := phase_length(data)[1]) > COARSER * rules.spec.interval_s:
                return verdict.refused(
                    "invalid", refusals.too_coarse(interval_s, rules.spec.interval_s)
                )
            climate = rules.bounds.odd_climate(climate_of(data), SAME_CLIMATE)
        else:
            climate = None
        comparison = self.comparison(answer.place)
        differing = most_differing(comparison.differences(answer.readings))
        verdict = replace(verdict, differing=differing)
        if climate or not rules.tested:
            return replace(verdict, reason=climate or refusals.UNTESTED, cause="conditions")
        if (spread := rules.spread) and answer.score is not None:
            excess = score_excess(spread, answer.score)
            if 1 + excess > 0.99 * (verdict.distance or 0):  # nothing else is farther out
                return replace(verdict, reason=refusals.score_outside(*spread.scores))
        if self.card.grades == (NORMAL,):
            return replace(verdict, reason=refusals.odd_air(differing, verdict.cause == "unlike"))
        if self.card.matching and not self.card.matching.can_fail:
            return replace(verdict, reason=refusals.LITTLE_TAUGHT)
        reason = refusals.unlike(
            comparison.kind_of_difference(answer.readings),
            differing,
            one_grade=len(self.card.grades) == 1,
            clearly=verdict.cause == "unlike",
        )
        return replace(verdict, reason=reason)


def _unfit(run: Data, readings: ModelInputs, rules: StageRules) -> Refusal | None:
    """What the run itself shows, whatever odour it holds."""
    if not isinstance(run, Run):
        return None
    spec, bounds = rules.spec, rules.bounds
    empty = strengths(readings.signals)[0] < bounds.empty_below
    if not spec.recovery_s:  # the stage before a recovery has passed the sample phase
        window, usual = cut(run, spec.window_s or 0), spec.usual
        if empty:  # clean air may well leave a coarse channel flat
            usual += tuple((name, "flat") for name in spec.channels)
        try:
            require_suited(run, spec)
            require_sound(window, spec.channels, usual)
        except FaultyRun as error:
            return "invalid", str(error), None
        if not empty and spec.law and np.isnan(window.humidity_pct).all():
            return "invalid", refusals.NO_CLIMATE, None
    else:
        window = run
    if empty:
        return "no_sample", refusals.NO_SAMPLE, None
    reason = bounds.odd_climate(climate_of(window))
    return ("unknown", reason, "conditions") if reason else None
