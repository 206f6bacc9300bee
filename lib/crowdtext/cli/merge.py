"""`crowdtext merge`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation.review.delivery import check_holds_tasks, check_holds_workers
from crowdtext.aggregation.review.workers import worker_table
from crowdtext.cli.inputs import (
    about,
    check_names_workers,
)
from crowdtext.cli.merging import Run
from crowdtext.cli.outputs import check_ending
from crowdtext.cli.timed import timed_output
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.writers import WRITERS, write_table
from crowdtext.formats.transcripts.writing import TIMED_ENDINGS


def run(options: Namespace) -> str | pd.DataFrame:
    check_ending(options.output, [*WRITERS, *TIMED_ENDINGS])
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
    if options.output and (ending := options.output.suffix.lower()) in TIMED_ENDINGS:
        with about([options.output]):
            return timed_output(merged, ending)
    return merged.table
