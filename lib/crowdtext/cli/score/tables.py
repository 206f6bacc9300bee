"""True and predicted texts or labels, from tables and exports."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export, read_batches
from crowdtext.formats.answers.columns import Columns, task_column
from crowdtext.formats.answers.fields import SEPARATOR, by_field
from crowdtext.formats.answers.files import read_texts, read_truths
from crowdtext.formats.answers.labels import IS_LABEL
from crowdtext.formats.spans.writing import SPAN_COLUMNS
from crowdtext.formats.tables.tables import read_table
from crowdtext.formats.transcripts.transcript import Transcript


def true_texts(path: Path, columns: Columns) -> dict[str, Transcript]:
    try:
        truths = read_truths(path, columns.task)
    except InputError:
        fields = _field_columns(path, columns)
        if fields.empty or fields["field"].nunique() < 2 or fields.duplicated(["task", "field"]).any():
            raise
        truths = by_field(fields[fields["text"] != ""]).set_index("task")["text"]
    return {
        task: Transcript(task, text)
        for task, text in zip(truths.index.tolist(), truths.tolist(), strict=True)
    }


def _labels(path: Path, columns: Columns) -> Export:
    """From the column that the user named, or else that called label, or else wherever `merge` finds them."""
    header = _header(path)

    def if_there(name: str | None) -> str | None:
        return name if name and (name.lower() in header or not path.is_file()) else None

    names = list(filter(if_there, (*columns.texts, "label")))[:1]
    found = Columns(if_there(columns.task), names, if_there(columns.worker), bool(names), may_be_labels=True)
    export = read_batches([path], found, verbatim=False)
    if not (names or IS_LABEL in export.answers) or header == SPAN_COLUMNS:
        raise InputError(
            f"{path}: has no column with one label a task. Call it 'label', or give --label-column."
        )
    return export


def read_labels(
    gold: Path, paths: Sequence[Path], columns: Columns
) -> tuple[list[Transcript], dict[Path, pd.DataFrame]]:
    """The true labels, and each file's answers."""
    files = [gold, *paths]
    for name in columns.texts:
        if all(path.is_file() and name.lower() not in _header(path) for path in files):
            raise InputError(f"{gold}: has no column {name!r}, nor do the predictions. Check --label-column.")
    true, *given = (_labels(path, columns) for path in files)
    rows = true.truths.reset_index() if len(true.truths) else by_field(true.answers)
    rows = rows[rows["text"] != ""].drop_duplicates(["task", "text"])
    tables = {path: by_field(export.answers) for path, export in zip(paths, given, strict=True)}
    return list(map(Transcript, rows["task"], rows["text"])), tables


def _header(path: Path) -> list[str]:
    """In lower case. Empty for what is no table, and for a pipe, which can be read only once."""
    with suppress(InputError):
        return read_table(path, lambda names: len(names) > 1).names if path.is_file() else []
    return []


def _check_holds_texts(path: Path) -> None:
    """Beside merged labels and spans, `text` is what workers were shown, and would score as perfect."""
    header = _header(path)
    if header[:3] == ["task", "label", "confidence"]:
        raise InputError(f"{path}: holds labels. Score them with the metric accuracy.")
    if header[:3] == ["task", "text", "spans"] or header == SPAN_COLUMNS:
        raise InputError(f"{path}: holds marked spans, which have no metric here. Give texts or labels.")


def _field_columns(path: Path, columns: Columns) -> pd.DataFrame:
    """`task`, `field` and `text`, from a table with a column for each field. Empty for any other file."""
    try:
        table = read_table(path, Columns(columns.task).rate if columns.task else Columns().rate)
        task = task_column(table, Columns(columns.task))
    except InputError:
        return pd.DataFrame(columns=["task", "field", "text"])
    names = {name.removesuffix(" (field)"): at for at, name in enumerate(table.header) if at != task}
    return pd.concat(table.take({"task": task, "text": at}).assign(field=name) for name, at in names.items())


def predicted_texts(paths: list[Path], columns: Columns, tasks: Collection[str]) -> dict[Path, pd.DataFrame]:
    """The columns that the user named may be those of some tables alone: merge's own have other names."""
    for path in () if columns.texts else paths:
        _check_holds_texts(path)
    tables, failures = {}, {}
    for path in paths if columns.are_named else ():
        try:
            tables[path] = by_field(read_batches([path], columns, verbatim=False).answers)
        except InputError as error:
            failures[path] = error
    if failures and not tables and (columns.texts or columns.worker):
        raise next(iter(failures.values()))
    for path in [path for path in paths if path not in tables]:
        try:
            tables[path] = _predictions(path, tasks)
        except InputError as error:
            raise failures.get(path, error) from None
    return tables


def _predictions(path: Path, tasks: Collection[str]) -> pd.DataFrame:
    try:
        texts = read_texts(path).rename("text").reset_index()
    except InputError as error:
        try:
            answers = read_batches([path], Columns(), verbatim=False).answers
        except InputError:
            raise error from None
        if "worker" not in answers:
            raise
        return by_field(answers)
    if all(SEPARATOR in task for task in tasks) and not texts["task"].str.contains(SEPARATOR).any():
        fields = by_field(_field_columns(path, Columns()))
        return fields if fields["task"].isin(tasks).any() else texts
    return texts
