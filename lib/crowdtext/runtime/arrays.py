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


def spread(group: Ints, values: Floats | Bools | Ints) -> Floats:
    """Each row gets the sum over its group."""
    return np.asarray(np.bincount(group, values)[group], dtype=float)


def columns(*values: npt.ArrayLike) -> Floats:
    """The values, broadcast to one shape and stacked along a new last axis."""
    return np.moveaxis(np.array(np.broadcast_arrays(*values), dtype=np.float32), 0, -1)
