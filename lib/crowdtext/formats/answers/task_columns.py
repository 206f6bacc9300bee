"""The user's own columns, which describe a task and are carried along with its merged text."""

from collections.abc import Collection

import pandas as pd

from crowdtext.formats.answers.columns import is_constant
from crowdtext.formats.tables.table import Table

_EMBEDDED = r"data:[\w/+.-]*;base64,"


def no_task_columns() -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index([], name="task", dtype=str))


def task_columns(table: Table, task: int, taken: Collection[int]) -> pd.DataFrame:
    """The columns, other than those `taken`, that are constant within each task."""
    others = [at for at, name in enumerate(table.names) if name and at not in taken]
    if not others:
        return no_task_columns()
    tasks = table.optional(task)
    numbered = pd.Series(pd.factorize(tasks)[0], index=tasks.index)
    is_first, own = ~numbered.duplicated(), {}
    for at in others:
        if is_constant(values := table.optional(at), numbered):
            name = table.header[at]
            own[f"{name} ({at + 1})" if name in own else name] = values[is_first].array
    return tidy_task_columns(pd.DataFrame(own, index=pd.Index(tasks[is_first], name="task")))


def tidy_task_columns(own: pd.DataFrame) -> pd.DataFrame:
    """Without empty columns or embedded files."""
    is_kept = [(own[name] != "").any() and not own[name].str.match(_EMBEDDED).any() for name in own]
    return own.loc[:, is_kept]


def with_task_columns(table: pd.DataFrame, task_columns: pd.DataFrame) -> pd.DataFrame:
    """A name that is taken, in any case, gets " (input)": spreadsheets and databases ignore case."""
    if task_columns.columns.empty:
        return table
    taken, names = {str(name).lower() for name in table}, []
    for name in map(str, task_columns.columns):
        while name.lower() in taken:
            name += " (input)"
        taken.add(name.lower())
        names.append(name)
    own = task_columns.reindex(table["task"]).set_axis(table.index).set_axis(names, axis="columns")
    return pd.concat([table, own], axis="columns")
