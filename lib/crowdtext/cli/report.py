"""`crowdtext report`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation.fast import KIND
from crowdtext.aggregation.merged_table import merger_for
from crowdtext.aggregation.readers.fields import by_field
from crowdtext.aggregation.readers.recognisers import are_recognisers
from crowdtext.aggregation.review.corrections import matched
from crowdtext.aggregation.review.workers import without_workers
from crowdtext.cli.inputs import about, highlights, listed, review, transcriptions
from crowdtext.emphasis.readers.files import holds_highlights
from crowdtext.errors import InputError
from crowdtext.report.emphasis import EmphasisReport
from crowdtext.report.notes import noted
from crowdtext.report.page import Report
from crowdtext.report.transcriptions import TranscriptionReport
from crowdtext.runtime.files import STANDARD_INPUT
from crowdtext.runtime.models.saved_model import kind_of


def run(options: Namespace) -> str:
    if not 0 <= options.review_below <= 1:
        raise InputError(f"--review-below is {options.review_below}: give a confidence from 0 to 1.")
    files = [*options.files, options.gold, options.corrections, options.exclude]
    with noted(*(file for file in files if file and file.name)) as notes:
        is_emphasis = not are_recognisers(options.files) and holds_highlights(options.files[0])
        report = _on_emphasis(options) if is_emphasis else _on_transcriptions(options)
    names = ["standard input" if file == STANDARD_INPUT else file.absolute().name for file in options.files]
    return report.page(listed(names), notes)


def _on_emphasis(options: Namespace) -> Report:
    file, *others = options.files
    if others:
        raise InputError(f"{file}: holds marked spans, which are read one export at a time. Give it alone.")
    for name in ("gold", "model", "method", "task_column", "worker_column", "corrections", "exclude"):
        if vars(options)[name]:
            raise InputError(
                f"{file}: holds marked spans, and --{name.replace('_', '-')} is for transcriptions. "
                "Leave it out."
            )
    return EmphasisReport(highlights(options))


def _on_transcriptions(options: Namespace) -> Report:
    if options.model:
        kind_of(options.model, KIND)  # A wrong folder fails here, where the answers aren't blamed.
    corrections, excluded = review(options)
    answers, truths, task_columns = transcriptions(options, verbatim=True)
    with about(options.files):
        answers, known = by_field(without_workers(answers, excluded)), None
        if corrections is not None:
            corrections = matched(corrections, pd.Index(answers["task"].unique()))
            # The page scores the merge against the true texts, so their tasks must teach it nothing.
            known = corrections[~corrections.index.isin(truths.index)]
        merger = merger_for(answers, options.method or "fast", model=options.model, as_typed=True)
        return TranscriptionReport(
            answers,
            merger.fit(answers, known),
            truths,
            options.review_below,
            task_columns=task_columns,
            corrections=corrections,
        )
