"""Verdicts from pixels, on lots of 400 real seeds against a limit of 10%, when they match the teaching and when not.

Usage: python benchmarks/lots.py DATA SCRATCH [--crops soybeans roast] [--draws 3] [--lots 36] [--speed]

Each draw teaches from trays pasted from 100 train seeds a grade. The val seeds are pasted, altered and graded once for
each case and draw, and `--lots` lots are drawn from those results, in four trays. A lot's damage is all of one grade.
The spot check is made by an analyst who is always right, and who stops at the first verdict. Except where the seeds
are counted, that analyst looks at eight seeds at a time.
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pasted
from timing import COTTONEYE, run_process

from cottoneye import Detector, Finder, teach
from cottoneye.core import boxes
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import resize, write_image
from cottoneye.runtime.appearance import describe
from cottoneye.runtime.finder.kinds import SEED
from cottoneye.seeds.fit import unlike
from cottoneye.seeds.rows import rows_of
from cottoneye.seeds.verdict import assess

CROPS = {
    "soybeans": (["intact", "broken", "immature", "skin-damaged", "spotted"], (22, 22, 26)),
    "roast": (["normal", "quaker", "frag"], (190, 190, 186)),
    "roast on black": (["normal", "quaker", "frag"], (4, 4, 6)),
}
SEED_PX, LIMIT, NO_SEED = 110, 10, "no seed"
VERDICTS = ("pass", "fail", "withheld")
ALTERED = {
    "matching": lambda image: image,
    "blur of 1 px": lambda image: cv2.GaussianBlur(image, (0, 0), 1),
    "blur of 2 px": lambda image: cv2.GaussianBlur(image, (0, 0), 2),
    "40% of the size": lambda image: resize(image, 0.4),
    "25% of the size": lambda image: resize(image, 0.25),
    "light at 75%": lambda image: cv2.multiply(image, (0.75, 0.75, 0.75, 0)),
    "light at 90%": lambda image: cv2.multiply(image, (0.9, 0.9, 0.9, 0)),
    "light at 125%": lambda image: cv2.multiply(image, (1.25, 1.25, 1.25, 0)),
    "warm light": lambda image: cv2.multiply(image, (1.08, 1, 0.85, 0)),
}


@dataclass
class Unit:
    """What became of one pasted thing: its own row first, if it was found, and then any false ones near it."""

    rows: np.ndarray
    descriptions: np.ndarray
    truth: list[str]


def seeds_of(data, crop, part):
    """By grade, the cut-outs. Some outlines of `roast` took in the white paper, and those are left out."""
    return {
        grade: [one for one in cutouts if crop != "roast" or np.mean(one[one[..., 3] > 0, 2] > 130) < 0.02]
        for grade, cutouts in pasted.cutouts(data, crop, part).items()
    }


def tray(rng, things, level):
    side = int(SEED_PX * (1.5 * len(things) ** 0.5 + 2))
    ground = (rng.normal(0, 2, (side, side, 1)) + level).clip(0, 255).astype(np.uint8)
    return pasted.paste(rng, ground, things, SEED_PX, packed=False)


class Crop:
    def __init__(self, data, name, scratch):
        self.data, self.name, self.scratch = data, name.split()[0], scratch / name
        self.grades, self.ground = CROPS[name]
        rng, val = np.random.default_rng(0), seeds_of(data, self.name, "val")
        sound = val[self.grades[0]]
        things = [(grade, one) for grade in self.grades[1:] for one in val[grade][:100]]
        things += [(self.grades[0], one) for one in sound]
        foreign = [one for grade in ("foreign", "husk") for one in pasted.cutouts(data, "beans")[grade]]
        odd = [("fragment", pasted.chip(rng, one, rng.uniform(0.3, 0.7))) for one in sound[:60]]
        self.trays = [tray(rng, things[start : start + 100], self.ground) for start in range(0, len(things), 100)]
        self.odd_tray = tray(rng, [*odd, *[(NO_SEED, one) for one in foreign[:50]], *things[-100:]], self.ground)
        self.photos = cache(self.photos)

    def photos(self, alteration):
        found = []
        for image, truth in self.trays + [self.odd_tray] * (alteration == "matching"):
            photo = pasted.as_jpeg(ALTERED[alteration](image))
            found.append((photo, Finder().outline(photo), truth, len(photo) / len(image)))
        return found

    def model(self, draw, without=None, mis_sorted=0):
        rng, train = np.random.default_rng(draw), seeds_of(self.data, self.name, "train")
        folder = self.scratch / f"{draw}-{without}-{mis_sorted}"
        if not (folder / "model.onnx").exists():
            chosen = {grade: [train[grade][at] for at in rng.permutation(len(train[grade]))] for grade in self.grades}
            for number in range(mis_sorted):
                chosen[self.grades[0]][number] = chosen[rng.choice(self.grades[1:])][-1 - number]
            for grade in set(self.grades) - {without}:
                for number in range(5):
                    things = [(grade, one) for one in chosen[grade][number:100:5]]
                    image, _ = tray(np.random.default_rng([draw, number]), things, self.ground)
                    write_image(folder / "sorted" / grade / f"{number}.jpg", image)
            teach(folder / "sorted", sound=self.grades[0], out=folder / "model.onnx")
        detector = Detector(folder / "model.onnx")
        lot = grade_photos(folder / "sorted" / self.grades[0] / "0.jpg", detector, limit_percent=LIMIT)
        return detector, replace(lot, photos=[replace(lot.photos[0], taught_from=False)] * 4)

    def units(self, detector, alteration="matching"):
        units = defaultdict(list)
        for number, (photo, seen, truth, zoom) in enumerate(self.photos(alteration)):
            rows = rows_of(photo, detector, SimpleNamespace(outline=lambda _, seen=seen: seen), 0)
            described = describe(photo, rows["xyxy"])
            distances = np.linalg.norm(boxes.centres(rows["xyxy"])[:, None] / zoom - [t.centre for t in truth], axis=2)
            for at, thing in enumerate(truth):
                own = np.flatnonzero(distances.argmin(1) == at)
                own = own[distances[own, at].argsort()]
                if number < len(self.trays) or thing.grade not in self.grades:
                    labels = [thing.grade, *[NO_SEED] * len(own)][: len(own)]
                    units[thing.grade].append(Unit(rows[own], described[own], labels))
        return units


def draw_lot(rng, model, units, kinds, share, clutter=0, by_chance=False):
    """A lot, and the true grade of each of its rows."""
    (detector, template), (sound, damage) = model, kinds
    names = [*np.where(rng.random(400) < share, damage, sound), *[NO_SEED] * clutter]
    chosen = [units[name][rng.integers(len(units[name]))] for name in rng.permutation(names)]
    rows, described = (np.concatenate([getattr(one, part) for one in chosen]) for part in ("rows", "descriptions"))
    rows["photo"], whole = np.arange(len(rows)) * 4 // len(rows), rows["kind"] == SEED
    rows["unlike"][whole] = unlike(detector.card, 0, rows[whole], described[whole])
    if by_chance:
        rows[whole] = rng.permutation(rows[whole])
    photos = [replace(template.photos[0], sha256=str(rng.random()))] * 4
    truth = np.array([label for one in chosen for label in one.truth])
    return replace(template, seeds=rows, photos=photos, edits=[]), truth


def spot_check(lot, truth, step):
    lot.start_check("analyst")
    while (result := assess(lot)).verdict == "undecided" and len(seeds := result.spot_check.left[:step]):
        none, sound = truth[seeds] == NO_SEED, truth[seeds] == lot.sound
        lot.remove(seeds[none])
        lot.regrade(seeds[sound], lot.sound)
        lot.regrade(seeds[~none & ~sound], lot.grades[1])
    return result


def cases(crop, draw):
    """Name, model, units, the grades of damage, options, and the true shares to try with no review."""
    model, damages = crop.model(draw), crop.grades[1:]
    matching = crop.units(model[0])
    yield "matching", model, matching, damages, {}, (0.2, 0.01)
    yield "damage as fragments", model, matching, ["fragment"], {}, (0.2,)
    yield "60 bits of clutter", model, matching, damages, {"clutter": 60}, (0.01,)
    yield "calls by chance", model, matching, damages, {"by_chance": True}, ()
    for name in list(ALTERED)[1:]:
        yield name, model, crop.units(model[0], name), damages, {}, (0.2, 0.01)
    for grade in damages:
        yield f"{grade} not taught", (model := crop.model(draw, grade)), crop.units(model[0]), [grade], {}, (0.2,)
    model = crop.model(draw, mis_sorted=5)
    yield "sound folder 5% damaged", model, crop.units(model[0]), damages, {}, (0.2,)


def measure(crop, draws, lots, check, first):
    results = defaultdict(lambda: defaultdict(list))
    for draw in draws:
        rng = np.random.default_rng(draw)
        for name, model, units, damages, options, shares in islice(cases(crop, draw), first):
            for number in range(lots):
                kinds = crop.grades[0], damages[number % len(damages)]
                for share in shares:
                    result = assess(draw_lot(rng, model, units, kinds, share, **options)[0])
                    results[name][share].append(result.verdict)
                    results[name]["causes"] += [note.code for note in result.reasons]
                for share in (*(shares or [0.2])[:1], 0.105) if check else ():
                    result = spot_check(*draw_lot(rng, model, units, kinds, share, **options), step=8)
                    results[name]["covered"].append(result.damaged.low <= share <= result.damaged.high)
                    results[name]["passed at 10.5%"] += [result.verdict == "pass"] * (share == 0.105)
                if check and name == "matching":
                    result = spot_check(*draw_lot(rng, model, units, kinds, 0.03), step=1)
                    results[name]["seeds to settle 3%"].append(result.reviewed)
    return results


def speed(crop):
    """Whole commands, in fresh processes."""
    rng, val, folder = np.random.default_rng(0), seeds_of(crop.data, crop.name, "val"), crop.scratch / "0-None-0"
    crop.model(0)
    commands = {"teach": ["teach", folder / "sorted", "--sound", crop.grades[0], "--out", folder / "again.onnx"]}
    for share in (0.03, 0.2):
        for number in range(4):
            grades = np.where(rng.random(100) < share, rng.choice(crop.grades[1:], 100), crop.grades[0])
            things = [(grade, val[grade][rng.integers(len(val[grade]))]) for grade in grades]
            write_image(folder / str(share) / f"{number}.jpg", tray(rng, things, crop.ground)[0])
        options = ["--model", folder / "model.onnx", "--out", folder / "out"]
        commands[f"grade 400 seeds, {share:.0%} damaged"] = ["grade", folder / str(share), *options]
    for name, arguments in commands.items():
        print(
            "{}, {}: {:.1f} s, {:.0f} MB".format(crop.name, name, *run_process([COTTONEYE, *arguments, "--overwrite"]))
        )


def report(name, results):
    print(f"\n{name}: pass / fail / withheld, in percent")
    for case, found in results.items():
        parts = [
            f"at {share:.0%}: " + " / ".join(f"{100 * found[share].count(v) / len(found[share]):.0f}" for v in VERDICTS)
            for share in (0.2, 0.01)
            if found[share]
        ]
        parts += [f"{key} {np.mean(found[key]):.1%}" for key in ("covered", "passed at 10.5%") if found[key]]
        parts += [f"{key}: {np.median(found[key]):.0f}" for key in ["seeds to settle 3%"] if found[key]]
        parts += [max(found["causes"], key=found["causes"].count)] if found["causes"] else []
        print(f"  {case:26}", "; ".join(parts), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path, help="a folder for the models, which a later run uses again")
    parser.add_argument("--crops", nargs="+", choices=CROPS, default=["soybeans", "roast"])
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--lots", type=int, default=36)
    parser.add_argument("--no-check", action="store_true", help="leave out the spot check")
    parser.add_argument("--cases", type=int, help="run only the first so many")
    parser.add_argument("--speed", action="store_true", help="time `teach` and `grade` instead")
    options = parser.parse_args()
    logging.getLogger("cottoneye").setLevel(logging.ERROR)
    for name in options.crops:
        crop = Crop(options.data, name, options.scratch)
        if options.speed:
            speed(crop)
        else:
            report(name, measure(crop, range(options.draws), options.lots, not options.no_check, options.cases))
