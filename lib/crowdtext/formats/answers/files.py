"""Files of answers, and of true or predicted texts."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import (
    Columns,
    field_column,
    header_without_task,
    task_column,
    tool_of,
    truth_column,
)
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.answers.recognisers import is_transcript, read_systems
from crowdtext.formats.answers.rows import with_task_ids
from crowdtext.formats.kinds import refuse_known_kind, refuse_prose
from crowdtext.formats.tables.delimited import split_at_tabs
from crowdtext.formats.tables.table import NoHeaderError, Table
from crowdtext.formats.tables.tables import read_table
from crowdtext.formats.tools.label_studio.shapes import is_studio_task
from crowdtext.formats.transcripts.names import UNNAMED, matched_names
from crowdtext.runtime.files import ending_of, read_text

ID_NAMES = ("id", "key", "name", "file", "filename", "path", "audio", "url")
TEXT_NAMES = ("text", "sentence", "transcript", "transcription", "gold", "truth")

logger = logging.getLogger(__name__)


def read_answers(
    path: str | Path,
    *,
    task_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    worker_column: str | None = None,
    verbatim: bool = False,
) -> pd.DataFrame:
    """One answer a row, as typed: `task`, `text`, and `worker` if the file has it.

    Where a task has several fields, each is a task of its own, with an id such as "s1 ▹ Date".

    Args:
        path: A table, or an export from Toloka, MTurk, Label Studio, Prodigy or Zooniverse. It may be
            gzipped, and "-" is standard input.
        task_column: What names the recording. Each column is recognised unless it is named here.
        text_column: What holds the text. Several are a task's fields or, with no worker column, its workers.
        worker_column: What names the worker.
        verbatim: Keep each text's outer white space and inner line ends, and join Label Studio's lines with
            line feeds. A table whose header is padded with spaces is stripped all the same.

    >>> from crowdtext.sample import FOLDER
    >>> list(read_answers(FOLDER / "answers.csv", verbatim=True))
    ['task', 'text', 'worker']
    """
    texts = [text_column] if isinstance(text_column, str) else text_column or ()
    return read_export(Path(path), Columns(task_column, texts, worker_column), verbatim=verbatim)[0]


def read_export(
    path: Path, columns: Columns, *, verbatim: bool = False
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The answers, and whatever true texts stand beside them. The arguments are as for `read_answers`.

    >>> from crowdtext.sample import FOLDER
    >>> answers, truths = read_export(FOLDER / "answers.csv", Columns(worker="worker"))
    >>> truths.empty
    True
    """
    export = read_batches([path], columns, verbatim=verbatim)
    return by_field(export.answers).filter(["task", "text", "worker"]), export.truths


def read_texts(path: str | Path) -> "pd.Series[str]":
    """One text a task, as typed, indexed by `task`, from a table or a recogniser's file, such as `.trn`.

    >>> from crowdtext.sample import FOLDER
    >>> read_texts(FOLDER / "truths.csv").index.name
    'task'
    """
    if is_transcript(Path(path)):
        return _one_a_task(Path(path), read_systems([Path(path)])[0])
    table = _table_of_texts(Path(path), Columns())
    if table is None:
        return _one_a_task(Path(path), read_export(Path(path), Columns())[0])
    return _texts_in(table, Columns(), Columns().find(table, "text"))


def read_truths(path: Path, task: str | None = None) -> "pd.Series[str]":
    """As `read_texts`, but a column of true texts comes first, and so does the column `task`."""
    named = Columns(task)
    table = _table_of_texts(path, named)
    if table is None:
        answers, truths = read_systems([path]) if is_transcript(path) else read_export(path, named)
        return truths if len(truths) else _one_a_task(path, answers)
    texts = named.candidates(table, "text")
    truth = truth_column(table, texts[0] if len(texts) == 1 else None)
    if truth is None and any(name.startswith("golden:") for name in table.names):
        raise InputError(f"{path}: has no one GOLDEN column with true texts. Give a table of task and text.")
    columns = named if named.candidates(table, "task") else Columns()
    return _texts_in(table, columns, named.find(table, "text") if truth is None else truth)


