"""Stopwatches that the benchmarks share. They need Linux or macOS."""

import resource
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
    # A process starts with its parent's peak memory, so this small file stands between the benchmark and the command.
    command = [str(part) for part in command]
    process = subprocess.run([sys.executable, __file__, *command], stdout=subprocess.PIPE, text=True, **options)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    output, _, figures = process.stdout.rstrip().rpartition("\n")
    return *map(float, figures.split()), output


def median_process_s(command, repeats=5, **options):
    """The median time of a fresh process, in seconds."""
    return statistics.median(run_process(command, **options)[0] for _ in range(repeats))


if __name__ == "__main__":
    start = time.perf_counter()
    code = subprocess.call(sys.argv[1:])
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\n{time.perf_counter() - start} {peak_bytes / 1e6}")
    sys.exit(code)
