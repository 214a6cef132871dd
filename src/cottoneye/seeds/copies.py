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
