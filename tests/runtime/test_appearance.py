import numpy as np
import pytest

from cottoneye.core.boxes import centres, from_centres
from cottoneye.runtime.appearance import (
    describe,
    other_exposure,
    other_ground,
    other_lighting,
    other_shape,
    strangers,
    summarise,
    tray_spread,
)
from cottoneye.simulate.cotton import draw_cotton_tray

SIZE_PX = (480, 360)


@pytest.fixture(scope="module")
def summary():
    trays = [draw_cotton_tray((14, 13, 13), seed=seed, size_px=SIZE_PX) for seed in range(4)]
    descriptions = np.concatenate([describe(image, truth.xyxy) for image, truth in trays])
    return summarise(descriptions, np.concatenate([truth.class_id for _, truth in trays]))


def judged(summary, counts=(36, 2, 2), gain=1.0, **drawing):
    image, truth = draw_cotton_tray(counts, seed=9, size_px=SIZE_PX, **drawing)
    seeds = describe((image * np.array(gain)).clip(0, 255).astype(np.uint8), truth.xyxy)
    return (
        strangers(summary, seeds).mean(),
        other_lighting(summary, seeds, truth.class_id),
        other_ground(summary, seeds),
    )


@pytest.mark.parametrize("counts", [(40, 0, 0), (0, 0, 40)])
@pytest.mark.parametrize("gain", [0.92, 1.05])
def test_a_new_lot_of_the_same_seed_is_familiar_whatever_its_damage(summary, counts, gain):
    unlike, lighting, ground = judged(summary, counts, gain)
    assert (unlike <= 0.05, lighting, ground) == (True, False, False)


@pytest.mark.parametrize("coat", ["red", "green", "blue"])
def test_another_coat_is_unlike(summary, coat):
    assert judged(summary, coat=coat)[0] > 0.8


@pytest.mark.parametrize("gain", [0.6, (1.1, 0.95, 0.7)])
def test_other_lighting_is_told(summary, gain):
    assert judged(summary, gain=gain)[1]


@pytest.mark.parametrize(("gain", "other"), [(1, False), (0.75, True)])
def test_other_exposure_is_told_where_the_ground_says_nothing(summary, gain, other):
    image, truth = draw_cotton_tray((36, 2, 2), seed=9, size_px=SIZE_PX)
    summary = summary | {"tray_spread": [0.1] * 9}
    seeds = describe(np.where(image < 140, image * gain, image).astype(np.uint8), truth.xyxy)
    assert (other_lighting(summary, seeds, truth.class_id), other_exposure(summary, seeds, truth.class_id)) == (
        False,
        other,
    )


def test_every_coat_that_was_taught_is_the_usual_exposure():
    trays = [draw_cotton_tray((20, 0, 0), size_px=SIZE_PX, coat=coat) for coat in ("none", "none", "red", "blue")]
    *taught, other = (describe(image, truth.xyxy) for image, truth in trays)
    described = np.concatenate(taught), np.zeros(60, int)
    summary = summarise(*described) | {"tray_spread": tray_spread(*described, np.arange(60) // 20)}
    assert [other_exposure(summary, seeds, np.zeros(20, int)) for seeds in (*taught, other)] == [False] * 3 + [True]


def test_another_ground_is_not_other_lighting(summary):
    assert judged(summary, ground=np.full((8, 8, 3), (90, 130, 190)))[1:] == (False, True)


@pytest.mark.parametrize("counts", [(40, 0, 0), (0, 0, 40)])
def test_a_crop_of_another_shape_is_told(summary, counts):
    image, truth = draw_cotton_tray(counts, seed=9, size_px=SIZE_PX)
    shapes = [truth.xyxy, *(from_centres(centres(truth.xyxy), np.array(sides)) for sides in ([30, 33], [12, 40]))]
    assert [other_shape(summary, describe(image, xyxy)) for xyxy in shapes] == [False, True, True]
