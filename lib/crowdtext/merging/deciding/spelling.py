"""The spelling of a rare word, letter by letter, where no whole spelling has a majority."""

from collections import Counter
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.text.english import UNKNOWN, english

LEAST_LETTERS = 4
MOST_LETTERS = 60


def majority_spelling(words: list[str]) -> str | None:
    """The word of which more than half typed each letter, if there is one.

    >>> majority_spelling(["xylopbagus", "xylophagns", "xylcphagus"])
    'xylophagus'
    """
    guide = min(words, key=lambda word: sum(Levenshtein.distance(word, other) for other in words))
    # Even places hold what is inserted before a letter of the guide, and odd ones what stands for it.
    columns = [Counter[str]() for _ in range(2 * len(guide) + 1)]
    for word in words:
        own = [piece for letter in guide for piece in ("", letter)] + [""]
        for edit in Levenshtein.editops(guide, word):
            if edit.tag == "insert":
                own[2 * edit.src_pos] += word[edit.dest_pos]
            else:
                own[2 * edit.src_pos + 1] = word[edit.dest_pos] if edit.tag == "replace" else ""
        for column, piece in zip(columns, own, strict=True):
            column[piece] += 1
    winners = [column.most_common(1)[0] for column in columns]
    return "".join(piece for piece, _ in winners) if all(2 * n > len(words) for _, n in winners) else None


def respell(hypothesis: Hypothesis) -> Hypothesis:
    """Each chosen word that the dictionary lacks takes its slot's `majority_spelling`."""
    confusion_net, words = hypothesis.confusion_net, hypothesis.words.copy()

    def is_rare(word: str, slot: int) -> bool:
        return (
            not confusion_net.is_english[confusion_net.slot_task[slot]]
            or english().look_up([word])[0] == UNKNOWN
        )

    is_word = confusion_net.votes & (confusion_net.grid != GAP)
    typists, most = is_word.sum(1), (confusion_net.same.sum(2) * is_word).max(1)
    for slot in np.flatnonzero((typists >= 3) & (2 * most <= typists)).tolist():
        if not (
            LEAST_LETTERS <= len(words[slot]) <= MOST_LETTERS
            and words[slot].isalpha()
            and is_rare(words[slot], slot)
        ):
            continue
        spelling = majority_spelling(
            [
                word[:MOST_LETTERS]
                for word in confusion_net.words[confusion_net.grid[slot, confusion_net.votes[slot]]]
            ]
        )
        if spelling and spelling.isalpha() and is_rare(spelling, slot):
            words[slot] = spelling
    return replace(hypothesis, words=words)
