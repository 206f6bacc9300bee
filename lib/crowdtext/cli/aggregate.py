"""`crowdtext aggregate`."""

from argparse import Namespace
from collections.abc import Callable

import pandas as pd

from crowdtext.aggregation import Bart, Fast, Hrrasa, Majority, RandomChoice, Rover
from crowdtext.aggregation.bart.aggregator import KIND as BART_KIND
from crowdtext.aggregation.base import Aggregator
from crowdtext.aggregation.merged_table import METHODS, merger_for, with_addresses
from crowdtext.cli.inputs import about, check_names_workers, check_scheduler, listening, transcriptions
from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.ordering import in_natural_order
from crowdtext.formats.tables.writers import check_fits, write_table
from crowdtext.merging.weights import KIND as FAST_KIND
from crowdtext.runtime.models.saved_model import kind_of

PAPERS_METHODS: dict[str, Callable[..., Aggregator]] = {
    "bart": Bart,
    "rover": Rover,
    "hrrasa": Hrrasa,
    "majority": Majority,
    "random": RandomChoice,
}


def run(options: Namespace) -> pd.DataFrame:
    method = options.method or "fast"
    if options.model and not options.method and kind_of(options.model, FAST_KIND, BART_KIND) == BART_KIND:
        method = "bart"
    if method == "bart" and options.model is None:
        raise InputError(
            "--method bart needs --model DIR. Notebook 05 saves a model in "
            "runs/<profile>/05_bart_aggregation/model."
        )
    if method not in ("bart", *METHODS) and options.model is not None:
        raise InputError(f"--method {method} takes no model. Leave out --model.")
    if options.skills and method not in METHODS:
        raise InputError(
            f"--method {method} has no table of skills. Use fast, best or vote, or leave out --skills."
        )
    if options.scheduler and method not in METHODS:
        raise InputError(
            f"--method {method} runs on one machine. Use fast or best, or leave out --scheduler."
        )
    if options.audio and method not in METHODS:
        raise InputError(f"--method {method} reads text alone. Use fast or best, or leave out --audio.")
    check_scheduler(options)
    audio, export = listening(options), transcriptions(options)
    answers = by_field(export.answers)  # With three columns, each field needs a row.
    answers = with_addresses(answers, export) if audio else answers
    if options.output and options.output.suffix.lower() == ".xlsx":
        check_fits(answers[["task"]].drop_duplicates(), options.output)
    settings = {"keep_case": options.keep_case, "spelling": options.spelling} | audio
    settings |= {name: vars(options)[name] for name in ("model", "scheduler") if vars(options)[name]}
    if options.skills:
        with about(options.files):
            check_names_workers(answers, "--skills")
    aggregator = (
        PAPERS_METHODS[method](**settings)
        if method in PAPERS_METHODS
        else merger_for(answers, method, as_typed=False, **settings)
    )
    with about(options.files):
        aggregator.fit(answers)
    if options.skills and isinstance(aggregator, Fast):
        skills = aggregator.workers_[["answers", "skill"]].reset_index()
        write_table(in_natural_order(skills, "worker"), options.skills)
    table = pd.DataFrame({"text": aggregator.texts_, "confidence": aggregator.confidences_}).reset_index()
    return in_natural_order(table, "task")
