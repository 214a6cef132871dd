import threading

import numpy as np
import pytest

from cottoneye import Detector, InputError
from cottoneye.core.progress import silent
from cottoneye.media.images import write_image
from cottoneye.runtime import engines, photos
from cottoneye.runtime.photos import each_photo


@pytest.fixture
def paths(tmp_path, monkeypatch):
    for module in (engines, photos):
        monkeypatch.setattr(module, "WORKERS", 2)
    for level in range(20):
        write_image(tmp_path / f"{level}.png", np.full((8, 8, 3), level, np.uint8))
    return [tmp_path / f"{level}.png" for level in range(20)]


def test_results_keep_their_order_when_a_later_photo_ends_first(paths):
    second_done = threading.Event()

    def work(number, image):
        assert number or second_done.wait(10)
        second_done.set()
        return int(image.max())

    assert list(each_photo(paths, work, "", silent)) == [(level, level) for level in range(20)]


def test_bad_photos_are_named_and_either_skipped_or_the_end_of_the_job(paths):
    def work(number, image):
        if number == 5:
            raise InputError("too large at this scale")

    paths[3].write_bytes(b"")
    assert len(list(each_photo(paths, work, "", silent, skipped := []))) == 18
    assert [error.path for error in skipped] == [paths[3], paths[5]]
    with pytest.raises(InputError, match=r"3\.png: the file is empty"):
        list(each_photo(paths, work, "", silent))


@pytest.mark.parametrize(
    ("pixels_at_once", "most_read", "is_worker"), [(10_000, 5, True), (100, 2, False), (50, 1, False)]
)
def test_large_photos_go_in_pairs_or_alone(paths, monkeypatch, pixels_at_once, most_read, is_worker):
    monkeypatch.setattr(photos, "_PIXELS_AT_ONCE", pixels_at_once)
    monkeypatch.setattr(photos, "_PIXELS_OF_A_PAIR", 2 * pixels_at_once)
    read = []
    for number, _ in each_photo(paths, lambda *_: read.append(engines.this_thread.is_worker), "", silent):
        assert len(read) <= number + most_read
    assert read == [is_worker] * 20


@pytest.mark.parametrize("engine", [None, "onnxruntime"])
@pytest.mark.usefixtures("paths")
def test_a_worker_finds_what_a_single_call_does(trained, drawn_set, engine):
    detector, trays = Detector(trained.model, engine=engine), [sample.path for sample in drawn_set.samples]
    for number, found in each_photo(trays, lambda _, image: detector(image), "", silent):
        np.testing.assert_allclose(found.xyxy, detector(trays[number]).xyxy, atol=0.5)
