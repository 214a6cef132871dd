"""What a run stores so that it can go on: one safetensors file, with JSON in its header."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from cottoneye.core.errors import InputError
from cottoneye.core.files import write_bytes
from cottoneye.core.stored import damaged, read_versioned
from cottoneye.networks.parts import from_json, to_json
from cottoneye.training.plan import Plan
from cottoneye.training.recipe import Recipe

FORMAT_VERSION = 1
STATE_FILE = "state.safetensors"
_KEY = "cottoneye"


@dataclass(kw_only=True)
class State:
    recipe: Recipe
    """With its network spelled out, so that a run outlives changes to the named networks."""
    plan: Plan
    classes: list[str]
    trained_on: str
    labels_hash: str
    fingerprints: str
    drawn: bool
    sound: str | None
    step: int = 0
    done: float = 0.0
    """The share of the budget that is spent."""
    elapsed_s: float = 0.0
    curves: list[dict[str, float]] = field(default_factory=list)

    def save(self, folder: Path, tensors: dict[str, Tensor]) -> None:
        fields = asdict(self) | {"format_version": FORMAT_VERSION, "recipe": to_json(self.recipe)}
        write_bytes(folder / STATE_FILE, save(tensors, {_KEY: json.dumps(fields)}))

    @classmethod
    def load(cls, run: Path) -> tuple[Self, dict[str, Tensor]]:
        """Open a run by its folder, or by any file in it."""
        path = (run.parent if run.is_file() else run) / STATE_FILE
        if not path.is_file():
            raise InputError("no_state", path.parent, state_file=STATE_FILE)
        try:
            with safe_open(path, "pt") as file:
                fields = json.loads(file.metadata()[_KEY])
                # Copied out of the mapped file, which Windows could not otherwise replace.
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            # Specs name their own classes, which may be the user's, so they are built apart from the rest.
            state = read_versioned(fields | {"recipe": {}}, cls, FORMAT_VERSION, "training_state", path)
            return replace(state, recipe=from_json(fields["recipe"])), tensors
        except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise damaged("training_state", path, error) from error
