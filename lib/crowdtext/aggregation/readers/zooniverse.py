"""Zooniverse's classifications and extracts. Its subject is a task here, and its task is a field."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from crowdtext.aggregation.readers.answer_tables import (
    Batch,
    keeping_tasks,
    long_answers,
    no_task_columns,
    tidy_task_columns,
    with_task_ids,
)
from crowdtext.aggregation.readers.columns import Columns, missing, position
from crowdtext.errors import InputError
from crowdtext.exports.records import Record, parse_records
from crowdtext.exports.table import Table

logger = logging.getLogger(__name__)


def answers_in_classifications(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """`columns.texts` choose fields, by their labels or by keys such as T0."""
    positions = _positions(table, columns, "subject_ids")
    rows = with_task_ids(table, table.take(positions | {"form": position(table, "annotations") or 0}))
    wanted = {name.strip().lower() for name in columns.texts} - {"annotations"}
    found, unread = [], set()
    seen: dict[str, str] = {}
    for number, form, workflow in zip(rows.index, rows.pop("form"), _workflows(table), strict=True):
        fields = _fields(parse_records(form, f"{table.place(number)}, in annotations"))
        labels = Counter(label for _, label in fields)
        for (key, label), lines in fields.items():
            # A key means something else in each workflow, and a label may be used twice in one.
            name = label if label and labels[label] == 1 else f"{label} {workflow}{key}".strip()
            seen |= dict.fromkeys((name.lower(), key.lower()), name)
            if wanted and wanted.isdisjoint((name.lower(), key.lower())):
                continue
            if lines is None:
                unread.add(name)
            else:
                found.append((number, name, "\n".join(lines) if verbatim else " ".join(lines).strip()))
    if unknown := sorted(wanted - seen.keys()):
        names = ", ".join(dict.fromkeys(seen.values()))[:300]
        raise InputError(f"{table.path}: has no field {unknown[0]!r}. Give --text-column one of {names}.")
    if not found:
        raise InputError(f"{table.path}: its annotations hold no text. Export a workflow with a text task.")
    if unread:
        logger.warning(f"{table.path}: left out what is not text in {', '.join(sorted(unread))[:300]}.")
    typed = pd.DataFrame(found, columns=["row", "field", "text"]).set_index("row")
    answers = rows.join(typed)
    is_typed = answers["text"].notna()
    answers = keeping_tasks(answers.fillna({"field": typed["field"].iloc[0]}), is_typed)
    return Batch(_with_truths(table, answers, "gold_standard"), _subjects(table, rows["task"]))


def answers_in_extracts(table: Table, columns: Columns, verbatim: bool) -> Batch:
    text = position(table, "data.text")
    text = columns.find(table, "text") if columns.texts or text is None else text
    if text is None:
        raise missing(table, "text")
    positions = _positions(table, columns, "subject_id") | {"field": position(table, "task") or 0}
    answers = long_answers(table, positions, [text], verbatim)
    answers["field"] = _workflows(table) + answers["field"]
    # Other extractors' rows, such as a question's, have no text.
    is_typed = answers["field"].isin(answers["field"][answers["text"] != ""].unique())
    if not is_typed.any():
        raise InputError(f"{table.path}: {table.header[text]} holds no text. Give a text extractor's table.")
    answers["field"] = answers["field"].where(is_typed, answers["field"][is_typed].iloc[0])
    return Batch(
        _with_truths(table, keeping_tasks(answers, is_typed), "data.gold_standard"), no_task_columns()
    )


def _positions(table: Table, columns: Columns, subject: str) -> dict[str, int]:
    task = columns.find(table, "task") if columns.task else position(table, subject)
    workers = (columns.find(table, "worker"), position(table, "user_name"), position(table, "user_id"))
    worker = next((at for at in workers if at is not None), None)
    return {"task": task or 0} | ({} if worker is None else {"worker": worker})


def _workflows(table: Table) -> "pd.Series[str]":
    """What to put before each row's keys: its workflow, if the file has several."""
    at = position(table, "workflow_id")
    if at is None or (ids := table.optional(at)).nunique() == 1:
        return pd.Series("", index=table.numbers)
    return ids + "/"


