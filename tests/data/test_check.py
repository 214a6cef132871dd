import pytest

from cottoneye import InputError, check, read_image
from cottoneye.media.draw import colour
from cottoneye.media.images import write_image


def test_counts_sizes_and_sheet(case, tmp_path):
    audit = check(case("yolo_names_list"), out=tmp_path / "out")
    assert audit.photos == {"train": 2, "val": 1}
    assert audit.boxes["slightly damaged"] == {"train": 1, "val": 0}
    assert audit.sizes_px["slightly damaged"] == pytest.approx([(50 * 90) ** 0.5] * 3, abs=0.1)
    assert [note.cause for note in audit.notes] == ["class_not_in_part"]
    sheet = read_image(audit.sheet).astype(int)
    assert all((abs(sheet - colour(class_id)).max(2) < 20).sum() > 100 for class_id in range(3))
    with pytest.raises(InputError, match="overwrite=True"):
        check(tmp_path / "yolo_names_list", out=tmp_path / "out")


def test_one_pass_finds_faults_of_every_kind(case, tmp_path):
    folder = case("wrong_decimal_comma")
    train, val = folder / "images/train", folder / "images/val"
    write_image(val / "mirrored.jpg", read_image(train / "seed_a.jpg")[:, ::-1])
    (train / "seed_c.jpg").write_bytes((train / "seed_c.jpg").read_bytes()[:1500])
    (train / "empty.jpg").touch()
    (folder / "labels/val/lost.txt").touch()
    audit = check(folder, out=tmp_path / "out")
    assert {(fault.file.name, fault.cause) for fault in audit.faults} == {
        ("seed_a.txt", "decimal_comma"),
        ("seed_c.jpg", "unreadable_photo"),
        ("empty.jpg", "unreadable_photo"),
        ("lost.txt", "label_without_image"),
        ("mirrored.jpg", "train_val_overlap"),
    }
    assert [(each.exact, each.crosses_splits) for each in audit.duplicates] == [(False, True)]


def test_slips_in_class_names_are_noted(case, cli):
    label = case("voc_plain") / "seed_b.xml"
    label.write_text(label.read_text().replace("undamaged", "Undamaged"))
    outcome = cli("check", label.parent)
    assert outcome.code == 0
    assert "'undamaged' and 'Undamaged'" in outcome.out


def test_a_set_that_cannot_be_read_at_all_still_gets_its_fault(case, cli):
    folder = case("yolo_tabs")
    (folder / "data.yaml").write_text("names: [a")
    outcome = cli("check", folder)
    assert (outcome.code, "data.yaml:1:" in outcome.out) == (1, True)
