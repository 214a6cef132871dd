import json
import shutil

import numpy as np
import pytest

from cottoneye import InputError, convert, load_dataset
from cottoneye.data.classes import renumbered
from cottoneye.data.load import read_dataset

NAMES = "names: [undamaged, slightly damaged, seriously damaged]\n"
ENTRIES = [
    ("yolo_names_list", "data.yaml"),
    ("yolo_names_list", "labels/train/seed_a.txt"),
    ("yolo_labelimg_flat", "classes.txt"),
    ("voc_plain", "seed_a.xml"),
    ("coco_backslashes", "annotations.json"),
    ("labelme_polygon", "seed_a.json"),
    ("cvat_xml", "annotations.xml"),
]


def summary(path):
    dataset = load_dataset(path)
    return {
        sample.path.name: (
            sample.split,
            [dataset.classes[i] for i in sample.labels.class_id],
            sample.labels.xyxy.tolist(),
        )
        for sample in dataset.samples
    }


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def causes(path):
    return [(fault.cause, fault.line) for fault in read_dataset(path)[1]]


@pytest.mark.parametrize(("name", "file"), ENTRIES)
def test_files_saved_again_on_windows(case, name, file):
    folder = case(name)
    before, text = summary(folder), (folder / file).read_text(encoding="utf-8")
    (folder / file).write_bytes(f"\n{text}\n\n".replace("\n", " \r\n").encode("utf-8-sig"))
    assert summary(folder) == before
    (folder / file).write_bytes(text.encode("utf-16"))
    with pytest.raises(InputError, match=f"{file.rpartition('/')[2]}:1: .*UTF-8"):
        load_dataset(folder)


