"""Telling which of the photos that a user gave repeat an earlier one."""

from collections.abc import Sequence
from pathlib import Path

from cottoneye.core.detections import Detections
from cottoneye.core.progress import Progress
from cottoneye.data.dataset import Sample
from cottoneye.data.duplicates import find_copies
from cottoneye.data.fingerprints import Fingerprint, take_fingerprints
from cottoneye.media.images import image_size


def survey(paths: Sequence[Path], progress: Progress) -> tuple[list[Fingerprint], dict[int, int]]:
    """Each photo's fingerprint, and the original of each copy, even one that was turned, resized or saved again.

    A photo that cannot be read stops the job here, before any long work: a result without it would be another result.
    """
    prints, errors = take_fingerprints([Sample(path, *image_size(path), Detections()) for path in paths], progress)
    if errors:
        raise errors[0]
    originals: dict[int, int] = {}
    for pair in sorted(find_copies(prints, progress), key=lambda pair: (pair.copy, pair.original)):
        originals.setdefault(pair.copy, originals.get(pair.original, pair.original))
    return prints, originals


class Copies:
    """Which photos of a lot count. A look-alike is a copy unless its grades show it to be of other seeds."""

    def __init__(self, prints: Sequence[Fingerprint], look_alikes: dict[int, int]) -> None:
        firsts: dict[bytes, int] = {}
        self._same_file = [firsts.setdefault(each.digest, number) for number, each in enumerate(prints)]
        self._originals = dict(look_alikes)
        self._grades: dict[int, set[int]] = {}
        self.files = list(firsts.values())
        """The first photo with each content. Grade these in order, and pass each to `counts`."""

    def counts(self, photo: int, grades: set[int]) -> bool:
        self._grades[photo] = grades
        # On a fixed rig, a discoloured seed can pass for an earlier one in other light.
        if photo in self._originals and grades and grades.isdisjoint(self._grades[self._originals[photo]]):
            del self._originals[photo]
        return photo not in self._originals

    def original_of(self, photo: int) -> int | None:
        first = self._same_file[photo]
        return self._originals.get(first, None if first == photo else first)
