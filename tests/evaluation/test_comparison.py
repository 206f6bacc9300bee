import random

import numpy as np
import pytest
from scipy import stats

from crowdtext.evaluation.comparison import System, Task, compare
from crowdtext.evaluation.word_errors import ErrorCounts, Errors


def task(length, places):
    return Task([Errors(ErrorCounts(len(places), 0, 0, length), list(places), ["a"] * length, [])])


@pytest.mark.parametrize("metric", ["pooled-wer", "wer", "awacc"])
def test_on_tasks_of_one_length_the_interval_is_the_paired_t_tests(metric):
    worse, better = [3, 5, 2, 6, 4, 1], [1, 4, 2, 3, 4, 2]
    systems = {"worse": worse, "better": better}
    table, units = compare(
        {name: System(metric, [task(10, range(n)) for n in own]) for name, own in systems.items()}
    )
    sign = -10 if metric == "awacc" else 10
    expected = stats.ttest_rel(sign * np.array(worse), sign * np.array(better)).confidence_interval()
    assert (table["system"].tolist(), units) == (["better", "worse"], "6 tasks")
    assert table.loc[1, ["low", "high"]].tolist() == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("lengths", "units"),
    [
        ([3000], "20 passages of 1 text(s)"),
        ([260], "5 passages of 1 text(s)"),
        ([3000, 5, 5, 5, 5, 5], "25 passages of 6 text(s)"),
        ([3000] * 5, "5 tasks"),
        ([100], ""),
        ([10] * 4, ""),
        ([0], ""),
    ],
)
def test_what_is_resampled(lengths, units):
    system = System("pooled-wer", [task(length, []) for length in lengths])
    assert compare({"a": system, "b": system}).units == units


def test_on_one_recording_with_bursts_of_errors_the_interval_covers_the_truth():
    rng = random.Random(0)

    def system(bursts):
        starts = [at for at in range(0, 3000, 10) if rng.random() < bursts]
        return System("pooled-wer", [task(3000, [at + each for at in starts for each in range(8)])])

    covered = []
    for _ in range(200):
        row = compare({"a": system(0.05), "b": system(0.15)}).table.loc[1]
        covered.append(row["low"] < 8 < row["high"])
    assert 0.9 < np.mean(covered) < 0.99