@pytest.mark.parametrize(
    "places",
    [
        "train: C:\\Users\\lab\\seeds\\images\\train\nval: D:/seeds/images/val/\n",
        "path: ../datasets/seeds\ntrain: images\\train\nvalid: ./images/val\ntest:\n",
        "Train:\t[Images/Train]\nVal:\n\t- images/val  # held out\n",
        "",
    ],
)
def test_data_yaml_from_another_computer_or_typed(case, places):
    folder = case("yolo_names_list")
    before = summary(folder)
    (folder / "data.yaml").write_text(places + NAMES)
    assert summary(folder) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('train: "C:\\Users\\lab"\n' + NAMES, ":1: .*single quotes"),
        ("train: images/train\nval: other/valid/images\n" + NAMES, ":2: val is at"),
        ("nc: 2\n" + NAMES, ":1: nc is 2, but 3"),
        ("names: [“a”, “b”, “c”]\n", ":1: .*curly quotes"),
        ("names: [a, b, a]\n", ":1: .*repeats"),
        ("names：[a, b]\n", "plain colon"),
        (NAMES + NAMES, ":2: 'names' is given twice"),
    ],
)
def test_data_yaml_slips_are_named(case, text, message):
    folder = case("yolo_names_list")
    (folder / "data.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_dataset(folder)


def test_names_that_look_like_other_values_stay_text(case):
    folder = case("yolo_names_list")
    (folder / "data.yaml").write_text("names: [no, 01, 1.50]\n")
    assert load_dataset(folder).classes == ["no", "01", "1.50"]


def test_a_copied_set_reads_its_own_photos(case, tmp_path):
    original = case("yolo_names_list")
    edit(original / "data.yaml", "train:", f"path: {original}\ntrain:")
    copy = shutil.copytree(original, tmp_path / "download" / "copy")
    assert all(sample.path.is_relative_to(copy) for sample in load_dataset(copy.parent).samples)


def test_photo_lists_from_another_computer(case):
    folder = case("yolo_txt_lists")
    (folder / "train.txt").write_text("C:\\lab\\images\\SEED_A.JPG\n/mnt/lab/images/gone.jpg\n")
    assert summary(folder).keys() == {"seed_a.jpg", "seed_b.jpg"}
    assert causes(folder) == [("missing_photo", 2)]


def test_val_that_is_the_train_folder_is_no_val(case):
    folder = case("yolo_names_list")
    edit(folder / "data.yaml", "images/val", "images/train")
    assert [sample.split for sample in load_dataset(folder).samples] == ["train", "train"]
    assert causes(folder) == [("train_val_overlap", None)]


def test_a_part_whose_labels_are_misplaced_is_not_taken_as_empty(case):
    folder = case("yolo_names_list")
    (folder / "labels/train").rename(folder / "labels/training")
    with pytest.raises(InputError, match="no train photo has a label file"):
        load_dataset(folder)


def test_each_labelimg_folder_has_its_own_class_order(case):
    folder = case("yolo_labelimg_flat")
    (folder / "day 2").mkdir()
    for name in ("seed_b.jpg", "seed_b.txt"):
        (folder / name).rename(folder / "day 2" / name)
    (folder / "day 2/classes.txt").write_text("seriously damaged\nmouldy\nundamaged\n")
    assert summary(folder)["seed_b.jpg"][1] == ["undamaged", "seriously damaged"]


def test_classes_that_labelimg_renumbered_are_not_misread(case):
    folder = case("yolo_names_list")
    (folder / "labels/val/classes.txt").write_text("undamaged\nseriously damaged\n")
    with pytest.raises(InputError, match=r"classes\.txt:2: 'seriously damaged' is class 1 here, but 2"):
        load_dataset(folder)


def test_every_bad_row_is_found(case):
    folder = case("yolo_names_list")
    rows = ["0 .5 .5 .2", "0 nan .5 .2 .2", "1.5 .5 .5 .2 .2", "0 .5 .5 0 .2", "0, .5, .5, .2, .2, 0.9 # sure"]
    (folder / "labels/train/seed_a.txt").write_text("\n".join(rows))
    dataset, _ = read_dataset(folder)
    assert causes(folder) == [("wrong_column_count", 1), ("bad_number", 2), ("class_out_of_range", 3), ("empty_box", 4)]
    assert dataset.samples[0].labels.xyxy.tolist() == [[128, 96, 192, 144]]


def test_keypoints_are_not_taken_for_a_polygon(case):
    folder = case("yolo_names_list")
    edit(folder / "data.yaml", "nc:", "kpt_shape: [1, 2]\nnc:")
    (folder / "labels/train/seed_a.txt").write_text("0 .5 .5 .2 .2 .1 .1")
    assert summary(folder)["seed_a.jpg"][2] == [[128, 96, 192, 144]]


@pytest.mark.parametrize(("had_runs", "out"), [(False, None), (True, None), (False, "runs/copy")])
def test_results_written_inside_a_set_are_no_part_of_it(case, monkeypatch, had_runs, out):
    monkeypatch.chdir(folder := case("voc_plain"))
    if had_runs:
        (folder / "runs").mkdir()
    before = summary(folder)
    assert len(load_dataset(convert(".", out=out).folder).samples) == 3
    assert summary(folder) == before


def test_two_formats_in_one_folder_need_a_choice(case):
    folder = case("voc_plain")
    shutil.copytree(case("labelme_polygon"), folder, dirs_exist_ok=True)
    with pytest.raises(InputError, match=r"voc .* labelme"):
        load_dataset(folder)
    assert [load_dataset(folder / name).format for name in ("seed_a.xml", "seed_a.json")] == ["voc", "labelme"]


def test_a_photo_not_yet_labelled_is_left_out_and_a_damaged_label_is_not(case, caplog):
    folder = case("voc_plain")
    (folder / "seed_b.xml").unlink()
    assert summary(folder).keys() == {"seed_a.jpg", "seed_c.jpg"}
    assert "seed_b.jpg" in caplog.text
    (folder / "seed_b.xml").touch()
    with pytest.raises(InputError, match=r"seed_b\.xml.*empty"):
        load_dataset(folder)


def test_labels_made_on_a_photo_of_another_size_are_refused(case):
    folder = case("voc_exif_rotated")
    edit(folder / "seed_a.xml", "320</width><height>240", "240</width><height>320")
    with pytest.raises(InputError, match="EXIF rotation"):
        load_dataset(folder)


def test_voc_faults_have_their_line(case):
    folder = case("voc_plain")
    edit(folder / "seed_a.xml", "<xmin>50", "<xmin>50,5")
    assert causes(folder) == [("decimal_comma", 5)]


def test_a_label_never_takes_the_namesake_in_another_part(case):
    folder = case("coco_roboflow")
    edit(folder / "valid/_annotations.coco.json", "seed_b.jpg", "seed_a.jpg")
    assert ("label_without_image", None) in causes(folder)
    assert not load_dataset(folder).part("val")


def test_coco_crowds_are_kept_apart(case):
    folder = case("coco_backslashes")
    edit(folder / "annotations.json", '"iscrowd": 0', '"iscrowd": 1')
    sample = load_dataset(folder).samples[0]
    assert (len(sample.labels), sample.crowds.xyxy.tolist()) == (2, [[20, 30, 130, 90]])


def test_coco_parts_by_file_name(case):
    folder = case("coco_id_gaps")
    whole = folder / "annotations/instances_default.json"
    for part, kept in (("train2017", slice(1)), ("val2017", slice(1, 3))):
        path = shutil.copy(whole, whole.with_name(f"instances_{part}.json"))
        edit_json(path, lambda top, kept=kept: top.update(images=top["images"][kept], annotations=[]))
    assert [sample.split for sample in load_dataset(folder).samples] == ["train", "val", "val"]


def test_cvat_turned_shapes_become_upright_boxes(case):
    folder = case("cvat_xml")
    shapes = (
        '<box label="a" xtl="100" ytl="100" xbr="140" ybr="120" rotation="90"/><tag label="dusty"/>'
        '<ellipse label="a" cx="50" cy="50" rx="10" ry="10" rotation="45"/><polygon label="a" points="1,2;9,4;5,8"/>'
    )
    edit(folder / "annotations.xml", 'seed_c.jpg" width="320" height="240">', f'seed_c.jpg">{shapes}')
    np.testing.assert_allclose(summary(folder)["seed_c.jpg"][2], [[110, 90, 130, 130], [40, 40, 60, 60], [1, 2, 9, 8]])


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("yolo_tabs", "data.yaml", LAUGHS + "names: *a29\n", "one plain value"),
        ("yolo_tabs", "data.yaml", "names: " + "[" * 50_000, "nested past"),
        ("yolo_tabs", "data.yaml", "#" * 300_000, "past the limit"),
        ("yolo_tabs", "labels/val/seed_b.txt", "0\n" * 1_000_001, "past the limit"),
        ("voc_plain", "seed_a.xml", '<!DOCTYPE a [<!ENTITY b "b">]><annotation>&b;</annotation>', "entities"),
        ("voc_plain", "seed_a.xml", "<annotation>" + "<a>" * 50_000, "nested past"),
        ("coco_backslashes", "annotations.json", "[" * 500_000, "nested past"),
        ("coco_backslashes", "annotations.json", '{"categories": [\n{},\n]}', "comma after the last"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_would_blow_up_are_refused(case, name, file, content, message):
    folder = case(name)
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        load_dataset(folder)


def test_classes_are_matched_to_a_model_by_name(case, caplog):
    dataset = load_dataset(case("yolo_names_list"))
    matched = renumbered(dataset, ["Seriously_Damaged", "mouldy", "undamaged"])
    assert matched.classes == ["Seriously_Damaged", "mouldy", "undamaged", "slightly damaged"]
    assert matched.samples[0].labels.class_id.tolist() == [2, 3, 0]
    assert "slightly damaged" in caplog.text
    with pytest.raises(InputError, match="share no name"):
        renumbered(dataset, ["a", "b", "c"])
