"""The ways to get from readings to a grade or score, and which of them training tries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs
from enose.learn.data.kinetics import Kinetics
from enose.learn.data.labels import LabelArrays, Mask, Task, assign_folds
from enose.learn.data.splits import Splits, by_fold, crossed
from enose.learn.data.views import (
    RandomFourierFeatures,
    Standard,
    View,
    ViewName,
    plain_view,
    published,
)
from enose.learn.predictors.linear import Fits, Ridge, discriminant

Predictor = Callable[[Floats], Floats]
"""From rows of a view to a column for each grade, the largest being the answer; or to a score."""

Solver = Literal["ridge", "discriminant", "recipe"]

RECIPE_FOLDS = 5
LIGHT_PENALTY, HEAVY_PENALTY = 0.05, 1.2
"""Clean recordings do best with the first, and noisy ones with the second."""


class Setting(msgspec.Struct, frozen=True):
    view: ViewName
    solver: Solver
    penalty: float = 0
    recipe: str = ""
    columns: tuple[str, ...] = ()
    """The names of the recipe's features."""
    recipe_version: int = 1

    def __str__(self) -> str:
        return self.recipe or f"{self.solver} ({self.penalty:g}) on {self.view}"


def candidates(task: Task, spec: InputSpec) -> dict[Setting, float]:
    """Each with its weight before any evidence. Small sets cannot rank many models."""
    rich = rich_view(spec)
    if task == "grade" and spec.window_s is None:
        return {
            Setting("pattern", "discriminant", 0.01): 1,
            Setting("levels", "discriminant", 0.01): 0.025,
            Setting("levels", "discriminant", 0.3): 0.025,
            Setting("fourier", "ridge", LIGHT_PENALTY): 0.025,
        }
    if task == "grade":
        return {
            Setting("curves", "ridge", LIGHT_PENALTY): 1,
            Setting("curves", "ridge", HEAVY_PENALTY): 1,
            Setting("levels", "discriminant", 0.1): 0.5,
            Setting("pattern", "discriminant", 0.1): 0.5,
        }
    bent = {Setting(rich, "ridge", LIGHT_PENALTY): 1, Setting(rich, "ridge", HEAVY_PENALTY): 0.5}
    if spec.no_baseline:  # a straight line would follow a drifting level without bound
        return bent
    return bent | {Setting("levels", "ridge", 0.001): 0.5, Setting("levels", "ridge", 0.03): 0.25}


def rich_view(spec: InputSpec) -> ViewName:
    """The view that can follow what no straight line does."""
    return "fourier" if spec.window_s is None else "curves"


class _Standardised:
    def __init__(self, view: View, taught: ModelInputs) -> None:
        self._view, self._standard = view, Standard(view(taught))

    def __call__(self, readings: ModelInputs) -> Floats:
        return self._standard(self._view(readings))


def view_of(name: ViewName, taught: ModelInputs) -> View:
    match name:
        case "curves":
            return Kinetics(taught)
        case "unclipped curves":  # in files of format 1
            return Kinetics(taught, clip=np.inf)
        case "fourier":
            return RandomFourierFeatures(taught)
        case "published":
            return published
    return _Standardised(plain_view(taught, pattern=name == "pattern"), taught)


@dataclass(frozen=True)
class PredictionTask:
    """One task over rows that all have its label."""

    task: Task
    labels: LabelArrays
    grade_count: int

    def targets(self) -> Floats:
        if self.task == "score":
            return self.labels.scores[:, None]
        return np.asarray(np.eye(self.grade_count)[self.labels.grades])

    def take(self, rows: np.ndarray) -> "PredictionTask":
        return PredictionTask(self.task, self.labels.take(rows), self.grade_count)


class TaughtRows:
    """The views of the taught runs and their rows, each made only when it is asked for."""

    def __init__(self, readings: ModelInputs) -> None:
        self.readings = readings
        self.views: dict[ViewName, View] = {}
        self._rows: dict[ViewName, Floats] = {}
        self._ridges: dict[tuple[ViewName, bytes], Ridge] = {}
        self._fits: dict[tuple[ViewName, bytes], Fits] = {}

    def rows(self, name: ViewName) -> Floats:
        if name not in self.views:
            self.views[name] = view_of(name, self.readings)
        if name not in self._rows:
            self._rows[name] = self.views[name](self.readings)
        return self._rows[name]

    def forget_rows(self) -> None:
        """They and their products are most of a training's memory. Views and fits are kept."""
        self._rows.clear()
        self._ridges.clear()

    def ridge(self, name: ViewName, which: Mask) -> Ridge:
        if (key := (name, which.tobytes())) not in self._ridges:
            rows = self.rows(name) if which.all() else self.rows(name)[which]
            self._ridges[key] = Ridge(rows, self._fits.setdefault(key, {}))
        return self._ridges[key]


def fit(setting: Setting, data: Ridge, problem: PredictionTask, weights: Floats) -> Predictor:
    """`data` holds a row of the setting's view for each row of the problem."""
    rows = data.rows
    match setting.solver:
        case "ridge":
            return data.fit(problem.targets(), weights, setting.penalty)
        case "discriminant":
            classes = problem.labels.grades
            return discriminant(rows, classes, problem.grade_count, weights, setting.penalty)
    from enose.learn.predictors.recipefit import fit_recipe, recipe_outputs  # loads scikit-learn

    pipeline = fit_recipe(
        setting.recipe,
        setting.recipe_version,
        setting.columns,
        rows,
        problem.task,
        problem.labels,
        weights,
    )
    return partial(recipe_outputs, pipeline, problem.grade_count if problem.task == "grade" else 0)


def held_out(
    setting: Setting, data: Ridge, problem: PredictionTask, splits: Splits | None = None
) -> Floats:
    """Each row's outputs from a fit that saw nothing of its split, by default its fold."""
    labels, targets = problem.labels, problem.targets()
    if splits is None:
        most = RECIPE_FOLDS if setting.solver == "recipe" else len(targets)
        splits = by_fold(assign_folds(labels.folds, labels.grades, labels.scores, most))
    if setting.solver == "ridge":
        return data.held_out(targets, splits, setting.penalty)

    def answer(out: Mask) -> Floats:
        rest = Ridge(data.rows[~out])
        return fit(setting, rest, problem.take(~out), np.ones(len(rest.rows)))(data.rows[out])

    return crossed(splits, targets.shape, answer)
