"""The answers in a table: long or wide, plain or from Toloka or MTurk."""

import logging
import re
from dataclasses import replace

import pandas as pd

from crowdtext.formats.answers.columns import (
    Columns,
    field_column,
    is_constant,
    matching,
    maybe_typed,
    missing,
    task_column,
    tell_unread,
    told_fields,
    truth_column,
    with_times,
)
from crowdtext.formats.answers.labels import IS_LABEL, label_column
from crowdtext.formats.answers.rows import (
    DROPPED_STATUSES,
    Batch,
    accepted,
    keeping_tasks,
    long_answers,
    one_text_a_row,
)
from crowdtext.formats.answers.shown_text import check_not_shown
from crowdtext.formats.answers.task_columns import task_columns
from crowdtext.formats.tables.table import Table
from crowdtext.formats.tools.mturk import with_blanks, with_form_fields, with_rejections

_NOT_THE_USERS = re.compile(r"gold|truth|assignment[ _]?id")
_INPUT, _OUTPUT = r"input[:.].+", r"output:.+|answer\..+"

logger = logging.getLogger(__name__)


def answers_in(table: Table, columns: Columns, verbatim: bool = False) -> Batch:
    """`verbatim` is for `text`."""
    table = with_form_fields(table)
    positions = {"task": task_column(table, columns)}
    for role in ("worker", "status"):
        if (at := columns.find(table, role)) is not None:
            positions[role] = at
    label = label_column(table, columns, positions["task"], maybe_typed(table, list(positions.values())))
    if label is not None:
        columns = replace(columns, texts=[table.header[label]])
    texts = _text_columns(table, columns, positions)
    if texts:
        answers = long_answers(table, positions | _extras(table, positions, texts), texts, verbatim)
        if not columns.texts and len(texts) == 1:
            outputs = [at for at in matching(table.names, [_OUTPUT]) if at not in texts]
            is_output = re.fullmatch(_OUTPUT, table.names[texts[0]])
            rivals = outputs if is_output else maybe_typed(table, [*texts, *positions.values()])
            check_not_shown(table, positions, texts[0], rivals)
            answers = with_times(table, answers, texts, or_else=["date([ _]?time)?|time"])
        answers["text"] = with_blanks(table, answers["text"])
        answers = _with_verdicts(table, answers, positions, texts)
        _warn_of_unread(table, columns, positions, texts, answers)
        if label is not None:
            answers[IS_LABEL] = "yes"
    else:
        texts = columns.named_texts(table) or _workers_of_wide(table, positions)
        answers = one_text_a_row(table, positions, texts, "worker", verbatim)
        answers = keeping_tasks(answers, answers["text"] != "")
        if (truth := truth_column(table, None)) is not None:
            answers = answers.join(table.optional(truth).rename("truth"))
    is_platforms = bool(matching(table.names, [_INPUT]))
    others = [
        at
        for at, name in enumerate(table.names)
        if (not re.fullmatch(_INPUT, name) if is_platforms else _NOT_THE_USERS.fullmatch(name))
    ]
    own = task_columns(table, positions["task"], [*positions.values(), *texts, *others])
    return Batch(accepted(table, answers) if "status" in answers else answers, own)


def _with_verdicts(
    table: Table, answers: pd.DataFrame, positions: dict[str, int], texts: list[int]
) -> pd.DataFrame:
    """With the `status` that a requester gave in MTurk's column Reject, or in a column of their own."""
    if "status" in answers:
        return answers.assign(status=with_rejections(table, answers["status"]))
    for at in matching(table.names, [r"(review[ _]?)?status"]):
        status = table.optional(at).str.lower().replace("canceled", "cancelled")
        status = status.where(status.isin(DROPPED_STATUSES) & (status != "active"), "")
        # One that is the same throughout each task describes the document, not the work.
        if at not in texts and not is_constant(status, table.optional(positions["task"])):
            return answers.assign(status=status.reindex(answers.index))
    return answers


def _text_columns(table: Table, columns: Columns, positions: dict[str, int]) -> list[int]:
    """Several are a task's fields. A wide table has none."""
    is_long = len(positions) > 1
    if len(columns.texts) > 1:
        return columns.named_texts(table) if is_long else []
    found = columns.candidates(table, "text")
    if not columns.texts and len(found) > 1 and re.fullmatch(_OUTPUT, table.names[found[0]]):
        return told_fields(table, found)
    if (text := columns.find(table, "text")) is not None:
        return [text]
    if not is_long:
        return []
    others = maybe_typed(table, list(positions.values()))
    if "worker" not in positions or len(others) < 2 or matching(table.names, [_INPUT, "hit[ _]?id"]):
        raise missing(table, "text")
    return told_fields(table, others)


def _extras(table: Table, positions: dict[str, int], texts: list[int]) -> dict[str, int]:
    found = {
        "assignment": next(iter(Columns().candidates(table, "assignment")), None),
        "field": field_column(table, positions["task"]),
    }
    taken = [*positions.values(), *texts]
    return {role: at for role, at in found.items() if at is not None and at not in taken}


def _warn_of_unread(
    table: Table, columns: Columns, positions: dict[str, int], texts: list[int], answers: pd.DataFrame
) -> None:
    if (is_json := answers["text"].str.startswith(('{"', '["', '[{"'))).mean() > 0.5:
        logger.warning(
            f"{table.place(answers.index[is_json][0])}: the answers look like JSON, and are read as words. "
            "Give the tool's export with all its columns, or choose another --text-column."
        )
    if columns.texts or len(texts) > 1:
        return
    others = maybe_typed(table, [*texts, *positions.values()])
    if len(positions) == 1 and len(others) > 1 and answers["task"].is_unique:
        logger.warning(
            f"{table.path}: read one answer a task, from {table.header[texts[0]]}. If other columns are "
            "workers, give --text-column for each."
        )
    tell_unread(table, texts, matching(table.names, [_OUTPUT]))


def _workers_of_wide(table: Table, positions: dict[str, int]) -> list[int]:
    workers, tasks = maybe_typed(table, [positions["task"]]), table.optional(positions["task"])
    if len(workers) < 2 or tasks[tasks != ""].duplicated().any():
        raise missing(table, "text")
    names = ", ".join(table.header[at] for at in workers)[:300]
    logger.warning(
        f"{table.path}: read as one column a worker: {names}. "
        "To choose other columns, give --text-column for each."
    )
    return workers
