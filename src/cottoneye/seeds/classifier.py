"""Learning grades from crops: frozen features of several views, a linear classifier, and its held-out calls."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
from scipy import linalg, optimize, special

from cottoneye.core.card import Card
from cottoneye.core.progress import Progress
from cottoneye.runtime import grader
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.grader import CROP_PX, PADDING_LEVEL, TURNS
from cottoneye.seeds.backbone import Layers
from cottoneye.seeds.graph import feature_graph, grader_graph, range_graph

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


@dataclass(frozen=True)
class Learned:
    graph: onnx.ModelProto
    held_out_logits: np.ndarray
    """For each seed that has a fold, what a classifier that never saw its photo makes of it."""


def learn(layers: Layers, crops: np.ndarray, grades: np.ndarray, folds: np.ndarray, progress: Progress) -> Learned:
    """Fit a grader to `crops`, whose true `grades` run from 0 with none left out."""
    sample = crops[np.random.default_rng(0).permutation(len(crops))[:_CALIBRATION_CROPS]]
    graph = range_graph(layers)
    ends = _engine(graph).run(sample)
    names = (output.name.removesuffix(".range") for output in graph.graph.output)
    ranges = {name: (float(low), float(high)) for name, (low, high) in zip(names, ends, strict=True)}
    features = _features(_engine(feature_graph(layers, ranges)), crops, progress)

    scores = np.zeros((len(crops), TURNS, grades.max() + 1), np.float32)
    held_out = folds != NOT_HELD_OUT
    for fold in np.unique(folds[held_out]):
        progress("Checking", fold, FOLDS)
        weight, bias = _ridge(features, grades, np.flatnonzero(folds != fold))
        scores[folds == fold] = features[folds == fold, :TURNS] @ weight + bias
    sharpness = _sharpness(scores[held_out].mean(1), grades[held_out]) if held_out.any() else _USUAL_SHARPNESS
    logits = scores[held_out] * sharpness
    logits = np.where(grader.needs_second_look(logits[:, 0])[:, None], logits.mean(1), logits[:, 0])
    weight, bias = _ridge(features, grades, np.arange(len(crops)))
    return Learned(grader_graph(layers, ranges, weight * sharpness, bias * sharpness), logits)


def folds_by_photo(photo_grades: np.ndarray) -> np.ndarray:
    """Deal each grade's photos out in turn, so that every fold learns from every grade."""
    folds = np.zeros(len(photo_grades), int)
    folds[np.argsort(photo_grades, kind="stable")] = np.arange(len(photo_grades)) % FOLDS
    return folds


def design_effect(wrong: np.ndarray, photo: np.ndarray, photo_grades: np.ndarray) -> float:
    """How many held-out seeds are worth one, where mistakes gather in some photos: Pearson's dispersion."""
    seeds, mistakes = np.bincount(photo), np.bincount(photo, wrong)
    rate = (np.bincount(photo_grades, mistakes) / np.bincount(photo_grades, seeds))[photo_grades]
    varies = (rate > 0) & (rate < 1)
    spread = ((mistakes - seeds * rate)[varies] ** 2 / (seeds * rate * (1 - rate))[varies]).sum()
    return round(max(1.0, float(spread / max(varies.sum() - len(np.unique(photo_grades[varies])), 1))), 2)


def _engine(graph: onnx.ModelProto) -> Engine:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "backbone.onnx")
        path.write_bytes(Card(kind="taught", classes=[], input_px=CROP_PX, trained_on="").model_file(graph))
        return Engine(path)


def _features(engine: Engine, crops: np.ndarray, progress: Progress) -> np.ndarray:
    """Seeds × views × features. The first views are the quarter turns that grading uses, and the rest are varied."""
    rng = np.random.default_rng(0)
    varied = int(np.clip(4000 // len(crops), 2, 6))
    chunks = []
    for start in range(0, len(crops), _CHUNK):
        progress("Learning", start, len(crops))
        chunk = crops[start : start + _CHUNK]
        views = [np.rot90(chunk, turn, (1, 2)) for turn in range(TURNS)]
        views += [np.stack([_varied(rng, crop) for crop in chunk]) for _ in range(varied)]
        chunks.append(np.stack([grader.run_in_batches(engine, view) for view in views], 1).astype(np.float16))
    return np.concatenate(chunks)


def _varied(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """The seed mirrored, and as another photo might show it: on another ground, boxed, lit and focused differently."""
    crop = np.ascontiguousarray(np.rot90(crop[::-1], int(rng.integers(4))))
    lit = crop.copy()
    left, top, width, height = cv2.boundingRect(255 - cv2.inRange(crop, *[np.full(3, PADDING_LEVEL)] * 2))
    if min(width, height) >= 8:
        box = np.s_[top : top + height, left : left + width]
        gain = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.012, 3))
        lit[box] = cv2.multiply(
            _on_other_ground(rng, crop[box]) if rng.random() < 0.7 else crop[box], np.append(gain, 0)
        )
    coarse_px = min(CROP_PX, round(CROP_PX * rng.uniform(0.5, 1.5)))
    coarse = cv2.resize(lit, (coarse_px, coarse_px), interpolation=cv2.INTER_AREA)
    start, end = rng.uniform(-3, 3, 2), CROP_PX + rng.uniform(-3, 3, 2)
    transform = np.column_stack([np.diag((end - start) / coarse_px), start])
    return cv2.warpAffine(coarse, transform, (CROP_PX, CROP_PX), borderMode=cv2.BORDER_REPLICATE)


def _on_other_ground(rng: np.random.Generator, box: np.ndarray) -> np.ndarray:
    """Repaint what looks more like the corners than the middle, so that the ground is not taken for a sign of grade."""
    coarse = cv2.resize(box, (24, 24), interpolation=cv2.INTER_AREA).astype(np.float32)
    radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, 24)] * 2))
    seed, ground = np.median(coarse[radius < 0.6], axis=0), np.median(coarse[radius > 1.2], axis=0)
    contrast = (ground - seed) / max(((ground - seed) ** 2).sum(), 400)
    likeness = cv2.transform(box.astype(np.float32), np.append(contrast, -seed @ contrast)[None])
    outer = cv2.resize(((radius - 0.6) / 0.2).clip(0, 1), box.shape[1::-1])
    weight = (((likeness - 0.25) / 0.3).clip(0, 1) * outer).astype(np.float32)
    paint = (ground + 30) * np.exp(rng.normal(0, 0.35) + rng.normal(0, 0.12, 3)) - 30
    painted = (
        cv2.add(box, np.append(paint - ground, 0)) if rng.random() < 0.5 else np.full_like(box, paint.clip(0, 255))
    )
    return cv2.blendLinear(painted, box, weight, 1 - weight)


def _ridge(features: np.ndarray, grades: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weight and bias of a ridge regression on the `chosen` seeds' views, in which every grade weighs the same."""
    views, size = features.shape[1:]
    targets = np.eye(grades.max() + 1, dtype=np.float32)[grades]
    weights = targets @ (1 / (targets[chosen].sum(0) * targets.shape[1] * views))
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
