"""The pictures that a network learns from: small windows round the objects, pieced together."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.runtime.tiling import BLANK
from cottoneye.training.cache import CachedPhoto, PhotoCache
from cottoneye.training.cutouts import Cutout, cut_out, on_plain_ground, paste
from cottoneye.training.lighting import relight
from cottoneye.training.plan import Plan
from cottoneye.training.recipe import Recipe

_MIN_VISIBLE = 0.35
_MAX_PASTED = 24
_FLIPS_AND_ROTATIONS = [np.diag(signs)[::order] for signs in itertools.product((1, -1), repeat=2) for order in (1, -1)]
_UPRIGHT = [np.diag((1, 1)), np.diag((-1, 1))]
_ALWAYS_ROTATED = 0.4  # With next to none, a model fails outright when the light comes from the other side.
_VIEWS_TO_OVERFIT = 150


@dataclass(frozen=True, eq=False)
class Batch:
    images: np.ndarray
    labels: list[Detections]


def within(labels: Detections, width: int, height: int) -> Detections:
    """The labels that show enough of themselves in a window, cut to it."""
    cut = boxes.clip(labels.xyxy, width, height)
    return labels.with_boxes(cut)[boxes.areas(cut) > _MIN_VISIBLE * boxes.areas(labels.xyxy)]


def _odds(class_ids: Sequence[int] | np.ndarray) -> np.ndarray:
    """Cumulative odds of drawing each object. Rare classes are drawn more often, but not as often as common ones."""
    odds = np.cumsum(np.bincount(class_ids)[class_ids] ** -0.75)
    return odds / odds[-1]


class _Pool:
    """The photos in memory, indexed for drawing objects at random."""

    def __init__(self, photos: list[CachedPhoto], cutouts: list[Cutout]) -> None:
        self.photos, self.cutouts = photos, cutouts
        labels = Detections.join([photo.labels for photo in photos])
        self.centres = boxes.centres(labels.xyxy)
        self.owners = np.repeat(np.arange(len(photos)), [len(photo.labels) for photo in photos])
        self.object_odds = _odds(labels.class_id) if len(labels) else None
        self.cutout_odds = _odds([cutout.class_id for cutout in cutouts]) if cutouts else None

    @cached_property
    def plain_ground(self) -> bool:
        return on_plain_ground(self.photos)


class Crops:
    """Makes each step's batch from the seed and the progress alone."""

    def __init__(self, cache: PhotoCache, plan: Plan, recipe: Recipe, rank: int = 0, processes: int = 1) -> None:
        self._cache, self._plan, self._recipe, self._rank, self._processes = cache, plan, recipe, rank, processes
        self._pool = _Pool([], [])

    def batch(self, step: int, done: float) -> Batch:
        """`done` is the share of the budget that the steps before this one took."""
        photos = self._cache.at(step * self._processes)
        if photos is not self._pool.photos:
            self._pool = _Pool(photos, cut_out(photos) if self._recipe.paste else [])
        rng = np.random.default_rng([self._recipe.seed, self._rank, step])
        rotated_share = self._rotated_share(step / done - step if done else 0)
        images, labels = zip(*(self._crop(rotated_share, rng) for _ in range(self._plan.batch)), strict=True)
        return Batch(np.stack(images), list(labels))

    def _rotated_share(self, steps_left: float) -> float:
        """Seeds on a tray have no up. A field has, in its light and in how things hang, and turning hides that cue.

        So it is used only as far as the objects will yet be seen so often that they would be learned by heart.
        """
        if self._recipe.turn is not None:
            return self._recipe.turn
        if self._pool.plain_ground:
            return 1
        views = steps_left * self._processes * self._plan.batch * self._plan.windows**2 / max(len(self._pool.owners), 1)
        return max(views / (views + _VIEWS_TO_OVERFIT), _ALWAYS_ROTATED)

    def _crop(self, rotated_share: float, rng: np.random.Generator) -> tuple[np.ndarray, Detections]:
        side, pool = self._plan.crop_px, self._pool
        windows = self._plan.windows if rng.random() < self._recipe.mosaic else 1
        cuts = np.tile(np.linspace(0, side, windows + 1), (2, 1))
        cuts[:, 1:-1] += rng.uniform(-0.2, 0.2, (2, windows - 1)) * side / windows
        image, parts = np.empty((side, side, 3), np.uint8), []
        for (top, bottom), (left, right) in itertools.product(*map(itertools.pairwise, cuts.astype(int).tolist())):
            matrices = _FLIPS_AND_ROTATIONS if rng.random() < rotated_share else _UPRIGHT
            matrix = matrices[rng.integers(len(matrices))]
            image[top:bottom, left:right], labels = self._window(right - left, bottom - top, matrix, rng)
            labels.xyxy += np.array([left, top, left, top], np.float32)
            parts.append(labels)
        labels = Detections.join(parts)
        if pool.cutout_odds is not None and rng.random() < self._recipe.paste:
            room = min((side / (self._plan.object_px[1] * self._plan.scale)) ** 2 * 0.7, _MAX_PASTED)
            chosen = pool.cutout_odds.searchsorted(rng.random(round(room * rng.uniform(0.3, 1))))
            labels = paste(image, labels, [pool.cutouts[i] for i in chosen], self._zooms(len(chosen), rng), rng)
        return relight(image, self._recipe, rng), labels

    def _zooms(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return (1 + self._recipe.zoom) ** rng.uniform(-1, 1, count)

    def _window(
        self, width: int, height: int, matrix: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Detections]:
        pool = self._pool
        # Some windows keep their pixels exactly, since zooming blurs and photos in use are sharp.
        zoom = 1.0 if rng.random() < 0.25 else self._zooms(1, rng)[0]
        half = np.array([width, height]) / 2
        reach = np.abs(matrix.T) @ half / zoom
        if pool.object_odds is not None and rng.random() < self._recipe.near_objects:
            chosen = pool.object_odds.searchsorted(rng.random())
            photo = pool.photos[pool.owners[chosen]]
            free = np.maximum(reach - self._plan.object_px[1] * self._plan.scale / 2, reach / 4)
            centre = pool.centres[chosen] + rng.uniform(-1, 1, 2) * free / photo.enlargement
        else:
            photo = pool.photos[rng.integers(len(pool.photos))]
            centre = rng.random(2) * photo.image.shape[1::-1]
        matrix, reach = matrix * zoom * photo.enlargement, reach / photo.enlargement
        # Stay within the photo, or keep all of it in view if it is the smaller.
        far = photo.image.shape[1::-1] - reach
        shift = (half - matrix @ centre.clip(np.minimum(reach, far), np.maximum(reach, far))).round()
        # OpenCV counts from the centre of the first pixel, and boxes from its corner.
        warp = np.column_stack([matrix, shift + matrix.sum(1) / 2 - 0.5])
        image = cv2.warpAffine(photo.image, warp, (width, height), borderValue=BLANK)
        corners = np.sort(photo.labels.xyxy.reshape(-1, 2, 2) @ matrix.T + shift, 1)
        return image, within(photo.labels.with_boxes(corners.reshape(-1, 4)), width, height)
