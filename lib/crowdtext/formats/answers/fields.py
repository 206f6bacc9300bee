"""Tasks with several fields, such as a label's collector, date and place. Each field is merged by itself."""

import pandas as pd

# Between a task and its field, in an id. People read it in reports, and no keyboard has it.
SEPARATOR = " ▹ "
BETWEEN_TEXTS = " | "


def by_field(answers: pd.DataFrame) -> pd.DataFrame:
    """`answers` with a task id for each field of each task, in place of the column `field`.

    >>> by_field(pd.DataFrame({"task": ["s1"], "field": ["Date"], "text": ["1884"]}))["task"].tolist()
    ['s1 ▹ Date']
    """
    if "field" not in answers:
        return answers
    fields = answers["field"].astype(str).str.replace(SEPARATOR, " ")
    return answers.assign(task=answers["task"].astype(str) + SEPARATOR + fields).drop(columns="field")


def joined_fields(table: pd.DataFrame, answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row a task again: the columns of `table`, for all its fields together, then each field's text.

    Args:
        table: What merging `by_field(answers)` gave, with `task` as a column.
        answers: The answers before `by_field`. The fields then keep their order, and are not sorted by name.

    Returns:
        `text` has the fields' texts with bars between them. Over the fields that somebody answered,
        `confidence` is the product, `expected_errors` and `overruled` the sums, and `agreeing` the least.
        `answers`, and any other column, is the greatest.

    >>> table = pd.DataFrame({"task": ["1 ▹ Day", "1 ▹ Year"], "text": ["3", "1884"], "confidence": 0.5})
    >>> joined_fields(table)
      task      text  confidence Day  Year
    0    1  3 | 1884        0.25   3  1884
    """
    if table.empty or (answers is not None and "field" not in answers):
        return table
    if not all(SEPARATOR in str(task) for task in table["task"]):
        return table
    parts = table["task"].str.rpartition(SEPARATOR)
    table = table.assign(task=parts[0])
    texts = table.assign(field=parts[2]).pivot(index="task", columns="field", values="text").fillna("")
    if answers is not None:
        order = dict.fromkeys(str(field).replace(SEPARATOR, " ") for field in answers["field"].unique())
        texts = texts[[field for field in order | dict.fromkeys(texts) if field in texts]]
    rest = table.drop(columns="text")
    is_answered = table["answers"] > 0 if "answers" in table else table["text"] != ""
    joined = rest.groupby("task").max()
    ways = {"confidence": "prod", "expected_errors": "sum", "agreeing": "min", "overruled": "sum"}
    for column, how in ways.items():
        if column in joined:
            over_answered = rest[is_answered].groupby("task")[column].agg(how)
            joined[column] = over_answered.reindex(joined.index, fill_value=0)
    joined["text"] = [BETWEEN_TEXTS.join(filter(None, row)) for row in texts.to_numpy().tolist()]
    texts = texts.rename(columns={name: f"{name} (field)" for name in table})
    return joined.join(texts).reset_index()[[*table, *texts]]
