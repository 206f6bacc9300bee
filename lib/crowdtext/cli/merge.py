"""`crowdtext merge`."""

from argparse import Namespace

from crowdtext import merge
from crowdtext.aggregation.fast import KIND
from crowdtext.cli.inputs import about, answers_and_truths, check_scheduler
from crowdtext.errors import InputError
from crowdtext.exports.containers import KINDS
from crowdtext.exports.spreadsheets import format_csv
from crowdtext.runtime.models.saved_model import kind_of


def run(options: Namespace) -> str:
    if options.output and options.output.suffix.lower() in (*KINDS, ".tsv"):
        raise InputError(
            f"{options.output}: merge writes CSV, not {options.output.suffix}. Give a name that ends in .csv."
        )
    if options.model:
        kind_of(options.model, KIND)  # A wrong folder fails here, where the answers aren't blamed.
    check_scheduler(options)
    answers = answers_and_truths(options, verbatim=True)[0]
    with about(options.file):
        table = merge(answers, method=options.method, model=options.model, scheduler=options.scheduler)
    return format_csv(table)
