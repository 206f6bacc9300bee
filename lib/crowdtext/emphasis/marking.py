"""Which of a text's scored words to mark."""

from dataclasses import dataclass

from crowdtext.emphasis.raw_text import Word
from crowdtext.errors import InputError

USUAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Marking:
    """The `top` words, or those from `threshold` up. With neither: 0.5 and up, and always the highest."""

    top: int | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top is {self.top}: give a number of words, from 1.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"--threshold is {self.threshold}: give a score from 0 to 1.")

    def choose(self, words: list[Word]) -> list[int]:
        """Their places in `words`, in order. Punctuation is never marked, and earlier words win ties."""
        scores = {at: word.score for at, word in enumerate(words) if any(map(str.isalnum, word.word))}
        if self.top is not None:
            return sorted(sorted(scores, key=lambda at: -scores[at])[: self.top])
        cut = self.threshold
        if cut is None:
            cut = min(USUAL_THRESHOLD, max(scores.values(), default=0))
        return [at for at, score in scores.items() if score >= cut]
