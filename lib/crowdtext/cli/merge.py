"""`crowdtext merge`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.fast import KIND
from crowdtext.aggregation.merged_table import merge_export
from crowdtext.aggregation.readers.batches import Export
from crowdtext.aggregation.readers.fields import by_field
from crowdtext.aggregation.review.workers import worker_table
from crowdtext.aggregation.timed import ENDINGS as TIMED
from crowdtext.aggregation.timed import check_timed, format_timed
from crowdtext.cli.inputs import (
    about,
    check_names_workers,
    check_scheduler,
    listening,
    review,
    transcriptions,
)
from crowdtext.cli.outputs import check_ending
from crowdtext.exports.writers import WRITERS, check_fits, write_table
from crowdtext.runtime.models.saved_model import kind_of


def run(options: Namespace) -> str | pd.DataFrame:
    check_ending(options.output, [*WRITERS, *TIMED])
    check_ending(options.workers, WRITERS)
    if options.model:
        kind_of(options.model, KIND)  # A wrong folder fails here, where the answers aren't blamed.
    check_scheduler(options)
    audio = listening(options)
    corrections, excluded = review(options)
    export = transcriptions(options, verbatim=True)
    if options.output:
        _check_can_hold(options.output, export)
    if options.workers:
        with about(options.files):
            check_names_workers(export.answers, "--workers")
        _check_can_hold_ids(options.workers, export.answers)
    with about(options.files):
        merged = merge_export(
            export,
            options.method,
            model=options.model,
            scheduler=options.scheduler,
            corrections=corrections,
            excluded=excluded,
            **audio,
        )
    if options.workers:
        write_table(worker_table(by_field(export.answers), merged.fitted, merged.truths), options.workers)
    if options.output and (ending := options.output.suffix.lower()) in TIMED:
        with about([options.output]):
            return format_timed(merged.fitted, merged.answers, ending, merged.corrections)
    return merged.table


def _check_can_hold(output: Path, export: Export) -> None:
    """As far as can be known before the merge. An answer that the format can't hold may yet be outvoted."""
    if output.suffix.lower() in TIMED:
        with about([output]):
            check_timed(export.answers, output.suffix.lower())
    if output.suffix.lower() == ".xlsx":
        tasks = pd.Index(export.answers["task"].unique(), name="task")
        check_fits(export.task_columns.reindex(tasks).reset_index(allow_duplicates=True), output)


def _check_can_hold_ids(output: Path, answers: pd.DataFrame) -> None:
    """A busy worker's assignments may be too many for one cell."""
    if output.suffix.lower() == ".xlsx" and "assignment" in answers:
        ids = answers[["worker", "assignment"]].drop_duplicates().groupby("worker")["assignment"]
        check_fits(ids.agg(" ".join).reset_index(name="assignments"), output)
