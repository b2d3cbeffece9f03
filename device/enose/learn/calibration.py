"""Repairing a model with a few references, after drift, a new sensor or a move to another unit.

The taught runs are moved as `drift.py` finds, and the references join them with extra weight. What
the model promises is then fitted again, since a few references place the grades only roughly.

The lead that `ok` needs, and the candidates, are fitted on held-out taught runs that are misplaced
by a share of their grade's move, and by far more if their grade has no reference. What is left of
the drift, seen with each reference held out, widens the limits and the score's interval. Earlier
references are kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace as with_fields
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.results.card import (
    LEAST_SAMPLES_A_GRADE,
    Calibration,
    Card,
    LeftOut,
    Range,
    Suspect,
    samples_needed,
)
from enose.core.results.verdict import Verdict
from enose.core.signal.run import Example, Floats, Run, Unreadable
from enose.core.spelling import grade_key, name_key
from enose.learn.data.inputs import ModelInputs, climate_of, stacked
from enose.learn.data.labels import Ints, LabelArrays, Mask, assign_folds, codes, targets_of
from enose.learn.data.training_set import MAX_REFERENCES
from enose.learn.drift import gains_of, shifted, shifts_of, towards_neighbours
from enose.learn.model import Assessment, TrainedModel
from enose.learn.novelty.bounds import bounds_of
from enose.learn.novelty.limits import NoveltyLimits
from enose.learn.stage import FittedStage, Outputs, StageData, StageRules
from enose.learn.validation.confidence import RISK, ConfidenceCalibration, fit_confidence
from enose.learn.validation.held_out import read_all
from enose.learn.validation.intervals import rmse_interval, share_interval

MAX_WEIGHT = 5
SCATTER = 0.3
"""The taught runs are scattered by this share of the shifts, so that the predictors learn to
ignore the ways in which the grades are seen to move."""
DOUBTS = (0.5, 0.2)
"""How far one reference may misplace its grade: along its shift, and towards the nearest grade.
Both are standard deviations, as shares of the shift."""
TRIALS, TRIAL_FOLDS = 4, 3
TEST_FOLDS = 6
SHOWN_GAINS = 4


class _References(NamedTuple):
    labels: LabelArrays
    read: Sequence[tuple[Mask, ModelInputs]]
    """For each stage: those that reach it, and their readings."""
    climates: Floats
    trusted: set[int]
    """The grades whose references are not in doubt."""


class _Repair(NamedTuple):
    """Of one stage."""

    data: StageData
    gains: Floats
    centred: Sequence[Floats]
    """The taught runs' signals, and any published features, after the gains."""
    shifts: Sequence[Floats]
    """For each of those: a row for each grade, and one of zeros for runs that have none."""


def calibrate(
    model: TrainedModel,
    examples: Sequence[Example],
    progress: Callable[[float, str], None] = lambda *_: None,
) -> tuple[TrainedModel, list[LeftOut]]:
    """The repaired model, whose card reports the calibration, and the rows that were not used."""
    card, (usable, left_out) = model.card, _usable(model, examples)
    before = [model.assess(example.data) for example in usable]
    doubted = _doubted(usable, [one.verdict for one in before], card.doubted)
    samples = codes([name_key(e.sample) if e.sample else row for row, e in enumerate(usable)])
    grades, scores = targets_of(usable, card.grades)
    folds = assign_folds(samples, np.full(len(samples), -1), grades.astype(float), TEST_FOLDS)
    references = _References(
        LabelArrays(grades, scores, folds, samples),
        [read_all(usable, stage.rules.spec) for stage in model.stages],
        np.array([climate_of(e.data) for e in usable if isinstance(e.data, Run)]),
        {i for i, grade in enumerate(card.grades) if all(x.label != grade for x in doubted)},
    )
    counts = np.array([len(set(samples[grades == grade])) for grade in range(len(card.grades))])

    progress(0.2, "Calibrating")
    repairs = _repairs(model, references, np.ones(len(folds), bool))
    rules = [
        replace(stage.rules, confidence=_confidence(card, stage, repair, counts))
        for stage, repair in zip(model.stages, repairs, strict=True)
    ]
    repaired, after = _fitted(card, rules, repairs, references.climates), None
    if folds.any():
        progress(0.5, "Testing with each sample held out")
        after = _test_and_widen(model, repaired, usable, references)

    graded, gains = bool(counts.any()), repairs[-1].gains
    error_after, interval = _error(card, usable, after, samples) if after else (None, None)
    lacking = np.maximum(LEAST_SAMPLES_A_GRADE - counts, 0).sum() * graded
    moved = np.any([repair.shifts[0][:-1].any(axis=1) for repair in repairs], axis=0)
    largest = np.argsort(-np.abs(np.log(gains)))[:SHOWN_GAINS]
    done = Calibration(
        references=len(usable),
        error_before=_error(card, usable, before, samples)[0],
        error_after=error_after,
        accepted_before=_accepted(before),
        accepted_after=_accepted(after) if after else None,
        graded=graded,
        gains={card.channels[i]: float(gains[i]) for i in largest if abs(gains[i] - 1) > 0.02},
        doubted=doubted,
        interval_after=interval,
        more_needed=int(max(lacking, samples_needed(len(card.grades)) - len(set(samples)))),
        lone_grades=tuple(compress(card.grades, counts == 1)),
        shifted=tuple(compress(card.grades, moved)),
        cautious=any(
            new.confidence != old.rules.confidence and counts.min() < LEAST_SAMPLES_A_GRADE
            for new, old in zip(rules, model.stages, strict=True)
        ),
    )
    repaired.card = replace(
        card,
        climate=repaired.stages[0].rules.bounds.climate,
        calibrations=(*card.calibrations, done),
        map=repaired.comparison(0).map([point.run for point in card.map], card.grades),
    )
    return repaired, left_out


