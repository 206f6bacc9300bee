"""Reading the files that a command's options describe."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.review.corrections import read_corrections
from crowdtext.aggregation.review.workers import read_excluded
from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export, read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.spans.files import read_highlights
from crowdtext.runtime.files import STANDARD_INPUT


def columns(options: Namespace) -> Columns:
    return Columns(options.task_column, options.text_column or (), options.worker_column)


def transcriptions(options: Namespace, *, verbatim: bool = False) -> Export:
    return read_batches(options.files, columns(options), verbatim=verbatim)


def gold(options: Namespace, export: Export) -> "pd.Series[str]":
    from crowdtext.formats.answers.files import read_truths_for  # It imports every reader.

    return (
        read_truths_for(export.answers, options.gold, options.task_column) if options.gold else export.truths
    )


def review(options: Namespace) -> tuple["pd.Series[str] | None", set[str]]:
    """The corrections, and the workers to leave out. They are small, so read them before the answers."""
    paths = [*options.files, options.corrections, options.exclude, vars(options).get("gold")]
    if paths.count(STANDARD_INPUT) > 1:
        raise InputError("-: standard input is given twice. Give a file's path for one of them.")
    corrections = read_corrections(options.corrections) if options.corrections else None
    return corrections, read_excluded(options.exclude) if options.exclude else set()


def highlights(options: Namespace) -> pd.DataFrame:
    field = options.text_column[-1] if options.text_column else None
    return read_highlights(
        options.files[0], text_column=field, unmarked=options.unmarked, offsets=options.offsets
    )


def check_names_workers(answers: pd.DataFrame, flag: str) -> None:
    if not ("worker" in answers and (answers["worker"] != "").any()):
        raise InputError(f"names no workers. Give --worker-column, or leave out {flag}.")


def listed(names: Sequence[object]) -> str:
    """A shell's pattern may stand for hundreds of files."""
    return ", ".join(map(str, names)) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


@contextmanager
def about(files: Sequence[Path]) -> Iterator[None]:
    """Name the files in the errors of code that has only their contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{listed(files)}: {error}") from error
