"""A model's results on labelled runs, in words."""

from collections.abc import Iterator

from enose.core.results.card import Range
from enose.core.results.evaluation import Evaluation, Rates
from enose.core.text import figure
from enose.wording.card import confusion_section
from enose.wording.lists import counted
from enose.wording.sections import Section


def evaluation_sections(found: Evaluation) -> list[Section]:
    how = ["Each row is a label, and each column a best guess."]
    confusion = confusion_section(found.confusion or {}, how)
    sections = [Section("Result", tuple(_result(found))), confusion]
    return [section for section in sections if section.lines or section.table]


def rates_text(rates: Rates) -> str:
    said = [f"{rates.judged_pct:.0f} % of the runs get a PASS or a FAIL."]
    for pct, should, got in (
        (rates.false_pass_pct, "fail", "pass"),
        (rates.false_fail_pct, "pass", "fail"),
    ):
        if pct is not None:
            said.append(f"Of those that should {should}, {pct:.1f} % {got}.")
    return " ".join(said)


def _share(pct: float, interval: Range) -> str:
    return "{:.1f} % ({:.0f} to {:.0f} %)".format(pct, *interval)


def _result(found: Evaluation) -> Iterator[str]:
    if found.simulated:
        yield "SIMULATED: the model or the runs come from the simulator."
    if found.taught:
        yield f"These figures are too good: the model was trained on {found.taught} of these runs."
    if found.judged_pct is not None:
        yield rates_text(Rates(found.judged_pct, found.false_pass_pct, found.false_fail_pct))
    if found.wrong_pct is not None and found.wrong_interval_pct:
        yield f"{_share(found.wrong_pct, found.wrong_interval_pct)} of the best guesses are wrong."
    if found.accepted_pct is not None and found.accepted_interval_pct:
        share = _share(found.accepted_pct, found.accepted_interval_pct)
        yield f"It accepts {share} of the good runs."
    if found.others_refused_pct is not None and found.others_refused_interval_pct:
        yield (
            f"It was not taught {', '.join(found.untaught_grades)}, and refuses "
            f"{_share(found.others_refused_pct, found.others_refused_interval_pct)} of those runs."
        )
    if found.rmse is not None:
        span = (
            " ({} to {})".format(*map(figure, found.rmse_interval)) if found.rmse_interval else ""
        )
        some = f", over the {found.scored} runs that got one" * (found.scored < found.runs)
        yield f"The score's RMSE is {figure(found.rmse)}{span}{some}."
    of_those = ""
    if found.ok_wrong_pct is not None and found.ok_wrong_interval_pct:
        of_those = (
            f", and {_share(found.ok_wrong_pct, found.ok_wrong_interval_pct)} of those are wrong"
        )
    yield f"{_share(found.ok_pct, found.ok_interval_pct)} of the runs are ok{of_those}."
    statuses = ", ".join(f"{count} {status}" for status, count in found.statuses.items())
    yield f"{found.runs} runs of {counted(found.samples, 'sample')}: {statuses}."
    yield "Brackets give the 95 % interval." + (
        " One sample says little about the next." if found.samples == 1 else ""
    )
    if found.unlabelled:
        yield f"Runs left out because they have no label: {found.unlabelled}."
