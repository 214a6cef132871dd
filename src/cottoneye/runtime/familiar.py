"""Whether a seed is unusual for the grade that it was given: far from that grade's taught seeds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load, save


@dataclass(frozen=True, eq=False)
class Spread:
    """How a set of seeds varies, for a Mahalanobis distance of low rank."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    """Columns along which the seeds vary much, each as long as the root of the share that is forgiven along it."""

    def distances(self, values: np.ndarray) -> np.ndarray:
        offsets = (values - self.mean) / self.scale
        return (offsets**2).sum(1) - ((offsets @ self.axes) ** 2).sum(1)


@dataclass(frozen=True)
class Familiar:
    """For each view and grade, a spread that is scaled so that a distance over 1 is unusual.

    The views are `features` and `colours`, as features alone miss damage that is only a colour.
    """

    spreads: dict[tuple[str, int], Spread]

    def unusual(self, called: np.ndarray, **views: np.ndarray) -> np.ndarray:
        found = np.zeros(len(called), bool)
        for (view, grade), spread in self.spreads.items():
            found[called == grade] |= spread.distances(views[view][called == grade]) > 1
        return found

    def to_bytes(self) -> bytes:
        return save(
            {
                f"{view}.{grade}.{name}": np.ascontiguousarray(values, np.float32)
                for (view, grade), spread in self.spreads.items()
                for name, values in vars(spread).items()
            }
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = load(content)
        keys = {tuple(name.split(".")[:2]) for name in arrays}
        return cls(
            {
                (view, int(grade)): Spread(*(arrays[f"{view}.{grade}.{name}"] for name in ("mean", "scale", "axes")))
                for view, grade in keys
            }
        )
