"""One look for every figure."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# The entry of a saved PNG that holds its `figure_digest`.
DIGEST_KEY = "Plotted data"


def use_style() -> None:
    rc = {"figure.constrained_layout.use": True, "figure.dpi": 72, "figure.figsize": (8, 4.5)}
    sns.set_theme(style="whitegrid", palette="colorblind", rc=rc)
    pd.set_option("display.width", 200, "display.max_columns", 30, "display.max_colwidth", None)


def plot_intervals(axes: Axes, table: pd.DataFrame, value: str, **style: Any) -> None:
    """One row of `table` a line, from the top: a point at `value`, and a bar from `low` to `high`."""
    bars = [table[value] - table["low"], table["high"] - table[value]]
    axes.errorbar(table[value], table.index.astype(str), xerr=bars, fmt="o", capsize=3, **style)
    axes.yaxis.set_inverted(True)


def _plotted(axes: Axes) -> Iterator[Any]:
    yield from (line.get_xydata() for line in axes.lines)
    yield from (each.get_patch_transform().transform(each.get_path().vertices) for each in axes.patches)
    yield from (
        each.get_array() for each in [*axes.images, *axes.collections] if each.get_array() is not None
    )
    for collection in axes.collections:
        yield collection.get_offsets()
        yield from (path.vertices for path in collection.get_paths())


def figure_digest(figure: Figure) -> str:
    """A hash of a figure's numbers and titles. Its pixels would differ with the machine's fonts."""
    digest = hashlib.sha256(figure.get_suptitle().encode())
    for axes in figure.axes:
        labels = [
            axes.get_title(),
            axes.get_xlabel(),
            axes.get_ylabel(),
            *axes.get_legend_handles_labels()[1],
        ]
        digest.update(repr([*labels, *(text.get_text() for text in axes.texts)]).encode())
        for values in _plotted(axes):
            numbers: npt.NDArray[np.float64] = np.nan_to_num(
                np.ma.filled(np.ma.asarray(values, dtype=float), 0), posinf=np.inf, neginf=-np.inf
            )
            digest.update((numbers.round(9) + 0.0).astype("<f4").tobytes())  # Adding 0 removes a zero's sign.
    return digest.hexdigest()[:16]
