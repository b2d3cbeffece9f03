"""How a run ended, for every interface."""

from typing import Literal

from msgspec.structs import replace

from enose.core.results.decision import Conclusion, Decision
from enose.core.results.product import Limits
from enose.core.results.records import CHECK_KINDS, StoredRun
from enose.core.results.verdict import Verdict
from enose.core.text import duration, figure
from enose.core.unit.commands import NORMAL
from enose.core.unit.status import NotTaught, OutcomeWords, Result
from enose.wording.decision import CONCLUSIONS, TONES, Tone, either, explanation, why
from enose.wording.limits import beside
from enose.wording.lists import capitalised, sentence
from enose.wording.state import UNTIMED

NOT_TAUGHT: dict[NotTaught, str] = {
    "excluded": "excluded",
    "incomplete": "not finished",
    "burn_in": "from before the sensors were burnt in",
    "other_setup": "from other sensors or another method",
    "faulty": "faulty",
    "no_sample": "no different from clean air",
    "failed_check": "a failed check",
    "held": "from a time when a quality check had failed or was overdue",
    "in_doubt": "in doubt, as the next quality check failed",
}
"""Each completes "The run is left out of training, because it is ..."."""

MOST_NAMED = 4
"""More candidates than these say too little to be worth reading."""
_REFUSALS = {
    "borderline": "Borderline",
    "unknown": "Unknown",
    "no_sample": "No sample",
    "invalid": "Invalid",
    "held": "Held",
    "ungraded": "Not graded",
}


def describe(
    run: StoredRun, not_taught: NotTaught | None, own: Decision, sample: Decision | None = None
) -> OutcomeWords:
    """A best guess is never among the words: it would pass for a grade."""
    verdict = run.verdict
    if not run.judgement:
        words = OutcomeWords("Under way")
    elif run.outcome != "complete":
        headline = "Stopped" if run.outcome == "stopped" else "Invalid"
        words = OutcomeWords(headline, details=_given(verdict.reason), tone="caution")
    elif run.kind in CHECK_KINDS:
        words = _of_check(run)
    elif run.kind == "teach":
        words = _of_taught(run, not_taught)
    else:
        words = _of_measurement(run, own)
    if sample and run.judgement:
        words = _beside_sample(words, own, sample)
    if run.early_s:
        early = f"It was measured {duration(run.early_s)} before its standing time was over."
        words = replace(words, details=(*words.details, early))
    if run.untimed:
        words = replace(words, details=(*words.details, UNTIMED))
    simulated = " [simulated]" * (run.simulated or verdict.simulated)
    return replace(words, line=_line(words, verdict) + simulated)


def verdict_text(verdict: Verdict) -> str:
    """A verdict alone, as of a file that is graded."""
    return _line(_said(verdict, Limits(), "score", ""), verdict)


def _given(*texts: str | Literal[False] | None) -> tuple[str, ...]:
    return tuple(text for text in texts if text)


def _said(verdict: Verdict, limits: Limits, quantity: str, unit: str) -> OutcomeWords:
    score = None
    if verdict.score is not None:
        score = f"{capitalised(quantity)} {beside(verdict.score, limits.bounds)} {unit}".strip()
    if verdict.matches:
        headline = "Normal air" if verdict.grade == NORMAL else "Match"
    elif 0 < len(grades := verdict.candidates or _given(verdict.grade)) <= MOST_NAMED:
        headline = f"Grade {either(grades)}"
    else:
        headline = _REFUSALS.get(verdict.status) or score or ""
    tone: Tone = "neutral" if verdict.status == "ok" else "caution"
    return OutcomeWords(headline, score=score, details=_given(verdict.reason), tone=tone)


