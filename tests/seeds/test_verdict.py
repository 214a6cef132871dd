from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import binomtest

from cottoneye.seeds.interval import exact
from cottoneye.seeds.record import UNLIKE
from cottoneye.seeds.replicates import disagreement, for_growth
from cottoneye.seeds.verdict import assess
from cottoneye.teaching.folds import mistake_dispersion


def keys(notes):
    return [note.code for note in notes]


@pytest.mark.parametrize(("limit", "verdict"), [(None, None), (10, "pass"), (6, "undecided"), (2, "fail")])
def test_the_whole_interval_must_clear_the_limit(make_lot, limit, verdict):
    result = assess(make_lot([(95, 5)] * 4, limit=limit))
    assert (result.verdict, result.counts, result.damaged.share) == (verdict, {"sound": 380, "broken": 20}, 0.05)
    assert not result.warnings


def test_a_handful_of_sound_seeds_does_not_pass(make_lot):
    result = assess(make_lot([(1, 0)] * 8, limit=5))
    assert (result.verdict, keys(result.remedies)) == ("undecided", ["spot_check", "more_seeds"])


def test_trays_are_replicates_and_photos_of_few_seeds_are_pooled(make_lot):
    replicates = assess(make_lot([(1, 0), (90, 10), (2, 1), (0, 0), (45, 5)])).replicates
    assert [(one.photos, one.counts) for one in replicates] == [([1], [90, 10]), ([4], [45, 5]), ([0, 2], [3, 1])]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"confusion": None}, "unscored"),
        ({"confusion": None, "single_photo_grades": ["broken"]}, "single_photo"),
        ({"confusion": [[[50, 0, 0], [0, 0, 0], [0, 0, 0]]] * 3}, "unscored"),
        ({"recall": 0.02, "false_alarms": 0.02}, "useless"),
    ],
)
def test_a_model_that_proves_nothing_gives_counts_but_no_verdict_until_all_is_reviewed(make_lot, model, reason):
    lot = make_lot([(400, 0)], limit=5, **model)
    result = assess(lot)
    assert (result.verdict, keys(result.reasons), result.damaged) == ("withheld", [reason], None)
    assert result.counts["sound"] == 400
    lot.confirm(lot.doubtful_first())
    assert assess(lot).verdict == "pass"


def test_no_seeds_is_no_pass(make_lot):
    result = assess(make_lot([(0, 0)], limit=5))
    assert (result.verdict, keys(result.reasons)) == ("withheld", ["no_seeds"])


@pytest.mark.parametrize(("unlike", "verdict"), [(2, "pass"), (30, "undecided"), (60, "withheld")])
def test_seeds_unlike_the_teaching_set_cannot_help_a_lot_to_pass(make_lot, unlike, verdict):
    lot = make_lot([(400, 0)], limit=5)
    lot.seeds["unlike"][-unlike:] = 1
    assert assess(lot).verdict == verdict
    lot.confirm(lot.doubtful_first()[:unlike])
    assert assess(lot).verdict == "pass"


def test_more_seeds_is_advised_only_where_a_check_would_not_do(make_lot):
    small = assess(make_lot([(95, 5)], limit=8))
    times = 1 + small.remedies[-1].values["seeds"] // 100
    assert assess(make_lot([(95, 5)] * times, limit=8)).verdict == "pass"
    barely_checked = assess(make_lot([(2700, 300)], limit=8, recall=0.9, false_alarms=0.06, checked=100))
    assert keys(barely_checked.remedies) == ["spot_check"]


@given(st.integers(1, 300), st.integers(0, 300), st.floats(0.5, 1), st.floats(0, 0.3), st.integers(60, 5000))
def test_no_correction_overturns_what_was_seen(make_lot, sound, damaged, recall, false_alarms, checked):
    interval = assess(make_lot([(sound, damaged)], recall=recall, false_alarms=false_alarms, checked=checked)).damaged
    raw = binomtest(damaged, sound + damaged).proportion_ci()
    if interval:
        assert interval.share == damaged / (sound + damaged)
        assert 0 <= interval.low <= raw.low + 1e-9 < raw.high - 1e-9 <= interval.high <= 1