def _accepted(answers: Sequence[Assessment]) -> int:
    return sum(answer.verdict.status == "ok" for answer in answers)


def _error(
    card: Card, references: Sequence[Example], answers: Sequence[Assessment], samples: Ints
) -> tuple[float, Range]:
    """As in `Calibration`, with its interval."""
    pairs, graded = zip(references, answers, strict=True), [bool(e.grade) for e in references]
    if not any(graded):
        squares = np.array([((a.score or 0) - (e.score or 0)) ** 2 for e, a in pairs])
        return float(np.sqrt(squares.mean())), rmse_interval(squares, samples)
    several = len(card.grades) > 1
    right = [e.grade == (a.verdict.best_guess if several else a.verdict.grade) for e, a in pairs]
    wrong = 1.0 - np.array(right)[graded]
    return 100 * float(wrong.mean()), share_interval(wrong, samples[graded])


def _usable(
    model: TrainedModel, examples: Sequence[Example]
) -> tuple[list[Example], list[LeftOut]]:
    card, references, left_out = model.card, [], []
    spelled = {grade_key(grade): grade for grade in card.grades}
    if len(examples) + (model.stages[0].data.weights > 1).sum() > MAX_REFERENCES:
        raise EnoseError(
            f"A model takes at most {MAX_REFERENCES} references in all.", "Train a new one on them."
        )
    for example in examples:
        if not isinstance(example.data, Unreadable) and example.data.simulated != card.simulated:
            kinds = ("real", "simulated") if card.simulated else ("simulated", "real")
            raise EnoseError(
                "{} is a {} run, and the model was taught {} ones.".format(example.name, *kinds),
                "Train a model on runs of the same kind.",
            )
        grade = spelled.get(grade_key(example.grade or ""))
        if card.grades and example.grade is not None and grade is None:
            raise EnoseError(
                f"{example.name} has the grade {example.grade}, which the model was not taught.",
                f"Use one of {', '.join(card.grades)}, or train again with the new grade.",
            )
        score = example.score if card.scoring else None
        if grade is None and score is None:
            left_out.append(LeftOut(example.name, "It has no label that the model knows."))
        elif (verdict := model.grade(example.data)).status in ("invalid", "no_sample"):
            left_out.append(LeftOut(example.name, verdict.reason or ""))
        else:
            references.append(with_fields(example, grade=grade, score=score))
    if not references:
        first = f" {left_out[0].run}: {left_out[0].reason}" if left_out else ""
        raise EnoseError(
            f"There is no usable reference.{first}",
            "Give a sound run of known grade or score, best one of each grade.",
        )
    return references, left_out