def _with_truths(table: Table, answers: pd.DataFrame, flag: str) -> pd.DataFrame:
    if (at := position(table, flag)) is None:
        return answers
    is_gold = table.optional(at).str.lower().isin(["true", "1"]).reindex(answers.index)
    return answers.assign(truth=answers["text"].str.strip().where(is_gold, answers.get("truth", "")))


def _fields(annotations: list[Record]) -> dict[tuple[str, str], list[str] | None]:
    """The lines under each key and label, or None for what isn't text."""
    steps = list(_steps(annotations))
    values = {str(step.get("task")): step.get("value") for step in steps}
    fields: dict[tuple[str, str], list[str] | None] = {}
    for step in sorted(steps, key=lambda step: _place_of_subtask(step, values)):
        name = (str(step.get("task") or ""), " ".join(str(step.get("task_label") or "").split()))
        lines = _lines(step.get("value"))
        fields[name] = fields.get(name) if lines is None else (fields.get(name) or []) + lines
    return fields


def _steps(annotations: list[Record]) -> Iterator[Record]:
    """A combo task holds other tasks."""
    for each in annotations:
        value = each.get("value")
        if (
            value
            and isinstance(value, list)
            and all(isinstance(one, dict) and "task" in one for one in value)
        ):
            yield from _steps(value)
        else:
            yield each


def _lines(value: object) -> list[str] | None:
    """Of a text, of chosen options, or of marks on the page, from the top down."""
    if value is None or isinstance(value, str):
        return [value or ""]
    parts = [
        _lines_of_part(part) for part in sorted(value if isinstance(value, list) else [value], key=_place)
    ]
    return None if None in parts else [line for lines in parts for line in lines or []]


def _lines_of_part(part: object) -> list[str] | None:
    if not isinstance(part, dict):
        return [part] if isinstance(part, str) else None
    if isinstance(details := part.get("details"), list):
        texts = [each.get("value") for each in details if isinstance(each, dict)]
        return [text for text in texts if isinstance(text, str)] or None
    if "label" in part or "select_label" in part:
        # A listed option's value is a code. That of an option which the volunteer typed is the text.
        text = part.get("label") or (None if part.get("option") else part.get("value") or "")
        return [text] if isinstance(text, str) else None
    return None


def _place(mark: Any) -> list[float]:
    try:
        return [float(mark.get("frame", 0)), *(float(mark.get(f"{at}1", mark.get(at, 0))) for at in "yx")]
    except (AttributeError, TypeError, ValueError):
        return []


def _place_of_subtask(step: Record, values: Record) -> list[float]:
    """The text of a mark may stand by itself, under a key such as T1.0.0, with the mark's number."""
    if "markIndex" not in step:
        return []
    try:
        return _place(values[str(step.get("task")).partition(".")[0]][int(step["markIndex"])])
    except (LookupError, TypeError, ValueError):
        return []


def _subjects(table: Table, tasks: "pd.Series[str]") -> pd.DataFrame:
    """What the project uploaded with each subject, such as its file's name."""
    if (at := position(table, "subject_data")) is None:
        return no_task_columns()
    firsts = tasks.drop_duplicates()
    rows = [
        {
            name: value
            for record in parse_records(cell, f"{table.place(number)}, in subject_data")
            for subject in record.values()
            if isinstance(subject, dict)
            for name, value in subject.items()
            if isinstance(value, str) and name != "retired"
        }
        for number, cell in zip(firsts.index, table.optional(at)[firsts.index], strict=True)
    ]
    return tidy_task_columns(pd.DataFrame(rows, index=pd.Index(firsts, name="task")).fillna(""))
