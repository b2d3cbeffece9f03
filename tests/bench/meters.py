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


def memory_mib(pid):
    """Resident memory of a process and its descendants."""
    total_kib = 0
    for member in family(pid):
        try:
            lines = Path(f"/proc/{member}/status").read_text().splitlines()
        except OSError:
            continue
        total_kib += sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS"))
    return total_kib / 1024


def cpu_s(pid):
    """Of the live threads of a process and its descendants, to the nanosecond."""
    files = (f for member in family(pid) for f in Path(f"/proc/{member}/task").glob("*/schedstat"))
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def time_and_peak(command):
    """Seconds, and the most memory in MiB that the command and its children held at once."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, memory_mib(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak


def machine():
    cpus = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in cpus if "model name" in line), "")
    return f"{os.cpu_count()} cores, {model}, Python {sys.version.split()[0]}"