def _doubted(
    references: Sequence[Example], verdicts: Sequence[Verdict], earlier: Sequence[Suspect]
) -> tuple[Suspect, ...]:
    """Drift can make one grade look like another, but hardly makes two change places.

    An earlier doubt stands until the model has told new references of both its grades apart."""
    doubted = {
        (example.grade, verdict.grade): Suspect(example.name, example.grade, verdict.grade)
        for example, verdict in zip(references, verdicts, strict=True)
        if example.grade and verdict.grade and example.grade != verdict.grade
    }
    agreed = {
        v.best_guess for e, v in zip(references, verdicts, strict=True) if v.best_guess == e.grade
    }
    for (label, guess), one in doubted.items():
        if (other := doubted.get((guess, label))) and not agreed & {label, guess}:
            raise EnoseError(
                f"{one.run} is labelled {label} and looks like {guess}; {other.run} the reverse.",
                "Check whether they were swapped. If not, train a new model.",
            )
    standing = [one for one in earlier if not {one.label, one.looks_like} <= agreed]
    return *standing, *doubted.values()


def _repairs(model: TrainedModel, references: _References, rows: Mask) -> list[_Repair]:
    """Of each stage, with those rows of the references.

    Every reference reaches the first stage. A stage that none reaches keeps the gains before it.
    """
    repairs, gains, count = [], np.ones(len(model.card.channels)), len(model.card.grades)
    for stage, (used, readings) in zip(model.stages, references.read, strict=True):
        (old, taught, weights), by_level = stage.data, stage.rules.spec.no_baseline
        new, own = readings.take(rows[used]), references.labels.take(rows & used)
        if len(own.folds):
            gains = gains_of(old.signals, taught, new.signals, own, by_level=by_level)
        centred = [old.signals + np.log(gains) if by_level else old.signals * gains]
        if old.published.size:  # only a recipe has these, and it has one stage
            centred.append(old.published * gains_of(old.published, taught, new.published, own))
        shifts = [
            shifts_of(was, taught.grades, now, own.grades, references.trusted, count + 1)
            for was, now in zip(centred, new, strict=False)
        ]
        scatter = np.random.RandomState(0).standard_normal((len(weights), count + 1))
        for grade in np.unique(taught.grades):
            scatter[taught.grades == grade] -= scatter[taught.grades == grade].mean(axis=0)
        shares = np.eye(count + 1)[taught.grades] + SCATTER * scatter / np.sqrt(max(1, count))
        moved = _moved(centred, shifts, shares * _follows(stage.rules))
        own = own._replace(folds=own.folds + taught.folds.max() + 1)
        runs_a_grade = (weights == 1).sum() / (count or 5)
        data = StageData(
            stacked([moved, new]) if len(own.folds) else moved,
            LabelArrays(*(np.concatenate(pair) for pair in zip(taught, own, strict=True))),
            np.append(weights, np.full(len(own.folds), np.clip(runs_a_grade / 5, 2, MAX_WEIGHT))),
        )
        repairs.append(_Repair(data, gains, centred, shifts))
    return repairs


def _follows(rules: StageRules) -> bool:
    """Whether the grades take their shifts. In features, unlike curves, a shift cannot be told from
    the reference's own noise, so there it is only a reason for doubt."""
    return rules.spec.window_s is not None and rules.spec.absolute is None


def _moved(centred: Sequence[Floats], shifts: Sequence[Floats], shares: Floats) -> ModelInputs:
    """`shares` says for each taught run how much of each grade's shift it takes."""
    signals, *published = (shifted(x, shares @ s) for x, s in zip(centred, shifts, strict=True))
    return ModelInputs(signals, published[0] if published else np.empty((len(signals), 0)))


def _fitted(
    card: Card, rules: Sequence[StageRules], repairs: Sequence[_Repair], climates: Floats
) -> TrainedModel:
    stages = []
    for own, (data, *_) in zip(rules, repairs, strict=True):
        ranges = np.array([span or (np.nan, np.nan) for span in own.bounds.climate]).T
        every_climate = np.vstack([ranges, climates.reshape(-1, 2)])
        air = own.bounds.usual_air is not None
        bounds = bounds_of(own.spec, data.readings, data.labels.grades, every_climate, air=air)
        stages.append(FittedStage(replace(own, bounds=bounds), data, len(card.grades)))
    return TrainedModel(card, stages)


