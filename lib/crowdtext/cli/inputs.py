"""Reading the export that a command's options describe."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.readers.columns import Columns
from crowdtext.aggregation.readers.files import read_export, read_truths
from crowdtext.emphasis import read_highlights
from crowdtext.errors import InputError
from crowdtext.runtime.cluster import connected


def check_scheduler(options: Namespace) -> None:
    """So that a wrong address fails before a large file is read."""
    if options.scheduler:
        with connected(options.scheduler):
            pass


def answers_and_truths(
    options: Namespace, *, verbatim: bool = False
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    columns = Columns(options.task_column, options.text_column or (), options.worker_column)
    answers, truths = read_export(options.file, columns, verbatim=verbatim)
    return answers, read_truths(options.gold, columns.task) if vars(options).get("gold") else truths


def highlights(options: Namespace) -> pd.DataFrame:
    field = options.text_column[-1] if options.text_column else None
    return read_highlights(options.file, text_column=field, unmarked=options.unmarked)


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name the file in the errors of code that has only its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
