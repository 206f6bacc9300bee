"""The transcriptions in a Label Studio export."""

from pathlib import Path

import pandas as pd

from crowdtext.aggregation.readers.answer_tables import keeping_tasks
from crowdtext.aggregation.readers.columns import Columns
from crowdtext.errors import InputError
from crowdtext.exports.left_out import report_left_out
from crowdtext.exports.records import Record, as_cell
from crowdtext.exports.schemas import StudioAnnotation, StudioTask

TYPED = "textarea"


def answers_in_studio(
    path: Path, records: list[Record], columns: Columns, verbatim: bool = False
) -> pd.DataFrame:
    """`columns.task` names a field of a task's `data`, and `columns.texts` a text area."""
    if columns.worker not in (None, "completed_by"):
        raise InputError(f"{path}: Label Studio's workers are in completed_by. Leave out --worker-column.")
    tasks = list(StudioTask.parse(records, path))
    every = [annotation for _, task in tasks for annotation in task.annotations]
    area = _choose_area(path, every, columns)
    report_left_out(path, ("cancelled" for annotation in every if annotation.was_cancelled))
    rows = []
    for place, task in tasks:
        name = task.id if columns.task in (None, "id") else as_cell(task.data.get(str(columns.task)))
        if not name:
            raise InputError(
                f"{place}: has no {columns.task or 'id'}. Give --task-column one of {', '.join(task.data)}."
            )
        rows.append((name, "", "", False))
        rows += [
            (name, _text(each, area, verbatim), each.author, not each.was_cancelled)
            for each in task.annotations
        ]
    answers = pd.DataFrame(rows, columns=["task", "text", "worker", "is kept"])
    return keeping_tasks(answers, answers.pop("is kept"))


def _choose_area(path: Path, annotations: list[StudioAnnotation], columns: Columns) -> str:
    areas = sorted({result.from_name for each in annotations for result in each.results(TYPED)})
    if not areas:
        raise InputError(f"{path}: has no answer from a text area. Export a project with transcriptions.")
    chosen = [area for area in areas if not columns.texts or area.lower() in map(str.lower, columns.texts)]
    if len(chosen) != 1:
        raise InputError(f"{path}: its text areas are {' and '.join(areas)}. Choose one with --text-column.")
    return chosen[0]


def _text(annotation: StudioAnnotation, area: str, verbatim: bool) -> str:
    """A recording may be cut into regions, which are stored in the order in which they were drawn."""
    values = [result.value for result in annotation.results(TYPED) if result.from_name == area]
    values.sort(key=lambda value: 0 if isinstance(value.start, str) else value.start)
    lines = (
        line
        for value in values
        for line in ([value.text] if isinstance(value.text, str) else value.text or [])
    )
    return "\n".join(lines) if verbatim else " ".join(lines).strip()
