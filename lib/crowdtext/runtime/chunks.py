"""Working through millions of answers a chunk of rows at a time, to save memory."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from crowdtext.runtime.progress import progress

ROWS_IN_A_CHUNK = 20_000
TASKS_IN_A_CHUNK = 10_000


def in_chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while some := list(islice(rows, ROWS_IN_A_CHUNK)):
        yield some


def row_chunks(count: int) -> list[slice]:
    return [slice(start, start + ROWS_IN_A_CHUNK) for start in range(0, max(count, 1), ROWS_IN_A_CHUNK)]


def release_memory() -> None:
    """Arrow, which holds pandas' text, keeps what it has freed, and NumPy can't use that."""
    pa.default_memory_pool().release_unused()


def task_chunks(task: npt.NDArray[np.int64], label: str) -> Iterable[slice]:
    """Runs of rows that hold whole tasks. `task` numbers the rows' tasks, in order."""
    starts = np.searchsorted(task, np.arange(0, task[-1] + 1, TASKS_IN_A_CHUNK)).tolist()
    return progress([slice(*ends) for ends in pairwise([*starts, len(task)])], label)
