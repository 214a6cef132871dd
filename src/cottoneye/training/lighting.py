"""Random changes of light, colour and sensor noise."""

import cv2
import numpy as np

from cottoneye.training.recipe import Recipe

_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))  # ITU-R BT.601 luma


def relight(image: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> np.ndarray:
    gain = (1 + recipe.brightness) ** rng.uniform(-1, 1)
    saturation, contrast = (1 + recipe.colour) ** rng.uniform(-1, 1, 2)
    cast = (1 + recipe.colour / 4) ** rng.uniform(-1, 1, (3, 1))  # Mild, because colour often is the grade.
    mixing = gain * contrast * cast * (saturation * np.eye(3) + (1 - saturation) * _GREY)
    image = cv2.transform(image, np.hstack([mixing, np.full((3, 1), 100 * gain * (1 - contrast))]))
    if recipe.noise and rng.random() < 0.5:
        noise = rng.standard_normal(image.shape, np.float32) * np.float32(255 * rng.uniform(0, recipe.noise))
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    if recipe.salt_and_pepper and rng.random() < 0.5:
        pixels = image.reshape(-1, 3)
        count = round(len(pixels) * rng.uniform(0, recipe.salt_and_pepper))
        pixels[rng.integers(0, len(pixels), count)] = 255 * rng.integers(0, 2, (count, 1))
    return image
