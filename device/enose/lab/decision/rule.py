"""The decision rule, as docs/decision.md states it. Pure: every interface only renders its answers.

Line 3 is guarded acceptance: see ILAC-G8 and JCGM 106.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple, get_args

from enose.core.results.card import Card
from enose.core.results.decision import Conclusion, Decision, Fit, Reason, Span
from enose.core.results.product import Limits
from enose.core.results.records import StoredRun
from enose.core.results.verdict import Verdict
from enose.core.spelling import known_grade

COUNTED: tuple[Reason, ...] = get_args(Fit)
"""The reasons of the runs that count."""
WIDEST_GAP = 1 / 3
"""Between neighbouring taught scores, as a share of their range. A wider one is untaught."""

_CONCLUSIONS: dict[Reason, Conclusion] = {
    "within": "pass",
    "outside": "fail",
    "check_failed": "in_doubt",
    "model_doubted": "in_doubt",
    **dict.fromkeys(("not_measured", "excluded", "faulty", "held", "refused"), "no_result"),
}


class Grades(NamedTuple):
    """A product's grades."""

    scale: Sequence[str] = ()
    """In order."""
    others: Sequence[str] = ()
    """Named by labels, but with no place on the scale."""
    passing: Sequence[str] = ()


# Line 1: a verdict is a range.


def span_of(verdict: Verdict, card: Card, grades: Grades) -> Span | None:
    """None if the model refused the run."""
    if verdict.cause == "unlike" and card.matching and card.matching.can_fail:
        # The model knows one grade, and says that the sample is anything but that.
        return Span(
            _untaught([*grades.scale, *grades.others, *grades.passing], card), or_other=True
        )
    if not (own := _own_span(verdict)):
        return None
    beside = [other for grade in own.grades for other in untaught_beside(grade, card, grades)]
    scores = own.scores
    if verdict.interval:
        low, high = verdict.interval
        # An untaught score is taken for the nearest taught ones, give or take the model's error.
        reach = (high - low) / 2
        for start, end in untaught_scores(card):
            if start <= verdict.interval[1] + reach and end >= verdict.interval[0] - reach:
                low, high = min(low, start), max(high, end)
        scores = None if low == -inf else low, None if high == inf else high
    return Span(tuple(dict.fromkeys([*own.grades, *beside])), scores)


def _own_span(verdict: Verdict) -> Span | None:
    grades = verdict.candidates or ((verdict.grade,) if verdict.grade is not None else ())
    scores = verdict.interval or (None if verdict.score is None else (verdict.score,) * 2)
    return Span(grades, scores) if grades or scores else None


def _untaught(grades: Sequence[str], card: Card) -> tuple[str, ...]:
    return tuple(grade for grade in dict.fromkeys(grades) if not known_grade(grade, card.grades))


def untaught_beside(grade: str, card: Card, grades: Grades) -> Iterator[str]:
    """The grades that the model could take for this one, because it never learnt them."""
    scale = grades.scale
    if own := known_grade(grade, scale):
        for side in (scale[: scale.index(own)][::-1], scale[scale.index(own) + 1 :]):
            yield from takewhile(lambda other: not known_grade(other, card.grades), side)
    # A grade with no place on the scale could lie anywhere.
    placeless = [g for g in grades.passing if not (own and known_grade(g, scale))]
    yield from _untaught([*grades.others, *placeless], card)
    # A grade that it usually got wrong in its own test was shown to it, but not learnt.
    for place, row in enumerate(card.grading.confusion if card.grading else ()):
        if 2 * row[place] < sum(row) and dict(zip(card.grades, row, strict=False)).get(grade):
            yield card.grades[place]


def untaught_scores(card: Card) -> list[tuple[float, float]]:
    """Each stretch, from the lowest. No score lies below zero if no taught one did."""
    if not card.scoring:
        return []
    low, high = card.scoring.scores
    taught = sorted(point.true for point in card.scoring.points)
    gaps = [(a, b) for a, b in pairwise(taught) if b - a > WIDEST_GAP * (high - low)]
    return [(0 if low >= 0 else -inf, low), *gaps, (high, inf)]


# Line 3: a run passes if its whole range is inside the limits, and fails if all of it is outside.


def fit_of(verdict: Verdict, span: Span | None, limits: Limits) -> Fit:
    if span is None or (span.or_other and not limits.pass_grades):
        return "refused"
    if (fit := _fit(span, limits)) != "straddles":
        return fit
    own = _own_span(verdict)
    return "straddles" if own and _fit(own, limits) == "straddles" else "untaught"


def fit_of_label(grade: str | None, score: float | None, limits: Limits) -> Fit:
    scores = None if score is None else (score, score)
    return _fit(Span(() if grade is None else (grade,), scores), limits)


