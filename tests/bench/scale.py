"""Time and memory of the batch commands, at the usual size and at ten times that."""

import shutil
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

from enose.core.results.records import Judgement
from enose.core.results.verdict import Verdict
from enose.core.signal.recording import Recording
from enose.core.unit.config import ScheduleTable
from enose.lab.events import watching
from enose.store.store import Store
from tests.bench.meters import ENOSE, run, time_and_peak
from tests.bench.units import fill
from tests.store.records import OK, SETUP, run_record
from tests.units import unit_folder

USUAL = 180


def jobs(work, count, model):
    unit = ["--state", fill(unit_folder(work / "unit"), count).path]
    sheet = work / "runs" / "sheet.csv"
    yield "export runs", ["export", "--runs", work / "runs", *unit]
    yield "export xlsx", ["export", "--out", work / "results.xlsx", *unit]
    logs = shutil.copytree(work / "runs", work / "logs", ignore=shutil.ignore_patterns("sheet.csv"))
    channels = ["--channels", "3-12", "--rate", 1, "--gas", "5:44"]
    yield "import", ["import", logs, "--out", work / "imported", *channels]
    yield "train", ["train", sheet, "--out", work / "model.enose"]
    if not model.exists():
        run([*ENOSE, "train", sheet, "--out", model])
    yield "grade", ["grade", sheet, "--model", model, "--json"]
    yield "backup", ["backup", work / "backup.zip", *unit]
    yield "study", ["study", sheet, "--out", work / "study"]


def events():
    """Listing the newest 20. Two runs in every five make an event, so 100 runs have 20."""
    schedule, seconds = ScheduleTable(measure_every_min=30), []
    unlike = Judgement(verdict=Verdict("unknown", cause="unlike", distance=3))
    for count in (100, 100_000):
        with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch, "enose.db")) as store:
            with store.database.writing():
                for number in range(count):
                    record = run_record(judgement=unlike if number % 5 < 2 else OK)
                    bare = record._replace(recording=Recording.of(SETUP, []))
                    watching.follow(store, schedule, store.runs.save(bare))
            listing = partial(watching.newest_events, store, 20)
            assert len(listing()) == 20
            seconds.append(min(timeit.repeat(listing, timer=time.process_time, number=10)) / 10)
    few, many = (f"{1000 * one:.2f} ms" for one in seconds)
    print(f"Listing events: {few} at 100 runs, and {many} at 100,000 (at most twice is wanted).")


def main():
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for count in (USUAL, 10 * USUAL):
            for name, command in jobs(Path(scratch, str(count)), count, Path(scratch, "model")):
                seconds, mib = time_and_peak([*ENOSE, *command])
                found.setdefault(name, []).append(f"{seconds:.1f} s, {mib:.0f} MiB")
    print(f"| Command | {USUAL} runs | {10 * USUAL:,} runs |\n|---|---|---|")
    for name, cells in found.items():
        print(f"| {name} | {' | '.join(cells)} |")
    events()


if __name__ == "__main__":
    main()
