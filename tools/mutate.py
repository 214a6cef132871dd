"""Turn each tuned behaviour off in a copy of the source, and fail unless a test notices: python tools/mutate.py"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The file, a text in it, what turns the behaviour off, and the tests that must notice.
BEHAVIOURS = {
    "the finder's vote": (
        "runtime/finder/pyramid.py",
        "vote(levels)",
        "vote(levels[-1:])",
        "runtime/finder/test_finder.py",
    ),
    "outlines settle on edges": (
        "runtime/finder/pyramid.py",
        "settle(image, edges)",
        "edges",
        "runtime/finder/test_finder.py",
    ),
    "seeds outweigh a clump": (
        "runtime/finder/vote.py",
        "outweighed or filled",
        "outweighed",
        "runtime/finder/test_vote.py",
    ),
    "the tracker's camera warp": (
        "machine/motion.py",
        "WARP_LASTS_S = 0.5,",
        "WARP_LASTS_S = 1e-6,",
        "machine/test_tracker.py",
    ),
    "the tracker's parallax": (
        "machine/motion.py",
        "GAIN_WANDER = 0.22, 0.03",
        "GAIN_WANDER = 1e-6, 0",
        "machine/test_tracker.py",
    ),
    "teach's augmentation": ("teaching/features.py", "augmented(rng, *one)", "one[0]", "teaching/test_augmentation.py"),
    "teaching with blur": (
        "teaching/augmentation.py",
        "BLUR_PX = 0.4, 1.5",
        "BLUR_PX = 1, 0.5",
        "teaching/test_augmentation.py",
    ),
    "the second look": (
        "runtime/grader.py",
        "second if SECOND_LOOK in",
        "None if SECOND_LOOK in",
        "jobs/test_teach.py -k second_network",
    ),
    "the sound grade's benefit": (
        "teaching/classifier.py",
        "SOUND_ODDS = 4.5",
        "SOUND_ODDS = 1",
        "teaching/test_classifier.py",
    ),
    "unusual seeds": ("seeds/rows.py", "seeds & calls.unusual", "seeds & False", "jobs/test_teach.py -k never_taught"),
    "the check for blur": (
        "runtime/appearance.py",
        "SHARE = 80, 0.75",
        "SHARE = 80, 0.01",
        "jobs/test_teach.py -k fit_the_card",
    ),
    "the check of confidences": (
        "seeds/doubts.py",
        "_DOUBTFUL_BELOW = 0.8",
        "_DOUBTFUL_BELOW = 0",
        "seeds/test_verdict.py",
    ),
    "disagreeing trays widen": ("seeds/replicates.py", "LEVEL = 0.025", "LEVEL = 0", "seeds/test_verdict.py"),
    "a check may stop anywhere": ("seeds/spot_check.py", "RISK * average", "0.1", "seeds/test_spot_check.py"),
}


@cache
def passes(tests: str, source: Path) -> bool:
    command = [sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", *f"tests/{tests}".split()]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(source)}, capture_output=True)
    if done.returncode > 1:
        sys.exit(done.stdout.decode())
    return done.returncode == 0


def noticed(file: str, text: str, off: str, tests: str) -> bool:
    if not passes(tests, ROOT / "src"):
        sys.exit(f"{tests} fails with nothing turned off")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(shutil.copytree(ROOT / "src" / "cottoneye", Path(scratch, "cottoneye")), file)
        if text not in (source := path.read_text("utf-8")):
            sys.exit(f"{file} no longer holds {text!r}")
        path.write_text(source.replace(text, off), "utf-8")
        return not passes(tests, Path(scratch))


if __name__ == "__main__":
    missed = 0
    for name in sys.argv[1:] or BEHAVIOURS:
        missed += not (caught := noticed(*BEHAVIOURS[name]))
        print(f"{name}: {'a test fails' if caught else 'NO TEST NOTICES'}", flush=True)
    sys.exit(missed > 0)
