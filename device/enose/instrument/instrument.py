"""The one command path: button, page, command line and MQTT all come through here."""

import itertools
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol, Self, runtime_checkable

from enose import __version__
from enose.acquire.rig import Clock, Rig
from enose.core.errors import EnoseError, Question
from enose.core.results.records import Start
from enose.core.text import duration
from enose.core.unit.commands import (
    SCHEDULE,
    Command,
    Exercise,
    Kind,
    Measure,
    PowerOff,
    Reply,
    Resume,
    Simulate,
    Stop,
)
from enose.core.unit.config import Config
from enose.core.unit.folder import StateFolder
from enose.core.unit.status import Problem, Result, Status
from enose.instrument.activerun import ActiveRun
from enose.instrument.controller import Controller
from enose.instrument.grading import GradingQueue
from enose.instrument.writer import RunWriter
from enose.lab import host
from enose.lab.changes import operator_of
from enose.lab.lab import Lab
from enose.lab.models.runner import ModelRunner
from enose.lab.records.results import decided, result_of
from enose.lab.worklist.jobs import RunPlan, ask_about_doubts, plan
from enose.lab.worklist.pause import paused_by, set_paused
from enose.store.store import Store
from enose.wording.state import PAUSED, STARTED, UNTIMED, output_name

PROGRAMS = (SCHEDULE, "mqtt")
"""Operators whose measuring does not end another's pause."""
LISTEN_S = 2
CLOSE_TIMEOUT_S = 10


@runtime_checkable
class Simulator(Protocol):
    vials: tuple[str, ...]
    faults: tuple[str, ...]

    def simulate(self, vial: str | None, fault: str | None) -> None: ...

    def vial_for(self, job: Measure, grades: Sequence[str]) -> str | None: ...


