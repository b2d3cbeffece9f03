"""Run every trial, on several cores, and pool each model's held-out answers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from enose.core.signal.run import Floats
from enose.learn.estimators.svm import GridSVC, GridSVR
from enose.learn.predictors.recipes import REDUCTIONS, SCORING_MODELS, Recipe, final_step
from enose.study.data import StudyData
from enose.study.default import NAME, assessments, default_trial
from enose.study.document import Estimate
from enose.study.targets import Target
from enose.study.trials import Effort, FeatureSet, StudyTrial, many_grades, reduction_of, trials
from enose.study.workers import Job, Progress, run_jobs

CLASSIFIERS = ("mlp", "forest", "knn", "svm", "bayes", "lda")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model on one feature set, over all folds."""

    target: Target
    recipe: str
    model: str
    folds: Sequence[StudyTrial]

    def held_out(self, field: Callable[[StudyTrial], Floats]) -> Floats:
        """A column for each tested run, from the fold that held it out."""
        pooled = np.zeros_like(field(self.folds[0]), dtype=float)
        for trial, test in zip(self.folds, self.target.tests, strict=True):
            pooled[:, test] = field(trial)[:, test]
        return pooled[:, self.target.tested]

    @property
    def predicted(self) -> Floats:
        return self.held_out(lambda trial: trial.predicted)

    @cached_property
    def loss(self) -> Floats:
        """Each tested run's loss, as a mean over the repeated fits."""
        return self.held_out(lambda t: self.target.loss(t.predicted).mean(axis=0)[None]).ravel()

    def validation(self) -> Estimate:
        return self.target.figures(self.loss[None])[0]

    def training(self, measure: Callable[[StudyTrial, Any], Floats]) -> Floats:
        """The mean over the folds of `measure(trial, training runs)`."""
        parts = zip(self.folds, self.target.trains, strict=True)
        return np.asarray(np.mean([measure(trial, train) for trial, train in parts], axis=0))

    def training_loss(self) -> float:
        return float(self.training(lambda t, train: self.target.loss(t.predicted)[:, train].mean()))


class Results(NamedTuple):
    target: Target
    single: Sequence[FeatureSet]
    """The rows of the feature-by-classifier table."""
    reduced: Sequence[FeatureSet]
    """Complete, PCA and PLS."""
    outcomes: Mapping[tuple[FeatureSet, str], Outcome]
    grids: Mapping[FeatureSet, GridSVC | GridSVR]
    """Searched on all runs, for the figures alone."""

    default: Outcome | str
    """enose's own grader, or why it could not be trained."""
    same_day: Outcome | str
    """The same, on days that it was taught."""

    def defaults(self) -> list[Outcome]:
        return [] if isinstance(self.default, str) else [self.default]

    def ranked(self) -> list[Outcome]:
        """The papers' combinations, best first."""
        return best_first(self.outcomes.values())

    def leaders(self) -> list[Outcome]:
        """The default grader, and each other model on the features that suit it best."""
        own = {outcome.model: outcome for outcome in reversed(self.ranked())}
        return best_first([*self.defaults(), *reversed(own.values())])


def best_first(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return sorted(
        outcomes, key=lambda outcome: round(outcome.loss.mean() / outcome.target.y.var(), 9)
    )


@many_grades()
def _whole_grid(target: Target, chosen: FeatureSet, effort: Effort) -> GridSVC | GridSVR:
    X = reduction_of(target, chosen, np.ones(len(target.y), bool)).transform(
        target.of(chosen.features)
    )
    svm: GridSVC | GridSVR = final_step("svm", target.task)
    svm.set_params(step=effort.coarse_step, full_grid=True)
    return svm.fit(X, target.y, target.groups)


def _key(target: Target, train: NDArray[np.bool_]) -> bytes:
    """Where grades and scores have a fold in common, one default grader answers for both."""
    return target.rows.tobytes() + train.tobytes()


class _Plan(NamedTuple):
    target: Target
    single: list[FeatureSet]
    reduced: list[FeatureSet]

    def models(self) -> dict[FeatureSet, list[str]]:
        wanted = {chosen: list(CLASSIFIERS) for chosen in self.single}
        for chosen in self.reduced:
            wanted[chosen] = list(dict.fromkeys([*wanted.get(chosen, ()), *SCORING_MODELS]))
        return wanted

    def jobs(self, effort: Effort) -> Iterator[Job]:
        target, task = self.target, f"{self.target.task.title()}s"
        for chosen in self.reduced:
            yield Job(f"{task}: the SVM grid", partial(_whole_grid, target, chosen, effort))
        for chosen, models in self.models().items():
            for train in target.trains:
                step = f"{task}: {chosen.label}, {chosen.reduction}"
                run = partial(trials, target, chosen, models, train, effort)
                yield Job(step, run, short=chosen not in self.reduced)

    def results(self, answers: Iterator[Any], assessed: Mapping[bytes, Any]) -> Results:
        """Take the answers to `jobs`, in their order."""
        target, outcomes = self.target, {}
        grids = {chosen: next(answers) for chosen in self.reduced}
        for chosen, models in self.models().items():
            folds = [next(answers) for _ in target.tests]
            for model in models:
                recipe = str(Recipe(*chosen, model, target.absolute))
                outcomes[chosen, model] = Outcome(target, recipe, model, [f[model] for f in folds])
        defaults = (_default(each, assessed) for each in (target, target.within_days()))
        return Results(target, self.single, self.reduced, outcomes, grids, *defaults)


def _default(target: Target, assessed: Mapping[bytes, Any]) -> Outcome | str:
    own = [default_trial(target, rows, assessed[_key(target, rows)]) for rows in target.trains]
    failure = next((trial for trial in own if isinstance(trial, str)), None)
    return failure or Outcome(target, NAME, NAME, [t for t in own if not isinstance(t, str)])


def compare(
    data: StudyData,
    targets: Sequence[Target],
    features: tuple[str, ...] | None,
    effort: Effort,
    processes: int,
    progress: Progress,
) -> list[Results]:
    """`features` are those that PCA and PLS reduce."""
    reduced = [FeatureSet(features, reduction) for reduction in REDUCTIONS]
    plans = []
    for target in targets:
        rows = target.single_features() if target.task == "grade" else []
        plans.append(_Plan(target, [FeatureSet(row, "complete") for row in rows], reduced))
    own = {
        _key(target, rows): partial(assessments, data.examples_at(target.rows), rows, data.spec.law)
        for target in targets
        for rows in (*target.trains, *target.within_days().trains)
    }
    jobs = [Job("The default grader", job) for job in own.values()]
    jobs += [job for plan in plans for job in plan.jobs(effort)]
    answers = iter(run_jobs(jobs, processes, progress))
    assessed = {key: next(answers) for key in own}
    return [plan.results(answers, assessed) for plan in plans]
