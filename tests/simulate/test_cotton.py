import numpy as np
import pytest

from cottoneye.core import boxes
from cottoneye.simulate.cotton import draw_cotton_tray


def seed_pixels(image, box):
    left, top, right, bottom = box.round().astype(int)
    return image[top:bottom, left:right]


def test_a_tray_holds_the_seeds_asked_for_and_all_are_in_view():
    image, truth = draw_cotton_tray((30, 7, 3), size_px=(640, 480), clumping=1)
    assert image.shape == (480, 640, 3)
    assert np.bincount(truth.class_id).tolist() == [30, 7, 3]
    assert (boxes.clip(truth.xyxy, 640, 480) == truth.xyxy).all()


def test_the_seed_number_alone_decides_the_picture():
    first, again, other = (draw_cotton_tray((3, 1, 1), seed=seed, size_px=(200, 200))[0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_an_empty_tray_is_bare():
    image, truth = draw_cotton_tray((0, 0, 0), size_px=(200, 200))
    assert len(truth) == 0
    assert image.min() > 150


@pytest.mark.parametrize("seed", range(5))
def test_the_true_box_hugs_the_seed(seed):
    image, truth = draw_cotton_tray((1, 0, 0), seed=seed, coat="red", size_px=(160, 160))
    rows, columns = np.nonzero(image[..., 0] - image[..., 1].astype(int) > 20)
    assert truth.xyxy[0] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2)


@pytest.mark.parametrize(("coat", "channel"), [("red", 0), ("green", 1), ("blue", 2)])
def test_coats_have_their_colour(coat, channel):
    image, truth = draw_cotton_tray((1, 0, 0), coat=coat, size_px=(96, 96))
    assert seed_pixels(image, truth.xyxy[0]).mean((0, 1)).argmax() == channel


def test_only_broken_seeds_show_their_kernel():
    image, truth = draw_cotton_tray((10, 0, 10), coat="blue", size_px=(800, 600), length_px=70, clumping=0)
    crops = [seed_pixels(image, box).astype(int) for box in truth.xyxy]
    kernel = np.array([(crop[..., 0] - crop[..., 2] > 30).mean() for crop in crops])
    assert kernel[truth.class_id == 2].min() > kernel[truth.class_id == 0].max()
