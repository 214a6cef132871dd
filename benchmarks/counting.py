"""The time and memory of `count` beside an earlier commit's: python benchmarks/counting.py [--commit fe23cd5]

Both count the same drawn photos in turn, in fresh processes.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from timing import run_process

from cottoneye.media.images import write_image
from cottoneye.simulate.cotton import draw_cotton_tray

ROOT = Path(__file__).parents[1]
PHOTOS = {
    "1 MP, 50 seeds": {"counts": (50, 0, 0), "size_px": (1152, 864)},
    "12 MP, 400 seeds": {"counts": (400, 0, 0), "size_px": (4000, 3000)},
    "12 MP, 400 small seeds": {"counts": (400, 0, 0), "size_px": (4000, 3000), "length_px": 60},
    "50 MP, 3,000 seeds": {"counts": (3000, 0, 0), "size_px": (8660, 5774)},
}
WARM_CALL = """
import sys, cottoneye, timing
print(timing.median_ms(lambda: cottoneye.count(sys.argv[1], out=sys.argv[2], overwrite=True), repeats=5, warm_up=3))
"""


def measure(source, photo, out):
    """The seeds counted, a warm call's seconds, and the whole command's seconds and peak MB."""
    options = {"env": os.environ | {"PYTHONPATH": os.pathsep.join([str(source), str(ROOT / "benchmarks")])}}
    command = [sys.executable, "-m", "cottoneye", "count", photo, "--out", out, "--overwrite"]
    total = json.loads(run_process([*command, "--json"], **options)[2])["total"]
    seconds, peak_mb, _ = run_process(command, **options)
    return (
        total,
        float(run_process([sys.executable, "-c", WARM_CALL, photo, out], **options)[2]) / 1000,
        seconds,
        peak_mb,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="fe23cd5")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", arguments.commit, "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(scratch, filter="data")
        for name, drawing in PHOTOS.items():
            write_image(photo := Path(scratch, "tray.jpg"), draw_cotton_tray(**drawing, clumping=0.8)[0])
            runs = [
                [measure(root / "src", photo, Path(scratch, "out")) for root in (ROOT, Path(scratch))]
                for _ in range(arguments.repeats)
            ]
            now, then = (
                [statistics.median(each) for each in zip(*side, strict=True)] for side in zip(*runs, strict=True)
            )
            print(
                f"{name}: {now[0]} counted against {then[0]}; warm {now[1]:.3f} s, {then[1] / now[1]:.1f}x as fast; "
                f"command {now[2]:.2f} s, {then[2] / now[2]:.1f}x as fast; {now[3]:.0f} MB against {then[3]:.0f}",
                flush=True,
            )
