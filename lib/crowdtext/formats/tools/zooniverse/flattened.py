"""Zooniverse's classifications as its extractors, or a project's own script, have flattened them."""

import re

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import Columns, cells_of, maybe_typed, missing, position, told_fields
from crowdtext.formats.answers.pooling import are_unalike
from crowdtext.formats.answers.rows import Batch, keeping_tasks, long_answers
from crowdtext.formats.answers.shown_text import check_not_shown
from crowdtext.formats.answers.task_columns import no_task_columns, task_columns
from crowdtext.formats.tables.table import Table
from crowdtext.formats.tools.zooniverse.classifications import subject_and_user, with_truths, workflows

_ZOONIVERSES_OWN = re.compile(
    r"(classification|user|workflow|project|subject.?set).?(id|name|ip|version)|subject.?(ids?|data)"
    r"|(created|started|finished).?at|(data.)?(gold.?standard|aggregation.?version)|expert|metadata|retired"
    r"|extractor|task(.?label)?"
)


def has_keys_for_tasks(table: Table) -> bool:
    """Whether its `task` is Zooniverse's, such as T0, which all subjects share."""
    if any(position(table, name) is None for name in ("task", "subject_id", "user_name")):
        return False
    keys = cells_of(table, "task")
    return bool(keys.str.fullmatch(r"T[\d.]+").all()) and "worker" not in table.names


def answers_in_extracts(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """One field a row, with its key in `task`."""
    positions = subject_and_user(table, columns, "subject_id") | {"field": position(table, "task") or 0}
    text = position(table, "data.text")
    text = columns.find(table, "text") if columns.texts or text is None else text
    if text is None:
        others = _left_over(table, positions)
        if len(others) != 1:
            raise missing(table, "text")
        text = others[0]
    answers = long_answers(table, positions, [text], verbatim)
    answers["field"] = workflows(table) + answers["field"]
    has_text = answers["text"] != ""
    if not has_text.any():
        raise InputError(f"{table.path}: {table.header[text]} holds no text. Give a text extractor's table.")
    # Other extractors' rows, such as a question's, have no text.
    is_typed = answers["field"].isin(answers["field"][has_text].unique())
    # A question that a volunteer never reached has a row too, in which the extractor filled in nothing.
    is_reached = cells_of(table, "data.gold_standard") != ""
    if is_reached[has_text].all():
        is_typed &= is_reached
    answers["field"] = answers["field"].where(is_typed, answers["field"][is_typed].iloc[0])
    return Batch(
        with_truths(table, keeping_tasks(answers, is_typed), "data.gold_standard"), no_task_columns()
    )


def answers_in_flat_table(table: Table, columns: Columns, verbatim: bool) -> Batch:
    """One classification a row, and a column for each field."""
    subject = "subject_ids" if position(table, "subject_id") is None else "subject_id"
    positions = subject_and_user(table, columns, subject)
    texts = columns.named_texts(table) or _flat_texts(table, positions)
    if (field := Columns().find(table, "field")) is not None and field not in texts:
        positions["field"] = field
    answers = long_answers(table, positions, texts, verbatim)
    if (prefixes := workflows(table).reindex(answers.index)).any():
        answers = _by_workflow(answers.assign(field=answers.get("field", table.header[texts[0]])), prefixes)
    inner = [at for at, name in enumerate(table.names) if _ZOONIVERSES_OWN.fullmatch(name)]
    own = task_columns(table, positions["task"], [*positions.values(), *texts, *inner])
    return Batch(with_truths(table, answers, "gold_standard"), own)


def _left_over(table: Table, positions: dict[str, int]) -> list[int]:
    taken = [*positions.values(), *Columns().candidates(table, "field")]
    return [at for at in maybe_typed(table, taken) if not _ZOONIVERSES_OWN.fullmatch(table.names[at])]


def _flat_texts(table: Table, positions: dict[str, int]) -> list[int]:
    others = _left_over(table, positions)
    if (text := Columns().find(table, "text")) is not None:
        check_not_shown(table, positions, text, [at for at in others if at != text])
        return [text]
    if not others:
        raise missing(table, "text")
    return told_fields(table, others)


def _by_workflow(answers: pd.DataFrame, prefixes: "pd.Series[str]") -> pd.DataFrame:
    """A workflow may never show a column, or may ask something else under it."""
    answers = answers.assign(prefix=prefixes)
    is_shown = (
        answers.assign(filled=answers["text"] != "").groupby(["prefix", "field"])["filled"].transform("any")
    )
    apart = [
        field
        for field, own in answers.groupby("field")
        if any(
            are_unalike(own[own["prefix"] == each], own[own["prefix"] != each]) for each in set(own["prefix"])
        )
    ]
    answers["field"] = answers.pop("prefix").where(answers["field"].isin(apart), "") + answers["field"]
    return keeping_tasks(answers, is_shown)
