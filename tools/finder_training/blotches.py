"""Damage that takes up much of a seed's face. A seed with such a face looks like a dish with something in it."""

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.runtime.finder.cells import FOREIGN
from cottoneye.simulate.bodies import outline
from cottoneye.simulate.paint import Rng, blur, filled, hsv, log_uniform, noise, rotation, stroked, tint, to_uint8
from cottoneye.simulate.sets import Picture


def blotched(rng: Rng, picture: Picture, faces: list[np.ndarray]) -> Picture:
    """The picture with stains, freckles and open wounds on its seeds, which take their texture from `faces`."""
    image, objects = picture[0].astype(np.float32), picture[1]
    for edge in objects.outlines[objects.class_id != FOREIGN][-6:]:
        (left, top), (right, bottom) = edge.min(0).astype(int).clip(0), edge.max(0).astype(int).clip(0)
        if min((part := image[top:bottom, left:right]).shape[:2]) > 12:
            for _ in range(rng.integers(1, 3)):
                _blotch(rng, part, edge - (left, top), faces[rng.integers(len(faces))])
    return to_uint8(image), objects


def _blotch(rng: Rng, image: np.ndarray, edge: np.ndarray, face: np.ndarray) -> None:
    shape, size_px, middle = image.shape[:2], float(np.sqrt(outlines.areas(edge[None])[0])), edge.mean(0)
    on_seed = blur(filled(shape, [middle + (edge - middle) * 0.95]), size_px / 80)
    rim = outline(rng, *size_px * rng.uniform(0.3, 1) * rng.uniform(0.7, 1.2, 2), lumps=rng.choice([0.01, 0.05, 0.15]))
    rim = middle + size_px * rng.normal(0, 0.16, 2) + rim @ rotation(7 * rng.random())
    amount = blur(filled(shape, [rim]), size_px * log_uniform(rng, 0.005, 0.1))
    grain = noise(rng, shape, size_px * log_uniform(rng, 0.02, 0.15), log_uniform(rng, 1, 4))
    chance = rng.random()
    if chance < 0.2:  # Freckles.
        amount = np.maximum(amount, rng.random()) * (2 * (grain - rng.uniform(0, 1.2))).clip(0, 1)
    elif chance < 0.6:  # A ragged stain.
        amount = (amount * (1.5 + rng.uniform(0, 1) * grain) - 0.2).clip(0, 1)

    margin_y, margin_x = np.array(face.shape[:2]) // 5
    texture = cv2.resize(face[margin_y : -1 - margin_y, margin_x : -1 - margin_x, :3], shape[::-1]) + np.float32(15)
    relief = (texture / texture.mean((0, 1))) ** rng.uniform(0.2, 1.2) * (1 + rng.uniform(0, 0.2) * grain[..., None])
    pale = rng.random() < 0.35
    dye = hsv(rng.random(), *(rng.uniform((0, 0.6), (0.3, 1)) if pale else rng.uniform((0.1, 0.03), (0.9, 0.55))))
    tint(image, dye * relief, amount * on_seed * rng.uniform(0.7, 1.1))
    if chance > 0.75:  # The torn edge of the coat.
        line = stroked(shape, [np.vstack([rim, rim[:1]])], size_px * log_uniform(rng, 0.01, 0.05))
        tint(image, rng.choice([25.0, 235.0]), blur(line, size_px / 120) * on_seed * rng.uniform(0.3, 0.9))
