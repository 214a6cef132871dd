from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from cottoneye.runtime.finder.kinds import OTHER, PIECE, UNSPLIT
from cottoneye.seeds.record import UNLIKE, Lot
from cottoneye.seeds.spot_check import RISK, SpotCheck, plausible_damage
from cottoneye.seeds.verdict import assess


def check(lot, damaged, step=1):
    """As an analyst who is always right, and who stops at the first verdict."""
    lot.start_check("Li Wei")
    while seeds := np.array(assess(lot).to_check[:step], int).tolist():
        for grade, name in enumerate(lot.grades):
            lot.regrade([seed for seed in seeds if damaged[seed] == grade], name)
    return assess(lot)


@given(st.integers(0, 500), st.floats(0, 1), st.floats(0, 1))
def test_the_bounds_are_possible_and_close_when_all_is_drawn(seeds, drawn_share, found_share):
    found = round(found_share * (drawn := round(drawn_share * seeds)))
    least, most = plausible_damage(seeds, drawn, found)
    assert found <= least <= most <= found + seeds - drawn
    assert plausible_damage(seeds, 0, 0) == (0, seeds)


@pytest.mark.parametrize("damaged", [1, 3, 8, 20])
def test_the_chance_of_ever_ruling_out_the_truth_is_within_the_risk(damaged):
    """Worked out exactly, over every order of 40 seeds."""
    seeds, alive = 40, {0: 1.0}
    for drawn in range(1, seeds + 1):
        after = dict.fromkeys(range(damaged + 1), 0.0)
        for found, chance in alive.items():
            hit = (damaged - found) / (seeds - drawn + 1)
            after[found] += chance * (1 - hit)
            after[min(found + 1, damaged)] += chance * hit
        bounds = {found: plausible_damage(seeds, drawn, found) for found, chance in after.items() if chance > 1e-15}
        alive = {found: after[found] for found, (least, most) in bounds.items() if least <= damaged <= most}
    assert 1 - RISK <= sum(alive.values()) <= 1 + 1e-9


def test_a_model_that_sees_no_damage_cannot_pass_a_bad_lot(make_lot):
    rng = np.random.default_rng(0)
    assert assess(make_lot([(400, 0)], limit=10)).verdict == "pass"
    results = [check(make_lot([(400, 0)], limit=10), rng.random(400) < 0.2, step=10) for _ in range(10)]
    assert {result.verdict for result in results} == {"fail"}
    assert sum(result.damaged.low <= 0.2 <= result.damaged.high for result in results) >= 9


def test_a_good_lot_is_settled_by_a_third_of_its_seeds_and_the_number_is_foretold(make_lot):
    lot = make_lot([(94, 6)] * 4, limit=10, recall=0.9, false_alarms=0.03)
    foretold = len(assess(lot).to_check)
    result = check(lot, (lot.seeds["called"] == 1) & (np.arange(400) % 2 == 0))
    assert (result.verdict, result.checked, result.analysts, result.to_check) == ("pass", True, ["Li Wei"], [])
    assert foretold == result.reviewed <= 133
    assert f"Checked by Li Wei on {foretold} of the 400 seeds" in result.basis.text()
    assert "estimated" in result.headline.text()


def test_once_a_check_has_begun_the_machine_cannot_end_it(make_lot):
    lot = make_lot([(396, 4)], limit=10)
    lot.start_check("Li Wei")
    assert assess(lot).verdict == "undecided"
    lot.undo()
    assert (assess(lot).verdict, assess(lot).checked) == ("pass", False)


def test_an_analyst_who_passes_over_the_damage_gains_nothing(make_lot):
    lot = make_lot([(400, 0)], limit=10)
    lot.start_check("Li Wei")
    lot.confirm(np.flatnonzero(np.arange(400) % 5))
    assert assess(lot).damaged.high > 0.2


