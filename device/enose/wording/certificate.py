"""A certificate as a customer reads it. The page and the file show these same words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from enose.core.results.decision import Decision, Reason
from enose.core.results.product import Product
from enose.core.results.records import StoredModel, StoredRun
from enose.core.results.standing import Standing
from enose.core.spelling import known_grade
from enose.core.text import duration, figure
from enose.core.unit.commands import UNNAMED
from enose.core.unit.method import Method
from enose.wording.card_conclusion import TITLES
from enose.wording.decision import CONCLUSIONS, TONES, Tone, either, explanation
from enose.wording.limits import beside, limits_text
from enose.wording.lists import capitalised, counted, listed, runs_named, sentence
from enose.wording.sections import Section, section_text

Fields = list[tuple[str, str]]

_LEFT_OUT: dict[Reason, str] = {
    "excluded": "excluded",
    "not_measured": "taken for teaching",
    "faulty": "faulty, stopped or no odour found",
    "held": "instrument not checked",
    "pending": "not graded",
    "check_failed": "a later check failed",
    "model_doubted": "its model is in doubt",
}


class Row(NamedTuple):
    """One run of the sample."""

    run: StoredRun
    decision: Decision
    if_included: Reason
    counts: bool


def left_out(row: Row) -> str | None:
    return None if row.counts else _LEFT_OUT[row.decision.reason]


class Statement(msgspec.Struct, frozen=True):
    headline: str
    tone: Tone
    sentences: list[str]


class Document(msgspec.Struct, frozen=True, kw_only=True):
    """Plain text, in the order in which it is printed."""

    title: str = "Certificate of analysis"
    laboratory: str
    simulated: bool
    replaced: str | None = None
    issue: Fields = []
    """Number, date and signer. Empty for a draft."""
    subject: Fields
    conclusion: Statement
    results: Fields
    table: list[list[str]]
    """A header, then a row for each run."""
    notes: list[str]
    quality: list[str]
    method: Fields


def warnings(document: Document) -> list[str]:
    """What stands above all else."""
    said = [
        document.simulated and "SIMULATED: no real sample was measured.",
        not document.issue and "Draft: this certificate has not been issued.",
        document.replaced,
    ]
    return [text for text in said if text]


def moment(at: str | None) -> str:
    """As in "2026-05-01 10:00 +02:00"."""
    if not at:
        return "an unknown date"
    text = datetime.fromisoformat(at).isoformat(" ", "minutes")
    return f"{text[:16]} {text[16:]}"


def _by(operator: str | None) -> str:
    return "" if operator in (None, UNNAMED) else f", by {operator}"


def issue(number: int, replaces: Sequence[int], at: str, clock_synced: bool, by: str) -> Fields:
    unsure = "" if clock_synced else " (by a clock that was not synchronised)"
    also = f", which replaces certificate {listed(replaces)}" if replaces else ""
    return [("Certificate", f"No. {number}{also}"), ("Issued", f"{moment(at)}{unsure}{_by(by)}")]


def conclusion(decision: Decision, rows: Sequence[Row]) -> Statement:
    found = decision.conclusion
    said = {
        "pass": "The sample meets the limits.",
        "fail": "The sample does not meet the limits.",
        "in_doubt": "This result cannot be relied on.",
        "not_judged": "This certificate does not say whether the sample meets any limits.",
        "no_result": "No run of this sample gave a result.",
    }[found]
    runs = {row.run.id: row.run for row in rows}
    reasons = [row.decision for row in rows if row.decision.conclusion == "fail"]
    reasons = reasons or [decision] * (found in ("in_doubt", "not_judged"))
    why = [explanation(one, runs.get(one.run or 0), advice=False) for one in reasons]
    return Statement(CONCLUSIONS[found], TONES[found], [said, *why])


def match_result(runs: Sequence[StoredRun], models: Sequence[StoredModel]) -> Fields:
    lots = listed((counted(model.card.samples, "accepted lot") for model in models), "or")
    found = [("Test", f"Whether its odour matches that of {lots}. Nothing else was tested.")]
    if distances := [f"{r.verdict.distance:.2f}" for r in runs if r.verdict.distance is not None]:
        found.append(("Distance", f"{listed(distances)}, where up to 1 is a match"))
    return found


def _quantity(product: Product) -> str:
    return capitalised(product.score_name or "score")


def grade_result(grades: Sequence[str], product: Product, models: Sequence[StoredModel]) -> Fields:
    if not grades:
        return []
    taught = [grade for model in models for grade in model.card.grades]
    own = all(known_grade(grade, product.grades) for grade in taught)
    scale = product.grades if own and product.grades else tuple(dict.fromkeys(taught))
    untaught = [grade for grade in scale if not known_grade(grade, taught)]
    partial = f" (the instrument was not taught {listed(untaught)})" if untaught else ""
    found = grades[0] if len(grades) == 1 else f"The runs disagree: {listed(grades)}"
    return [("Grade", found), ("Grade scale", ", ".join(scale) + partial)]


def score_result(
    product: Product,
    mean: str,
    count: int,
    sd: float | None,
    interval: tuple[float, float] | None,
    possible: tuple[float | None, float | None] | None,
) -> Fields:
    unit = f" {product.score_unit}".rstrip()
    spread = "" if sd is None else f" (mean of {counted(count)}; standard deviation {sd:.2g})"
    found = [(_quantity(product), f"{mean}{unit}{spread}")]
    if possible:
        ends = ("at least", possible[0] or None), ("at most", possible[1])
        told = listed(f"{word} {figure(end)}{unit}" for word, end in ends if end is not None)
        why = "The instrument was not taught the scores beside this one."
        found.append(("Possible range", f"{capitalised(told or 'unknown')}. {why}"))
    elif interval:
        low, high = map(figure, interval)
        found.append(("Likely range", f"{low} to {high}{unit}, with at least 90 % confidence"))
    return found


def table(lines: Sequence[Row], product: Product) -> list[list[str]]:
    unit = f" ({product.score_unit})" if product.score_unit else ""
    header = ["Run", "Measured", "Operator", "Grade", _quantity(product) + unit, "Limits", "Result"]
    rows = []
    for line in lines:
        run, verdict, decision = line.run, line.run.verdict, line.decision
        limits = run.judgement.limits if run.judgement else None
        shown = line.if_included not in ("not_measured", "faulty", "held", "pending")
        score = verdict.score if shown else None
        grades = verdict.candidates or [verdict.grade or ""]
        result = CONCLUSIONS[decision.conclusion]
        if decision.reason == "refused":
            result = "Not recognised"
        elif not line.counts:
            was = {"within": " (it was PASS)", "outside": " (it was FAIL)"}
            fit = run.judgement.fit if run.judgement and shown else ""
            result = f"Not counted: {left_out(line)}{was.get(fit, '')}"
        rows.append(
            [
                str(run.id),
                moment(run.started_at),
                "" if run.operator in (None, UNNAMED) else str(run.operator),
                either(grades) if shown else "",
                "" if score is None else beside(score, limits.bounds if limits else ()),
                limits_text(limits, product.score_name) if shown else "",
                result,
            ]
        )
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    return [[row[i] for i in used] for row in (header, *rows)] if rows else []


def change(run: int, at: str | None, text: str, reason: str | None, operator: str | None) -> str:
    why = f" The reason given: {sentence(reason)}" if reason else ""
    return f"Run {run}, {moment(at)}{_by(operator)}: {text}{why}"


def grouped(by_run: Mapping[int, Sequence[str]]) -> list[str]:
    """Each sentence once. One that is not true of every run names its runs."""
    runs_of: dict[str, list[int]] = defaultdict(list)
    for run_id, texts in by_run.items():
        for text in texts:
            runs_of[text].append(run_id)
    return [
        text if len(ids) == len(by_run) else f"{capitalised(runs_named(ids))}. {text}"
        for text, ids in runs_of.items()
    ]


def method(
    unit: str,
    software: str,
    methods: Sequence[Method],
    models: Sequence[StoredModel],
    standings: Sequence[Standing],
) -> Fields:
    found = [("Instrument", f'Electronic nose "{unit}", software version {software}')]
    for one in methods:
        stood = f" The closed sample stands for {duration(one.standing_s)}." * bool(one.standing_s)
        prepared = f" {sentence(one.preparation)}" if one.preparation else ""
        timing = f" The sensors read its odour for up to {one.sample_s:g} s."
        found.append(("Method", f"{sentence(one.name)}{prepared}{stood}{timing}"))
    for model, standing in zip(models, standings, strict=True):
        card, tested = model.card, ""
        if card.grading and len(card.grades) > 1:
            low, high = (f"{100 - pct:.0f}" for pct in reversed(card.grading.interval_pct))
            tested = f" By its test, it grades between {low} and {high} % of samples right."
        taught = f" It was taught {counted(card.samples, 'sample')}." if card.samples else ""
        named = f"No. {model.id}, {model.name} (fingerprint {model.hash[:12]})."
        found.append(("Model", f"{named}{taught}{tested} Its standing: {TITLES[standing.level]}"))
    return list(dict.fromkeys(found))


def document_text(document: Document) -> str:
    """For a terminal."""
    d = document
    sections = [
        Section(f"{d.title}, {d.laboratory}", (*warnings(d),), (*d.issue, *d.subject)),
        Section(d.conclusion.headline, (*d.conclusion.sentences,), (*d.results,)),
        Section("Runs", table=tuple(map(tuple, d.table))),
        Section("Notes", (*d.notes,)),
        Section("Checks of the instrument", (*d.quality,)),
        Section("Method", tuple(f"{name}: {value}" for name, value in d.method)),
    ]
    return "\n\n".join(section_text(one) for one in sections if one.lines or one.table)
