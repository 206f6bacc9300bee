"""The answers in a table: long or wide, plain or from Toloka or MTurk."""

import logging
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import (
    FLAGS,
    Columns,
    matching,
    missing,
    names_a_file,
    truth_column,
    with_times,
)
from crowdtext.formats.answers.shown_text import check_not_shown
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.tables.records import parse_records
from crowdtext.formats.tables.table import Table

KEPT_STATUSES = ("", "approved", "accepted", "submitted")
DROPPED_STATUSES = ("rejected", "skipped", "expired", "active", "cancelled")
MTURKS_BLANK = "{}"
STANDS_IN = "stands in"
FORM_COLUMN = "answer.taskanswers"
_NOT_TYPED = re.compile(
    r"|id|gold|truth|audio.*|url|link|file([ _]?(name|path|url))?|path|duration.*|length|language|speaker"
    r"|notes?|comments?|assignment[ _]?id|(submitted|completed|finished|created|updated)[ _]?at"
    r"|time[ _]?stamp|(submit|submission)[ _]?(time|date)"
)
_NOT_THE_USERS = re.compile(r"gold|truth|assignment[ _]?id")
_INPUT, _OUTPUT = r"input[:.].+", r"output:.+|answer\..+"
_EMBEDDED = r"data:[\w/+.-]*;base64,"

logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    """One file's answers, and the user's own columns, indexed by task.

    The answers have `task` and `text`, and may have `worker`, `field`, `assignment`, `time` and `truth`.
    The row that only keeps a task without answers in the table has `stands in`.
    """

    answers: pd.DataFrame
    task_columns: pd.DataFrame


def answers_in(table: Table, columns: Columns, verbatim: bool = False) -> Batch:
    """`verbatim` is for `text`."""
    if FORM_COLUMN in table.names:
        table = _with_form_fields(table)
    positions = {"task": task_column(table, columns)}
    for role in ("worker", "status"):
        if (at := columns.find(table, role)) is not None:
            positions[role] = at
    texts = _text_columns(table, columns, positions)
    if texts:
        answers = long_answers(table, positions | _extras(table, positions, texts), texts, verbatim)
        if not columns.texts and len(texts) == 1:
            outputs = [at for at in matching(table.names, [_OUTPUT]) if at not in texts]
            is_output = re.fullmatch(_OUTPUT, table.names[texts[0]])
            rivals = outputs if is_output else maybe_typed(table, [*texts, *positions.values()])
            check_not_shown(table, positions, texts[0], rivals)
            answers = with_times(table, answers, texts, or_else=["date([ _]?time)?|time"])
        if matching(table.names, [r"hit[ _]?id|answer\..+"]):
            answers["text"] = answers["text"].mask(answers["text"].str.strip() == MTURKS_BLANK, "")
        answers = _with_verdicts(table, answers, positions, texts)
        _warn_of_unread(table, columns, positions, texts, answers)
    else:
        texts = columns.named_texts(table) or _workers_of_wide(table, positions)
        answers = _one_text_a_row(table, positions, texts, "worker", verbatim)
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
        for at in matching(table.names, ["reject"]):
            is_marked = ~table.optional(at).str.lower().isin(["", "0", "false"]).reindex(answers.index)
            is_open = answers["status"].str.lower() == "submitted"
            answers = answers.assign(status=answers["status"].mask(is_marked & is_open, "rejected"))
        return answers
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


def told_fields(table: Table, fields: list[int]) -> list[int]:
    if len(fields) > 1:
        logger.warning(
            f"{table.path}: read as a task's fields: {', '.join(table.header[at] for at in fields)[:300]}. "
            "To choose other columns, give --text-column for each."
        )
    return fields


def _extras(table: Table, positions: dict[str, int], texts: list[int]) -> dict[str, int]:
    found = {
        "assignment": next(iter(Columns().candidates(table, "assignment")), None),
        "field": field_column(table, positions["task"]),
    }
    taken = [*positions.values(), *texts]
    return {role: at for role, at in found.items() if at is not None and at not in taken}


def field_column(table: Table, task: int) -> int | None:
    """A `field` that is the same throughout each task only describes it, as a field of study would."""
    at = Columns().find(table, "field")
    return None if at is None or is_constant(table.optional(at), table.optional(task)) else at


def long_answers(table: Table, positions: dict[str, int], texts: list[int], verbatim: bool) -> pd.DataFrame:
    """From one worker's answer a row. Several `texts` are its fields."""
    if len(texts) == 1:
        rows = table.take({"task": 0, "text": texts[0]} | positions, texts if verbatim else [])
        answers, truth = with_times(table, with_task_ids(table, rows), texts), truth_column(table, texts[0])
        return answers if truth is None else answers.join(table.optional(truth).rename("truth"))
    if "field" in positions:
        raise InputError(f"{table.path}: has one field a row. Choose its text with one --text-column.")
    answers = with_times(table, _one_text_a_row(table, positions, texts, "field", verbatim), texts)
    for at in texts:
        truth = truth_column(table, at)
        if truth is not None and table.names[truth].startswith("golden:"):
            truths = table.optional(truth).reindex(answers.index)
            answers["truth"] = truths.where(answers["field"] == table.header[at], answers.get("truth", ""))
    return answers


