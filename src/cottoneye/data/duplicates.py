"""Finding photos that are copies of one another: exact, or turned, mirrored, resized, brightened or noisy.

Spectra propose pairs. A pair is then laid one over the other, and counts only if what differs is spread like noise.
Different seeds on the same ground differ where the seeds are, however alike the two photos are as a whole.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.progress import Progress, silent
from cottoneye.data.dataset import Sample
from cottoneye.data.fingerprints import (
    ORIENTATIONS,
    WAVES,
    Fingerprint,
    grey_square,
    oriented,
    oriented_spectra,
    worker_count,
)

# Real photos that were turned, resized, made 40% darker or 30% brighter, or given noise of 25 levels, keep a
# correlation above 0.97 and, with few exceptions, a misfit below 1.6. See benchmarks/datasets.py.
_MIN_CORRELATION = 0.965
_MAX_MISFIT = 1.7
# In a rig that puts each seed in the same place, dozens of photos look alike, and some will fit by chance.
_CROWD = 30
_MAX_MISFIT_IN_CROWD = 0.85
_OBJECT_PX = 32
_BLOCK = 256
_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]+")

Kind = Literal["exact", "near", "roboflow"]


class Pair(NamedTuple):
    """The positions of a photo and of a later copy. "roboflow" means that their names give the same source."""

    original: int
    copy: int
    kind: Kind


def find_copies(prints: Sequence[Fingerprint], progress: Progress = silent, first: int | None = None) -> list[Pair]:
    """Pairs that link each photo to an earlier one of which it is a copy.

    With `first`, only so many photos at the start are originals, and only the rest are copies.
    """
    pairs = [*_same_key([each.digest for each in prints], "exact", first)]
    repeats = {pair.copy for pair in pairs}
    sources = [(match := _ROBOFLOW.fullmatch(each.sample.path.stem)) and match[1] for each in prints]
    pairs += _same_key(sources, "roboflow", first)
    if len(prints) < 2 or first == 0:
        return pairs
    named = {pair.copy: sources[pair.original] for pair in pairs if pair.kind == "roboflow"}
    features = np.stack([_unoriented(each.spectrum) for each in prints])

    def confirm(copy: int, candidates: np.ndarray, crowded: bool) -> Pair | None:
        views = np.stack([oriented_spectra(prints[copy].spectrum, orientation) for orientation in ORIENTATIONS])
        scores = np.einsum("oij,cij->co", views, np.stack([prints[each].spectrum for each in candidates]))
        for best in np.argsort(-scores.max(1))[: 1 if crowded else 2]:
            original = int(candidates[best])
            if scores[best].max() < _MIN_CORRELATION or (copy in named and sources[original] == named[copy]):
                break
            limit = _MAX_MISFIT_IN_CROWD if crowded else _MAX_MISFIT
            if _is_copy(prints[original], prints[copy], int(scores[best].argmax()), limit):
                return Pair(original, copy, "near")
        return None

    with ThreadPoolExecutor(worker_count([each.sample for each in prints])) as pool:
        for start in range(first or 1, len(prints), _BLOCK):
            progress("Comparing photos", start, len(prints))
            block = features[start : start + _BLOCK] @ features[: first or start + _BLOCK].T
            jobs = []
            for copy, row in enumerate(block, start):
                # This likeness is never below the correlation in any orientation, so no copy is passed over here.
                near = np.flatnonzero(row[:copy] >= _MIN_CORRELATION)
                if len(near) and copy not in repeats:
                    crowded = np.count_nonzero(row > 0.99) > _CROWD
                    jobs.append(pool.submit(confirm, copy, near[np.argsort(-row[near])[:8]], bool(crowded)))
            pairs += filter(None, (job.result() for job in jobs))
    return pairs


def linked_groups(count: int, links: Iterable[Sequence[int]]) -> list[list[int]]:
    """The positions below `count`, in groups that no link joins. Each link is a list of positions."""
    leader = list(range(count))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for head, *rest in links:
        for index in rest:
            leader[find(index)] = find(head)
    groups: dict[int, list[int]] = {}
    for index in range(count):
        groups.setdefault(find(index), []).append(index)
    return list(groups.values())


def _same_key(keys: Sequence[object], kind: Kind, first: int | None) -> Iterator[Pair]:
    seen: dict[object, int] = {}
    for index, key in enumerate(keys):
        if key in seen and index >= (first or 0):
            yield Pair(seen[key], index, kind)
        elif key and (first is None or index < first):
            seen.setdefault(key, index)


def _unoriented(spectrum: np.ndarray) -> np.ndarray:
    """A vector of length 1 that is the same in all eight orientations."""
    size = np.abs(spectrum)
    return np.where(np.tri(WAVES, dtype=bool), np.maximum(size, size.T), np.minimum(size, size.T)).ravel()


def _is_copy(original: Fingerprint, copy: Fingerprint, orientation: int, limit: float) -> bool:
    ours, theirs = (set(each.sample.labels.class_id.tolist()) for each in (original, copy))
    if ours and theirs and ours.isdisjoint(theirs):  # A darker seed in the same place can pass for a change of light.
        return False
    if not _fits(original.thumbnail, oriented(copy.thumbnail, orientation), limit):
        return False
    side_px = min(_detail_px(original.sample), _detail_px(copy.sample))
    closer = [grey_square(each.sample.path, side_px) for each in (original, copy)]
    return _fits(closer[0], oriented(closer[1], orientation), limit)


def _detail_px(sample: Sample) -> int:
    """A side at which this photo's objects show their markings."""
    shorter_px = min(sample.width, sample.height)
    wanted_px = _OBJECT_PX * shorter_px / np.median(boxes.sizes(sample.labels.xyxy)) if len(sample.labels) else 320
    return int(max(16, min(shorter_px, 640, max(128, wanted_px))))


def _fits(a: np.ndarray, b: np.ndarray, limit: float) -> bool:
    a, b = (cv2.GaussianBlur(np.ascontiguousarray(each, np.float32), (0, 0), 1.2) for each in (a, b))
    # Brightening clips, so only one of the two may be a function of the other.
    return _misfit(a, b) < limit or _misfit(b, a) < limit


def _misfit(source: np.ndarray, target: np.ndarray) -> float:
    """How far the worst patch of `target` is from any tone curve of `source`, in units of what a copy may show."""
    x, y = source[::2, ::2].ravel(), target[::2, ::2].ravel()
    bins = (x / 4).astype(np.intp)
    counts = np.bincount(bins)
    knots = [np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (x, y)]
    contrast, common = float(np.ptp(target)), knots[1][counts[counts > 0] >= 20]
    if (np.maximum.accumulate(common) - common > 0.05 * contrast + 3).any():
        return np.inf  # No change of light makes the darker of two things the brighter.
    curve = np.interp(np.arange(256), knots[0], knots[1]).astype(np.float32)
    rest = target - cv2.LUT(cv2.convertScaleAbs(source), curve)
    # 1.48 turns a median deviation into a standard one, and the remainder makes up for the local mean taken off.
    noise = 1.9 * float(np.median(np.abs(rest - cv2.blur(rest, (7, 7)))[::3, ::3]))
    edges = cv2.morphologyEx(target, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    # Resampling shifts edges a little, and colours bleed where they were clipped.
    slack = 0.12 * edges + np.where(target > 225, np.float32(0.03 * contrast), np.float32(0.008 * contrast)) + 0.7
    return float(cv2.blur(rest**2 / (5 * noise**2 + slack**2), (11, 11)).max() ** 0.5)
