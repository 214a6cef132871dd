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
    batch = make_crops(discs, mosaic=0, paste=paste, near_objects=1, image_px=image_px).batch(step, 0.01)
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
        return sum(len(labels) for labels in make_crops(discs, paste=paste).batch(0, 0).labels)

    assert objects(1) > 2 * objects(0)


def test_a_field_is_turned_only_while_its_objects_will_yet_be_seen_often(tmp_path):
    sky_above = np.linspace(255, 0, 256, dtype=np.uint8)[:, None, None] * np.ones((256, 256, 3), np.uint8)
    leaves = np.random.default_rng(0).integers(0, 60, (64, 64, 1), np.uint8).repeat(4, 0).repeat(4, 1).repeat(3, 2)
    write_image(tmp_path / "tray.png", sky_above)
    write_image(tmp_path / "field.png", cv2.add(sky_above, leaves))

    def upright(done, scene="field", **settings):
        sample = Sample(tmp_path / f"{scene}.png", 256, 256, Detections([[118, 118, 138, 138]]))
        crops = make_crops([sample], mosaic=0, zoom=0, paste=0, **settings)
        images = np.concatenate([crops.batch(step, done).images for step in range(1000, 1100)])
        return np.mean(images[:, 0].mean((1, 2)) > images[:, -1].mean((1, 2)) + 100)

    assert upright(0.1) < 0.45 and upright(1, "tray") < 0.45 and 0.55 < upright(1) < 0.8
    assert upright(1, turn=1) < 0.45 and upright(0.1, turn=0) == 1


def test_a_longer_run_takes_larger_batches(discs):
    batches = [Plan.of(discs, Recipe(minutes=minutes, crop_px=256)).batch for minutes in (1, 5, 30, 600)]
    assert batches == [8, 12, 24, 24]


def test_a_large_jpeg_that_is_decoded_small_keeps_its_boxes(tmp_path):
    image = np.zeros((1501, 2003, 3), np.uint8)
    image[1200:1400, 1700:1900] = 255
    write_image(tmp_path / "large.jpg", image)
    photo = load_photo(Sample(tmp_path / "large.jpg", 2003, 1501, Detections([[1700, 1200, 1900, 1400]])), 0.2)
    left, top, width, height = cv2.boundingRect((photo.image[..., 0] > 127).astype(np.uint8))
    assert photo.labels.xyxy[0] == pytest.approx([left, top, left + width, top + height], abs=0.6)
    assert photo.image.shape[:2] == pytest.approx((300, 401), abs=1)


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
