"""Rebuild the bundled seed finder: python tools/build_finder.py DATA, where DATA holds `roast` and `beans`."""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
from real_seeds import RealSeeds

from cottoneye import Detections, train
from cottoneye.core import boxes
from cottoneye.core.files import write_bytes
from cottoneye.data.dataset import Dataset
from cottoneye.media.images import resize
from cottoneye.models import FINDER_MODEL
from cottoneye.networks.network import NetworkSpec
from cottoneye.networks.plain import AnchorFreeHead, PlainBackbone, TopDownNeck
from cottoneye.runtime.tiling import BLANK
from cottoneye.simulate.grounds import GROUNDS
from cottoneye.simulate.kinds import KINDS
from cottoneye.simulate.paint import log_uniform
from cottoneye.simulate.sets import Picture, write_dataset
from cottoneye.simulate.tray import draw_tray
from cottoneye.training.crops import within
from cottoneye.training.recipe import Recipe
from cottoneye.training.train import Trained

SIDE_PX = 256
PICTURES = 10_500  # As many as the trainer holds in memory at once.
RECIPE = Recipe(
    # Touching seeds are told apart at stride 8, so that level gets more of the work than in the plain network.
    arch=NetworkSpec("finder", PlainBackbone((32, 64, 96, 128), (1, 3, 3, 1)), TopDownNeck(64), AnchorFreeHead()),
    epochs=8,
    turn=1.0,
    image_px=SIDE_PX,
    crop_px=192,
    batch=16,
    mosaic=0.15,
    paste=0,
    near_objects=0,
    zoom=0.2,
    colour=0.5,
)


