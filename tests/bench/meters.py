"""Time, memory and CPU of functions and of process trees (Linux)."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ENOSE = [str(Path(sys.executable).with_name("enose"))]


def median_s(function, arguments):
    times = []
    for argument in arguments:
        start = time.perf_counter()
        function(argument)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(command):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def process_s(command, repeats=5):
    return median_s(run, [command] * repeats)


def family(pid):
    try:
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return []
    return [pid, *(member for child in children for member in family(child))]


def _mib(pid, file, *fields):
    try:
        lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith(fields)) / 1024


def memory_mib(pid):
    """Resident memory of a process and its descendants. A page that two share counts twice."""
    return sum(_mib(member, "status", "VmRSS") for member in family(pid))


def distinct_mib(pid):
    """Resident memory of a process, and what each of its descendants shares with no other."""
    own = (_mib(child, "smaps_rollup", "Private_") for child in family(pid)[1:])
    return _mib(pid, "status", "VmRSS") + sum(own)


def cpu_s(pid):
    """Of the live threads of a process and its descendants, to the nanosecond."""
    files = (f for member in family(pid) for f in Path(f"/proc/{member}/task").glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def time_and_peak(command):
    """Seconds, and the highest `memory_mib` and `distinct_mib` of the command."""
    start, summed, distinct = time.perf_counter(), [], []
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            summed.append(memory_mib(process.pid))
            if len(summed) % 5 == 1:  # this takes milliseconds from the command's cores
                distinct.append(distinct_mib(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - start, max(summed), max(distinct)


def machine():
    cpus = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in cpus if "model name" in line), "")
    return f"{os.cpu_count()} cores, {model}, Python {sys.version.split()[0]}"
