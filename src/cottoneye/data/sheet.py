"""A contact sheet of labels as they were read, to see at a glance whether boxes and names are right."""

from collections.abc import Sequence

import numpy as np

from cottoneye.data.dataset import Sample
from cottoneye.media.draw import colour, draw_box
from cottoneye.media.images import read_preview, resize
from cottoneye.media.text import draw_label, drawable_names

_COLUMNS, _ROWS = 5, 4
_TILE_PX, _GAP_PX, _TEXT_PX = 384, 4, 16
_NAMED_BOXES = 12
_GREY = (48, 48, 48)


def contact_sheet(samples: Sequence[Sample], classes: Sequence[str]) -> np.ndarray:
    chosen, names = _choose(samples), drawable_names(classes)
    tiles = [_tile(sample, names) for sample in chosen]
    columns, step_x = min(len(tiles), _COLUMNS), _TILE_PX + _GAP_PX
    step_y = max(len(tile) for tile in tiles) + _TEXT_PX + _GAP_PX
    sheet = np.full((-(-len(tiles) // columns) * step_y, columns * step_x, 3), _GREY, np.uint8)
    for index, (sample, tile) in enumerate(zip(chosen, tiles, strict=True)):
        top, left = index // columns * step_y, index % columns * step_x
        cell = sheet[top : top + step_y, left : left + _TILE_PX]
        cell[_TEXT_PX : _TEXT_PX + tile.shape[0], : tile.shape[1]] = tile
        draw_label(cell, "/".join(filter(None, (sample.split, sample.path.name))), (0, 0), _GREY, _TEXT_PX)
    return sheet


def _choose(samples: Sequence[Sample]) -> list[Sample]:
    """A photo of each class, then photos from all through the set."""
    examples = {class_id: at for at, each in enumerate(samples) for class_id in each.labels.class_id.tolist()}
    chosen = set(list(examples.values())[: _COLUMNS * _ROWS])
    rest = [at for at in range(len(samples)) if at not in chosen]
    spread = np.linspace(0, len(rest) - 1, min(len(rest), _COLUMNS * _ROWS - len(chosen))).astype(int)
    return [samples[at] for at in sorted(chosen.union(rest[at] for at in spread))]


def _tile(sample: Sample, names: Sequence[str]) -> np.ndarray:
    scale = _TILE_PX / max(sample.width, sample.height)
    preview = read_preview(sample.path, round(scale * min(sample.width, sample.height)))
    tile = resize(preview, _TILE_PX / max(preview.shape[:2]))
    named = set()
    for box, class_id in zip(sample.labels.xyxy * scale, sample.labels.class_id.tolist(), strict=True):
        draw_box(tile, box, colour(class_id), 2 if len(sample.labels) <= _NAMED_BOXES else 1)
        if len(sample.labels) <= _NAMED_BOXES or class_id not in named:
            draw_label(tile, names[class_id], (box[0], box[1] - _TEXT_PX), colour(class_id), _TEXT_PX)
            named.add(class_id)
    for box in sample.crowds.xyxy * scale:
        draw_box(tile, box, _GREY, 1)
        draw_label(tile, "crowd", (box[0], box[1]), _GREY, _TEXT_PX)
    return tile
