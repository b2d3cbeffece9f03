"""What the unit is doing, in words."""

from enose.core.text import duration
from enose.core.unit.status import Status, Vial

STATES = {
    "warming": "Warming up",
    "ready": "Ready",
    "purge": "Flushing",
    "baseline": "Baseline",
    "sample": "Sampling",
    "recovery": "Recovery",
    "grading": "Grading",
    "cleaning": "Cleaning",
    "fault": "Fault",
}
STARTED = "The run has started."
UNTIMED = "The sample's standing time was not timed."
PAUSED = "Nothing starts by itself until someone measures or resumes."


def doing(status: Status) -> str:
    """At most 16 characters."""
    if status.state in ("purge", "baseline") and not status.pumped:
        return "Waiting" if status.prompt else "Keep sample off"
    return STATES[status.state]


def hindrance(status: Status) -> str | None:
    """Why a unit with nothing to do is not called ready. At most 16 characters."""
    if status.state != "ready":
        return None
    faults = (problem.title for problem in status.problems if problem.severity == "fault")
    return next(faults, "Paused" if status.paused else None)


def prompt_text(prompt: str | None, kind: str | None) -> str | None:
    """At most 16 characters."""
    if prompt == "put_on":
        return "Put empty jar on" if kind == "blank" else "Put sample on"
    return prompt and "Take sample off"


def output_name(output: str) -> str:
    return output.replace("_", " ")


def vial_name(vial: Vial) -> str:
    which = f" ({vial.replicate} of {vial.replicates})" if vial.replicates > 1 else ""
    return vial.sample + which


def not_stood(vial: Vial, wait_s: float | None) -> str:
    if wait_s:
        return f"{vial_name(vial)} must stand for another {duration(wait_s)}."
    return f"The timer of {vial_name(vial)} was not started."


def timer_text(vial: Vial, wait_s: float) -> str:
    if vial.ready_at is None:
        return "not started"
    return f"{duration(wait_s)} to stand" if wait_s else "ready"
