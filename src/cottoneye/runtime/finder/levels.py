"""What the network sees in a photo at one size."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.runtime.engines import Engine
from cottoneye.runtime.finder import cells
from cottoneye.runtime.finder.cells import CELL_PX, CENTRE, HEAP, MATTER, NATURE, SHAPE
from cottoneye.runtime.tiling import pad, spans

_TILE_PX, _GAP_PX = 2200, 16
_MARGIN_PX = 64  # Over half of the longest object.
_SEAM_PX = 2 * CELL_PX  # Two tiles may put one peak in neighbouring cells, so both report those near their border.
_FAINTEST_LOGIT = -2.0  # Fainter peaks could not turn a vote.
_AROUND = np.indices((3, 3)).reshape(2, -1) - 1
_SAME_CENTRE = 0.3  # In radii. Cells round a peak that point further apart than this lie on another object.


@dataclass(frozen=True, eq=False)
class Level:
    scale: float
    outlines: np.ndarray
    """In the pixels of the photo, whatever the scale. An object may be here more than once."""
    confidence: np.ndarray
    natures: np.ndarray
    """For each outline, the chances of `WHOLE`, `BROKEN` and `FOREIGN`."""
    matter: np.ndarray
    """Cells over the whole photo, with the logits `MATTER` and `HEAP`."""


def look(engine: Engine, copies: Sequence[np.ndarray], photo_px: tuple[int, int]) -> list[Level]:
    """A level for each of the resized `copies` of a photo of that width and height, which come largest first.

    They share one sheet, as a call on a small picture costs the engine far more than its pixels do.
    """
    sizes = np.array([copy.shape[1::-1] for copy in copies])
    rooms = (sizes + _GAP_PX) // _GAP_PX * _GAP_PX + _GAP_PX
    corners = np.zeros_like(sizes)
    corners[1:, 0], corners[2:, 1] = rooms[0, 0], rooms[1:-1, 1].cumsum()
    sheet = copies[0]
    if len(copies) > 1:
        sheet = pad(sheet, *(corners + sizes).max(0)[::-1])
        for copy, (left, top) in zip(copies[1:], corners[1:], strict=True):
            sheet[top : top + copy.shape[0], left : left + copy.shape[1]] = copy
    outlines, confidence, natures, matter = _read(engine, sheet)

    levels, middles = [], outlines.mean(1)
    for corner, size in zip(corners, sizes, strict=True):
        own = ((middles >= corner) & (middles <= corner + size)).all(1)
        (left, top), (right, bottom) = corner // CELL_PX, -(-(corner + size) // CELL_PX)
        stretch = np.divide(photo_px, size)
        edges = ((outlines[own] - corner).clip(0, size) * stretch).astype(np.float32)
        levels.append(Level(1 / stretch.mean(), edges, confidence[own], natures[own], matter[top:bottom, left:right]))
    return levels


def _read(engine: Engine, shown: np.ndarray) -> tuple[np.ndarray, ...]:
    """The outlines, confidences and natures in a picture of any size, and its map of matter, tile by tile."""
    height, width = shown.shape[:2]
    matter = np.empty((-(-height // CELL_PX), -(-width // CELL_PX), 2), np.float16)
    parts = []
    for down, across in itertools.product(*(spans(side, _MARGIN_PX, _TILE_PX) for side in (height, width))):
        tile = shown[down.start : down.stop, across.start : across.stop]
        said = engine.run(pad(tile, down.stop - down.start, across.stop - across.start)[None])[0][0]
        said = said[: -(-tile.shape[0] // CELL_PX), : -(-tile.shape[1] // CELL_PX)]
        corner = np.array([across.start, down.start], np.float32)
        top, left = (int(max(span.own_start - span.start, 0)) // CELL_PX for span in (down, across))
        own = said[top:, left:, MATTER : HEAP + 1]
        matter[top + down.start // CELL_PX :, left + across.start // CELL_PX :][: len(own), : own.shape[1]] = own

        rows, columns = _peaks(said)
        places = cells.places_of(rows, columns) + corner
        low, high = np.array([[across.own_start, down.own_start], [across.own_stop, down.own_stop]])
        mine = ((places > low - _SEAM_PX) & (places < high + _SEAM_PX)).all(1)
        outlines, confidence, natures = _objects(said, rows[mine], columns[mine])
        parts.append((outlines + corner, confidence, natures))
    return *map(np.concatenate, zip(*parts, strict=True)), matter


def _peaks(said: np.ndarray) -> tuple[np.ndarray, ...]:
    logits = np.ascontiguousarray(said[..., CENTRE])
    return np.nonzero((logits > _FAINTEST_LOGIT) & (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))))


def _objects(said: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The outline, confidence and nature at each peak. The cells round it vote, which steadies the outline."""
    rows, columns = (
        (middle[:, None] + steps).clip(0, side - 1)
        for middle, steps, side in zip((rows, columns), _AROUND, said.shape, strict=False)
    )
    fields, peak = said[rows, columns], rows.shape[1] // 2
    centres, stretches, strays = cells.ellipses(fields[..., SHAPE], cells.places_of(rows, columns))
    chances = 1 / (1 + np.exp(-fields[..., CENTRE].clip(-30)))
    radii = np.sqrt(np.linalg.det(stretches[:, peak, None]))
    weights = chances**2 * (np.linalg.norm(centres - centres[:, peak, None], axis=2) < _SAME_CENTRE * radii)
    weights /= weights.sum(1, keepdims=True)

    def voted(values: np.ndarray) -> np.ndarray:
        return np.einsum("nv,nv...->n...", weights, values)

    odds = np.exp(voted(fields[..., NATURE] - fields[..., NATURE].max(2, keepdims=True)))
    outlines = cells.outlines_of(voted(centres), voted(stretches), voted(strays))
    return outlines, chances[:, peak], odds / odds.sum(1, keepdims=True)
