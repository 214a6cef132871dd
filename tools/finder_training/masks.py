"""Model-labelled outlines for the real sets, which come with boxes or with one seed a photo."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cottoneye import load_dataset, read_image
from cottoneye.core import boxes
from cottoneye.core.files import write_json
from cottoneye.media.images import list_images, resize

SEGMENTER = "facebook/sam2.1-hiera-tiny"
CROPS = ("soybeans", "roast", "beans", "sorghum")
CACHE = Path(__file__).parents[2] / "build" / "finder"

_SHEET_PX, _TILE_PX, _BOX_PX = 1024, 128, 100
_PER_SIDE = _SHEET_PX // _TILE_PX
_BLACK_LEVEL = 28

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    path: Path
    outlines: list[np.ndarray]
    grades: list[str]
    sure: list[bool]
    """Whether each outline is good enough to cut the seed out by."""


def labelled(data: Path, crop: str, part: str) -> list[Labelled]:
    """The photos of one part of a set. Their outlines are made once, and kept under build/."""
    cache = CACHE / f"{crop}-{part}.json"
    if not cache.exists():
        log.info("Outlining %s/%s", crop, part)
        write_json(cache, _label((data / crop).resolve(), part))
    return [
        Labelled(
            data / crop / name, [np.float32(one[0]) for one in found], *([one[i] for one in found] for i in (1, 2))
        )
        for name, found in json.loads(cache.read_text("utf-8")).items()
    ]


def _label(folder: Path, part: str) -> dict[str, list]:
    if (folder / "data.yaml").exists():
        dataset = load_dataset(folder)
        photos = [
            (sample.path, sample.labels.xyxy, [dataset.classes[one] for one in sample.labels.class_id])
            for sample in dataset.part(part)
        ]
    else:
        photos = [(path, [None], [path.parent.name]) for path in list_images(folder / part)]
    if folder.name == "soybeans":
        found = (_on_black(read_image(path)) for path, _, _ in photos)
    else:
        found = _segment(
            [_tile(image, box) for path, xyxy, _ in photos for image in [read_image(path)] for box in xyxy]
        )
    return {
        path.relative_to(folder).as_posix(): [
            [outline.astype(float).round(1).tolist(), grade, bool(sure)]
            for grade, (outline, sure) in zip(grades, found, strict=False)
        ]
        for path, _, grades in photos
    }


def _on_black(image: np.ndarray) -> tuple[np.ndarray, bool]:
    """The hull of what is bright, less the slivers of neighbours. A hull keeps the black spots on a seed's edge."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (31, 31))
    mask = cv2.morphologyEx((image.max(2) > _BLACK_LEVEL).astype(np.uint8), cv2.MORPH_OPEN, disc)
    contour = _largest(mask)
    hull = cv2.convexHull(contour)
    return hull.reshape(-1, 2) + 0.5, cv2.contourArea(contour) > 0.96 * cv2.contourArea(hull)


def _tile(image: np.ndarray, box: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
    """A square round the box, or round the whole photo; the box within it; and the scale and shift that made it."""
    box = np.array([0, 0, *image.shape[1::-1]], float) if box is None else box
    scale = _BOX_PX / boxes.sides(box).max()
    shift = _TILE_PX / 2 - scale * boxes.centres(box)
    ground = np.median(image[:: len(image) - 1, :: image.shape[1] - 1].reshape(-1, 3), 0).tolist()
    warp = np.column_stack([np.eye(2) * scale, shift + (scale - 1) / 2])
    tile = cv2.warpAffine(image, warp, (_TILE_PX, _TILE_PX), flags=cv2.INTER_CUBIC, borderValue=ground)
    return tile, box * scale + np.tile(shift, 2), scale, shift


def _segment(tiles: list[tuple[np.ndarray, np.ndarray, float, np.ndarray]]):
    """Many tiles share one sheet, as the segmenter takes as long over a small picture as over a large one."""
    import torch
    from transformers import Sam2Model

    model = Sam2Model.from_pretrained(SEGMENTER, token=False).eval()
    corners = np.indices((_PER_SIDE, _PER_SIDE)).reshape(2, -1).T * _TILE_PX
    for start in range(0, len(tiles), len(corners)):
        placed = list(zip(tiles[start : start + len(corners)], corners, strict=False))
        sheet = np.zeros((_SHEET_PX, _SHEET_PX, 3), np.float32)
        for (tile, *_), (x, y) in placed:
            sheet[y : y + _TILE_PX, x : x + _TILE_PX] = (tile / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        prompts = torch.tensor(np.float32([[box + np.tile(corner, 2) for (_, box, *_), corner in placed]]))
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            features = model.get_image_embeddings(torch.from_numpy(sheet).permute(2, 0, 1)[None])
            answers = [
                model(image_embeddings=features, input_boxes=few, multimask_output=False) for few in prompts.split(4, 1)
            ]
        logits = torch.cat([answer.pred_masks[0, :, 0] for answer in answers]).float().numpy()
        step = _SHEET_PX // logits.shape[1]
        for ((_, box, scale, shift), (x, y)), own in zip(placed, logits, strict=True):
            mask = resize(own[y // step : (y + _TILE_PX) // step, x // step : (x + _TILE_PX) // step], 2 * step) > 0
            contour = _largest(mask.astype(np.uint8))
            outline = (cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2) + 0.5) / 2
            fit = boxes.ious(np.float32([[*outline.min(0), *outline.max(0)]]), box[None]).item()
            solid = cv2.contourArea(contour) > 0.88 * cv2.contourArea(cv2.convexHull(contour))
            yield (outline - shift) / scale, solid and fit > 0.6


def _largest(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea, default=np.zeros((1, 1, 2), np.int32))
