"""Whether a file's format can hold what will be delivered, as far as that is known before the merge."""

from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export
from crowdtext.formats.tables.writers import check_fits
from crowdtext.formats.transcripts.writing import TIMED_ENDINGS, check_timed


def check_holds_tasks(output: Path, export: Export) -> None:
    """The answers don't count: one that the format can't hold may yet be outvoted."""
    if output.suffix.lower() in TIMED_ENDINGS:
        try:
            check_timed(export.answers, output.suffix.lower())
        except InputError as error:
            raise InputError(f"{output}: {error}") from error
    if output.suffix.lower() == ".xlsx":
        tasks = pd.Index(export.answers["task"].unique(), name="task")
        check_fits(export.task_columns.reindex(tasks).reset_index(allow_duplicates=True), output)


def check_holds_workers(output: Path, answers: pd.DataFrame) -> None:
    """A busy worker's assignments may be too many for one cell."""
    if output.suffix.lower() == ".xlsx" and "assignment" in answers:
        ids = answers[["worker", "assignment"]].drop_duplicates().groupby("worker")["assignment"]
        check_fits(ids.agg(" ".join).reset_index(name="assignments"), output)
