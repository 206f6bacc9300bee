"""`crowdtext report`."""

import logging
from argparse import Namespace
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.merged_labels import MergedLabels
from crowdtext.aggregation.merged_table import merger_for
from crowdtext.cli.inputs import about, gold, listed
from crowdtext.cli.merging import Run
from crowdtext.cli.outputs import check_ending
from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export
from crowdtext.report.emphasis import EmphasisReport
from crowdtext.report.labels import LabelReport
from crowdtext.report.notes import noted
from crowdtext.report.page import Report
from crowdtext.report.recordings import path_from_page
from crowdtext.report.transcriptions import TranscriptionReport
from crowdtext.runtime.files import STANDARD_INPUT

logger = logging.getLogger(__name__)


def run(options: Namespace) -> str:
    check_ending(options.output, [".html", ".htm"])
    if not 0 <= options.review_below <= 1:
        raise InputError(f"--review-below is {options.review_below}: give a confidence from 0 to 1.")
    files = [*options.files, options.gold, options.corrections, options.exclude, options.model]
    files += [Path(each).expanduser() for each in (options.audio, options.recogniser) if each]
    with noted(*(file for file in files if file and file.name)) as notes:
        job = Run(options)
        export = job.transcriptions
        report = _on_transcriptions(job, export, options) if export else _on_choices(job, options)
    names = ["standard input" if file == STANDARD_INPUT else file.absolute().name for file in options.files]
    return report.page(listed(names), list(dict.fromkeys(notes)))


def _on_choices(job: Run, options: Namespace) -> Report:
    merged = job.merged_choices(gold=options.gold)
    if isinstance(merged, MergedLabels):
        return LabelReport(merged, options.review_below)
    return EmphasisReport.of(merged)


def _on_transcriptions(job: Run, export: Export, options: Namespace) -> Report:
    truths = gold(options, export)
    merged = job.merged(export)  # The page shows the texts that `merge` would deliver.
    with about(options.files):
        report = TranscriptionReport(
            merged.answers,
            merged.fitted,
            truths,
            options.review_below,
            task_columns=_with_recordings(merged.export.task_columns, merged.fitted, options),
            corrections=merged.corrections,
        )
        is_scored = merged.truths.index.isin(truths.index)
        if is_scored.any() and _may_be_swayed(merged.fitted):
            logger.warning("The scores are of a second merge, which did not see the texts that score it.")
            blind = merger_for(merged.answers, job.method, **job.settings)
            blind.fit(merged.answers, merged.truths[~is_scored])
            report.scores = TranscriptionReport(merged.answers, blind, truths).scores
    return report


def _with_recordings(columns: pd.DataFrame, fitted: Fast, options: Namespace) -> pd.DataFrame:
    """The files that were heard, by their paths from the page's folder, so that it can play them."""
    folder = options.output.parent if options.output else Path()
    paths = {
        task: path_from_page(path, options.audio.expanduser(), folder)
        for task, path in fitted._recordings.items()
    }
    return pd.concat([pd.DataFrame({"--audio": paths}), columns], axis="columns") if paths else columns


def _may_be_swayed(fitted: Fast) -> bool:
    """True texts change a merge only where they expose colluders."""
    return bool(fitted.workers_["colluding"].any())
