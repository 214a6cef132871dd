"""Remembering a model's training photos in its card, so that none of them is scored as if it were new.

The text is two base64 fields joined by a dot: the start of each file's SHA-256, and the signs of each photo's
spectrum, for as many photos as there is room for. They give away a rough outline of each photo at most.
"""

import base64
from collections.abc import Sequence

import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress, silent
from cottoneye.data.dataset import Sample
from cottoneye.data.fingerprints import ORIENTATIONS, WAVES, Fingerprint, oriented_spectra, take_fingerprints

_ROOM_BYTES = 225_000
_DIGEST_BYTES = 6
_SIGN_BYTES = WAVES * WAVES // 8
# The training photo is not at hand to lay over this one, so the bar is higher than in the search for duplicates.
_MIN_AGREEMENT = 0.99
_RIVAL_AGREEMENT = 0.96


def pack(prints: Sequence[Fingerprint]) -> str:
    digests = [each.digest[:_DIGEST_BYTES] for each in prints]
    return _encode(digests, [np.packbits(each.spectrum > 0).tobytes() for each in prints])


def united(newer: str, older: str) -> str:
    """The record of a model that was trained on one set after another."""
    (digests, signs), (older_digests, older_signs) = _decode(newer), _decode(older)
    return _encode(digests + older_digests, signs + older_signs)


def trained_on(fingerprints: str, samples: Sequence[Sample], progress: Progress = silent) -> list[bool]:
    """For each sample, whether it is one of the packed photos or a plain copy of one."""
    prints = take_fingerprints(samples, progress)[0] if fingerprints else []
    seen = {each.sample for each, known in zip(prints, recognised(fingerprints, prints), strict=True) if known}
    return [sample in seen for sample in samples]


def recognised(fingerprints: str, prints: Sequence[Fingerprint]) -> list[bool]:
    """The same, for photos whose fingerprints are at hand."""
    digests, packed = _decode(fingerprints)
    known = set(digests)
    bits = np.unpackbits(np.frombuffer(b"".join(packed), np.uint8))
    signs = bits.reshape(-1, WAVES * WAVES).astype(np.float32) * 2 - 1
    seen = np.array([each.digest[:_DIGEST_BYTES] in known for each in prints], bool)
    unknown = np.flatnonzero(~seen)
    for start in range(0, len(unknown), 256):
        block = unknown[start : start + 256]
        seen[block] = _look_the_same([prints[at] for at in block], signs)
    return seen.tolist()


def _look_the_same(prints: Sequence[Fingerprint], signs: np.ndarray) -> np.ndarray:
    spectra = np.stack([each.spectrum for each in prints])
    spectra /= np.abs(spectra).sum((1, 2), keepdims=True) + 1e-9
    views = (oriented_spectra(spectra, orientation).reshape(len(prints), -1) for orientation in ORIENTATIONS)
    agreement = np.max([view @ signs.T for view in views], axis=0)
    # A photo that resembles many training photos shows the rig that they share, and is no copy.
    few_rivals = (agreement > _RIVAL_AGREEMENT).sum(1) <= np.clip(len(signs) // 20, 1, 30)
    return (agreement > _MIN_AGREEMENT).any(1) & few_rivals


def _encode(digests: list[bytes], signs: list[bytes]) -> str:
    digests, signs = list(dict.fromkeys(digests)), list(dict.fromkeys(signs))
    room = max(0, _ROOM_BYTES - len(digests) * _DIGEST_BYTES) // _SIGN_BYTES
    return ".".join(base64.b64encode(b"".join(field)).decode() for field in (digests, signs[:room]))


def _decode(text: str) -> tuple[list[bytes], list[bytes]]:
    try:
        digests, signs = (
            [row.tobytes() for row in np.frombuffer(base64.b64decode(field), np.uint8).reshape(-1, size)]
            for field, size in zip((text or ".").split("."), (_DIGEST_BYTES, _SIGN_BYTES), strict=True)
        )
    except ValueError as error:
        raise InputError("fingerprints_damaged") from error
    return digests, signs
