import shutil
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest

from cottoneye import Detector, Finder, InputError, count, teach
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import resize, write_image
from cottoneye.metrics.matching import match
from cottoneye.models import COTTON_MODEL, FINDER_MODEL, ROW_MODEL
from cottoneye.seeds.record import UNLIKE
from cottoneye.seeds.verdict import assess
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.teaching.weights import FILE_NAME

SIZE_PX = (400, 300)


def tray(sound, broken, seed, **drawing):
    return draw_cotton_tray((sound, 0, broken), seed=seed, size_px=SIZE_PX, length_px=44, clumping=0, **drawing)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three trays of each grade, and one broken seed that was put among the sound."""
    folder = tmp_path_factory.mktemp("sorted")
    for number in range(3):
        write_image(folder / "完好" / f"{number}.png", tray(20, 0, number)[0])
        write_image(folder / "broken" / f"{number}.png", tray(0, 20, 10 + number)[0])
    write_image(folder / "完好" / "stray.png", draw_cotton_tray((0, 0, 1), seed=1, size_px=(96, 96))[0])
    return folder


@pytest.fixture(scope="module")
def taught(folder, second_look, tmp_path_factory):
    return teach(folder, sound="完好", out=tmp_path_factory.mktemp("model") / "model.onnx", backbone=second_look)


def test_the_card_holds_the_held_out_scores(taught):
    card = Detector(taught.path).card
    assert (card.kind, card.classes, card.sound) == ("taught", ["完好", "broken"], "完好")
    assert np.sum(card.confusion, (0, 2)).tolist() == [61, 60, 0]
    assert 0.85 < card.scores["balanced_accuracy"] < 1


def test_the_mis_sorted_seed_is_listed(taught):
    assert ("stray.png", 1, "broken") in [(one.path.name, one.number, one.looks_like) for one in taught.suspects]


@pytest.mark.parametrize("engine", [None, "onnxruntime"])
def test_the_file_grades_new_seeds_on_each_engine(taught, engine):
    image, truth = tray(12, 8, 50)
    detector = Detector(taught.path, engine=engine)
    found = detector(image)
    assert len(found) == 20
    assert np.mean(found.class_id == (truth.class_id[match(truth, found)] > 0)) >= 0.85
    assert len(detector(np.full((200, 200, 3), 220, np.uint8))) == 0


@pytest.mark.parametrize(
    ("coat", "gain", "reasons"), [("none", 1, []), ("blue", 1, ["unlike_colour"]), ("none", 0.55, ["unlike_lighting"])]
)
def test_another_coat_or_lighting_withholds_the_verdict(taught, tmp_path, coat, gain, reasons):
    write_image(tmp_path / "lot.png", (tray(22, 2, 60, coat=coat)[0] * gain).astype(np.uint8))
    result = assess(grade_photos(tmp_path, taught.path, limit_percent=80))
    assert (result.verdict, [note.code for note in result.reasons]) == ("withheld" if reasons else "pass", reasons)


def test_another_ground_does_not_matter_to_a_model_that_never_sees_it(taught, tmp_path):
    write_image(tmp_path / "lot.png", tray(22, 2, 60, ground=np.full((8, 8, 3), (110, 160, 230)))[0])
    assert assess(grade_photos(tmp_path, taught.path, limit_percent=80)).verdict == "pass"


@pytest.mark.parametrize(
    ("altered", "reason"),
    [
        (lambda image: cv2.GaussianBlur(image, (0, 0), 1.3), "unlike_blur"),
        (lambda image: resize(image, 0.45), "unlike_small"),
        (lambda image: resize(image, 2.5), "unlike_large"),
    ],
)
def test_a_photo_that_does_not_fit_the_card_gets_no_verdict(taught, tmp_path, altered, reason):
    write_image(tmp_path / "lot.png", altered(tray(22, 2, 60)[0]))
    result = assess(grade_photos(tmp_path, taught.path, limit_percent=80))
    assert (result.verdict, [note.code for note in result.reasons]) == ("withheld", [reason])


def test_damage_that_was_never_taught_counts_against_a_pass(taught, tmp_path):
    image, truth = tray(24, 0, 60)
    for left, top, right, bottom in truth.xyxy[:8].astype(int):
        end = image[top : top + (bottom - top) // 3, left:right]
        end[end.max(2) < 140] = end[end.max(2) < 140] * (0.7, 1, 1)
    write_image(tmp_path / "lot.png", image)
    lot = grade_photos(tmp_path, taught.path, limit_percent=30)
    assert np.count_nonzero(lot.seeds["unlike"] == UNLIKE.index("unusual")) >= 4
    assert assess(lot).verdict == "undecided"


def test_the_second_network_is_in_the_file_and_has_a_say(taught, monkeypatch):
    # Seeds of the grade that was not taught leave room for a second opinion.
    image, _ = draw_cotton_tray((8, 6, 6), seed=50, size_px=SIZE_PX, length_px=44, clumping=0)
    detector, results = Detector(taught.path), []
    for below in (0, 1.1):
        monkeypatch.setattr("cottoneye.runtime.grader._SECOND_LOOK_BELOW", below)
        results.append(detector(image))
    assert np.abs(results[0].confidence - results[1].confidence).max() > 0.03
    assert np.mean(results[0].class_id == results[1].class_id) >= 0.8


def test_only_a_lot_gives_the_sound_grade_the_benefit_of_the_doubt(taught, tmp_path, monkeypatch):
    for name in ("_ROTATE_BELOW", "_SECOND_LOOK_BELOW"):
        monkeypatch.setattr(f"cottoneye.runtime.grader.{name}", 0)
    write_image(tmp_path / "lot.png", tray(0, 6, 50)[0])
    alone = np.sort(Detector(taught.path)(tmp_path / "lot.png").confidence)
    in_lot = np.sort(grade_photos(tmp_path / "lot.png", taught.path).seeds["confidence"])
    assert taught.card.sound_odds > 3
    assert in_lot == pytest.approx(alone / (alone + taught.card.sound_odds * (1 - alone)), abs=1e-3)


def test_a_teaching_photo_is_flagged_and_gets_a_verdict_only_once_it_is_reviewed(taught, folder):
    lot = grade_photos(folder / "broken" / "0.png", taught.path, limit_percent=5)
    assert [note.code for note in assess(lot).reasons] == ["learned"]
    lot.confirm(lot.doubtful_first())
    assert assess(lot).verdict == "fail"
    assert [note.code for note in assess(grade_photos(folder / "broken" / "0.png", taught.path)).warnings] == [
        "taught_from"
    ]


def test_a_single_photo_and_its_copy_give_counts_but_no_verdict(cli, folder, backbone, tmp_path):
    shutil.copytree(folder / "完好", tmp_path / "few" / "sound")
    for name in ("a.png", "a copy.jpg"):
        write_image(tmp_path / "few" / "broken" / name, tray(0, 20, 10)[0])
    result = cli("teach", "few", "--backbone", backbone, "--out", "few.onnx", "--json")
    assert (result.code, result.json["confusion"], result.json["single_photo_grades"]) == (0, None, ["broken"])
    assert "Add a second photo" in result.err
    lot = ("grade", folder / "broken" / "1.png", "--model", "few.onnx", "--limit", 5, "--json")
    assert "Pass --sound" in cli(*lot).err
    graded = cli(*lot, "--sound", "sound").json
    assert (graded["verdict"], graded["seeds"], graded["reasons"][0]["code"]) == ("withheld", 20, "single_photo")


def test_a_photo_with_no_seed_found_is_a_column_of_the_confusion(folder, backbone, tmp_path):
    write_image(tmp_path / "empty.png", np.full((200, 200, 3), 220, np.uint8))
    photos = {"sound": folder / "完好", "broken": [folder / "broken", tmp_path / "empty.png"]}
    assert teach(photos, out=tmp_path / "m.onnx", backbone=backbone).to_json()["not_found"] == [0, 1]


def test_reviewed_seeds_are_learned_from_but_not_scored(cli, taught, folder, backbone, tmp_path):
    write_image(tmp_path / "lot.png", tray(12, 8, 50)[0])
    lot = grade_photos(tmp_path / "lot.png", taught.path)
    lot.regrade([0, 1, 2], "broken")
    photos = {grade: sorted((folder / grade).iterdir()) for grade in taught.grades}
    again = teach(photos, out=tmp_path / "again.onnx", backbone=backbone, lots=[lot, lot])
    assert again.card.training["seeds"] == {"完好": 61, "broken": 63}
    assert np.sum(again.confusion) == 121


def test_pieces_keep_a_lot_from_passing_until_they_are_reviewed(taught, untidy_tray, tmp_path):
    write_image(tmp_path / "lot.png", untidy_tray(32, pieces=14))
    lot = grade_photos(tmp_path / "lot.png", taught.path, limit_percent=14)
    pieces = lot.doubtful_first()[:14]
    lot.regrade(lot.doubtful_first()[14:], "完好")
    assert (assess(lot).seeds, assess(lot).matter["piece"], assess(lot).verdict) == (32, 14, "undecided")
    lot.confirm(pieces)
    assert (assess(lot).counts, assess(lot).verdict) == ({"完好": 32, "broken": 14}, "fail")
    lot.undo()
    lot.remove(pieces)
    assert assess(lot).verdict == "pass"


def test_a_heap_keeps_a_lot_from_passing_even_if_all_is_called_sound(taught, heap, tmp_path):
    write_image(tmp_path / "lot.png", heap)
    lot = grade_photos(tmp_path / "lot.png", taught.path, limit_percent=30)
    lot.regrade(lot.doubtful_first(), "完好")
    lot.confirm(lot.doubtful_first())
    assert assess(lot).verdict == "undecided"
    assert "some_unsplit" in [note.code for note in assess(lot).warnings]


def test_other_matter_of_a_seeds_size_counts_against_a_pass(taught, tmp_path):
    write_image(tmp_path / "lot.png", tray(30, 0, 60)[0])
    lot = grade_photos(tmp_path / "lot.png", taught.path, finder=ROW_MODEL)  # This detector sees no seed.
    assert (assess(lot).matter["other"], lot.loose().sum()) == (30, 30)


def test_a_second_box_on_a_seed_is_not_learned_as_litter(taught, folder, backbone, tmp_path):
    write_image(tmp_path / "lot.png", tray(12, 8, 50)[0])
    lot = grade_photos(tmp_path / "lot.png", taught.path)
    lot.remove(lot.add(0, lot.seeds["xyxy"][0] + 3, "broken"))
    assert not teach(folder, out=tmp_path / "again.onnx", backbone=backbone, lots=[lot]).card.knows_litter


def test_the_file_holds_its_finder_and_region_and_a_lot_records_them(folder, backbone, tmp_path):
    card = replace(Finder().engine.card, trained_on="the same, by another name")
    (tmp_path / "finder.onnx").write_bytes(card.model_file(onnx.load(FINDER_MODEL)))
    own = Finder(tmp_path / "finder.onnx", region=(0, 0, 0.5, 1))
    model = teach(folder, sound="完好", out=tmp_path / "model.onnx", backbone=backbone, finder=own).path
    (tmp_path / "finder.onnx").unlink()
    write_image(tmp_path / "lot.png", tray(22, 2, 60)[0])
    lot = grade_photos(tmp_path / "lot.png", model)
    assert lot.model.finder_sha256 == own.sha256 != Finder().sha256
    assert (lot.model.region, lot.model.other_finder, bool(lot.model.cottoneye)) == ([0, 0, 0.5, 1], False, True)
    assert 150 < lot.seeds["xyxy"].max(0)[2] <= 200
    whole = grade_photos(tmp_path / "lot.png", model, finder=Finder(), region=(0, 0, 1, 1), limit_percent=90)
    assert (assess(whole).seeds, assess(whole).reasons[0].code) == (24, "other_finder")


def test_a_trained_detector_can_be_the_finder(cli, backbone, tmp_path):
    for name, counts in (("sound", (12, 0, 0)), ("broken", (0, 0, 12))):
        for number in range(2):
            image, _ = draw_cotton_tray(counts, seed=number, size_px=(480, 360), length_px=66)
            write_image(tmp_path / "sorted" / name / f"{number}.png", image)
    assert cli("teach", "sorted", "--finder", COTTON_MODEL, "--backbone", backbone, "--out", "m.onnx").code == 0
    assert Finder(tmp_path / "m.onnx").sha256 == Finder(COTTON_MODEL).sha256 != Finder().sha256
    assert len(Detector(tmp_path / "m.onnx")(image)) == 12


@pytest.mark.parametrize("shown_by", ["empty", "lots"])
def test_litter_is_learned_and_then_set_aside(shown_by, untidy_tray, backbone, tmp_path):
    photos = {"sound": [], "broken": []}
    for number in range(6):
        name = list(photos)[number % 2]
        photos[name].append(tmp_path / f"{number}.png")
        write_image(photos[name][-1], untidy_tray(20, grade=2 * (number % 2), beads=2, seed=number))
    write_image(tmp_path / "lot.png", untidy_tray(20, pieces=4, beads=6, seed=10))
    write_image(tmp_path / "litter.png", untidy_tray(0, beads=12, seed=11))
    options = {"sound": "sound", "backbone": backbone}
    lesson = [tmp_path / "litter.png"]
    if shown_by == "lots":
        lesson = [grade_photos(lesson, teach(photos, out=tmp_path / "first.onnx", **options).path)]
        lesson[0].remove(lesson[0].doubtful_first())
    again = teach(photos, out=tmp_path / "again.onnx", **options, **{shown_by: lesson})
    assert again.card.training["seeds"] == {"sound": 60, "broken": 60}
    result = assess(grade_photos(tmp_path / "lot.png", again.path))
    assert (result.seeds, result.matter) == (20, {"piece": 4, "other": 6, "unsplit": 0})
    assert count(tmp_path / "lot.png", finder=again.path, out=tmp_path / "with").total == 20
    assert count(tmp_path / "lot.png", out=tmp_path / "without").total == 26


def test_an_empty_tray_that_holds_seeds_is_refused(folder, backbone, tmp_path):
    write_image(tmp_path / "full.png", tray(0, 20, 10)[0])
    with pytest.raises(InputError, match="Check that those hold no seeds"):
        teach(folder, out=tmp_path / "model.onnx", backbone=backbone, empty=tmp_path / "full.png")


def test_the_command_prints_the_confusion_and_keeps_an_earlier_model(cli, folder, backbone):
    command = ("teach", folder, "--sound", "完好", "--backbone", backbone, "--out", "m.onnx")
    first, second = cli(*command), cli(*command)
    assert (first.code, second.code) == (0, 1)
    assert "Sorted as" in first.out
    assert "(not found)" in first.out
    assert "stray.png, seed 1: looks broken" in first.out
    assert "--overwrite" in second.err


def test_bad_input_is_named(folder, backbone, tmp_path):
    (tmp_path / "text.jpg").write_text("no photo")
    (tmp_path / FILE_NAME).write_text("no weights")
    write_image(tmp_path / "empty.png", np.full((200, 200, 3), 220, np.uint8))
    some = folder / "broken" / "0.png"
    for source, options, message in [
        (folder / "broken", {}, "two grades or more"),
        (tmp_path / "nowhere", {}, "no such folder"),
        (folder, {"sound": "whole"}, "no grade named 'whole'"),
        (folder, {"backbone": tmp_path}, "holds no weights"),
        (folder, {"out": tmp_path}, "must name the model's file"),
        ({"a": some, "b": tmp_path / "text.jpg"}, {}, "text.jpg: this is not an image"),
        ({"a": some, "b": tmp_path / "empty.png"}, {}, "no seeds to learn from for: b"),
        ({"a": some, "b": some}, {}, "no seeds to learn from for: a, b"),
        ({"a": some, "b": []}, {}, "'b' has no photos"),
    ]:
        with pytest.raises(InputError, match=message):
            teach(source, **{"out": tmp_path / "model.onnx", "backbone": backbone} | options)
    assert not (tmp_path / "model.onnx").exists()


def test_with_no_network_it_teaches_and_says_how_to_bring_the_backbone(folder, tmp_path, monkeypatch, caplog):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with caplog.at_level("INFO", "cottoneye"):
        assert teach(folder, out=tmp_path / "model.onnx").card.scores["balanced_accuracy"] > 0.9
    assert "from huggingface.co" in caplog.text
    assert "name it with `backbone`" in caplog.text
