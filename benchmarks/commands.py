"""Time and peak memory of each command and its Python function, on a small input and on ten times the usual one.

Usage: python benchmarks/commands.py SCRATCH [JOB ...]

The inputs are drawn into SCRATCH once (about 1 GB). A command is timed as a fresh process, and a function from its call
to its return, so the gap between the two is start-up and printing.
"""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
from timing import COTTONEYE, run_process
from track_speed import MM_PER_S, RIG_PATH, film

from cottoneye.data.convert import write_dataset
from cottoneye.media.images import resize, write_image
from cottoneye.models import COTTON_MODEL, ROW_MODEL
from cottoneye.simulate import sets
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray
from cottoneye.simulate.scene import PinholeCamera

# Trays of 12 MP in a lot, trays of 40 seeds to a grade, labelled photos of 640 px, and frames of 720p.
SIZES = {"small": (1, 3, 100, 60), "large": (40, 25, 5000, 3000)}

# The command's arguments, and the same call in Python. They run in the folder of one size.
JOBS = {
    "demo": ("demo --out out", "demo('out')"),
    "count": ("count lot --out out", "count('lot', out='out')"),
    "teach": (
        "teach sorted --sound undamaged --out out/m.onnx",
        "teach('sorted', sound='undamaged', out='out/m.onnx')",
    ),
    "grade": ("grade lot --model ../seeds.onnx --out out", "grade('lot', '../seeds.onnx', out='out')"),
    "grade-taught": ("grade lot --model ../taught.onnx --out out", "grade('lot', '../taught.onnx', out='out')"),
    "train": ("train set --minutes 0.2 --out out", "train('set', minutes=0.2, out='out')"),
    "compare": (
        "compare set plain --seeds 1 --minutes 0.2 --out out",
        "compare('set', ['plain'], seeds=1, minutes=0.2, out='out')",
    ),
    "eval": ("eval set --model ../seeds.onnx --out out", "evaluate('set', '../seeds.onnx', out='out')"),
    "detect": ("detect set --model ../seeds.onnx --out out", "detect('set', '../seeds.onnx', out='out')"),
    "detect-video": ("detect row.mp4 --model ../row.onnx --out out", "detect('row.mp4', '../row.onnx', out='out')"),
    "track": (
        f"track row.mp4 --model ../row.onnx --rig ../rig.toml --mm-per-s {MM_PER_S} --out out",
        f"track('row.mp4', '../row.onnx', rig='../rig.toml', mm_per_s={MM_PER_S}, out='out')",
    ),
    "check": ("check set --out out", "check('set', out='out')"),
    "split": ("split set --out out", "split('set', out='out')"),
    "convert": ("convert set --to coco --out out", "convert('set', 'coco', out='out')"),
    "archs": ("archs", "archs()"),
}
TIMED_CALL = "import time; from cottoneye import {}; t = time.perf_counter(); {}; print(time.perf_counter() - t)"


def draw_inputs(folder, lot, per_grade, photos, frames):
    def trays(seeds):
        return (draw_cotton_tray((4, 2, 2), seed=seed, size_px=(640, 640), length_px=48) for seed in seeds)

    for number in range(lot):
        write_image(folder / "lot" / f"{number}.jpg", resize(draw_cotton_tray((90, 6, 4), seed=number)[0], 3.125))
    for number, counts in enumerate(np.tile(np.eye(3, dtype=int) * 40, (per_grade, 1))):
        tray, _ = draw_cotton_tray(counts, seed=100 + number)
        write_image(folder / "sorted" / GRADES[number % 3] / f"{number}.jpg", tray)
    seeds = range(1000, 1000 + photos)
    parts = {"train": trays(seeds[photos // 5 :]), "val": trays(seeds[: photos // 5])}
    write_dataset(sets.write_dataset(folder / "photos", GRADES, parts), folder / "set", "yolo")
    shutil.rmtree(folder / "photos")
    film(folder / "row.mp4", frames, PinholeCamera())


def measure(folder, arguments, call):
    shutil.rmtree(folder / "out", ignore_errors=True)
    command_s, command_mb, _ = run_process([COTTONEYE, *arguments.split()], cwd=folder)
    shutil.rmtree(folder / "out", ignore_errors=True)
    _, call_mb, output = run_process([sys.executable, "-c", TIMED_CALL.format(call.split("(")[0], call)], cwd=folder)
    return f"{command_s:7.1f} s {command_mb:6.0f} MB {float(output.split()[-1]):7.1f} s {call_mb:6.0f} MB"


def main(scratch, jobs):
    for size, counts in SIZES.items():
        if not (scratch / size / "row.mp4").exists():
            draw_inputs(scratch / size, *counts)
    for source, name in ((COTTON_MODEL, "seeds.onnx"), (ROW_MODEL, "row.onnx"), (RIG_PATH, "rig.toml")):
        shutil.copy(source, scratch / name)
    if not (scratch / "taught.onnx").exists():
        run_process([COTTONEYE, "teach", "small/sorted", "--sound", GRADES[0], "--out", "taught.onnx"], cwd=scratch)
    print(f"{'':<20}{'command':>19}{'function':>20}")
    for job in jobs or JOBS:
        for size in ["small"] if job in ("demo", "archs") else SIZES:
            print(f"{job:<14}{size:<6}{measure(scratch / size, *JOBS[job])}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("jobs", nargs="*", metavar="job", help=", ".join(JOBS))
    main(**vars(parser.parse_args()))
