"""The photo and label cases of tests/inputs. Its videos are in tests/media/test_video.py."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cottoneye import InputError, load_dataset, read_image
from cottoneye.media.images import image_size, list_images

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
WORDS = {"truncated": "truncated", "empty_file": "empty", "not_an_image": "not an image"}


def cases(kind, outcome):
    return [pytest.param(name, case, id=name) for name, case in EXPECTED[kind].items() if case["outcome"] == outcome]


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def read_only(case):
    """Gives a read-only copy of a case, and checks afterwards that not a byte of it has changed."""
    before = {}

    def copy(name):
        folder = case(Path(name).name)
        before[folder] = snapshot(folder)
        for path in (*before[folder], folder):
            path.chmod(0o555)
        return folder

    yield copy
    for folder, files in before.items():
        for path in (folder, *files):
            path.chmod(0o755)
        assert snapshot(folder) == files


@pytest.mark.parametrize(("name", "expected"), cases("images", "ok"))
def test_photo_reads_as_a_viewer_shows_it(name, expected):
    image = read_image(INPUTS / name)
    like = np.asarray(Image.open(INPUTS / expected["like"]).convert("RGB"))
    assert (image.dtype, image.flags.c_contiguous, image.flags.writeable) == (np.uint8, True, True)
    assert list(image_size(INPUTS / name)) == expected["size"] == [image.shape[1], image.shape[0]]
    assert np.abs(image.astype(int) - like).mean() <= expected["max_mean_error"]
    assert INPUTS / name in list_images(INPUTS / "images")


@pytest.mark.parametrize(("name", "expected"), cases("images", "skip"))
def test_litter_is_passed_over(name, expected):
    assert (INPUTS / name).exists()
    assert INPUTS / name not in list_images(INPUTS / "images")


@pytest.mark.parametrize(("name", "expected"), cases("images", "error"))
def test_broken_photo_is_named_with_its_cause(name, expected):
    with pytest.raises(InputError, match=f"{expected['file']}: .*{WORDS[expected['cause']]}"):
        read_image(INPUTS / name)


@pytest.mark.parametrize(("name", "expected"), cases("labels", "ok"))
def test_set_opens_checks_converts_and_splits(name, expected, read_only, cli):
    folder = read_only(name)
    for dataset in (load_dataset(folder), load_dataset(folder / expected["entry"])):
        assert dataset.format == expected["format"]
        order = list if expected["classes_ordered"] else sorted
        assert order(dataset.classes) == order(expected["classes"])
        samples = {sample.path.relative_to(folder).as_posix(): sample for sample in dataset.samples}
        assert samples.keys() == expected["images"].keys()
        for path, truth in expected["images"].items():
            sample = samples[path]
            assert ([sample.width, sample.height], sample.split) == (truth["size"], truth["split"])
            assert [dataset.classes[index] for index in sample.labels.class_id] == [box[0] for box in truth["boxes"]]
            corners = np.reshape([box[1:] for box in truth["boxes"]], (-1, 4))
            np.testing.assert_allclose(sample.labels.xyxy, corners, atol=expected["tolerance_px"])
    for command in ("check", "convert", "split"):
        assert cli(command, folder, "--json").code == 0


@pytest.mark.parametrize(("name", "expected"), cases("labels", "error"))
def test_faulty_set_fails_the_check(name, expected, read_only, cli):
    folder = read_only(name)
    outcome = cli("check", folder / expected["entry"], "--json")
    (fault,) = outcome.json["faults"]
    assert outcome.code == 1
    assert Path(fault["file"]) == folder / expected["file"]
    assert (fault["line"], fault["cause"]) == (expected["line"], expected["cause"])
    assert str(folder / expected.get("other_file", "")) in fault["problem"] or "other_file" not in expected
    place = f"{fault['file']}:{expected['line'] or ''}"
    assert place in cli("check", folder).out
    converted = cli("convert", folder)
    assert converted.code == (0 if expected.get("policy") else 1)
    assert place in converted.err or expected["cause"] == "train_val_overlap"
