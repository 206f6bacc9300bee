"""Merge several workers' transcriptions into one. Only the names in `__all__` are public."""

from crowdtext.aggregation.bart import Bart
from crowdtext.aggregation.baselines import Hrrasa, Majority, RandomChoice, Rover
from crowdtext.aggregation.best import Best
from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.metrics import awacc, wer
from crowdtext.aggregation.readers import read_answers, read_texts
from crowdtext.aggregation.text import normalise

__all__ = [
    "Bart",
    "Best",
    "Fast",
    "Hrrasa",
    "Majority",
    "RandomChoice",
    "Rover",
    "awacc",
    "normalise",
    "read_answers",
    "read_texts",
    "wer",
]
