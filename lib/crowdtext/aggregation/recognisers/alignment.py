"""One recording's transcripts as a confusion network: a row for each slot, and a column for each system."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from crowdtext.aggregation.recognisers.spoken import FILLER, Token, compounds_parted, tokens_of
from crowdtext.aggregation.text.normalising import split_words
from crowdtext.aggregation.voting.alignment.cuts import cut_points
from crowdtext.aggregation.voting.alignment.progressive import GAP, align
from crowdtext.aggregation.voting.arrays import Ints, Strings
from crowdtext.aggregation.voting.english import ENGLISH_SHARE, UNKNOWN, comparable, english

FILLER_ID = 1


class Slots(NamedTuple):
    """The aligned transcripts.

    Attributes:
        words: The spoken words, by id. Id 0 is the gap, and id 1 any filler.
        grid: (slots, systems) ids.
        tokens: Each system's tokens, whose words fill its column from the top.
        in_english: Whether what is known of English applies.
    """

    words: Strings
    grid: Ints
    tokens: list[list[Token]]
    in_english: bool

    @property
    def votes(self) -> Ints:
        """The grid with fillers as gaps: both say that no word was spoken."""
        return np.where(self.grid == FILLER_ID, GAP, self.grid)


def is_english(texts: Sequence[str]) -> bool:
    words = [word for text in texts for word in split_words(text[:5000].lower()) if word.isalpha()]
    return bool(words) and np.mean(english().look_up(words) != UNKNOWN) >= ENGLISH_SHARE


def aligned(texts: Sequence[str], last_is_truth: bool = False) -> Slots:
    """Each text is aligned with all those before it, so the most reliable should come first.

    >>> slots = aligned(["It's 21.", "it is twenty", "It's, uh, twenty-one"])
    >>> slots.words[slots.grid].T.tolist()[1]
    ['it', 'is', '', 'twenty', '']
    """
    in_english = is_english(texts)
    tokens = [tokens_of(text, in_english) for text in texts]
    spoken = [[word for token in own for word in token.words] for own in tokens]
    points = cut_points(spoken)
    ids, pieces, parted = {"": GAP, FILLER: FILLER_ID}, [], [[] for _ in texts]  # type: ignore[var-annotated]
    for starts, stops in pairwise(points.T.tolist()):
        segment = [own[start:stop] for own, start, stop in zip(spoken, starts, stops, strict=True)]
        compounds = compounds_parted(segment)
        parts = [[compounds.get(word, (word,)) for word in own] for own in segment]
        for done, own in zip(parted, parts, strict=True):
            done += own
        pieces.append([[ids.setdefault(word, len(ids)) for part in own for word in part] for own in parts])
    forms = np.array(["", "uh", *map(comparable, list(ids)[2:])], dtype=object)
    grids = align(pieces, np.ones((len(pieces), len(texts))), forms, last_is_truth)
    tokens = [_with_words(own, parts) for own, parts in zip(tokens, parted, strict=True)]
    return Slots(np.array(list(ids), dtype=object), np.concatenate(grids), tokens, bool(in_english))


def _with_words(tokens: list[Token], parts: list[tuple[str, ...]]) -> list[Token]:
    """`parts` has what each of the tokens' words has become."""
    bounds = pairwise(accumulate((len(token.words) for token in tokens), initial=0))
    return [
        token._replace(words=sum(parts[start:stop], ()))
        for token, (start, stop) in zip(tokens, bounds, strict=True)
    ]
