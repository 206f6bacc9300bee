"""CSV whose text stays text when a spreadsheet opens it."""

import re

import pandas as pd

# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?![+-]\d+$)[=+\-@]")


def format_csv(table: pd.DataFrame) -> str:
    r"""`table` without its index. Text that a spreadsheet would run gets a `'`, which `unguard` removes.

    >>> format_csv(pd.DataFrame({"task": ["=1"], "text": ["a\rb"]}))
    'task,text\n\'=1,"a\rb"\n'
    """
    guarded = table.map(lambda cell: f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell)
    # The csv module quotes a CR only if rows end with one. Those ends are the CRs outside quotes.
    parts = guarded.to_csv(index=False, float_format="%.4f", lineterminator="\r\n").split('"')
    parts[::2] = [part.replace("\r", "") for part in parts[::2]]
    return '"'.join(parts)


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
