"""Files of answers, and of true or predicted texts."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.readers.answer_tables import answers_in, task_column, with_task_ids
from crowdtext.aggregation.readers.columns import Columns, truth_column
from crowdtext.errors import InputError
from crowdtext.exports.containers import container_of
from crowdtext.exports.delimited import split_at_tabs
from crowdtext.exports.records import read_records
from crowdtext.exports.table import NoHeaderError, Table
from crowdtext.exports.tables import read_table, table_of_records
from crowdtext.runtime.files import read_text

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

    Args:
        path: A table, or an export from Toloka, MTurk or Label Studio.
        task_column: What names the recording. Each column is recognised unless it is named here.
        text_column: What holds the text. Several mean one a worker.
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
    if container_of(path) == "json":
        from crowdtext.aggregation.readers.label_studio import answers_in_studio
        from crowdtext.exports.schemas import is_label_studio

        records = read_records(path)
        if is_label_studio(records):
            answers = answers_in_studio(path, records, columns, verbatim)
        else:
            answers = answers_in(table_of_records(path, records), columns, verbatim)
    else:
        try:
            answers = answers_in(read_table(path, columns.rate, verbatim), columns, verbatim)
        except NoHeaderError as error:
            raise InputError(
                f"{error}, and it needs a header row with the columns {columns.task or 'task'} and "
                f"{', '.join(columns.texts) or 'text'}. Name others with --task-column and --text-column."
            ) from None
    known = answers.reindex(columns=["task", "truth"], fill_value="")
    truths = known[known["truth"] != ""].drop_duplicates().set_index("task")["truth"]
    if (is_disputed := truths.index.duplicated(keep=False)).any():
        logger.warning(
            f"{path}: ignored true texts that differ, as for task {truths.index[is_disputed][0]!r}."
        )
        truths = truths[~is_disputed]
    return answers.filter(["task", "text", "worker"]).reset_index(drop=True), truths.rename("text")


def read_texts(path: str | Path) -> "pd.Series[str]":
    """One text a task, as typed, indexed by `task`, from the table at `path`.

    >>> from crowdtext.sample import FOLDER
    >>> read_texts(FOLDER / "truths.csv").index.name
    'task'
    """
    table = _table_of_texts(Path(path), Columns())
    return _texts_in(table, Columns(), Columns().find(table, "text"))


def read_truths(path: Path, task: str | None = None) -> "pd.Series[str]":
    """As `read_texts`, but a column of true texts comes first, and so does the column `task`."""
    named = Columns(task)
    table = _table_of_texts(path, named)
    texts = named.candidates(table, "text")
    truth = truth_column(table, texts[0] if len(texts) == 1 else None)
    if truth is None and any(name.startswith("golden:") for name in table.names):
        raise InputError(f"{path}: has no one GOLDEN column with true texts. Give a table of task and text.")
    columns = named if named.candidates(table, "task") else Columns()
    return _texts_in(table, columns, named.find(table, "text") if truth is None else truth)


def _table_of_texts(path: Path, columns: Columns) -> Table:
    try:
        return read_table(path, lambda names: max(columns.rate(names), Columns().rate(names)))
    except NoHeaderError as error:
        return _without_header(path, error)


def _texts_in(table: Table, columns: Columns, text: int | None) -> "pd.Series[str]":
    if text is None:
        raise InputError(
            f"{table.path}: has no text column among {', '.join(table.header)[:300]}. Call it 'text'."
        )
    rows = with_task_ids(table, table.take({"task": task_column(table, columns), "text": text}))
    if table.names[text].startswith("golden:"):  # Toloka leaves it empty for all but the control tasks.
        rows = rows[rows["text"] != ""]
    rows = rows.drop_duplicates()
    repeated = rows[rows["task"].duplicated()]
    if not repeated.empty:
        raise InputError(
            f"{table.place(repeated.index[0])}: task {repeated['task'].iloc[0]!r} already has another text. "
            "Keep one row a task; to merge workers' answers, run crowdtext merge."
        )
    return rows.set_index("task")["text"]


def _without_header(path: Path, error: NoHeaderError) -> Table:
    """Speech corpora list a clip, a tab and its text on each line."""
    lines = read_text(path).split("\n") if path.suffix.lower() in (".txt", ".tsv") else []
    rows = [(number, split_at_tabs(line)) for number, line in enumerate(lines, start=1) if line.strip()]
    if not rows or any(len(cells) != 2 for _, cells in rows):
        raise InputError(f"{error}, and it needs a header row with the columns task and text.") from None
    has_header = rows[0][1][0].lower() in ID_NAMES or rows[0][1][1].lower() in TEXT_NAMES
    return Table(path, ["task", "text"], rows[has_header:])
