"""Average precision by COCO's rules, computed by hotcoco, with no cap on the detections in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from hotcoco import COCO, COCOeval

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample

SCORING_CONFIDENCE = 0.005
"""Detections down to this confidence enter the curves."""


@dataclass(frozen=True, eq=False)
class AveragePrecision:
    """`precision` is by IoU (0.5 to 0.95), recall (0 to 1 in hundredths) and class; NaN for a class with no labels."""

    precision: np.ndarray

    @property
    def ap50(self) -> np.ndarray:
        return self.precision[0].mean(0)

    @property
    def ap50_95(self) -> np.ndarray:
        return self.precision.mean((0, 1))

    @property
    def map50(self) -> float:
        return _mean_of_labelled(self.ap50)

    @property
    def map50_95(self) -> float:
        return _mean_of_labelled(self.ap50_95)


def _mean_of_labelled(per_class: np.ndarray) -> float:
    return 0.0 if np.isnan(per_class).all() else float(np.nanmean(per_class))


def _annotations(photos: Sequence[Detections], crowd: bool = False) -> list[dict[str, object]]:
    return [
        {
            "image_id": photo,
            "category_id": class_id,
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": int(crowd),
            "score": score,
        }
        for photo, found in enumerate(photos)
        for box, class_id, score in zip(
            np.hstack([found.xyxy[:, :2], boxes.sides(found.xyxy)]).tolist(),
            found.class_id.tolist(),
            found.confidence.tolist(),
            strict=True,
        )
    ]


def evaluated(samples: Sequence[Sample], found: Sequence[Detections], classes: int) -> COCOeval:
    """A scorer that has matched `found[i]` with the labels of `samples[i]`."""

    def as_coco(annotations: list[dict[str, object]]) -> COCO:
        return COCO(
            {
                "images": [{"id": i, "width": one.width, "height": one.height} for i, one in enumerate(samples)],
                "categories": [{"id": class_id, "name": str(class_id)} for class_id in range(classes)],
                "annotations": [entry | {"id": number} for number, entry in enumerate(annotations, 1)],
            }
        )

    truth = _annotations([one.labels for one in samples]) + _annotations([one.crowds for one in samples], crowd=True)
    scorer = COCOeval(as_coco(truth), as_coco(_annotations(found)), "bbox")
    scorer.params.maxDets = [max([1, *map(len, found)])]
    scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e12]], ["all"]
    scorer.evaluate()
    return scorer


def average_precision(samples: Sequence[Sample], found: Sequence[Detections], classes: int) -> AveragePrecision:
    scorer = evaluated(samples, found, classes)
    scorer.accumulate()
    assert scorer.eval is not None
    precision = np.asarray(scorer.eval["precision"])[..., 0, 0]
    return AveragePrecision(np.where(precision < 0, np.nan, precision))
