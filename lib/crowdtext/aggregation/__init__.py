"""Merge several workers' transcriptions into one. Only the names in `__all__` are public."""

from crowdtext.aggregation.bart.aggregator import Bart
from crowdtext.aggregation.baselines import Hrrasa, Majority, RandomChoice, Rover
from crowdtext.aggregation.best import Best
from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.vote import Vote
from crowdtext.evaluation.word_errors import ErrorCounts, awacc, cer, error_counts, pooled_wer, wer
from crowdtext.formats.answers.files import read_answers, read_texts
from crowdtext.text.normalising import normalise

__all__ = [
    "Bart",
    "Best",
    "ErrorCounts",
    "Fast",
    "Hrrasa",
    "Majority",
    "RandomChoice",
    "Rover",
    "Vote",
    "awacc",
    "cer",
    "error_counts",
    "normalise",
    "pooled_wer",
    "read_answers",
    "read_texts",
    "wer",
]
