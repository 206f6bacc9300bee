"""The README's table, which is the scoreboard's. `python -m tools.headline` writes it in."""

import re

import pandas as pd

from crowdtext.lab.project import SCOREBOARD_NOTEBOOK, project_root
from crowdtext.runtime.files import read_text, write_text


def current_readme() -> str:
    """The README, with the table that `figures/` gives."""
    table = pd.read_csv(project_root() / "figures" / SCOREBOARD_NOTEBOOK / "headline.csv", dtype=str)
    header, *rows = (
        f"| {' | '.join(cells)} |\n" for cells in [table.columns.tolist(), *table.to_numpy().tolist()]
    )
    markdown = "".join([header, "|---" * table.shape[1] + "|\n", *rows])
    before, after = re.split(
        rf"\| {table.columns[0]} \|.*\n(?:\|.*\n)*", read_text(project_root() / "README.md")
    )
    return before + markdown + after


if __name__ == "__main__":
    write_text(project_root() / "README.md", current_readme())
