"""95% intervals, and what they let us say about a claim."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import stats

HOLDS, DIFFERS, INCONCLUSIVE = "holds", "differs", "inconclusive"


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def verdict(self, claimed: float = math.nan) -> str:
        """On the claim that this difference is above zero, by `claimed` if the claim has a size."""
        if self.low > 0:
            return HOLDS
        return DIFFERS if self.high < 0 or self.high < claimed else INCONCLUSIVE


def mean_interval(values: npt.ArrayLike) -> Interval:
    """Student's interval for the mean of independent values: seeds, tasks, or paired differences."""
    sample = np.asarray(values, dtype=float)
    return _interval(float(sample.mean()), [sample])


def crossed_interval(values: npt.ArrayLike) -> Interval:
    """For a (seeds, items) matrix: an interval that allows for new seeds and for new items at once.

    It adds the variances of the two margins. That counts their interaction twice, so it errs wide.
    """
    matrix = np.asarray(values, dtype=float)
    return _interval(float(matrix.mean()), [matrix.mean(axis=1), matrix.mean(axis=0)])


def share_interval(happened: npt.ArrayLike) -> Interval:
    """The exact binomial interval, Clopper and Pearson's, for the share of outcomes that are true."""
    outcomes = np.asarray(happened, dtype=bool)
    low, high = stats.binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci()
    return Interval(float(outcomes.mean()), low, high)


def share_removed(baseline: npt.ArrayLike, errors: npt.ArrayLike) -> Interval:
    """The percentage of the baseline's errors that are removed on the same items, by the delta method."""
    before, after = np.asarray(baseline, dtype=float), np.asarray(errors, dtype=float)
    if before.sum() == 0:
        return Interval(np.nan, np.nan, np.nan)
    kept = after.sum() / before.sum()
    return mean_interval(100 * (1 - kept - (after - kept * before) / before.mean()))


def calibration_error(confidences: npt.ArrayLike, outcomes: npt.ArrayLike) -> float:
    """The mean gap between confidence and success, over ten bins of equal width weighted by their items."""
    sure = np.asarray(confidences, dtype=float)
    gaps = np.bincount((10 * sure).astype(int).clip(max=9), sure - np.asarray(outcomes, dtype=float))
    return float(np.abs(gaps).sum() / len(sure))


def _interval(mean: float, samples: list[npt.NDArray[np.float64]]) -> Interval:
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2:
        return Interval(mean, np.nan, np.nan)
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if variances.sum() == 0:
        return Interval(mean, mean, mean)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()  # Welch and Satterthwaite
    half_width = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    return Interval(mean, mean - half_width, mean + half_width)


def interval_table(intervals: Mapping[str, Interval], value: str, index: str) -> pd.DataFrame:
    """One row an interval, in the columns `value`, `low` and `high`."""
    return pd.DataFrame(list(intervals.values()), pd.Index(intervals, name=index), [value, "low", "high"])


def claims_table(
    differences: Mapping[str, Interval], paper: Sequence[float] = (), decimals: int = 4
) -> pd.DataFrame:
    """One row for each claim that a difference is above zero, beside the `paper`'s differences.

    The verdict is on the row as it reads at `decimals`, so a reader and the scoreboard come to the same one.
    """
    table = interval_table(differences, "difference", "claim")
    if paper:
        table.insert(0, "paper", list(paper))
    verdicts = [
        Interval(row["difference"], row["low"], row["high"]).verdict(row.get("paper", math.nan))
        for _, row in table.round(decimals).iterrows()
    ]
    return table.assign(verdict=verdicts)
