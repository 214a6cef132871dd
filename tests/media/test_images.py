import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cottoneye import InputError, read_image
from cottoneye.media.images import as_image, image_size, list_images, read_preview, resize, write_image

IMAGES = Path(__file__).parents[1] / "inputs" / "images"
REFERENCE = read_image(IMAGES / "reference.png")


def error(image, like=REFERENCE):
    return np.abs(image.astype(int) - like).mean()


def png_header(path, width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))
    return path


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".avif"])
def test_other_formats_are_turned_upright_too(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(REFERENCE)).save(path := tmp_path / f"a{suffix}", exif=exif, quality=95)
    assert image_size(path) == (320, 240)
    assert error(read_image(path)) < 2
    with Image.open(path) as opened:
        assert error(as_image(opened)) < 2


def test_heic_reads_upright_with_the_extra_and_names_it_without(monkeypatch):
    path = Path(__file__).with_name("turned.heic")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pi_heif", None)
        with pytest.raises(InputError, match=r"turned\.heic.*\[heic\]"):
            read_image(path)
    pytest.importorskip("pi_heif")
    assert image_size(path) == (320, 240)
    assert error(read_image(path)) < 3


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_an_a3_scan_is_within_the_limit_and_more_is_refused_unread(tmp_path):
    assert image_size(png_header(tmp_path / "a3.png", 14_032, 19_843)) == (14_032, 19_843)
    with pytest.raises(InputError, match="400 megapixels"):
        read_image(png_header(tmp_path / "more.png", 20_001, 20_000))


def test_a_preview_covers_the_same_ground(tmp_path):
    ramp = np.broadcast_to(np.linspace(0, 255, 81)[None, :, None], (81, 81, 3)).astype(np.uint8)
    write_image(tmp_path / "a.jpg", ramp)
    preview = read_preview(tmp_path / "a.jpg", 10)
    assert preview.shape == (11, 11, 3)
    assert preview[5, 5, 0] == pytest.approx(127, abs=2)


def test_arrays_and_pil_images():
    assert as_image(REFERENCE) is REFERENCE
    assert as_image(REFERENCE[..., ::-1]).flags.c_contiguous
    assert as_image(REFERENCE[..., :1]).shape == as_image(REFERENCE[..., 0]).shape == REFERENCE.shape
    assert (as_image(np.zeros((4, 4, 4), np.uint8)) == 255).all()
    with Image.open(IMAGES / "exif_6.jpg") as opened:
        assert error(as_image(opened)) < 2
    for wrong in (REFERENCE / 255, REFERENCE.transpose(2, 0, 1), REFERENCE[None], REFERENCE[:0], [1], None):
        with pytest.raises(InputError, match="must be"):
            as_image(wrong)


def test_listing(tmp_path):
    names = ["a/x.PNG", "tray 2.jpg", "Tray 10.jpg"]
    for name in (*names, "notes.txt", ".cache/y.jpg", "__MACOSX/z.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images([tmp_path, str(tmp_path / "a/../tray 2.jpg")]) == [tmp_path / name for name in names]
    (tmp_path / "none").mkdir()
    for source, message in (("none", "no photos"), ("gone", "no such")):
        with pytest.raises(InputError, match=message):
            list_images(tmp_path / source)


@given(st.integers(1, 200), st.integers(1, 200), st.floats(0.01, 3))
def test_resize_gives_the_rounded_size(height, width, scale):
    result = resize(np.full((height, width, 3), 77, np.uint8), scale)
    assert result.shape == (max(1, round(height * scale)), max(1, round(width * scale)), 3)
    assert (result == 77).all()


def test_shrinking_does_not_alias():
    stripes = np.zeros((300, 300, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.ptp(resize(stripes, 0.3)) <= 1
