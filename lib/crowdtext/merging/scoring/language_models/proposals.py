"""Words that nobody typed, where the true word may be missing: BART's, and the dictionary's nearest."""

import numpy as np

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.question import Question, Writer
from crowdtext.merging.scoring.language_models.sound_alikes import lexicon, likeness
from crowdtext.merging.scoring.language_models.uncertain_spans import (
    Choices,
    answers_in,
    is_mishearing,
    joined,
    slot_choices,
    window_of,
)
from crowdtext.runtime.arrays import Floats
from crowdtext.text.english import UNKNOWN, english, letters
from crowdtext.text.normalising import americanise

# How likely it must be that nobody typed a slot's word: where the workers guess, and anywhere.
LEAST_MISSING, SURELY_MISSING = 0.05, 0.2
NEAREST, PERCENT_FOR_A_NAT = 2, 1.0


def propose(confusion_net: ConfusionNetwork, probability: Floats, writer: Writer) -> dict[int, Choices]:
    """By slot, words that are like one of its answers. They share the probability that those leave over."""
    choices = slot_choices(confusion_net, probability)
    chosen, missing = [next(iter(own)) for own in choices], [1 - sum(own.values()) for own in choices]
    blanks = [
        slot
        for slot in np.flatnonzero(confusion_net.english_slots & (np.array(missing) > LEAST_MISSING)).tolist()
        if chosen[slot]
        and len(choices[slot].keys() - {""}) > 1
        and (missing[slot] > SURELY_MISSING or _is_guesswork(confusion_net, slot, chosen[slot]))
    ]
    windows = [window_of(confusion_net, slot) for slot in blanks]
    questions = [
        Question(answers_in(confusion_net, window), [joined(chosen[window.start : slot])])
        for slot, window in zip(blanks, windows, strict=True)
    ]
    found = {}
    for slot, written in zip(blanks, writer.next_words(questions), strict=True):
        # BART tends to copy a misspelling.
        mended = _nearest_words(choices[slot]) if UNKNOWN in english().look_up(chosen[slot].split()) else []
        if words := [each for each in dict.fromkeys([written, *mended]) if _is_new(each, choices[slot])]:
            found[slot] = dict.fromkeys(words, missing[slot] / len(words))
    return found


def _nearest_words(typed: Choices) -> list[str]:
    """The dictionary's words that are most like all the answers, and common."""
    words, log_counts = lexicon()
    scores = likeness(list(filter(None, typed))).mean(0) + PERCENT_FOR_A_NAT * log_counts
    return [words[rank] for rank in np.argsort(-scores, kind="stable")[:NEAREST]]


def _is_guesswork(confusion_net: ConfusionNetwork, slot: int, chosen: str) -> bool:
    """Whether no two workers agree, or the chosen word isn't English."""
    row = confusion_net.grid[slot]
    return len(set(row)) == len(row) or UNKNOWN in english().look_up(chosen.split())


def _is_new(word: str, typed: Choices) -> bool:
    """The workers' spelling stands."""
    return (
        letters(word).isalpha()
        and word.islower()
        and english().look_up([word])[0] != UNKNOWN
        and americanise(word) not in map(americanise, typed)
        and any(is_mishearing((word,), (each,)) for each in typed)
    )
