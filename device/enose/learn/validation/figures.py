"""The figures of a card, from the answers to held-out runs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enose.core.results.card import (
    LEAST_SAMPLES_A_GRADE,
    Grading,
    HeldOutRun,
    Matching,
    Range,
    SameDay,
    ScorePoint,
    Scoring,
    Suspect,
)
from enose.core.signal.run import Example, Floats
from enose.core.text import figure
from enose.core.unit.commands import NORMAL
from enose.learn.comparison import spaced_rows
from enose.learn.data.labels import FOLDS, Ints, LabelArrays, Mask, assign_folds
from enose.learn.data.splits import by_day, by_fold
from enose.learn.data.stages import MIN_RUNS_A_GRADE
from enose.learn.decision import verdict_of
from enose.learn.predictors.mixture import described
from enose.learn.stage import StageRules
from enose.learn.validation.held_out import Test
from enose.learn.validation.intervals import confusion_counts, rmse_interval, share_interval
from enose.learn.validation.selection import Answers, Validation

MAX_SUSPECTS = 12
MAX_CONTRADICTED = 0.3
"""A model that gets more than this share wrong is no judge of labels."""


class HeldOutResults(NamedTuple):
    """How the taught runs fared while they were held out."""

    examples: Sequence[Example]
    labels: LabelArrays
    grades: Sequence[str]
    same_day: Answers
    """With samples held out."""
    untaught: Answers | None
    """With each run's whole grade left out."""
    answers: Answers
    """With days held out, for each grade that allows it."""
    days: Ints
    """The day of each of those answers, or -1 if it is the same day's."""

    def rows(self, task: str) -> Mask:
        has = self.labels.has("grade" if task == "grade" else "score")
        return np.asarray(has & (self.answers.stage >= 0))

    @property
    def days_tested(self) -> int:
        return len(set(self.days.tolist()) - {-1})

    def share(self, hits: Mask, rows: Mask) -> tuple[float, Range]:
        days = self.days[rows] if self.days_tested else None
        values = hits[rows].astype(float)
        return 100 * float(values.mean()), share_interval(values, self.labels.clusters[rows], days)

    def on_the_same_day(self, hits: Mask) -> SameDay | None:
        rows = self.labels.has("grade") & (self.same_day.stage >= 0)
        values, clusters = hits[rows].astype(float), self.labels.clusters[rows]
        found = SameDay(100 * float(values.mean()), share_interval(values, clusters))
        return found if self.days_tested else None


def record_of(
    validation: Validation, examples: Sequence[Example], grades: Sequence[str], days: Ints
) -> HeldOutResults:
    labels, tests = validation.labels, validation.stages[-1].tests
    asked: list[Test] = ["samples", "grades"] if "grades" in tests else ["samples"]
    joined = assign_folds(labels.folds, labels.grades, labels.scores, FOLDS)
    same, *untaught = validation.nested(asked, [split.tested for split in by_fold(joined)])
    answers, on_days = same, np.zeros(len(days), bool)
    if splits := by_day(labels, days):
        folds = {days[split.tested].min(): np.isin(days, days[split.tested]) for split in splits}
        [other] = validation.nested(["days"], [*folds.values()])
        tested = np.bincount(labels.grades + 1, other.stage >= 0)
        on_days = (tested >= MIN_RUNS_A_GRADE)[labels.grades + 1]
        if not (labels.has("score") & on_days & (other.stage >= 0)).any():
            on_days &= ~labels.has("score")
        answers = same.but(on_days, other)
    days = np.where(on_days & (answers.stage >= 0), days, -1)
    return HeldOutResults(examples, labels, grades, same, next(iter(untaught), None), answers, days)


def same_day_grades(record: HeldOutResults) -> tuple[str, ...]:
    """Those that could not be tested on another day."""
    tested = record.labels.grades[record.days >= 0]
    return tuple(grade for place, grade in enumerate(record.grades) if place not in tested)


def grading_of(record: HeldOutResults, stages: Sequence[StageRules], risk: float) -> Grading | None:
    if not (last := stages[-1]).confidence:
        return None
    ever_ok = any(
        x.tested and x.confidence and x.confidence.needed_lead is not None for x in stages
    )
    rows, truth, told, count = (
        record.rows("grade"),
        record.labels.grades,
        record.answers.told,
        len(record.grades),
    )
    wrong, ok = truth != told.guess, rows & told.ok & ever_ok
    wrong_pct, interval_pct = record.share(wrong, rows)
    refused: Floats = np.empty(0)
    if untaught := record.untaught:
        asked = untaught.stage >= 0
        runs = np.maximum(np.bincount(truth[asked], minlength=count), 1)
        refused = 100 * np.bincount(truth[asked], untaught.told.distance[asked] > 1, count) / runs
    return Grading(
        predictor=described(last.members["grade"]),
        wrong_pct=wrong_pct,
        interval_pct=interval_pct,
        risk_pct=100 * risk,
        ever_ok=ever_ok,
        ok_pct=100 * float(ok[rows].mean()),
        ok_wrong_pct=100 * float(wrong[ok].mean()) if ok.any() else None,
        confusion=confusion_counts(truth[rows], told.guess[rows], count),
        untaught_refused_pct=tuple(refused.round(1).tolist()),
        same_day=record.on_the_same_day(truth != record.same_day.told.guess),
    )


