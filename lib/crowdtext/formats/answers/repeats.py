"""A worker's later answer to a task replaces the earlier one, however the files are sorted."""

import logging

import numpy as np
import pandas as pd

from crowdtext.formats.times import day_orders, seconds

SAMPLED_ROWS = 200

logger = logging.getLogger(__name__)


def in_time_order(answers: pd.DataFrame, source: str) -> pd.DataFrame:
    """A worker's answers to one task swap places until their `time` rises. No other row moves."""
    if "time" not in answers or "worker" not in answers:
        return answers
    answers = answers.reset_index(drop=True)
    keys = [column for column in ("task", "field", "worker") if column in answers]
    repeats = answers[answers.duplicated(keys, keep=False) & (answers["worker"] != "")]
    if repeats.empty:
        return answers
    groups = repeats.groupby(keys).ngroup()
    places = groups.sort_values(kind="stable").index
    orders = [_order(groups, answers["time"], day_first) for day_first in day_orders(answers["time"])]
    if (is_open := orders[0] != orders[-1]).any():
        doubt = answers.loc[places[is_open][0]]
        logger.warning(
            f"{source}: worker {doubt['worker']} answered task {doubt['task']} again, and dates such as "
            f"{doubt['time']!r} may start with the day or the month, so the lower row counts as the later "
            "answer. Write the dates year first."
        )
    rows = np.arange(len(answers))
    rows[places] = np.where(groups[places].isin(groups[places[is_open]]), places, orders[0])
    return answers.iloc[rows]


def _order(groups: "pd.Series[int]", times: "pd.Series[str]", day_first: bool) -> "pd.Index[int]":
    """The rows by group and time. Times that tie, or of which one is unknown, follow the file's direction."""
    sample = seconds(times.iloc[:: len(times) // SAMPLED_ROWS + 1], day_first=day_first).dropna()
    is_newest_first = sample.is_monotonic_decreasing and sample.nunique() > 1
    own = seconds(times[groups.index], day_first=day_first)
    rows = pd.DataFrame({"group": groups, "time": own.mask(groups.isin(groups[own.isna()]), 0)})
    rows["row"] = -rows.index if is_newest_first else rows.index
    return rows.sort_values(["group", "time", "row"]).index
