"""Specs: frozen descriptions of a network's parts, which build modules and survive a trip through JSON."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from cottoneye.core.errors import InputError

STRIDES = (8, 16, 32)


@dataclass(frozen=True)
class Spec:
    """Fields hold numbers, strings, tuples and other specs. Class and field names are stored in training states."""

    kinds: ClassVar[dict[str, type["Spec"]]] = {}

    def __init_subclass__(cls) -> None:
        Spec.kinds[cls.__name__] = cls


def to_json(value: Any) -> Any:
    if isinstance(value, Spec):
        return {"kind": type(value).__name__} | {f.name: to_json(getattr(value, f.name)) for f in fields(value)}
    return [to_json(item) for item in value] if isinstance(value, tuple | list) else value


def from_json(value: Any) -> Any:
    if isinstance(value, dict):
        if value["kind"] not in Spec.kinds:
            raise InputError("custom_part", value=value["kind"])
        return Spec.kinds[value["kind"]](**{key: from_json(item) for key, item in value.items() if key != "kind"})
    return tuple(map(from_json, value)) if isinstance(value, list) else value


class Pyramid(nn.Module):
    """A module that returns one feature map for each of `STRIDES`."""

    widths: Sequence[int]


class Head(nn.Module, ABC):
    """Turns feature maps into one raw map a level, which the training objective reads."""

    anchors = 1
    outputs: nn.ModuleList
    """The last convolution of each level: the only layers whose shape depends on the classes."""

    def fit(self, sides_px: np.ndarray) -> None:
        """Adapt, before training, to the widths and heights of the boxes as the network will see them."""

    @abstractmethod
    def cells(self, raw: Tensor, level: int) -> Tensor:
        """One raw map in the form that model files give, which `runtime.decoding` describes."""


class BackboneSpec(Spec, ABC):
    @abstractmethod
    def build(self) -> Pyramid: ...


class NeckSpec(Spec, ABC):
    @abstractmethod
    def build(self, widths: Sequence[int]) -> Pyramid: ...


class HeadSpec(Spec, ABC):
    @abstractmethod
    def build(self, widths: Sequence[int], classes: int) -> Head: ...
