import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from cottoneye import Detections, InputError, convert, load_dataset
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.media.images import write_image

FORMATS = ("yolo", "voc", "coco", "labelme")
WORDS = st.text("abZ09_é完好بذرة<>&'\"#:,-[]{}*!%@|\\/=“", min_size=1, max_size=8) | st.sampled_from(
    ["no", "null", "1"]
)


@st.composite
def photos(draw, classes):
    width, height = draw(st.integers(8, 300)), draw(st.integers(8, 300))
    starts = st.tuples(st.integers(0, width // 2 - 2), st.integers(0, height // 2 - 2))
    corners = []
    for x, y in draw(st.lists(starts, max_size=4, unique=True)):
        left, top = 2 * x + draw(st.floats(0, 0.4)), 2 * y + draw(st.floats(0, 0.4))
        corners.append([left, top, draw(st.floats(left + 1, width)), draw(st.floats(top + 1, height))])
    return width, height, Detections(corners, class_id=[draw(st.integers(0, classes - 1)) for _ in corners])


@given(st.data(), st.lists(st.sampled_from(FORMATS), min_size=1, max_size=4), st.booleans())
def test_round_trips_keep_classes_parts_and_boxes(data, formats, in_parts):
    classes = data.draw(st.lists(WORDS, min_size=1, max_size=4, unique=True))
    with tempfile.TemporaryDirectory() as scratch:
        samples = []
        for index, (width, height, labels) in enumerate(
            data.draw(st.lists(photos(len(classes)), min_size=1, max_size=3))
        ):
            path = Path(scratch, "source", f"种子 {index}.v2.png")
            write_image(path, np.zeros((height, width, 3), np.uint8))
            split = data.draw(st.sampled_from(["train", "val", "test"])) if in_parts else None
            samples.append(Sample(path, width, height, labels, split))
        dataset = Dataset(Path(scratch, "source"), classes, samples)
        for step, format in enumerate(formats):
            dataset = load_dataset(convert(dataset, format, out=Path(scratch, str(step))).folder)
            assert (dataset.format, dataset.classes) == (format, classes)
    for before, after in zip(samples, sorted(dataset.samples, key=lambda each: each.path.name), strict=True):
        assert (after.path.name, after.width, after.split) == (before.path.name, before.width, before.split)
        assert after.labels.class_id.tolist() == before.labels.class_id.tolist()
        np.testing.assert_allclose(after.labels.xyxy, before.labels.xyxy, atol=0.53 if "voc" in formats else 0.03)


@pytest.mark.parametrize("format", FORMATS)
def test_photos_with_one_name_keep_their_own_labels(photo, scene, tmp_path, format):
    names = ["a/1.jpg", "b/1.jpg", "b/1.png", "b_1.jpg", "classes.jpg"]
    samples = [photo(name, scene(n), classes=[n]) for n, name in enumerate(names)]
    convert(Dataset(tmp_path / "set", list("vwxyz"), samples), format, out=tmp_path / "out")
    copies = {each.labels.class_id.item(): each.path.read_bytes() for each in load_dataset(tmp_path / "out").samples}
    assert copies == {n: each.path.read_bytes() for n, each in enumerate(samples)}


def test_coco_opens_in_the_reference_tool_and_keeps_crowds(case, tmp_path, caplog):
    source = case("coco_backslashes") / "annotations.json"
    source.write_text(source.read_text().replace('"iscrowd": 0', '"iscrowd": 1', 1))
    coco = COCO(convert(source, "coco", out=tmp_path / "coco").folder / "images/_annotations.coco.json")
    assert (len(coco.imgs), len(coco.anns), len(coco.getAnnIds(iscrowd=True))) == (3, 5, 1)
    convert(source, "yolo", out=tmp_path / "yolo")
    assert "crowd" in caplog.text


def test_only_an_earlier_copy_is_replaced_and_only_if_asked(case, tmp_path):
    source, theirs, out = case("voc_plain"), case("yolo_tabs"), tmp_path / "out"
    convert(source, "yolo", out=out)
    (out / "notes.md").touch()
    with pytest.raises(InputError, match="overwrite=True"):
        convert(source, "coco", out=out)
    convert(source, "coco", out=out, overwrite=True)
    assert (load_dataset(out).format, (out / "notes.md").exists()) == ("coco", True)
    with pytest.raises(InputError, match="not written by cottoneye"):
        convert(source, "coco", out=theirs, overwrite=True)
    for inside in (out, out / "copy"):
        with pytest.raises(InputError, match="inside the set"):
            convert(out, "voc", out=inside, overwrite=True)


def test_a_cancelled_copy_leaves_the_earlier_one(case, tmp_path):
    def cancel(stage, done, total):
        if done:
            raise KeyboardInterrupt

    source, out = case("voc_plain"), tmp_path / "out"
    convert(source, "yolo", out=out)
    before = set(out.rglob("*"))
    with pytest.raises(KeyboardInterrupt):
        convert(source, "coco", out=out, overwrite=True, progress=cancel)
    assert set(out.rglob("*")) == before


def test_a_copy_is_drafted_in_a_folder_that_is_open_to_other_users(case, tmp_path):
    out, modes = tmp_path / "out", set()
    convert(case("voc_plain"), out=out, progress=lambda *_: modes.update(path.stat().st_mode for path in out.iterdir()))
    assert modes == {out.stat().st_mode}
