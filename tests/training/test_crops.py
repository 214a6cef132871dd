from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cottoneye import Detections
from cottoneye.core import boxes
from cottoneye.data.dataset import Sample
from cottoneye.media.images import write_image
from cottoneye.training.cache import PhotoCache, load_photo
from cottoneye.training.crops import Crops
from cottoneye.training.plan import Plan
from cottoneye.training.recipe import Recipe


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """Photos of one red disc each, on grey."""
    folder, samples = tmp_path_factory.mktemp("discs"), []
    for number in range(12):
        image, x = np.full((200, 300, 3), 114, np.uint8), 60 + 15 * number
        cv2.circle(image, (x, 90), 20, (255, 0, 0), -1)
        write_image(folder / f"{number}.png", image)
        samples.append(Sample(folder / f"{number}.png", 300, 200, Detections([[x - 20, 70, x + 21, 111]])))
    return samples


def make_crops(samples, **settings):
    recipe = Recipe(brightness=0, colour=0, batch=2, **settings)
    plan = Plan.of(samples, recipe)
    return Crops(PhotoCache(samples, plan, recipe), plan, recipe)


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([0, 1]), st.sampled_from([None, 480]))
def test_boxes_follow_their_objects_through_every_change(discs, step, paste, image_px):
    batch = make_crops(discs, mosaic=0, paste=paste, near_objects=1, image_px=image_px).batch(step)
    for image, labels in zip(batch.images, batch.labels, strict=True):
        red = (image[..., 0] > 185).astype(np.float32)
        whole = labels.xyxy[((labels.xyxy > 1) & (labels.xyxy < len(image) - 1)).all(1)]
        for (x, y), radius in zip(boxes.centres(whole) - 0.5, boxes.sizes(whole) / 2, strict=True):
            angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
            rim = red[
                np.rint(y + 0.85 * radius * np.sin(angles)).astype(int),
                np.rint(x + 0.85 * radius * np.cos(angles)).astype(int),
            ]
            assert rim.mean() > 0.7
        assert red.sum() > 0.7 * np.pi / 4 * boxes.areas(whole).sum() and len(labels)


def test_photos_of_one_seed_become_trays(discs):
    def objects(paste):
        return sum(len(labels) for labels in make_crops(discs, paste=paste).batch(0).labels)

    assert objects(1) > 2 * objects(0)


def test_a_small_cache_stays_within_its_limit_and_still_visits_every_photo(discs):
    recipe = Recipe(batch=1, crop_px=64, epochs=1)
    cache = PhotoCache(discs, Plan.of(discs, recipe), recipe, limit_bytes=600_000)
    seen = set()
    for step in range(12):
        photos = cache.at(step)
        assert sum(photo.image.nbytes for photo in photos) <= 600_000
        seen |= {photo.labels.xyxy[0, 0] for photo in photos}
    assert len(seen) == 12


def test_a_crowd_is_blanked_but_a_boxed_object_in_it_stays(discs):
    path, labels, crowds = discs[0].path, Detections([[40, 70, 60, 111]]), Detections([[0, 0, 300, 200]])
    image = load_photo(Sample(path, 300, 200, labels, crowds=crowds), 1).image
    assert image[90, 50].tolist() == [255, 0, 0] and image[90, 70].tolist() == [114, 114, 114]


@given(st.integers(320, 6000), st.floats(0, 1))
def test_any_object_size_is_brought_to_one_that_fits_the_crop(photo_px, share):
    object_px = 10 * (0.95 * photo_px / 10) ** share
    plan = Plan.of([Sample(Path(), photo_px, photo_px, Detections([[0, 0, object_px, object_px]]))], Recipe())
    assert 15 <= object_px * plan.scale <= 0.75 * plan.crop_px and plan.crop_px % 32 == 0


def test_photos_of_the_same_view_at_another_resolution_are_brought_to_one_size():
    samples = [Sample(Path(), 600 * f, 400 * f, Detections([[0, 0, 30 * f, 30 * f]])) for f in (1, 1, 1, 4)]
    wider = Sample(Path(), 2400, 1600, Detections([[0, 0, 30, 30]]))
    plan = Plan.of([*samples, wider], Recipe())
    assert [plan.scale_of(sample) for sample in (samples[0], samples[3], wider)] == [1, 0.25, 1]
