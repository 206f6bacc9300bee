"""The scoreboard's rules: what our result says about a paper's number or claim."""

import math
from typing import NamedTuple

from crowdtext.evaluation.intervals import DIFFERS, HOLDS, INCONCLUSIVE, Interval

NOT_RUN, UNCHECKED = "not run", "can't be checked"
VERDICTS = (HOLDS, DIFFERS, INCONCLUSIVE, NOT_RUN, UNCHECKED)


class Finding(NamedTuple):
    theirs: float
    ours: float
    low: float
    high: float
    verdict: str
    reason: str

    def noting(self, caveat: str) -> "Finding":
        return self._replace(reason="; ".join(filter(None, [self.reason, caveat])))

    def of_a_smaller_run(self, run: str, *, is_as_good: bool) -> "Finding":
        """A run with less training than the paper's can confirm a score, but can't refute it."""
        if is_as_good:
            return self._replace(verdict=HOLDS, reason=f"a smaller run does as well: {run}")
        return self._replace(verdict=INCONCLUSIVE, reason=f"a smaller run can't refute it: {run}")


def counted(theirs: float, ours: float, digits: int = 0) -> Finding:
    """For a fact about the data, which the paper gives to `digits` decimals, rounded or cut short."""
    units = round((ours - theirs) * 10**digits, 6)
    if abs(units) <= 0.5:
        verdict = HOLDS, "the same, to the paper's digits"
    elif 0 < units < 1:
        verdict = HOLDS, "the same, if the paper cut its last digit short"
    else:
        verdict = DIFFERS, "the data give another number"
    return Finding(theirs, ours, math.nan, math.nan, *verdict)


def measured(theirs: float, ours: Interval, digits: int, tolerance: float | None = None) -> Finding:
    """For a score. The paper's stands for every number that rounds to it.

    With a `tolerance`, it holds only if all of our interval is that near to it.
    """
    slack = 0.5 * 10**-digits + 1e-9
    if math.isnan(ours.low):
        is_equal = abs(ours.mean - theirs) <= slack
        verdict = (
            (HOLDS, "the same, to the paper's digits") if is_equal else (INCONCLUSIVE, "we have no interval")
        )
    elif tolerance is not None and max(theirs - ours.low, ours.high - theirs) <= tolerance + slack:
        verdict = HOLDS, f"all of our interval is within {tolerance:g} of theirs"
    elif theirs > ours.high + slack:
        verdict = DIFFERS, "theirs is above our interval"
    elif theirs < ours.low - slack:
        verdict = DIFFERS, "theirs is below our interval"
    elif tolerance is not None:
        verdict = INCONCLUSIVE, f"our interval includes theirs, and scores more than {tolerance:g} from it"
    else:
        verdict = HOLDS, "theirs is inside our interval"
    return Finding(theirs, *ours, *verdict)


def gained(ours: Interval, theirs: float = math.nan) -> Finding:
    """For a claim that a difference is above zero. `theirs` is its size, if the paper gives one."""
    verdict = ours.verdict(theirs)
    if math.isnan(ours.low):
        reason = "we have no interval"
    elif verdict == HOLDS:
        size = ", though smaller" if theirs > ours.high else ", and larger" if theirs < ours.low else ""
        reason = f"our gain is above zero{size}"
    elif verdict == INCONCLUSIVE:
        reason = "our interval includes both no gain and a gain"
    elif ours.high < 0:
        reason = "ours goes the other way"
    else:
        reason = "our interval includes zero, and rules out their gain"
    return Finding(theirs, *ours, verdict, reason)


def not_gained(ours: Interval, tolerance: float) -> Finding:
    """For a claim that something doesn't help. A wide interval around zero doesn't show that."""
    if ours.high < tolerance:
        verdict = HOLDS, f"our interval rules out a gain of {tolerance:g}"
    elif ours.low > 0:
        verdict = DIFFERS, "our gain is above zero"
    else:
        verdict = INCONCLUSIVE, f"our interval includes both no gain and one of {tolerance:g}"
    return Finding(math.nan, *ours, *verdict)


def mostly(percentage: Interval) -> Finding:
    """For a claim that something is true of most items, judged from a sample of them."""
    if percentage.low > 50:
        verdict = HOLDS, "our interval is above 50%"
    elif percentage.high < 50:
        verdict = DIFFERS, "our interval is below 50%"
    else:
        verdict = INCONCLUSIVE, "our interval includes 50%"
    return Finding(math.nan, *percentage, *verdict)


def observed(ours: float, threshold: float) -> Finding:
    """For a description with no number of its own, which is true if ours is above `threshold`."""
    verdict, relation = (HOLDS, "above") if ours > threshold else (DIFFERS, "not above")
    return Finding(math.nan, ours, math.nan, math.nan, verdict, f"ours is {relation} {threshold:g}")
