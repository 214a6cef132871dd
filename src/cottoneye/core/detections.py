"""The one result type that detectors, labels and trackers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cottoneye.core.errors import InputError
from cottoneye.core.outlines import bounds, in_boxes

if TYPE_CHECKING:
    from cottoneye.media.images import ImageLike


@dataclass(init=False, eq=False)
class Detections:
    """Objects in one image, as parallel arrays. Index it with a mask, a slice or positions to select some.

    `xyxy` holds left, top, right and bottom in pixels of the upright image, whose corner is (0, 0).
    `outlines`, which the seed finder and taught models give, is objects × points × (x, y) in the same pixels.
    """

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]
    class_id: NDArray[np.int64]
    tracker_id: NDArray[np.int64] | None
    outlines: NDArray[np.float32] | None

    def __init__(
        self,
        xyxy: ArrayLike = (),
        confidence: ArrayLike | None = None,
        class_id: ArrayLike | None = None,
        tracker_id: ArrayLike | None = None,
        outlines: ArrayLike | None = None,
    ) -> None:
        boxes = np.asarray(xyxy, np.float32)
        self.xyxy = boxes if boxes.size else boxes.reshape(0, 4)
        if self.xyxy.ndim != 2 or self.xyxy.shape[1] != 4:
            raise InputError("bad_boxes", shape=boxes.shape)
        count = len(self.xyxy)
        self.confidence = np.ones(count, np.float32) if confidence is None else np.asarray(confidence, np.float32)
        self.class_id = np.zeros(count, np.int64) if class_id is None else np.asarray(class_id, np.int64)
        self.tracker_id = None if tracker_id is None else np.asarray(tracker_id, np.int64)
        for name in ("confidence", "class_id", "tracker_id"):
            column = getattr(self, name)
            if column is not None and column.shape != (count,):
                raise InputError("bad_column", name=name, count=count, shape=column.shape)
        self.outlines = None if outlines is None else np.asarray(outlines, np.float32)
        if self.outlines is not None and (self.outlines.ndim != 3 or self.outlines.shape[::2] != (count, 2)):
            raise InputError("bad_outlines", count=count, shape=self.outlines.shape)

    @classmethod
    def outlined(
        cls, outlines: np.ndarray, confidence: ArrayLike | None = None, class_id: ArrayLike | None = None
    ) -> Self:
        """Objects with these outlines, and the boxes round them."""
        return cls(bounds(outlines), confidence, class_id, outlines=outlines)

    @property
    def edges(self) -> np.ndarray:
        """The outlines, or where there are none, the ellipses that the boxes hold."""
        return in_boxes(self.xyxy) if self.outlines is None else self.outlines

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: Any) -> Self:
        if isinstance(index, int | np.integer):
            index = [index]
        ids = None if self.tracker_id is None else self.tracker_id[index]
        outlines = None if self.outlines is None else self.outlines[index]
        return type(self)(self.xyxy[index], self.confidence[index], self.class_id[index], ids, outlines)

    def draw(self, image: "ImageLike", classes: Sequence[str] | None = None) -> np.ndarray:
        """A copy of the image with these objects on it, named by `classes`, such as a detector's, or else numbered."""
        from cottoneye.media.draw import draw_detections
        from cottoneye.media.images import as_image

        names = classes or [str(number) for number in range(self.class_id.max(initial=0) + 1)]
        return draw_detections(as_image(image), self, names)

    def with_boxes(self, xyxy: ArrayLike) -> Self:
        """The same objects at other places, without their outlines."""
        return type(self)(xyxy, self.confidence, self.class_id, self.tracker_id)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the objects of `parts`. Track ids and outlines are kept if every part has them."""
        if not parts:
            return cls()
        ids = [part.tracker_id for part in parts if part.tracker_id is not None]
        outlines = [part.outlines for part in parts if part.outlines is not None]
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.class_id for part in parts]),
            np.concatenate(ids) if len(ids) == len(parts) else None,
            np.concatenate(outlines) if len(outlines) == len(parts) else None,
        )
