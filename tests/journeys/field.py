"""Units for the field tests and the soak.

As a program it is the daemon on a `SkippingClock`: `python -m tests.journeys.field FOLDER`.
"""

import os
import resource
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from enose.acquire.clocks import SystemClock
from enose.cli.client import Client, NotRunning
from enose.core.signal.recording import LEADING_COLUMNS
from enose.core.unit.commands import Stop
from enose.core.unit.folder import StateFolder
from enose.daemon.main import running, serve
from enose.formats.configfile import read_config
from enose.instrument import writer
from enose.lab.quality.hours import Hours
from enose.panel.screens import screen_for
from enose.store.database import Database
from enose.store.store import Store
from tests.units import unit, until

ROOT = Path(__file__).parents[2]
BRIEF = {"interval_s": 8, "baseline_s": 16, "sample_s": 40, "recovered_pct": 30, "keep_flow_s": 0}
BRIEF |= {"stable_pct_per_s": 2}
"""A method of few readings, for tests that count runs and need no model."""
QUICK = {"settle_s": 5, "sample_s": 15, "recovered_pct": 30, "stable_pct_per_s": 2}
QUICK |= {"keep_flow_s": 0}
"""A short method, at the usual one reading a second."""
PRAGMAS = {"full": "PRAGMA max_page_count = 1", "read-only": "PRAGMA query_only = ON"}


class SkippingClock(SystemClock):
    """Real time, but for most of each sleep.

    A virtual clock waits for a thread that is held up. On this one, as on a real unit, a control
    thread that is held up for one interval misses a reading."""

    def __init__(self, speed):
        super().__init__()
        self._speed = speed

    def sleep_until(self, deadline_s):
        wait_s = max(0, deadline_s - self.now())
        self._start -= wait_s * (1 - 1 / self._speed)
        super().sleep_until(deadline_s)


@contextmanager
def timed_unit(folder, speed=500):
    """Like `unit`, on a clock that lets a reading be missed."""
    with running(folder, read_config(folder.config), SkippingClock(speed)) as up:
        until(lambda: up.instrument.status().state != "warming")
        yield up


def warm(folder):
    """As after a restart, so that even a slow unit is ready at once."""
    with Store(folder.database) as store:
        store.set("hours", Hours(warm=True))
    return folder


def with_starter(folder):
    with unit(folder, starter=True):
        return folder


def displayed(status):
    screen = screen_for(status)
    return " ".join([screen.main, *screen.details, screen.tag, screen.corner])


def shows(instrument, text):
    return until(lambda: text in displayed(instrument.status()))


def assert_no_reading_missed(store, run_id):
    recording = store.runs.recording(run_id)
    table, interval_s = recording.table, recording.setup.method.interval_s
    assert store.runs.get(run_id).outcome == "complete"
    assert not np.isnan(table[:, LEADING_COLUMNS:]).any()
    assert np.allclose(np.diff(table[:, 0]), interval_s)


def assert_outputs_safe(instrument):
    """They go off by themselves after a run, as the simulated valves tell, and a stop answers."""
    until(lambda: not instrument.simulator.chamber.outputs_on and not instrument.status().job)
    assert "off" in instrument.submit(Stop()).message


@contextmanager
def refusing(how):
    """Make the kernel or SQLite refuse this process's writes, in ways open to any user."""

    @contextmanager
    def lend(database, connection):
        with real(database, connection):
            connection.execute(PRAGMAS[how])
            try:
                yield connection
            finally:
                connection.execute("PRAGMA query_only = OFF")
                connection.execute("PRAGMA max_page_count = 1000000")

    real, limits = Database._lend, resource.getrlimit(resource.RLIMIT_FSIZE)
    with ExitStack() as undo:
        if how == "failing":
            undo.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        else:
            undo.enter_context(mock.patch.object(Database, "_lend", lend))
        yield


def stored_runs(folder):
    with Store(folder.database) as store:
        return list(store.runs.each())


def launch(folder, *, speed=None, prefix=()):
    """The real daemon, in a process group of its own. Its log is beside the folder."""
    module = (
        [__name__, folder.path, speed] if speed else ["enose", "--state", folder.path, "daemon"]
    )
    with folder.path.with_suffix(".log").open("a") as log:
        return subprocess.Popen(
            [*prefix, sys.executable, "-m", *map(str, module)],
            cwd=ROOT,
            stdout=log,
            stderr=log,
            process_group=0,
        )


def status_of(folder):
    try:
        return Client(folder).get("/api/status")
    except NotRunning:
        return None


@contextmanager
def launched(folder, **how):
    with launch(folder, **how) as process:
        try:
            until(lambda: process.poll() is not None or status_of(folder))
            assert process.poll() is None, folder.path.with_suffix(".log").read_text()
            yield process
        finally:
            process.terminate()


def resources(pid):
    """The MiB that it has allocated, open files and threads.

    Pages of program files do not count: the kernel drops them and reads them back as it likes."""
    time.sleep(0.05)  # for a connection that was just closed
    fields = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().split("\n")[:-1]
    )
    own_mib = sum(int(fields[key].split()[0]) for key in ("RssAnon", "VmSwap")) / 1024
    return own_mib, len(os.listdir(f"/proc/{pid}/fd")), int(fields["Threads"])


if __name__ == "__main__":
    from enose.cli.setup import start_logging

    speed = float(sys.argv[2])
    writer.UPKEEP_EVERY_S = max(0.05, writer.UPKEEP_EVERY_S / speed)
    start_logging()
    serve(StateFolder(Path(sys.argv[1])), SkippingClock(speed))
