"""What a model file holds, and the model that is fitted from it."""

import math
from typing import get_args

import msgspec
import numpy as np

from enose.core.errors import EnoseError
from enose.core.results.card import Card
from enose.learn.data.inputs import ModelInputs
from enose.learn.data.labels import LabelArrays
from enose.learn.data.training_set import (
    MAX_CHANNELS,
    MAX_COLUMNS,
    MAX_GRADES,
    MAX_REFERENCES,
    MAX_ROWS,
    MAX_RUNS,
)
from enose.learn.data.views import ViewName
from enose.learn.model import TrainedModel
from enose.learn.modelfile.checks import CHECKS, OWN, RecordedAnswer, recorded_answers
from enose.learn.novelty.detectors import Detector
from enose.learn.predictors.candidates import Solver
from enose.learn.stage import FittedStage, StageData, StageRules

VERSIONS = dict.fromkeys([*get_args(ViewName), *get_args(Solver), *get_args(Detector), OWN], 1)
"""Of each view, solver and detector. A file names those that it uses. To change what one computes,
add the new version beside the old, which stored models still need."""
MAX_STAGES, MAX_MEMBERS = 4, 4


class StoredStage(msgspec.Struct, frozen=True, kw_only=True):
    rules: StageRules
    signals: bytes
    published: bytes
    """Both little-endian float32, a run after another."""
    grades: list[int]
    scores: list[float]
    folds: list[int]
    weights: list[float]
    checks: list[RecordedAnswer]


class _Parts(msgspec.Struct, frozen=True, kw_only=True):
    versions: dict[str, int]


class Contents(_Parts, frozen=True, kw_only=True):
    card: Card
    stages: list[StoredStage]


def require_known_parts(packed: bytes) -> None:
    """Before the rest is decoded: a newer part's name would pass for damage."""
    for name, version in msgspec.msgpack.decode(packed, type=_Parts).versions.items():
        if not 1 <= version <= VERSIONS.get(name, 0):
            raise EnoseError(
                f"The model uses version {version} of {name!r}, which this enose lacks.",
                "Upgrade enose.",
            )


def contents_of(model: TrainedModel) -> Contents:
    stages, used = [], set[str]()
    for stage in model.stages:
        rules, (readings, labels, weights) = stage.rules, stage.data
        settings = [member.setting for members in rules.members.values() for member in members]
        used |= {*rules.limits.scales, *(s.view for s in settings), *(s.solver for s in settings)}
        used |= {OWN} if rules.limits.own else set()
        stored = StoredStage(
            rules=rules,
            signals=readings.signals.astype("<f4").tobytes(),
            published=readings.published.astype("<f4").tobytes(),
            grades=labels.grades.tolist(),
            scores=labels.scores.tolist(),
            folds=labels.folds.tolist(),
            weights=weights.tolist(),
            checks=recorded_answers(stage),
        )
        stages.append(stored)
    versions = {name: VERSIONS[name] for name in sorted(used)}
    return Contents(versions=versions, card=model.card, stages=stages)


def model_of(contents: Contents) -> TrainedModel:
    """Raises `ValueError` unless the parts fit each other and the limits."""
    card, stages = contents.card, contents.stages
    if not 0 < len(stages) <= MAX_STAGES or card.window_s != stages[0].rules.spec.window_s:
        raise ValueError("its stages do not fit its card")
    fitted = [FittedStage(stage.rules, _data(stage, card), len(card.grades)) for stage in stages]
    return TrainedModel(card, fitted)


def _data(stage: StoredStage, card: Card) -> StageData:
    rules, count = stage.rules, len(stage.grades)
    spec, width = rules.spec, len(rules.spec.channels)
    table = spec.window_s is None
    shape = (count, width) if table else (count, spec.points, width)
    signals = np.frombuffer(stage.signals, "<f4").reshape(shape).astype(float)
    published = np.frombuffer(stage.published, "<f4").reshape(count, -1).astype(float)
    grades, folds, scores, weights = (
        np.array(column).reshape(count)
        for column in (stage.grades, stage.folds, stage.scores, stage.weights)
    )
    checked = {check.task for check in stage.checks}
    sound = (
        count <= (MAX_ROWS if table else MAX_RUNS) + MAX_REFERENCES
        and 0 < width <= (MAX_COLUMNS if table else MAX_CHANNELS)
        and len(spec.levels) in (0, width)
        and (spec.tail is None or spec.tail.suits(width))
        and len(card.grades) <= MAX_GRADES
        and grades.max() < len(card.grades)
        and card.channels == spec.channels
        and table == (card.window_s is None)
        and (table or 0 < (spec.window_s or 0) < math.inf)
        and ("grade" in rules.members) == (rules.confidence is not None) == (len(card.grades) > 1)
        and (
            not (c := rules.confidence)
            or {len(c.usual_margins), len(c.shifts or card.grades)} == {len(card.grades)}
        )
        and (not c or np.shape(c.confusions) in ((0,), (len(card.grades),) * 2))
        and len(set(rules.confirmed)) == len(rules.confirmed)
        and ("score" in rules.members) == (rules.spread is not None)
        and all(0 < len(members) <= MAX_MEMBERS for members in rules.members.values())
        and ("nearest" in rules.limits.scales or not (rules.limits.scales or rules.members))
        and (rules.limits.own is None or (card.grades and rules.limits.own > 0))
        and all(s.scatter > 0 < s.weight for s in rules.limits.scales.values())
        and checked >= {*rules.members, *([OWN] if rules.limits.own else [])} != set()
        and len(stage.checks) <= 6 * CHECKS
        and np.isfinite(signals).all()
        and ((weights >= 1) & (weights <= 100)).all()
    )
    if not sound:
        raise ValueError("its parts do not fit together")
    return StageData(
        ModelInputs(signals, published), LabelArrays(grades, scores, folds, folds), weights
    )
