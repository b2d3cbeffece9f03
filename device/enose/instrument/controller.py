"""The control thread: the one owner of pump, valves and sensors."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress

from enose.acquire.byhand import Mistimed
from enose.acquire.cycle import NotClean, run_cycle
from enose.acquire.rig import Clock, Rig, not_fitted
from enose.acquire.rows import setup_of
from enose.acquire.sampler import SampledReading, Sampler
from enose.acquire.stages import Stages
from enose.core.errors import EnoseError, RigError
from enose.core.signal.recording import Setup
from enose.core.text import duration, time_left
from enose.core.unit.commands import Exercise, Kind, Valve
from enose.core.unit.method import Method
from enose.core.unit.status import Outcome, State
from enose.instrument.activerun import ActiveRun
from enose.instrument.grading import GradingQueue
from enose.instrument.idle import Idle
from enose.instrument.monitor import Monitor
from enose.instrument.writer import RunWriter
from enose.lab.lab import Lab

STOP_TIMEOUT_S = 5
STOP_CHECK_S = 0.05


class _Stopped(Exception):
    pass


class Controller:
    def __init__(
        self,
        lab: Lab,
        writer: RunWriter,
        grading: GradingQueue,
        rig: Rig,
        clock: Clock,
        heartbeat: Callable[[], None],
        scheduled: Callable[[Kind], None],
    ) -> None:
        """`scheduled` is asked to submit each run that falls due."""
        self.latest: ActiveRun | None = None
        """The run being recorded, or else the last."""
        self._config, self._publisher = lab.config, lab.publisher
        self._writer, self._grading, self._clock = writer, grading, clock
        self._heartbeat, self._scheduled = heartbeat, scheduled
        self._sampler = Sampler(
            rig, clock, lab.config.method, self._check, self._observe, self._changed
        )
        self._monitor = Monitor(lab, writer, self._sampler)
        self._idle = Idle(lab, writer, self._sampler, self._monitor)
        self._lock = threading.Condition(threading.RLock())
        self._waiting: ActiveRun | None = None
        self._recording: ActiveRun | None = None
        """Until it can be graded."""
        self._ungraded: list[ActiveRun] = []
        self._exercise: Exercise | None = None
        self._stopping: Outcome | None = None
        self._closing = False
        self._activity: State = "ready"
        self._seconds_left: float | None = None
        self._further_s = 0.0
        self._under_way = Stages(lab.config.method)
        """The stages of the run being recorded."""
        self._accepted_s = clock.now()

    # Other threads call these.

    def start(self) -> None:
        self._idle.start()
        self._show()

    def setup(self, method: Method) -> Setup:
        """What a run taken by this method is stored with."""
        return setup_of(self._sampler.rig, method)

    def require_ready(self) -> None:
        with self._lock:
            self._require_free()
            if (left_s := self._idle.warm_up_left_s) is not None:
                raise EnoseError(
                    f"Warming up: {duration(left_s)} left.", "Try again when it says ready."
                )
            if fault := self._monitor.rig_fault:
                raise EnoseError(fault.cause, fault.remedy)

    def accept(self, run: ActiveRun) -> None:
        with self._lock:
            self.require_ready()
            self._waiting, self._accepted_s = run, self._clock.now()
            self._writer.opened(run)
            self._publisher.notice(None)
            self._show()

    def exercise(self, command: Exercise) -> None:
        with self._lock:
            self._require_free()
            if self._activity == "cleaning":
                raise EnoseError("Busy: cleaning.", "Wait for it, or stop it.")
            if command.output not in self._config.outputs:
                raise not_fitted(command.output)
            self._exercise = command

    def stop(self, outcome: Outcome = "stopped") -> None:
        """Returns once the outputs are off."""
        with self._lock:
            self._stopping = outcome
            self._closing |= outcome == "interrupted"
            self._clock.wake()
            if not self._lock.wait_for(lambda: not self._stopping, STOP_TIMEOUT_S):
                raise EnoseError(
                    "The control loop does not answer.",
                    "Cut the power. Or restart the daemon with `sudo systemctl restart enose`.",
                )

    def _require_free(self) -> None:
        if self._waiting or self._recording or self._closing:
            now = self._publisher.status()
            left = time_left(now.seconds_left, now.seconds_left_at_most)
            cause = f"Busy: {left}." if left else "Busy."
            raise EnoseError(cause, "Wait for this run to end, or stop it.")

    # The control thread runs the rest.

    def run(self) -> None:
        try:
            while not self._closing or self._stopping:
                try:
                    self._step()
                except _Stopped:
                    self._abort(None)
                except EnoseError as error:
                    self._abort(error)
        except BaseException:
            self._abort(RigError("The daemon failed.", "See `journalctl -u enose`."))
            raise

    def _step(self) -> None:
        self._check()
        with self._lock:
            run = self._recording = self._waiting
            exercise, self._exercise, self._waiting = self._exercise, None, None
        if run:
            self._measure(run)
        elif exercise:
            self._hold_on(exercise)
        elif due := self._idle.step(self._called_away):
            self._scheduled(due)

    def _called_away(self) -> bool:
        return bool(self._waiting or self._exercise)

    def _measure(self, run: ActiveRun) -> None:
        sampled = threading.Event()

        def end_of_sample() -> None:
            sampled.set()
            self._writer.sampled(run)

        self.latest, self._under_way = run, self._stages(run)
        self._idle.set_dirty(None)
        self._sampler.use(run.method)
        try:
            run_cycle(
                self._sampler,
                run.job,
                run.rows,
                valve=self._valve(run.job.kind),
                stages=self._under_way,
                sampled=end_of_sample,
                gradable=lambda: self._grade(run),
            )
        finally:
            if sampled.is_set():
                if self._recording is run:  # ended in recovery: graded as far as it went
                    self._grade(run)
                self._writer.cleaned(run)
        self._idle.flowed(keep_flow_s=run.method.keep_flow_s)
        self._show("ready")

    def _grade(self, run: ActiveRun) -> None:
        def graded() -> None:
            with self._lock:
                self._ungraded.remove(run)
                self._show()

        with self._lock:
            self._recording = None
            self._ungraded.append(run)
            self._writer.gradable(run, graded)
            self._show("cleaning")

    def _valve(self, kind: Kind) -> Valve:
        if kind == "reference" and "reference_valve" in self._sampler.rig.path.outputs:
            return "reference_valve"
        # Where blanks are scheduled nobody is there to fit an empty vial.
        unattended = kind == "blank" and self._config.schedule.blank_every_h
        return "air_valve" if unattended else "sample_valve"

    def _stages(self, run: ActiveRun) -> Stages:
        if not (model := run.model):
            return Stages(run.method)
        early = run.method.early_answer and run.job.kind == "measure"
        return Stages(
            run.method, model.stages, lambda: self._needs_more(run, model.id), may_end_early=early
        )

    def _needs_more(self, run: ActiveRun, model_id: int) -> bool:
        """The model has until shortly before the next reading to say that it has seen enough."""
        answer = self._grading.needs_more(run.recording().run(), model_id)
        give_up = time.monotonic() + self._clock.spare_s(self._sampler.next_tick_s())
        while not answer.done() and (left_s := give_up - time.monotonic()) > 0:
            wait([answer], min(left_s, STOP_CHECK_S))
            self._check()
        return not answer.done() or answer.result()

    def _hold_on(self, exercise: Exercise) -> None:
        sampler = self._sampler
        sampler.all_off()
        if exercise.output == "pump":
            sampler.flow("air_valve")
        else:
            sampler.switch(exercise.output, True)
        end_s = self._clock.now() + exercise.duration_s
        while self._clock.now() < end_s and not self._called_away():
            with suppress(RigError):  # outputs can be tested while the ADC is at fault
                sampler.read(sampler.next_tick_s())
        sampler.all_off()

    def _abort(self, error: EnoseError | None) -> None:
        """After a stop (None) or a fault: all off, and every accepted run has its outcome."""
        try:
            self._sampler.all_off()
        except RigError as worse:
            error = worse
        if isinstance(error, NotClean):
            self._idle.set_dirty(error)
        elif error and not isinstance(error, Mistimed):
            self._monitor.set_rig_fault(RigError(error.cause, error.remedy))
        with self._lock:
            outcome = "fault" if error else self._stopping or "stopped"
            reason = str(error or f"The run was {outcome} before its end. Repeat it.")
            for run in filter(None, (self._recording, self._waiting)):
                self._writer.voided(run, outcome, reason)
            self._recording = self._waiting = self._exercise = self._stopping = None
            self._idle.flowed()
            self._show("ready")
            self._lock.notify_all()

    def _check(self) -> None:
        self._heartbeat()
        if self._stopping:
            raise _Stopped

    def _observe(self, reading: SampledReading) -> None:
        fields = self._monitor.observe(reading)
        with self._lock:
            if reading.phase:
                cleaning = reading.phase == "recovery" and not self._recording
                self._activity = "cleaning" if cleaning else reading.phase
                self._seconds_left = reading.seconds_left
                self._further_s = self._under_way.further_s()
            self._publish(**fields)

    def _changed(self) -> None:
        """A sample that was asked for is on, although its first reading is yet to come."""
        is_on = self._publisher.status().prompt == "put_on" and not self._sampler.prompt
        self._show("sample" if is_on else None)

    def _show(self, activity: State | None = None) -> None:
        with self._lock:
            if activity:
                self._activity, self._seconds_left = activity, None
            self._publish()

    def _publish(self, **fields: object) -> None:
        state, left_s, latest_s, progress = self._activity, self._seconds_left, None, None
        if run := self._recording or self._waiting:
            further_s = self._further_s
            if run is self._waiting or state not in ("baseline", "sample", "recovery"):
                state = "sample" if self._sampler.rig.path.kind == "open" else "purge"
                stages = self._stages(run)
                left_s = (left_s or 0) + stages.seconds_left() + run.method.interval_s
                further_s = stages.further_s()
            by_hand = self._sampler.rig.path.kind == "hand"
            if left_s is None or (by_hand and state in ("purge", "baseline")):  # a person's turn
                left_s = None
            else:
                latest_s = round(left_s + further_s, 1)
                spent_s = self._clock.now() - self._accepted_s
                progress = spent_s / (spent_s + latest_s + 1e-9)
        elif self._ungraded:
            run, state, left_s, progress = self._ungraded[0], "grading", 0, 1
        elif self._monitor.rig_fault or self._idle.dirty:
            state, left_s = "fault", None
        elif self._idle.warm_up_left_s is not None:
            state, left_s = "warming", self._idle.warm_up_left_s
        self._publisher.update(
            state=state,
            seconds_left=left_s if left_s is None else round(left_s, 1),
            seconds_left_at_most=latest_s,
            progress=progress,
            job=run.job if run else None,
            ticket=run.ticket if run else None,
            prompt=self._sampler.prompt,
            outputs_on=tuple(sorted(self._sampler.outputs_on)),
            **fields,
        )
