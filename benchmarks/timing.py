"""Stopwatches that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

COTTONEYE = str(Path(sys.executable).with_name("cottoneye"))


def median_ms(call, repeats=200, warm_up=20):
    """The median time of a call, in milliseconds."""
    times = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[warm_up:])


def run_process(command, **options):
    """Run a command to its end. Returns its time in seconds, its peak memory in MB, and its standard output."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True, **options) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output


def median_process_s(command, repeats=5, **options):
    """The median time of a fresh process, in seconds."""
    return statistics.median(run_process(command, **options)[0] for _ in range(repeats))
