"""Learning grades from crops: a linear classifier on each backbone's frozen features, and their held-out calls."""

from dataclasses import dataclass

import numpy as np
import onnx
from scipy import optimize, special

from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress
from cottoneye.runtime.crops import colours
from cottoneye.runtime.grader import FAMILIAR, ROTATIONS, SECOND_LOOK, refined
from cottoneye.teaching.dinov2 import Dinov2
from cottoneye.teaching.efficientnet import EfficientNet
from cottoneye.teaching.examples import Examples
from cottoneye.teaching.familiarity import learn_familiar
from cottoneye.teaching.features import Extractor, Seeds, model_file
from cottoneye.teaching.folds import FOLDS, NOT_HELD_OUT
from cottoneye.teaching.graph import Head
from cottoneye.teaching.litter import litter_head
from cottoneye.teaching.ridge import ridge

_USUAL_TEMPERATURE = 1 / 7  # For when nothing is held out to fit it on.
_MAX_LITTER_SHARE = 0.6
# Most seeds of a lot are sound, so false alarms would soon outnumber the damage. Another grade must be this many times
# as likely before it is called there.
SOUND_ODDS = 4.5
# The share of sound seeds that may count against a pass. What the false alarms leave of it goes to unusual seeds, which
# are the only sign of damage that was never taught. Much more, and no clean lot of 400 would pass a limit of 10%.
_SUSPECTED, _LEAST_UNUSUAL = 0.025, 0.004
_UNUSUAL_DAMAGED = 0.05  # Husks and stones are called damaged, and only being unusual keeps them from failing a lot.


@dataclass(frozen=True)
class Learned:
    graph: onnx.ModelProto
    parts: dict[str, bytes]
    """What else the model's file must hold."""
    held_out_logits: np.ndarray
    """For each seed that has a fold, what a classifier that never saw its photo makes of it in a lot."""
    set_aside: np.ndarray
    """Marks the crops that look like the litter, and were not learned as seeds."""


def learn(
    dinov2: Dinov2 | None,
    examples: Examples,
    folds: np.ndarray,
    sound: int | None,
    progress: Progress,
) -> Learned:
    """Fit a grader to the `examples`, whose grades run from 0 with none left out."""
    crops, grades, seeds = examples.crops, examples.grade, Seeds(examples.crops, examples.outlines)
    first = Extractor(EfficientNet(), crops)
    features = first.views(seeds, ROTATIONS, int(np.clip(3000 // len(crops), 2, 6)), progress)
    more_heads, set_aside = {}, np.zeros(len(crops), bool)
    if len(examples.litter):
        more_heads["litter"], set_aside = litter_head(first, crops, features, examples.litter, progress)
        if (np.bincount(grades, set_aside) > _MAX_LITTER_SHARE * np.bincount(grades)).any():
            raise InputError("seeds_like_litter")
    head, scores = _fitted(features, grades, folds, ~set_aside, EfficientNet.PENALTY, progress)
    second, second_scores = dinov2 and Extractor(dinov2, crops), None
    if second:
        views = second.views(seeds, 1, 1, progress)
        second_head, second_scores = _fitted(views, grades, folds, ~set_aside, Dinov2.PENALTY, progress)

    scored = (folds != NOT_HELD_OUT) & ~set_aside
    temperature, benefit = _USUAL_TEMPERATURE, np.zeros(grades.max() + 1)
    flagged = np.full(len(benefit), _UNUSUAL_DAMAGED if sound is not None else _SUSPECTED / 2)

    if scored.any():
        temperature = _temperature(scores[scored, :ROTATIONS].mean(1), grades[scored])
    if sound is not None:
        benefit[sound] = np.log(SOUND_ODDS)
    logits = refined(
        scores[:, 0] / temperature,
        lambda chosen: scores[chosen, 1:ROTATIONS].mean(1) / temperature,
        None if second_scores is None else lambda chosen: second_scores[chosen, 0] / temperature,
        benefit,
    )
    if sound is not None and (own := scored & (grades == sound)).any():
        flagged[sound] = max(_SUSPECTED - np.mean(logits[own].argmax(1) != sound), _LEAST_UNUSUAL)

    def calibrated(head: Head) -> Head:
        return head[0] / temperature, head[1] / temperature

    familiar = learn_familiar(
        grades[scored], folds[scored], flagged, features=features[scored], colours=colours(crops[scored])[:, None]
    )
    parts = {FAMILIAR: familiar.to_bytes()}
    if second:
        parts[SECOND_LOOK] = model_file(second.model({"logits": calibrated(second_head)}))
    graph = first.model({"logits": calibrated(head)} | more_heads)
    return Learned(graph, parts, logits[folds != NOT_HELD_OUT], set_aside)


def _fitted(
    features: np.ndarray, grades: np.ndarray, folds: np.ndarray, usable: np.ndarray, penalty: float, progress: Progress
) -> tuple[Head, np.ndarray]:
    """A classifier, and the scores that each view gets from one that never saw its fold."""
    scores = np.zeros((*features.shape[:2], grades.max() + 1), np.float32)
    for fold in np.unique(folds[folds != NOT_HELD_OUT]):
        progress("Checking", fold, FOLDS)
        weight, bias = ridge(features, grades, (folds != fold) & usable, penalty)
        scores[folds == fold] = features[folds == fold] @ weight + bias
    return ridge(features, grades, usable, penalty), scores


def _temperature(scores: np.ndarray, grades: np.ndarray) -> float:
    """The divisor that makes held-out confidences honest. Soft targets keep it above 0 if every call is right."""
    counts = np.bincount(grades)
    targets = (np.eye(len(counts))[grades] * len(grades) + 1) / (len(grades) + len(counts)) / counts[grades, None]

    def loss(factor: float) -> float:
        return -float((special.log_softmax(scores * factor, axis=1) * targets).sum())

    return 1 / float(optimize.minimize_scalar(loss, bounds=(1, 20), method="bounded").x)
