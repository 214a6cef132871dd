"""Small summaries of photos that survive noise, resizing and a change of brightness, in any of eight orientations."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.core.files import file_hash
from cottoneye.core.progress import Progress, silent
from cottoneye.data.dataset import Sample
from cottoneye.media.images import read_preview

THUMBNAIL_PX = 48
WAVES = 24
"""The spectrum holds this many of the lowest frequencies along each side."""
ORIENTATIONS = range(8)
"""Bit 0 mirrors left and right, bit 1 mirrors top and bottom, and bit 2 then swaps the axes."""

_FREQUENCY = np.hypot(*np.mgrid[:WAVES, :WAVES]).astype(np.float32)
# Photos have most of their energy in the slowest waves, which say more of the lighting than of the objects.
_WEIGHTS = np.where(_FREQUENCY > 1.5, np.minimum(_FREQUENCY, 12), 0).astype(np.float32)
_MIRROR = np.where(np.arange(WAVES) % 2, -1, 1).astype(np.float32)
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Fingerprint:
    sample: Sample
    digest: bytes
    """Of the file's bytes."""
    thumbnail: np.ndarray
    spectrum: np.ndarray
    """The thumbnail's weighted cosine transform, scaled to length 1."""


def take_fingerprints(
    samples: Sequence[Sample], progress: Progress = silent
) -> tuple[list[Fingerprint], list[InputError]]:
    """The fingerprint of each photo that decodes, and the error of each that does not."""
    results: list[Fingerprint | InputError] = []
    with ThreadPoolExecutor(worker_count(samples)) as pool:
        for start in range(0, len(samples), _BATCH):
            progress("Reading photos", start, len(samples))
            results += pool.map(_take, samples[start : start + _BATCH])
    errors = [each for each in results if isinstance(each, InputError)]
    return [each for each in results if isinstance(each, Fingerprint)], errors


def worker_count(samples: Sequence[Sample]) -> int:
    """As many threads as there are cores, but not so many that large scans fill the memory."""
    pixels = max((sample.width * sample.height for sample in samples), default=1)
    return max(1, min(cv2.getNumberOfCPUs(), 8, 200_000_000 // pixels))


def grey_square(path: Path, side_px: int) -> np.ndarray:
    """The photo's green, squeezed to a square as exports often are. A mix of channels would clip by colour."""
    grey = cv2.extractChannel(read_preview(path, side_px), 1)
    return cv2.resize(grey, (side_px, side_px), interpolation=cv2.INTER_AREA)


def oriented(image: np.ndarray, orientation: int) -> np.ndarray:
    image = image[:: -1 if orientation & 2 else 1, :: -1 if orientation & 1 else 1]
    return image.T if orientation & 4 else image


def oriented_spectra(spectra: np.ndarray, orientation: int) -> np.ndarray:
    """The spectra that the turned photos would have. Mirroring flips the sign of every odd wave."""
    spectra = spectra * (_MIRROR if orientation & 1 else 1) * (_MIRROR[:, None] if orientation & 2 else 1)
    return spectra.swapaxes(-1, -2) if orientation & 4 else spectra


def _take(sample: Sample) -> Fingerprint | InputError:
    try:
        thumbnail = grey_square(sample.path, THUMBNAIL_PX)
    except InputError as error:
        return InputError(error.reason, error.path)  # Without the traceback, which holds the pixels.
    digest = bytes.fromhex(file_hash(sample.path))
    spectrum = cv2.dct(thumbnail.astype(np.float32))[:WAVES, :WAVES] * _WEIGHTS
    return Fingerprint(sample, digest, thumbnail, spectrum / max(float(np.linalg.norm(spectrum)), 1.0))
