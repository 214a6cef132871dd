from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cottoneye import Detections
from cottoneye.core import boxes
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import average_precision
from cottoneye.training.compare.noise import Difference, draw_photos, over_photos, over_seeds, resampled_map


def photos(rng, count):
    for index in range(count):
        objects = rng.integers(0, 5)
        xyxy = boxes.from_centres(rng.uniform(20, 180, (objects, 2)), rng.uniform(15, 40, (objects, 2)))
        labels, crowds = Detections(xyxy, class_id=rng.integers(0, 3, objects)), Detections([[0, 0, 60, 200]])
        yield Sample(Path(f"{index}.jpg"), 200, 200, labels, crowds=crowds)


def guess(rng, sample, jitter_px):
    xyxy, class_id = sample.labels.xyxy.repeat(2, 0), sample.labels.class_id.repeat(2)
    return Detections(xyxy + rng.uniform(-1, 1, xyxy.shape) * jitter_px, rng.random(len(xyxy)), class_id)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_a_resample_scores_as_the_photos_that_it_drew_would(seed):
    rng = np.random.default_rng(seed)
    samples = list(photos(rng, 6))
    found, draws = [guess(rng, sample, 6) for sample in samples], draw_photos(samples, 3)
    for counts, got in zip(draws, resampled_map(samples, found, 4, draws), strict=True):
        drawn = np.arange(6).repeat(counts)
        wanted = average_precision([samples[i] for i in drawn], [found[i] for i in drawn], 4)
        assert got == pytest.approx([wanted.map50, wanted.map50_95])


def test_the_interval_over_photos_tells_a_better_model_from_an_equal_one():
    rng = np.random.default_rng(0)
    samples = list(photos(rng, 60))
    draws = draw_photos(samples, 100)
    one, equal, better = (
        resampled_map(samples, [guess(rng, sample, jitter_px) for sample in samples], 3, draws)[None, :, 1]
        for jitter_px in (6, 6, 2)
    )
    low, high = over_photos(equal, one)
    assert low < 0 < high < over_photos(better, one)[0]


def test_tiles_of_one_photo_are_drawn_together():
    names = [f"IMG{photo}_{tile}.jpg" for photo in range(8) for tile in range(3)]
    draws = draw_photos([Sample(Path(name), 9, 9, Detections()) for name in names]).reshape(-1, 8, 3)
    assert (draws == draws[..., :1]).all()
    assert draws.mean(0) == pytest.approx(np.ones((8, 3)), abs=0.2)


def test_the_interval_over_seeds_is_welchs():
    scores, others = [0.71, 0.74, 0.69], [0.60, 0.68]
    assert over_seeds(scores, others) == pytest.approx(
        stats.ttest_ind(scores, others, equal_var=False).confidence_interval()
    )
    assert over_seeds([0.5, 0.5], [0.5, 0.5]) == (0, 0)
    assert over_seeds(scores, [0.6]) is None


@pytest.mark.parametrize(
    ("gap", "by_photos", "by_seeds", "verdict"),
    [
        (2, (1, 3), (1, 3), "better"),
        (-2, (-3, -1), (-3, -1), "worse"),
        (2, (1, 3), (-1, 5), "within the noise"),
        (2, (-1, 5), (1, 3), "within the noise"),
        (2, (1, 3), None, "better in this run"),
        (2e-4, (1e-4, 3e-4), None, "within the noise"),
        (2, None, (1, 3), "too few photos to tell"),
    ],
)
def test_a_difference_must_clear_both_intervals(gap, by_photos, by_seeds, verdict):
    assert Difference("b", "a", "map50", gap, by_photos, by_seeds).verdict == verdict
