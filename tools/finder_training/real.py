"""Real photos with their outlines, and the seeds and grounds that are cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cottoneye import Detections, read_image
from cottoneye.core import outlines
from cottoneye.media.images import resize
from cottoneye.runtime.finder.cells import BROKEN, FOREIGN, WHOLE
from cottoneye.simulate.bodies import Body, axes, dome
from cottoneye.simulate.grounds import Shape, plain
from cottoneye.simulate.kinds import natural_colour
from cottoneye.simulate.paint import Rng, filled, log_uniform
from cottoneye.simulate.sets import Picture
from finder_training.masks import labelled

UNKNOWN = -1
"""The nature of an object that may be a seed, a fragment or foreign."""

# The `foreign` of beans are sticks and stones, but also grains of rice.
_NATURES = {("roast", "frag"): UNKNOWN, ("beans", "broken"): BROKEN}
_NATURES |= {("beans", grade): UNKNOWN for grade in ("foreign", "husk", "fraghusk")}
_CUT_PX = 112
_GRAIN_PX = 8  # A ground that held larger specks would teach that pieces are ground.
_CLOTH_LEVEL = 130  # The sorghum lies on a cloth that is darker than this throughout.
_DIM_CONTRAST, _HARDLY_SHOWN = 22, 0.4  # Dim specks are taught neither as objects nor as ground.


@dataclass(frozen=True, eq=False)
class Crop:
    photos: list[Picture]
    cutouts: list[np.ndarray]
    """Seeds lying left to right, with cover as a fourth channel."""

    @classmethod
    def read(cls, data: Path, name: str) -> "Crop":
        photos, cutouts = [], []
        for photo in labelled(data, name, "train"):
            if not photo.outlines or (name in ("roast", "beans") and not all(photo.sure)):
                continue
            image, natures = read_image(photo.path), [_NATURES.get((name, grade), WHOLE) for grade in photo.grades]
            cutouts += [
                cut_out(image, outline)
                for outline, nature, sure in zip(photo.outlines, natures, photo.sure, strict=True)
                if sure and (nature == WHOLE or name == "roast")
            ]
            dim, litter = _litter(image, photo.outlines) if name == "sorghum" else ([], [])
            edges = np.concatenate([outlines.resample(outline[None]) for outline in [*dim, *litter, *photo.outlines]])
            shown = np.where(np.arange(len(edges)) < len(dim), _HARDLY_SHOWN, 1)
            natures = [UNKNOWN] * len(dim) + [FOREIGN] * len(litter) + natures
            photos.append((image, Detections.outlined(edges, shown, natures)))
        return cls(photos, cutouts)

    def any_photo(self, rng: Rng) -> Picture:
        return self.photos[rng.integers(len(self.photos))]

    def bodies(self, rng: Rng, size_px: float, count: int) -> list[Body]:
        """Cut-outs as they are, or reshaped and dyed to pass for another crop."""
        altered = rng.random() < 0.55
        stretch = np.sqrt(rng.choice([1, rng.uniform(1, 1.6), rng.uniform(1, 3.5)])) if altered else 1
        taper, bend = rng.uniform(0, 0.3, 2) * rng.integers(2, size=2) * altered
        dye, contrast = natural_colour(rng) if altered and rng.random() < 0.8 else None, rng.uniform(0.3, 1.2)
        plumpness, gloss = (rng.uniform(0.1, 0.7), log_uniform(rng, 0.01, 0.3)) if rng.random() < 0.35 else (0, 0)
        bodies = []
        for index in rng.integers(len(self.cutouts), size=count):
            cutout = self.cutouts[index]
            zoom = size_px / np.sqrt(np.prod(cutout.shape[:2])) * 1.06
            cutout = cv2.resize(
                resize(cutout, min(1, zoom * stretch)),
                None,
                fx=max(1, zoom * stretch),
                fy=max(1, zoom * stretch) / stretch**2,
            )
            cutout = _bent(cutout, taper, bend).astype(np.float32)
            colour, cover = cutout[..., :3].copy(), cutout[..., 3] / 255
            if dye is not None:
                colour = (dye * ((colour + 8) / (colour[cover > 0.5].mean(0) + 8)) ** contrast).astype(np.float32)
            bodies.append(Body(colour, cover, dome(cover, plumpness) if plumpness else np.zeros_like(cover), gloss))
        return bodies

    def ground(self, rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
        """A bare patch of one of the photos, mirrored to fill `shape`, in any colour."""
        while True:
            image, objects = self.any_photo(rng)
            side = int(rng.uniform(70, 220))
            left, top = rng.integers(np.subtract(image.shape[1::-1], side))
            large = objects.xyxy[np.ptp(objects.outlines, axis=1).max(1) > _GRAIN_PX]
            if (
                not ((large[:, :2] < (left + side + 9, top + side + 9)) & (large[:, 2:] > (left - 9, top - 9)))
                .all(1)
                .any()
            ):
                break
        patch = resize(image[top : top + side, left : left + side], log_uniform(rng, 0.4, 1.5))
        patch = cv2.copyMakeBorder(patch, 0, shape[0], 0, shape[1], cv2.BORDER_REFLECT)[: shape[0], : shape[1]]
        relief = (patch + np.float32(20)) / np.float32(patch.mean() + 20)
        return plain(rng, shape, seed_px) * relief ** rng.uniform(0.7, 1 + patch.mean() / 100)


def read_crops(data: Path, names: Sequence[str]) -> dict[str, Crop]:
    return {name: Crop.read(data, name) for name in names}


def cut_out(image: np.ndarray, outline: np.ndarray) -> np.ndarray:
    (centre,), _, (matrix,) = outlines.ellipses(outline[None])
    lying = (outline - centre) @ matrix
    scale = min(1, _CUT_PX / np.ptp(lying, axis=0).max())
    corner = lying.min(0) - 2 / scale
    size = np.ceil(scale * np.ptp(lying, axis=0)).astype(int) + 4
    warp = np.column_stack([matrix / scale, centre - 0.5 + matrix @ (corner + 0.5 / scale)])
    colour = cv2.warpAffine(
        image, warp, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    # A little within the edge, so that hardly any of the ground clings to it.
    cover = cv2.erode(filled(3 * size[::-1], [3 * scale * (lying - corner) - 0.5]), np.ones((5, 5)))
    return np.dstack([colour, cv2.resize(255 * cover, size, interpolation=cv2.INTER_AREA)]).astype(np.uint8)


def _bent(cutout: np.ndarray, taper: float, bend: float) -> np.ndarray:
    if not taper + bend:
        return cutout
    room = int(len(cutout) * (taper + bend) / 2) + 1
    cutout = cv2.copyMakeBorder(cutout, room, room, 0, 0, cv2.BORDER_REPLICATE)
    along, across = axes(cutout[..., 3])
    source = np.broadcast_arrays(along, (across - bend * (along**2 - 0.3)) / (1 - taper * along))
    x, y = ((part + 1) / 2 * (side - 1) for part, side in zip(source, cutout.shape[1::-1], strict=True))
    return cv2.remap(cutout, np.float32(x), np.float32(y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _litter(image: np.ndarray, seeds: list[np.ndarray]) -> list[list[np.ndarray]]:
    """What the sorghum set gives no boxes: dim specks on the cloth, and plain chaff, envelopes and cards."""
    near_seeds, bright = cv2.dilate(filled(image.shape, seeds), np.ones((7, 7))) > 0, image.max(2)
    plain = bright > _CLOTH_LEVEL
    dim = cv2.subtract(cv2.blur(bright, (3, 3)), cv2.medianBlur(bright, 41)) > _DIM_CONTRAST
    taken = near_seeds | (cv2.dilate(plain.astype(np.uint8), np.ones((7, 7))) > 0)
    return [
        [
            cv2.convexHull(contour).reshape(-1, 2) + 0.5
            for contour in cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
            if cv2.contourArea(contour) > 8 and others[contour[:, 0, 1], contour[:, 0, 0]].mean() < 0.03
        ]
        for mask, others in ((dim, taken), (plain, near_seeds))
    ]
