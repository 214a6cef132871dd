"""What all drawings are made of: noise, colours and strokes. Colours are RGB from 0 to 255."""

import colorsys

import cv2
import numpy as np

Rng = np.random.Generator

# OpenCV takes whole numbers, of which this many bits stand after the point.
_FRACTION_BITS = 4


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def noise(rng: Rng, shape: tuple[int, ...], cell_px: float, stretch: float = 1) -> np.ndarray:
    """Smooth noise of about unit spread, in blobs `cell_px` high and `stretch` times as wide."""
    height, width = shape[:2]
    cells = int(height / max(cell_px, 1)) + 2, int(width / max(cell_px * stretch, 1)) + 2
    return cv2.resize(rng.standard_normal(cells, np.float32), (width, height), interpolation=cv2.INTER_CUBIC)


def hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    """The colour of a hue, saturation and value from 0 to 1."""
    return 255 * np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value), np.float32)


def tint(image: np.ndarray, colour: np.ndarray | float, amount: np.ndarray) -> None:
    """Move each pixel of a float image towards `colour` by its `amount`, which is cut off at 0 and 1."""
    image += (np.asarray(colour, np.float32) - image) * amount.clip(0, 1)[..., None]


def filled(shape: tuple[int, ...], outlines: list[np.ndarray]) -> np.ndarray:
    """How much of each pixel the polygons cover."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [_fixed_point(outline)], 255, cv2.LINE_AA, _FRACTION_BITS)
    return mask * np.float32(1 / 255)


def stroked(shape: tuple[int, ...], paths: list[np.ndarray], width_px: float) -> np.ndarray:
    """How much of each pixel the lines cover. A line thinner than a pixel is drawn faint."""
    mask = np.zeros(shape[:2], np.uint8)
    fixed = [_fixed_point(path) for path in paths]
    cv2.polylines(mask, fixed, False, 255, max(1, round(width_px)), cv2.LINE_AA, _FRACTION_BITS)
    return mask * np.float32(min(1, width_px) / 255)


def wander(rng: Rng, start: np.ndarray, angle: float, length_px: float, bend: float) -> np.ndarray:
    """A crooked path, whose direction strays by about `bend` radians at each of its steps."""
    angles = angle + rng.normal(0, bend, 8)
    return np.vstack([start, start + np.cumsum(directions(angles), 0) * length_px / len(angles)])


def directions(angles: np.ndarray | float) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def rotation(angle: float) -> np.ndarray:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, -sine], [sine, cosine]])


def blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """A Gaussian blur, or for a wide one a likeness whose cost does not grow with the width."""
    if sigma_px < 3:
        return cv2.GaussianBlur(image, (0, 0), max(sigma_px, 0.1))
    box = (round(1.2 * sigma_px) * 2 + 1,) * 2
    return cv2.blur(cv2.blur(image, box), box)


def to_uint8(image: np.ndarray) -> np.ndarray:
    return image.clip(0, 255).astype(np.uint8)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.round(points * 2**_FRACTION_BITS).astype(np.int32)
