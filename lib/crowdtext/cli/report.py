"""`crowdtext report`."""

from argparse import Namespace

from crowdtext.aggregation import Best, Fast
from crowdtext.cli.inputs import about, answers_and_truths, highlights
from crowdtext.emphasis.readers.files import holds_highlights
from crowdtext.errors import InputError
from crowdtext.report.emphasis import EmphasisReport
from crowdtext.report.notes import noted
from crowdtext.report.page import Report
from crowdtext.report.transcriptions import TranscriptionReport


def run(options: Namespace) -> str:
    if not 0 <= options.review_below <= 1:
        raise InputError(f"--review-below is {options.review_below}: give a confidence from 0 to 1.")
    with noted(options.file, options.gold) as notes:
        report = _on_emphasis(options) if holds_highlights(options.file) else _on_transcriptions(options)
    return report.page(options.file.name, notes)


def _on_emphasis(options: Namespace) -> Report:
    for name in ("gold", "model", "method", "task_column", "worker_column"):
        if vars(options)[name]:
            raise InputError(
                f"{options.file}: holds marked spans, and --{name.replace('_', '-')} is for transcriptions. "
                "Leave it out."
            )
    return EmphasisReport(highlights(options))


def _on_transcriptions(options: Namespace) -> Report:
    answers, truths = answers_and_truths(options, verbatim=True)
    merger = (Best if options.method == "best" else Fast)(model=options.model, as_typed=True)
    with about(options.file):
        return TranscriptionReport(answers, merger.fit(answers), truths, options.review_below)
