from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cottoneye import Detections
from cottoneye.core import boxes
from cottoneye.data.dataset import Sample
from cottoneye.metrics.scores import score

CLASSES = ["a", "b", "c"]


def random_boxes(rng, count, side=40):
    xyxy = boxes.from_centres(rng.uniform(50, 950, (count, 2)), rng.uniform(side / 4, side, (count, 2)))
    return Detections(xyxy, rng.random(count), rng.integers(0, 3, count))


def scene(seed, objects):
    rng = np.random.default_rng(seed)
    samples, found = [], []
    for count in (objects, 0, 7):
        labels = random_boxes(rng, count)
        seen = labels[rng.random(count) < 0.8]
        seen = seen.with_boxes(seen.xyxy + rng.uniform(-3, 3, seen.xyxy.shape))
        seen.class_id[rng.random(len(seen)) < 0.2] = 0
        samples.append(Sample(Path(), 1000, 1000, labels, crowds=random_boxes(rng, 1, 400)))
        found.append(Detections.join([seen, random_boxes(rng, 20)]))
    return samples, found


def reference_precision(samples, found):
    def coco(photos):
        entries = [
            {"image_id": photo, "category_id": int(k), "bbox": [*box[:2], *(box[2:] - box[:2])], "score": float(c)}
            | {"iscrowd": crowd, "area": 1}
            for photo, crowd, part in photos
            for box, k, c in zip(part.xyxy.astype(float), part.class_id, part.confidence, strict=True)
        ]
        made = COCO()
        made.dataset = {
            "images": [{"id": photo} for photo in range(len(samples))],
            "categories": [{"id": k} for k in range(3)],
            "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
        }
        made.createIndex()
        return made

    truth = [(i, crowd, part) for i, one in enumerate(samples) for crowd, part in enumerate((one.labels, one.crowds))]
    scorer = COCOeval(coco(truth), coco((i, 0, part) for i, part in enumerate(found)), "bbox")
    scorer.params.maxDets, scorer.params.areaRng = [10_000], [[0, 1e10]]
    scorer.evaluate()
    scorer.accumulate()
    return scorer.eval["precision"][..., 0, 0]


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([30, 600]))
def test_average_precision_equals_pycocotools(seed, objects):
    samples, found = scene(seed, objects)
    ours, theirs = score(samples, found, CLASSES).overall, reference_precision(samples, found)
    assert (ours["map50"], ours["map50_95"]) == pytest.approx((theirs[0].mean(), theirs.mean()), abs=1e-6)


def test_hundreds_of_objects_in_a_photo_all_count():
    corners = np.indices((30, 30)).reshape(2, -1).T * 20
    labels = Detections(np.hstack([corners, corners + 10]))
    scores = score([Sample(Path(), 600, 600, labels)], [labels], CLASSES)
    assert scores.overall == pytest.approx(dict.fromkeys(scores.overall, 1))
    assert scores.per_class["b"]["ap50"] is None


@given(st.integers(0, 1000), st.floats(0, 1))
def test_the_confusion_accounts_for_every_label_once(seed, threshold):
    samples, found = scene(seed, 30)
    scores = score(samples, found, CLASSES, threshold)
    banded = scores.matches.confusion(threshold, [0.6, 0.8])
    assert banded.min() >= 0 and (banded.sum(0) == scores.confusion).all()
    assert scores.confusion[:-1].sum() == 37


def test_rates_follow_from_a_right_call_a_wrong_class_a_miss_and_a_false_box():
    places = [[x, 0, x + 10, 10] for x in (0, 20, 40, 60)]
    sample = Sample(Path(), 100, 10, Detections(places[:3], class_id=[0, 1, 1]))
    found = Detections([places[0], places[1], places[2], places[3]], [0.9, 0.9, 0.1, 0.7], [0, 0, 1, 1])
    scores = score([sample], [found], ["a", "b"], 0.5)
    assert scores.confusion.tolist() == [[1, 0, 0], [1, 0, 1], [0, 1, 0]]
    assert [scores.overall[name] for name in ("precision", "recall", "accuracy")] == pytest.approx(
        [1 / 3, 1 / 3, 1 / 5]
    )


def test_the_chosen_threshold_parts_real_objects_from_false_ones():
    places = [[x, 0, x + 10, 10] for x in (0, 20, 40)]
    sample = Sample(Path(), 100, 10, Detections(places[:2]))
    assert 0.6 < score([sample], [Detections(places, [0.9, 0.8, 0.6])], ["a"]).threshold < 0.8


def test_finding_nothing_scores_zero():
    scores = score([Sample(Path(), 9, 9, Detections([[0, 0, 5, 5]]))], [Detections()], ["a"])
    assert set(scores.overall.values()) == {0}
