"""A sheet of photos with what the network should say of each cell, and batches of them, flipped and recoloured."""

from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye import Detections
from cottoneye.core import outlines
from cottoneye.runtime.finder import cells
from cottoneye.runtime.finder.cells import BROKEN, CELL_PX, FOREIGN, LONGEST_PX, SHORTEST_PX
from cottoneye.runtime.tiling import BLANK
from cottoneye.simulate.paint import Rng, blur
from finder_training.scenes import SIDE_PX, Sheet

# Between what must be outlined and what must not lies a margin in which either answer will do.
_SPECK_PX, _GIANT_PX = 4, 1.35 * LONGEST_PX
_NARROWEST_PX = 3.5
_BURIED, _HALF_HIDDEN = 0.3, 0.55  # Shares that show.
_FAINTEST_EDGE = 10  # Outlines round nothing visible would teach guessing.
_GROUND_WEIGHT = 1.0
_DESCRIBING = 0.15  # The least target of a cell that must describe its object.


@dataclass(frozen=True, eq=False)
class Lesson:
    image: np.ndarray
    blank: np.ndarray
    maps: np.ndarray
    """For each cell: the targets of `CENTRE`, `MATTER` and `HEAP`, the weight of the first, and that of the others."""
    owner: np.ndarray
    """For each cell, the object that it must describe, or -1."""
    edges: np.ndarray
    natures: np.ndarray


def lesson(sheet: Sheet) -> Lesson:
    image, blank = np.full((SIDE_PX, SIDE_PX, 3), BLANK, np.uint8), np.ones((SIDE_PX, SIDE_PX), np.uint8)
    parts, lengths = [], []
    for (photo, objects), corner in sheet:
        (left, top), (right, bottom) = low, high = corner.clip(0), np.minimum(corner + photo.shape[1::-1], SIDE_PX)
        image[top:bottom, left:right] = photo[
            top - corner[1] : bottom - corner[1], left - corner[0] : right - corner[0]
        ]
        blank[top:bottom, left:right] = 0
        edges = (objects.outlines + corner).clip(low, high)
        shows = outlines.areas(edges) > 1
        parts.append(
            Detections.outlined(outlines.resample(edges[shows]), objects.confidence[shows], objects.class_id[shows])
        )
        lengths.append(outlines.sides(objects.outlines[shows])[:, 0])
    objects = Detections.join(parts)
    return Lesson(image, blank, *_targets(image, objects, np.concatenate(lengths)), objects.outlines, objects.class_id)


