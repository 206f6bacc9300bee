"""Rates learnt from the file. Each place is judged by the other places, so it can't confirm itself."""

import numpy as np

from crowdtext.merging.spans.candidates import groups
from crowdtext.merging.spans.marks import Marks
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

# The number of observations that a prior is worth.
USUAL_EVENTS, USUAL_LENGTHS, USUAL_WORDS = 3, 5, 2


class Elsewhere:
    """Sums over the rows that have the same `keys`, and another `place`."""

    def __init__(self, place: Ints, *keys: Ints) -> None:
        self._group = groups(*keys)
        self._own = groups(self._group, place)

    def __call__(self, values: Floats) -> Floats:
        return (spread(self._group, values) - spread(self._own, values)).clip(min=0)


class Chance:
    """Of an event, by row. Each key in turn, such as the worker, multiplies the odds by its own record."""

    def __init__(self, place: Ints, *keys: Ints) -> None:
        self._levels = [Elsewhere(place, key) for key in keys]

    def __call__(self, happened: Floats | Bools, weight: Floats) -> Floats:
        chance = np.full(len(weight), (weight @ happened + 1) / (weight.sum() + 2))
        for elsewhere in self._levels:
            total, seen, expected = (elsewhere(weight * each) for each in (1, happened, chance))
            yes = chance * (seen + USUAL_EVENTS) / (expected + USUAL_EVENTS)
            no = (1 - chance) * (total - seen + USUAL_EVENTS) / (total - expected + USUAL_EVENTS)
            chance = yes / (yes + no)
        return chance


def octave(words: Ints) -> Ints:
    """0 for a word or none, 1 for two, 2 for three or four, 3 for up to eight, and so on."""
    return np.asarray(np.ceil(np.log2(words.clip(min=1))), np.int64)


def chance_of_length(words: Ints, weight: Floats, context: Ints) -> Floats:
    """By a histogram of octaves for each context."""
    own = octave(words)
    usual = (spread(own, weight) + 0.5) / (weight.sum() + 0.5 * (own.max(initial=0) + 1))
    cell = context * (own.max(initial=0) + 1) + own
    share = (spread(cell, weight) + USUAL_LENGTHS * usual) / (spread(context, weight) + USUAL_LENGTHS)
    return np.asarray(share / np.maximum(2.0 ** (own - 1), 1))


class Lexicon:
    """How much oftener than usual the word at each `position` has an event of that `kind`, in other texts.

    A word that is rare there goes by its shape, such as a capital and small letters.
    """

    def __init__(self, marks: Marks, position: Ints, kind: Ints) -> None:
        text_at = marks.text[marks.layer_at]
        self._kind, self._positions = kind, len(text_at)
        self._levels = [
            (
                Elsewhere(text_at[position], form[position], kind),
                Elsewhere(text_at, form)(np.ones(len(form)))[position],
            )
            for form in (marks.shape_at, marks.word_at)
        ]

    def log_lift(self, events: Floats) -> Floats:
        usual = (spread(self._kind, events) + 1) / self._positions
        (by_shape, shapes), (by_word, words) = self._levels
        rate = (by_shape(events) + 1) / (shapes + 1 / usual)
        strength = USUAL_WORDS / np.sqrt(rate)
        return np.asarray(np.log((by_word(events) + strength * rate) / (words + strength) / usual))
