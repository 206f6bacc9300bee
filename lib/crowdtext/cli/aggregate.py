"""`crowdtext aggregate`."""

from argparse import Namespace
from collections.abc import Callable

import pandas as pd

from crowdtext.aggregation import Bart, Hrrasa, Majority, RandomChoice, Rover
from crowdtext.aggregation.bart.aggregator import KIND as BART_KIND
from crowdtext.aggregation.base import Aggregator
from crowdtext.cli.inputs import about, check_names_workers, transcriptions
from crowdtext.cli.merging import Run, settings_of
from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export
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
ONLY_OURS = {
    "skills": "has no table of skills",
    "scheduler": "runs on one machine",
    "audio": "reads text alone",
    "recogniser": "reads text alone",
}


def run(options: Namespace) -> pd.DataFrame:
    method = options.method or "fast"
    if options.model and not options.method and kind_of(options.model, FAST_KIND, BART_KIND) == BART_KIND:
        method = "bart"
    if method in PAPERS_METHODS:
        fitted = _by_a_papers_method(options, method)
    else:
        job = Run(options, as_typed=False)
        assert job.transcriptions  # Only `merge` and `report` look for anything else.
        _check_can_deliver(options, job.transcriptions)
        fitted = job.merged(job.transcriptions).fitted
        if options.skills:
            skills = fitted.workers_[["answers", "skill"]].reset_index()
            write_table(in_natural_order(skills, "worker"), options.skills)
    table = pd.DataFrame({"text": fitted.texts_, "confidence": fitted.confidences_}).reset_index()
    return in_natural_order(table, "task")


def _check_can_deliver(options: Namespace, export: Export) -> None:
    if options.output and options.output.suffix.lower() == ".xlsx":
        check_fits(by_field(export.answers)[["task"]].drop_duplicates(), options.output)
    if options.skills:
        with about(options.files):
            check_names_workers(export.answers, "--skills")


def _by_a_papers_method(options: Namespace, method: str) -> Aggregator:
    if method == "bart" and options.model is None:
        raise InputError(
            "--method bart needs --model DIR. Notebook 05 saves a model in "
            "runs/<profile>/05_bart_aggregation/model."
        )
    if method != "bart" and options.model is not None:
        raise InputError(f"--method {method} takes no model. Leave out --model.")
    for name, lack in ONLY_OURS.items():
        if vars(options)[name]:
            raise InputError(f"--method {method} {lack}. Use fast or best, or leave out --{name}.")
    export = transcriptions(options)
    _check_can_deliver(options, export)
    aggregator = PAPERS_METHODS[method](**settings_of(options))
    with about(options.files):
        return aggregator.fit(by_field(export.answers))