@pytest.mark.parametrize(
    ("damaged", "model"), [(20, {"recall": 0.5}), (60, {"false_alarms": 0.12}), (60, {"false_alarms": 0.25})]
)
def test_a_model_that_errs_much_settles_less(make_lot, damaged, model):
    assert assess(make_lot([(400 - damaged, damaged)], limit=10)).verdict != "undecided"
    assert assess(make_lot([(400 - damaged, damaged)], limit=10, **model)).verdict == "undecided"


def test_the_damage_may_all_be_of_the_grade_that_is_missed_most(make_lot):
    confusion = np.zeros((3, 4, 4), int)
    confusion[2, :3, :3] = [[1000, 0, 0], [0, 9000, 0], [500, 0, 500]]
    lot = make_lot([(380, 20)], limit=10, grades=("sound", "broken", "cracked"), confusion=confusion.tolist())
    assert assess(lot).damaged.high == pytest.approx(0.15, abs=0.01)


def test_boxes_on_nothing_cannot_fail_a_lot(make_lot):
    confusion = np.zeros((3, 3, 3), int)
    confusion[2] = [[500, 0, 0], [0, 500, 0], [0, 150, 0]]
    assert assess(make_lot([(340, 60)], limit=10, confusion=confusion.tolist())).verdict == "undecided"


@pytest.mark.parametrize("calls", [(396, 4), (320, 80)])
def test_unusual_seeds_count_against_either_verdict_and_withhold_nothing(make_lot, calls):
    lot = make_lot([calls], limit=10)
    lot.seeds["unlike"][-50:] = UNLIKE.index("unusual")
    assert assess(lot).verdict == "undecided"


@pytest.mark.parametrize(("doubtful", "reasons"), [(6, []), (40, ["unsure"])])
def test_a_model_that_is_less_sure_than_it_was_gives_no_verdict(make_lot, doubtful, reasons):
    lot = make_lot([(396, 4)], limit=10)
    lot.seeds["confidence"][:doubtful] = 0.7
    assert keys(assess(lot).reasons) == reasons


def test_review_that_finds_what_the_model_missed_ends_the_trust_in_it(make_lot):
    lot = make_lot([(396, 4)], limit=10, recall=0.9)
    lot.regrade(0, "broken")
    assert (assess(lot).verdict, assess(lot).basis.code) == ("pass", "by_machine_reviewed")
    lot.regrade(range(12), "broken")
    assert (keys(assess(lot).reasons), keys(assess(lot).remedies)[0]) == (["missed_damage"], "spot_check")


def test_a_share_on_the_limit_cannot_be_settled(make_lot):
    assert keys(assess(make_lot([(380, 20)], limit=5)).remedies) == ["spot_check", "too_close"]


def test_replicates_that_disagree_widen_the_interval(make_lot):
    alike, unalike = (assess(make_lot(trays * 2, limit=11)) for trays in ([(93, 7)] * 2, [(98, 2), (88, 12)]))
    assert (alike.verdict, unalike.verdict, keys(unalike.warnings)) == ("pass", "undecided", ["disagree"])


@pytest.mark.parametrize("share", [0.005, 0.1])
def test_replicates_seldom_disagree_by_chance(share):
    rng, seeds = np.random.default_rng(0), np.array([100, 100, 25, 400])
    assert np.mean([disagreement(rng.binomial(seeds, share), seeds) > 1 for _ in range(400)]) < 0.05


def test_printed_ends_are_rounded_outwards(make_lot):
    result = assess(make_lot([(380, 20)], limit=7.6))
    result = replace(result, damaged=replace(result.damaged, low=0.0309, high=0.0761))
    assert "3.0% to 7.7%" in result.headline.text()


