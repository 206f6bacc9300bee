"""What no aggregator takes. Alignment is quadratic in an answer's length, and some methods in the answers."""

import pandas as pd

from crowdtext.aggregation.text import split_words
from crowdtext.errors import InputError

MOST_WORDS = 5000
MOST_CHARACTERS = 10 * MOST_WORDS
MOST_ANSWERS = 10_000  # Every worker of a large project may answer the same control task.


def check_limits(tasks: "pd.Series[str]", texts: "pd.Series[str]") -> None:
    counts = tasks.value_counts()
    if len(counts) and counts.iloc[0] > MOST_ANSWERS:
        raise InputError(
            f"Task {counts.index.tolist()[0]!r}: has {counts.iloc[0]:,} answers, and the limit is "
            f"{MOST_ANSWERS:,}. Check that the task column names one recording, or keep fewer answers."
        )
    is_long = texts.str.len() > MOST_WORDS
    for task, text in zip(tasks[is_long], texts[is_long], strict=True):
        if len(text) > MOST_CHARACTERS or len(split_words(text)) > MOST_WORDS:
            raise InputError(
                f"Task {task!r}: an answer has more than {MOST_WORDS:,} words or {MOST_CHARACTERS:,} "
                "characters. Split the recording into shorter tasks, or remove that answer."
            )
