"""What the display says for a status. Pure: `drawing` turns it into pixels or characters."""

from typing import NamedTuple

from enose.core.text import duration, figure, time_left
from enose.core.unit.status import Problem, Result, Status
from enose.wording.state import timer_text, vial_name

MAIN_COLUMNS = 16


class Screen(NamedTuple):
    main: str
    details: tuple[str, ...] = ()
    """Paragraphs, shown a page at a time."""
    tag: str = ""
    """What this is about, such as the run number."""
    corner: str = ""
    """What the unit is doing meanwhile."""
    progress: float | None = None
    simulated: bool = False


def screen_for(status: Status) -> Screen:
    screen = _screen(status)
    if status.notice and status.state != "fault":  # a fault's remedy is the better answer
        hint = "Press: cancel" if status.job else "Please wait"
        screen = screen._replace(details=(status.notice, hint), progress=None)
    return screen._replace(simulated=screen.simulated or status.simulated)


def _screen(status: Status) -> Screen:
    left = tuple(filter(None, [time_left(status.seconds_left, status.seconds_left_at_most)]))
    problems = tuple(text for problem in status.problems for text in _told(problem))
    faults = [problem for problem in status.problems if problem.severity == "fault"]
    alert = f"! {status.problems[0].title}" if status.problems else ""
    if status.event and not faults:
        alert = "! Odour"
    product = readable(status.product.name, status.products) if status.product else ""
    first = (status.prompt_text,) if status.prompt_text else ()
    if job := status.job:
        tag = (
            readable(str(job.product or ""), status.products)
            if job.kind == "measure"
            else job.kind.capitalize()
        )
        if status.prompt_text:
            return Screen(status.prompt_text, left, tag, alert)
        return Screen(status.doing, left, tag, alert, status.progress)
    if status.state == "warming":
        away = () if status.pumped else ("Keep samples away",)
        return Screen("Warming up", left + away + problems, corner=alert)
    if status.state == "fault" or (faults and not status.last):
        worst = next((p for p in faults if p.code in ("rig", "chamber")), None)
        screen = problem_screen(worst or faults[0])
        return screen._replace(details=(*first, *screen.details))
    if status.training and status.training.state == "running":
        return Screen("Training", (status.training.message,), progress=status.training.progress)
    burn_in_h = status.wear.burn_in_left_h
    burn_in = (f"Burn-in {duration(burn_in_h * 3600)} left",) if burn_in_h else ()
    coming = (*_next_vial(status), *(("Paused",) if status.paused else ()))
    # A result that a person is waiting for goes first.
    if status.event and not faults and not (status.last and status.last.sample):
        details = (status.event.text, *coming, *problems)
        return Screen("Odour event", details, f"Event {status.event.id}", status.doing)
    if status.learning and not faults and not (status.last and status.last.kind == "measure"):
        details = (status.learning.text, *coming, *problems, *burn_in)
        return Screen("Learning air", details, corner="! Check" if alert else status.doing)
    if status.last:
        screen = result_screen(status.last, status)
        causes = {problem.cause for problem in status.problems}
        details = tuple(text for text in screen.details if text not in causes)
        if status.product and status.last.product != status.product.name:
            coming = (f"Now: {product}", *coming)
        return screen._replace(
            details=first + details + coming + problems + burn_in,
            corner="! Check" if alert else status.doing,
        )
    how = "Press to measure" if status.model else "No model yet"
    details = (*first, *coming, *problems, *burn_in, how, "Hold for menu")
    return Screen("Ready", details, product, alert)


def _next_vial(status: Status) -> tuple[str, ...]:
    if not (vial := status.worklist.next):
        return ()
    wait_s = status.worklist.wait_s
    other = status.product and vial.product != status.product.name
    named = vial_name(vial) + (f", {readable(vial.product, status.products)}" if other else "")
    return f"Next: {named}", *((timer_text(vial, wait_s),) if wait_s else ())


def problem_screen(problem: Problem) -> Screen:
    return Screen(problem.title, (problem.cause, problem.remedy), corner="Fault")


def _told(problem: Problem) -> tuple[str, ...]:
    return (f"{problem.title}! {problem.cause} {problem.remedy}",)


def result_screen(result: Result, status: Status) -> Screen:
    words, verdict = result.words, result.verdict
    grades = status.product.grades if status.product else ()
    main, score = words.headline, words.score if words.score != words.headline else None
    if main == f"Grade {verdict.grade}":
        name = readable(verdict.grade or "", grades)
        main = f"Grade {name}" if len(name) <= 4 else name
    first = [score or ""]
    # The details take turns, and a FAIL must be in view all the time.
    if words.conclusion and len(main) + len(words.conclusion) < MAIN_COLUMNS:
        main = f"{main} {words.conclusion}"
    elif words.conclusion:
        main, first = words.conclusion, [main, *first]
    interval = (
        "({} to {})".format(*map(figure, verdict.interval))
        if words.score and verdict.interval
        else ""
    )
    product = readable(result.product or "", status.products)
    details = tuple(filter(None, (*first, interval, *words.details, product)))
    tag = f"#{result.id}" if result.saved else "UNSAVED"
    return Screen(main, details, tag, simulated=verdict.simulated)


def readable(name: str, among: tuple[str, ...]) -> str:
    """The displays have Latin letters only, so a name in another script goes by its place."""
    latin = all(ord(letter) < 0x250 for letter in name)
    return name if latin or name not in among else f"No. {among.index(name) + 1} of {len(among)}"
