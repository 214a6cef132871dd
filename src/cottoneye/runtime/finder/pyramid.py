"""The sizes at which a photo is looked at, and the objects that they show together."""

import math

import numpy as np

from cottoneye.core import outlines
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.finder import kinds
from cottoneye.runtime.finder.levels import Level, look
from cottoneye.runtime.finder.settle import settle, stand_out
from cottoneye.runtime.finder.vote import MIN_CONFIDENCE, vote

_TOP_PX = (102, 78, 56)  # The photo's longer side at the coarsest levels, which all hold an object that fills it.
_GLANCE_PIXELS = 1_000_000
_LEAST_PIXELS, _MOST_PIXELS = 2_000_000, 64_000_000
_MAX_ENLARGEMENT = 3
_SEED_PX = 34  # The usual seed's size at the finest level, where a piece of a quarter of its length is in range.
_HEAP_SEED_PX = 28  # Its size at the level that heaps are read from.
_SURE, _DOUBTED_SHARE = 0.75, 0.3  # If more of the objects' area is less sure than this, two more levels vote.
_SURE_PIECE = 0.5  # A piece that is less sure, even a faint one, counts only if it stands out from the ground.
_NEAR_ENOUGH, _LONGEST_STEP = 1.12, 2.8


def find(engine: Engine, image: np.ndarray) -> Detections:
    """Every object in an image, with one of `kinds.KINDS` as its class."""
    photo_px, side_px = (image.shape[1], image.shape[0]), math.sqrt(image.shape[0] * image.shape[1])
    halves = [image]
    while max(halves[-1].shape) > 2.5 * _TOP_PX[0]:
        halves.append(resize(halves[-1], 0.5))
    top = [resize(halves[-1], top_px / max(halves[-1].shape)) for top_px in _TOP_PX if top_px < max(image.shape)]
    levels = look(engine, [half for half in halves if half.size <= 3 * _GLANCE_PIXELS] + top, photo_px)[::-1]

    def look_at(scale: float) -> list[Level]:
        source = next((half for half in reversed(halves) if half.shape[1] >= scale * photo_px[0] - 1), image)
        return look(engine, [resize(source, scale * photo_px[0] / source.shape[1])], photo_px)

    # The glance tells how closely to look. With no seeds in sight, that is as closely as the pixels allow.
    least, most = min(1, _LEAST_PIXELS**0.5 / side_px), min(_MAX_ENLARGEMENT, _MOST_PIXELS**0.5 / side_px)
    while True:
        edges, confidence, natures = vote(levels)
        usual_px, finest = kinds.usual_size(edges, confidence, natures, side_px), levels[-1].scale
        wanted = min(max(_SEED_PX / usual_px if usual_px else 1, least), most)
        if wanted < _NEAR_ENOUGH * finest:
            break
        levels += look_at(wanted if wanted < _LONGEST_STEP * finest else 2 * finest)
    # Thin seeds are clear in a narrow range of sizes, which can fall between two levels.
    areas = outlines.areas(edges) * (confidence >= MIN_CONFIDENCE)
    if areas @ (confidence < _SURE) > _DOUBTED_SHARE * areas.sum():
        levels[-1:-1] = look_at(0.6 * finest) + look_at(0.8 * finest)
        edges, confidence, natures = vote(levels)
        usual_px = kinds.usual_size(edges, confidence, natures, side_px)

    edges = settle(image, edges)
    found = Detections.outlined(edges, confidence, kinds.kinds_of(edges, confidence, natures, usual_px, photo_px))
    pieces = found.class_id == kinds.PIECE
    kept, doubted = confidence >= MIN_CONFIDENCE, pieces & (confidence < _SURE_PIECE)
    kept[doubted] = stand_out(image, edges[doubted])
    found = found[kept]
    level = min(levels, key=lambda one: abs(math.log(one.scale * usual_px / _HEAP_SEED_PX))) if usual_px else levels[-1]
    return Detections.join([found, kinds.unsplit(level, found, usual_px, photo_px)])
