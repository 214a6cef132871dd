"""Learning grades from crops: frozen features of several views, a linear classifier, and its held-out calls."""

from dataclasses import dataclass

import cv2
import numpy as np
import onnx
from scipy import linalg, optimize, special

from cottoneye.core import outlines
from cottoneye.core.card import Card
from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress
from cottoneye.runtime import grader
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.grader import CROP_PX, PADDING_LEVEL, TURNS
from cottoneye.seeds.backbone import Layers
from cottoneye.seeds.graph import Head, feature_graph, grader_graph, range_graph

FOLDS = 5
NOT_HELD_OUT = -1

# Ridge penalty for each standardised feature. Accuracy is flat from a third of this to three times it.
_PENALTY = 1.5e-4
# What differs between views of one seed is no sign of its grade, so it is penalised this many times over.
_VIEW_PENALTY = 3
# Turns scores into logits if nothing is held out to fit it on.
_USUAL_SHARPNESS = 7.0
_CALIBRATION_CROPS = 96
_CHUNK = 64
# Seeds score about -1 and litter 1. The line lies on the litter's side, as a seed set aside is the worse mistake.
_LITTER_MARGIN = 0.3
_MAX_LITTER_SHARE = 0.6
_CHIPS = 100


@dataclass(frozen=True)
class Learned:
    graph: onnx.ModelProto
    held_out_logits: np.ndarray
    """For each seed that has a fold, what a classifier that never saw its photo makes of it."""
    set_aside: np.ndarray
    """Marks the crops that look like the litter, and were not learned as seeds."""


