"""`crowdtext merge`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation.review.delivery import check_holds_tasks, check_holds_workers
from crowdtext.aggregation.review.workers import worker_table
from crowdtext.aggregation.timed import ENDINGS as TIMED
from crowdtext.aggregation.timed import format_timed
from crowdtext.cli.inputs import (
    about,
    check_names_workers,
)
from crowdtext.cli.merging import Run
from crowdtext.cli.outputs import check_ending
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.writers import WRITERS, write_table


def run(options: Namespace) -> str | pd.DataFrame:
    check_ending(options.output, [*WRITERS, *TIMED])
    check_ending(options.workers, WRITERS)
    job = Run(options)
    if options.output:
        check_holds_tasks(options.output, job.export)
    if options.workers:
        with about(options.files):
            check_names_workers(job.export.answers, "--workers")
        check_holds_workers(options.workers, job.export.answers)
    merged = job.merged()
    if options.workers:
        write_table(worker_table(by_field(job.export.answers), merged.fitted, merged.truths), options.workers)
    if options.output and (ending := options.output.suffix.lower()) in TIMED:
        with about([options.output]):
            return format_timed(merged.fitted, merged.answers, ending, merged.corrections)
    return merged.table
