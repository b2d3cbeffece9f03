"""How far an answer can be trusted, learnt from answers to held-out runs."""

import math
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from enose.core.results.card import LIKE_GUESSING
from enose.core.signal.run import Floats
from enose.learn.data.labels import Ints, Mask
from enose.learn.validation.intervals import confusion_counts

RISK = 0.05
"""The share of `ok` grades that may be wrong, by default."""
LEAST_MARGIN = 0.55
"""Of a grade's usual margin. With less, a run is about as near the boundary as its grade."""
PRIOR_SAMPLES, GRADE_PRIOR = 10, 2
"""A weak model's best few answers may be right by luck. So their error is taken together with
this many samples at the usual error of their grades."""
GRADE_SCATTER = 0.7
"""How the grades' log odds of being right are expected to differ."""
COVERAGE = 0.9


def margins(outputs: Floats) -> Floats:
    """The lead of the likeliest grade over the next."""
    ranked = np.sort(outputs, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])


def usual_margin(outputs: Floats) -> float:
    return float(np.median(margins(outputs))) + 1e-9


class GradeConfidence(NamedTuple):
    confidence: Floats
    sure: Mask
    candidates: Mask
    """A column for each grade."""


class ConfidenceCalibration(msgspec.Struct, frozen=True):
    """The chance that a grade is right, as a logistic curve over its margin."""

    usual_margins: tuple[float, ...]
    slope: float = 0
    offset: float = 0
    needed_lead: float | None = None
    """For `ok`, with the grade's shift. None if no answer was reliable enough."""
    least_lead: float = 0
    """For `ok`, without it."""
    shifts: tuple[float, ...] = ()
    """Added to each grade's lead. Grades that are often confused then do not silence the others."""
    reach: float | None = None
    """Without `ok`, the candidates are the two likeliest grades and any within this margin. None
    in files before format 3, which name none."""
    confusions: tuple[tuple[int, ...], ...] = ()
    """How often each two grades were taken for each other. The reach grows with it."""

    def leads(self, outputs: Floats) -> tuple[Floats, Floats]:
        """0 for a tie and 1 for the grade's usual margin, far beyond which it says little more.
        And the same with the grade's shift."""
        guesses = outputs.argmax(axis=1)
        lead = np.log2(1 + np.minimum(margins(outputs) / np.array(self.usual_margins)[guesses], 3))
        return lead, lead + np.array(self.shifts)[guesses] if self.shifts else lead

    def judge(self, outputs: Floats) -> GradeConfidence:
        lead, shifted = self.leads(outputs)
        needed = np.inf if self.needed_lead is None else self.needed_lead
        sure = (shifted >= needed) & (lead >= self.least_lead)
        behind = outputs.max(axis=1)[:, None] - outputs
        candidates = behind <= 0
        if not sure.all():
            candidates |= ~sure[:, None] & (behind <= margins(outputs)[:, None])
            if self.reach and self.confusions:
                reach = self.reach * _stretch(np.array(self.confusions)[outputs.argmax(axis=1)])
                candidates |= ~sure[:, None] & (behind <= reach)
        return GradeConfidence(_logistic(self.slope * shifted + self.offset), sure, candidates)


def _stretch(confusions: np.ndarray) -> Floats:
    return np.asarray(np.sqrt(1 + confusions))


