"""A merge as a transcript's file, with its corrections."""

from crowdtext.aggregation.merged_table import Merged
from crowdtext.aggregation.review.corrections import corrected_words, revised
from crowdtext.formats.transcripts.writing import format_timed


def timed_output(merged: Merged, ending: str) -> str:
    fitted, corrections = merged.fitted, merged.corrections
    if corrections is None:
        return format_timed(fitted.texts_, fitted.words_, merged.answers, ending)
    checked = {task: each.checked for task, each in revised(fitted, corrections).items()}
    return format_timed(*corrected_words(fitted, corrections), merged.answers, ending, checked)
