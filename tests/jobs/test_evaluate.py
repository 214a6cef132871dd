from dataclasses import replace

import pytest

from cottoneye import Detector, InputError, evaluate, read_image


def test_eval_repeats_the_cards_scores_and_draws_its_pictures(cli, trained, drawn_set, tmp_path):
    report = cli("eval", drawn_set.root, "--model", trained.model, "--out", "out", "--json").json
    assert {name: report[name] for name in trained.card.scores} == pytest.approx(trained.card.scores, abs=0.01)
    assert list(report["classes"]) == drawn_set.classes
    for name in ("pr-curves.png", "confusion.png", "mistakes.jpg"):
        assert read_image(tmp_path / "out" / name).std() > 0


def test_classes_are_matched_by_name(trained, drawn_set, tmp_path):
    def reversed_ids(sample):
        labels = sample.labels[:]
        labels.class_id = 2 - labels.class_id
        return replace(sample, labels=labels)

    other = replace(drawn_set, classes=drawn_set.classes[::-1], samples=list(map(reversed_ids, drawn_set.samples)))
    scores = evaluate(other, trained.model, out=tmp_path).scores
    assert scores.curves.map50 == pytest.approx(trained.card.scores["map50"], abs=0.01)


def test_photos_that_the_model_learned_from_are_never_scored(trained, drawn_set, tmp_path):
    unsplit = replace(drawn_set, samples=[replace(sample, split=None) for sample in drawn_set.samples])
    result = evaluate(unsplit, trained.model, out=tmp_path / "all")
    assert (result.photos, result.left_out) == (8, 24)
    with pytest.raises(InputError, match="trained on every one"):
        evaluate(drawn_set, trained.model, split="train", out=tmp_path / "train")


def test_an_open_detector_is_scored_at_its_own_threshold_and_left_as_it_was(trained, drawn_set, tmp_path):
    detector = Detector(trained.model, confidence=0.4)
    assert evaluate(drawn_set, detector, out=tmp_path).scores.threshold == detector.confidence == 0.4
