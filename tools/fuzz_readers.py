"""Feed the readers damaged copies of the files in tests/inputs. Anything but an InputError is a bug.

python tools/fuzz_readers.py --seconds 600 --seed 0
"""

import argparse
import json
import logging
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np

from cottoneye import InputError, load_dataset, read_image
from cottoneye.media.images import image_size, read_preview

INPUTS = Path(__file__).parents[1] / "tests" / "inputs"
LABEL_SUFFIXES = (".txt", ".yaml", ".xml", ".json")
ODD_VALUES = [None, True, 0, -1, 0.5, 1e308, -1e308, 10**400, float("nan")]
ODD_VALUES += ["", "x", "1,5", "\0", "\ud800", "../..", "a" * 5000]
ODD_VALUES += [[], {}, [[]], [None], [[1, 2]], [1, 2, 3, 4], [[1e308, 1e308], [-1e308, 0]], {"a": {}}]
ODD_WORDS = [json.dumps(value).encode() for value in ODD_VALUES] + [
    *rb"""inf 1e39 1e-320 ~ ~nobody . .. * &a *a !!python/object:os.system << --- ? | > # ; , : - ' " < /> &amp; &#0;
    <![CDATA[ <object> <bndbox/> <size/> <track/> <image/> polygon circle ellipse mask rotation="1e308" points="1"
    C:\x "\U99999999" "\0" "\ud800" train val test path kpt_shape names nc iscrowd segmentation""".split(),
    *(b"", b" ", b"\n", b"\r", b"\t", b"\0", b"\xff", b"\xef\xbb\xbf", b"[" * 2000, b"<a>" * 100, b"9" * 5000),
    "完好，“٣²".encode(),
]


def damage_bytes(content: bytes, rng: random.Random) -> bytes:
    """Change, drop or repeat a run of bytes, most often near the start, where headers are."""
    at = int(len(content) * rng.random() ** 4)
    end = at + rng.choice((1, 1, 2, 4, 40, len(content)))
    middle = rng.choice((rng.randbytes(min(end - at, 40)), b"\xff" * min(end - at, 4), b"", content[at:end] * 2))
    return content[:at] + middle + content[end:]


def damage_words(content: bytes, rng: random.Random) -> bytes:
    words = re.split(rb"([\w.]+)" if rng.random() < 0.8 else rb"(\n)", content)
    words[rng.randrange(len(words))] = rng.choice(ODD_WORDS if rng.random() < 0.7 else words)
    return b"".join(words)


def damage_json(value: object, rng: random.Random) -> object:
    """Swap or drop one value somewhere inside, and keep the syntax valid."""
    if not value or not isinstance(value, list | dict) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = damage_json(value[key], rng)
    return value


def damaged(path: Path, rng: random.Random) -> bytes:
    content = path.read_bytes()
    if path.suffix == ".json" and rng.random() < 0.6:
        return json.dumps(damage_json(json.loads(content), rng)).encode()
    for _ in range(rng.choice((1, 1, 2, 5))):
        by_word = path.suffix in LABEL_SUFFIXES and rng.random() < 0.8
        content = (damage_words if by_word else damage_bytes)(content, rng)
    return content


def read(path: Path, case: Path | None) -> None:
    """Read the file, and check that what comes out of it is fit to use."""
    if case is None:
        read_preview(path, 48)
        image = read_image(path)
        assert image.dtype == np.uint8
        assert image.shape == (*image_size(path)[::-1], 3)
        return
    dataset = load_dataset(case)
    for sample in dataset.samples:
        xyxy = sample.labels.xyxy
        assert ((xyxy >= 0) & (xyxy <= [sample.width, sample.height] * 2)).all()
        assert (xyxy[:, 2:] > xyxy[:, :2]).all()
        assert all(0 <= index < len(dataset.classes) for index in sample.labels.class_id)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    rng, runs, refused, slowest_s, crashes = random.Random(options.seed), 0, 0, 0.0, set()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = shutil.copytree(INPUTS, Path(scratch, "inputs"))
        targets = [[(path, None) for path in sorted((inputs / "images").iterdir())]]
        for suffix in LABEL_SUFFIXES:
            cases = sorted((inputs / "labels").iterdir())
            targets.append([(path, case) for case in cases for path in sorted(case.rglob(f"[!.]*{suffix}"))])
        end = time.monotonic() + options.seconds
        while (start := time.monotonic()) < end:
            path, case = rng.choice(rng.choice(targets))
            original = path.read_bytes()
            path.write_bytes(content := damaged(path, rng))
            try:
                read(path, case)
            except InputError:
                refused += 1
            except Exception as error:
                if (place := traceback.extract_tb(error.__traceback__)[-1][:2]) not in crashes:
                    crashes.add(place)
                    print(f"{path.relative_to(inputs)} as {content[:1500]!r}\n{traceback.format_exc()}")
            path.write_bytes(original)
            runs, slowest_s = runs + 1, max(slowest_s, time.monotonic() - start)
    print(f"{runs} files, {refused} refused, slowest {slowest_s:.2f} s, {len(crashes)} kinds of crash")
    return 1 if crashes else 0


if __name__ == "__main__":
    sys.exit(main())
