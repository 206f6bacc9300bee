"""A sentence's words as an encoder's pieces."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import regex

from crowdtext.emphasis.windows import sentence_parts
from crowdtext.errors import InputError

MOST_KNOWN_WORDS = 100_000  # Their pieces are kept, since splitting takes longer than a GPU does to score.
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "’": "'"}
_JOINS_LEFT = regex.compile(r"[.,;:!?%)\]…]+|n't|'(s|re|ve|ll|d|m)", regex.IGNORECASE)


def as_running_text(word: str) -> str:
    """With the space that it has in ordinary text, which byte-level tokenizers read as part of the word."""
    word = _ESCAPES.get(word, word)
    return word if _JOINS_LEFT.fullmatch(word) else f" {word}"


class WordPieces:
    """Splits each word on its own, after `spell`.

    At most `window` pieces fit between the two end marks. A text of more than `whole` pieces, or than the
    window by default, is read sentence by sentence.
    """

    def __init__(
        self, tokenizer: Any, window: int, spell: Callable[[str], str] = str, whole: int | None = None
    ) -> None:
        self.tokenizer, self.window, self.spell, self.whole = tokenizer, window, spell, whole or window
        self._known: dict[str, list[int]] = {}

    def _split(self, sentence: list[str]) -> list[list[int]]:
        """A word that the tokenizer drops, such as a zero-width space, is [UNK]."""
        known = self._known = self._known if len(self._known) < MOST_KNOWN_WORDS else {}
        if new := [word for word in sentence if word not in known]:
            split = self.tokenizer(list(map(self.spell, new)), add_special_tokens=False, verbose=False)
            for word, ids in zip(new, split["input_ids"], strict=True):
                known[word] = ids[: self.window] or [self.tokenizer.unk_token_id]
        return [known[word] for word in sentence]

    def sizes(self, words: list[str]) -> list[int]:
        return list(map(len, self._split(words)))

    def every_piece(self) -> list[str]:
        """The whole vocabulary, as text."""
        return list(self.tokenizer.batch_decode([[each] for each in self.tokenizer.get_vocab().values()]))

    def parts(self, sentence: list[str]) -> Iterator[list[str]]:
        """The words, cut so that each part fits the encoder."""
        sizes = self.sizes(sentence)
        return iter([sentence]) if sum(sizes) <= self.whole else sentence_parts(sentence, sizes, self.window)

    def pieces(self, sentence: list[str]) -> list[list[int]]:
        """Each word's piece ids."""
        pieces = self._split(sentence)
        if (count := sum(map(len, pieces))) > self.window:
            raise InputError(
                f"The sentence that starts {' '.join(sentence)[:40]!r} has {count} word pieces, and the "
                f"encoder reads {self.window}. Split it into shorter sentences."
            )
        return pieces

    def inputs(self, sentences: list[list[list[int]]]) -> Any:
        """The encoder's padded arguments, for sentences that `pieces` has split."""
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        ids = [[first, *chain(*words), last] for words in sentences]
        return self.tokenizer.pad({"input_ids": ids}, return_tensors="pt")


def piece_counts(sentences: list[list[list[int]]]) -> list[int]:
    return [sum(map(len, words)) for words in sentences]
