"""The pictures that the finder learns from: every kind of photo, at every size that its pyramid shows."""

import cv2
import numpy as np

from cottoneye import Detections
from cottoneye.core import boxes
from cottoneye.media.images import resize
from cottoneye.runtime.finder.cells import WHOLE
from cottoneye.simulate import clutter
from cottoneye.simulate.bodies import Body, outline, silhouette
from cottoneye.simulate.grounds import GROUNDS
from cottoneye.simulate.kinds import KINDS, natural_colour
from cottoneye.simulate.paint import Rng, log_uniform, rotation, to_uint8
from cottoneye.simulate.sets import Picture
from cottoneye.simulate.tray import draw_tray
from finder_training.blotches import blotched
from finder_training.real import Crop

SIDE_PX = 256
_GAP_PX = 8
_OFTEN = ("rice", "rice", "paddy", "grass", "grass", "grass", "wheat", "sunflower", "bean", "maize", "cotton")

Sheet = list[tuple[Picture, np.ndarray]]
"""Photos, each with the place of its corner on a blank square of `SIDE_PX`."""


class Scenes:
    def __init__(self, crops: dict[str, Crop], rng: Rng) -> None:
        self.crops, self.rng = crops, rng
        drawn = [*KINDS.values(), *(KINDS[name] for name in _OFTEN)]
        # As often real as drawn. The sorghum's seeds are small and all alike, so they come less often.
        real = [crop.bodies for name, crop in crops.items() for _ in range(1 if name == "sorghum" else 3)]
        self.kinds = [_silhouettes] * 2 + drawn + real * round(len(drawn) / len(real))
        self.grounds = [*GROUNDS.values(), GROUNDS["plain"], GROUNDS["flat"], GROUNDS["cloth"]]
        self.grounds += [crops[name].ground for name in ("beans", "sorghum") if name in crops]
        self.faces = [one for name, crop in crops.items() if name != "sorghum" for one in crop.cutouts]

    def sheet(self) -> Sheet:
        shares = {
            self.usual_seeds: 0.29,
            self.small_seeds: 0.025,
            self.large_seeds: 0.07,
            self.chips: 0.1,
            self.heap: 0.03,
            self.no_seeds: 0.06,
            self.bare: 0.08,
            self.marks: 0.045,
            self.giants: 0.025,
            self.real_tray: 0.06,
            self.close_up: 0.045,
            None: 0.17,
        }
        scene = self.rng.choice(list(shares), p=list(shares.values()))
        if scene is None:
            return self.thumbnails()
        picture = scene()
        return [(picture, np.round((SIDE_PX - np.array(picture[0].shape[1::-1])) * self.rng.random(2)).astype(int))]

    def tray(self, seed_px: float, cover: float, size_px: tuple[int, int] | None = None, **options) -> Picture:
        """Mostly the whole sheet, and otherwise a photo whose edges show."""
        rng = self.rng
        size_px = size_px or tuple(int(side) for side in np.minimum(rng.uniform(170, 800, 2), SIDE_PX))
        options = {
            "grounds": self.grounds,
            "broken": rng.choice([0, 0, 0.08, 0.25, 0.6], p=[0.2, 0.2, 0.2, 0.32, 0.08]),
            "chaff": rng.choice([0, 0, 0, 1, 2, 5]),
        } | options
        tray = draw_tray(rng.integers(2**62), size_px, seed_px, cover, kinds=self.kinds, **options)
        return tray.image, tray.objects

    def cropped(self, seed_px: float, cover: float, **options) -> Picture:
        """A tray, or a part of a larger one, so that seeds cross the frame."""
        if self.rng.random() < 0.65:
            return self.tray(seed_px, cover, **options)
        margin = int(min(seed_px / 2, 24))
        picture = self.tray(seed_px, cover, (SIDE_PX + 2 * margin,) * 2, **options)
        return _window(picture, np.array([margin, margin, SIDE_PX + margin, SIDE_PX + margin]))

    def cover(self) -> float:
        return self.rng.uniform(0.45, 0.85) if self.rng.random() < 0.45 else log_uniform(self.rng, 0.025, 0.45)

    def usual_seeds(self) -> Picture:
        return self.cropped(log_uniform(self.rng, 16, 56), self.cover())

    def small_seeds(self) -> Picture:
        side = int(self.rng.uniform(130, SIDE_PX))
        return self.tray(log_uniform(self.rng, 8, 16), self.cover(), (side, side))

    def large_seeds(self) -> Picture:
        return self.spoiled(self.cropped(log_uniform(self.rng, 56, 100), log_uniform(self.rng, 0.08, 0.9)), 0.3)

    def spoiled(self, picture: Picture, chance: float) -> Picture:
        return blotched(self.rng, picture, self.faces) if self.rng.random() < chance else picture

    def chips(self) -> Picture:
        """A few seeds among many fragments, often on a busy ground or with little contrast."""
        rng = self.rng
        grounds = self.grounds + [GROUNDS["grid"], GROUNDS["stone"]] * 3 + self.grounds[-1:] * 2
        image, objects = self.tray(
            log_uniform(rng, 22, 64), rng.uniform(0.08, 0.4), grounds=grounds, broken=0.8, chaff=0, untidiness=0.3
        )
        level = image.mean((0, 1)) * rng.choice([1, rng.random()])
        return to_uint8(level + (image - image.mean((0, 1))) * min(1, rng.uniform(0.3, 1.4))), objects

    def heap(self) -> Picture:
        return self.tray(log_uniform(self.rng, 15, 50), self.rng.uniform(0.3, 1.1), heaped=True, broken=0)

    def no_seeds(self) -> Picture:
        return self.tray(log_uniform(self.rng, 10, 110), 0, untidiness=2.5)

    def bare(self) -> Picture:
        """Nothing but ground, enlarged as the pyramid does once it has taken the ground's grain for small seeds."""
        zoom = log_uniform(self.rng, 1, 3.2)
        grounds = self.grounds + [GROUNDS[name] for name in ("pattern", "pattern", "paper", "cloth", "stone")] * 2
        size_px = (int(SIDE_PX / zoom) + 1,) * 2
        picture = self.tray(log_uniform(self.rng, 12, 60), 0, size_px, grounds=grounds, chaff=0, untidiness=0)
        return _resized(picture, zoom)

    def marks(self) -> Picture:
        """Much writing, whose loops have a seed's outline and none of its body, with or without seeds beside it."""
        seed_px, ground = log_uniform(self.rng, 12, 70), self.grounds[self.rng.integers(len(self.grounds))]

        def written_on(rng: Rng, shape: tuple[int, int], seed_px: float) -> np.ndarray:
            canvas = (ground if rng.random() < 0.8 else GROUNDS["plain"])(rng, shape, seed_px)
            for _ in range(rng.integers(2, 6)):
                clutter.handwriting(rng, canvas, seed_px)
            clutter.rings(rng, canvas, seed_px)
            return canvas

        return self.tray(seed_px, self.rng.choice([0, 0.04, 0.12]), grounds=[written_on], untidiness=0.5)

    def giants(self) -> Picture:
        """Seeds too large to outline, whose spots and cracks must not pass for objects."""
        side = int(self.rng.uniform(150, 290))
        picture = self.tray(self.rng.uniform(110, 150), 1.2, (side, side), chaff=0)
        return _resized(self.spoiled(picture, 0.4), max(1, 330 / side))

    def real_tray(self) -> Picture:
        rng = self.rng
        name = rng.choice([name for name in ("beans", "sorghum", "sorghum") if name in self.crops])
        image, objects = self.crops[name].any_photo(rng)
        scale = log_uniform(rng, 0.2, 2.2)
        if name == "beans":
            return _resized((image, objects), scale)
        anywhere = rng.random(2) * image.shape[1::-1]
        middle = anywhere if rng.random() < 0.25 else objects.outlines[rng.integers(len(objects))].mean(0)
        if rng.random() < 0.35:  # On the envelope, which is pencilled on.
            middle = rng.uniform(*objects.xyxy[boxes.areas(objects.xyxy).argmax()].reshape(2, 2))
        reach = 0.72 * SIDE_PX / scale
        middle = middle.clip(min(reach / 2, 400), np.subtract(image.shape[1::-1], min(reach / 2, 400)))
        near = _window((image, objects), np.int32([*(middle - reach).clip(0), *(middle + reach)]))
        image, objects = _resized(near, scale)
        if min(image.shape[:2]) < 1.42 * SIDE_PX:
            return image, objects
        matrix = rotation(7 * rng.random())
        shift = SIDE_PX / 2 - matrix @ image.shape[1::-1] / 2
        rotated = cv2.warpAffine(image, np.column_stack([matrix, shift + matrix.sum(1) / 2 - 0.5]), (SIDE_PX, SIDE_PX))
        return rotated, _moved(objects, objects.outlines @ matrix.T + shift)

    def close_up(self, side_px: float | None = None) -> Picture:
        """A real photo that one seed fills."""
        name = self.rng.choice([name for name in ("soybeans", "roast") if name in self.crops])
        image, objects = self.crops[name].any_photo(self.rng)
        shape = np.array(image.shape[1::-1]) * (1, self.rng.choice([1, 1, self.rng.uniform(0.5, 1)]))
        size = np.round(shape * (side_px or log_uniform(self.rng, 120, 600)) / shape.max()).astype(int)
        shown = cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC)
        return self.spoiled((shown, _moved(objects, objects.outlines * size / image.shape[1::-1])), 0.4)

    def thumbnails(self) -> Sheet:
        """Whole photos, as the top of the pyramid shows them."""
        per_side = self.rng.choice([2, 2, 3, 4])
        pitch = SIDE_PX // per_side
        return [
            (self.whole_photo(self.rng.uniform(max(28, pitch / 2), pitch - _GAP_PX)), np.array(corner) * pitch)
            for corner in np.ndindex(per_side, per_side)
        ]

    def dish(self, rng: Rng, shape: tuple[int, int], seed_px: float) -> np.ndarray:
        """An empty dish, which from afar is as round and as large as a seed in close-up."""
        ground, table = (rng.choice([GROUNDS["plain"], rng.choice(self.grounds)]) for _ in range(2))
        clutter.dish(rng, canvas := ground(rng, shape, 6), seed_px, table)
        return canvas

    def whole_photo(self, side_px: float) -> Picture:
        rng, chance = self.rng, self.rng.random()
        if chance < 0.26:
            return self.close_up(side_px)
        if chance < 0.31:
            picture = self.crops[
                rng.choice([name for name in ("beans",) * 3 + ("sorghum",) if name in self.crops])
            ].any_photo(rng)
        elif chance < 0.6:  # One seed of any kind, cropped more or less tightly.
            seed_px, grounds = max(40, 0.7 * side_px), self.grounds + [GROUNDS["flat"]] * 4
            size_px = (int(2.2 * seed_px),) * 2
            picture = self.tray(seed_px, 0.2, size_px, grounds=grounds, untidiness=0.2, chaff=0, broken=0)
            picture = self.spoiled(picture, 0.55)
            if len(seeds := picture[1][picture[1].class_id == WHOLE]):
                margins = seed_px * rng.uniform(-0.03, rng.choice([0.04, 0.15, 0.7]), 4) * (-1, -1, 1, 1)
                picture = _window(picture, (seeds.xyxy[-1] + margins).clip(0).round().astype(int))
        elif chance < 0.63:
            picture = self.tray(20, 0, (144, int(rng.uniform(100, 144))), untidiness=0, chaff=0)
        elif chance < 0.72:
            picture = self.tray(20, 0, (144, int(rng.uniform(100, 144))), grounds=[self.dish], untidiness=0, chaff=0)
        else:  # From afar, where a dish, a mat or a pool of light has the size of a seed.
            size_px = (144, int(rng.uniform(90, 144)))
            cover = rng.choice([0, log_uniform(rng, 0.005, 0.06), rng.uniform(0.05, 0.6)])
            picture = self.tray(
                log_uniform(rng, 6 if cover > 0.05 else 4, 24), cover, size_px, untidiness=2.2, chaff=0, broken=0
            )
        return _resized(picture, side_px / max(picture[0].shape))


def _silhouettes(rng: Rng, size_px: float, count: int) -> list[Body]:
    """Seeds with no shading, as overexposure leaves them."""
    sides_px, colour = size_px * np.sqrt(rng.uniform(1.3, 6)) ** np.array([1, -1]), natural_colour(rng)
    covers = [silhouette(outline(rng, *sides_px, lumps=rng.choice([0, 0.02]))) for _ in range(count)]
    return [Body(np.full((*cover.shape, 3), colour, np.float32), cover, 0 * cover) for cover in covers]


def _moved(objects: Detections, edges: np.ndarray) -> Detections:
    return Detections.outlined(edges, objects.confidence, objects.class_id)


def _resized(picture: Picture, scale: float) -> Picture:
    image, objects = picture
    shown = resize(image, scale)
    return shown, _moved(objects, objects.outlines * np.divide(shown.shape[1::-1], image.shape[1::-1]))


def _window(picture: Picture, box: np.ndarray) -> Picture:
    image, objects = picture
    return image[box[1] : box[3], box[0] : box[2]], _moved(objects, objects.outlines - box[:2])
