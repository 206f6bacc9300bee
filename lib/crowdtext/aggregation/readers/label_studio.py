"""The transcriptions in a Label Studio export: its full JSON, or a table with one annotation a row."""

import json
import logging
import re
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.aggregation.readers.answer_tables import (
    Batch,
    is_constant,
    keeping_tasks,
    long_answers,
    task_columns,
    tell_unread,
    tidy_task_columns,
    told_fields,
)
from crowdtext.aggregation.readers.columns import KNOWN, Columns, missing, names_a_file, position
from crowdtext.errors import InputError
from crowdtext.exports.left_out import report_left_out
from crowdtext.exports.records import Record, as_cell
from crowdtext.exports.schemas import StudioAnnotation, StudioTask
from crowdtext.exports.table import NOT_TEXT, Table

TYPED = "textarea"
_STUDIOS_OWN = re.compile(
    r"|id|annotator|agreement|annotation.?id|(created|updated).?at|lead.?time|was.?cancelled|ground.?truth"
)
_JSON_START = ('{"', '["', '[{"', '[["')

logger = logging.getLogger(__name__)


def answers_in_studio(path: Path, records: list[Record], columns: Columns, verbatim: bool = False) -> Batch:
    """`columns.task` names a field of a task's `data`, and `columns.texts` text areas."""
    if columns.worker not in (None, "completed_by"):
        raise InputError(f"{path}: Label Studio's workers are in completed_by. Leave out --worker-column.")
    tasks = list(StudioTask.parse(records, path))
    every = [annotation for _, task in tasks for annotation in task.annotations]
    areas = _choose_areas(path, every, columns)
    report_left_out(path, ("cancelled" for annotation in every if annotation.was_cancelled))
    rows, names = [], []
    for place, task in tasks:
        name = task.id if columns.task in (None, "id") else as_cell(task.data.get(str(columns.task)))
        if name in ("", NOT_TEXT):
            raise InputError(
                f"{place}: has no {columns.task or 'id'}. Give --task-column one of {', '.join(task.data)}."
            )
        names.append(name)
        rows += [(name, "", "", area, "", False) for area in areas]
        for each in task.annotations:
            for area in areas:
                lines, is_kept = _lines_in(each, area), not each.was_cancelled
                truth = _joined(lines, verbatim).strip() if each.ground_truth and is_kept else ""
                rows.append((name, _joined(lines, verbatim), each.author, area, truth, is_kept))
    answers = pd.DataFrame(rows, columns=["task", "text", "worker", "field", "truth", "is kept"])
    cells = [{key: as_cell(value) for key, value in task.data.items()} for _, task in tasks]
    own = pd.DataFrame(cells, index=pd.Index(names, name="task")).fillna("").replace(NOT_TEXT, "")
    own = own.loc[:, (own.groupby(level="task").nunique() == 1).all() & (own.columns != columns.task)]
    return Batch(
        keeping_tasks(answers, answers.pop("is kept")), tidy_task_columns(own[~own.index.duplicated()])
    )


def _choose_areas(path: Path, annotations: list[StudioAnnotation], columns: Columns) -> list[str]:
    areas = list(dict.fromkeys(result.from_name for each in annotations for result in each.results(TYPED)))
    if not areas:
        raise InputError(f"{path}: has no answer from a text area. Export a project with transcriptions.")
    chosen = [area for area in areas if not columns.texts or area.lower() in map(str.lower, columns.texts)]
    if len(chosen) < len(set(map(str.lower, columns.texts))):
        raise InputError(f"{path}: its text areas are {' and '.join(areas)}. Choose with --text-column.")
    if len(chosen) > 1 and not columns.texts:
        logger.warning(
            f"{path}: read as a task's fields: {', '.join(areas)[:300]}. "
            "To choose among them, give --text-column for each."
        )
    return chosen


def _lines_in(annotation: StudioAnnotation, area: str) -> list[str]:
    """A recording may be cut into regions, which are stored in the order in which they were drawn."""
    values = [result.value for result in annotation.results(TYPED) if result.from_name == area]
    values.sort(key=lambda value: (0 if isinstance(value.start, str) else value.start, value.y, value.x))
    return [
        line
        for value in values
        for line in ([value.text] if isinstance(value.text, str) else value.text or [])
    ]


def _joined(lines: list[str], verbatim: bool) -> str:
    return "\n".join(lines) if verbatim else " ".join(lines).strip()


