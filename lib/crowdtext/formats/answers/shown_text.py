"""A column called `text` may hold what workers were shown, with their answers in another."""

import re

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.tables.table import Table

# Answers that repeat another to the letter, with none that differs. Fewer may be plain agreement.
FEWEST_REPEATS = 4
MOST_GRADES = 11
_AN_ANSWER = re.compile(
    r"(.*[ _.:])?(label|answer|response|choice|category|class|rating|sentiment|translation|correct(ed|ion)"
    r"|transcript(ion)?|output)s?"
)
_ABOUT_THE_WORK = re.compile(
    r"(.*[ _.:])?(id|ip|no|number|at|date|seconds?|secs|ms|status|confidence|browser|device|agent|country"
    r"|batch|session|user|name|email|pay|reward|bonus|feedback|comments?)|.*(time|duration).*|unnamed.*"
)


def check_not_shown(table: Table, positions: dict[str, int], text: int, others: list[int]) -> None:
    """Refuses a `text` that never differs within a task, if one of the `others` may be the answers."""
    if not others:
        return
    rows = pd.DataFrame({"task": table.optional(positions["task"]), "text": table.optional(text)})
    repeats = int(rows["task"].duplicated().sum())
    if not repeats or rows.duplicated().sum() < repeats:
        return
    rivals = []
    for at in others:
        cells, name = table.optional(at), table.names[at]
        if (cells.groupby(rows["task"]).nunique() == 1).all():
            continue
        if _AN_ANSWER.fullmatch(name) or (
            repeats >= FEWEST_REPEATS
            and not _ABOUT_THE_WORK.fullmatch(name)
            and not _is_a_measure(cells)
            and not ("worker" in positions and _describes(table.optional(positions["worker"]), cells))
        ):
            rivals.append(table.header[at])
    if rivals:
        raise InputError(
            f"{table.path}: {table.header[text]} is the same in all of a task's rows, as if workers were "
            f"shown it, while {' and '.join(rivals)[:300]} can differ. Say which holds their answers, "
            f"with --text-column {rivals[0]!r} or --text-column {table.header[text]!r}. "
            "If they are labels, run crowdtext merge with --label-column."
        )


def _is_a_measure(cells: "pd.Series[str]") -> bool:
    return cells.nunique() > MOST_GRADES and bool(cells.str.fullmatch(r"[\d.]*").all())


def _describes(workers: "pd.Series[str]", cells: "pd.Series[str]") -> bool:
    return not workers.is_unique and bool((cells.groupby(workers).nunique() == 1).all())
