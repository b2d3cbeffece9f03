"""`make bench`: enose beside its peers. Arguments choose among its parts."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import compileall
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from enose.cli.client import Client, NotRunning
from enose.formats.sheet import read_sheet
from enose.learn.modelfile.container import load_model
from tests.bench import plain, scale
from tests.bench.importing import import_times
from tests.bench.meters import ENOSE, cpu_s, machine, median_s, memory_mib, process_s, run
from tests.bench.peers import MINIROCKET, OPENSMELL
from tests.bench.serial import idle_on_serial
from tests.bench.units import fill
from tests.needs import DATA, ROOT
from tests.units import unit_folder, until

WINE = DATA / "wine" / "sheet.csv"
PAGE_REQUESTS = {
    "Six requests of the page": (
        "status",
        "runs",
        "search?text=",
        "worklist",
        "quality",
        "teaching",
    ),
    "The list of samples, which its chart is drawn from,": ("samples",),
    "A search of the samples": ("samples?search=lot", "samples?search=t+5", "samples?search=fail"),
    "A sample and its certificate": ("sample?sample=lot+5", "certificate?sample=lot+5"),
}
BARE_LOOP = """
import json, time
start, late = time.monotonic(), []
for tick in range(1, {ticks}):
    time.sleep(max(0, start + tick * {interval_s} - time.monotonic()))
    late.append(time.monotonic() - start - tick * {interval_s})
print(json.dumps(late))
"""
TRAIN_PEER = f"""
import sys
from pathlib import Path
from enose.formats.sheet import read_sheet
from tests.bench import peers
getattr(peers, sys.argv[1]).fit(read_sheet(Path({str(WINE)!r})))
"""


def say(what, enose, beside=""):
    print(f"| {what} | {enose} | {beside} |", flush=True)


@contextmanager
def probed(folder):
    """A daemon's client, process and, once it has ended, its notes."""

    def ready():
        time.sleep(0.1)  # asking without pause would count as a flood, and slow what follows
        with suppress(NotRunning):
            return client.get("/api/status")["state"] == "ready"

    client, notes = Client(folder), {}
    command = [sys.executable, "-m", "tests.bench.probe", folder.path]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            until(ready)
            yield client, process, notes
        finally:
            process.terminate()
    notes.update(json.loads((folder.path / "probe.json").read_text()))


def take_run(client, **job):
    path = f"/api/results/{client.command({'do': 'measure', **job})['ticket']}"
    return until(lambda: client.get(path)["result"], 600)


def with_starter(folder, profile="fishmeal"):
    run([*ENOSE, "model", "use", ROOT / "models" / f"{profile}.enose", "--state", folder.path])
    return folder


def plain_script(work):
    """Its forest, the wine runs as it reads them, and its command."""
    examples = read_sheet(WINE)
    raws = [plain.read(WINE.parent / example.name) for example in examples]
    forest = RandomForestClassifier(100, random_state=0)
    forest.fit([plain.features(raw) for raw in raws], [example.grade for example in examples])
    joblib.dump(forest, model := work / "plain.joblib")
    return forest, raws, [sys.executable, plain.__file__, model, WINE.parent / examples[0].name]


def learning(work):
    forest, raws, script = plain_script(work)
    train_s = process_s([*ENOSE, "train", WINE, "--out", work / "wine.enose"], 3)
    peer_s, rocket_s = (
        process_s([sys.executable, "-c", TRAIN_PEER, name], repeats)
        for name, repeats in (("OPENSMELL", 1), ("MINIROCKET", 3))
    )
    beside = f"opensmell {peer_s:.1f} s, MiniRocket {rocket_s:.1f} s"
    say("`enose train` on wine", f"{train_s:.2f} s", beside)

    examples = read_sheet(WINE)
    runs, model = [one.data for one in examples], load_model((work / "wine.enose").read_bytes())
    # Unlike any wine, so that no stage ends it early.
    odd = [replace(run, values=run.values[:, ::-1].copy()) for run in runs]
    ours_s, longest_s = median_s(model.grade, runs), median_s(model.grade, odd)
    plain_s = median_s(lambda raw: plain.grade(forest, raw), raws)
    rocket_s = median_s(MINIROCKET.fit(examples), runs)
    peer_s = median_s(OPENSMELL.fit(examples), runs[::5])
    beside = f"MiniRocket {rocket_s * 1e3:.1f} ms, plain {plain_s * 1e3:.1f} ms"
    ours = f"{longest_s * 1e3:.2f} ms; a usual wine {ours_s * 1e3:.2f} ms"
    say("One run to its verdict, all stages", ours, f"{beside}, opensmell {peer_s * 1e3:.0f} ms")
    grade_s = process_s([*ENOSE, "grade", script[-1], "--model", work / "wine.enose"])
    say("`enose grade` of one file", f"{grade_s:.2f} s", f"plain {process_s(script):.2f} s")


def importing(_):
    ours, pandas = import_times()
    say(
        "`enose import` of the wine folders",
        f"{ours.wall_s:.1f} s",
        f"pandas {pandas.wall_s:.1f} s",
    )


def serial(work):
    share, mib = idle_on_serial(work)
    say("Idle daemon on a serial board, 50 lines a second", f"{mib:.0f} MiB, {share:.2%} of a core")