class Lessons:
    """The pictures that the finder learns from.

    It is run at many scales, and must answer at the right one only. So seeds far too large or too small to be
    sought get no box, and neither their spots nor their clumps pass for seeds.
    """

    def __init__(self, real: RealSeeds, seed: int) -> None:
        self.real, self.rng = real, np.random.default_rng(seed)
        often = [
            KINDS[name]
            for name in ("rice", "rice", "rice", "rice", "paddy", "wheat", "sunflower", "bean", "soybean", "maize")
        ]
        self.kinds = [*KINDS.values(), *often, *[real.bodies] * 6]
        self.grounds = [*GROUNDS.values(), GROUNDS["plain"], GROUNDS["plain"], GROUNDS["cloth"], real.tissue]

    def pictures(self, count: int) -> Iterator[Picture]:
        shares = {
            self.usual_seeds: 0.6,
            self.small_seeds: 0.06,
            self.large_seeds: 0.06,
            self.no_seeds: 0.08,
            self.giants: 0.04,
            self.specks: 0.015,
            self.real_photo: 0.045,
            self.thumbnails: 0.1,
        }
        for lesson in self.rng.choice(list(shares), count, p=list(shares.values())):
            yield lesson()

    def tray(
        self, seed_px: float, cover: float, size_px: tuple[int, int] = (SIDE_PX,) * 2, untidiness: float = 1
    ) -> Picture:
        while True:
            options = {"kinds": self.kinds, "grounds": self.grounds, "untidiness": untidiness}
            tray = draw_tray(self.rng.integers(2**62), size_px, seed_px, cover, **options)
            labels = within(tray.labels, *size_px)
            if can_be_seen(tray.image, labels):
                return tray.image, labels

    def usual_seeds(self) -> Picture:
        return self.tray(log_uniform(self.rng, 21, 42), self.rng.uniform(0.02, 0.8), untidiness=1.2)

    def small_seeds(self) -> Picture:
        return self.tray(log_uniform(self.rng, 12, 21), self.rng.uniform(0.01, 0.4))

    def large_seeds(self) -> Picture:
        return self.tray(log_uniform(self.rng, 42, 72), self.rng.uniform(0.05, 0.8))

    def no_seeds(self) -> Picture:
        """Grounds with much clutter, some from closer than usual."""
        return self.tray(log_uniform(self.rng, 18, 90), 0, untidiness=3)

    def giants(self) -> Picture:
        if self.rng.random() < 0.6:
            return self.tray(log_uniform(self.rng, 150, 220), 0.8)[0], Detections()
        side = int(self.rng.uniform(SIDE_PX, 1.6 * SIDE_PX))
        return cv2.resize(self.close_up(), (side, side))[:SIDE_PX, :SIDE_PX], Detections()

    def specks(self) -> Picture:
        return self.tray(log_uniform(self.rng, 3.5, 6), self.rng.uniform(0.02, 0.15))[0], Detections()

    def close_up(self) -> np.ndarray:
        return self.real.close_ups[self.rng.integers(len(self.real.close_ups))]

    def real_photo(self) -> Picture:
        image, labels = next(photo for photo in self.real.any_photos(self.rng) if len(photo[1]))
        scale = log_uniform(self.rng, 18, 72) / np.median(boxes.sizes(labels.xyxy))
        image = resize(image, scale)
        shift = np.round((SIDE_PX - len(image)) * self.rng.random(2))
        picture = cv2.warpAffine(image, np.column_stack([np.eye(2), shift]), (SIDE_PX, SIDE_PX), borderValue=BLANK)
        return picture, within(Detections(labels.xyxy * scale + np.tile(shift, 2)), SIDE_PX, SIDE_PX)

    def thumbnails(self) -> Picture:
        """Whole photos as the coarsest scales show them."""
        picture, labels, per_side = np.full((SIDE_PX, SIDE_PX, 3), BLANK, np.uint8), [], 3
        for corner in np.ndindex(per_side, per_side):
            image, found = self.whole_photo()
            scale = self.rng.uniform(34, SIDE_PX / per_side - 10) / max(image.shape)
            small, (left, top) = resize(image, scale), np.array(corner) * (SIDE_PX // per_side) + 5
            picture[top : top + small.shape[0], left : left + small.shape[1]] = small
            labels.append(Detections(found.xyxy * scale + (left, top, left, top)))
        return picture, Detections.join(labels)

    def whole_photo(self) -> Picture:
        """One seed from close by, or a tray from so far off that no seed can be made out."""
        chance = self.rng.random()
        if chance < 0.25:
            image = self.close_up()
            return image, Detections([np.tile(image.shape[1::-1], 2) * (0.02, 0.02, 0.98, 0.98)])
        if chance < 0.72:
            cover, size_px = self.rng.choice([0, 0, self.rng.uniform(0.05, 0.6)]), (96, int(self.rng.integers(64, 97)))
            return self.tray(self.rng.uniform(5, 7), cover, size_px, untidiness=3)[0], Detections()
        image, labels = self.tray(48, self.rng.choice([0.11, 0.11, 0.3]), (128, 128), untidiness=0.3)
        if not len(labels):
            return image, labels
        margin = self.rng.uniform(0, 20) * self.rng.random() * np.array([-1, -1, 1, 1])
        left, top, right, bottom = (labels.xyxy[-1] + margin).clip(0, 128).round().astype(int)
        shifted = labels.with_boxes(labels.xyxy - (left, top, left, top))
        return image[top:bottom, left:right], within(shifted, right - left, bottom - top)


def can_be_seen(image: np.ndarray, labels: Detections) -> bool:
    """Whether the seeds stand out from their ground at all. Boxes round nothing visible would teach guessing."""
    if not len(labels):
        return True
    ground, spreads, colours = np.ones(image.shape[:2], np.uint8), [], []
    for left, top, right, bottom in labels.xyxy.astype(int):
        ground[top : bottom + 1, left : right + 1] = 0
        spreads.append(cv2.meanStdDev(image[top : bottom + 1, left : right + 1])[1].max())
        colours.append(image[(top + bottom) // 2, (left + right) // 2])
    colour, spread = cv2.meanStdDev(image, mask=ground)
    contrast = np.median(np.abs(colours - colour.T).max(1))
    return np.quantile(spreads, 0.1) > 6 and contrast > 0.7 * spread.max()


def draw(data: Path, folder: Path) -> Dataset:
    real = RealSeeds.read(data)
    return write_dataset(
        folder, ["seed"], {"train": Lessons(real, 0).pictures(PICTURES), "val": Lessons(real, 1).pictures(200)}
    )


def install(trained: Trained) -> None:
    """Save the model without what only graders need, and without scores, as val shares its cut-outs with train."""
    card = replace(
        trained.card,
        trained_on="drawn trays, with coffee beans from the train parts of roast and beans",
        appearance=None,
        fingerprints="",
        confusion=None,
        scores={},
    )
    write_bytes(FINDER_MODEL, card.model_file(onnx.load(trained.model)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as work:
        install(train(draw(parser.parse_args().data, Path(work, "drawn")), out=Path(work, "run"), recipe=RECIPE))
