"""A batch as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from cottoneye.core.detections import Detections


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """Every labelled object of a batch, with the index of the image that it is in."""

    image: Tensor
    xyxy: Tensor
    class_id: Tensor

    @classmethod
    def of(cls, labels: Sequence[Detections], device: torch.device) -> Self:
        joined = Detections.join(labels)
        image = np.repeat(np.arange(len(labels)), [len(one) for one in labels])
        return cls(*(torch.from_numpy(array).to(device) for array in (image, joined.xyxy, joined.class_id)))


def as_input(images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """From uint8 N × H × W × 3 to what a network takes. The memory stays channels-last, which convolves fastest."""
    return images.permute(0, 3, 1, 2).to(dtype) * (1 / 255)
