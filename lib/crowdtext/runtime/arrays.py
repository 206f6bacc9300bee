"""Names for NumPy's array types, and helpers for rows that come in groups."""

from typing import Any

import numpy as np
import numpy.typing as npt

Ints = npt.NDArray[np.int64]
Floats = npt.NDArray[np.floating[Any]]
Bools = npt.NDArray[np.bool_]
Strings = npt.NDArray[np.object_]


def starts_of(sizes: Ints) -> Ints:
    """Where each group begins, when groups of these sizes lie end to end."""
    return np.cumsum(sizes) - sizes


def places_in(sizes: Ints) -> Ints:
    """Each row's place in its group: sizes 2 and 3 give 0, 1, 0, 1, 2."""
    return np.arange(sizes.sum()) - np.repeat(starts_of(sizes), sizes)


def rows_of(table: npt.NDArray[Any], rows: Ints) -> npt.NDArray[Any]:
    """`table[rows]`, stored column by column. NumPy is many times slower along short rows stored whole."""
    return table.T.take(rows, axis=-1).T


def distinct_numbers(firsts: Ints) -> Ints:
    """A number for each cell's value, counted row by row. `firsts` is the first column that has that value.

    >>> distinct_numbers(np.array([[0, 0, 2], [0, 1, 0]])).tolist()
    [[0, 0, 1], [2, 3, 2]]
    """
    numbers = np.cumsum(firsts == np.arange(firsts.shape[1])).reshape(firsts.shape) - 1
    return np.take_along_axis(numbers, firsts, 1)


def spread(group: Ints, values: Floats | Bools | Ints) -> Floats:
    """Each row gets the sum over its group."""
    return np.asarray(np.bincount(group, values)[group], dtype=float)


def columns(*values: npt.ArrayLike) -> Floats:
    """The values, broadcast to one shape and stacked along a new last axis."""
    stacked = np.empty((*np.broadcast_shapes(*set(map(np.shape, values))), len(values)), np.float32, "F")
    for at, each in enumerate(values):
        stacked[..., at] = each
    return stacked
