"""The settings of a training run. Whatever is None is chosen from the data or by the network's spec."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from cottoneye.core.errors import InputError, UsageError
from cottoneye.networks.network import NetworkSpec
from cottoneye.networks.parts import Spec
from cottoneye.networks.specs import find_spec
from cottoneye.training.box_losses import BOX_LOSSES
from cottoneye.training.optimisers import OPTIMISERS

DEFAULT_MINUTES = 5.0
_SHARES = ("mosaic", "paste", "near_objects", "turn", "zoom", "brightness", "colour", "noise", "salt_and_pepper")


@dataclass(frozen=True)
class Recipe(Spec):
    arch: str | NetworkSpec = "plain"
    box_loss: str | None = None
    minutes: float | None = None
    epochs: int | None = None
    seed: int = 0
    optimiser: str = "muon"
    learning_rate: float | None = None
    batch: int | None = None
    image_px: int | None = None
    """Resize the photos so that their longer side has this length."""
    crop_px: int | None = None
    """Side of the pictures that the network learns from."""
    mosaic: float = 0.9
    """Share of those pictures that are pieced together from several photos."""
    paste: float = 0.75
    """Share of them that get more objects pasted in. It applies where objects lie apart on a plain ground."""
    near_objects: float = 0.75
    """Share of the windows that are cut round an object. The others show what the background holds."""
    turn: float | None = None
    """Share of the windows that may be turned by quarters. The others are at most mirrored left to right."""
    zoom: float = 0.3
    brightness: float = 0.3
    colour: float = 0.15
    noise: float = 0.0
    """Largest standard deviation of Gaussian noise, as a share of full brightness."""
    salt_and_pepper: float = 0.0
    """Largest share of pixels turned black or white."""

    def __post_init__(self) -> None:
        for name, choices in (("box_loss", BOX_LOSSES), ("optimiser", OPTIMISERS)):
            if getattr(self, name) not in (None, *choices):
                raise InputError("not_a_choice", option=name, choices=", ".join(choices), value=getattr(self, name))
        for name in ("minutes", "epochs", "learning_rate", "batch", "image_px", "crop_px"):
            if getattr(self, name) is not None and not 0 < getattr(self, name) < math.inf:
                raise InputError("not_above_zero", option=name, value=getattr(self, name))
        for name in _SHARES:
            if getattr(self, name) is not None and not 0 <= getattr(self, name) <= 1:
                raise InputError("not_a_share", option=name, value=getattr(self, name))
        if self.seed < 0:
            raise InputError("bad_seed", seed=self.seed)
        if self.minutes and self.epochs:
            raise UsageError("one_of_two_options", first="minutes", second="epochs")

    @property
    def network(self) -> NetworkSpec:
        spec = find_spec(self.arch)
        return replace(spec, box_loss=self.box_loss or spec.box_loss)

    def spelled_out(self) -> "Recipe":
        """This recipe as a run stores it: with a budget, and with the network's spec in place of its name."""
        minutes = None if self.epochs else self.minutes or DEFAULT_MINUTES
        return replace(self, arch=self.network, box_loss=None, minutes=minutes)

    def changed(self, **settings: Any) -> "Recipe":
        """This recipe with the settings that are not None. A budget of either kind replaces the recipe's own."""
        given = {name: value for name, value in settings.items() if value is not None}
        budget: dict[str, Any] = {"minutes": None, "epochs": None} if given.keys() & {"minutes", "epochs"} else {}
        return replace(self, **budget | given)


class RecipeSettings(TypedDict, total=False):
    """The fields of `Recipe` as keywords. None leaves a field as it is."""

    arch: str | NetworkSpec | None
    box_loss: str | None
    minutes: float | None
    epochs: int | None
    seed: int | None
    optimiser: str | None
    learning_rate: float | None
    batch: int | None
    image_px: int | None
    crop_px: int | None
    mosaic: float | None
    paste: float | None
    near_objects: float | None
    turn: float | None
    zoom: float | None
    brightness: float | None
    colour: float | None
    noise: float | None
    salt_and_pepper: float | None
