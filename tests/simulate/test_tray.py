import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from cottoneye.core import boxes
from cottoneye.media.images import read_image
from cottoneye.simulate.grounds import GROUNDS
from cottoneye.simulate.kinds import KINDS
from cottoneye.simulate.layout import scatter
from cottoneye.simulate.sets import write_dataset
from cottoneye.simulate.tray import draw_tray


@given(st.integers(0, 10**6), st.floats(12, 70), st.floats(0, 0.8))
def test_any_tray_can_be_drawn_and_its_truth_fits_together(seed, seed_px, cover):
    tray = draw_tray(seed, (160, 128), seed_px, cover)
    assert tray.image.shape == (128, 160, 3)
    assert tray.image.dtype == np.uint8
    length, width = tray.sides_px.T
    sides = boxes.sides(tray.labels.xyxy)
    assert (length >= width).all()
    assert (np.hypot(*sides.T) >= length - 0.01).all()
    assert (sides.max(1, initial=0) <= np.hypot(length, width) + 0.01).all()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_at_the_size_asked_for(kind):
    bodies = KINDS[kind](np.random.default_rng(0), 30, 9)
    assert np.median([np.sqrt(np.ptp(body.hull, axis=0).prod()) for body in bodies]) == pytest.approx(30, rel=0.1)


@pytest.mark.parametrize("ground", GROUNDS)
def test_every_ground_can_be_drawn_empty_and_drawn_again(ground):
    first, again = (draw_tray(3, (96, 64), cover=0, grounds=[GROUNDS[ground]]) for _ in range(2))
    assert len(first.labels) == 0
    assert (first.image == again.image).all()


@given(st.integers(0, 10**6), st.integers(2, 60), st.floats(0, 1))
def test_seeds_are_pushed_apart_and_stay_on_the_tray(seed, count, clumping):
    area = np.array([10.0, 20, 310, 270])
    centres, _ = scatter(np.random.default_rng(seed), np.full((count, 2), 20.0), area, clumping=clumping)
    assert pdist(centres).min() > 17
    assert ((centres > area[:2] + 7) & (centres < area[2:] - 7)).all()


def test_pictures_become_a_set_on_disk(tmp_path):
    pictures = [(tray.image, tray.labels) for tray in (draw_tray(seed, (96, 64), 20) for seed in range(3))]
    dataset = write_dataset(tmp_path, ["seed"], {"train": pictures[:2], "val": pictures[2:]})
    (sample,) = dataset.part("val")
    assert (len(dataset.part("train")), sample.width, sample.height) == (2, 96, 64)
    assert sample.labels is pictures[2][1]
    assert np.abs(read_image(sample.path) - pictures[2][0].astype(int)).mean() < 5
