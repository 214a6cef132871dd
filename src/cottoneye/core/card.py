"""The model card: what a model file says of itself, as JSON in its ONNX metadata."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Self, TypedDict

from cottoneye.core.errors import InputError
from cottoneye.core.stored import damaged, read_versioned
from cottoneye.messages import Message

if TYPE_CHECKING:
    from onnx import ModelProto

FORMAT_VERSION = 2
METADATA_KEY = "cottoneye"

# Confidences at which the held-out confusion is cut into bands, so that doubtful and sure calls have their own rates.
BAND_EDGES = (0.6, 0.8)


class Appearance(TypedDict):
    """What the training objects looked like, as `runtime.appearance` describes them."""

    examples: list[list[float]]
    class_id: list[int]
    tray_spread: NotRequired[list[float]]


@dataclass(frozen=True, kw_only=True)
class Card:
    """Sizes are in pixels of the training photos, and an object's size is the root of its box's area."""

    kind: Literal["trained", "taught", "finder"]
    classes: list[str]
    input_px: int
    """Side of the crops that the network learned from. A trained network runs on any multiple of 32."""
    trained_on: str
    drawn: bool = False
    """True if the model has seen only drawings."""
    sound: str | None = None
    """The class that counts as undamaged."""
    sound_odds: float = 1.0
    """In a lot, another grade must be this many times as likely as the sound one to be called. So in the confusion."""
    threshold: float = 0.0
    photo_px: list[float] = field(default_factory=list)
    """5th, 50th and 95th percentile of the root of the training photos' area."""
    object_px: list[float] = field(default_factory=list)
    """5th, 50th and 95th percentile of the training objects' size."""
    scale: float = 1.0
    """What the training photos were resized by before the network saw them."""
    band_edges: list[float] = field(default_factory=lambda: list(BAND_EDGES))
    confusion: list[list[list[int]]] | None = None
    """Held-out counts by confidence band, true class and given class, or None if there is no honest score.

    The last row counts boxes on nothing. The last column counts missed objects, all in band 0.
    """
    single_photo_grades: list[str] = field(default_factory=list)
    """Those that were taught from one photo, so that there is no honest score."""
    design_effect: float = 1.0
    """What the confusion's counts are divided by, if its mistakes gather in some photos."""
    appearance: Appearance | None = None
    scores: dict[str, float] = field(default_factory=dict)
    """Held-out scores of this very file, from 0 to 1."""
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made: network, recipe, budget, precision."""
    fingerprints: str = ""
    """Packed fingerprints of the training photos, so that none of them is scored as if it were new."""
    finder_sha256: str | None = None
    """Of the finder that a taught model holds, and that its confusion was counted with. Format 1 held none."""
    region: list[float] | None = None
    """The part of a photo in which a taught model seeks seeds: left, top, right and bottom, as shares."""
    knows_litter: bool = False
    """Whether a taught model has learned things that are not seeds, and has a second output for them."""

    def model_file(self, graph: "ModelProto", parts: Mapping[str, bytes] | None = None) -> bytes:
        """The content of a model file that holds `graph`, this card and any other `parts`, by name."""
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, allow_nan=False)
        del graph.metadata_props[:]
        graph.metadata_props.add(key=METADATA_KEY, value=text)
        for name, content in (parts or {}).items():
            graph.metadata_props.add(key=name, value=base64.b64encode(content))
        return graph.SerializeToString()

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], path: Path) -> Self:
        if METADATA_KEY not in metadata:
            raise InputError("no_card", path)
        try:
            fields = json.loads(metadata[METADATA_KEY])
        except ValueError as error:
            raise damaged("model_card", path, error) from error
        card = read_versioned(fields, cls, FORMAT_VERSION, "model_card", path)
        if card.classes and not confusion_fits(card.confusion, card.band_edges, card.classes):
            raise damaged("model_card", path, Message("confusion_misfit"))
        if card.classes and card.kind != "finder" and not len(card.photo_px) == len(card.object_px) == 3:
            raise damaged("model_card", path, "photo_px, object_px")
        if fields["format_version"] == 1:  # It kept these among the notes on its training.
            moved = {
                key: card.training[key] for key in ("single_photo_grades", "design_effect") if key in card.training
            }
            return read_versioned(fields | moved, cls, FORMAT_VERSION, "model_card", path)
        return card


def confusion_fits(bands: list[list[list[int]]] | None, band_edges: list[float], classes: list[str]) -> bool:
    if bands is None:
        return True
    sizes = {*map(len, bands), *(len(row) for band in bands for row in band)}
    return len(bands) == len(band_edges) + 1 and sizes == {len(classes) + 1}
