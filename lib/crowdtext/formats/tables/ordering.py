"""The order in which people expect a table's ids."""

import pandas as pd


def in_natural_order(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sorted by `column`, with the numbers in its texts compared as numbers.

    >>> in_natural_order(pd.DataFrame({"task": ["p10", "p2"]}), "task")["task"].tolist()
    ['p2', 'p10']
    """
    if table[column].astype(str).str.fullmatch("[0-9]{1,18}").all():  # The same order, many times as fast.
        return table.sort_values(
            column, key=lambda ids: ids.astype("int64"), kind="stable", ignore_index=True
        )
    from natsort import index_natsorted

    return table.iloc[index_natsorted(table[column].tolist())].reset_index(drop=True)
