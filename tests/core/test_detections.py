import pytest

from cottoneye import Detections, InputError


def test_selection_keeps_the_columns_together():
    found = Detections([[0, 0, 1, 1], [2, 2, 4, 4]], [0.9, 0.2], [1, 0], [7, 8])
    for chosen in (found[found.confidence < 0.5], found[1], found[1:]):
        assert (chosen.xyxy.tolist(), chosen.class_id.tolist(), chosen.tracker_id.tolist()) == (
            [[2, 2, 4, 4]],
            [0],
            [8],
        )


def test_empty_detections_join_with_others():
    assert Detections.join([]).xyxy.shape == (0, 4)
    assert len(Detections.join([Detections([]), Detections([[0, 0, 1, 1]])])) == 1


@pytest.mark.parametrize("columns", [{"xyxy": [0, 0, 1, 1]}, {"xyxy": [[0, 0, 1, 1]], "confidence": [1, 1]}])
def test_ragged_columns_are_refused(columns):
    with pytest.raises(InputError, match="must have"):
        Detections(**columns)
