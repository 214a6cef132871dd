from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

from cottoneye import Detector, Finder, InputError
from cottoneye.core import outlines
from cottoneye.media.images import resize
from cottoneye.metrics.matching import match
from cottoneye.models import COTTON_MODEL, FINDER_MODEL, ROW_MODEL
from cottoneye.runtime.finder.kinds import OTHER, PIECE, SEED
from cottoneye.simulate import clutter
from cottoneye.simulate.bodies import Light
from cottoneye.simulate.compose import Placed, lay, photograph
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.simulate.grounds import GROUNDS, plain
from cottoneye.simulate.kinds import KINDS
from cottoneye.simulate.paint import to_uint8

HERE = Path(__file__).parent


def seeds(image, finder=None):
    found = (finder or Finder())(image)
    return found[found.class_id == SEED]


def assert_finds_just(truth, image):
    assert sorted(match(truth, seeds(image))) == list(range(len(truth)))


def test_the_bundled_file_is_small_and_in_int8():
    assert FINDER_MODEL.stat().st_size <= 3_000_000
    assert b"DequantizeLinear" in FINDER_MODEL.read_bytes()


@pytest.mark.parametrize("scale", [0.3, 0.6, 1, 3])
def test_touching_seeds_are_found_at_any_size(scale):
    image, truth = draw_cotton_tray((40, 10, 10), size_px=(800, 600), clumping=0.9)
    assert_finds_just(truth.with_boxes(truth.xyxy * scale), resize(image, scale))


@pytest.mark.parametrize(("grade", "margin_px"), [(0, 0), (1, 4), (2, 4), (0, 150)])
def test_one_seed_may_fill_the_frame(grade, margin_px):
    image, truth = draw_cotton_tray(np.eye(3, dtype=int)[grade], seed=grade, size_px=(640, 640), length_px=400)
    left, top, right, bottom = (truth.xyxy[0] + margin_px * np.array([-1, -1, 1, 1])).clip(0).astype(int)
    assert_finds_just(truth.with_boxes(truth.xyxy - (left, top, left, top)), image[top:bottom, left:right])


def test_no_seed_is_lost_or_doubled_where_tiles_meet():
    image, truth = draw_cotton_tray((600, 0, 0), size_px=(3000, 500), length_px=42)
    assert_finds_just(truth, image)


def test_thin_seeds_are_found_at_every_angle():
    assert Finder()(HERE / "12-thin.jpg").class_id.tolist() == [SEED] * 12


@pytest.mark.parametrize("kind", ["grass", "paddy"])
def test_thin_seeds_side_by_side_on_a_diagonal_are_not_one_large_seed(kind):
    rng, image = np.random.default_rng(1), np.full((700, 700, 3), 30, np.uint8)
    bodies = KINDS[kind](rng, 50, 20)
    step = np.ptp(bodies[0].hull, axis=0)[1] * np.array([0.74, -0.74])
    row = [Placed(body, number * step + (120, 580), np.pi / 4) for number, body in enumerate(bodies)]
    lay(image, row, Light(1, 0.5, 0.55, 0.3, 0.14))
    found = seeds(photograph(rng, image, unevenness=0.02, blur_px=0.55, grain=1.8))
    assert len(found) == 20
    assert np.median(outlines.sides(found.outlines), 0) == pytest.approx(row[0].sides_px, rel=0.1)


def test_flat_thin_shapes_in_a_regular_row_are_no_pattern():
    image = np.full((700, 700, 3), 30, np.uint8)
    for step in range(20):
        cv2.ellipse(image, (150 + 19 * step, 550 - 19 * step), (60, 12), 45, 0, 360, (225, 220, 205), -1, cv2.LINE_AA)
    assert len(seeds(image)) == 20


def test_one_size_does_not_hide_another():
    assert np.bincount(Finder()(HERE / "55-mixed-sizes.jpg").class_id).tolist() == [15, 40]


