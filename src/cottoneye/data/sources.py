"""Which photos were cut from the same source, as tiles of a photo or frames of a video, going by their names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cottoneye.core.errors import InputError, UsageError
from cottoneye.data.dataset import Sample
from cottoneye.data.formats.folder import split_named

_MIN_SOURCES = 5
_NUMBERED_WORD = re.compile(r"\d[^\W_]*")


def sources_by_pattern(samples: Sequence[Sample], root: Path, pattern: str) -> list[list[int]]:
    """Positions, grouped by what the pattern, or its first group, matches in a photo's name or else in its path."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise UsageError("bad_group", reason=error) from error
    matches = (expression.search(each.path.name) or expression.search(_inside(each.path, root)) for each in samples)
    sources = _positions(match and match[min(expression.groups, 1)] for match in matches)
    if not sources:
        raise InputError("group_matches_nothing", pattern=pattern, file=_inside(samples[0].path, root))
    return sources


def evident_sources(samples: Sequence[Sample]) -> list[list[int]]:
    """Positions, grouped by a numbered start that names share, as ``plot3_1`` and ``plot3_2`` do.

    The start counts only if the set can be split by it. A date that all photos share, or a class's number, does not.
    """
    folders = {place: _without_splits(place) for place in {each.path.parent for each in samples}}
    stems = [(folders[each.path.parent], each.path.stem) for each in samples]
    ends = [[word.end() for word in _NUMBERED_WORD.finditer(stem)] or [len(stem)] for _, stem in stems]
    for level in range(4):
        starts = (
            f"{folder}/{stem[: at[min(level, len(at) - 1)]]}" for (folder, stem), at in zip(stems, ends, strict=True)
        )
        sources = _positions(starts)
        if _can_split_by(sources, samples):
            return [group for group in sources if len(group) > 1]
    return []


def _can_split_by(groups: list[list[int]], samples: Sequence[Sample]) -> bool:
    if len(groups) < _MIN_SOURCES or max(map(len, groups)) > len(samples) / 2:
        return False
    objects = Counter(index for each in samples for index in each.labels.class_id.tolist())
    spread = Counter(
        index for group in groups for index in {i for at in group for i in samples[at].labels.class_id.tolist()}
    )
    return sum(count for index, count in objects.items() if spread[index] < 3) <= 0.1 * objects.total()


def _positions(keys: Iterable[str | None]) -> list[list[int]]:
    found: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        if key:
            found.setdefault(key, []).append(position)
    return list(found.values())


def _inside(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _without_splits(folder: Path) -> str:
    return "/".join(part for part in folder.parts if not split_named(part))
