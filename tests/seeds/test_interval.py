import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from cottoneye.seeds.interval import corrected, exact, jeffreys


@given(st.integers(1, 3000), st.floats(0, 1))
def test_the_exact_interval_is_clopper_and_pearsons(seeds, share):
    damaged = round(share * seeds)
    interval = exact(damaged, seeds)
    assert (interval.low, interval.high) == pytest.approx(binomtest(damaged, seeds).proportion_ci(), abs=1e-6)


@pytest.mark.parametrize(("caught", "false_alarms"), [(0.99, 0.01), (0.85, 0.15), (0.6, 0.03)])
def test_the_corrected_interval_covers_the_true_share(caught, false_alarms):
    rng, covered = np.random.default_rng(0), []
    for share in np.repeat([0, 0.02, 0.05, 0.15, 0.3], 200):
        counts = [(400, share * caught + (1 - share) * false_alarms), (100, caught), (100, false_alarms)]
        low, high = corrected(*(jeffreys(rng.binomial(seeds, rate), seeds) for seeds, rate in counts))
        covered.append(low <= share <= high)
    assert np.mean(covered) >= 0.935


def test_a_lot_of_5_percent_reads_10():
    low, high = corrected(jeffreys(20_300, 200_000), jeffreys(89_000, 100_000), jeffreys(6000, 100_000))
    assert 0.045 < low < 0.05 < high < 0.055


def test_calls_at_random_say_nothing():
    assert corrected(jeffreys(1500, 3000), jeffreys(250, 500), jeffreys(250, 500)) == (0, 1)
