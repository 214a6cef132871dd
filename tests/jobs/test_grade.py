import json
import re
import shutil

import numpy as np
import pytest

from cottoneye import Detector, InputError, demo, grade, read_image
from cottoneye.core import boxes
from cottoneye.jobs import lot_photos
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import resize, write_image
from cottoneye.models import COTTON_MODEL
from cottoneye.seeds.record import Lot
from cottoneye.seeds.verdict import assess
from cottoneye.simulate.cotton import draw_cotton_tray


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def tray(drawn):
    return drawn.graded.lot.photos[0].path


def test_the_demo_finds_the_known_truth(drawn):
    result = drawn.graded.assessment
    assert [sum(counts.values()) for counts in result.photo_counts] == [100] * 4
    assert result.damaged.low < drawn.true_share < result.damaged.high
    assert result.damaged.share == pytest.approx(drawn.true_share, abs=0.02)
    assert result.verdict == "pass"
    assert len((drawn.graded.folder / "truth.csv").read_text("utf-8").splitlines()) == 5


def test_the_report_is_one_file_and_owns_up_to_the_drawings(drawn):
    html = drawn.graded.report.read_text("utf-8")
    assert "seen only drawings" in html
    assert set(re.findall(r'(?:src|href)="(.{11})', html)) == {"data:image/"}
    assert html.count("<img") > 100


def test_the_demo_command_prints_the_truth(cli):
    result = cli("demo")
    assert result.code == 0
    assert re.search(r"Known truth +400", result.out)


def test_the_same_photo_twice_is_counted_once(cli, tray, tmp_path):
    shutil.copy(tray, "copy.jpg")
    write_image(tmp_path / "turned.jpg", np.rot90(resize(read_image(tray), 0.8)))
    result = cli("grade", tray, "copy.jpg", "turned.jpg", "--model", COTTON_MODEL, "--json").json
    assert (result["verdict"], result["seeds"]) == (None, 100)
    assert [photo["copy_of"] for photo in result["photos"]] == [None, str(tray), str(tray)]
    assert "copies" in [note["code"] for note in result["warnings"]]


def test_the_very_same_path_twice_is_flagged_too(tray):
    result = assess(grade_photos([tray, tray], COTTON_MODEL))
    assert (result.seeds, result.warnings[-1].code) == (100, "copies")


def test_an_unreadable_photo_stops_the_lot(cli, tray, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(tray.read_bytes()[:20_000])
    result = cli("grade", tray, "cut.jpg", "--model", COTTON_MODEL, "--limit", 50, "--out", "out")
    assert (result.code, result.out) == (1, "")
    assert "cut.jpg" in result.err
    assert not (tmp_path / "out").exists()


def test_an_empty_tray_is_withheld(tmp_path):
    write_image(tmp_path / "empty.png", np.full((480, 640, 3), 220, np.uint8))
    assert grade(tmp_path / "empty.png", COTTON_MODEL, limit_percent=5, out=tmp_path).verdict == "withheld"


def test_what_a_detector_has_no_box_for_counts_against_a_pass(untidy_tray, tmp_path, monkeypatch):
    detect = Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *given: (found := detect(*given))[boxes.sizes(found.xyxy) > 25])
    write_image(tmp_path / "lot.png", untidy_tray(30, pieces=15))
    lot = grade_photos(tmp_path, COTTON_MODEL, limit_percent=25)
    result = assess(lot)
    assert (result.seeds, result.matter["piece"], result.verdict) == (30, 15, "undecided")
    lot.remove(np.flatnonzero(lot.loose()))
    assert assess(lot).verdict == "pass"


def test_a_seed_that_a_detector_missed_is_no_chaff(tray, monkeypatch):
    detect = Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *given: detect(*given)[5:])
    lot = grade_photos(tray, COTTON_MODEL)
    assert (lot.remove_chaff(pieces=True), lot.loose().sum()) == (0, 5)


def test_another_threshold_than_the_card_s_has_no_known_mistakes(tray):
    assert assess(grade_photos(tray, Detector(COTTON_MODEL, confidence=0.93), limit_percent=50)).verdict == "withheld"


def test_a_reviewed_record_gives_a_new_report(cli, drawn, tmp_path):
    lot = Lot.open(drawn.graded.folder / "lot.json")
    lot.regrade(range(200), lot.grades[2])
    lot.save(tmp_path / "lot.json")
    saved = (tmp_path / "lot.json").read_bytes()
    result = cli("grade", "lot.json", "--language", "zh", "--limit", 20, "--out", "again")
    assert (result.code, (tmp_path / "lot.json").read_bytes()) == (0, saved)
    assert "不合格" in (tmp_path / "again" / "report.html").read_text("utf-8")
    assert json.loads((tmp_path / "again" / "lot.json").read_bytes())["limit_percent"] == 20


def test_no_model_or_an_impossible_limit_is_bad_usage(cli, tray):
    assert cli("grade", tray).code == cli("grade", tray, "--model", COTTON_MODEL, "--limit", 150).code == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"limit_percent": -1}, "percentage"), ({"sound": "whole"}, "no grade named"), ({"language": "fr"}, "en, zh")],
)
def test_bad_options_are_named(tray, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        grade(tray, COTTON_MODEL, out=tmp_path, **options)


def test_an_earlier_result_is_kept(drawn, tray):
    with pytest.raises(InputError, match="overwrite=True"):
        grade(tray, COTTON_MODEL, out=drawn.graded.folder)


def test_a_photo_that_passes_for_a_copy_counts_once_if_its_grade_differs(tmp_path, monkeypatch):
    for name, counts in (("a.png", (3, 0, 0)), ("b.png", (0, 0, 3))):
        write_image(tmp_path / name, draw_cotton_tray(counts, seed=1, length_px=70)[0])
    shutil.copy(tmp_path / "b.png", tmp_path / "c.png")
    survey = lot_photos.survey
    monkeypatch.setattr(lot_photos, "survey", lambda *given: (survey(*given)[0], {1: 0, 2: 0}))
    lot = grade_photos(tmp_path, COTTON_MODEL)
    assert ([photo.copy_of for photo in lot.photos], len(lot.seeds)) == ([None, None, 1], 6)


def test_a_lot_takes_the_name_of_the_folder_that_was_given(tmp_path, monkeypatch):
    write_image(tmp_path / "lot 17" / "scoop 1" / "tray.png", np.full((64, 64, 3), 220, np.uint8))
    monkeypatch.chdir(tmp_path / "lot 17" / "scoop 1")
    assert [grade_photos(source, COTTON_MODEL).name for source in ("..", "tray.png")] == ["lot 17", "tray"]
