"""Boxes and their labels on images."""

from collections.abc import Sequence

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.media.text import Colour, draw_label, drawable_names

# Bright hues that stand out on leaves, soil and paper alike.
_PALETTE = (
    (0, 200, 255),
    (255, 176, 0),
    (255, 56, 96),
    (150, 100, 255),
    (0, 220, 130),
    (255, 110, 220),
    (40, 100, 255),
    (240, 240, 60),
    (255, 110, 40),
    (0, 150, 150),
)
_MAX_LABELLED = 60  # More labels would hide the objects.


def colour(class_id: int) -> Colour:
    return _PALETTE[class_id % len(_PALETTE)]


def draw_box(image: np.ndarray, box: np.ndarray, ink: Colour, line_px: int) -> None:
    left, top, right, bottom = np.rint(box).astype(int).tolist()
    cv2.rectangle(image, (left, top), (right, bottom), ink, line_px)


def draw_detections(
    image: np.ndarray, found: Detections, classes: Sequence[str], labels: Sequence[str] | None = None
) -> np.ndarray:
    """A copy of `image` with a box round each object, in its class's colour.

    By default each box shows its class and confidence, or its track id. Where objects are small or many, the class
    names move to a legend.
    """
    drawn = image.copy()
    if not len(found):
        return drawn
    extent_px, object_px = max(image.shape[:2]), float(np.median(boxes.sizes(found.xyxy)))
    line_px = max(round(min(extent_px / 500, object_px / 20)), 1)
    legend_px = max(extent_px // 45, 14)
    text_px = int(min(max(object_px / 3, 12), legend_px))
    classes, class_ids = drawable_names(classes), found.class_id.tolist()
    roomy = object_px >= 3 * legend_px and len(found) <= _MAX_LABELLED
    if labels is None:
        if found.tracker_id is not None:
            labels = [f"#{number}" for number in found.tracker_id.tolist()]
        else:
            labels = [f"{value:.2f}" if len(found) <= _MAX_LABELLED else "" for value in found.confidence.tolist()]
        if roomy:
            labels = [f"{classes[class_id]} {label}" for class_id, label in zip(class_ids, labels, strict=True)]

    for box, class_id, label in list(zip(found.xyxy, class_ids, labels, strict=True))[::-1]:
        if label:
            draw_label(drawn, label, (box[0] - line_px // 2, box[1] - text_px), colour(class_id), text_px)
    for box, class_id in zip(found.xyxy, class_ids, strict=True):
        draw_box(drawn, box, colour(class_id), line_px)
    if not roomy:
        for row, class_id in enumerate(sorted(set(class_ids))):
            entry = f"{classes[class_id]}: {class_ids.count(class_id)}"
            draw_label(drawn, entry, (0, row * legend_px), colour(class_id), legend_px)
    return drawn
