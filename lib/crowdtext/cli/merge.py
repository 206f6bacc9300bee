"""`crowdtext merge`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation.merged_table import merge_export
from crowdtext.aggregation.review.delivery import check_holds_tasks, check_holds_workers
from crowdtext.aggregation.review.workers import worker_table
from crowdtext.aggregation.timed import ENDINGS as TIMED
from crowdtext.aggregation.timed import format_timed
from crowdtext.cli.inputs import (
    about,
    check_names_workers,
    check_scheduler,
    listening,
    review,
    transcriptions,
)
from crowdtext.cli.outputs import check_ending
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.writers import WRITERS, write_table
from crowdtext.merging.weights import KIND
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
        check_holds_tasks(options.output, export)
    if options.workers:
        with about(options.files):
            check_names_workers(export.answers, "--workers")
        check_holds_workers(options.workers, export.answers)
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
