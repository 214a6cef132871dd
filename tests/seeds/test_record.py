import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye import InputError
from cottoneye.seeds.record import Lot
from cottoneye.seeds.verdict import assess

SOME_SEEDS = st.lists(st.integers(0, 29), max_size=4)
EDITS = st.one_of(
    st.tuples(st.just("regrade"), SOME_SEEDS, st.sampled_from(["sound", "broken"])),
    st.tuples(st.sampled_from(["confirm", "remove"]), SOME_SEEDS),
    st.tuples(st.just("add"), st.integers(0, 1), st.just([5, 5, 30, 30]), st.just("broken")),
)


@given(st.lists(EDITS, max_size=8))
def test_a_saved_lot_opens_whole_and_its_edits_can_still_be_undone(make_lot, tmp_path_factory, edits):
    lot = make_lot([(20, 5), (4, 1)], limit=30)
    untouched, path = lot.seeds.copy(), tmp_path_factory.mktemp("lot") / "lot.json"
    for action, *arguments in edits:
        getattr(lot, action)(*arguments)
    lot.save(path)
    opened = Lot.open(path)
    assert np.array_equal(opened.seeds, lot.seeds)
    assert (opened.edits, opened.model, assess(opened).damaged) == (lot.edits, lot.model, assess(lot).damaged)
    while opened.undo():
        pass
    assert np.array_equal(opened.seeds, untouched)


def test_edits_change_the_counts(make_lot):
    lot = make_lot([(20, 5), (4, 1)])
    lot.regrade(0, "broken")
    lot.remove(lot.seed_at(0, 28, 8))
    added = lot.add(0, lot.box_at(0, 400, 400), "broken")
    assert assess(lot).photo_counts == [{"sound": 18, "broken": 7}, {"sound": 4, "broken": 1}]
    assert (lot.seed_at(0, 28, 8), lot.seed_at(0, 405, 395), lot.seed_at(1, 405, 395)) == (None, added, None)
    assert lot.numbers_in_photo()[[0, 24, 25, added]].tolist() == [1, 25, 1, 26]


def test_unfamiliar_and_doubtful_seeds_come_first_and_reviewed_ones_last(make_lot):
    lot = make_lot([(5, 0)])
    lot.seeds["confidence"], lot.seeds["unlike"] = [0.5, 0.9, 0.7, 0.99, 0.4], [0, 0, 0, 1, 0]
    lot.confirm(0)
    lot.remove(4)
    assert lot.doubtful_first().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda lot: lot.regrade(0, "mouldy"),
        lambda lot: lot.add(0, [900, 0, 950, 50], "broken"),
        lambda lot: lot.add(3, [0, 0, 9, 9], "broken"),
        lambda lot: setattr(lot, "limit_percent", float("nan")),
    ],
)
def test_a_bad_edit_changes_nothing(make_lot, edit):
    lot = make_lot([(5, 0)])
    with pytest.raises(InputError):
        edit(lot)
    assert (lot.edits, len(lot.seeds), lot.limit_percent) == ([], 5, None)


def test_photos_are_found_after_moving_with_the_record(make_lot, tmp_path):
    lot = make_lot([(5, 0)])
    lot.photos = [replace(lot.photos[0], path=tmp_path / "old" / "tray.jpg")]
    lot.save(tmp_path / "old" / "results" / "lot.json")
    lot.photos[0].path.touch()
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert Lot.open(moved / "results" / "lot.json").photos[0].path == moved / "tray.jpg"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: record.update(format_version=3), "Upgrade cottoneye"),
        (lambda record: record.pop("seeds"), "missing required field `seeds`"),
        (lambda record: record["seeds"][0].update(grade="mouldy"), "no grade named 'mouldy'"),
        (lambda record: record["seeds"][0].update(photo=9), "a photo or a seed that it does not hold"),
        (lambda record: record["seeds"][0].update(confidence=None), r"seeds\[0\].confidence"),
        (lambda record: record["model"].update(confusion=[[[1]]]), "does not fit"),
    ],
)
def test_a_damaged_or_newer_record_gets_a_message(make_lot, tmp_path, damage, message):
    path = tmp_path / "lot.json"
    make_lot([(5, 0)]).save(path)
    record = json.loads(path.read_text("utf-8"))
    damage(record)
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match=message):
        Lot.open(path)


def test_pieces_and_heaps_are_saved_as_what_they_are(make_lot, tmp_path):
    lot = make_lot([(100, 3)], limit=10)
    lot.seeds["kind"][-3:], lot.seeds["grade"][-3:], lot.seeds["may_hide"][-3:] = (1, 2, 3), lot.no_seed, (1, 0, 40)
    lot.seeds["called"][-2:] = lot.no_seed
    lot.save(tmp_path / "lot.json")
    again = Lot.open(tmp_path / "lot.json")
    assert (again.seeds == lot.seeds).all()
    assert again.doubtful_first()[:2].tolist() == [100, 102]
    assert again.numbers_in_photo()[-4:].tolist() == [100, 1, 1, 1]
    again.regrade(102, "sound")
    again.confirm(102)
    assert (again.edits, again.loose()[102]) == ([], True)


def test_each_save_of_one_lot_holds_its_latest_state(make_lot, tmp_path):
    lot, more = make_lot([(8, 2)]), make_lot([(0, 0), (3, 3)])
    for step in (
        lambda: lot.regrade(1, "broken"),
        lambda: lot.extend(more.photos[1:], more.seeds),
        lambda: lot.remove(12),
        *[lot.undo] * 2,
        lambda: lot.add(0, (1, 1, 9, 9), "sound"),
        lambda: lot.grades.__setitem__(1, "cracked"),
    ):
        step()
        lot.save(tmp_path / "lot.json")
        saved = Lot.open(tmp_path / "lot.json")
        assert np.array_equal(saved.seeds, lot.seeds)
        assert (saved.edits, len(saved.photos)) == (lot.edits, len(lot.photos))
