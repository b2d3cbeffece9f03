"""Time and memory of the batch commands, at the usual size and at ten times that."""

import shutil
import tempfile
from pathlib import Path

from tests.bench.meters import ENOSE, run, time_and_peak
from tests.bench.units import fill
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


if __name__ == "__main__":
    main()