def _targets(image: np.ndarray, objects: Detections, whole_length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges, shown, count = objects.outlines, objects.confidence, len(objects)
    length, width = outlines.sides(edges).T
    size, seedlike, buried = np.sqrt(length * width), objects.class_id != FOREIGN, shown < _BURIED
    centres, radii, axes = outlines.ellipses(edges)
    visible = _edge_contrast(image, edges, centres) > _FAINTEST_EDGE
    wanted = (size >= SHORTEST_PX) & (width >= _NARROWEST_PX) & (whole_length <= LONGEST_PX)
    wanted &= visible & ((shown >= _HALF_HIDDEN) | (~seedlike & ~buried))
    unwanted = (size < _SPECK_PX) | (length > _GIANT_PX) | (buried & seedlike)

    pixels, heap = np.full(image.shape[:2], count, np.int32), np.zeros((SIDE_PX // CELL_PX,) * 2, np.float32)
    for index, edge in enumerate(edges):
        outlines.fill(pixels, edge, index)
        if buried[index] and seedlike[index]:
            outlines.fill(heap, edge / CELL_PX, 1)
    owner = pixels[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]

    def by_cell(values: np.ndarray, on_ground: float) -> np.ndarray:
        return np.append(values, on_ground)[owner]

    rows, columns = np.nonzero(by_cell(wanted, False))
    own = owner[rows, columns]
    squeeze = outlines.stretches(1 / radii.clip(CELL_PX), axes)
    reach = np.einsum("nij,nj->ni", squeeze[own], cells.places_of(rows, columns) - centres[own])
    dome, peaks = (1 - (reach**2).sum(1)).clip(0) ** 2, np.full(count, 0.05)
    np.maximum.at(peaks, own, dome)
    centre = np.zeros(owner.shape, np.float32)
    centre[rows, columns] = dome / peaks[own]

    # A small object counts for more a cell than a large one, but for less in all. Broken and thin ones are rare.
    rarity = np.where(objects.class_id == BROKEN, 1.3, 1) * (length / width.clip(1)).clip(1, 6) ** 0.25
    # A full tray is hundreds of lessons on one thing, and would drown the sparse ones, where the doubtful cases are.
    rarity *= np.clip((30 / max(wanted.sum(), 1)) ** 0.4, 0.5, 1.6)
    weights = np.where(wanted, rarity * (22 / size.clip(1)).clip(0.4, 1.6), _GROUND_WEIGHT * unwanted)
    matter = cv2.resize(
        np.append(seedlike, False)[pixels].astype(np.float32), owner.shape, interpolation=cv2.INTER_AREA
    )
    judged = by_cell((whole_length <= LONGEST_PX) & (visible | buried) & (objects.class_id >= 0) | ~seedlike, True)
    maps = np.dstack([centre, matter, blur(heap, 1), by_cell(weights, _GROUND_WEIGHT), judged])
    return maps.astype(np.float16), np.where(centre > _DESCRIBING, owner, -1).astype(np.int16)


def _edge_contrast(image: np.ndarray, edges: np.ndarray, centres: np.ndarray) -> np.ndarray:
    points = centres[:, None] + (edges - centres[:, None]) * np.array([0.65, 0.95, 1.3])[:, None, None, None]
    x, y = np.moveaxis(points.astype(int).clip(0, SIDE_PX - 1), -1, 0)
    return np.ptp(blur(image, 0.8)[y, x], axis=0).max(2, initial=0).mean(1)


def batch(lessons: list[Lesson], rng: Rng) -> tuple[np.ndarray, ...]:
    """Images and maps, and for the cells that describe an object: their positions, shape fields and natures."""
    images, maps, owners, edges = zip(*(_varied(one, rng) for one in lessons), strict=True)
    where = picture, rows, columns = np.nonzero(np.stack(owners) >= 0)
    own = np.stack(owners)[where] + np.cumsum([0, *map(len, edges)])[picture]
    shapes = cells.encode(np.concatenate(edges), own, cells.places_of(rows, columns))
    natures = np.concatenate([one.natures for one in lessons])[own]
    return (
        np.stack(images),
        np.stack(maps).astype(np.float32),
        np.ravel_multi_index(where, np.shape(owners)),
        shapes,
        natures,
    )


def _varied(one: Lesson, rng: Rng) -> tuple[np.ndarray, ...]:
    image = cv2.transform(one.image, _recolouring(rng))
    cv2.copyTo(np.full_like(image, BLANK[0]), one.blank, image)
    maps, owner, edges, order = one.maps, one.owner, one.edges, np.arange(outlines.POINTS)
    if rng.random() < 0.5:
        image, maps, owner = cv2.transpose(image), maps.swapaxes(0, 1), owner.T
        edges = edges[:, outlines.POINTS // 4 - order, ::-1]
    if rng.random() < 0.5:
        image, maps, owner = cv2.flip(image, 1), maps[:, ::-1], owner[:, ::-1]
        edges = edges[:, outlines.POINTS // 2 - order] * (-1, 1) + (SIDE_PX, 0)
    if rng.random() < 0.5:
        image, maps, owner = cv2.flip(image, 0), maps[::-1], owner[::-1]
        edges = edges[:, -order] * (1, -1) + (0, SIDE_PX)
    return image, maps, owner, edges


def _recolouring(rng: Rng) -> np.ndarray:
    gain, contrast, saturation = np.exp(rng.uniform(-1, 1, 3) * (0.3, 0.2, 0.45))
    saturation *= rng.random() > 0.04
    mixing = gain * contrast * np.exp(rng.normal(0, 0.06, (3, 1))) * (saturation * np.eye(3) + (1 - saturation) / 3)
    if rng.random() < 0.12:
        mixing = mixing[rng.permutation(3)]
    return np.hstack([mixing, np.full((3, 1), 60 * gain * (1 - contrast))])