def _of_measurement(run: StoredRun, own: Decision) -> OutcomeWords:
    limits = (run.judgement.limits if run.judgement else None) or Limits()
    words = _said(run.verdict, limits, run.score_name or "score", run.score_unit or "")
    if own.reason == "excluded" and run.verdict.status == "ok":
        return replace(words, conclusion="Excluded")
    if own.conclusion == "no_result" or own.reason in ("no_limits", "pending"):
        return words
    decided = own.conclusion in ("pass", "fail")
    return OutcomeWords(
        "Different" if decided and run.verdict.status == "unknown" else words.headline,
        CONCLUSIONS[own.conclusion],
        words.score,
        # The rule's own next step takes the place of the model's for a borderline run.
        _given(
            own.conclusion != "pass" and why(own.reason, run),
            *(() if run.verdict.status == "borderline" else words.details),
        ),
        TONES[own.conclusion] if decided else "caution",
    )


def _beside_sample(words: OutcomeWords, own: Decision, sample: Decision) -> OutcomeWords:
    """A PASS is shown only while the sample has one too."""
    if own.conclusion == sample.conclusion:
        return words
    said = CONCLUSIONS[sample.conclusion]
    if own.conclusion != "pass":
        decisive = sample.conclusion in ("pass", "fail")
        more = [f"By its other runs, the sample stands at {said}."] * decisive
        return replace(words, details=(*words.details, *more))
    cause = (
        f"Run {sample.run} failed." if sample.conclusion == "fail" else explanation(sample, None)
    )
    return replace(
        words,
        conclusion=f"Sample {said}" if sample.conclusion == "fail" else said,
        details=(f"This run is within the limits, but its sample is not passed. {cause}",),
        tone="bad" if sample.conclusion == "fail" else "caution",
    )


def _of_taught(run: StoredRun, not_taught: NotTaught | None) -> OutcomeWords:
    labels = run.labels
    if not_taught:
        reason = run.verdict.reason if not_taught in ("faulty", "no_sample") else None
        why = reason or f"It is {NOT_TAUGHT[not_taught]}."
        return OutcomeWords("Not taught", details=(why,), tone="caution")
    if not labels.taught:
        return OutcomeWords("Recorded", details=("It is taught once it has a grade or a score.",))
    told = [f"grade {labels.grade}"] * (labels.grade is not None)
    if labels.score is not None:
        told.append(f"{run.score_name or 'score'} {labels.score:g}")
    return OutcomeWords("Taught", details=(capitalised(", ".join(told)),))


def _of_check(run: StoredRun) -> OutcomeWords:
    name, check = capitalised(run.kind), run.check
    if check and check.voided:
        return OutcomeWords(f"{name} voided", details=(sentence(check.voided),))
    if check:
        conclusion: Conclusion = "pass" if check.passed else "fail"
        return OutcomeWords(name, CONCLUSIONS[conclusion], None, (check.detail,), TONES[conclusion])
    if run.verdict.status in ("invalid", "held"):
        return OutcomeWords("Invalid", details=_given(run.verdict.reason), tone="caution")
    return OutcomeWords(f"{name} recorded")


def _line(words: OutcomeWords, verdict: Verdict) -> str:
    parts = [words.headline] * (words.headline != words.score)
    if words.headline == f"Grade {verdict.grade}" and verdict.confidence:
        parts[0] += f" ({min(verdict.confidence, 0.99):.0%} sure)"
    if words.score:
        span = " ({} to {})".format(*map(figure, verdict.interval)) if verdict.interval else ""
        parts.append(_lowered(words.score) + span)
    said = _lowered(", ".join(parts))
    result = verdict.status == "ok" or bool(verdict.candidates)
    if words.conclusion:
        said += f"{': ' if result or verdict.status == 'unknown' else ' '}{words.conclusion}"
    if words.details:
        said += ". " if result or words.conclusion else ": "
    return said + " ".join(words.details)


def _lowered(text: str) -> str:
    """Not an abbreviation, such as TVB-N."""
    return text[:1].lower() + text[1:] if text[1:2].islower() else text


def summary(result: Result) -> str:
    number = f"Run {result.id}" if result.saved else "Unsaved run"
    return f"{number}{f' ({result.sample})' if result.sample else ''}: {result.words.line}"