def _logistic(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def fit_confidence(
    outputs: Floats, grades: Ints, risk: float, *others: tuple[Floats, Ints], replicates: float = 1
) -> ConfidenceCalibration:
    """From held-out outputs and the true grades. `others` are more of both, as from other days:
    the promise of `ok` and of the candidates must hold for each alone. `replicates` is the
    runs a sample."""
    trials = [(outputs, grades), *(trial for trial in others if len(trial[1]))]
    right, margin = outputs.argmax(axis=1) == grades, margins(outputs)
    overall = usual_margin(outputs)
    # Close neighbours never lead by much, however well they are told apart.
    usual = tuple(
        min(overall, median([overall, *margin[right & (grades == grade)].tolist()]) + 1e-12)
        for grade in range(outputs.shape[1])
    )
    every, truth = (np.concatenate(parts) for parts in zip(*trials, strict=True))
    found = _curve(ConfidenceCalibration(usual), every, truth)
    found = replace(found, least_lead=math.log2(1 + LEAST_MARGIN * min(1, RISK / risk)))
    # A grade's error is taken together with a few samples at the error of all the grades.
    guesses, prior = outputs.argmax(axis=1), GRADE_PRIOR * replicates
    wrong, runs = (np.bincount(guesses, x, len(usual)) for x in (~right, None))
    errors = (wrong + prior * np.mean(~right)) / (runs + prior)
    needed = _needed_lead(found, outputs, grades, risk, errors[guesses], replicates)
    for trial in trials[1:]:  # a few days understate how bad the next may be
        needed = max(needed, _needed_lead(found, *trial, risk / 2, None, replicates))
    guessing = 1 - np.bincount(grades).max() / len(grades)
    if needed < np.inf and np.mean(~right) <= LIKE_GUESSING * guessing:
        found = replace(found, needed_lead=needed)
    table = np.array(confusion_counts(truth, every.argmax(axis=1), len(usual)))
    found = replace(found, confusions=tuple(map(tuple, (table + table.T).tolist())))
    reach = max(_reach(found, *trial, risk) for trial in trials)
    return replace(found, reach=max(reach, LEAST_MARGIN * min(usual)))


def _curve(found: ConfidenceCalibration, outputs: Floats, grades: Ints) -> ConfidenceCalibration:
    """Newton's method with a prior, so that a few runs that are all right claim little."""
    guesses, count = outputs.argmax(axis=1), outputs.shape[1]
    # A grade's shift is partly its own, and partly follows from how small its usual margin is.
    closeness = np.log2(found.usual_margins) - np.log2(max(found.usual_margins))
    by_grade = np.column_stack([closeness, np.eye(count)])
    x = np.column_stack([found.leads(outputs)[0], np.ones(len(grades)), by_grade[guesses]])
    precision, terms = np.array([3, 0.7, 3, *[GRADE_SCATTER] * count]) ** -2, np.zeros(3 + count)
    for _ in range(12):
        p = _logistic(x @ terms)
        curvature = x.T * (p * (1 - p)) @ x + np.diag(precision)
        step = np.linalg.solve(curvature, x.T @ ((guesses == grades) - p) - precision * terms)
        terms += step
        if np.abs(step).max() < 1e-6:
            break
    slope, offset, shifts = float(terms[0]), float(terms[1]), (by_grade @ terms[2:]).tolist()
    if slope <= 0:  # the margin says nothing, which leaves the share that was right
        right = int((guesses == grades).sum())
        return replace(found, offset=math.log((right + 1) / (len(grades) - right + 1)))
    return replace(found, slope=slope, offset=offset, shifts=tuple(x / slope for x in shifts))


def _needed_lead(
    found: ConfidenceCalibration,
    outputs: Floats,
    grades: Ints,
    risk: float,
    usual_errors: Floats | None,
    replicates: float,
) -> float:
    """The least at which no more than `risk` of the `ok` grades are wrong.

    `usual_errors` is that of each run's best guess: the runs must then also show that they were not
    right by luck, or the lead is infinite. Without it they need only not contradict.
    """
    lead, shifted = found.leads(outputs)
    least = (math.log(1 / min(0.5, 2 * risk) - 1) - found.offset) / (found.slope + 1e-9)
    rows = np.flatnonzero((shifted >= least) & (lead >= found.least_lead))
    order = rows[np.argsort(-shifted[rows], kind="stable")]
    runs, prior = np.arange(1, len(order) + 1), PRIOR_SAMPLES * replicates
    wrong = np.cumsum((outputs.argmax(axis=1) != grades)[order], dtype=float)
    if usual_errors is not None:
        wrong += prior * np.cumsum(usual_errors[order]) / runs
    if not len(safe := np.flatnonzero(wrong <= risk * (runs + prior))):
        return float(shifted[order].max(initial=least)) + 1e-9 if usual_errors is None else np.inf
    return least if safe[-1] == len(order) - 1 else float(shifted[order[safe[-1]]])


def _reach(found: ConfidenceCalibration, outputs: Floats, grades: Ints, risk: float) -> float:
    """A conformal bound: it takes in the true grade of all but `risk` of the unsure runs."""
    behind = outputs.max(axis=1) - outputs[np.arange(len(grades)), grades]
    # Each run is judged without its own mistake.
    others = np.array(found.confusions)[outputs.argmax(axis=1), grades] - 1
    needed = np.where(behind > margins(outputs), behind / _stretch(others), 0)[
        ~found.judge(outputs).sure
    ]
    return _conformal(needed, 1 - risk) if len(needed) else 0


def _conformal(values: Floats, share: float) -> float:
    """The value that a new one stays within that often, or with too few of them the greatest."""
    return float(np.sort(values)[min(len(values), math.ceil(share * (len(values) + 1))) - 1])


class Spread(msgspec.Struct, frozen=True):
    """Half the width of a score's interval at each end of the taught range, and linear between."""

    scores: tuple[float, float]
    half_widths: tuple[float, float]
    useful: bool = True
    """False if the score is little better than guessing."""
    least: float | None = None
    """No score or interval goes below this: zero, if no taught score did."""

    @property
    def floor(self) -> float:
        return -np.inf if self.least is None else self.least


def fit_spread(
    estimates: Floats, scores: Floats, samples: int, *others: tuple[Floats, Floats]
) -> Spread:
    """A conformal interval. Errors often grow with the score, and so may its width.

    `others` are more estimates and scores, as from other days. It must hold for each alone.
    """
    ends = float(scores.min()), float(scores.max())
    errors = np.abs(estimates - scores) + 1e-9 * (ends[1] - ends[0]) + 1e-300
    place = np.interp(estimates, ends, (-1, 1))
    centred = place - place.mean()
    tilt = centred @ errors / errors.mean() / (centred @ centred + 5)
    at_ends = np.maximum(1 + tilt * (np.array([-1, 1]) - place.mean()), 0.4)
    ratios = np.sort(errors / np.interp(estimates, ends, at_ends))
    # Replicates err together, so the allowance for a small set goes by samples, not runs.
    rank = math.ceil(len(ratios) * COVERAGE * (1 + 1 / max(samples, 12)))
    # With under nine samples, even the largest error is too small a bound.
    ratio, useful = ratios[rank - 1] * max(1, 9 / samples) ** 0.5, beats_guessing(estimates, scores)
    for more, truth in (pair for pair in others if len(pair[1])):
        misses = np.abs(more - truth)
        ratio = max(ratio, _conformal(misses / np.interp(more, ends, at_ends), COVERAGE))
        useful &= bool(np.sqrt(np.mean(misses**2)) <= LIKE_GUESSING * scores.std())
    low, high = (at_ends * ratio).tolist()
    return Spread(ends, (low, high), useful, 0.0 if ends[0] >= 0 else None)


def beats_guessing(estimates: Floats, scores: Floats) -> bool:
    return bool(np.sqrt(np.mean((estimates - scores) ** 2)) <= LIKE_GUESSING * scores.std())
