import numpy as np
import pytest
from scipy import stats

from crowdtext.evaluation.intervals import (
    Interval,
    calibration_error,
    claims_table,
    crossed_interval,
    mean_interval,
    share_interval,
    share_removed,
)


def test_mean_interval_is_scipys():
    values = [0.71, 0.76, 0.74, 0.69, 0.75]
    assert mean_interval(values)[1:] == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )


def test_the_crossed_interval_covers_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    trials = (
        rng.normal(size=(5, 1)) * 0.1 + rng.normal(size=(1, 100)) + rng.normal(size=(5, 100)) * 0.3
        for _ in range(500)
    )
    covered = np.mean([low <= 0 <= high for _, low, high in map(crossed_interval, trials)])
    assert 0.92 < covered < 0.99


def test_verdicts():
    intervals = [Interval(2, 1, 3), Interval(1, -1, 3), Interval(-2, -3, -1), mean_interval([5])]
    assert [each.verdict() for each in intervals] == ["holds", "inconclusive", "differs", "inconclusive"]


def test_a_table_of_claims_judges_by_the_papers_gain_and_by_the_digits_that_it_shows():
    wide, barely = Interval(0, -1, 1), Interval(0.08, 0.0003, 0.16)
    table = claims_table({"ruled out": wide, "possible": wide, "barely": barely}, [2, 0.5, 0.1], decimals=2)
    assert table["verdict"].tolist() == ["differs", "inconclusive", "inconclusive"]
    assert claims_table({"barely": barely})["verdict"].item() == "holds"


def test_a_share_of_none_or_all_has_the_bound_that_leaves_it_one_chance_in_forty():
    bound = 0.025 ** (1 / 20)
    assert share_interval([False] * 20) == pytest.approx((0, 0, 1 - bound))
    assert share_interval([True] * 20) == pytest.approx((1, bound, 1))


def test_the_share_removed_agrees_with_a_bootstrap():
    rng = np.random.default_rng(0)
    before = rng.poisson(2, 2000)
    after = rng.binomial(before, 0.7)
    draws = rng.integers(2000, size=(2000, 2000))
    low, high = np.percentile(100 * (1 - after[draws].sum(1) / before[draws].sum(1)), [2.5, 97.5])
    expected = (100 * (1 - after.sum() / before.sum()), low, high)
    assert share_removed(before, after) == pytest.approx(expected, abs=0.15)


def test_calibration_error_by_hand():
    # The bin of 0.25 is exact, and that of 1.0 is out by a half on a third of the items.
    assert calibration_error([0.25] * 4 + [1.0] * 2, [1, 0, 0, 0, 1, 0]) == pytest.approx(1 / 6)
