"""Dividing a set into train, val and test, so that no photo is scored after a copy of it was trained on."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.core.progress import Progress, silent
from cottoneye.data.convert import folder_for_copy, write_dataset
from cottoneye.data.dataset import Dataset, Sample, Split
from cottoneye.data.duplicates import find_copies, linked_groups
from cottoneye.data.fingerprints import Fingerprint, take_fingerprints
from cottoneye.data.formats import LabelFormat
from cottoneye.data.load import load_dataset
from cottoneye.data.sources import evident_sources, sources_by_pattern
from cottoneye.data.trained_on import pack
from cottoneye.messages import Message

log = logging.getLogger(__name__)

VAL_SHARE = 0.2


@dataclass(frozen=True)
class Parts:
    train: list[Sample]
    val: list[Sample]
    """Empty if the set is too small to spare a photo."""
    fingerprints: str
    """Of `train`, for the model card."""


@dataclass(frozen=True)
class Splitting:
    folder: Path
    groups: int
    """How many independent groups the photos fall into."""
    photos: dict[str, int]
    boxes: dict[str, dict[str, int]]
    """By class, then by part."""


def split(
    data: StrPath | Dataset,
    *,
    out: StrPath | None = None,
    val: float = VAL_SHARE,
    test: float | None = None,
    group: str | None = None,
    seed: int = 0,
    to: LabelFormat | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Splitting:
    """Write a copy of a set in new parts, with every class in about the shares `val` and `test`.

    Copies of a photo stay together, as do the photos in whose names the regular expression `group` matches the same
    text. The set's own test part stays, unless `test` is given. The format stays too, unless `to` is given.
    """
    shares: dict[Split, float] = {"train": 1 - val - (test or 0), "val": val, "test": test or 0}
    if not (min(shares.values()) >= 0 and shares["train"] > 1e-9):
        raise UsageError("bad_shares")
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    folder = folder_for_copy(dataset, out, "split", overwrite)
    prints = _readable(dataset.samples, progress)
    samples = [each.sample for each in prints]
    groups = _groups(prints, dataset.root, group, progress)
    free = [members for members in groups if test is not None or all(samples[at].split != "test" for at in members)]
    parts = _assign(free, samples, shares, seed)
    if moved := sum(each.split != "test" for at, each in enumerate(samples) if at not in parts):
        log.warning(Message("joins_test", moved=moved))
    new = [replace(each, split=parts.get(at, "test")) for at, each in enumerate(samples)]
    result = replace(dataset, samples=new)
    for part, share in shares.items():
        if share and not result.part(part):
            raise InputError("too_few_groups", dataset.root, part=part, count=len(free))
    _name_unscored(result.part("train"), result.part("val"), dataset.classes)
    write_dataset(result, folder, to or ("coco" if dataset.format == "cvat" else dataset.format), progress)
    return Splitting(folder, len(groups), *result.counts())


def training_parts(dataset: Dataset, progress: Progress = silent) -> Parts:
    """What to train on and what to score on. A set without a val part is split, and a test part is never used."""
    train, val = dataset.part("train") or dataset.part(None), dataset.part("val")
    if dataset.part("train") and (loose := dataset.part(None)):
        log.warning(Message("photos_in_no_part", count=len(loose), file=loose[0].path))
    if not train:
        train, val = val, []
    if not train:
        raise InputError("only_test_part", dataset.root)
    kept, scored, tested = (_readable(part, progress) for part in (train, val, dataset.part("test")))
    clean, leaks = _without_copies(kept, scored + tested, progress)
    if any(len(each.sample.labels) for each in clean):
        kept, loser = clean, "training"
    else:  # There would be nothing left to learn from, so val gives way.
        (scored, leaks), loser = _without_copies(scored, kept, progress), "scoring"
    if leaks:
        log.warning(Message("split_leaks", loser=loser, count=len(leaks), copy=leaks[0][0], original=leaks[0][1]))
    val = [each.sample for each in scored]
    if not val:
        samples = [each.sample for each in kept]
        groups = _groups(kept, dataset.root, None, progress)
        parts = _assign(groups, samples, {"train": 1 - VAL_SHARE, "val": VAL_SHARE}, seed=0)
        val = [replace(each, split="val") for at, each in enumerate(samples) if parts[at] == "val"]
        kept = [each for at, each in enumerate(kept) if parts[at] == "train"]
        log.info(Message("val_held_out", count=len(val), photos=len(samples)))
    train = [each.sample for each in kept]
    _name_unscored(train, val, dataset.classes)
    return Parts(train, val, pack(kept))


def _readable(samples: Sequence[Sample], progress: Progress) -> list[Fingerprint]:
    prints, errors = take_fingerprints(samples, progress)
    if errors and not prints:
        raise errors[0]
    for error in errors:
        log.warning(Message("left_out", reason=error))
    return prints


def _without_copies(
    prints: list[Fingerprint], others: list[Fingerprint], progress: Progress
) -> tuple[list[Fingerprint], list[tuple[Path, Path]]]:
    """Those of `prints` that are no copy of one of `others`, and each copy's path with its original's."""
    both = others + prints
    copies = {both[pair.copy]: both[pair.original] for pair in find_copies(both, progress, first=len(others))}
    paths = [(copy.sample.path, original.sample.path) for copy, original in copies.items()]
    return [each for each in prints if each not in copies], paths


def _groups(prints: list[Fingerprint], root: Path, pattern: str | None, progress: Progress) -> list[list[int]]:
    samples = [each.sample for each in prints]
    named = evident_sources(samples) if pattern is None else sources_by_pattern(samples, root, pattern)
    if named and pattern is None:
        first, second = (samples[at].path.name for at in named[0][:2])
        log.info(Message("sources_kept_together", first=first, second=second))
    if pairs := find_copies(prints, progress):
        log.info(Message("copies_kept_together", count=len({pair.copy for pair in pairs})))
    return linked_groups(len(prints), [*named, *(pair[:2] for pair in pairs)])


def _assign(groups: list[list[int]], samples: list[Sample], shares: dict[Split, float], seed: int) -> dict[int, Split]:
    """Deal out the groups, each to the part that is furthest behind on what the group holds."""
    # Each photo is itself counted as one more class, -1, so that the parts get their share of photos too.
    holds = [Counter(i for at in group for i in (-1, *samples[at].labels.class_id.tolist())) for group in groups]
    totals: Counter[int] = Counter()
    for held in holds:
        totals.update(held)
    # The groups that weigh most go first, so that the light ones can even things out.
    weights = np.array([max(count / totals[i] for i, count in held.items()) for held in holds])
    order = np.argsort(-weights * np.random.default_rng(abs(seed)).uniform(0.3, 1, len(groups))).tolist()
    has: dict[Split, Counter[int]] = {part: Counter() for part, share in shares.items() if share}
    chosen: dict[int, Split] = {}
    for index in order:
        held = holds[index]
        fullness = {
            part: sum(count * (have[i] + count / 2) / totals[i] ** 2 for i, count in held.items()) / shares[part]
            for part, have in has.items()
        }
        chosen[index] = min(fullness, key=fullness.__getitem__) if all(has["train"][i] for i in held) else "train"
        has[chosen[index]].update(held)
    for part in has:
        # In a tiny set a part can end up with no object. It trades with train, if train can spare some.
        if len(has[part]) < 2:
            spare = (i for i in reversed(order) if chosen[i] == "train" and len(holds[i]) > 1)
            given = next((i for i in spare if all(has["train"][c] > n for c, n in holds[i].items())), None)
            if given is not None:
                chosen |= {i: "train" for i in chosen if chosen[i] == part}
                chosen[given] = part
                has["train"].subtract(holds[given])
    return {at: part for index, part in chosen.items() for at in groups[index]}


def _name_unscored(train: list[Sample], val: list[Sample], classes: list[str]) -> None:
    learned, scored = ({i for each in part for i in each.labels.class_id.tolist()} for part in (train, val))
    for missing, where in ((learned - scored, "val, so they get no score"), (scored - learned, "train")):
        if missing and val:
            log.warning(
                Message("classes_unscored", where=where, classes=", ".join(classes[i] for i in sorted(missing)))
            )
