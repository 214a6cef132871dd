from pathlib import Path

import pytest

from cottoneye import Detections, InputError, check, load_dataset, split
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.sources import evident_sources
from cottoneye.data.split import training_parts
from cottoneye.data.trained_on import trained_on


@pytest.fixture
def as_set(tmp_path):
    return lambda samples: Dataset(tmp_path / "set", ["common", "rare"], samples)


def parts_of(folder):
    return {sample.path.name: sample.split for sample in load_dataset(folder).samples}


def test_split_is_stratified_and_seeded(photo, scene, as_set, tmp_path):
    dataset = as_set([photo(f"{n}.jpg", scene(n), classes=[int(n % 4 == 0)]) for n in range(40)])
    results = [split(dataset, out=tmp_path / str(n), test=0.1, seed=seed) for n, seed in enumerate((1, 1, 2))]
    for result in results:
        assert result.boxes == {"common": {"train": 21, "val": 6, "test": 3}, "rare": {"train": 7, "val": 2, "test": 1}}
    first, same, other = (parts_of(result.folder) for result in results)
    assert first == same != other


def test_a_set_augmented_before_splitting_comes_out_clean(photo, scene, as_set, tmp_path):
    images = [image for n in range(10) for image in (scene(n), scene(n)[::-1], scene(n) * 0.7)]
    result = split(as_set([photo(f"{n}.jpg", image) for n, image in enumerate(images)]), out=tmp_path / "out")
    parts = parts_of(result.folder)
    assert (result.groups, result.photos) == (10, {"train": 24, "val": 6})
    assert all(parts[f"{n}.jpg"] == parts[f"{n - n % 3}.jpg"] for n in range(30))
    audit = check(result.folder, out=tmp_path / "check")
    assert (audit.faults, [each.crosses_splits for each in audit.duplicates]) == ([], [False] * 10)


@pytest.mark.parametrize(
    ("name", "pattern"), [("plot{0}_{1}.jpg", None), ("f{1}-{2}.jpg", r"-(\w)"), ("{2}/f{1}{0}.jpg", "^[^/]+/")]
)
def test_tiles_and_frames_stay_together(photo, scene, as_set, tmp_path, name, pattern):
    samples = [photo(name.format(n // 4, n % 4, "abcde"[n // 4]), scene(n)) for n in range(20)]
    parts = parts_of(split(as_set(samples), out=tmp_path / "out", group=pattern).folder)
    held = {n // 4 for n, each in enumerate(samples) if parts[each.path.name] == "val"}
    assert (len(held), list(parts.values()).count("val")) == (1, 4)


@pytest.mark.parametrize(
    ("name", "groups"),
    [("IMG_{n}", 0), ("20240501_{n}", 0), ("grade{kind}_{n}", 0), ("20240501_P{tray}_x{n}_y0", 8), ("{tray}/f{n}", 0)],
)
def test_only_names_that_evidently_share_a_source_group(name, groups):
    samples = [
        Sample(
            Path(name.format(n=n, kind=n % 5, tray=n // 5) + ".jpg"), 9, 9, Detections([[0, 0, 5, 5]], None, [n % 5])
        )
        for n in range(40)
    ]
    assert len(evident_sources(samples)) == groups


def test_a_given_test_part_stays_and_takes_its_copies(photo, scene, as_set, tmp_path):
    samples = [photo(f"{n}.jpg", scene(n), "train") for n in range(6)] + [photo("t.jpg", scene(0)[::-1], "test")]
    parts = parts_of(split(as_set(samples), out=tmp_path / "out").folder)
    assert {name for name, part in parts.items() if part == "test"} == {"0.jpg", "t.jpg"}
    own = training_parts(as_set(samples))
    assert {each.path.stem for each in own.train + own.val} == set("12345")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"val": 20}, "shares"),
        ({"group": "("}, "regular expression"),
        ({"group": "z"}, "none"),
        ({"group": "jpg"}, "few"),
    ],
)
def test_impossible_splits_are_refused(photo, scene, as_set, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        split(as_set([photo(f"{n}.jpg", scene(n)) for n in range(3)]), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_training_drops_copies_of_val_photos(photo, scene, as_set, caplog):
    samples = [photo(f"{n}.jpg", scene(n), "train") for n in range(3)] + [photo("v.jpg", scene(1)[::-1], "val")]
    parts = training_parts(as_set(samples))
    assert (parts.train, parts.val) == ([samples[0], samples[2]], samples[3:])
    assert "leaks" in caplog.text


def test_val_gives_way_if_training_would_be_left_with_no_boxes(case, caplog):
    parts = training_parts(load_dataset(case("wrong_train_val_overlap")))
    assert [each.path.name for each in parts.train] == ["seed_a.jpg", "seed_c.jpg"]
    assert [each.path.name for each in parts.val] == ["seed_b.jpg"]
    assert "left out of scoring" in caplog.text


def test_training_splits_a_set_that_has_no_val_and_remembers_its_part(photo, scene, as_set, caplog):
    samples = [photo(f"{n}.jpg", scene(n)) for n in range(11)]
    samples[3].path.write_bytes(samples[3].path.read_bytes()[:2000])
    parts = training_parts(as_set(samples))
    assert trained_on(parts.fingerprints, parts.train + parts.val) == [True] * 8 + [False] * 2
    assert "3.jpg: the image is truncated" in caplog.text


def test_the_only_photo_of_a_class_is_trained_on(photo, scene, as_set):
    parts = training_parts(as_set([photo(f"{n}.jpg", scene(n), classes=[n]) for n in range(2)]))
    assert (len(parts.train), parts.val) == (2, [])
