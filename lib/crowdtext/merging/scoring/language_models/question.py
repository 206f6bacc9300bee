"""What the pretrained models are asked."""

from typing import NamedTuple, Protocol

from crowdtext.runtime.arrays import Floats


class Question(NamedTuple):
    """The distinct answers with their shares of the vote, and texts to score. A line break ends a text."""

    answers: dict[str, float]
    texts: list[str]


class Scorer(Protocol):
    def scores(self, questions: list[Question]) -> list[Floats]:
        """For each question, the log probability of each of its texts."""


class Writer(Protocol):
    def next_words(self, questions: list[Question]) -> list[str]:
        """The word that it would write after each question's one text, or nothing."""