def test_with_every_seed_checked_it_is_the_exact_interval(make_lot):
    result = check(make_lot([(90, 10)], recall=0.5, false_alarms=0.5), np.arange(100) % 9 == 0, step=30)
    assert (result.damaged.low, result.damaged.high) == pytest.approx(binomtest(12, 100).proportion_ci())
    assert (result.damaged.share, result.estimated) == (0.12, False)


def test_boxes_on_nothing_do_not_thin_the_damage(make_lot):
    lot = make_lot([(760, 40)], limit=8)
    lot.start_check("Li Wei")
    order = SpotCheck(lot).order
    lot.confirm(order[:40])
    lot.confirm(order[40:440:2])
    lot.remove(order[41:440:2])
    assert assess(lot).damaged.share == pytest.approx(40 / 420, abs=0.002)
    assert assess(lot).damaged.high > binomtest(40, 420).proportion_ci().high


def test_an_early_box_on_nothing_fails_no_lot(make_lot):
    lot = make_lot([(388, 12)], limit=10)
    lot.start_check("Li Wei")
    order = SpotCheck(lot).order
    lot.confirm(order[:12])
    lot.remove(order[12])
    assert (assess(lot).verdict, assess(lot).damaged.low < 0.03) == ("undecided", True)


def test_the_report_owns_to_removals_and_to_unnamed_analysts(make_lot):
    lot = make_lot([(340, 60)], limit=10)
    lot.remove(range(340, 400))
    assert "an unnamed analyst: 0 of the 340 seeds reviewed, and 60 marked" in assess(lot).basis.text()
    lot.start_check("Li Wei")
    assert "an unnamed analyst, Li Wei" in assess(lot).basis.text()


def test_what_lies_in_a_photo_with_no_seed_is_not_cleared_as_chaff(make_lot):
    lot = make_lot([(1, 0)] * 130, limit=10)
    lot.seeds["kind"][100:], lot.seeds["grade"][100:] = OTHER, lot.no_seed
    assert (lot.remove_chaff(), assess(lot).verdict) == (0, "withheld")


def test_a_confirmed_piece_is_damage_even_after_the_sound_grade_has_changed(make_lot):
    lot = make_lot([(0, 10)])
    lot.seeds["kind"][0], lot.seeds["may_hide"][0], lot.seeds["grade"][0] = PIECE, 1, lot.no_seed
    lot.sound = "broken"
    lot.confirm(0)
    assert assess(lot).seen_share == 0.1


def test_the_order_takes_the_suspects_first_and_outlives_edits_and_saving(make_lot, tmp_path):
    lot = make_lot([(95, 5)], limit=10)
    matter = lot.seeds[:3]
    matter["kind"], matter["may_hide"], matter["grade"] = (PIECE, OTHER, UNSPLIT), (1, 1, 30), lot.no_seed
    lot.seeds["unlike"][3:] = UNLIKE.index("blur")
    lot.seeds["unlike"][3] = UNLIKE.index("unusual")
    order = SpotCheck(lot).order.tolist()
    assert (order[:8], sorted(order[8:])) == ([95, 96, 97, 98, 99, 0, 1, 3], list(range(4, 95)))
    assert order[8:] != sorted(order[8:])
    lot.regrade(order[20], "broken")
    lot.add(0, [0, 0, 9, 9], "sound")
    lot.save(tmp_path / "lot.json")
    assert SpotCheck(Lot.open(tmp_path / "lot.json")).order.tolist() == order
    assert SpotCheck(replace(lot, photos=[replace(lot.photos[0], sha256="ab")])).order.tolist() != order


def test_the_chaff_goes_at_once_and_the_pieces_stay(make_lot):
    lot = make_lot([(440, 0)], limit=5)
    matter = lot.seeds[:40]
    matter["kind"], matter["may_hide"], matter["grade"] = [PIECE] * 2 + [OTHER] * 38, 1, lot.no_seed
    assert assess(lot).verdict == "undecided"
    assert (lot.remove_chaff(), assess(lot).verdict, assess(lot).matter["piece"]) == (38, "pass", 2)
    assert lot.remove_chaff(pieces=True) == 2
