"""The register's speed with many lots: python benchmarks/register.py [--lots 10000]

The records are copies of the drawn demo lot of 400 seeds, under other names and dates. The peer is opening them all.
"""

import argparse
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from timing import COTTONEYE, median_ms, run_process

from cottoneye import Details, demo, lots

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lots", type=int, default=10_000)
    count = parser.parse_args().lots
    with tempfile.TemporaryDirectory() as scratch:
        lot, folder = demo(Path(scratch, "demo")).graded.lot, Path(scratch, "lots")
        for number in range(count):
            lot.name, lot.details = f"Lot {number}", Details(variety=f"Variety {number % 37}", client="A client")
            lot.created = (datetime(2025, 1, 1) + timedelta(hours=number)).astimezone().isoformat()
            lot.save(folder / lot.name / "lot.json")
        start = time.perf_counter()
        assert len(lots(folder).entries) == count
        whole_s = time.perf_counter() - start
        warm_s = median_ms(lambda: lots(folder, search="variety 12"), repeats=5, warm_up=1) / 1000
        command_s = run_process([COTTONEYE, "lots", folder, "--search", "variety 12"])[0]
    print(f"{count:,} lots with no index: {whole_s:.1f} s")
    print(
        f"opened and searched with it: {warm_s:.2f} s, {whole_s / warm_s:.0f}x as fast; the command {command_s:.2f} s"
    )
