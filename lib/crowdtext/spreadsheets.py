"""CSV whose text stays text when a spreadsheet opens it."""

import re

import pandas as pd

# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?![+-]\d+$)[=+\-@]")


def format_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run gets a leading `'`, which `unguard` removes."""
    guarded = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell)
    return guarded.to_csv(index=False, float_format="%.4f", lineterminator="\n")


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
