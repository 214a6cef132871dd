"""The seed finder's accuracy: python benchmarks/finder.py DATA [--model FILE] [--parts ...] [--seed N]

DATA holds `soybeans`, `roast`, `beans`, `sorghum` and `trays`. Pasting needs the outlines that tools/build_finder.py
makes, and so `pip install transformers` the first time.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pasted

from cottoneye import Finder, load_dataset, read_image
from cottoneye.core import boxes, outlines
from cottoneye.media.images import list_images
from cottoneye.metrics.matching import match
from cottoneye.runtime.finder.kinds import PIECE, SEED, UNSPLIT

NOT_BEANS = ("foreign", "husk", "fraghusk")


def singles(finder, data, rng, step):
    for crop in ("soybeans", "roast"):
        for folder in sorted((data / crop / "val").iterdir()):
            once = [
                len(seeds) == 1 and boxes.areas(seeds.xyxy[0]) > 0.4 * image[..., 0].size
                for image in map(read_image, list_images(folder)[::step])
                for found in [finder(image)]
                for seeds in [found[found.class_id == SEED]]
            ]
            print(f"{crop}/val/{folder.name}: found exactly once in {sum(once)} of {len(once)}, {np.mean(once):.1%}")


def trays(finder, data, rng, step):
    for path in [*list_images(data / "sorghum" / "images" / "val"), *list_images(data / "trays")]:
        kinds = np.bincount(finder(path).class_id, minlength=len(finder.classes))
        print(f"{path.name}:", ", ".join(f"{count} {kind}" for count, kind in zip(kinds, finder.classes, strict=True)))
    dataset, tally = load_dataset(data / "beans"), Counter()
    for sample in dataset.part("val")[::step]:
        found = finder(sample.path)
        found = found[np.isin(found.class_id, (SEED, PIECE))]
        wanted = np.flatnonzero([dataset.classes[one] not in NOT_BEANS for one in sample.labels.class_id])
        labelled = boxes.shared_areas(found.xyxy, sample.labels.xyxy).max(1, initial=0) / boxes.areas(found.xyxy)
        hits = np.isin(wanted, match(sample.labels, found.with_boxes(found.xyxy))).sum()
        tally.update(beans=len(wanted), hits=hits, given=len(found), on_nothing=(labelled < 0.5).sum())
    print(
        "beans val: {hits} of {beans} found at IoU 0.5; {on_nothing} of {given} outlines lie on nothing".format(**tally)
    )


def paired(truth, found):
    """For each pasted thing, the object whose centre is near its own, or -1."""
    partner = np.full(len(truth), -1)
    centres = outlines.ellipses(found.edges)[0]
    for number, one in enumerate(truth if len(found) else ()):
        distances = np.linalg.norm(centres - one.centre, axis=1)
        if distances.min() < max(0.3 * one.sides[1], 3) and distances.argmin() not in partner:
            partner[number] = distances.argmin()
    return partner


def packed(finder, data, rng, step):
    """Seeds of 30 to 90 px, dropped on each other until all touch, on twenty grounds."""
    for crop in ("soybeans", "roast"):
        cutouts, total, missed, extra, heaps, errors = pasted.cutouts(data, crop), Counter(), Counter(), 0, 0, []
        by_ground = Counter()
        for name, ground in list(pasted.grounds(rng, data, (1100, 900)).items())[::step]:
            grades = rng.choice(list(cutouts), 300)
            things = [(grade, cutouts[grade][rng.integers(len(cutouts[grade]))]) for grade in grades]
            image, truth = pasted.paste(rng, ground, things, 30 * 3 ** rng.random())
            found = finder(pasted.as_jpeg(image))
            heaps += (found.class_id == UNSPLIT).any()
            found = found[found.class_id == SEED]
            partner = paired(truth, found)
            total.update(one.grade for one in truth)
            missed.update(one.grade for one, at in zip(truth, partner, strict=True) if at < 0)
            extra += len(found) - (partner >= 0).sum()
            by_ground[name] = int((partner < 0).sum() + len(found) - (partner >= 0).sum())
            errors.append(
                outlines.sides(found.edges)[partner[partner >= 0]]
                / np.array([one.sides for one in truth])[partner >= 0]
                - 1
            )
        print(
            f"{crop}, packed: {missed.total()} missed and {extra} extra of {total.total()}, "
            f"{(missed.total() + extra) / total.total():.2%}; {heaps} trays called a lower bound"
        )
        print("  missed by grade:", ", ".join(f"{grade} {missed[grade]}/{total[grade]}" for grade in cutouts))
        print("  worst grounds:", ", ".join(f"{name} {count}" for name, count in by_ground.most_common(4)))
        for name, error in zip(("length", "width"), np.concatenate(errors).T, strict=True):
            print(
                f"  {name}: median error {np.median(abs(error)):.2%}, bias {np.median(error):+.2%}, "
                f"nine in ten within {np.quantile(abs(error), 0.9):.1%}"
            )


def pieces(finder, data, rng, step):
    """Pieces of a quarter to a half of a seed's length, strewn among whole seeds of 40 to 90 px."""
    for crop in ("soybeans", "roast"):
        cutouts = [one for grade in pasted.cutouts(data, crop).values() for one in grade]
        kinds = Counter()
        for ground in list(pasted.grounds(rng, data, (1300, 1000)).values())[::step]:
            chosen = [cutouts[index] for index in rng.integers(len(cutouts), size=85)]
            things = [("seed", one) for one in chosen[:60]]
            things += [("piece", pasted.chip(rng, one, rng.uniform(0.25, 0.5))) for one in chosen[60:]]
            image, truth = pasted.paste(rng, ground, things, rng.uniform(40, 90), packed=False)
            found = finder(pasted.as_jpeg(image))
            kinds.update(
                finder.classes[found.class_id[at]] if at >= 0 else "missed" for at in paired(truth, found)[60:]
            )
        print(f"{crop}, {kinds.total()} pieces: {kinds['piece'] / kinds.total():.1%} found as pieces; {dict(kinds)}")


def empty(finder, data, rng, step):
    grounds = list(pasted.grounds(rng, data, (1200, 900)).values())
    kinds = [finder(pasted.as_jpeg(pasted.cluttered(rng, ground))).class_id for ground in (5 * grounds)[::step]]
    print(
        f"{len(kinds)} cluttered empty trays: {sum(SEED not in one for one in kinds)} count 0, "
        f"{sum(UNSPLIT in one for one in kinds)} called a lower bound"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (singles, trays, packed, pieces, empty)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--step", type=int, default=1, help="use every so many photos, for a quick look")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](Finder(arguments.model), arguments.data, np.random.default_rng(arguments.seed), arguments.step)
