"""Trays with known truth, pasted from real val seeds. No drawing code is shared with the finder's training."""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tools"))

from finder_training.masks import labelled

from cottoneye import read_image
from cottoneye.media.images import list_images


@dataclass(frozen=True)
class Pasted:
    grade: str
    centre: np.ndarray
    sides: np.ndarray
    """Length and width of its own mask, along that mask's principal axes."""


@cache
def cutouts(data, crop, part="val"):
    """By grade, RGBA pictures of the seeds whose model-labelled outline is good."""
    found = {}
    for photo in labelled(data, crop, part):
        image = read_image(photo.path)
        for outline, grade, sure in zip(photo.outlines, photo.grades, photo.sure, strict=True):
            if sure:
                mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.int32(outline)], 255)
                x, y, width, height = cv2.boundingRect(mask)
                rgba = np.dstack([image, cv2.erode(mask, np.ones((3, 3)), borderValue=0)])
                found.setdefault(grade, []).append(rgba[y : y + height, x : x + width])
    return found


def sprite(rng, cutout, length_px):
    """The cut-out turned at random and scaled, in a square."""
    scale = length_px / max(cutout.shape[:2])
    small = cv2.resize(cutout, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    side = int(1.45 * length_px) + 2
    warp = cv2.getRotationMatrix2D((small.shape[1] / 2, small.shape[0] / 2), rng.uniform(0, 360), 1)
    warp[:, 2] += side / 2 - np.array(small.shape[1::-1]) / 2
    colour = cv2.warpAffine(small[..., :3], warp, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return np.dstack([colour, cv2.warpAffine(small[..., 3], warp, (side, side))])


def chip(rng, cutout, share):
    """An angular piece whose length is `share` of the seed's, still in the seed's own frame."""
    angles = np.arange(6) * np.pi / 3 + rng.uniform(-0.35, 0.35, 6)
    corners = np.stack([np.cos(angles), rng.uniform(0.6, 1) * np.sin(angles)], 1) * rng.uniform(0.7, 1, (6, 1))
    corners *= share * max(cutout.shape[:2]) / np.ptp(corners[:, 0])
    middle = np.array(cutout.shape[1::-1]) * rng.uniform(0.42, 0.58, 2)
    mask = cv2.fillPoly(np.zeros(cutout.shape[:2], np.uint8), [np.int32(middle + corners)], 255)
    return np.dstack([cutout[..., :3], cutout[..., 3] & mask])


def paste(rng, ground, things, length_px, packed=True):
    """Lay (grade, cut-out) pairs on `ground`. Packed ones drop until they touch, and the others lie anywhere free."""
    image, taken = ground.copy(), np.zeros(ground.shape[:2], bool)
    skyline, placed = np.zeros(ground.shape[1], int), []
    for grade, cutout in things:
        rgba = sprite(rng, cutout, length_px * rng.uniform(0.9, 1.1))
        x, y, width, height = cv2.boundingRect((rgba[..., 3] > 127).astype(np.uint8))
        rgba = rgba[y - 1 : y + height + 1, x - 1 : x + width + 1]
        mask, (height, width) = rgba[..., 3] > 127, rgba.shape[:2]
        if packed:
            above = np.where(mask.any(0), mask.argmax(0), 10**6)
            rests = (np.lib.stride_tricks.sliding_window_view(skyline, width) - above).max(1).clip(4)
            left = 4 + int((rests + rng.uniform(0, 2, len(rests)))[4:-4].argmin())
            top = rests[left]
            if top + height > len(image) - 4:
                break
            below = np.where(mask.any(0), top + height - mask[::-1].argmax(0), 0)
            skyline[left : left + width] = np.maximum(skyline[left : left + width], below)
        else:
            spots = rng.integers(4, np.subtract(image.shape[:2], (height + 4, width + 4)), (300, 2))
            top, left = next((y, x) for y, x in spots if not taken[y : y + height, x : x + width][mask].any())
        window = np.s_[top : top + height, left : left + width]
        taken[window] |= mask
        image[window] = image[window] + (rgba[..., :3] - np.float32(image[window])) * (rgba[..., 3:] / 255)
        points = np.argwhere(mask)[:, ::-1]
        placed.append(Pasted(grade, points.mean(0) + np.array([left, top]) + 0.5, _sides(rgba[..., 3])))
    return image, placed


def _sides(cover):
    points = np.argwhere(cv2.resize(cover, None, fx=4, fy=4) > 127)
    return np.sort(np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0) + 0.5)[::-1] / 4


def grounds(rng, data, size_px):
    """Twenty grounds by name. Four are real: the paper of `beans` val, and the cloth of `sorghum` val."""
    y, x = np.indices(size_px[::-1], np.float32)

    def rough(cell_px, along=1):
        field = rng.normal(size=(int(size_px[1] / cell_px) + 1, int(size_px[0] / cell_px / along) + 1))
        return cv2.resize(field.astype(np.float32), size_px, interpolation=cv2.INTER_CUBIC)

    def tiled(path, window, zoom):
        patch = cv2.resize(read_image(path)[window], None, fx=zoom, fy=zoom)
        return cv2.copyMakeBorder(patch, 0, size_px[1], 0, size_px[0], cv2.BORDER_REFLECT)[: size_px[1], : size_px[0]]

    radius = np.hypot(x / size_px[0] - 0.5, y / size_px[1] - 0.5)
    made = {
        "white": ((245, 245, 242), 0 * x),
        "black": ((14, 14, 16), 0 * x),
        "grey": ((128, 128, 128), 0.01 * rough(3)),
        "blue": ((40, 80, 170), 0.02 * rough(2)),
        "green felt": ((40, 120, 70), 0.1 * rough(2)),
        "red": ((185, 35, 40), 0.02 * rough(40)),
        "dark vignette": ((75, 75, 78), -2 * radius**2 * 0.9),
        "pale vignette": ((235, 230, 220), -1.3 * radius**2),
        "cardboard": ((170, 135, 95), 0.04 * rough(2) + 0.03 * np.sin(x / 3)),
        "wood": ((160, 110, 65), 0.12 * rough(5, 40) + 0.05 * rough(1.5, 12)),
        "steel": ((165, 168, 172), 0.07 * rough(1.2, 150) + 0.15 * np.sin(y / 170)),
        "squared paper": ((235, 238, 245), -0.35 * ((x % 23 < 1) | (y % 23 < 1))),
        "cutting mat": ((30, 95, 80), 1.2 * ((x % 60 < 2) | (y % 60 < 2))),
        "gingham": ((215, 220, 240), -0.25 * (x % 90 < 45) - 0.25 * (y % 90 < 45)),
        "denim": ((55, 75, 115), 0.18 * np.sin((x + y) / 1.3) + 0.12 * rough(2)),
        "granite": ((140, 138, 135), 0.16 * rough(3) + 0.1 * rough(8)),
    }
    found = {
        name: (np.float32(colour) * (1 + shade[..., None]) + rng.normal(0, 2, (*x.shape, 1)))
        .clip(0, 255)
        .astype(np.uint8)
        for name, (colour, shade) in made.items()
    }
    paper, cloth = (list_images(data / crop / "images" / "val") for crop in ("beans", "sorghum"))
    for number in range(2):
        found[f"real paper {number + 1}"] = tiled(paper[90 * number], np.s_[:80], 1 + number)
        found[f"real cloth {number + 1}"] = tiled(cloth[number], _bare_window(cloth[number]), 1)
    return found


def _bare_window(path, side=110):
    bright = cv2.dilate(cv2.blur(read_image(path).max(2), (5, 5)), np.ones((side, side)))[side:-side, side:-side]
    y, x = np.unravel_index(bright.argmin(), bright.shape) + np.array(side // 2)
    return np.s_[y : y + side, x : x + side]


def cluttered(rng, ground):
    """An empty tray with one to four of: a coin, a written label, a ruler, pen loops, a rail, a dish and dust."""
    image, size = ground.copy(), np.array(ground.shape[1::-1])

    def spot():
        return np.int32(size * rng.uniform(0.12, 0.8, 2))

    def coin():
        centre, radius, metal = (
            spot(),
            int(rng.uniform(30, 80)),
            np.array([(190, 190, 195), (195, 165, 85), (175, 110, 70)])[rng.integers(3)],
        )
        cv2.circle(image, centre, radius, metal.tolist(), -1, cv2.LINE_AA)
        cv2.circle(image, centre, int(0.9 * radius), (0.7 * metal).tolist(), 2, cv2.LINE_AA)
        cv2.putText(
            image, "10", centre + np.int32([-0.5 * radius, 0.3 * radius]), 0, radius / 40, (0.7 * metal).tolist(), 2
        )

    def label():
        corner = spot()
        cv2.rectangle(image, corner, corner + np.array([230, 110]), (240, 236, 215), -1)
        cv2.putText(image, f"Lot {rng.integers(1000):03}", corner + np.array([15, 70]), 0, 1.4, (25, 25, 70), 2)

    def ruler():
        x, y = spot()
        cv2.rectangle(image, (x, y), (x + 520, y + 60), (230, 215, 120), -1)
        for tick in range(10, 520, 10):
            cv2.line(image, (x + tick, y), (x + tick, y + (28 if tick % 50 == 0 else 15)), (20, 20, 20))

    def loops():
        start = spot()
        for step in range(5):
            sides = np.int32(rng.uniform((8, 16), (18, 28)))
            cv2.ellipse(
                image,
                start + np.array([45 * step, 0]),
                sides,
                15,
                0,
                rng.uniform(280, 360),
                (70, 70, 80),
                2,
                cv2.LINE_AA,
            )

    def rail():
        y = spot()[1]
        image[y : y + 50] = (170 + 55 * np.sin(np.arange(50) / 4))[:, None, None]

    def dish():
        cv2.circle(
            image,
            size // 2,
            int(size.min() * rng.uniform(0.3, 0.47)),
            (205, 208, 210),
            int(rng.integers(3, 12)),
            cv2.LINE_AA,
        )

    def dust():
        for _ in range(40):
            cv2.circle(
                image,
                np.int32(size * rng.random(2)),
                int(rng.integers(1, 3)),
                [int(rng.integers(40, 220))] * 3,
                -1,
                cv2.LINE_AA,
            )

    for paint in rng.choice([coin, label, ruler, loops, rail, dish, dust], rng.integers(1, 5), replace=False):
        paint()
    return cv2.GaussianBlur(image, (0, 0), 0.7)


def as_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR)
