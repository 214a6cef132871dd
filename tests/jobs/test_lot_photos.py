import shutil

import numpy as np
import pytest
import zxingcpp

from cottoneye import InputError, Lot, grade, read_image
from cottoneye.media.images import resize, write_image
from cottoneye.models import COTTON_MODEL, ROW_MODEL
from cottoneye.seeds.photo_files import missing
from cottoneye.simulate.cotton import draw_cotton_tray


@pytest.fixture(scope="module")
def drawn():
    return [draw_cotton_tray((20, 0, 4), seed=seed, size_px=(640, 480), length_px=56)[0] for seed in range(3)]


@pytest.fixture
def photos(drawn, tmp_path):
    paths = [tmp_path / "photos" / name for name in ("A/1.png", "B/1.png", "B/2.png")]
    for path, image in zip(paths, drawn, strict=True):
        write_image(path, image)
    return paths


@pytest.fixture
def record(photos, tmp_path):
    lot = grade(photos[0], COTTON_MODEL, limit_percent=30, out=tmp_path / "first").lot
    lot.regrade(0, "slightly damaged")
    lot.save(tmp_path / "first" / "lot.json")
    return tmp_path / "first" / "lot.json"


def test_trays_are_added_and_the_reviews_kept(cli, photos, record, tmp_path):
    before = record.read_bytes()
    result = cli("grade", record, photos[1].parent, "--model", COTTON_MODEL, "--out", "more", "--json").json
    assert (result["seeds"], result["reviewed"], result["limit_percent"]) == (72, 1, 30)
    assert record.read_bytes() == before
    lot = Lot.open(tmp_path / "more" / "lot.json")
    assert np.bincount(lot.seeds["photo"]).tolist() == [24] * 3
    lot.undo()
    assert (len(lot.photos), lot.seeds.tobytes()) == (1, Lot.open(record).seeds.tobytes())


def test_a_tray_that_the_lot_has_already_is_not_counted_again(photos, record, tmp_path):
    write_image(tmp_path / "turned.jpg", np.rot90(resize(read_image(photos[0]), 0.9)))
    graded = grade([record, tmp_path / "turned.jpg", photos[1], photos[0]], COTTON_MODEL, out=tmp_path / "a")
    assert (graded.assessment.seeds, [photo.copy_of for photo in graded.lot.photos]) == (48, [None, 0, None, 0])
    moved = photos[0].rename(tmp_path / "moved.png")
    with pytest.raises(InputError, match="moved or changed"):
        grade([record, moved], COTTON_MODEL, out=tmp_path / "b")
    assert grade([record, moved], COTTON_MODEL, photos_in=tmp_path, out=tmp_path / "b").assessment.seeds == 24


def test_trays_need_the_lots_own_model(cli, photos, record):
    assert "not the model that graded the lot" in cli("grade", record, photos[1], "--model", ROW_MODEL).err
    assert cli("grade", record, photos[1]).code == 2


def test_moved_photos_are_found_by_their_content(photos, record, tmp_path):
    photos[0].rename(photos[1].parent / "renamed.png")
    assert len(missing(Lot.open(record))) == 1
    found = grade(record, photos_in=tmp_path / "photos", out=tmp_path / "again").lot
    assert (found.photos[0].path.name, missing(found)) == ("renamed.png", [])


def test_an_archive_holds_the_whole_lot_wherever_it_is_moved(photos, tmp_path):
    grade(photos, COTTON_MODEL, archive=True, out=tmp_path / "archive")
    shutil.rmtree(tmp_path / "photos")
    lot = Lot.open((tmp_path / "archive").rename(tmp_path / "elsewhere") / "lot.json")
    assert ([photo.path.name for photo in lot.photos], missing(lot)) == (["1.png", "1-2.png", "2.png"], [])


def test_an_archive_is_never_partial_and_replaces_no_other_photo(photos, record, tmp_path):
    grade(photos[1], COTTON_MODEL, archive=True, out=tmp_path / "archive")
    with pytest.raises(InputError, match="another photo has this name"):
        grade(record, archive=True, out=tmp_path / "archive", overwrite=True)
    photos[0].unlink()
    with pytest.raises(InputError, match="moved or changed"):
        grade(record, archive=True, out=tmp_path / "other")


def test_a_folder_of_several_lots_is_never_merged_unasked(cli, photos):
    command = "grade", "photos", "--model", COTTON_MODEL, "--json"
    assert "(A, B), which may be several lots" in cli(*command).err
    assert cli(*command, "--name", "both").json["seeds"] == 72
    each = cli(*command, "--each", "--variety", "V 1").json["lots"]
    assert [(lot["name"], lot["seeds"], lot["details"]) for lot in each] == [
        ("A", 24, {"variety": "V 1"}),
        ("B", 48, {"variety": "V 1"}),
    ]


def test_one_bad_photo_leaves_none_of_several_lots_written(cli, photos, tmp_path):
    (photos[1].parent / "bad.jpg").touch()
    assert cli("grade", "photos", "--each", "--model", COTTON_MODEL, "--out", "lots").code == 1
    assert list(tmp_path.glob("lots/*/*")) == []


@pytest.mark.parametrize("kind", ["Code128", "QRCode"])
def test_the_name_can_come_from_a_barcode(kind, drawn, tmp_path, caplog):
    code = np.array(zxingcpp.create_barcode("XJ-27/0142", getattr(zxingcpp.BarcodeFormat, kind)).to_image(scale=3))
    label = np.full((len(code), 640, 3), 255, np.uint8)
    label[:, : code.shape[1]] = code[..., None]
    for name, image in (("coded", np.vstack([label, drawn[0]])), ("plain", drawn[0])):
        write_image(tmp_path / f"{name}.jpg", image)
    names = [
        grade(tmp_path / f"{name}.jpg", COTTON_MODEL, barcode=True, out=tmp_path / name).lot.name
        for name in ("coded", "plain")
    ]
    assert names == ["XJ-27/0142", "plain"]
    assert caplog.text.count("No barcode") == 1
