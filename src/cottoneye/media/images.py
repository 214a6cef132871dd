"""Finding, reading, resizing and writing photos. An image is an upright RGB uint8 array, height × width × 3."""

import os
import struct
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from cottoneye.core.errors import InputError, MissingExtraError, require_extra
from cottoneye.core.files import StrPath, as_paths, write_bytes
from cottoneye.media.folders import list_files, matching
from cottoneye.messages import Message

MAX_PIXELS = 400_000_000
MAX_FILE_MB = 3000
IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif")
)
ImageLike = np.ndarray | StrPath | Image.Image

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)
# By EXIF orientation: whether to swap the axes, and then OpenCV's code for the flip.
_ORIENTATIONS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


class _PixelLimit:
    """Pillow has one limit for the whole process, which refuses a fine scan. Ours holds only while a photo is open."""

    def __init__(self) -> None:
        self._lock, self._readers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._readers:
                self._before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers:
                Image.MAX_IMAGE_PIXELS = self._before


_OUR_PIXEL_LIMIT = _PixelLimit()


def read_image(path: StrPath) -> np.ndarray:
    """A photo as a viewer shows it: turned upright, with 8 bits a channel, and on white where it is transparent."""
    return _read(path, MAX_PIXELS)


def read_preview(path: StrPath, min_side_px: int) -> np.ndarray:
    """The photo at some size whose sides are still `min_side_px` or more. JPEGs decode faster this way."""
    return _read(path, min_side_px)


def image_size(path: StrPath) -> tuple[int, int]:
    """Width and height of the upright photo, from its header alone."""
    with _opened(path) as photo:
        return (photo.height, photo.width) if _orientation(photo)[0] else photo.size


def as_image(source: ImageLike) -> np.ndarray:
    """An image from a path, a PIL image, or a uint8 array that is RGB, RGBA or grey."""
    if isinstance(source, str | os.PathLike):
        return read_image(source)
    if isinstance(source, Image.Image):
        orientation = _orientation(source)
        return _upright(_pixels(source), *orientation)
    if not isinstance(source, np.ndarray):
        raise InputError("not_image_like", name=type(source).__name__)
    if source.dtype != np.uint8:
        raise InputError("not_uint8", dtype=source.dtype)
    if not source.size or source.shape[2:] not in ((), (1,), (3,), (4,)) or source.ndim < 2:
        raise InputError("bad_image_shape", shape=source.shape)
    if source.shape[2:] == (3,):
        return np.ascontiguousarray(source)
    return _pixels(Image.fromarray(source[..., 0] if source.shape[2:] == (1,) else source))


def list_images(sources: StrPath | Iterable[StrPath]) -> list[Path]:
    """The photos that `sources` name, each once: files as they are, and folders searched in natural order."""
    found: dict[str, Path] = {}
    for source in as_paths(sources):
        if source.exists():
            paths = list_files(source, IMAGE_SUFFIXES) if source.is_dir() else [source]
        elif not (paths := matching(source)):
            raise InputError("not_found", source)
        if not paths:
            raise InputError("no_photos_in_folder", source)
        for path in paths:
            found.setdefault(os.path.realpath(path), path)
    if not found:
        raise InputError("no_photos")
    return list(found.values())


def write_image(path: StrPath, image: np.ndarray) -> None:
    """Save an RGB image in the format that the suffix names."""
    path = Path(path)
    if not cv2.haveImageWriter(f"image{path.suffix}"):
        raise InputError("bad_picture_suffix", path)
    done, content = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    if not done:
        raise InputError("picture_too_large", path)
    write_bytes(path, content.tobytes())


def resize(image: np.ndarray, scale: float) -> np.ndarray:
    """The image with its sides multiplied by `scale` and rounded; the same array if that changes nothing."""
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    # Averaging 2 × 2 blocks removes the detail that would alias, and is far faster than averaging by any other ratio.
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def _read(path: StrPath, min_side_px: int) -> np.ndarray:
    with _opened(path) as photo:
        orientation, pixels = _orientation(photo), None
        shrink = next((factor for factor in (8, 4, 2) if min(photo.size) >= factor * min_side_px), 1)
        if photo.format in ("JPEG", "MPO") and photo.mode != "CMYK" and shrink == 1:
            # OpenCV decodes straight into the array. If it fails, Pillow says why.
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        if pixels is None:
            reduced = photo.draft(None, (photo.width // shrink, photo.height // shrink))
            if reduced and reduced[1][2:] != photo.size:  # The last row and column reach past the photo's edge.
                photo = photo.resize(photo.size, Image.Resampling.BICUBIC, reduced[1])
            pixels = _pixels(photo)
    return _upright(pixels, *orientation)


@contextmanager
def _opened(path: StrPath) -> Iterator[Image.Image]:
    """The photo with only its header read. Whatever goes wrong in the block is put in the user's words."""
    try:
        with _OUR_PIXEL_LIMIT, Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if not size:
                raise InputError("empty_file", path)
            if size > MAX_FILE_MB * 1e6:
                raise InputError("file_too_large", path, size=size / 1e6, limit_mb=MAX_FILE_MB)
            formats = (_heic_format(path),) if file.read(12)[8:] in _HEIC_BRANDS else _FORMATS
            photo = Image.open(file, formats=formats)
            if photo.width * photo.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield photo
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError("photo_too_large", path, max_pixels=MAX_PIXELS // 10**6) from error
    except UnidentifiedImageError as error:
        raise InputError("not_an_image", path) from error
    except (MemoryError, cv2.error) as error:
        raise InputError("no_memory_for_photo", path) from error
    except _DECODER_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError("unreadable", path, reason=Message(error.strerror or "")) from error
        raise InputError("image_damaged", path) from error


def _heic_format(path: StrPath) -> str:
    try:
        require_extra("heic", "pi_heif")
    except MissingExtraError as error:
        raise InputError("needs_heic", path, reason=error) from error
    import pi_heif

    pi_heif.register_heif_opener()
    return "HEIF"


def _orientation(photo: Image.Image) -> tuple[bool, int | None]:
    if photo.format == "TIFF":  # Pillow turns these itself.
        return False, None
    try:
        # The PNG class's own method decodes the whole image to look for EXIF after it.
        return _ORIENTATIONS.get(Image.Image.getexif(photo).get(ExifTags.Base.Orientation, 1), (False, None))
    except _DECODER_ERRORS:  # Viewers show a photo with damaged EXIF as it is stored.
        return False, None


def _upright(pixels: np.ndarray, swap: bool, flip: int | None) -> np.ndarray:
    if swap:
        pixels = cv2.transpose(pixels)
    return pixels if flip is None else cv2.flip(pixels, flip, pixels)


def _pixels(photo: Image.Image) -> np.ndarray:
    """Convert in bands, so that a large scan is never in memory more than twice."""
    photo.load()
    white = 65535.0
    if photo.mode == "F":
        white = next((level for level in (1.0, 255.0) if np.max(photo.getextrema()) <= level), white)
    pixels = np.empty((photo.height, photo.width, 3), np.uint8)
    rows = 1 + 2**18 // max(photo.width, 1)
    for top in range(0, photo.height, rows):
        band = photo.crop((0, top, photo.width, min(top + rows, photo.height)))
        if band.mode[0] in "IF":  # Pillow would clip deep greys to 255.
            band = Image.fromarray(cv2.convertScaleAbs(np.asarray(band, np.float32).clip(0), alpha=255 / white))
        elif band.has_transparency_data:
            band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
        pixels[top : top + rows] = np.asarray(band if band.mode == "RGB" else band.convert("RGB"))
    return pixels
