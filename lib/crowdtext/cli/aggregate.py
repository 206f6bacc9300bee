"""`crowdtext aggregate`."""

from argparse import Namespace
from collections.abc import Callable

import pandas as pd

from crowdtext.aggregation import Bart, Best, Fast, Hrrasa, Majority, RandomChoice, Rover, read_answers
from crowdtext.aggregation.base import Aggregator
from crowdtext.errors import InputError
from crowdtext.files import write_text
from crowdtext.tables import format_csv

METHODS: dict[str, Callable[..., Aggregator]] = {
    "fast": Fast,
    "best": Best,
    "rover": Rover,
    "hrrasa": Hrrasa,
    "majority": Majority,
    "random": RandomChoice,
}


def run(options: Namespace) -> str:
    method = options.method or ("bart" if options.model else "fast")
    if method == "bart" and options.model is None:
        raise InputError(
            "--method bart needs --model DIR. Notebook 05 saves a model in "
            "runs/<profile>/05_bart_aggregation/model."
        )
    if method != "bart" and options.model is not None:
        raise InputError(f"--method {method} takes no model. Leave out --model.")
    if options.skills and method not in ("fast", "best"):
        raise InputError(
            f"--method {method} has no table of skills. Use fast or best, or leave out --skills."
        )
    answers = read_answers(options.file)
    if options.skills and not ("worker" in answers and (answers["worker"] != "").any()):
        raise InputError(f"{options.file}: names no workers. Add a worker column, or leave out --skills.")
    style = {"keep_case": options.keep_case, "spelling": options.spelling}
    aggregator = Bart(options.model, **style) if method == "bart" else METHODS[method](**style)
    try:
        aggregator.fit(answers)
    except InputError as error:
        raise InputError(f"{options.file}: {error}") from error
    if options.skills and isinstance(aggregator, Fast):
        write_text(options.skills, format_csv(aggregator.workers_.reset_index()))
    table = pd.DataFrame({"text": aggregator.texts_, "confidence": aggregator.confidences_})
    return format_csv(table.reset_index())
