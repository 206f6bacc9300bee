"""The order in which people expect a table's ids."""

import pandas as pd
from natsort import index_natsorted


def in_natural_order(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sorted by `column`, with the numbers in its texts compared as numbers.

    >>> in_natural_order(pd.DataFrame({"task": ["p10", "p2"]}), "task")["task"].tolist()
    ['p2', 'p10']
    """
    return table.iloc[index_natsorted(table[column].tolist())].reset_index(drop=True)
