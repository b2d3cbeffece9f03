"""The daemon's end of the model worker, which is started ahead of need and ended when idle."""

import itertools
import os
import queue
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Self

from enose.core.errors import EnoseError
from enose.core.results.verdict import Verdict
from enose.core.signal.run import Run
from enose.core.unit.config import Config
from enose.core.unit.folder import StateFolder
from enose.core.unit.status import Problem
from enose.lab.models.runner import LONG_CALLS, ModelRunner

Answers = queue.SimpleQueue[tuple[str, Any]]
IDLE_S = 300
GRADE_LIMIT_S, LOAD_LIMIT_S, TRAINING_STEP_LIMIT_S = 15, 180, 1200
"""The limits are wide, to allow for the slow cores of a Pi Zero 2 W."""
DIED = "died, perhaps for lack of memory"
FRUGAL_MALLOC = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": str(2**20)}
"""Or glibc keeps what each training has freed: see mallopt(3)."""


class WorkerLost(EnoseError):
    def __init__(self, how: str) -> None:
        super().__init__(f"The model worker {how}.", "It is started afresh for the next run.")


class _Process:
    """One life of the worker. Only its own two threads touch the socket, so no caller can hang."""

    def __init__(self, folder: StateFolder, idle_s: float, died: Callable[[], object]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-P", "-m", "enose.daemon.model_process"]
            self.process = subprocess.Popen(
                [*command, str(folder.path), str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=FRUGAL_MALLOC | dict(os.environ),
                pass_fds=[theirs.fileno()],
            )
            self._connection = Connection(ours.detach())
        self.alive = True
        self.loaded: int | None = None
        self._idle_s, self._died = idle_s, died
        self._dismissed = False
        self._loading: dict[int, int] = {}
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._open: dict[int, Answers] = {}
        self._requests: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, name="to worker", daemon=True)
        self._reader = threading.Thread(target=self._read, name="from worker", daemon=True)
        self._writer.start()
        self._reader.start()

    def ask(self, method: str, *arguments: Any) -> Answers:
        answers = Answers()
        with self._lock:
            if self.alive:
                self._open[number := next(self._numbers)] = answers
                if method in ("load", "grade"):
                    self._loading[number] = arguments[0]
                self._requests.put((number, method, arguments))
            else:
                answers.put(("lost", None))
        return answers

    def end(self) -> None:
        self._dismissed = True
        self.process.kill()
        self._reader.join()

    def _write(self) -> None:
        with suppress(OSError):
            while request := self._requests.get():
                self._connection.send(request)

    def _read(self) -> None:
        try:
            with suppress(EOFError, OSError):
                self._relay_until_idle()
        finally:
            self._clear_up()

    def _relay_until_idle(self) -> None:
        while True:
            if self._connection.poll(self._idle_s):
                number, kind, value = self._connection.recv()
                with self._lock:
                    answers = self._open[number] if kind == "progress" else self._open.pop(number)
                    if (model_id := self._loading.pop(number, None)) and kind == "done":
                        self.loaded = model_id
                answers.put((kind, value))
            elif not self._open:
                self._dismissed = True
                return

    def _clear_up(self) -> None:
        if not self._dismissed:
            self._died()
        with self._lock:
            self.alive = False
            for answers in self._open.values():
                answers.put(("lost", None))
        self.process.kill()
        self.process.wait()
        self._requests.put(None)
        self._writer.join()
        self._connection.close()


class WorkerGrader:
    """A `ModelRunner` that passes each call to the worker, and waits for it only so long."""

    def __init__(self, folder: StateFolder, config: Config) -> None:
        self._folder = folder
        # It must outlast the wait between a press and the end of that run's sample phase.
        self._idle_s = IDLE_S * max(1, config.method.sample_s / 200)
        self._lock = threading.Lock()
        self._closed = self._lost_lately = False
        self.worker: _Process | None = None
        self.report: Callable[[str, Problem | None], None] = lambda *_: None
        """Told of a lost worker even when a fresh one gave the verdict after all."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        if self.worker:
            self.worker.end()

    def prepare(self, model_id: int) -> None:
        with suppress(WorkerLost):
            self._worker().ask("load", model_id)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        """Every other call of `ModelRunner` goes to the worker as it is."""
        if not hasattr(ModelRunner, method):
            raise AttributeError(method)
        return partial(self._call, method)

    def grade(self, model_id: int, run: Run) -> Verdict:
        try:
            verdict: Verdict = self._call("grade", model_id, run)
        except WorkerLost:
            verdict = self._call("grade", model_id, run)
        if not self._lost_lately:  # so the warning stands beside one result
            self.report("worker", None)
        self._lost_lately = False
        return verdict

    def _worker(self) -> _Process:
        with self._lock:
            if self._closed:
                raise WorkerLost("was ended with the daemon")
            if not self.worker or not self.worker.alive:
                try:
                    self.worker = _Process(self._folder, self._idle_s, lambda: self._lost(DIED))
                except OSError as error:
                    raise WorkerLost(f"cannot start: {error.strerror}") from None
            return self.worker

    def _lost(self, how: str) -> WorkerLost:
        lost, self._lost_lately = WorkerLost(how), True
        remedy = "It restarts by itself. If this recurs, see `journalctl -u enose`."
        self.report("worker", Problem("Worker lost", lost.cause, remedy, "warning"))
        return lost

    def _call(
        self,
        method: str,
        *arguments: object,
        progress: Callable[[float, str], None] = lambda *_: None,
    ) -> Any:
        worker = self._worker()
        limit_s = TRAINING_STEP_LIMIT_S if method in LONG_CALLS else LOAD_LIMIT_S
        if method in ("grade", "needs_more") and worker.loaded == arguments[0]:
            limit_s = GRADE_LIMIT_S
        answers = worker.ask(method, *arguments)
        try:
            while (answer := answers.get(timeout=limit_s))[0] == "progress":
                progress(*answer[1])
        except queue.Empty:
            worker.end()
            raise self._lost(f"did not answer within {limit_s:g} s") from None
        kind, value = answer
        if kind == "lost":
            raise WorkerLost(DIED)
        if kind == "failed":
            raise EnoseError(*value)
        return value
