import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path

from cottoneye import Detections, Detector, count, grade, load_dataset, load_rig, teach, train
from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import write_image
from cottoneye.seeds.record import Lot
from cottoneye.seeds.verdict import assess
from cottoneye.simulate.cotton import draw_cotton_tray

HERE = Path(__file__).parent


def test_a_taught_model_of_format_1_counts_and_its_verdict_needs_review(tmp_path):
    lot = grade_photos(HERE / "tray.jpg", HERE / "taught-1.onnx", limit_percent=3)
    result = assess(lot)
    assert (result.seeds, result.verdict, result.reasons[0].code) == (24, "withheld", "other_finder")
    assert 4 <= result.counts["broken"] <= 7
    lot.confirm(lot.doubtful_first())
    assert assess(lot).verdict == "fail"
    assert count(HERE / "tray.jpg", finder=HERE / "taught-1.onnx", out=tmp_path).total == 24


def test_a_lot_of_format_1_opens_whole(tmp_path):
    stored, graded = json.loads((HERE / "lot-1.json").read_text("utf-8")), grade(HERE / "lot-1.json", out=tmp_path)
    assert (graded.assessment.counts, graded.assessment.reviewed) == ({"sound": 19, "broken": 5}, 4)
    saved = json.loads((tmp_path / "lot.json").read_text("utf-8"))
    assert saved["seeds"] == [seed | {"kind": "seed", "may_hide": 0} for seed in stored["seeds"]]
    assert saved["edits"] == [edit | {"analyst": "", "photos": []} for edit in stored["edits"]]
    assert saved["model"].items() >= stored["model"].items()
    while graded.lot.undo():
        pass
    assert (len(graded.lot.seeds), assess(graded.lot).reviewed) == (24, 0)


def test_the_reviews_of_a_lot_of_format_1_can_be_taught_from(backbone, tmp_path):
    for number, (name, counts) in enumerate(2 * [("sound", (12, 0, 0)), ("broken", (0, 0, 12))]):
        image, _ = draw_cotton_tray(counts, seed=number, size_px=(400, 300), length_px=44)
        write_image(tmp_path / "sorted" / name / f"{number}.png", image)
    lot = Lot.open(HERE / "lot-1.json")
    taught = teach(tmp_path / "sorted", out=tmp_path / "model.onnx", backbone=backbone, lots=[lot])
    assert (len(taught.card.fingerprints) > 0, sum(taught.card.training["seeds"].values())) == (True, 48 + 4)


def test_a_taught_card_of_format_1_has_the_fields_that_a_verdict_needs():
    metadata = Detector(HERE / "taught-1.onnx").engine.metadata
    fields = json.loads(metadata["cottoneye"])
    fields["training"] |= {"design_effect": 2.5, "single_photo_grades": ["broken"]}
    card = Card.from_metadata({"cottoneye": json.dumps(fields)}, HERE)
    assert (fields["format_version"], card.design_effect, card.single_photo_grades) == (1, 2.5, ["broken"])


def test_a_trained_model_of_format_1_finds_what_it_did():
    (sample,) = load_dataset(HERE / "set").part("val")
    found = Detector(HERE / "trained-1.onnx")(sample.path)
    earlier = Detections([[115, 66, 141, 97], [65, 48, 102, 77], [11, 88, 34, 123], [15, 34, 45, 59]])
    assert (boxes.ious(earlier.xyxy, found.xyxy).max(1) > 0.85).all()


def test_a_training_state_of_format_1_resumes(tmp_path):
    shutil.copytree(HERE / "run-1", tmp_path, dirs_exist_ok=True)
    trained = train(HERE / "set", out=tmp_path, resume=True)
    assert (trained.card.sound, trained.card.scores["map50"] > 0.3) == ("undamaged", True)


def test_a_rig_of_format_1_keeps_every_value():
    stored, rig = tomllib.loads((HERE / "rig-1.toml").read_text("utf-8")), asdict(load_rig(HERE / "rig-1.toml"))
    assert stored.pop("version") == 1
    assert {table: {key: rig[table][key] for key in keys} for table, keys in stored.items()} == stored
