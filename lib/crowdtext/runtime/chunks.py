"""Working through millions of answers a chunk of rows at a time, to save memory."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, cast

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa

from crowdtext.runtime.progress import progress

ROWS_IN_A_CHUNK = 20_000
TASKS_IN_A_CHUNK = 1500


def in_chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while some := list(islice(rows, ROWS_IN_A_CHUNK)):
        yield some


def row_chunks(count: int) -> list[slice]:
    return [slice(start, start + ROWS_IN_A_CHUNK) for start in range(0, max(count, 1), ROWS_IN_A_CHUNK)]


def moved(table: pd.DataFrame, rows: npt.NDArray[np.int64] | None = None) -> pd.DataFrame:
    """These rows or all, with a new index. `table` is emptied column by column, so both are never whole."""
    columns = {}
    for name in list(table):
        dtype, column = table[name].dtype, cast(Any, table.pop(name).array)
        if rows is not None and isinstance(column, pd.arrays.ArrowStringArray):
            # Arrow's own `take` would need room for three copies.
            column = _in_one_piece(pa.array(column))
            column = pa.chunked_array([column.take(rows[some]) for some in row_chunks(len(rows))])
            column = pd.array(_in_one_piece(column), dtype)
        elif rows is not None:
            column = column.take(rows)
        columns[name] = pd.Series(column, dtype=dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _in_one_piece(texts: Any) -> Any:
    whole = pa.chunked_array(texts)
    return whole.chunk(0) if whole.num_chunks == 1 else whole.combine_chunks()


def release_memory() -> None:
    """Arrow, which holds pandas' text, keeps what it has freed, and NumPy can't use that."""
    pa.default_memory_pool().release_unused()


def task_chunks(task: npt.NDArray[np.int64], label: str) -> Iterable[slice]:
    """Runs of rows that hold whole tasks. `task` numbers the rows' tasks, in order."""
    starts = np.searchsorted(task, np.arange(0, task[-1] + 1, TASKS_IN_A_CHUNK)).tolist()
    return progress([slice(*ends) for ends in pairwise([*starts, len(task)])], label)
