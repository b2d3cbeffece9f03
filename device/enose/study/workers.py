"""Jobs on several cores. The fits are too short for threads to get past Python's lock."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from typing import Any, NamedTuple

from enose.core.errors import EnoseError

_QUEUED = 3
"""Jobs that each other process has in hand, so that it stays busy while this one works."""

Progress = Callable[[float, str], None]


class Job(NamedTuple):
    step: str
    """What the user is told meanwhile."""
    run: Callable[[], Any]
    short: bool = False
    """Short jobs go last, so that no core waits long for another at the end."""


def _follow_parent() -> None:
    """End silently on Ctrl-C, and when the parent ends in any other way."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def run_jobs(jobs: Sequence[Job], processes: int, progress: Progress) -> list[Any]:
    """The answers, in the order of the jobs.

    This process is one of the `processes`. The others last for this call alone, so those that fit
    models never load matplotlib, and those that draw never load scikit-learn.
    """
    waiting = deque(sorted(enumerate(jobs), key=lambda placed: placed[1].short))
    answers, others = dict[int, Any](), processes - 1
    sent: dict[Future[Any], int] = {}
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(others, spawn, _follow_parent) if others else None
    try:
        while waiting or sent:
            while pool and len(sent) < min(_QUEUED * others, len(waiting) - 1):
                place, job = waiting.popleft()
                sent[pool.submit(job.run)] = place
            if waiting:
                place, job = waiting.popleft()
                progress(len(answers) / len(jobs), job.step)
                answers[place] = job.run()
            done, _ = wait(sent, 0 if waiting else None, FIRST_COMPLETED)
            answers |= {sent.pop(future): future.result() for future in done}
    except BrokenExecutor:
        raise EnoseError(
            "One of the study's processes was ended, probably for lack of memory.",
            "Try again with --jobs 1.",
        ) from None
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return [answers[place] for place in range(len(jobs))]
