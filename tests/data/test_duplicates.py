import cv2
import numpy as np
import pytest

from cottoneye import InputError
from cottoneye.data.duplicates import Pair, find_copies, linked_groups
from cottoneye.data.fingerprints import take_fingerprints
from cottoneye.data.trained_on import pack, trained_on, united

CHANGES = {
    "mirrored": lambda image: image[:, ::-1],
    "upside down": lambda image: image[::-1],
    "turned": np.rot90,
    "darker": lambda image: image * 0.6,
    "brighter": lambda image: image * 1.3,
    "noisy": lambda image: image + np.random.default_rng(0).normal(0, 15, image.shape),
    "squeezed": lambda image: cv2.resize(image, (160, 160)),
}


def prints_of(samples):
    prints, errors = take_fingerprints(samples)
    assert not errors
    return prints


@pytest.mark.parametrize("change", CHANGES)
def test_an_augmented_copy_is_found(photo, scene, change):
    samples = [photo(f"{n}.jpg", scene(n)) for n in range(6)]
    copy = photo("copy.jpg", CHANGES[change](scene(2)))
    assert find_copies(prints_of([*samples, copy])) == [Pair(2, 6, "near")]
    assert trained_on(pack(prints_of(samples[:4])), [*samples, copy]) == [True] * 4 + [False, False, True]


@pytest.mark.parametrize("places", [None, 0], ids=["scattered", "in the same places"])
def test_different_seeds_on_one_ground_are_no_copies(photo, scene, places):
    samples = [photo(f"{n}.jpg", scene(n, places)) for n in range(40)]
    prints = prints_of(samples)
    assert find_copies(prints) == []
    assert not any(trained_on(pack(prints[:30]), samples[30:]))


@pytest.mark.parametrize(("greys", "classes"), [((120, 40), [0]), ((20, 70), [1])])
def test_other_colours_in_the_same_places_make_another_photo(photo, greys, classes):
    def draw(left, right):
        ground = cv2.circle(np.full((150, 203, 3), 220, np.uint8), (50, 60), 25, (left,) * 3, -1)
        return cv2.circle(ground, (140, 90), 25, (right,) * 3, -1)

    assert find_copies(prints_of([photo("a.png", draw(40, 120)), photo("b.png", draw(*greys), classes=classes)])) == []


def test_one_more_seed_makes_another_photo(photo, scene):
    ground = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 400, (150, 203)), (0, 0), 3)[..., None] + scene(0)
    more = cv2.circle(ground.copy(), (100, 12), 6, (20, 20, 20), -1)
    assert find_copies(prints_of([photo("a.jpg", ground), photo("b.jpg", more)])) == []


def test_many_copies_of_one_photo_make_one_group(photo, scene):
    images = [np.rot90(scene(0) * gain, turns) for gain in (1, 0.7, 1.2) for turns in range(4)]
    samples = [photo(f"{n}.jpg", image) for n, image in enumerate([*images, scene(1)])]
    assert linked_groups(13, (pair[:2] for pair in find_copies(prints_of(samples)))) == [list(range(12)), [12]]


def test_same_bytes_and_roboflow_names(photo, scene):
    names = {"a_jpg.rf.0f.jpg": 0, "b_jpg.rf.1e.jpg": 1, "a_jpg.rf.2d.jpg": 2, "c.jpg": 1}
    prints = prints_of([photo(name, scene(seed)) for name, seed in names.items()])
    assert set(find_copies(prints)) == {Pair(0, 2, "roboflow"), Pair(1, 3, "exact")}
    assert find_copies(prints, first=1) == [Pair(0, 2, "roboflow")]


def test_records_unite_and_a_damaged_one_is_refused(photo, scene):
    samples = [photo(f"{n}.jpg", scene(n)) for n in range(3)]
    first, second, _ = (pack([each]) for each in prints_of(samples))
    assert trained_on(united(first, united(second, "")), samples) == [True, True, False]
    with pytest.raises(InputError, match="damaged"):
        trained_on(first[4:], samples)


def test_the_record_of_a_large_set_stays_small_and_knows_every_file(photo, scene):
    sample = photo("last.jpg", scene(0))
    (last,) = prints_of([sample])
    rng = np.random.default_rng(0)
    others = [type(last)(sample, rng.bytes(32), last.thumbnail, rng.normal(size=(24, 24))) for _ in range(20_000)]
    record = pack([*others, last])
    assert len(record) < 301_000
    assert trained_on(record, [sample]) == [True]
