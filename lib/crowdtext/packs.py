"""Working through millions of answers a pack of rows at a time, to save memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, cast

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa

from crowdtext.progress import progress

ROWS_IN_A_PACK = 20_000
TASKS_IN_A_PACK = 10_000


def in_packs(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while some := list(islice(rows, ROWS_IN_A_PACK)):
        yield some


def row_packs(count: int) -> list[slice]:
    return [slice(start, start + ROWS_IN_A_PACK) for start in range(0, max(count, 1), ROWS_IN_A_PACK)]


def map_packed(column: "pd.Series[Any]", function: Callable[[Any], Any], label: str) -> "pd.Series[Any]":
    packs = (column.iloc[rows].map(function) for rows in progress(row_packs(len(column)), label))
    return cast("pd.Series[Any]", pd.concat(packs))


def release_memory() -> None:
    """Arrow, which holds pandas' text, keeps what it has freed, and NumPy can't use that."""
    pa.default_memory_pool().release_unused()


def task_packs(task: npt.NDArray[np.int64], label: str) -> Iterable[slice]:
    """Runs of rows that hold whole tasks. `task` numbers the rows' tasks, in order."""
    starts = np.searchsorted(task, np.arange(0, task[-1] + 1, TASKS_IN_A_PACK)).tolist()
    return progress([slice(*ends) for ends in pairwise([*starts, len(task)])], label)