def test_many_single_seed_photos_with_no_seed_found_are_no_pass(make_lot):
    few, many = (assess(make_lot([(1, 0)] * 100 + [(0, 0)] * empty, limit=8)) for empty in (1, 20))
    assert (few.verdict, keys(few.warnings)) == ("pass", ["empty"])
    assert (many.verdict, keys(many.reasons)) == ("withheld", ["often_empty"])


def test_mistakes_that_gather_in_one_teaching_photo_widen_the_interval(make_lot):
    photo = np.repeat(np.arange(4), 100)
    even, gathered = (
        mistake_dispersion(wrong, photo, np.array([0, 0, 1, 1]))
        for wrong in (np.arange(400) % 20 == 0, np.arange(400) < 20)
    )
    assert (even, gathered) == (1, pytest.approx(22.2, abs=0.1))
    model = {"limit": 10, "recall": 0.9, "false_alarms": 0.04}
    verdicts = [assess(make_lot([(830, 170)], design_effect=effect, **model)).verdict for effect in (even, gathered)]
    assert verdicts == ["fail", "undecided"]


def test_reviewing_the_found_seeds_does_not_excuse_the_photos_with_none(make_lot):
    lot = make_lot([(1, 0)] * 70 + [(0, 0)] * 30, limit=8)
    lot.confirm(lot.doubtful_first())
    assert keys(assess(lot).reasons) == ["often_empty"]


def test_photos_with_no_seed_found_cannot_help_a_lot_to_pass_until_they_are_seen_to(make_lot):
    lot = make_lot([(1, 0)] * 200 + [(0, 0)] * 16, limit=5)
    result = assess(lot)
    assert (result.verdict, keys(result.remedies)) == ("undecided", ["add_missed", "spot_check"])
    lot.confirm(lot.doubtful_first())
    assert assess(lot).damaged.high == pytest.approx(binomtest(16, 216).proportion_ci().high, abs=1e-6)
    lot.remove(0)
    for photo in range(200, 216):
        lot.add(photo, [0, 0, 9, 9], "sound")
    assert (assess(lot).verdict, assess(lot).warnings) == ("pass", [])


def test_photos_with_no_seed_found_cannot_help_a_lot_to_fail(make_lot):
    verdicts = [
        assess(make_lot([(1, 0)] * 80 + [(0, 1)] * 20 + [(0, 0)] * empty, limit=12)).verdict for empty in (0, 9)
    ]
    assert verdicts == ["fail", "undecided"]


def test_the_interval_covers_the_share_when_it_is_the_damaged_seeds_that_are_missed(make_lot):
    rng, covered = np.random.default_rng(0), []
    for sound, damaged, missed in rng.multinomial(200, [0.92, 0.03, 0.05], 100):
        interval = assess(make_lot([(sound, damaged), *[(0, 0)] * missed])).damaged
        covered.append(interval is None or interval.low <= 0.08 <= interval.high)
    assert np.mean(covered) >= 0.93


def test_adding_trays_until_a_lot_is_settled_seldom_passes_a_bad_one():
    open_lots, passed = np.ones(1), 0  # The chance of each count of damaged seeds, among lots that are still undecided.
    for seeds in range(100, 3201, 100):
        open_lots = np.convolve(open_lots, stats.binom.pmf(np.arange(40), 100, 0.105))[: seeds // 5]
        verdicts = np.array([exact(count, seeds, for_growth(100, seeds)).against(0.1) for count in range(seeds // 5)])
        passed += open_lots[verdicts == "pass"].sum()
        open_lots[verdicts != "undecided"] = 0
    assert 0.01 < passed < 0.025


def test_a_lot_that_grew_has_a_wider_interval_than_one_graded_at_once(make_lot):
    whole, grown = make_lot([(95, 5)] * 4, limit=8), make_lot([(95, 5)] * 2, limit=8)
    grown.extend(whole.photos[2:], whole.seeds[200:])
    assert (assess(whole).verdict, assess(grown).verdict) == ("pass", "undecided")
    assert [note.code for note in assess(grown).warnings] == ["grown"]
