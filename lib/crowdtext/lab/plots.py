"""One look for every figure."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes


def use_style() -> None:
    rc = {"figure.constrained_layout.use": True, "figure.dpi": 72, "figure.figsize": (8, 4.5)}
    sns.set_theme(style="whitegrid", palette="colorblind", rc=rc)
    pd.set_option("display.width", 200, "display.max_columns", 30, "display.max_colwidth", 120)


def plot_intervals(axes: Axes, table: pd.DataFrame, value: str, **style: Any) -> None:
    """One row of `table` a line, from the top: a point at `value`, and a bar from `low` to `high`."""
    bars = [table[value] - table["low"], table["high"] - table[value]]
    axes.errorbar(table[value], table.index.astype(str), xerr=bars, fmt="o", capsize=3, **style)
    axes.yaxis.set_inverted(True)
