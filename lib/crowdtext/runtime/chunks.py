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
MANY_ROWS = 500_000


def in_chunks(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while some := list(islice(rows, ROWS_IN_A_CHUNK)):
        yield some


def row_chunks(count: int) -> list[slice]:
    return [slice(start, start + ROWS_IN_A_CHUNK) for start in range(0, max(count, 1), ROWS_IN_A_CHUNK)]


def moved(table: pd.DataFrame, rows: npt.NDArray[np.integer[Any]] | None = None) -> pd.DataFrame:
    """These rows or all, with a new index. `table` is emptied column by column, so both are never whole."""
    columns = {}
    for name in table.columns.tolist():
        dtype, column = table[name].dtype, cast(Any, table.pop(name).array)
        if rows is not None and isinstance(column, pd.arrays.ArrowStringArray):
            # Arrow's own `take` would need room for three copies.
            column = _in_one_piece(pa.array(column))
            column = pa.chunked_array(
                list(map(column.take, np.array_split(rows, len(rows) // MANY_ROWS + 1)))
            )
            column = pd.array(_in_one_piece(column), dtype)
            release_memory(len(rows))
        elif rows is not None:
            column = column.take(rows)
        columns[name] = pd.Series(column, dtype=dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _in_one_piece(texts: Any) -> Any:
    release_memory(len(texts))
    whole = pa.chunked_array(texts)
    return whole.chunk(0) if whole.num_chunks == 1 else whole.combine_chunks()


def release_memory(rows: int = MANY_ROWS) -> None:
    """Hand back what chunks have freed, which a whole column can't use. With few `rows` it isn't worth it."""
    if rows >= MANY_ROWS:
        pa.default_memory_pool().release_unused()


def task_chunks(task: npt.NDArray[np.int64], label: str) -> Iterable[slice]:
    """Runs of rows that hold whole tasks. `task` numbers the rows' tasks, in order."""
    starts = np.searchsorted(task, np.arange(0, task[-1] + 1, TASKS_IN_A_CHUNK)).tolist()
    return progress([slice(*ends) for ends in pairwise([*starts, len(task)])], label)
