"""`train`: from labelled photos to a model file."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import torch

from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, output_folder
from cottoneye.core.progress import Progress, silent
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.load import load_dataset
from cottoneye.data.split import Parts, training_parts
from cottoneye.data.trained_on import trained_on, united
from cottoneye.messages import Message
from cottoneye.networks.network import Network
from cottoneye.runtime import appearance
from cottoneye.training.cache import CachedPhoto, PhotoCache
from cottoneye.training.crops import Crops
from cottoneye.training.curves import CURVES_PICTURE, CURVES_TABLE, write_picture
from cottoneye.training.export import FLOAT_FILE, MODEL_FILE, export
from cottoneye.training.hardware import open_hardware
from cottoneye.training.learner import Learner, adopt, under
from cottoneye.training.loop import run_loop
from cottoneye.training.plan import Plan
from cottoneye.training.recipe import Recipe, RecipeSettings
from cottoneye.training.recipes import find_recipe
from cottoneye.training.state import STATE_FILE, State
from cottoneye.training.validation import Validation

log = logging.getLogger(__name__)

_RESULTS = (MODEL_FILE, FLOAT_FILE, STATE_FILE, CURVES_TABLE, CURVES_PICTURE)
_UNSCORED_THRESHOLD = 0.25
_DESCRIBED_PHOTOS = 400
_CALIBRATION_CROPS = 96


@dataclass(frozen=True)
class Trained:
    """A finished run. Under `torchrun`, only the first process has the card."""

    folder: Path
    model: Path
    card: Card | None
    curves: list[dict[str, float]]

    def to_json(self) -> dict[str, Any]:
        assert self.card
        return {"model": self.model, "threshold": self.card.threshold, **self.card.scores, **self.card.training}


def train(
    data: StrPath | Dataset,
    *,
    out: StrPath | None = None,
    recipe: str | Recipe | None = None,
    resume: bool = False,
    start_from: StrPath | None = None,
    sound: str | None = None,
    drawn: bool = False,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **settings: Unpack[RecipeSettings],
) -> Trained:
    """Train a detector and write it to ``out/model.onnx``.

    `settings` are fields of `Recipe`, such as `minutes`, `epochs`, `seed` and `arch`. `resume` continues the run in
    `out`. `start_from` names an earlier run whose weights to fine-tune. `sound` names the undamaged class, and `drawn`
    says that the photos are drawings; both go into the card.
    """
    began = time.monotonic()
    if resume and out is None:
        raise UsageError("resume_needs_out")
    folder = output_folder(out, "train", _RESULTS, overwrite or resume)
    source = folder if resume else start_from
    earlier, tensors = State.load(Path(source)) if source else (None, {})
    if earlier and not resume and earlier.done < 1:
        log.warning(Message("unfinished_run", done=100 * earlier.done))
    chosen = _choose_recipe(recipe, settings, earlier, resume)
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    if sound is not None and sound not in dataset.classes:
        raise InputError("bad_sound_class", classes=", ".join(dataset.classes), sound=sound)

    if sound is None and earlier and earlier.sound in dataset.classes:
        sound = earlier.sound

    with open_hardware(device) as hardware:
        parts = _clean_parts(dataset, earlier, progress)
        state = State(
            recipe=chosen,
            plan=Plan.of(parts.train, chosen),
            classes=dataset.classes,
            trained_on=dataset.root.name,
            labels_hash=hash_labels(dataset.classes, parts.train),
            fingerprints=parts.fingerprints,
            drawn=drawn,
            sound=sound,
        )
        torch.manual_seed(chosen.seed)
        network = Network(chosen.network, len(state.classes))
        if earlier and resume:
            if state.labels_hash != earlier.labels_hash:
                raise InputError("labels_changed", folder)
            state = replace(earlier, sound=sound)
        elif earlier:
            adopt(network, state.classes, under(tensors, "averaged"), earlier.classes)
        network.head.fit(np.concatenate([boxes.sides(s.labels.xyxy) * state.plan.scale_of(s) for s in parts.train]))
        learner = Learner(network, chosen, hardware)
        if resume:
            learner.restore(tensors)
        card, calibration = _fit(state, learner, parts, folder, began, progress if hardware.leads else silent)
    if not hardware.leads:
        return Trained(folder, folder / MODEL_FILE, None, state.curves)
    write_picture(folder, state.curves)
    card = export(learner.averaged, card, parts.val, calibration, folder, progress)
    return Trained(folder, folder / MODEL_FILE, card, state.curves)


def _clean_parts(dataset: Dataset, earlier: State | None, progress: Progress) -> Parts:
    """The photos to learn from and to score on. What an earlier run learned from cannot score this one."""
    parts = training_parts(dataset, progress=progress)
    if not any(len(sample.labels) for sample in parts.train):
        raise InputError("nothing_to_learn", dataset.root)
    if not earlier:
        return parts
    known = trained_on(earlier.fingerprints, parts.val, progress)
    if any(known):
        log.warning(Message("val_trained_on", count=sum(known)))
    val = [sample for sample, learned in zip(parts.val, known, strict=True) if not learned]
    return Parts(parts.train, val, united(parts.fingerprints, earlier.fingerprints))


def _fit(
    state: State, learner: Learner, parts: Parts, folder: Path, began: float, progress: Progress
) -> tuple[Card, np.ndarray]:
    """Run the loop. Returns what export needs of the photos, which then leave memory: a card, and crops for INT8."""
    recipe, plan, hardware = state.recipe, state.plan, learner.hardware
    log.info(
        Message(
            "training_starts",
            name=recipe.network.name,
            photos=f"{len(parts.train):,}",
            budget=f"{recipe.epochs} epochs" if recipe.epochs else f"{recipe.minutes:g} min",
            device=hardware.device.type,
            precision=str(hardware.dtype).removeprefix("torch."),
            scale=plan.scale,
            batch=plan.batch,
            crop_px=plan.crop_px,
        )
    )
    progress("Reading photos", 0, 0)
    cache = PhotoCache(parts.train, plan, recipe)
    card = _unscored_card(state, cache.at(state.step * hardware.processes))
    crops = Crops(cache, plan, recipe, hardware.rank, hardware.processes)
    validation = Validation(parts.val, plan, len(state.classes)) if parts.val and hardware.leads else None
    from_the_start = state.step == 0
    if from_the_start and hardware.leads:  # An overwritten run's model would pass for this one's if it were stopped.
        for name in _RESULTS:
            (folder / name).unlink(missing_ok=True)
    run_loop(state, learner, crops, validation, folder, began, progress)
    if from_the_start and len(cache.seen) < 0.9 * len(parts.train):
        log.warning(Message("photos_unread", count=len(cache.seen)))
    extra_steps = range(state.step, state.step + int(np.clip(_CALIBRATION_CROPS // plan.batch, 2, 12)))
    calibration = np.concatenate([crops.batch(step, 1).images for step in extra_steps])
    return replace(card, training=_summary(state, learner.network, len(parts.train))), calibration


def _choose_recipe(named: str | Recipe | None, settings: RecipeSettings, earlier: State | None, resume: bool) -> Recipe:
    if named is not None:
        base = find_recipe(named)
    elif earlier:
        base = earlier.recipe if resume else Recipe(arch=earlier.recipe.arch, turn=earlier.recipe.turn)
    else:
        base = Recipe()
    recipe = base.changed(**settings).spelled_out()
    if earlier and resume and recipe != earlier.recipe:
        changed = ", ".join(name for name, value in vars(recipe).items() if value != getattr(earlier.recipe, name))
        raise InputError("resume_differs", changed=changed)
    if earlier and recipe.network.name != earlier.recipe.network.name:
        raise InputError("network_differs", name=earlier.recipe.network.name)
    return recipe


def hash_labels(classes: Sequence[str], samples: Sequence[Sample]) -> str:
    digest = hashlib.sha256(ascii(classes).encode())
    for sample in samples:
        digest.update(sample.labels.xyxy.tobytes() + sample.labels.class_id.tobytes())
    return digest.hexdigest()


def _unscored_card(state: State, photos: Sequence[CachedPhoto]) -> Card:
    described = [photo for photo in photos if len(photo.labels)][:_DESCRIBED_PHOTOS]
    looks = None
    if described:
        descriptions = np.concatenate([appearance.describe(photo.image, photo.labels.xyxy) for photo in described])
        looks = appearance.summarise(descriptions, np.concatenate([photo.labels.class_id for photo in described]))
    return Card(
        kind="trained",
        classes=state.classes,
        input_px=state.plan.crop_px,
        trained_on=state.trained_on,
        drawn=state.drawn,
        sound=state.sound,
        threshold=_UNSCORED_THRESHOLD,
        photo_px=state.plan.photo_px,
        object_px=state.plan.object_px,
        scale=state.plan.scale,
        appearance=looks,
        fingerprints=state.fingerprints,
    )


def _summary(state: State, network: Network, photos: int) -> dict[str, Any]:
    return {
        "arch": network.spec.name,
        "box_loss": network.spec.box_loss,
        "parameters": network.parameter_count(),
        "photos": photos,
        "steps": state.step,
        "minutes": round(state.elapsed_s / 60, 2),
        "seed": state.recipe.seed,
    }
