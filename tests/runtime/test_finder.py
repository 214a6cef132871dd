from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from cottoneye.media.images import resize
from cottoneye.metrics.matching import match
from cottoneye.models import FINDER_MODEL
from cottoneye.runtime.finder import find_seeds
from cottoneye.simulate import clutter
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.simulate.grounds import GROUNDS, plain
from cottoneye.simulate.paint import to_uint8


def assert_finds_just(truth, image):
    assert sorted(match(truth, find_seeds(image))) == list(range(len(truth)))


def test_the_bundled_file_is_small():
    assert FINDER_MODEL.stat().st_size <= 1_500_000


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


def test_thin_seeds_side_by_side_on_a_diagonal_are_each_counted():
    image = np.full((700, 700, 3), 30, np.uint8)
    for step in range(20):
        cv2.ellipse(image, (150 + 19 * step, 550 - 19 * step), (60, 12), 45, 0, 360, (225, 220, 205), -1, cv2.LINE_AA)
    assert len(find_seeds(image)) == 20


def test_bare_grounds_are_seldom_taken_for_seeds():
    grounds = (ground(np.random.default_rng(0), (600, 800), 40) for ground in GROUNDS.values())
    assert sum(len(find_seeds(to_uint8(ground))) for ground in grounds) <= 1  # A dome in crumpled paper may be.


@pytest.mark.parametrize("seed", range(4))
def test_an_empty_dish_is_no_seed(seed):
    rng = np.random.default_rng(seed)
    canvas = plain(rng, (480, 640), 30)
    clutter.dish(rng, canvas, 30, plain)
    assert len(find_seeds(to_uint8(canvas))) == 0


def test_a_coin_a_ruler_and_dust_are_not_counted():
    rng, ground = np.random.default_rng(0), np.full((600, 800, 3), 220, np.float32)
    for paint in (clutter.ruler, clutter.coin, clutter.dust):
        paint(rng, ground, 40)
    image, truth = draw_cotton_tray((12, 0, 0), size_px=(800, 600), length_px=50, ground=ground)
    assert_finds_just(truth, image)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (20, 20)])
def test_a_sliver_of_a_photo_has_no_seeds(shape):
    assert len(find_seeds(np.full((*shape, 3), 200, np.uint8))) == 0


def test_threads_get_what_one_caller_would():
    images = [draw_cotton_tray((count, 0, 0), size_px=(320, 240))[0] for count in (3, 9, 14, 20)]
    with ThreadPoolExecutor(4) as pool:
        assert [len(found) for found in pool.map(find_seeds, images)] == [3, 9, 14, 20]