def _one_text_a_row(
    table: Table, positions: dict[str, int], texts: list[int], role: str, verbatim: bool
) -> pd.DataFrame:
    """The name of each text's column goes into the column `role`."""
    names = {str(at): table.header[at] for at in texts}
    if role == "field" and len(set(names.values())) < len(names):
        raise InputError(f"{table.path}: two of its fields have the same name. Rename one of them.")
    rows = with_task_ids(
        table, table.take(positions | {str(at): at for at in texts}, texts if verbatim else [])
    )
    long = rows.melt(list(positions), var_name=role, value_name="text", ignore_index=False)
    return long.assign(**{role: long[role].map(names)}).sort_index(kind="stable")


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


def tell_unread(table: Table, texts: list[int], rivals: list[int]) -> None:
    """Of other columns that workers may have typed. Check boxes don't count."""
    unread = [at for at in rivals if at not in texts and not table.optional(at).str.lower().isin(FLAGS).all()]
    if unread:
        read, rest = (", ".join(table.header[at] for at in each)[:300] for each in (texts, unread))
        logger.warning(
            f"{table.path}: read {read}, and not {rest}. To choose the fields, give --text-column for each."
        )


def is_constant(values: "pd.Series[str]", tasks: "pd.Series[Any]") -> bool:
    """Within each task."""
    return values.equals(values.groupby(tasks, sort=False).transform("first"))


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


def task_column(table: Table, columns: Columns) -> int:
    found = columns.candidates(table, "task")
    if len(found) > 1 and table.names[found[0]].startswith("input"):
        # A task is all of its input fields together, so any that tells the tasks apart can name them.
        inputs = table.take({str(at): at for at in found})
        tasks = len(inputs.drop_duplicates())
        found = [at for at in found if inputs[str(at)].nunique() == tasks][:1] or found
    position = found[0] if len(found) == 1 else columns.find(table, "task")
    if position is None:
        raise missing(table, "task")
    return position


def with_task_ids(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    unnamed = rows.index[rows["task"] == ""]
    if len(unnamed):
        raise InputError(f"{table.place(unnamed[0])}: the task is empty. Give every row its task's id.")
    return rows


def keeping_tasks(answers: pd.DataFrame, is_kept: "pd.Series[bool]") -> pd.DataFrame:
    """The kept answers. A task that has none gets an empty one by nobody, so that it isn't forgotten."""
    bare = answers[~answers["task"].isin(answers["task"][is_kept])]
    bare = bare.drop_duplicates([column for column in ("task", "field") if column in answers])
    blanks = {column: "" for column in ("text", "worker", "assignment") if column in answers}
    if bare.empty:
        return answers[is_kept]
    return pd.concat(
        [answers[is_kept].assign(**{STANDS_IN: ""}), bare.assign(**blanks, **{STANDS_IN: "yes"})]
    )


def without_needless_stand_ins(answers: pd.DataFrame) -> pd.DataFrame:
    """Another file may have answers to the task, among which the empty one would count as a blank."""
    if STANDS_IN not in answers:
        return answers
    stands_in = answers[STANDS_IN] != ""
    is_answered = answers["task"].isin(answers["task"][~stands_in])
    is_second = answers.filter(["task", "field"]).duplicated()
    return answers[~(stands_in & (is_answered | is_second))]


def accepted(table: Table, answers: pd.DataFrame) -> pd.DataFrame:
    status = answers.pop("status").str.lower()
    if len(unknown := status[~status.isin(KEPT_STATUSES + DROPPED_STATUSES)]):
        raise InputError(
            f"{table.place(unknown.index[0])}: the status is {unknown.iloc[0]!r}. "
            f"Make it one of {', '.join(KEPT_STATUSES[1:] + DROPPED_STATUSES)}."
        )
    is_kept = status.isin(KEPT_STATUSES)
    report_left_out(table.path, status[~is_kept & ~status.index.duplicated()])
    return keeping_tasks(answers, is_kept)


def maybe_typed(table: Table, taken: list[int]) -> list[int]:
    return [
        at
        for at, name in enumerate(table.names)
        if at not in taken and not (_NOT_TYPED.fullmatch(name) or names_a_file(name))
    ]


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


def _with_form_fields(table: Table) -> Table:
    """MTurk can put a whole form in one JSON cell. Each of its text fields becomes a column."""
    at = table.names.index(FORM_COLUMN)
    forms = {
        number: {
            field: value
            for record in parse_records(cell, f"{table.place(number)}, in {table.header[at]}")
            for field, value in record.items()
            if isinstance(value, str)
        }
        for number, cell in zip(table.numbers, table.take({"form": at})["form"], strict=True)
    }
    fields = list(dict.fromkeys(field for form in forms.values() for field in form))
    header = [*table.header[:at], *(f"Answer.{field}" for field in fields), *table.header[at + 1 :]]
    rows = (
        (number, [*cells[:at], *(forms[number].get(field, "") for field in fields), *cells[at + 1 :]])
        for number, cells in table.rows()
    )
    return Table(table.path, header, rows, table.unit)
