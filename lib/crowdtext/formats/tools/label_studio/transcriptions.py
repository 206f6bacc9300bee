"""The transcriptions or choices in Label Studio's full JSON."""

import logging
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.labels import IS_LABEL
from crowdtext.formats.answers.rows import Batch, keeping_tasks
from crowdtext.formats.answers.task_columns import tidy_task_columns
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.tables.records import Record, as_cell
from crowdtext.formats.tables.table import NOT_TEXT
from crowdtext.formats.tools.label_studio.choices import CHOSEN, one_label
from crowdtext.formats.tools.label_studio.shapes import controls
from crowdtext.formats.tools.label_studio.tasks import TYPED, StudioAnnotation, StudioResult, read_tasks
from crowdtext.formats.tools.reading_order import in_reading_order
from crowdtext.formats.tools.regions import studio_region

logger = logging.getLogger(__name__)


class _Annotation(NamedTuple):
    """Only this much is kept, since the models of a whole export keep the garbage collector busy."""

    texts: dict[str, str]  # By text area.
    author: str
    time: str
    is_true: bool
    left_out_as: str


def answers_in_studio(path: Path, records: list[Record], columns: Columns, verbatim: bool = False) -> Batch:
    """`columns.task` names a field of a task's `data`, and `columns.texts` text areas or choices."""
    if columns.worker not in (None, "completed_by"):
        raise InputError(f"{path}: Label Studio's workers are in completed_by. Leave out --worker-column.")
    names, cells, annotations = [], [], []
    are_choices = columns.are_labels or (
        columns.may_be_labels and _are_mostly_choices(path, records, columns)
    )
    for place, task in read_tasks(path, records, TYPED):
        name = task.id if columns.task in (None, "id") else as_cell(task.data.get(str(columns.task)))
        if name in ("", NOT_TEXT):
            raise InputError(
                f"{place}: has no {columns.task or 'id'}. Give --task-column one of {', '.join(task.data)}."
            )
        names.append(name)
        cells.append({key: as_cell(value) for key, value in task.data.items()})
        annotations.append(
            [_chosen(each) if are_choices else _typed(each, verbatim) for each in task.annotations]
        )
    every = [each for some in annotations for each in some]
    kept = [each for each in every if each.texts and not each.left_out_as]
    areas = _choose_areas(path, every if columns.texts or not kept else kept, columns, are_choices)
    report_left_out(path, filter(None, (annotation.left_out_as for annotation in every)))
    rows = []
    for name, some in zip(names, annotations, strict=True):
        rows += [(name, "", "", area, "", "", False) for area in areas]
        for each in some:
            for area in areas:
                text, is_kept = each.texts.get(area, ""), not each.left_out_as
                truth = text.strip() if each.is_true and is_kept else ""
                rows.append((name, text, each.author, area, truth, each.time, is_kept))
    answers = pd.DataFrame(rows, columns=["task", "text", "worker", "field", "truth", "time", "is kept"])
    if are_choices:
        answers[IS_LABEL] = "yes"
    own = pd.DataFrame(cells, index=pd.Index(names, name="task")).fillna("").replace(NOT_TEXT, "")
    own = own.loc[:, (own.groupby(level="task").nunique() == 1).all() & (own.columns != columns.task)]
    return Batch(
        keeping_tasks(answers, answers.pop("is kept")), tidy_task_columns(own[~own.index.duplicated()])
    )


def _are_mostly_choices(path: Path, records: list[Record], columns: Columns) -> bool:
    """A text area that under half as many annotations use is for comments."""
    areas = controls(records, TYPED)
    if columns.texts and areas:
        return False
    are_choices = max(controls(records, CHOSEN).values(), default=0) > 2 * max(areas.values(), default=0)
    if are_choices and areas:
        logger.warning(
            f"{path}: read the choices, and not {', '.join(areas)[:300]}. --text-column names a text area."
        )
    return are_choices


def _choose_areas(
    path: Path, annotations: list[_Annotation], columns: Columns, are_choices: bool
) -> list[str]:
    areas = list(dict.fromkeys(area for each in annotations for area in each.texts))
    kind, flag = ("choices", "--label-column") if are_choices else ("text areas", "--text-column")
    if not areas and are_choices:
        raise InputError(f"{path}: has no choices. Leave out {flag}, or export a project that has some.")
    if not areas:
        raise InputError(
            f"{path}: has no answer from a text area. Export a project with transcriptions. "
            "Marked spans and choices go to crowdtext merge, one kind at a time."
        )
    chosen = [area for area in areas if not columns.texts or area.lower() in map(str.lower, columns.texts)]
    if len(chosen) < len(set(map(str.lower, columns.texts))):
        raise InputError(f"{path}: its {kind} are {' and '.join(areas)}. Choose with {flag}.")
    if len(chosen) > 1 and not columns.texts:
        logger.warning(
            f"{path}: read as a task's fields: {', '.join(areas)[:300]}. "
            f"To choose among them, give {flag}{' for each' * (not are_choices)}."
        )
    return chosen


def _typed(annotation: StudioAnnotation, verbatim: bool) -> _Annotation:
    by_area: dict[str, list[StudioResult]] = {}
    for result in annotation.results(TYPED):
        by_area.setdefault(result.from_name, []).append(result)
    texts = {area: joined_lines(_lines_in(annotation, own), verbatim) for area, own in by_area.items()}
    return _Annotation(
        texts, annotation.author, annotation.time, annotation.ground_truth, annotation.left_out_as
    )


def _chosen(annotation: StudioAnnotation) -> _Annotation:
    """Choices for a region say nothing of the whole task."""
    results = [each for each in annotation.results(CHOSEN) if "start" not in each.value.model_fields_set]
    values = {each.from_name: each.value.model_extra or {} for each in results}
    labels = {name: one_label(value.get(CHOSEN)) for name, value in values.items() if "x" not in value}
    return _typed(annotation, False)._replace(texts=labels)


def _lines_in(annotation: StudioAnnotation, results: list[StudioResult]) -> list[str]:
    """Regions are stored in the order in which they were drawn. A text may leave its place to their id."""
    typed = [
        ([text] if isinstance(text, str) else text, result)
        for result in results
        if (text := result.value.text)
    ]
    if len(typed) < 2:
        return typed[0][0] if typed else []
    places: dict[str, Record] = {}
    for result in annotation.result:
        places.setdefault(result.id, {}).update(_place(result) if result.id else {})
    return in_reading_order(
        studio_region(lines, places[result.id] | _place(result)) for lines, result in typed
    )


def _place(result: StudioResult) -> Record:
    value = result.value
    start = {"start": value.start} if "start" in value.model_fields_set else {}
    return (result.model_extra or {}) | (value.model_extra or {}) | start


def joined_lines(lines: list[str], verbatim: bool) -> str:
    return "\n".join(lines) if verbatim else " ".join(lines).strip()
