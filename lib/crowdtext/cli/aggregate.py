"""`crowdtext aggregate`."""

from argparse import Namespace

import pandas as pd

from crowdtext.aggregation import Bart, Hrrasa, Majority, RandomChoice, Rover, read_answers
from crowdtext.errors import InputError
from crowdtext.tables import format_csv

BASELINES = {"rover": Rover, "hrrasa": Hrrasa, "majority": Majority, "random": RandomChoice}


def run(options: Namespace) -> str:
    method = options.method or ("bart" if options.model else "rover")
    if method == "bart" and options.model is None:
        raise InputError(
            "--method bart needs --model DIR. Notebook 05 saves a model in "
            "runs/<profile>/05_bart_aggregation/model."
        )
    if method != "bart" and options.model is not None:
        raise InputError(f"--method {method} takes no model. Leave out --model.")
    answers = read_answers(options.file)
    style = {"keep_case": options.keep_case, "spelling": options.spelling}
    aggregator = Bart(options.model, **style) if method == "bart" else BASELINES[method](**style)
    try:
        aggregator.fit(answers)
    except InputError as error:
        raise InputError(f"{options.file}: {error}") from error
    table = pd.DataFrame({"text": aggregator.texts_, "confidence": aggregator.confidences_})
    return format_csv(table.reset_index())
