"""The transcriptions in Label Studio's CSV, TSV and JSON-MIN, which have one annotation a row."""

import json
import logging
import re
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import (
    KNOWN,
    Columns,
    cells_of,
    is_constant,
    matching,
    missing,
    names_a_file,
    position,
    tell_unread,
    told_fields,
)
from crowdtext.formats.answers.labels import IS_LABEL, label_column
from crowdtext.formats.answers.rows import Batch, keeping_tasks, long_answers
from crowdtext.formats.answers.task_columns import task_columns
from crowdtext.formats.left_out import report_left_out
from crowdtext.formats.tables.records import parse_records
from crowdtext.formats.tables.table import Table
from crowdtext.formats.tools.label_studio.choices import label_in_cell
from crowdtext.formats.tools.label_studio.tasks import StudioAnnotation
from crowdtext.formats.tools.label_studio.transcriptions import joined_lines
from crowdtext.formats.tools.reading_order import in_reading_order
from crowdtext.formats.tools.regions import studio_region

_STUDIOS_OWN = re.compile(
    r"|id|annotator|agreement|annotation.?id|(created|updated).?at|lead.?time|was.?cancelled|ground.?truth"
    r"|last.?action"
)
_REVIEWS = r'\[\{.*"accepted".*'  # A project may have a text of its own under that name.
_JSON_START = ('{"', '["', '[{"', '[["')

logger = logging.getLogger(__name__)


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
    if cells_of(table, "reviews").str.fullmatch(f"|\\[\\]|{_REVIEWS}").all():
        inner += matching(table.names, ["reviews"])
    others = [at for at in range(len(table.names)) if at not in (*inner, *positions.values())]
    regions = [at for at in others if _holds_regions(table.optional(at))]
    typed = [at for at in others if at not in regions]
    label = label_column(table, columns, ids, typed)
    texts = columns.named_texts(table) or (_text_areas(table, ids, typed) if label is None else [label])
    answers = long_answers(table, positions, texts, verbatim)
    if columns.are_labels or label is not None:
        answers = answers.assign(text=answers["text"].map(label_in_cell), **{IS_LABEL: "yes"})
    drawn = [table.optional(at).reindex(answers.index).tolist() for at in regions]
    answers["text"] = [
        cell if (lines := _lines_in_cell(cell, places)) is None else joined_lines(lines, verbatim)
        for cell, *places in zip(answers["text"].tolist(), *drawn, strict=True)
    ]
    if (is_json := answers["text"].str.startswith(_JSON_START)).any():
        logger.warning(
            f"{table.place(answers.index[is_json][0])}: an answer starts like JSON but holds no lines, and "
            "is read as words. If nobody typed that, export the project as JSON."
        )
    reasons = _reasons(table)
    report_left_out(table.path, reasons[reasons != ""])
    # A task that nobody annotated has a row too.
    is_done = (
        answers["text"] + answers["worker"] + cells_of(table, "annotation_id").reindex(answers.index) != ""
    )
    is_kept = is_done & (reasons == "").reindex(answers.index)
    is_true = _flag(table, "ground_truth").reindex(answers.index) & is_kept
    answers["truth"] = answers["text"].str.strip().where(is_true, answers.get("truth", ""))
    own = task_columns(table, task, [*inner, *positions.values(), *texts, *regions])
    return Batch(keeping_tasks(answers, is_kept), own)


def _reasons(table: Table) -> "pd.Series[str]":
    """Why each row is left out, if it is."""
    histories = pd.DataFrame({name: cells_of(table, name) for name in ("last_action", "reviews")})
    reasons = {}
    for number, action, reviews in histories.drop_duplicates().itertuples():
        place = f"{table.place(number)}, in reviews"
        record = {
            "last_action": action,
            "reviews": parse_records(reviews, place) if re.match(_REVIEWS, reviews) else [],
        }
        reasons[action, reviews] = next(StudioAnnotation.parse([record], place))[1].left_out_as
    found = pd.Series([reasons[tuple(each)] for each in histories.to_numpy().tolist()], index=table.numbers)
    return found.mask(_flag(table, "was_cancelled"), "cancelled")


def _flag(table: Table, name: str) -> "pd.Series[bool]":
    return cells_of(table, name).str.lower().isin(["true", "1"])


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


def _lines_in_cell(cell: str, regions: list[str]) -> list[str] | None:
    """None if the cell is plain text. A region with one line has lost its place, which other cells have."""
    if not (parts := _parts(cell)):
        return None
    places = next((each for each in map(_parts, regions) if each and len(each) == len(parts)), parts)
    found = []
    for place, part in zip(places, parts, strict=True):
        value = (place if isinstance(place, dict) else {}) | (part if isinstance(part, dict) else {})
        text = part.get("text") if isinstance(part, dict) else part
        lines: list[Any] = text if isinstance(text, list) else [text]
        if not all(isinstance(line, str) for line in lines):
            return None
        found.append(studio_region(lines, value))
    return in_reading_order(found)