class Instrument:
    """Runs while it is entered as a context. Any thread may call its methods."""

    def __init__(
        self,
        config: Config,
        rig: Rig,
        clock: Clock,
        store: Store,
        grader: ModelRunner,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self.config, self.store = config, store
        self.simulator = rig if isinstance(rig, Simulator) else None
        self.lab = Lab(config, rig.channels, store, grader)
        self._folder, self._publisher = StateFolder(store.database.path.parent), self.lab.publisher
        self._grading = GradingQueue(self.lab)
        self._grading_thread = threading.Thread(
            target=self._grading.run, name="grading", daemon=True
        )
        self._writer = RunWriter(self.lab, self._grading)
        self._controller = Controller(
            self.lab, self._writer, self._grading, rig, clock, heartbeat, self._scheduled
        )
        self._control_thread = threading.Thread(
            target=self._controller.run, name="control", daemon=True
        )
        self._writer_thread = threading.Thread(target=self._writer.run, name="writer", daemon=True)
        # Counted from the time, so that a ticket from before a restart matches nothing.
        self._first_ticket = time.time_ns() // 1_000_000
        self._tickets = itertools.count(self._first_ticket)
        self._issued = -1
        self._listening_until = 0.0
        self._paused_by: str | None = None

    def __enter__(self) -> Self:
        self._show_pause(paused_by(self._folder))
        self._writer.start()
        self._controller.start()
        self._writer_thread.start()
        self._grading_thread.start()
        self._control_thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.halt()
        finally:  # a run that awaits its verdict passes from the writer to the grader and back
            self._writer.drain(CLOSE_TIMEOUT_S)
            self._grading.close()
            self._grading_thread.join(CLOSE_TIMEOUT_S)
            self._writer.close()
            self._writer_thread.join(CLOSE_TIMEOUT_S)

    def halt(self) -> None:
        """Switch the outputs off and take no more runs."""
        if self._control_thread.is_alive():
            self._controller.stop("interrupted")
            self._control_thread.join(CLOSE_TIMEOUT_S)

    def submit(self, command: Command) -> Reply:
        match command:
            case Measure():
                try:
                    return self._measure(command)
                except EnoseError as error:
                    if not isinstance(error, Question):
                        self._publisher.notice(error.cause)
                    raise
            case Stop() | Resume() | Exercise() | Simulate() | PowerOff():
                try:
                    message = self._drive(command)
                except EnoseError as error:
                    if isinstance(command, Stop | PowerOff):  # which have done part of their work
                        self._writer.log_command(command, error.cause)
                    raise
                self._writer.log_command(command, message)
                return Reply(message)
        reply = self.lab.do(command)
        with suppress(EnoseError):
            self._grading.test_if_due()
        return reply

    def _drive(self, command: Stop | Resume | Exercise | Simulate | PowerOff) -> str:
        match command:
            case Stop():
                who = operator_of(command)
                # A program may end its own pause, so its stop must not take over a person's.
                if who in PROGRAMS:
                    who = self._paused_by or who
                self._show_pause(who)
                try:
                    self._controller.stop()
                finally:
                    set_paused(self._folder, who)
                off = " The pump and valves are off." * bool(self.config.outputs)
                return f"Stopped.{off} {PAUSED}"
            case Resume():
                set_paused(self._folder, None)
                self._show_pause(None)
                return "The unit goes on by itself again."
            case Exercise():
                self._controller.exercise(command)
                state = "on" if command.output == "pump" else "open"
                return f"The {output_name(command.output)} is {state} for {command.duration_s:g} s."
            case Simulate():
                if not self.simulator:
                    raise EnoseError("This unit is not simulated.", "Try `enose demo --serve`.")
                self.simulator.simulate(command.vial, command.fault)
                return f"Vial: {command.vial or 'by ID'}. Fault: {command.fault or 'none'}."
            case PowerOff():
                self._controller.stop()
                if not self.config.needs_pi:
                    raise EnoseError("Only a real unit shuts its computer down.", "Use Ctrl-C.")
                host.power_off()
                return "Shutting down."

    def _show_pause(self, operator: str | None) -> None:
        """A unit that should be measuring by itself also warns whoever monitors it."""
        self._paused_by, paused = operator, operator is not None
        self._publisher.update(paused=paused)
        problem = Problem("Paused", "Someone stopped the unit.", PAUSED, "warning")
        self._publisher.report(
            "paused", problem if paused and self.config.schedule.takes_runs else None
        )

    def status(self) -> Status:
        return self._publisher.status()

    def wait(self, revision: int, timeout_s: float) -> Status:
        return self._publisher.wait(revision, timeout_s)

    def report(self, source: str, problem: Problem | None) -> None:
        self._publisher.report(source, problem)

    def redraw(self) -> None:
        self._publisher.update()

    def recent(self, count: int) -> list[Result]:
        return [*map(result_of, decided(self.store, self.store.runs.newest(count)))]

    def wanted_grades(self) -> list[str]:
        models = self.lab.models
        return models.tester.progress(models.require_active(None)[1]).grades_needed

    def result(self, ticket: int) -> Result | None:
        """None until the run has its verdict."""
        if not 0 <= ticket - self._first_ticket <= self._issued:
            raise EnoseError("The daemon restarted during the run.", "Take it again.")
        return self._writer.results.get(ticket)

    def live(self) -> ActiveRun | None:
        """The run being recorded, or else the last."""
        return self._controller.latest

    def listen_for_presses(self) -> None:
        self._listening_until = time.monotonic() + LISTEN_S

    def note_press(self) -> bool:
        self._publisher.update(presses=self.status().presses + 1)
        return time.monotonic() > self._listening_until

    def _scheduled(self, kind: Kind) -> None:
        with suppress(EnoseError):  # the status shows what keeps the unit from measuring
            job = plan(self.lab, Measure(kind, operator=SCHEDULE))
            self._simulated_vial(job)
            self._accept(job)

    def _simulated_vial(self, job: RunPlan) -> str | None:
        """Tell a simulator the product's grades, by which it chooses the vial."""
        if not (self.simulator and (product := job.product)):
            return None
        return self.simulator.vial_for(job.command, product.grades or product.limits.pass_grades)

    def _measure(self, command: Measure) -> Reply:
        job = plan(self.lab, command)
        if command.ask:
            self._controller.require_ready()
            ask_about_doubts(self.lab, job)
        vial = self._simulated_vial(job)
        ticket = self._accept(job)
        if self.status().paused:
            self.submit(Resume(operator=command.operator))
        early = f"The sample had {duration(job.early_s)} left to stand." if job.early_s else ""
        untimed = UNTIMED * job.untimed
        used = vial and f"The simulator uses its vial {vial}."
        said = STARTED, job.note, job.conflict, early, untimed, used
        return Reply(" ".join(filter(None, said)), ticket)

    def _accept(self, job: RunPlan) -> int:
        if job.command.operator in PROGRAMS and self._paused_by not in (None, job.command.operator):
            raise EnoseError(
                "Someone has stopped the unit, and may have its gas path open.",
                "Make sure that it is closed, and then resume.",
            )
        usage = self.lab.usage
        start = Start(
            uid=uuid.uuid4().hex,
            started_at=host.local_time(),
            clock_synced=host.clock_synchronised(),
            heater_h=usage.hours.heater_h,
            kind=job.command.kind,
            rig=self.config.unit.rig,
            burnt_in=usage.burn_in_left_h() == 0,
            software=__version__,
            operator=job.command.operator,
            early_s=job.early_s,
            untimed=job.untimed,
        )
        ticket, setup = next(self._tickets), self._controller.setup(job.method)
        self._issued = max(self._issued, ticket - self._first_ticket)
        run = ActiveRun(ticket, job.command, start, job.method, setup, job.model, job.product)
        run.vial = job.vial
        self._controller.accept(run)
        return ticket
