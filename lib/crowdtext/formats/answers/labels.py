"""Telling a column of labels, which workers chose, from a column of text that they typed."""

import re
from typing import Any

import pandas as pd

from crowdtext.formats.answers.columns import Columns, is_constant, matching
from crowdtext.formats.tables.table import Table

IS_LABEL = "is_label"  # The column that a reader adds to answers whose `text` is a label.
FEW_LABELS, LEAST_USES, LEAST_ODDS = 20, 3, 4
_PLATFORM = r"(output:|answer\.(.+\.)?)?"
_LABEL = [rf"{_PLATFORM}labels?", rf"{_PLATFORM}(choices?|class|category|sentiment)"]


def are_a_closed_set(cells: "pd.Series[str]") -> bool:
    """A museum's labels are typed, and nearly all differ."""
    return bool(cells.nunique() <= max(FEW_LABELS, len(cells) / LEAST_USES))


def was_shown(texts: "pd.Series[str]", labels: "pd.Series[str]", tasks: "pd.Series[Any]") -> bool:
    """Whether texts differ in far fewer tasks than labels do, as when a row or two were edited."""
    by_texts, by_labels = ((cells.groupby(tasks).nunique() > 1).sum() for cells in (texts, labels))
    return bool(by_texts * LEAST_ODDS <= by_labels)


def label_column(table: Table, columns: Columns, task: int, typed: list[int]) -> int | None:
    """None unless the answers are labels. Workers may have `typed` those columns, or been shown them."""
    found = matching(table.names, _LABEL) if columns.may_be_labels and not columns.texts else []
    if len(found) != 1 or not are_a_closed_set(cells := table.optional(found[0])):
        return None
    tasks, texts = table.optional(task), [at for at in columns.candidates(table, "text") if at not in found]
    others = [at for at in typed if at not in found]
    # Beside a column called label, only a text is a rival. The rest may be times or confidences.
    rivals = texts if re.fullmatch(_LABEL[0], table.names[found[0]]) else texts + others
    if not all(was_shown(table.optional(at), cells, tasks) for at in rivals):
        return None
    # One that never differs may only describe its task.
    return None if is_constant(cells, tasks) and (texts or (others and tasks.is_unique)) else found[0]
