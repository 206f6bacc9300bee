"""A merge as a transcript's file, with its corrections."""

from crowdtext.aggregation.merged_table import Merged
from crowdtext.aggregation.review.corrections import corrected_words
from crowdtext.formats.transcripts.writing import format_timed


def timed_output(merged: Merged, ending: str) -> str:
    texts, words = merged.fitted.texts_, merged.fitted.words_
    if merged.corrections is not None:
        texts, words = corrected_words(merged.fitted, merged.corrections)
    return format_timed(texts, words, merged.answers, ending)
