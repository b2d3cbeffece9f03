"""Rebuild the benchmark's sheets and folds: `python -m tests.bench.recordings DOWNLOADS OUT`.

README.md beside this file says what goes in each folder of DOWNLOADS. A set whose folder is
missing is passed over. Point ENOSE_DATA at OUT.
"""

import argparse
import csv
import re
from itertools import groupby
from pathlib import Path

import numpy as np

from enose.cli.main import enose
from enose.core.signal.run import Run
from enose.formats.runfile import run_csv

WINE = [
    *("--rate", "18.5", "--gas", "9:90", "--average", "1"),
    *("--columns", "humidity,temperature,MQ3a,MQ4a,MQ6a,MQ3b,MQ4b,MQ6b"),
]
ETHANOL_PCT = {"C1": 1, "C2": 2.5, "C3": 5, "C4": 10, "C5": 15, "C6": 20}
COFFEE_CHANNELS = "SP12A,SP31,TGS813,TGS842,SPAQ3,TGS823,ST31,TGS800"
HOPS_CHANNELS = ("TGS826", "TGS2611", "TGS2603", "TGS813", "TGS822", "TGS2602", "TGS823")
HOPS_BASELINE, HOPS_SAMPLE = 3, 18
DRINKS_DAYS = ("2016-07-28", "2016-08-06")
PLACES = ("kitchen", "office", "outdoors")
PLACES_CHANNELS = ("co2", "voc1", "voc2", "no2", "eth", "co")
DRIFT_GASES = ("ethanol", "ethylene", "ammonia", "acetaldehyde", "acetone", "toluene")
DRIFT_FEATURES = ("dR", "ratio", "rise1", "rise2", "rise3", "fall1", "fall2", "fall3")


def write(path, header, rows):
    if not rows:
        print(f"Passed over {path.parent.name}: its folder does not hold the expected files.")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def imported(sources, out, *options):
    """Each run's file and sample, in the order of their names."""
    arguments = ["import", *map(str, sources), "--out", str(out), *options]
    enose.main(arguments, standalone_mode=False)
    with (out / "sheet.csv").open(newline="", encoding="utf-8-sig") as file:
        return sorted((row["file"], row["sample"]) for row in csv.DictReader(file))


def number_of(name):
    return int(re.findall(r"\d+", name)[-1])