def learn(
    layers: Layers, crops: np.ndarray, grades: np.ndarray, folds: np.ndarray, litter: np.ndarray, progress: Progress
) -> Learned:
    """Fit a grader to `crops`, whose true `grades` run from 0 with none left out. `litter` are crops of no seed."""
    sample = crops[np.random.default_rng(0).permutation(len(crops))[:_CALIBRATION_CROPS]]
    graph = range_graph(layers)
    ends = _engine(graph).run(sample)
    names = (output.name.removesuffix(".range") for output in graph.graph.output)
    ranges = {name: (float(low), float(high)) for name, (low, high) in zip(names, ends, strict=True)}
    engine = _engine(feature_graph(layers, ranges))
    features = _features(engine, crops, TURNS + int(np.clip(4000 // len(crops), 2, 6)), progress)
    heads, set_aside = {}, np.zeros(len(crops), bool)
    if len(litter):
        heads["litter"], set_aside = _litter_head(engine, crops, features, litter, progress)
        if (np.bincount(grades, set_aside) > _MAX_LITTER_SHARE * np.bincount(grades)).any():
            raise InputError(
                "most seeds of one grade look like the things that were marked as no seed, or that lie on the empty "
                "tray. Check that those hold no seeds, and that the teaching photos hold more seeds than litter"
            )

    scores = np.zeros((len(crops), TURNS, grades.max() + 1), np.float32)
    held_out = folds != NOT_HELD_OUT
    for fold in np.unique(folds[held_out]):
        progress("Checking", fold, FOLDS)
        weight, bias = _ridge(features, grades, np.flatnonzero((folds != fold) & ~set_aside))
        scores[folds == fold] = features[folds == fold, :TURNS] @ weight + bias
    scored = held_out & ~set_aside
    sharpness = _sharpness(scores[scored].mean(1), grades[scored]) if held_out.any() else _USUAL_SHARPNESS
    logits = scores[held_out] * sharpness
    logits = np.where(grader.needs_second_look(logits[:, 0])[:, None], logits.mean(1), logits[:, 0])
    weight, bias = _ridge(features, grades, np.flatnonzero(~set_aside))
    return Learned(
        grader_graph(layers, ranges, {"logits": (weight * sharpness, bias * sharpness)} | heads), logits, set_aside
    )


def folds_by_photo(photo_grades: np.ndarray) -> np.ndarray:
    """Deal each grade's photos out in turn, so that every fold learns from every grade."""
    folds = np.zeros(len(photo_grades), int)
    folds[np.argsort(photo_grades, kind="stable")] = np.arange(len(photo_grades)) % FOLDS
    return folds


def design_effect(wrong: np.ndarray, photo: np.ndarray, photo_grades: np.ndarray) -> float:
    """How many held-out seeds are worth one, where mistakes gather in some photos: Pearson's dispersion."""
    seeds, mistakes = (
        np.bincount(photo, minlength=len(photo_grades)).clip(1),
        np.bincount(photo, wrong, len(photo_grades)),
    )
    rate = (np.bincount(photo_grades, mistakes) / np.bincount(photo_grades, seeds))[photo_grades]
    varies = (rate > 0) & (rate < 1)
    spread = ((mistakes - seeds * rate)[varies] ** 2 / (seeds * rate * (1 - rate))[varies]).sum()
    return round(max(1.0, float(spread / max(varies.sum() - len(np.unique(photo_grades[varies])), 1))), 2)


def _engine(graph: onnx.ModelProto) -> Engine:
    return Engine(
        "backbone", content=Card(kind="taught", classes=[], input_px=CROP_PX, trained_on="").model_file(graph)
    )


def _features(engine: Engine, crops: np.ndarray, count: int, progress: Progress) -> np.ndarray:
    """Seeds × `count` views × features. The first views are the quarter turns that grading uses, the rest varied."""
    rng = np.random.default_rng(0)
    chunks = []
    for start in range(0, len(crops), _CHUNK):
        progress("Learning", start, len(crops))
        chunk = crops[start : start + _CHUNK]
        views = [np.rot90(chunk, turn, (1, 2)) for turn in range(TURNS)]
        views += [np.stack([_varied(rng, crop) for crop in chunk]) for _ in range(count - TURNS)]
        chunks.append(np.stack([grader.run_in_batches(engine, view) for view in views], 1).astype(np.float16))
    return np.concatenate(chunks)


def _varied(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """The seed mirrored, and as another photo might show it: outlined, lit and focused differently."""
    crop = np.ascontiguousarray(np.rot90(crop[::-1], int(rng.integers(4))))
    gain = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.012, 3))
    lit = cv2.copyTo(crop, cv2.inRange(crop, *[np.full(3, PADDING_LEVEL)] * 2), cv2.multiply(crop, np.append(gain, 0)))
    coarse_px = min(CROP_PX, round(CROP_PX * rng.uniform(0.5, 1.5)))
    coarse = cv2.resize(lit, (coarse_px, coarse_px), interpolation=cv2.INTER_AREA)
    start, end = rng.uniform(-3, 3, 2), CROP_PX + rng.uniform(-3, 3, 2)
    transform = np.column_stack([np.diag((end - start) / coarse_px), start])
    return cv2.warpAffine(coarse, transform, (CROP_PX, CROP_PX), borderMode=cv2.BORDER_REPLICATE)


def _litter_head(
    engine: Engine, crops: np.ndarray, features: np.ndarray, litter: np.ndarray, progress: Progress
) -> tuple[Head, np.ndarray]:
    """A score that is above 0 for what looks like `litter`, and which of the `crops` do when they are held out.

    Chips of the seeds stand with the seeds, or real pieces would be more like litter than like anything else.
    """
    rng, views = np.random.default_rng(0), features.shape[1]
    chips = np.concatenate([_chip(rng, crop) for crop in rng.choice(crops, _CHIPS)])
    known = np.concatenate([features, _features(engine, np.concatenate([chips, litter]), views, progress)])
    is_litter = (np.arange(len(known)) >= len(known) - len(litter)).astype(int)

    def fit(chosen: np.ndarray) -> Head:
        weight, bias = _ridge(known, is_litter, np.flatnonzero(chosen))
        return np.diff(weight), np.diff(bias) - _LITTER_MARGIN

    # The teaching trays lie on the same carpet, so some of what was sorted is litter too.
    halves, found = rng.integers(2, size=len(known)), np.zeros(len(known), bool)
    for half in (0, 1):
        own = (halves == half) & (is_litter == 0)
        weight, bias = fit(~own)
        found[own] = (known[own, 0] @ weight + bias)[:, 0] > 0
    found[len(crops) :] = False
    return fit(~found), found[: len(crops)]


def _chip(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    corners = outlines.CIRCLE[::5] * rng.uniform(0.12, 0.3, (7, 1)) + rng.uniform(0.4, 0.6, 2)
    return grader.cut(crop, Detections.outlined(CROP_PX * corners[None]))


def _ridge(features: np.ndarray, grades: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weight and bias of a ridge regression on the `chosen` seeds' views, in which every grade weighs the same."""
    views, size = features.shape[1:]
    targets = np.eye(grades.max() + 1, dtype=np.float32)[grades]
    weights = targets @ (1 / (targets[chosen].sum(0).clip(1) * targets.shape[1] * views))
    blocks = np.array_split(chosen, -(-len(chosen) // 256))
    mean = sum(weights[block] @ features[block].sum(1, dtype=np.float32) for block in blocks)
    scatter, signal = np.zeros((size, size), np.float32, order="F"), np.zeros((size, targets.shape[1]), np.float32)
    for block in blocks:
        root = np.sqrt(weights[block])[:, None]
        centred = (features[block] - mean) * root[:, None]
        centred += (_VIEW_PENALTY**0.5 - 1) * (centred - centred.mean(1, keepdims=True))
        scatter = linalg.blas.ssyrk(1, centred.reshape(-1, size).T, 1, scatter, overwrite_c=True)
        signal += centred.sum(1).T @ (targets[block] * root)
    # The floor keeps a channel that hardly ever fires from being blown up by standardisation.
    scatter[np.diag_indices(size)] += _PENALTY * size * (np.sqrt(scatter.diagonal()) + 0.02) ** 2
    weight = linalg.cho_solve(
        linalg.cho_factor(scatter, overwrite_a=True, check_finite=False), signal, check_finite=False
    )
    return weight, -mean @ weight


def _sharpness(scores: np.ndarray, grades: np.ndarray) -> float:
    """The factor that makes held-out confidences honest. Soft targets keep it finite if every call is right."""
    counts = np.bincount(grades)
    targets = (np.eye(len(counts))[grades] * len(grades) + 1) / (len(grades) + len(counts)) / counts[grades, None]

    def loss(sharpness: float) -> float:
        return -float((special.log_softmax(scores * sharpness, axis=1) * targets).sum())

    return float(optimize.minimize_scalar(loss, bounds=(1, 20), method="bounded").x)
