import numpy as np
import pytest

from cottoneye.core import outlines
from cottoneye.runtime.finder.cells import BROKEN, FOREIGN, WHOLE
from cottoneye.runtime.finder.levels import Level
from cottoneye.runtime.finder.vote import vote

SCALES = (1 / 8, 1 / 4, 1 / 2, 1)


def voted(*things):
    """The boxes that win. Each thing is a box, its confidence at each of the `SCALES`, and perhaps a nature."""
    levels = []
    for number, scale in enumerate(SCALES):
        seen = [(box, sure[number], (*rest, WHOLE)[0]) for box, sure, *rest in things if sure[number]]
        xyxy, confidence, nature = zip(*seen, strict=True) if seen else ((), (), ())
        edges = outlines.in_boxes(np.float32(xyxy).reshape(-1, 4))
        levels.append(Level(scale, edges, np.float32(confidence), np.eye(3)[list(nature)], np.zeros((1, 1, 2))))
    return sorted(outlines.bounds(vote(levels)[0]).round().tolist())


SEED = [0, 0, 80, 80]


def test_a_level_at_which_the_object_is_small_hardly_moves_its_outline():
    (box,) = voted((SEED, (0, 0, 0.9, 0.9)), ([9, 9, 89, 89], (0.9, 0.9, 0, 0)))
    assert box == pytest.approx(SEED, abs=2)


def test_what_one_level_alone_sees_is_voted_out_unless_no_other_could_see_it():
    assert voted((SEED, (0, 0.95, 0, 0))) == []
    assert voted(([0, 0, 9, 9], (0, 0, 0, 0.6))) == [[0, 0, 9, 9]]


def test_a_spot_is_part_of_its_seed_even_if_it_is_surer():
    assert voted((SEED, (0, 0.7, 0.7, 0.7)), ([30, 30, 50, 50], (0, 0, 0.9, 0.9))) == [SEED]


def test_two_seeds_outweigh_the_pair_that_they_make_from_afar():
    pair = [[0, 0, 44, 44], [44, 0, 88, 44]]
    assert voted(([0, 0, 88, 46], (0.9, 0.9, 0.9, 0.3)), *((box, (0, 0.3, 0.8, 0.9)) for box in pair)) == pair


def test_seeds_that_fill_a_clump_outweigh_it_however_sure_it_is():
    members = [[x, y, x + 30, y + 30] for x in (15, 45, 75) for y in (15, 45, 75)]
    assert voted(([0, 0, 120, 120], (0.95, 0.95, 0.95, 0)), *((box, (0, 0, 0.6, 0.6)) for box in members)) == members


def test_a_seed_may_lie_on_a_card_and_what_all_lie_on_is_ground():
    card, on_it = ([0, 0, 300, 300], (0.9, 0.9, 0, 0), FOREIGN), ([100, 100, 140, 140], (0, 0.9, 0.9, 0.9))
    beside = [([x, 0, x + 40, 40], (0, 0.9, 0.9, 0.9)) for x in (400, 500)]
    assert len(voted(card, on_it, *beside)) == 4
    assert voted(card, on_it) == [on_it[0]]


@pytest.mark.parametrize(("nature", "count"), [(BROKEN, 1), (WHOLE, 2)])
def test_a_sliver_that_clings_to_a_fragment_is_part_of_it(nature, count):
    assert (
        len(voted(([0, 0, 60, 90], (0, 0.8, 0.8, 0.8), nature), ([56, 30, 70, 60], (0, 0, 0.6, 0.6), nature))) == count
    )


def test_a_faint_object_is_kept_only_where_it_lies_apart():
    faint, near, far = (0, 0, 0.28, 0.28), [82, 30, 102, 50], [150, 30, 170, 50]
    assert voted((SEED, (0.9,) * 4), (near, faint), (far, faint)) == [SEED, far]