def _fit(span: Span, limits: Limits) -> Fit:
    fits: set[Fit] = set()
    if limits.pass_grades:
        passing = [bool(known_grade(grade, limits.pass_grades)) for grade in span.grades]
        passing += [False] * span.or_other
        fits.add(_side(all(passing), not any(passing)) if passing else "untestable")
    if limits.bounds and span.scores:
        low, high = _ends(*span.scores)
        least, most = _ends(limits.min_score, limits.max_score)
        fits.add(_side(least <= low and high <= most, high < least or most < low))
    elif limits.bounds:
        fits.add("untestable")
    gravest: tuple[Fit, ...] = ("outside", "untestable", "straddles", "within")
    return next((fit for fit in gravest if fit in fits), "no_limits")


def _side(inside: bool, outside: bool) -> Fit:
    return "within" if inside else "outside" if outside else "straddles"


def _ends(low: float | None, high: float | None) -> tuple[float, float]:
    return -inf if low is None else low, inf if high is None else high


def is_looser(new: Limits, old: Limits) -> bool:
    """Whether the new limits let anything through that the old ones did not."""
    allowed = Span(new.pass_grades, (new.min_score, new.max_score), or_other=not new.pass_grades)
    return _fit(allowed, old) not in ("within", "no_limits")


# Line 2: which runs count.


def decide_run(run: StoredRun) -> Decision:
    reason = "excluded" if run.labels.excluded else reason_if_included(run)
    return Decision(_CONCLUSIONS.get(reason, "not_judged"), reason, run.id)


def reason_if_included(run: StoredRun) -> Reason:
    judgement, status = run.judgement, run.verdict.status
    if run.kind != "measure":
        return "not_measured"
    if run.outcome != "complete" or status in ("invalid", "no_sample"):
        return "faulty"
    if status == "held":
        return "held"
    if not judgement or status == "ungraded":
        return "pending"
    if run.failed_later:
        return "check_failed"
    if run.model_doubted:
        return "model_doubted"
    if judgement.fit == "within" and _labelled_outside(run, judgement.limits):
        return "labelled"
    return judgement.fit


def counts(decision: Decision) -> bool:
    return decision.reason in COUNTED or decision.reason == "labelled"


def _labelled_outside(run: StoredRun, limits: Limits | None) -> bool:
    """A label is what a person or a reference method found, so no PASS may contradict it."""
    labels = run.labels
    return fit_of_label(labels.grade, labels.score, limits or Limits()) == "outside"


# Lines 4 and 5: the sample.


def decide_sample(
    runs: Sequence[StoredRun], *, unsaved: bool = False, incomplete: bool = False
) -> Decision:
    """From all of its runs, oldest first. `incomplete` says that some are lost or left out."""
    included = [run for run in runs if not run.labels.excluded]
    decisions = [decide_run(run) for run in included]

    def having(*reasons: Reason) -> list[Decision]:
        return [decision for decision in decisions if decision.reason in reasons]

    if failing := having("outside"):
        return failing[0]
    passing = [run for run, one in zip(included, decisions, strict=True) if one.reason == "within"]
    if not passing:
        none = Decision("no_result", "excluded")
        found = min(reversed(decisions), key=_how_little_it_says, default=none)
        return Decision("no_result", "pending", found.run) if found.reason == "pending" else found
    counted = [run for run, one in zip(included, decisions, strict=True) if counts(one)]
    for limits in dict.fromkeys(run.judgement.limits for run in counted if run.judgement):
        if labelled := [run.id for run in runs if _labelled_outside(run, limits)]:
            return Decision("not_judged", "labelled", labelled[-1])
        if lenient := [run.id for run in passing if limits and not _also_within(run, limits)]:
            return Decision("not_judged", "pending", lenient[0])
    if unsaved or having("pending"):
        return Decision("not_judged", "pending", next((one.run for one in having("pending")), None))
    if incomplete:
        return Decision("not_judged", "incomplete")
    if 2 * len(passing) <= sum(map(counts, decisions)):
        return Decision("not_judged", "outnumbered")
    return Decision("pass", "within", passing[-1].id)


def _also_within(run: StoredRun, limits: Limits) -> bool:
    """Whether a run that passed meets the limits that another run of its sample was judged by."""
    if not (judgement := run.judgement) or judgement.limits == limits:
        return True
    return _fit(judgement.span or _own_span(run.verdict) or Span(), limits) == "within"


def _how_little_it_says(decision: Decision) -> tuple[bool, bool, bool]:
    says = decision.conclusion if decision.reason != "pending" else "no_result"
    return decision.reason == "not_measured", says != "not_judged", says != "in_doubt"