def display(work):
    with probed(with_starter(unit_folder(work, speed=40))) as (client, _, notes):
        for number in range(12):
            take_run(client, sample=f"lot {number}")
            time.sleep(0.3)
    shown, stage_ends = np.array([*notes["shown"].values()]), np.array(notes["last_reading"])
    waits_ms = 1e3 * (shown - stage_ends[np.searchsorted(stage_ends, shown) - 1])
    # The first run is left out: at this speed it ends before the worker has started.
    took = f"{np.median(waits_ms[1:]):.0f} ms, at worst {waits_ms[1:].max():.0f} ms"
    say("Last reading to the stored grade at the display driver", took)


def idle(work):
    *_, script = plain_script(work)
    plain_s, plain_mib = process_s(script), float(run(script))
    folder = unit_folder(work, rig="hardware", warm_up_s=0)
    with probed(folder) as (_, process, _):
        status_s = process_s([*ENOSE, "status", "--state", folder.path], 15)
        before_s = cpu_s(process.pid)
        time.sleep(60)
        share, mib = (cpu_s(process.pid) - before_s) / 60, memory_mib(process.pid)
    say("`enose status`", f"{status_s * 1e3:.0f} ms", f"plain starts in {plain_s * 1e3:.0f} ms")
    say(
        "Idle daemon, chip emulators included",
        f"{mib:.0f} MiB, {share:.2%} of a core",
        f"plain {plain_mib:.0f} MiB",
    )


def busy(work):
    """Sampling at five readings a second, while training without pause and serving five pages."""
    interval_s, ticks, ended, peaks = 0.2, 800, threading.Event(), []
    folder = fill(unit_folder(work, "paraffin"), 300)
    unit_folder(work, "paraffin", speed=1, interval_s=interval_s, settle_s=0)

    def page():
        while not ended.wait(0.4):
            client.get("/api/status")
            client.get("/api/live")

    def trainer():
        while not ended.wait(0.05):
            peaks.append(memory_mib(process.pid))
            if len(peaks) % 10 == 1:
                training = client.get("/api/status")["training"] or {"state": "done"}
                assert training["state"] != "failed", training
                if training["state"] == "done":
                    client.command({"do": "train"})

    loop = [sys.executable, "-c", BARE_LOOP.format(ticks=ticks, interval_s=interval_s)]
    with probed(folder) as (client, process, notes):
        threads = [threading.Thread(target=work) for work in [trainer] + [page] * 5]
        with subprocess.Popen(loop, stdout=subprocess.PIPE) as bare:
            for thread in threads:
                thread.start()
            try:
                take_run(client)
            finally:
                ended.set()
            bare_ms = 1e3 * np.percentile(json.load(bare.stdout), 99)
        for thread in threads:
            thread.join()
        trained = len(client.get("/api/models")["models"])
    say("Peak memory, training 300 runs × 16 channels", f"{max(peaks):.0f} MiB")
    late_ms = 1e3 * np.percentile(notes["late_s"], 99)
    late = f"{notes['missed']} of {len(notes['late_s'])} missed, {late_ms:.1f} ms late"
    say(
        f"Sampling with five pages and {trained} trainings, 99th percentile",
        late,
        f"bare loop {bare_ms:.1f} ms",
    )


def page_requests(client):
    time.sleep(5)  # or the daemon takes several rounds for a flood, and slows each request
    return {
        name: sum(median_s(client.get, [f"/api/{path}"] * 21) for path in paths)
        for name, paths in PAGE_REQUESTS.items()
    }


def history(work):
    found = {}
    for count in (100, 100_000):
        folder = with_starter(fill(unit_folder(work / str(count), speed=1), 18, count - 18))
        state = ["--state", folder.path]
        with probed(folder) as (client, _, _):
            run([*ENOSE, "samples", *state])  # runs stored behind the daemon's back are indexed now
            rounds = [page_requests(client) for _ in range(5)]
            pages = {name: np.median([one[name] for one in rounds]) for name in PAGE_REQUESTS}
            for name, seconds in {
                **pages,
                "`enose samples`": process_s([*ENOSE, "samples", *state], 9),
                "`enose runs`": process_s([*ENOSE, "runs", *state], 9),
                "`enose runs --json`": process_s([*ENOSE, "runs", "--json", *state], 9),
                "`enose status`": process_s([*ENOSE, "status", *state], 9),
            }.items():
                found.setdefault(name, []).append(f"{seconds * 1e3:.3g} ms")
    for name, (few, many) in found.items():
        say(f"{name} with 100,000 runs", many, f"{few} with 100")


PARTS = {
    part.__name__: part for part in (learning, importing, display, idle, serial, busy, history)
}

if __name__ == "__main__":
    # As pip does on installing, and has done for the peers. A checkout may have no bytecode.
    compileall.compile_dir(ROOT / "device", quiet=1)
    chosen = sys.argv[1:] or [*PARTS, "scale"]
    print(f"{machine()}\n\n| What | enose | Beside it |\n|---|---|---|")
    for name in filter(PARTS.__contains__, chosen):
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
    if "scale" in chosen:
        print()
        scale.main()
