"""A model's card in words."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import msgspec

from enose.core.results.card import (
    LEAST_SAMPLES_A_GRADE,
    Card,
    Grading,
    Leakage,
    Matching,
    Scoring,
    Stage,
)
from enose.core.results.evaluation import NO_GUESS
from enose.core.results.standing import Standing
from enose.core.text import figure, printable, sensor_names
from enose.core.unit.commands import NORMAL
from enose.wording.calibration import calibration_section
from enose.wording.card_conclusion import conclusion, leaks, mistakes
from enose.wording.lists import counted, listed
from enose.wording.sections import Section, section_text

MAX_LISTED = 20
MAX_ALIKE = 5
MAX_CONFUSION = 12

_LEAK_WORDS = {
    "clean air": "Much of the answer follows from clean air alone, before the sample came.",
    "climate": "Much of the answer follows from the temperature and humidity alone.",
    "first reading": "Much of the answer follows from each run's first reading alone.",
}


def _percent(pct: float, what: str, interval: tuple[float, float]) -> str:
    return f"{pct:.1f} % {what} ({interval[0]:.0f} to {interval[1]:.0f} %)"


def headline_of(
    grades: Grading | Matching | None, scoring: Scoring | None, untaught: Sequence[str], days: int
) -> str:
    parts = []
    if isinstance(grades, Grading):
        parts.append(_percent(grades.wrong_pct, "wrong", grades.interval_pct))
    elif grades:
        parts.append(_percent(grades.refused_pct, "of good runs refused", grades.interval_pct))
    if scoring and scoring.ever_ok:
        low, high = scoring.interval
        parts.append(f"score RMSE {figure(scoring.rmse)} ({figure(low)} to {figure(high)})")
    elif scoring:
        parts.append("no score that can be trusted")
    lost = (
        f" Not taught: {', '.join(untaught[:3])}{'...' * (len(untaught) > 3)}." if untaught else ""
    )
    return f"{'On another day' if days else 'Held out'}: {', '.join(parts)}.{lost}"


def stage_words(stage: Stage) -> str:
    recovery = f" and {stage.recovery_s:.4g} s of recovery" if stage.recovery_s else ""
    return f"{stage.sample_s:.4g} s of sample gas{recovery}"


def card_sections(card: Card, standing: Standing | None = None) -> list[Section]:
    """The card in words, for the terminal and the page alike. On a unit, its standing heads it."""
    sections = [
        Section("Conclusion", tuple(_conclusion(card, standing))),
        Section("Result", tuple(_result(card))),
        *(calibration_section(card, n + 1) for n in range(len(card.calibrations))),
        Section("Taught", tuple(_taught(card)), technical=True),
        _stages(card),
        _confusion(card),
        _leakage("Leakage control", card.leakage, card.grading or card.scoring),
        _leakage("Leakage control for the score", card.score_leakage, card.scoring),
        listing(
            "Suspect labels",
            ("run", "label", "looks like"),
            [msgspec.structs.astuple(suspect) for suspect in card.suspects],
        ),
        _left_out(card),
        Section("Collect next", tuple(_advice(card))),
    ]
    return [section for section in sections if section.lines or section.table]


def _conclusion(card: Card, standing: Standing | None) -> Iterator[str]:
    found = standing or conclusion(card)
    yield found.text
    yield f"Next: {found.next_step}"
    if card.simulated:
        yield "SIMULATED: taught and tested on simulated runs. It never grades real hardware."
    yield from card.cautions


def _result(card: Card) -> Iterator[str]:
    yield card.headline
    if not (card.grading or card.scoring or card.matching):
        return
    yield from _how_tested(card)
    if card.only_windows:
        return
    if matching := card.matching:
        yield from _matching(card, matching)
    for group in card.alike:
        yield f"It cannot tell {listed(group)} apart{' on another day' * bool(card.days_tested)}."
    if (grading := card.grading) and not grading.ever_ok:
        yield (
            "This model never says ok: even its surest answers may be wrong more than "
            f"{grading.risk_pct:g} % of the time. It names the grades that a sample may be."
        )
    elif grading:
        wrong, aim = grading.ok_wrong_pct, f"(aim: at most {grading.risk_pct:g} %)"
        of_those = "" if wrong is None else f", and {wrong:.1f} % of those were wrong {aim}"
        yield f"{grading.ok_pct:.0f} % of held-out runs were ok{of_those}."
    if (scoring := card.scoring) and scoring.ever_ok:
        yield f"A score comes with a 90 % interval of about ± {figure(scoring.half_width)}."
    elif scoring:
        yield (
            f"The score is no better than guessing, or hardly (RMSE {figure(scoring.rmse)}), so no "
            "verdict carries one."
        )
    if not card.matching:
        yield f"{card.unknown_pct:.0f} % of held-out runs were called unknown."
    if grading and (refused := grading.untaught_refused_pct):
        least, grade = min(zip(refused, card.grades, strict=True))
        mean = sum(refused) / len(refused)
        worst = f" For {grade} it was {least:.0f} %." if least < mean - 5 else ""
        yield f"A grade left out of training was called unknown {mean:.0f} % of the time.{worst}"


def _matching(card: Card, matching: Matching) -> Iterator[str]:
    yield f"The limit is set to refuse {matching.risk_pct:g} % of good samples."
    if matching.can_fail:
        failed = 100 * fmean([run.cause == "unlike" for run in card.held_out] or [0])
        yield f"{failed:.1f} % of the good test runs lay so far past it that they would FAIL."
    else:
        yield (
            "It gives no FAIL, as it has not seen how good samples differ. That takes "
            f"{LEAST_SAMPLES_A_GRADE} samples{' and two days' * card.no_baseline}."
        )
    yield "It has not been shown a bad sample. One that smells like the good ones will match."
    if matching.odd:
        yield f"Unlike the rest, and so neither taught nor tested: {_first_few(matching.odd)}."


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_ALIKE} more" * (len(names) > MAX_ALIKE)
    return ", ".join(names[:MAX_ALIKE]) + more


def _how_tested(card: Card) -> Iterator[str]:
    if card.days_tested and "days" not in card.split_by:
        parts = []
        if (own := card.grading or card.matching) and own.same_day:
            what = "wrong" if card.grading else "refused"
            parts.append(_percent(own.same_day.pct, what, own.same_day.interval_pct))
        if card.scoring and card.scoring.same_day_rmse is not None:
            parts.append(f"score RMSE {figure(card.scoring.same_day_rmse)}")
        yield f"On a day that it was taught: {', '.join(parts)}."
    held = f"{card.split_by[0]} of runs" if card.split_by else "samples"
    held = "days" if card.days_tested else held
    few = ", and allow for how few the days are" * bool(card.days_tested)
    yield (
        f"Each run was tested on a model that had not seen it: whole {held} were held out. "
        f"Brackets give the 95 % interval{few}."
    )
    if not (card.days_tested or card.only_windows):
        risk = "grades and candidates may be wrong" if card.grading else "scores may be off"
        risk = "good samples may be refused" if card.matching else risk
        yield f"These figures hold for a day that it was taught. On another, {risk} far more often."
    elif card.days_tested and card.same_day_grades:
        names = _first_few(card.same_day_grades)
        yield f"Tested on the same day, for lack of runs on other days: {names}."
    if card.lone_grades if card.grades else card.split_by:
        partly = len(card.lone_grades) < len(card.grades)
        which = f" for {', '.join(card.lone_grades)}" if partly else ""
        yield f"Untested on another lot{which}: only one sample of a kind was taught."


def _taught(card: Card) -> Iterator[str]:
    if card.runs:
        days = f", on {card.days} days" * (card.days > 1)
        yield f"{card.runs} runs of {counted(card.samples, 'sample')}{days}."
    if card.grades:
        kind = f"Grades{', in order' * card.ordered}" if card.grades[1:] else "Grade"
        yield f"{kind}: {', '.join(card.grades)}."
    if card.scoring:
        yield "Scores: {:g} to {:g}.".format(*card.scoring.scores)
    if card.channels:
        kind = "Columns used" if card.window_s is None else "Channels"
        yield f"{kind}: {sensor_names(', '.join(card.channels))}."
    if card.stages and not (card.grading or card.scoring or card.no_baseline):
        yield f"It reads {stage_words(card.stages[-1])}."
    elif card.window_s and len(card.stages) < 2:
        yield f"It reads {card.window_s:.4g} s of {'air' if card.no_baseline else 'sample gas'}."
    spans = zip(card.climate, ("°C", "%RH"), strict=True)
    if climate := [f"{span[0]:.0f} to {span[1]:.0f} {unit}" for span, unit in spans if span]:
        yield f"Climate: {', '.join(climate)}."
    for task, part in ("Grade", card.grading), ("Score", card.scoring):
        if part:
            yield f"{task} predictor: {part.predictor}."
    yield from card.notes


def _stages(card: Card) -> Section:
    if len(card.stages) < 2 or not (card.grading or card.scoring):
        return Section("Stages")
    lines = ["A run ends at the first stage at which it is plainly typical of what was taught."]
    if short := card.runs - next(s.runs for s in card.stages if s.sample_s == card.full_s):
        lines.append(
            f"{short} of the {card.runs} runs ended early, and are learnt from as far as they go."
        )
    rows = [(stage_words(s), f"{s.ended_pct:.0f} %", str(s.runs)) for s in card.stages]
    return Section(
        "Stages", tuple(lines), (("after", "runs that end here", "taught runs"), *rows), True
    )


def _confusion(card: Card) -> Section:
    if not card.grading:
        return Section("Confusion")
    lines = ["Each row is a label, and each column a held-out best guess."]
    if card.ordered and (wrong := mistakes(card)):
        place = card.grades.index
        far = sum(count for count, a, b in wrong if abs(place(a) - place(b)) > 1)
        lines.append(f"Runs that were more than one grade off: {far}.")
    rows = zip(card.grades, card.grading.confusion, strict=True)
    counts = {label: dict(zip(card.grades, row, strict=True)) for label, row in rows}
    return confusion_section(counts, lines)


def confusion_section(counts: Mapping[str, Mapping[str, int]], lines: Sequence[str]) -> Section:
    """`counts` is by label, and then by guess. With many grades, only mistakes are listed."""
    cells = [(label, guess, n) for label, row in counts.items() for guess, n in row.items() if n]
    guesses = sorted(dict.fromkeys([*counts, *(g for _, g, _ in cells)]), key=NO_GUESS.__eq__)
    if not counts or len(guesses) > MAX_CONFUSION:
        wrong = [(a, b, str(n)) for a, b, n in sorted(cells, key=lambda cell: -cell[2]) if a != b]
        return listing("Confusion", ("label", "taken for", "runs"), wrong)
    rows = [(label, *(str(row.get(g, 0)) for g in guesses)) for label, row in counts.items()]
    return Section("Confusion", tuple(lines), (("", *guesses), *rows))


def _error(value: float, graded: bool) -> str:
    return f"{value:.1f} % wrong" if graded else f"RMSE {figure(value)}"


def _leakage(title: str, leakage: Leakage | None, own: Grading | Scoring | None) -> Section:
    if not (leakage and own):
        return Section(title)
    # The controls hold out samples, so the model's figure beside them does too.
    if isinstance(own, Grading):
        graded, error = True, own.same_day.pct if own.same_day else own.wrong_pct
    else:
        graded, error = False, own.same_day_rmse or own.rmse
    errors = {control.source: control.error for control in leakage.controls}
    sources = leaks(leakage, graded=graded)
    lines = [_LEAK_WORDS[source] for source in sources if source in _LEAK_WORDS]
    if lines:
        lines.append(
            "The labels may have been measured under different conditions. If the model has learnt "
            "those, it will do worse on a new day."
        )
    if "clock" in sources:
        does = (
            "does better than this model" if errors["clock"] < error else "gives much of the answer"
        )
        lines.append(
            f"The clock alone {does}: the samples changed at the same pace. The model is not told "
            "the time, but anything that drifts with it can pass for odour."
        )
    lines += [
        f"The {source} alone gives the label away. If it is no sensor's reading, leave it out."
        for source in sources
        if source.startswith("column ")
    ]
    if "run order" in sources:
        lines.append(
            "Neighbours in the list mostly share their label. If that is the order of measuring, "
            "drift can pass for odour, and the error may be too hopeful."
        )
    rows = [
        ("this model", error),
        *((f"{source} alone", x) for source, x in errors.items()),
        ("guessing", leakage.chance),
    ]
    table = [("from", "error"), *((name, _error(x, graded)) for name, x in rows)]
    return Section(
        title, tuple(lines or ["None of these gives the labels away."]), tuple(table), True
    )


def _left_out(card: Card) -> Section:
    """Runs that share a reason take one row, unless they are few."""
    names: dict[str, list[str]] = {}
    for run in card.left_out:
        names.setdefault(run.reason, []).append(run.run)
    rows = [
        (name, reason)
        for reason, runs in names.items()
        for name in (runs if len(runs) <= MAX_ALIKE else [f"{runs[0]} and {len(runs) - 1} more"])
    ]
    return listing("Left out", ("run", "why"), rows)


def _some_grades(grades: Sequence[str], card: Card) -> str:
    return ", ".join(grades) if 0 < len(grades) < len(card.grades) else "each kind"


def _advice(card: Card) -> Iterator[str]:
    if card.grades == (NORMAL,):
        return  # nobody chooses its samples
    if card.suspects:
        yield "Check the suspect labels; correct or repeat those runs."
    if card.matching and card.matching.odd:
        yield (
            "Check the runs that are unlike the rest. To teach a good one, use `enose teach-good` "
            "on a unit, or put yes in a sheet's column `confirmed`."
        )
    if card.runs and not card.tested_on_other_days:
        yield "The same kinds of sample on another day."
    if card.split_by:
        yield f"Another sample of {_some_grades(card.lone_grades, card)}, under its own name."
    if {"clean air", "climate", "run order"} & {*leaks(card.leakage, graded=bool(card.grading))}:
        yield "Every grade or score in one session, in mixed order."
    for _, label, guess in mistakes(card)[:1]:
        yield f"More samples of {label} and {guess}, which are confused most."
    counts = zip(
        card.grades, map(sum, card.grading.confusion) if card.grading else (), strict=False
    )
    if thin := [grade for grade, count in counts if count < 6]:
        yield f"At least six runs of {_some_grades(thin, card)}."
    if card.runs > card.samples and card.samples < 20:
        yield "New samples, not repeats: runs of one sample tend to be wrong together."


def listing(title: str, header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Section:
    more = (f"The first {MAX_LISTED} of {len(rows)}.",) if len(rows) > MAX_LISTED else ()
    return Section(title, more, (header, *rows[:MAX_LISTED]) if rows else ())


def card_text(card: Card, sections: list[Section] | None = None) -> str:
    sections = sections or card_sections(card)
    return "\n\n".join([f"Model {printable(card.name)}", *map(section_text, sections)])
