"""What a model's word pieces show: the scripts that it reads, and the words that are names."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property

from crowdtext.emphasis.pieces import WordPieces

# An English encoder has under 500 pieces in any other script. It only spells such words out.
PIECES_OF_A_MAIN_SCRIPT = 1000
# Multilingual BERT has eight main scripts, and as few as 271 pieces for another of its languages.
MAIN_SCRIPTS_IF_MULTILINGUAL, PIECES_IF_MULTILINGUAL = 4, 200
TEXTS_THAT_TEACH_A_SCRIPT = 0.1  # As a share of those in training.
LATIN = "LATIN"


@cache
def _scripts_of_character(character: str) -> frozenset[str]:
    """A letter's Unicode name starts with its script. Modifier letters belong to none."""
    plain = unicodedata.normalize("NFKC", character)
    letters = (each for each in plain if unicodedata.category(each) in ("Lu", "Ll", "Lt", "Lo"))
    return frozenset(unicodedata.name(letter, "UNNAMED").split()[0] for letter in letters)


def scripts_of(text: str) -> frozenset[str]:
    return frozenset[str]().union(*map(_scripts_of_character, text))


def scripts_taught_by(texts: Iterable[str]) -> list[str]:
    scripts = list(map(scripts_of, texts))
    counts = Counter(script for own in scripts for script in own)
    return sorted(each for each in counts if counts[each] >= TEXTS_THAT_TEACH_A_SCRIPT * len(scripts))


class Vocabulary:
    """`taught` are the scripts of the texts that the model was tuned on."""

    def __init__(self, splitter: WordPieces, taught: Iterable[str] = ()) -> None:
        self._splitter, self._taught = splitter, {LATIN, *taught}

    def reads(self, word: str) -> bool:
        """Whether it has no letters, or some in a script that the model has learnt."""
        scripts = scripts_of(word)
        return not scripts or bool(scripts & self._taught or scripts & self._pretrained)

    def is_name(self, word: str) -> bool:
        """The pieces come from a corpus, so a word that is mostly capitalised there needs fewer that way."""
        capitalised, lower = self._splitter.sizes([word.capitalize(), word.lower()])
        return capitalised < lower

    @cached_property
    def _pretrained(self) -> set[str]:
        counts = Counter(script for piece in self._splitter.every_piece() for script in scripts_of(piece))
        main = {script for script, count in counts.items() if count >= PIECES_OF_A_MAIN_SCRIPT}
        if len(main) < MAIN_SCRIPTS_IF_MULTILINGUAL:
            return main
        return {script for script, count in counts.items() if count >= PIECES_IF_MULTILINGUAL}
