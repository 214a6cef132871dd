"""Real coffee beans and paper for the seed finder's drawings, from the train parts of `roast` and `beans`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cottoneye import load_dataset, read_image
from cottoneye.core import boxes
from cottoneye.media.images import list_images, resize
from cottoneye.simulate.bodies import Body, dome
from cottoneye.simulate.grounds import Shape, plain
from cottoneye.simulate.kinds import natural_colour
from cottoneye.simulate.paint import Rng, blur, log_uniform, rotation
from cottoneye.simulate.sets import Picture

CUT_PX = 56
CUTOUTS_PER_SET = 500


@dataclass(frozen=True)
class RealSeeds:
    close_ups: list[np.ndarray]
    """Photos that one roasted bean fills."""
    photos: list[Picture]
    """Photos of a few green beans on tissue paper, with their boxes."""
    cutouts: list[np.ndarray]
    """Beans lying left to right, with cover as a fourth channel."""

    @classmethod
    def read(cls, data: Path) -> "RealSeeds":
        close_ups = [read_image(path) for path in list_images(data / "roast" / "train")]
        photos = [(read_image(sample.path), sample.labels) for sample in load_dataset(data / "beans").part("train")]
        roasted = [(image, np.array([0, 0, *image.shape[1::-1]])) for image in close_ups]
        green = [(image, box) for image, labels in photos for box in labels.xyxy]
        cutouts = [cut_out(*bean) for beans in (roasted, green) for bean in beans[:: len(beans) // CUTOUTS_PER_SET]]
        return cls(close_ups, photos, [cutout for cutout in cutouts if cutout is not None])

    def bodies(self, rng: Rng, size_px: float, count: int) -> list[Body]:
        """Cut-outs, mostly stretched and dyed to pass for another crop."""
        stretch = np.sqrt(rng.choice([1, 0.8, rng.uniform(1, 3)]))
        dye, contrast = natural_colour(rng) if rng.random() < 0.75 else None, rng.uniform(0.25, 1)
        plumpness, gloss = rng.uniform(0.1, 0.7), log_uniform(rng, 0.01, 0.4)
        bodies = []
        for index in rng.integers(len(self.cutouts), size=count):
            cutout = self.cutouts[index]
            zoom = (size_px + 2) / np.sqrt(np.prod(cutout.shape[:2]))
            cutout = cv2.resize(cutout, None, fx=zoom * stretch, fy=zoom / stretch, interpolation=cv2.INTER_AREA)
            colour, cover = cutout[..., :3].copy(), cutout[..., 3].copy()
            if dye is not None:
                colour = (dye * ((colour + 8) / (colour[cover > 0.5].mean(0) + 8)) ** contrast).astype(np.float32)
            bodies.append(Body(colour, cover, dome(cover, plumpness), gloss))
        return bodies

    def tissue(self, rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
        """The creases and fibres of the paper above the beans, mirrored to fill `shape`, in any colour."""
        strips = (image[: int(labels.xyxy[:, 1].min(initial=448)) - 12] for image, labels in self.any_photos(rng))
        strip = resize(next(strip for strip in strips if 80 < len(strip) < 400), log_uniform(rng, 0.5, 3))
        paper = cv2.copyMakeBorder(strip, 0, shape[0], 0, shape[1], cv2.BORDER_REFLECT)[: shape[0], : shape[1]]
        return plain(rng, shape, seed_px) * (paper / np.float32(paper.mean())) ** rng.uniform(1, 2.5)

    def any_photos(self, rng: Rng) -> Iterator[Picture]:
        while True:
            yield self.photos[rng.integers(len(self.photos))]


def cut_out(image: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The bean in a box, or None if GrabCut finds no compact shape that fills it."""
    left, top, right, bottom = (box + boxes.sizes(box) * np.array([-0.08, -0.08, 0.08, 0.08])).clip(0).astype(int)
    crop = image[top:bottom, left:right]
    crop = resize(crop, CUT_PX / np.sqrt(np.prod(crop.shape[:2])))
    height, width = crop.shape[:2]
    radius = np.hypot(np.linspace(-1, 1, width), np.linspace(-1, 1, height)[:, None])
    beliefs = np.array([cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD, cv2.GC_BGD], np.uint8)
    belief = beliefs[np.searchsorted([0.45, 0.9, 1.25], radius)]
    cv2.grabCut(crop, belief, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    contours, _ = cv2.findContours(belief % 2, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea)
    area = cv2.contourArea(contour)
    if area < 0.93 * cv2.contourArea(cv2.convexHull(contour)) or not 0.35 < area / (width * height) < 0.8:
        return None

    mask = cv2.fillPoly(np.zeros((height, width), np.float32), [contour], 1)
    cover = (3 * blur(mask, 1.2) - 1.7).clip(0, 1)  # A little within the edge, so that no paper clings to it.
    centre, sides, degrees = cv2.minAreaRect(contour)
    turn = rotation(np.radians(degrees + 90 * (sides[0] < sides[1])))
    size = np.array([max(sides), min(sides)]).astype(int) + 4
    warp = np.column_stack([turn, centre - turn @ (size - 1) / 2])
    return cv2.warpAffine(np.dstack([crop, cover]), warp, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
