"""`crowdtext merge`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation.merged_labels import MergedLabels
from crowdtext.aggregation.merged_spans import MergedSpans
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
from crowdtext.formats.spans.writing import format_conll, format_json_lines, one_span_a_row
from crowdtext.formats.tables.writers import WRITERS, write_table
from crowdtext.formats.transcripts.writing import TIMED_ENDINGS

CONLL = ".conll"


def run(options: Namespace) -> str | pd.DataFrame:
    check_ending(options.output, [*WRITERS, *TIMED_ENDINGS, CONLL])
    check_ending(options.workers, WRITERS)
    job = Run(options)
    if (export := job.transcriptions) is None:
        return _of_choices(job.merged_choices(), options)
    check_ending(options.output, [*WRITERS, *TIMED_ENDINGS])
    if options.output:
        check_holds_tasks(options.output, export)
    if options.workers:
        with about(options.files):
            check_names_workers(export.answers, "--workers")
        check_holds_workers(options.workers, export.answers)
    merged = job.merged(export)
    if options.workers:
        write_table(worker_table(by_field(export.answers), merged.fitted, merged.truths), options.workers)
    if options.output and (ending := options.output.suffix.lower()) in TIMED_ENDINGS:
        with about([options.output]):
            return timed_output(merged, ending)
    return merged.table


def _of_choices(merged: MergedLabels | MergedSpans, options: Namespace) -> str | pd.DataFrame:
    result: str | pd.DataFrame = merged.table
    ending = options.output.suffix.lower() if options.output else ""
    check_ending(options.output, [*WRITERS, CONLL] if isinstance(merged, MergedSpans) else WRITERS)
    if isinstance(merged, MergedLabels):
        if options.workers:
            with about(options.files):
                check_names_workers(merged.export.answers, "--workers")
    elif ending == CONLL:
        with about([options.output]):
            result = format_conll(merged.table, merged.texts)
    else:
        result = format_json_lines(merged.table) if ending in ("", ".jsonl") else one_span_a_row(merged.table)
    if options.workers:
        write_table(merged.workers(), options.workers)
    return result
