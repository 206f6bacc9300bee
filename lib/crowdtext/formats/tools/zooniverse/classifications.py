"""Zooniverse's classifications. Its subject is a task here, and its task is a field."""

import logging
import re
from collections.abc import Iterator

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import Columns, cells_of, position, with_times
from crowdtext.formats.answers.rows import Batch, keeping_tasks, with_task_ids
from crowdtext.formats.answers.task_columns import no_task_columns, tidy_task_columns
from crowdtext.formats.tables.records import Record, parse_records
from crowdtext.formats.tables.table import Table
from crowdtext.formats.tools.reading_order import in_reading_order
from crowdtext.formats.tools.regions import Region, zooniverse_region
from crowdtext.formats.tools.zooniverse.relabelled import one_name_a_question

logger = logging.getLogger(__name__)


def answers_in_classifications(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """`columns.texts` choose fields, by their labels or by keys such as T0."""
    positions = subject_and_user(table, columns, "subject_ids")
    rows = with_task_ids(table, table.take(positions | {"form": position(table, "annotations") or 0}))
    forms = rows.pop("form")
    versions = cells_of(table, "workflow_version")
    rows = with_times(table, rows, []).assign(
        workflow=cells_of(table, "workflow_id").replace("", str(table.path)),
        # Padded, so that 3.9 sorts before 3.10.
        version=versions.map(
            {each: re.sub(r"\d+", lambda part: part[0].zfill(9), each) for each in versions.unique()}
        ),
    )
    steps = rows.join(_all_steps(table, forms), how="inner")
    steps = _chosen(table, one_name_a_question(steps.assign(label=steps["field"]), table.path), columns)
    if not steps["is text"].any():
        raise InputError(f"{table.path}: its annotations hold no text. Export a workflow with a text task.")
    if unread := sorted(set(steps["field"][steps["is unread"]])):
        logger.warning(f"{table.path}: left out what is not text in {', '.join(unread)[:300]}.")
    # Drawing nothing is a blank only where others' marks have texts.
    typed = steps[~steps["is unread"] & steps["field"].isin(steps["field"][steps["is text"]].unique())]
    if not verbatim:
        typed = typed.assign(text=typed["joined"])
    answers = rows.join(typed[["field", "key", "text"]])
    is_typed = answers["text"].notna()
    answers = keeping_tasks(answers.fillna({"field": typed["field"].iloc[0], "key": ""}), is_typed)
    return Batch(with_truths(table, answers, "gold_standard"), subjects(table, rows["task"]))


def _all_steps(table: Table, forms: "pd.Series[str]") -> pd.DataFrame:
    """A row for each question that a volunteer was shown."""
    found, undrawn = [], []
    for number, form, workflow in zip(forms.index, forms.tolist(), workflows(table).tolist(), strict=True):
        fields = _fields(parse_records(form, f"{table.place(number)}, in annotations"))
        labels = [label for _, label in fields]
        for (key, label), lines in fields.items():
            # A key means something else in each workflow, and a label may be used twice in one.
            name = label if label and labels.count(label) == 1 else f"{label} {workflow}{key}".strip()
            found.append((number, workflow, key, name, lines))
            if lines == []:
                undrawn.append((number, workflow, key))
    subtasks = {(workflow, key): name for _, workflow, key, name, _ in found if "." in key}
    found += [
        (number, workflow, key, name, [])
        for number, workflow, drawing in undrawn
        for (own, key), name in subtasks.items()
        if own == workflow and key.startswith(f"{drawing}.")
    ]
    rows = [
        (number, key, name, "\n".join(lines or []), " ".join(lines or []).strip(), bool(lines), lines is None)
        for number, _, key, name, lines in found
    ]
    names = ["row", "key", "field", "text", "joined", "is text", "is unread"]
    return pd.DataFrame(rows, columns=names).astype({"key": str, "field": str}).set_index("row")


def _chosen(table: Table, steps: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """A reworded field answers to each `label` that it has had."""
    if not (wanted := {name.strip().lower() for name in columns.texts} - {"annotations"}):
        return steps
    names = steps[["field", "label", "key"]].map(str.lower)
    if unknown := sorted(wanted.difference(*(names[column] for column in names))):
        fields = ", ".join(steps["field"].unique())[:300]
        raise InputError(f"{table.path}: has no field {unknown[0]!r}. Give --text-column one of {fields}.")
    is_named = steps["field"].isin(steps["field"][names[["field", "label"]].isin(wanted).any(axis=1)])
    return steps[is_named | names["key"].isin(wanted)]


def subject_and_user(table: Table, columns: Columns, subject: str) -> dict[str, int]:
    task = columns.find(table, "task") if columns.task else position(table, subject)
    workers = (columns.find(table, "worker"), position(table, "user_name"), position(table, "user_id"))
    worker = next((at for at in workers if at is not None), None)
    return {"task": task or 0} | ({} if worker is None else {"worker": worker})


def workflows(table: Table) -> "pd.Series[str]":
    """What to put before each row's keys: its workflow, if the file has several."""
    ids = cells_of(table, "workflow_id")
    return ids + "/" if ids.nunique() > 1 else pd.Series("", index=table.numbers)


def with_truths(table: Table, answers: pd.DataFrame, flag: str) -> pd.DataFrame:
    if (at := position(table, flag)) is None:
        return answers
    is_gold = table.optional(at).str.lower().isin(["true", "1"]).reindex(answers.index)
    return answers.assign(truth=answers["text"].str.strip().where(is_gold, answers.get("truth", "")))


def _fields(annotations: list[Record]) -> dict[tuple[str, str], list[str] | None]:
    """The lines under each key and label, or None for what isn't text."""
    steps = list(_steps(annotations))
    values = {str(step.get("task")): step.get("value") for step in steps}
    fields: dict[tuple[str, str], list[Region] | None] = {}
    for step in steps:
        name = (str(step.get("task") or ""), " ".join(str(step.get("task_label") or "").split()))
        regions = _regions(step.get("value"), _mark_of_subtask(step, values))
        fields[name] = fields.get(name) if regions is None else (fields.get(name) or []) + regions
    return {name: _lines(regions) for name, regions in fields.items()}


def _lines(regions: list[Region] | None) -> list[str] | None:
    """Empty only where there is no mark or option at all."""
    if not regions:
        return None if regions is None else []
    if len(regions) == 1 and not regions[0].corners:
        return regions[0].lines
    return in_reading_order(regions) or [""]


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


def _regions(value: object, mark: Record) -> list[Region] | None:
    """Of a text, which may belong to a `mark`, of chosen options, or of marks on the page."""
    regions = []
    for part in value if isinstance(value, list) else ["" if value is None else value]:
        if (lines := _lines_of_part(part)) is None:
            return None
        shape = mark | part if isinstance(part, dict) else mark
        regions.append(zooniverse_region(lines, shape) if shape else Region(lines, [], None, 0))
    return regions


def _lines_of_part(part: object) -> list[str] | None:
    if not isinstance(part, dict):
        return [part] if isinstance(part, str) else None
    if isinstance(details := part.get("details"), list):
        texts = [each.get("value") for each in details if isinstance(each, dict)]
        return [text for text in texts if isinstance(text, str)] or None
    if "label" in part or "select_label" in part or part.keys() == {"value", "option"}:
        # A listed option's value is a code. That of an option which the volunteer typed is the text.
        text = part.get("label") or (None if part.get("option") else part.get("value") or "")
        return [text] if isinstance(text, str) else None
    return None


def _mark_of_subtask(step: Record, values: Record) -> Record:
    """The text of a mark may stand by itself, under a key such as T1.0.0, with the mark's number."""
    if "markIndex" not in step:
        return {}
    try:
        return dict(values[str(step.get("task")).partition(".")[0]][int(step["markIndex"])])
    except (LookupError, TypeError, ValueError):
        return {}


def subjects(table: Table, tasks: "pd.Series[str]") -> pd.DataFrame:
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