def _confidence(
    card: Card, before: FittedStage, repair: _Repair, counts: Ints
) -> ConfidenceCalibration | None:
    """One whose promises hold for held-out taught runs, even if their grade is misplaced.

    `counts` are each grade's reference samples. Until there are enough, a model gets no bolder.
    """
    rules, (readings, labels, weights) = before.rules, repair.data
    if (old := rules.confidence) is None or (counts.all() and not repair.shifts[0].any()):
        return old
    taught = labels.take(np.arange(len(repair.centred[0])))
    own, graded = np.eye(len(counts) + 1)[taught.grades], taught.has("grade")
    ways = [
        np.vstack([shifts, towards_neighbours(was, now, taught.grades, shifts, counts > 0)])
        for was, now, shifts in zip(
            before.data.readings, repair.centred, repair.shifts, strict=False
        )
    ]
    doubts = np.random.RandomState(0).standard_normal((TRIALS, len(own), 2)) * DOUBTS
    doubts /= np.sqrt(np.maximum(counts[taught.grades, None], 1))
    places = np.array([0 * doubts[0], *doubts]) + np.array([_follows(rules), 0])
    trials = [
        _moved(repair.centred, ways, np.hstack([own * x[:, :1], own * x[:, 1:]])) for x in places
    ]
    outputs = np.zeros((len(trials), len(own), len(counts)))
    predictors = replace(rules, members={"grade": rules.members["grade"]}, limits=NoveltyLimits({}))
    folds = assign_folds(taught.folds, taught.grades, taught.scores, TRIAL_FOLDS)
    for out in (folds == fold for fold in np.unique(folds)):
        rest = np.append(~out, np.ones(len(weights) - len(out), bool))
        data = StageData(readings.take(rest), labels.take(rest), weights[rest])
        stage = FittedStage(predictors, data, len(counts))
        outputs[:, out] = [stage.outputs(x.take(out)).predictions["grade"] for x in trials]
    (placed, *misplaced), truth = outputs[:, graded], taught.grades[graded]
    new = fit_confidence(
        placed,
        truth,
        card.grading.risk_pct / 100 if card.grading else RISK,
        (np.concatenate(misplaced), np.tile(truth, TRIALS)),
        replicates=card.runs / max(1, len(set(taught.folds)), card.samples),
    )
    bolder = new.judge(placed).sure.sum() >= old.judge(placed).sure.sum()
    return old if bolder and counts.min() < LEAST_SAMPLES_A_GRADE else new


def _test_and_widen(
    model: TrainedModel, repaired: TrainedModel, usable: Sequence[Example], references: _References
) -> list[Assessment]:
    """What each reference gets from a model calibrated without its sample.

    What that shows to be left of the drift goes into the repaired model's limits.
    """
    answers: dict[int, Assessment] = {}
    labels, rules = references.labels, [stage.rules for stage in repaired.stages]
    outputs = [
        stage.outputs(readings) if used.any() else None
        for stage, (used, readings) in zip(model.stages, references.read, strict=True)
    ]
    for out in labels.each_fold():
        rest = _fitted(model.card, rules, _repairs(model, references, ~out), references.climates)
        answers |= {row: rest.assess(usable[row].data) for row in np.flatnonzero(out).tolist()}
        for stage, (used, readings), every in zip(
            rest.stages, references.read, outputs, strict=True
        ):
            if every and (asked := out[used]).any():
                found = stage.outputs(readings.take(asked))
                for task, values in found.predictions.items():
                    every.predictions[task][asked] = values
                for name, values in found.distances.items():
                    every.distances[name][asked] = values
                every.own[asked] = found.own
    for stage, (used, _), every in zip(repaired.stages, references.read, outputs, strict=True):
        if every:
            stage.rules = _widened(stage.rules, every, labels.scores[used])
    return [answers[row] for row in range(len(usable))]


def _widened(rules: StageRules, held_out: Outputs, scores: Floats) -> StageRules:
    limits = rules.limits
    usual = {name: 1.2 * np.median(x, keepdims=True) for name, x in held_out.distances.items()}
    if limits.scales:
        room = np.mean([np.log(1.5) / scale.scatter for scale in limits.scales.values()])
        unknown = float(np.clip(limits.novelty(usual)[0], limits.unknown, limits.unknown + room))
        limits = replace(limits, unknown=unknown)
    if limits.own:
        own = 1.5 * np.median(held_out.own.min(axis=1))
        limits = replace(limits, own=float(np.clip(own, limits.own, 1.5 * limits.own)))
    spread = rules.spread
    if spread and (known := ~np.isnan(scores)).any():
        allowed = np.interp(scores[known], spread.scores, spread.half_widths)
        misses = (held_out.predictions["score"][:, 0] - scores)[known] / allowed
        factor = max(1, 1.645 * float(np.sqrt(np.mean(misses**2))))
        low, high = spread.half_widths
        spread = replace(spread, half_widths=(factor * low, factor * high))
    return replace(rules, limits=limits, spread=spread)
