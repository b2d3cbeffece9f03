"""The thread that waits for the model, so that neither a reading nor the disk ever does."""

import queue
from collections.abc import Callable
from concurrent.futures import Future

from enose.core.errors import EnoseError
from enose.core.results.verdict import Verdict
from enose.core.signal.run import Run
from enose.core.unit.commands import Kind
from enose.lab.lab import Lab


class GradingQueue:
    """All but `run` only queue work. Work is done in order."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._tasks: queue.Queue[Callable[[], object] | None] = queue.Queue()

    def run(self) -> None:
        while task := self._tasks.get():
            task()
            self._tasks.task_done()

    def close(self) -> None:
        self._tasks.put(None)

    def grade(
        self, run: Run, kind: Kind, model_id: int | None, then: Callable[[Verdict], object]
    ) -> None:
        self._tasks.put(lambda: then(self._lab.judge.verdict(run, kind, model_id)))

    def test_if_due(self) -> None:
        """Ahead of the next run's verdict, which an untested model would leave held.

        Only a test that is due is queued, as any queued work keeps a run from ending early."""
        if any(self._lab.models.tester.due()):
            self._tasks.put(self._lab.test_if_due)

    def needs_more(self, run: Run, model_id: int) -> Future[bool]:
        """Yes when the model is busy or fails: a longer run always gets the same verdict."""
        answer = Future[bool]()

        def ask() -> None:
            try:
                answer.set_result(self._lab.models.grader.needs_more(model_id, run))
            except EnoseError:
                answer.set_result(True)

        if self._tasks.unfinished_tasks:
            answer.set_result(True)
        else:
            self._tasks.put(ask)
        return answer