def test_a_pool_of_light_on_a_dark_mat_is_no_seed():
    y, x = np.indices((1000, 750))
    mat = 20 + 70 * np.exp(-((np.hypot(x / 750 - 0.5, y / 1000 - 0.5) / 0.35) ** 2))
    image, truth = draw_cotton_tray(
        (5, 0, 0), coat="red", size_px=(750, 1000), length_px=50, ground=np.dstack([mat] * 3)
    )
    assert_finds_just(truth, image)


def test_a_tray_of_little_but_pieces_still_has_whole_seeds_as_its_measure(untidy_tray):
    assert np.bincount(Finder()(untidy_tray(6, pieces=30)).class_id)[[SEED, PIECE]].tolist() == [6, 30]


@pytest.mark.parametrize("seed", [1, 6, 10, 12])
def test_the_bare_part_of_a_tray_is_no_heap(seed):
    for counts in ((3, 0, 0), (0, 0, 3)):
        assert Finder()(draw_cotton_tray(counts, seed=seed, length_px=70)[0]).class_id.tolist() == [0] * 3


def test_bare_grounds_are_not_taken_for_seeds():
    grounds = (ground(np.random.default_rng(0), (600, 800), 40) for ground in GROUNDS.values())
    counts = dict(zip(GROUNDS, (len(seeds(to_uint8(ground))) for ground in grounds), strict=True))
    assert counts == dict.fromkeys(GROUNDS, 0)


@pytest.mark.parametrize("seed", range(4))
def test_an_empty_dish_is_no_seed(seed):
    rng = np.random.default_rng(seed)
    canvas = plain(rng, (480, 640), 30)
    clutter.dish(rng, canvas, 30, plain)
    assert len(seeds(to_uint8(canvas))) == 0


def test_a_coin_a_ruler_writing_and_dust_are_not_counted():
    rng, ground = np.random.default_rng(0), np.full((600, 800, 3), 220, np.float32)
    for paint in (clutter.ruler, clutter.coin, clutter.dust, clutter.handwriting):
        paint(rng, ground, 40)
    image, truth = draw_cotton_tray((12, 0, 0), size_px=(800, 600), length_px=50, ground=ground)
    assert_finds_just(truth, image)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (20, 20), (40, 33_000)])
def test_a_sliver_of_a_photo_has_no_seeds(shape):
    assert len(seeds(np.full((*shape, 3), 200, np.uint8))) == 0


def test_threads_get_what_one_caller_would():
    images = [draw_cotton_tray((count, 0, 0), size_px=(320, 240))[0] for count in (3, 9, 14, 20)]
    with ThreadPoolExecutor(4) as pool:
        assert [len(found) for found in pool.map(seeds, images)] == [3, 9, 14, 20]


def test_the_engine_is_the_one_asked_for_and_both_agree():
    image, _ = draw_cotton_tray((20, 5, 5), size_px=(480, 360))
    finder = Finder(engine="onnxruntime")
    assert finder.engine.name == "onnxruntime"
    assert sorted(match(seeds(image), seeds(image, finder))) == list(range(30))


def test_a_trained_detector_decides_what_is_a_seed_and_the_rest_is_still_listed():
    image, truth = draw_cotton_tray((12, 0, 0), size_px=(480, 360), length_px=66)
    found = seeds(image, Finder(COTTON_MODEL))
    assert sorted(match(truth, found)) == list(range(12))
    assert np.median(np.divide(*outlines.sides(found.outlines).T)) > 1.55  # Upright ellipses would be rounder.
    assert Finder(ROW_MODEL)(image).class_id.tolist() == [OTHER] * 12


def test_a_finder_is_no_detector():
    with pytest.raises(InputError, match="seed finder"):
        Detector(FINDER_MODEL)


def test_clean_outlines_are_measured_within_a_percent():
    image = np.full((600, 800, 3), 30, np.uint8)
    for number in range(12):
        centre = 110 + 190 * (number % 4), 110 + 190 * (number // 4)
        cv2.ellipse(image, centre, (70, 45), 17 * number, 0, 360, (215, 190, 140), -1, cv2.LINE_AA)
    assert np.abs(outlines.sides(seeds(image).edges) / (141, 91) - 1).mean() < 0.01
