"""What no aggregator takes. Time can grow with the square of a word's length, or of the answers."""

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.text.normalising import split_words

MOST_WORDS = 100_000
MOST_WORDS_ALIGNED_WHOLE = 5000  # ROVER takes the square of an answer's length.
CHARACTERS_A_WORD = 10
# An answer may have this many characters whatever its words, and beyond that 50 for each word.
MOST_UNBROKEN = 50_000
MOST_ANSWERS = 10_000  # Every worker of a large project may answer the same control task.


def check_limits(tasks: "pd.Series[str]", texts: "pd.Series[str]", most_words: int) -> None:
    counts = tasks.value_counts()
    if len(counts) and counts.iloc[0] > MOST_ANSWERS:
        raise InputError(
            f"Task {counts.index.tolist()[0]!r}: has {counts.iloc[0]:,} answers, and the limit is "
            f"{MOST_ANSWERS:,}. Check that the task column names one recording, or keep fewer answers."
        )
    is_long, most_characters = (
        texts.str.len() > min(most_words, MOST_UNBROKEN),
        CHARACTERS_A_WORD * most_words,
    )
    for task, text in zip(tasks[is_long], texts[is_long], strict=True):
        if len(text) > most_characters or (words := len(split_words(text))) > most_words:
            cure = (
                "Use the method fast" if most_words < MOST_WORDS else "Split the recording into shorter tasks"
            )
            raise InputError(
                f"Task {task!r}: an answer has more than {most_words:,} words or {most_characters:,} "
                f"characters. {cure}, or remove that answer."
            )
        if len(text) > MOST_UNBROKEN + 50 * (words - 1):
            raise InputError(
                f"Task {task!r}: an answer has more than {MOST_UNBROKEN:,} characters, but only {words:,} "
                "word(s). Check that the text column holds text, or remove that answer."
            )
