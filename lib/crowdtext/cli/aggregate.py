"""`crowdtext aggregate`."""

from argparse import Namespace
from collections.abc import Callable

import pandas as pd

from crowdtext.aggregation import Bart, Best, Fast, Hrrasa, Majority, RandomChoice, Rover
from crowdtext.aggregation.bart.aggregator import KIND as BART_KIND
from crowdtext.aggregation.base import Aggregator
from crowdtext.aggregation.fast import KIND as FAST_KIND
from crowdtext.cli.inputs import about, answers_and_truths, check_scheduler
from crowdtext.errors import InputError
from crowdtext.exports.spreadsheets import format_csv
from crowdtext.runtime.files import write_text
from crowdtext.runtime.models.saved_model import kind_of

METHODS: dict[str, Callable[..., Aggregator]] = {
    "fast": Fast,
    "best": Best,
    "bart": Bart,
    "rover": Rover,
    "hrrasa": Hrrasa,
    "majority": Majority,
    "random": RandomChoice,
}


def run(options: Namespace) -> str:
    method = options.method or "fast"
    if options.model and not options.method and kind_of(options.model, FAST_KIND, BART_KIND) == BART_KIND:
        method = "bart"
    if method == "bart" and options.model is None:
        raise InputError(
            "--method bart needs --model DIR. Notebook 05 saves a model in "
            "runs/<profile>/05_bart_aggregation/model."
        )
    if method not in ("bart", "fast", "best") and options.model is not None:
        raise InputError(f"--method {method} takes no model. Leave out --model.")
    if options.skills and method not in ("fast", "best"):
        raise InputError(
            f"--method {method} has no table of skills. Use fast or best, or leave out --skills."
        )
    if options.scheduler and method not in ("fast", "best"):
        raise InputError(
            f"--method {method} runs on one machine. Use fast or best, or leave out --scheduler."
        )
    check_scheduler(options)
    answers = answers_and_truths(options)[0]
    if options.skills and not ("worker" in answers and (answers["worker"] != "").any()):
        raise InputError(f"{options.file}: names no workers. Give --worker-column, or leave out --skills.")
    style = {"keep_case": options.keep_case, "spelling": options.spelling}
    given = {name: vars(options)[name] for name in ("model", "scheduler") if vars(options)[name]}
    aggregator = METHODS[method](**style, **given)
    with about(options.file):
        aggregator.fit(answers)
    if options.skills and isinstance(aggregator, Fast):
        write_text(options.skills, format_csv(aggregator.workers_.reset_index()))
    table = pd.DataFrame({"text": aggregator.texts_, "confidence": aggregator.confidences_})
    return format_csv(table.reset_index())
