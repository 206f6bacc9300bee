"""Merge several workers' transcriptions into one. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from crowdtext.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from crowdtext.aggregation.bart.aggregator import Bart
    from crowdtext.aggregation.baselines import Hrrasa, Majority, RandomChoice, Rover
    from crowdtext.aggregation.best import Best
    from crowdtext.aggregation.fast import Fast
    from crowdtext.aggregation.vote import Vote
    from crowdtext.evaluation.word_errors import ErrorCounts, awacc, cer, error_counts, pooled_wer, wer
    from crowdtext.formats.answers.files import read_answers, read_texts
    from crowdtext.text.normalising import normalise
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "Bart": "aggregation.bart.aggregator",
            **dict.fromkeys(["Hrrasa", "Majority", "RandomChoice", "Rover"], "aggregation.baselines"),
            "Best": "aggregation.best",
            "Fast": "aggregation.fast",
            "Vote": "aggregation.vote",
            **dict.fromkeys(
                ["ErrorCounts", "awacc", "cer", "error_counts", "pooled_wer", "wer"], "evaluation.word_errors"
            ),
            **dict.fromkeys(["read_answers", "read_texts"], "formats.answers.files"),
            "normalise": "text.normalising",
        },
    )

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