def answers_in_studio_table(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """CSV, TSV and JSON-MIN, in which the task's own fields and the controls are columns alike."""
    ids = position(table, "id") or 0
    task = columns.find(table, "task")
    if task is not None and table.optional(ids).is_unique:  # Then they may number the rows, not the tasks.
        ids = task
    if task is None or not (columns.task or is_constant(table.optional(ids), table.optional(task))):
        task = ids
    positions = {"task": task, "worker": columns.find(table, "worker") or 0}
    inner = [at for at, name in enumerate(table.names) if _STUDIOS_OWN.fullmatch(name)]
    others = [at for at in range(len(table.names)) if at not in (*inner, *positions.values())]
    regions = [at for at in others if _holds_regions(table.optional(at))]
    texts = columns.named_texts(table) or _text_areas(table, ids, [at for at in others if at not in regions])
    answers = long_answers(table, positions, texts, verbatim)
    drawn = table.optional(regions[0]).reindex(answers.index) if regions else [""] * len(answers)
    answers["text"] = [
        cell if (lines := _lines_in_cell(cell, places)) is None else _joined(lines, verbatim)
        for cell, places in zip(answers["text"], drawn, strict=True)
    ]
    if (is_json := answers["text"].str.startswith(_JSON_START)).any():
        logger.warning(
            f"{table.place(answers.index[is_json][0])}: an answer starts like JSON but holds no lines, and "
            "is read as words. If nobody typed that, export the project as JSON."
        )
    is_true, is_cancelled = (_flag(table, name, answers.index) for name in ("ground_truth", "was_cancelled"))
    answers["truth"] = answers["text"].str.strip().where(is_true & ~is_cancelled, answers.get("truth", ""))
    report_left_out(table.path, ["cancelled"] * answers.index[is_cancelled].nunique())
    own = task_columns(table, task, [*inner, *positions.values(), *texts, *regions])
    return Batch(keeping_tasks(answers, ~is_cancelled), own)


def _flag(table: Table, name: str, rows: "pd.Index[Any]") -> "pd.Series[bool]":
    if (at := position(table, name)) is None:
        return pd.Series(False, index=rows)
    return table.optional(at).str.lower().isin(["true", "1"]).reindex(rows)


def _text_areas(table: Table, ids: int, others: list[int]) -> list[int]:
    """A task's own field, such as a machine's draft, is the same in all of the task's rows."""
    others = [at for at in others if not names_a_file(table.names[at])]
    named = [at for at in others if re.fullmatch("|".join(KNOWN["text"]), table.names[at])]
    varying = [at for at in others if not is_constant(table.optional(at), table.optional(ids))]
    if chosen := [at for at in named if at in varying]:
        tell_unread(table, chosen, varying)
        return told_fields(table, chosen)
    if len(others) == 1 or (len(named) == 1 and table.names[named[0]] != "text" and not varying):
        tell_unread(table, named or others, others)
        return named or others
    if varying and not named:
        return told_fields(table, varying)
    if not others:
        raise missing(table, "text")
    raise InputError(
        f"{table.path}: the columns {' and '.join(table.header[at] for at in others)[:300]} could each be "
        "what annotators typed. Choose with --text-column."
    )


def _parts(cell: str) -> list[Any] | None:
    """One for each region. None if the cell is not JSON."""
    try:
        value = json.loads(cell) if cell.startswith(_JSON_START) else None
    except (ValueError, RecursionError):
        return None
    return [value] if isinstance(value, dict) else value


def _holds_regions(cells: "pd.Series[str]") -> bool:
    parts = _parts(next(filter(None, cells), "")) or [None]
    return all(isinstance(part, dict) and "text" not in part for part in parts)


def _lines_in_cell(cell: str, regions: str) -> list[str] | None:
    """None if the cell is plain text. A region with one line has lost its place, which `regions` has."""
    if not (parts := _parts(cell)):
        return None
    places = _parts(regions) or []
    lines: list[Any] = []
    for _, part in sorted(
        zip(places if len(places) == len(parts) else parts, parts, strict=True),
        key=lambda pair: _place(pair[0]),
    ):
        text = part.get("text") if isinstance(part, dict) else part
        lines += text if isinstance(text, list) else [text]
    return lines if all(isinstance(line, str) for line in lines) else None


def _place(region: object) -> list[float]:
    """In time, or on the page."""
    try:
        return [float(region.get(key, 0)) for key in ("start", "y", "x")] if isinstance(region, dict) else []
    except (TypeError, ValueError):
        return []
