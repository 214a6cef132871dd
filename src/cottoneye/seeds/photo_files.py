"""Finding a lot's photos after they have moved, and copying them to keep with its record."""

import shutil
from dataclasses import replace
from pathlib import Path

from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, atomic, file_hash, unique_stems
from cottoneye.core.progress import Progress, silent
from cottoneye.media.images import list_images
from cottoneye.seeds.pictures import is_unchanged
from cottoneye.seeds.record import Lot, Photo


def missing(lot: Lot) -> list[Photo]:
    """The photos that count, and are no longer where or as they were."""
    return [photo for photo in lot.photos if photo.copy_of is None and not is_unchanged(photo)]


def require_photos(lot: Lot) -> None:
    if lost := missing(lot):
        raise InputError("photo_changed", lost[0].path)


def locate(lot: Lot, folder: StrPath, progress: Progress = silent) -> list[Photo]:
    """Point the `lot` to its photos anywhere in `folder`, even renamed ones. Gives those that are still `missing`."""
    lost = missing(lot)
    names, wanted = {photo.path.name for photo in lost}, {photo.sha256 for photo in lost}
    found: dict[str, Path] = {}
    paths = sorted(list_images(folder), key=lambda path: path.name not in names)
    for number, path in enumerate(paths):
        if len(found) == len(wanted):
            break
        progress("Searching", number, len(paths))
        if (digest := file_hash(path)) in wanted:
            found[digest] = path.absolute()
    lot.photos = [replace(photo, path=found.get(photo.sha256, photo.path)) for photo in lot.photos]
    return [photo for photo in lost if photo.sha256 not in found]


def archived(lot: Lot, folder: Path, progress: Progress = silent) -> Lot:
    """Copy the photos that count into `folder`, and give the lot that refers to the copies."""
    require_photos(lot)
    result, stems = lot.copy(), unique_stems(photo.path for photo in lot.photos)
    for number, (photo, stem) in enumerate(zip(lot.photos, stems, strict=True)):
        progress("Copying", number, len(stems))
        if photo.copy_of is None:
            result.photos[number] = copy = replace(photo, path=folder / f"{stem}{photo.path.suffix}")
            if is_unchanged(copy):
                continue
            if copy.path.exists():  # It may be the only copy of another lot's photo.
                raise InputError("other_photo_here", copy.path)
            with atomic(copy.path) as partial:
                shutil.copy2(photo.path, partial)
    return result