def matching_of(
    record: HeldOutResults, risk: float, odd: Sequence[str], lots: int, *, no_baseline: bool
) -> Matching | None:
    if len(record.grades) != 1:
        return None
    # Levels move from day to day by more than many a bad lot differs.
    varied = lots >= LEAST_SAMPLES_A_GRADE and (record.days_tested > 0 or not no_baseline)
    refused_pct, interval_pct = record.share(record.answers.told.distance > 1, record.rows("grade"))
    return Matching(
        refused_pct=refused_pct,
        interval_pct=interval_pct,
        risk_pct=100 * risk,
        odd=tuple(odd),
        same_day=record.on_the_same_day(record.same_day.told.distance > 1),
        can_fail=varied or NORMAL in record.grades,  # air has no lots
    )


def scoring_of(record: HeldOutResults, last: StageRules) -> Scoring | None:
    if not last.spread:
        return None
    labels, scores = record.labels, record.answers.told.score
    rows = np.flatnonzero(record.rows("score") & ~np.isnan(scores))
    squares = (scores[rows] - labels.scores[rows]) ** 2
    days = record.days[rows] if record.days_tested else None
    same_day = float(np.sqrt(np.nanmean((record.same_day.told.score - labels.scores) ** 2)))
    return Scoring(
        predictor=described(last.members["score"]),
        rmse=float(np.sqrt(squares.mean())),
        interval=rmse_interval(squares, labels.clusters[rows], days),
        scores=last.spread.scores,
        half_width=sum(last.spread.half_widths) / 2,
        ever_ok=last.spread.useful and last.tested,
        points=tuple(
            ScorePoint(record.examples[i].name, float(labels.scores[i]), float(f"{scores[i]:.5g}"))
            for i in rows[spaced_rows(len(rows))]
        ),
        same_day_rmse=same_day if record.days_tested else None,
    )


def held_out_runs(record: HeldOutResults) -> tuple[HeldOutRun, ...]:
    rows, runs = np.flatnonzero(record.answers.stage >= 0), []
    for row in rows[spaced_rows(len(rows))].tolist():
        example, v = record.examples[row], verdict_of(record.answers.told, row, record.grades)
        if example.grade or not record.grades:
            labels = example.grade, example.score
            runs.append(HeldOutRun(*labels, v.status, v.cause, v.candidates, v.score, v.interval))
    return tuple(runs)


def suspects_of(record: HeldOutResults) -> tuple[Suspect, ...]:
    """Runs that the rest of the data firmly contradicts, the worst first. Another day's mistakes
    are the model's, so these come from held-out samples."""
    labels, told, grades = record.labels, record.same_day.told, record.grades
    found: dict[int, tuple[float, str, str]] = {}
    answered = record.same_day.stage >= 0
    misses = np.where(answered, np.abs(told.score - labels.scores), np.nan)
    if not np.isnan(misses).all():
        limit = max(6 * np.nanmedian(misses), 0.1 * np.ptp(labels.scores[labels.has("score")]))
        for row in np.flatnonzero(misses > limit).tolist():
            found[row] = misses[row] / limit, f"{labels.scores[row]:g}", figure(told.score[row])
    graded = answered & labels.has("grade")
    contradicted = graded & (told.guess != labels.grades)
    if contradicted.sum() > MAX_CONTRADICTED * graded.sum():
        contradicted[:] = False
    sizes, against = Counter(labels.clusters), Counter(labels.clusters[contradicted])
    for row in np.flatnonzero(contradicted).tolist():
        cluster, confidence = labels.clusters[row], told.confidence[row]
        if confidence >= 0.85 or (against[cluster] == sizes[cluster] > 2 and confidence >= 0.6):
            found[row] = 1 + confidence, grades[labels.grades[row]], grades[told.guess[row]]
    worst = sorted(found, key=lambda row: -found[row][0])[:MAX_SUSPECTS]
    return tuple(Suspect(record.examples[row].name, *found[row][1:]) for row in worst)
