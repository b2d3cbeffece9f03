"""Kills, cycles and disk writes of the real daemon on the simulator: `make soak`.

`python -m tests.bench.soak [kills] [cycles] [writes]` runs some of the parts. Linux only.
It exits with 1 if a result is lost, the database is damaged, or memory or handles grow.
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgspec

from enose.cli.client import Client
from enose.store.database import IDLE_CONNECTIONS
from enose.store.outbox import DELIVERED
from enose.store.store import Store
from tests.journeys.field import launch, launched, resources, status_of, with_starter
from tests.mqtt.brokers import Broker
from tests.units import unit_folder, until

KILLS, KILLS_WITH_MODEL = 200, 50
CYCLES = 10_000
GROWTH_LIMIT_MIB = 2
"""The worker steps up once by 1.8 MiB, when Python rebuilds its table of interned strings."""
WRITE_RUNS, IDLE_H = 200, 12
SHORT_CLEAN = {"recovered_pct": 30, "stable_pct_per_s": 2}


def life(folder, seconds, shown):
    """Watch what a daemon shows, then kill it: at the time given, or else at its first result."""
    state, started = "starting", time.monotonic()
    with launch(folder) as process:
        try:
            while time.monotonic() < started + (seconds or 300):
                assert process.poll() is None, folder.path.with_suffix(".log").read_text()
                if status := status_of(folder):
                    state, last = status["state"], status["last"]
                    if last:
                        assert last["saved"]
                        shown[last["id"]] = last["verdict"]
                        if not seconds:
                            break
                time.sleep(0.01)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    return state, time.monotonic() - started


def lost_results(folder, shown, scratch):
    """On a copy, so that it is the daemon that has to recover the files."""
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(folder.path, scratch)
    assert not list(scratch.glob("*damaged*"))
    with Store(scratch / folder.database.name) as store:
        store.database.verify(thorough=True)
        kept = {run.id: run for run in store.runs.each()}
        return [
            run_id
            for run_id, verdict in shown.items()
            if run_id not in kept
            or msgspec.json.decode(msgspec.json.encode(kept[run_id].verdict)) != verdict
            or not len(store.runs.recording(run_id).table)
        ]


def kills(root, _):
    chance, states, results = random.Random(0), Counter(), 0
    for name, count in (("plain", KILLS - KILLS_WITH_MODEL), ("graded", KILLS_WITH_MODEL)):
        folder, shown = unit_folder(root / name, **SHORT_CLEAN), {}
        if name == "graded":
            with_starter(folder)
        unit_folder(folder.path, measure_every_min=0.1, **SHORT_CLEAN)
        _, first_result_s = life(folder, None, shown)
        for _ in range(count):
            states[life(folder, chance.uniform(0.25, 2) * first_result_s, shown)[0]] += 1
            assert not (lost := lost_results(folder, shown, root / "copy")), f"lost runs {lost}"
        results += len(shown)
    print(
        f"{KILLS} SIGKILLs: the database was intact after each; 0 of {results} shown results lost"
    )
    print("  last state seen:", ", ".join(f"{state} {n}" for state, n in states.most_common()))


def take(folder, count):
    client, statuses = Client(folder), Counter()
    until(lambda: status_of(folder)["state"] != "warming")
    for number in range(count):
        ticket = client.command({"do": "measure", "sample": str(number % 6 + 1)})["ticket"]
        while not (result := client.get(f"/api/results/{ticket}")["result"]):
            pass
        assert result["saved"], result
        assert result["outcome"] == "complete", result
        statuses[result["verdict"]["status"]] += 1
    return statuses


def children(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [child for task in tasks for child in (task / "children").read_text().split()]


def cycles(root, broker):
    keys = SHORT_CLEAN | {"speed": 100_000, "extra": broker.table()}
    folder = with_starter(unit_folder(root / "cycles", **keys))
    print("cycles | daemon MiB, files, threads | worker MiB, files, threads")
    rows, statuses = [], Counter()
    with launched(folder) as process:
        for done in range(CYCLES // 10, CYCLES + 1, CYCLES // 10):
            statuses += take(folder, CYCLES // 10)
            rows.append([resources(pid) for pid in (process.pid, *children(process.pid))])
            cells = (f"{mib:.1f}, {files}, {threads}" for mib, files, threads in rows[-1])
            print(done, *cells, sep=" | ", flush=True)
        with Store(folder.database) as store:
            until(lambda: store.setting(DELIVERED, int) == CYCLES)
    print(f"  all delivered by MQTT; verdicts: {dict(statuses)}")
    for first, last in zip(rows[0], rows[-1], strict=True):
        assert last[0] - first[0] < GROWTH_LIMIT_MIB, "memory grew"
        assert last[1] <= first[1] + 2 * IDLE_CONNECTIONS, "handles grew by more than the pool"
        assert last[2] <= first[2], "threads grew"


def written(pid):
    """Bytes that the process has caused to be sent to the disk: see proc_pid_io(5)."""
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(counts["write_bytes"])


def writes(root, broker):
    """With the fish meal profile as it comes, and MQTT on."""
    keys = {"extra": broker.table(), "air_log_every_s": 3600}
    folder = with_starter(unit_folder(root / "writes", **keys))
    size = folder.database.stat().st_size
    with launched(folder, speed=2000) as process:
        before = written(process.pid)
        take(folder, WRITE_RUNS)
        per_run = (written(process.pid) - before) / WRITE_RUNS
    growth = (folder.database.stat().st_size - size) / WRITE_RUNS
    with launched(folder, speed=1000) as process:
        until(lambda: status_of(folder)["channels"])
        before, start_h = written(process.pid), status_of(folder)["wear"]["heater_h"]
        while (hours := status_of(folder)["wear"]["heater_h"] - start_h) < IDLE_H:
            time.sleep(1)
        per_hour = (written(process.pid) - before) / hours
    assert per_run, "this file system does not count writes; set TMPDIR to a folder on a disk"
    print(f"Written: {per_run / 1e3:.0f} kB a run, {per_hour / 1e3:.0f} kB an idle hour")
    print(f"  the database grows by {growth / 1e3:.1f} kB a run")


def main(*names):
    parts = {"kills": kills, "cycles": cycles, "writes": writes}
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch)) as broker:
        for name in names or parts:
            parts[name](Path(scratch), broker)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    main(*sys.argv[1:])
