import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binomtest

from cottoneye.seeds.interval import Tally, damaged_share


def padded(counts):
    """Add the row for boxes on nothing and the column for missed seeds."""
    return np.pad(np.array(counts), ((0, 0), (0, 1), (0, 1)))


def tally(held_out, unreviewed, reviewed=None):
    unreviewed = np.array(unreviewed)
    return Tally(0, held_out, unreviewed, 0 * unreviewed, 0 * held_out if reviewed is None else reviewed)


def rates(accuracy):
    """Chances by band, truth and call, for a model with most of its mistakes in the doubtful band."""
    wrong = (1 - accuracy) * np.array([0.7, 0.3])
    right = np.array([wrong[0] * 1.5, accuracy - wrong[0] * 1.5])
    return np.array([[right, wrong], [wrong, right]]).transpose(2, 0, 1)


def draw(rng, accuracy, counts):
    cells = [rng.multinomial(count, rates(accuracy)[:, truth].ravel()) for truth, count in enumerate(counts)]
    return padded(np.reshape(cells, (2, 2, 2)).transpose(1, 0, 2))


def simulate(rng, accuracy, share, review, checked=300, seeds=400):
    damaged = rng.binomial(seeds, share)
    lot = draw(rng, accuracy, [seeds - damaged, damaged])
    reviewed = {
        "none": 0 * lot,
        "doubtful": lot * [[[1]], [[0]]],
        "mistakes": lot * (1 - np.eye(3, dtype=int)),
        "all": lot,
    }[review]
    held_out = draw(rng, accuracy, [checked // 2] * 2)
    return damaged_share(tally(held_out, (lot - reviewed).sum(1)[:, :-1], reviewed))


@pytest.mark.parametrize("review", ["none", "doubtful", "mistakes"])
@pytest.mark.parametrize("accuracy", [0.85, 0.99])
def test_the_interval_covers_the_true_share(accuracy, review):
    rng = np.random.default_rng(0)
    shares = np.repeat([0, 0.02, 0.05, 0.15, 0.3], 80)
    intervals = [simulate(rng, accuracy, share, review) for share in shares]
    assert np.mean([one.low <= share <= one.high for one, share in zip(intervals, shares, strict=True)]) >= 0.93


@given(st.integers(1, 3000), st.floats(0, 1))
def test_with_every_seed_reviewed_it_is_the_exact_binomial_interval(seeds, share):
    damaged = round(share * seeds)
    reviewed = padded([[[0, seeds - damaged], [damaged, 0]]])
    interval = damaged_share(tally(padded([[[60, 40], [30, 70]]]), [[0, 0]], reviewed))
    exact = binomtest(damaged, seeds).proportion_ci()
    assert (interval.share, interval.low, interval.high) == pytest.approx((damaged / seeds, *exact), abs=1e-6)


def test_a_good_model_costs_little_width():
    rng = np.random.default_rng(0)
    ours, plain = (
        np.mean([(one := simulate(rng, 0.99, 0.05, review, checked=1000)).high - one.low for _ in range(50)])
        for review in ("none", "all")
    )
    assert plain < ours < 1.5 * plain


def test_a_lot_of_5_percent_that_reads_10_is_corrected():
    interval = damaged_share(tally(padded([[[940, 60], [110, 890]]]), [[1797, 203]]))
    assert interval.share == pytest.approx(0.05, abs=0.003)


def test_a_model_checked_on_fewer_seeds_gives_a_wider_interval():
    few, many = (damaged_share(tally(padded([[[94, 6], [11, 89]]]) * times, [[320, 80]])) for times in (1, 50))
    assert few.low < many.low < many.high < few.high


def test_mistakes_that_were_reviewed_are_not_corrected_again():
    held_out = padded([[[30, 60], [110, 30]], [[910, 0], [0, 860]]])
    doubtful_band = padded([[[11, 23], [2, 1]], [[0, 0], [0, 0]]])
    assert damaged_share(tally(held_out, [[0, 0], [346, 17]], doubtful_band)).share == 20 / 400


def test_marking_only_the_false_alarms_does_not_hide_the_damage_that_is_left():
    false_alarms = padded([[[0, 23], [0, 0]]])
    interval = damaged_share(tally(padded([[[940, 60], [110, 890]]]), [[359, 18]], false_alarms))
    assert interval.share > 0.035
    assert interval.high > 0.06


def test_damage_of_the_harder_grade_is_corrected_by_that_grade_s_recall():
    held_out = padded([[[1000, 0, 0], [400, 600, 0], [0, 0, 1000]]])
    cracked, broken = (damaged_share(tally(held_out, [calls])).share for calls in ([880, 120, 0], [880, 0, 120]))
    assert (cracked, broken) == pytest.approx((0.2, 0.12), abs=0.005)


def test_missed_seeds_raise_the_share_until_the_analyst_adds_them():
    held_out = padded([[[1000, 0], [0, 500]]])
    held_out[0, 1, -1] = 500
    added = 0 * held_out
    added[0, 1, -1] = 100
    for reviewed in (None, added):
        assert damaged_share(tally(held_out, [[800, 100]], reviewed)).share == pytest.approx(0.2, abs=0.005)


def test_boxes_on_nothing_are_neither_damage_nor_seeds():
    held_out = padded([[[2500, 0], [0, 2500]]])
    held_out[0, -1, 1] = 500
    assert damaged_share(tally(held_out, [[900, 200]])).share == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize("checked", [20, 500, 20_000])
def test_calls_at_random_say_nothing(checked):
    interval = damaged_share(tally(padded(np.full((1, 2, 2), checked)), [[1500, 1500]]))
    assert interval.low < 0.05 < 0.95 < interval.high


@given(
    arrays(int, (2, 4, 4), elements=st.integers(0, 400)),
    arrays(int, (2, 3), elements=st.integers(0, 400)),
    arrays(int, (2, 4, 4), elements=st.integers(0, 20)),
)
def test_any_counts_give_an_ordered_interval(held_out, unreviewed, reviewed):
    held_out[0, [0, 1], [0, 1]] += 1
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        interval = damaged_share(tally(held_out, unreviewed, reviewed))
    assert 0 <= interval.low <= interval.share <= interval.high <= 1
