"""One table for an idea and its rivals, and the forms that a paper needs it in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from crowdtext.evaluation.intervals import Interval, claims_table
from crowdtext.lab.experiment import DEMO_NOTICE
from crowdtext.lab.plots import plot_intervals
from crowdtext.runtime.cache import Step
from crowdtext.runtime.files import write_text

DECIMALS = {"Match": 4, "AWAcc": 2}


def beside_rivals(scores: pd.DataFrame, gains: Mapping[str, Interval], sample: bool) -> pd.DataFrame:
    """`scores` has a row for the idea and then each rival, and its first column is the metric."""
    decimals = DECIMALS[scores.columns[0]]
    claims = claims_table(gains, decimals=decimals).rename(columns={"difference": "gain"})
    table = scores.join(claims.drop(columns="verdict") if sample else claims)
    return table.round(decimals).rename_axis("method")


@dataclass(frozen=True, repr=False)
class Comparison:
    """An idea beside the recorded methods. Jupyter shows it as its table.

    Attributes:
        table: By data set and method, the idea first. Beside a rival's score are the idea's `gain` over it,
            the `low` and `high` ends of the paired 95% interval, and the `verdict` on "the idea beats it".
        records: The idea's numbers on each item, under the data set's own ids.
        sample: Whether it is of the synthetic sample, whose scores get no verdict.
        steps: The cached steps behind it.

    Example:
        >>> from crowdtext.aggregation import RandomChoice
        >>> from crowdtext.lab.ideas import compare_merger
        >>> compare_merger(RandomChoice, sample=True).to_csv().splitlines()[0]
        'data,method,AWAcc,WER,gain,low,high'
    """

    table: pd.DataFrame
    records: pd.DataFrame
    sample: bool
    steps: list[Step] = field(default_factory=list)

    def __repr__(self) -> str:
        return self._as_text().to_string()

    def _repr_html_(self) -> str:
        return self._as_text().to_html()

    def _as_text(self) -> pd.DataFrame:
        number = f"{{:.{DECIMALS[self.table.columns[0]]}f}}".format
        return self.table.map(
            lambda each: number(each) if isinstance(each, float) else each, "ignore"
        ).fillna("")

    def to_csv(self, path: str | Path | None = None) -> str:
        """The table as CSV, which is also written to any `path`."""
        return _saved(self.table.to_csv(lineterminator="\n"), path)

    def to_latex(self, path: str | Path | None = None) -> str:
        """The same as a `tabular`, which needs the booktabs package."""
        rows = self._as_text().reset_index()
        style: Any = rows.style.hide(axis="index").format(escape="latex")
        columns = "".join("l" if name in ("data", "method", "verdict") else "r" for name in rows)
        return _saved(style.to_latex(hrules=True, column_format=columns), path)

    def plot(self, path: str | Path | None = None) -> Figure:
        """The gain over each rival, with its interval. A `path` such as `gains.pdf` saves it."""
        sets = list(self.table.groupby("data", sort=False))
        heights = [len(rows) for _, rows in sets]
        size = 7.5, 1 + 0.5 * len(sets) + 0.25 * sum(heights)
        figure, panels = plt.subplots(
            len(sets), figsize=size, height_ratios=heights, squeeze=False, layout="constrained"
        )
        metric = self.table.columns[0]
        for axes, (data, rows) in zip(panels[:, 0], sets, strict=True):
            plot_intervals(axes, rows.droplevel("data").iloc[1:], "gain")
            axes.axvline(0, color="black", linewidth=1)
            axes.set(title=DEMO_NOTICE if self.sample else data, ylim=(len(rows) - 1.5, -0.5))
        panels[-1, 0].set_xlabel(f"{metric} gained over that method, with a paired 95% interval")
        figure.suptitle(f"{self.table.index[0][1]} against each rival: right of the line, it wins")
        if path:
            figure.savefig(path, dpi=130)
        return figure


def _saved(text: str, path: str | Path | None) -> str:
    if path:
        write_text(Path(path), text)
    return text
