"""Words that nobody typed: those that the language model expects, and that sound like the answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crowdtext.merging.scoring.language_models.sound_alikes import lexicon, likeness
from crowdtext.runtime.arrays import Floats
from crowdtext.text.normalising import americanise
from crowdtext.text.trigrams import trigrams

# Nats for each percent of likeness, and the weights of the words before and of the words after.
SOUND, BEFORE, AFTER = 0.15, 0.45, 0.3
SHORTLIST = 30
MOST_PROPOSALS = 3
LEAST_SHARE = 0.02


class Scorer(Protocol):
    def score(self, texts: list[str]) -> Floats: ...


class Predictor(Scorer, Protocol):
    """What `Best` asks of its small language model."""

    def next_words(self, texts: list[str]) -> Iterator[tuple[int, Floats]]: ...


@dataclass(frozen=True)
class Blank:
    """A slot whose true word may be missing. `typed` has its words, and their shares of the vote."""

    before: str
    typed: dict[str, float]
    after: str


def propose(blanks: list[Blank], predictor: Predictor) -> list[dict[str, float]]:
    """For each blank a few untyped words, each with its share of the odds of all that would fit."""
    found = {
        index: _best_fits(blanks[index], expected)
        for index, expected in predictor.next_words([blank.before for blank in blanks])
    }
    return [found[index] for index in range(len(blanks))]


def _best_fits(blank: Blank, expected: Floats) -> dict[str, float]:
    # The root gives a say to the lone worker who came closest.
    say, alike = np.sqrt(list(blank.typed.values())), likeness(list(blank.typed))
    scores = SOUND * (2 * say @ alike / say.sum() + alike.max(0)) / 3 + BEFORE * expected
    ranks = np.sort(np.argpartition(-scores, SHORTLIST)[:SHORTLIST])
    words, after = [lexicon()[0][rank] for rank in ranks], blank.after.split()[:2]
    scores = scores[ranks] - AFTER * np.array(
        [trigrams().cost([word, *after]) - trigrams().cost([word]) for word in words]
    )
    odds, spellings = np.exp(scores - scores.max()), set(map(americanise, blank.typed))
    fits = [
        (words[at], float(odds[at] / odds.sum()))
        for at in np.argsort(-odds, kind="stable")
        if americanise(words[at]) not in spellings  # The workers' spelling stands.
    ]
    return {word: share for word, share in fits[:MOST_PROPOSALS] if share > LEAST_SHARE}