def in_five_blocks(runs, out):
    """Each grade's runs in the order of their numbers, cut into five folds."""
    rows = []
    for grade, group in groupby(runs, key=lambda run: before_underscore(run[1])):
        own = list(group)
        ranked = sorted(own, key=lambda run: number_of(run[1]))
        rows += [(*run, grade, 5 * ranked.index(run) // len(own)) for run in own]
    write(out / "sheet.csv", ("file", "sample", "grade", "fold"), rows)


def before_underscore(name):
    return name.partition("_")[0]


def wine(source, out):
    runs = imported(sorted(source.glob("*_Wines")), out, *WINE, "--sample", "{}_R*")
    bottles = sorted({bottle for _, bottle in runs})
    rows = [(file, b, before_underscore(b), bottles.index(b)) for file, b in runs]
    write(out / "sheet.csv", ("file", "sample", "grade", "fold"), rows)


def ethanol(source, out):
    runs = imported([source / "Ethanol"], out, *WINE, "--sample", "name")
    rows = [(file, n, ETHANOL_PCT[n[3:5]], min(4, (number_of(n) - 1) // 2)) for file, n in runs]
    write(out / "sheet.csv", ("file", "sample", "score", "fold"), rows)


def coffee(source, out):
    options = "--rate", "1", "--gas", "30:", "--columns", COFFEE_CHANNELS, "--sample", "name"
    in_five_blocks(imported([source], out, *options), out)


def vanilla(source, out):
    options = "--gas", "10:30", "--average", "1", "--sample", "name"
    in_five_blocks(imported([source], out, *options), out)
    files = {path: path.read_text().splitlines(keepends=True) for path in out.glob("runs/*")}
    for path, lines in files.items():  # the peers need runs of one length
        path.write_text("".join(lines[: min(map(len, files.values()))]))


def hops(source, out):
    """A run is a cycle's first pump phase, and the readings just before it.

    Five cycles are a series.
    """
    rows, count = [], HOPS_BASELINE + HOPS_SAMPLE
    phase = np.array(["baseline"] * HOPS_BASELINE + ["sample"] * HOPS_SAMPLE)
    (out / "runs").mkdir(parents=True)
    for path in sorted(source.glob("*.csv")):
        parts = re.split(r"#+_(\w+)_#+", path.read_text())
        marks, kind, cycle = parts[1::2], path.stem, 0
        blocks = [
            [line.split()[3:10] for line in x.split("\n") if line.strip()] for x in parts[::2]
        ]
        for place, mark in enumerate(marks):
            if not mark.startswith("CICLO_INICIADO"):
                continue
            series, cycle = cycle // 5, cycle + 1
            pumped = blocks[place + 2] if place + 2 < len(blocks) else []
            if len(blocks[place]) != HOPS_BASELINE or len(pumped) < HOPS_SAMPLE:
                continue
            values = np.array(blocks[place] + pumped[:HOPS_SAMPLE], dtype=float)
            nothing, file = np.full(count, np.nan), f"runs/{kind}-{cycle:02}.csv"
            run = Run(np.arange(count, dtype=float), phase, HOPS_CHANNELS, values, nothing, nothing)
            (out / file).write_text(run_csv(run))
            rows.append((file, f"{kind}-series{series + 1}", kind, series % 3))
    write(out / "sheet.csv", ("file", "sample", "grade", "fold"), rows)


def drift(source, out):
    """A line is the gas's number, in some copies `;concentration`, and then `place:value` pairs."""
    header = ["grade", *(f"S{n}_{name}" for n in range(1, 17) for name in DRIFT_FEATURES)]
    for number in range(1, 7):
        lines = map(str.split, (source / f"batch{number}.dat").read_text().splitlines())
        rows = [
            [DRIFT_GASES[int(gas.partition(";")[0]) - 1], *(x.partition(":")[2] for x in pairs)]
            for gas, *pairs in filter(None, lines)
        ]
        write(out / f"batch{number}.csv", header, rows)


def open_air_run(path, time_s, channels, values, climate=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    climate = np.full((2, len(time_s)), np.nan) if climate is None else climate
    phase = np.full(len(time_s), "sample")
    path.write_text(run_csv(Run(time_s, phase, channels, values, *climate, no_baseline=True)))


def drinks(source, out):
    """A folder's name ends in its date. A file has a row for each sensor, and no time."""
    rows = []
    for day in DRINKS_DAYS:
        for path in sorted(source.glob(f"*{day.replace('-', '')}/*_zhiliu.txt")):
            values, name = np.loadtxt(path).T, path.stem.removesuffix("_zhiliu")
            channels = tuple(f"S{place + 1}" for place in range(values.shape[1]))
            sample = f"{day[5:].replace('-', '')}-{name}"
            rows.append((f"runs/{sample}.csv", sample, before_underscore(name), day))
            open_air_run(out / rows[-1][0], np.arange(len(values), dtype=float), channels, values)
    write(out / "sheet.csv", ("file", "sample", "grade", "day"), rows)


def places(source, out):
    """A folder for each place, of files that are named GRADE.TIME.csv."""
    rows = []
    for folder in (source / place for place in PLACES):
        for number, path in enumerate(sorted(folder.glob("*.csv"))):
            table = np.genfromtxt(path, delimiter=",", names=True)
            values = np.column_stack([table[name] for name in PLACES_CHANNELS])
            time_s = (table["timestamp"] - table["timestamp"][0]) / 1000
            sample, grade = f"{folder.name}-{number:03}", path.name.partition(".")[0]
            rows.append((f"runs/{sample}.csv", sample, grade, folder.name))
            climate = table["temp"], table["humd"]
            open_air_run(out / rows[-1][0], time_s, PLACES_CHANNELS, values, climate)
    write(out / "sheet.csv", ("file", "sample", "grade", "day"), rows)


def rebuild(downloads, out):
    for build in wine, ethanol, coffee, vanilla, hops, drift, drinks, places:
        source = downloads / ("wine" if build is ethanol else build.__name__)
        if source.is_dir():
            build(source, out / build.__name__)
        else:
            print(f"Passed over {build.__name__}: there is no folder {source}.")
    for name in "smellnet", "beef":  # the benchmarks import these themselves
        if not (downloads / name).is_dir():
            print(f"Passed over {name}: there is no folder {downloads / name}.")
    (out / "as-published").symlink_to(downloads.resolve())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists. Name a new folder.")
    options.out.mkdir(parents=True)
    rebuild(options.downloads, options.out)