def read_truths_for(answers: pd.DataFrame, path: Path, task: str | None = None) -> "pd.Series[str]":
    """The true texts for `answers`, under the task ids of `by_field(answers)`. A message counts the rest.

    Args:
        answers: As `read_batches` gives them. If they have fields, the file may have a column for each.
        path: As for `read_truths`.
        task: The name of the answers' task column, which the file may use too.

    >>> from crowdtext.sample import FOLDER
    >>> len(read_truths_for(read_answers(FOLDER / "answers.csv"), FOLDER / "truths.csv")) > 0
    True
    """
    truths = _truths_by_column(answers, path, task) if "field" in answers else None
    truths = read_truths(path, task) if truths is None else truths
    tasks = by_field(answers.filter(["task", "field"]))["task"]
    if is_transcript(path):
        truths = truths.rename(index=_as_in(tasks.unique().tolist(), truths.index.tolist()))
    is_matched = truths.index.isin(tasks.unique())
    if len(truths) and not is_matched.any():
        raise InputError(
            f"{path}: no true text is for a task of the answers: their ids are like {truths.index[0]!r} and "
            f"{tasks.iloc[0]!r}. Use the same ids, or choose other ones with --task-column."
        )
    if not is_matched.all():
        logger.warning(
            f"{path}: left out {(~is_matched).sum()} of {len(truths)} true text(s), which match no task, "
            f"such as {truths.index[~is_matched][0]!r}. The answers have ids like {tasks.iloc[0]!r}."
        )
    return truths[is_matched]


def _as_in(tasks: list[str], names: list[str]) -> dict[str, str]:
    """The task that each name of a true text's file stands for, such as line0.pred for line0.gt."""
    if tasks == [UNNAMED] and len(names) == 1:
        return {names[0]: UNNAMED}
    of_tasks, of_names = matched_names([tasks, names])
    by_shared = {shared: task for task, shared in of_tasks.items()}
    return {name: by_shared.get(shared, name) for name, shared in of_names.items()}


def _truths_by_column(answers: pd.DataFrame, path: Path, task: str | None) -> "pd.Series[str] | None":
    """None unless a column is named after a field. An empty cell is a text that isn't known."""
    named = Columns(task)
    if (table := _table_of_texts(path, named)) is None:
        return None
    columns = named if named.candidates(table, "task") else Columns()
    fields = {field.lower(): field for field in answers["field"].unique()}
    texts = [
        _texts_in(table, columns, at).reset_index().assign(field=fields[name])
        for at, name in enumerate(table.names)
        if name in fields and not columns.candidates(table, "field")
    ]
    if not texts:
        return None
    truths = by_field(pd.concat(texts)).set_index("task")["text"]
    return truths[truths != ""]


def _table_of_texts(path: Path, columns: Columns) -> Table | None:
    """None if the file is a recogniser's, or an export that only its tool's reader understands."""
    if is_transcript(path):
        return None
    try:
        table = read_table(path, lambda names: max(columns.rate(names), Columns().rate(names)))
    except NoHeaderError as error:
        return _without_header(path, error)
    except InputError:
        if path.is_file():
            refuse_known_kind(path)
        raise
    return None if is_studio_task(table.names) or tool_of(table.names) else table


def _one_a_task(path: Path, answers: pd.DataFrame) -> "pd.Series[str]":
    texts = answers[["task", "text"]].drop_duplicates().set_index("task")["text"]
    if texts.index.has_duplicates:
        raise _second_text(str(path), texts.index[texts.index.duplicated()][0])
    return texts


def _second_text(place: str, task: str) -> InputError:
    return InputError(
        f"{place}: task {task!r} already has another text. "
        "Keep one row a task; to merge workers' answers, run crowdtext merge."
    )


def _texts_in(table: Table, columns: Columns, text: int | None) -> "pd.Series[str]":
    if text is None:
        raise InputError(
            f"{table.path}: has no text column among {', '.join(table.header)[:300]}. Call it 'text'."
        )
    positions = {"task": task_column(table, columns), "text": text}
    if (field := field_column(table, positions["task"])) not in (None, text):
        positions["field"] = field or 0
    rows = by_field(with_task_ids(table, table.take(positions)))
    if table.names[text].startswith("golden:"):  # Toloka leaves it empty for all but the control tasks.
        rows = rows[rows["text"] != ""]
    rows = rows.drop_duplicates()
    repeated = rows[rows["task"].duplicated()]
    if not repeated.empty:
        raise _second_text(table.place(repeated.index[0]), repeated["task"].iloc[0])
    return rows.set_index("task")["text"]


def _without_header(path: Path, error: NoHeaderError) -> Table:
    """Speech corpora list a clip, a tab and its text on each line."""
    lines = read_text(path).split("\n") if ending_of(path) in (".txt", ".tsv") else []
    rows = [(number, split_at_tabs(line)) for number, line in enumerate(lines, start=1) if line.strip()]
    if not rows or any(len(cells) != 2 for _, cells in rows):
        refuse_known_kind(path)
        refuse_prose(path)
        if names := header_without_task(path, error):
            raise InputError(f"{path}: found no task column among {names}. Call it 'task'.") from None
        raise InputError(f"{error}, and it needs a header row with the columns task and text.") from None
    has_header = rows[0][1][0].lower() in ID_NAMES or rows[0][1][1].lower() in TEXT_NAMES
    return Table(path, ["task", "text"], rows[has_header:])
