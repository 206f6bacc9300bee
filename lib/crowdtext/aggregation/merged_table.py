"""The one call that most users need: answers in, and each task's text as people typed it out."""

from pathlib import Path

import pandas as pd

from crowdtext.aggregation.best import Best
from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.readers.files import read_answers
from crowdtext.errors import InputError

METHODS = {"fast": Fast, "best": Best}


def merge(
    answers: pd.DataFrame | str | Path,
    method: str = "fast",
    *,
    model: str | Path | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Merge each task's answers into one text, with the case, punctuation and digits that workers typed.

    Args:
        answers: An export's path, or one answer a row in the columns `task`, `text` and, if known, `worker`.
        method: "fast", or "best", which adds a language model for English sentences.
        model: A folder from `crowdtext train aggregation`, in place of the shipped model.
        scheduler: The address of a Dask scheduler, whose workers then do the merging.

    Returns:
        One row a task: `task`, `text`, the `confidence` that its words are exactly right, the
        `expected_errors` in words, the number of `answers`, and how many of them are `agreeing` with it.

    >>> typed = ["Take .5 mg, twice.", "Take .5 mg, twice.", "take 5 mg twice"]
    >>> merge(pd.DataFrame({"task": "a", "text": typed}))[["task", "text", "answers", "agreeing"]]
      task                text  answers  agreeing
    0    a  Take .5 mg, twice.        3         2
    """
    if method not in METHODS:
        raise InputError(f"method is {method!r}: choose fast or best.")
    aggregator = METHODS[method](model=model, scheduler=scheduler, as_typed=True)
    table = read_answers(answers, verbatim=True) if isinstance(answers, str | Path) else answers
    return aggregator.fit(table).tasks_.reset_index()
