import numpy as np
import pytest

from cottoneye.core import boxes
from cottoneye.simulate.belt import draw_belt
from cottoneye.simulate.drive import Drive, score
from cottoneye.simulate.row import MULTIPLE, SHELTERED, SINGLE, Row, draw_row, draw_row_photos
from cottoneye.simulate.scene import PinholeCamera

SMALL = PinholeCamera((640, 360), 450)


def overhead(scene, bud, offset_mm=0):
    """The bud's centre in the picture, and how much of it shows, from `offset_mm` before it."""
    labels, visible = scene.labels((bud.along_mm - offset_mm, 0, 0))
    expected = np.array([offset_mm, bud.across_mm]) * 450 / (1300 - bud.height_mm) + (320, 180)
    distances = np.linalg.norm(boxes.centres(labels.xyxy) - expected, axis=1)
    return distances.min(), visible[distances.argmin()]


def test_the_same_seed_draws_the_same_row():
    first, again, other = (draw_row(5, seed, SMALL).picture((900, 0, 0), 800) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_buds_have_true_parallax_and_only_sheltered_ones_are_covered_from_overhead():
    scene = draw_row(25, 3, SMALL, Row(sheltered=0.4, multiple=0.3))
    assert {bud.class_id for bud in scene.targets} == {SINGLE, MULTIPLE, SHELTERED}
    assert max(overhead(scene, bud, offset_mm)[0] for bud in scene.targets for offset_mm in (-200, 150)) < 1.5
    shown = np.array([overhead(scene, bud)[1] for bud in scene.targets])
    sheltered = np.array([bud.class_id == SHELTERED for bud in scene.targets])
    assert shown[~sheltered].min() > 0.9
    assert 0.35 < np.median(shown[sheltered]) < 0.8


def test_photos_are_labelled_with_each_class():
    assert {int(class_id) for _, labels in draw_row_photos(8) for class_id in labels.class_id} == {0, 1, 2}


def test_belt_labels_lie_on_dark_seeds():
    scene = draw_belt(12, [-10, 10], PinholeCamera((640, 360), 1000, 300))
    image, (labels, _) = scene.picture((180, 0, 0)), scene.labels((180, 0, 0))
    assert len(labels) >= 4
    for left, top, right, bottom in labels.xyxy.astype(int):
        assert image[top:bottom, left:right].mean() < image.mean() - 25


def test_drive_has_the_stated_shake_and_noise():
    drive = Drive(np.random.default_rng(0), 800, 16_000, shake_mm=2, speed_noise=0.01, speed_bias=0.02)
    times = np.linspace(0, drive.duration_s, 2000)
    shake = np.array([drive.place_mm(time) for time in times]) - np.outer(times, (800, 0, 0))
    readings = np.array([drive.reading(time) for time in times])
    assert drive.duration_s == pytest.approx(20, abs=0.01)
    assert np.sqrt((shake**2).mean(0)) == pytest.approx([2, 2, 2], rel=0.15)
    assert (readings.mean(), readings.std()) == pytest.approx((816, 8), rel=0.05)


def test_score_tells_every_kind_of_mistake():
    buds = draw_row(5, 0, SMALL, Row(multiple=0)).targets
    a, b, c, _, e = (np.array([bud.along_mm, bud.across_mm, bud.height_mm]) for bud in buds)
    cuts = np.array([a + 9, b + np.array([0, 0, 21]), c, c + 1, e + np.array([50, 0, 0])])
    judged = score(buds, {0, 1, 2}, cuts, (10, 10, 20))
    assert (judged.hits, judged.off_target, judged.doubled, judged.missed, judged.false_commands) == (1, 1, 1, 2, 1)
    assert score(buds, set(), cuts, (10, 10, 20)).false_commands == 5
    assert score(buds, {0, 1, 2}, np.array([]), (10, 10, 20)).missed == 5
