"""A lost worker, a wrong clock and a flood: readings on time, outputs off, cause on the display."""

import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from enose.core.unit.commands import AddModel, Measure, UseModel
from enose.daemon import worker
from enose.instrument import writer
from enose.lab import host
from enose.sim.starters import starter_model
from tests.journeys.field import (
    QUICK,
    assert_no_reading_missed,
    assert_outputs_safe,
    displayed,
    shows,
    timed_unit,
)
from tests.units import measure, unit_folder, until


def sampling(instrument, **job):
    """Start a run, and come back during its sample phase."""
    ticket = instrument.submit(Measure(**job)).ticket
    until(lambda: instrument.status().state == "sample" or instrument.result(ticket))
    return lambda: until(lambda: instrument.result(ticket))


def test_the_check_for_missed_readings_notices_a_control_thread_that_is_held_up(tmp_path):
    def read_slowly():
        if instrument.status().state == "sample" and not held:
            held.append(time.sleep(0.45))
        return read()

    with timed_unit(unit_folder(tmp_path, **QUICK | {"interval_s": 0.2})) as up:
        instrument, held = up.instrument, []
        read, instrument.simulator.read = instrument.simulator.read, read_slowly
        run = measure(instrument)
        with pytest.raises(AssertionError):
            assert_no_reading_missed(instrument.store, run.id)


def test_a_worker_that_dies_hangs_or_cannot_start_costs_no_reading_and_no_run(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(worker, "GRADE_LIMIT_S", 1.5)
    with timed_unit(unit_folder(tmp_path, keep_flow_s=0)) as up:
        instrument, grader = up.instrument, up.instrument.lab.models.grader
        instrument.submit(UseModel(instrument.submit(AddModel(starter_model("fishmeal"))).id))
        for number, cause in ((signal.SIGKILL, "died"), (signal.SIGSTOP, "did not answer")):
            ticket = instrument.submit(Measure(sample="3")).ticket
            os.kill(grader.worker.process.pid, number)
            result = until(lambda: instrument.result(ticket))  # noqa: B023
            assert result.verdict.best_guess
            assert f"Worker lost! The model worker {cause}" in displayed(instrument.status())
            assert_outputs_safe(instrument)
            assert_no_reading_missed(instrument.store, result.id)
        measure(instrument)
        assert not instrument.status().problems

        monkeypatch.setattr(sys, "executable", shutil.which("false"))
        grader.worker.process.kill()
        result = measure(instrument)
        assert (result.verdict.status, result.saved) == ("ungraded", True)
        shows(instrument, "Model failed! The model worker died")
        assert_outputs_safe(instrument)
        assert_no_reading_missed(instrument.store, result.id)


@pytest.mark.parametrize(("days", "way"), [(400, "forward"), (-400, "back")])
def test_a_clock_jump_moves_no_reading_and_starts_no_run(tmp_path, monkeypatch, days, way):
    monkeypatch.setattr(writer, "UPKEEP_EVERY_S", 0.02)
    with timed_unit(unit_folder(tmp_path, measure_every_min=6000, **QUICK)) as up:
        instrument, real = up.instrument, time.time
        until(lambda: instrument.status().last)
        result = sampling(instrument)
        monkeypatch.setattr(time, "time", lambda: real() + days * 86400)
        monkeypatch.setattr(host, "wall_time", lambda: datetime.fromtimestamp(time.time(), UTC))
        shows(instrument, f"The clock jumped {way}")
        assert_no_reading_missed(instrument.store, result().id)
        measure(instrument)
        assert_outputs_safe(instrument)
        runs = instrument.store.runs.newest(10)
    assert [run.id for run in runs] == [3, 2, 1]
    after, before = (datetime.fromisoformat(run.started_at) for run in runs[:2])
    assert abs(after - before - timedelta(days)) < timedelta(hours=1)


FLOOD = """
import http.client, sys
from concurrent.futures import ThreadPoolExecutor

def ask(number):
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=30)
    token = sys.argv[2] if number % 4 else "wrong"
    path = ("/api/status", "/api/runs", "/")[number % 3]
    connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
    connection.getresponse().read()
    connection.close()

with ThreadPoolExecutor(32) as pool:
    list(pool.map(ask, range(20_000)))
"""


def test_a_flood_of_requests_costs_no_reading(tmp_path):
    folder = unit_folder(tmp_path, **QUICK)
    with timed_unit(folder, speed=100) as up:
        instrument = up.instrument
        command = [sys.executable, "-c", FLOOD, str(up.port), folder.token.read_text()]
        with subprocess.Popen(command) as flood:
            try:
                problem = until(lambda: instrument.status().problems)[0]
                result = measure(instrument)
                assert "requests" in problem.cause
                assert problem.title in displayed(instrument.status())
                assert_outputs_safe(instrument)
                assert flood.poll() is None
            finally:
                flood.kill()
        assert_no_reading_missed(instrument.store, result.id)
