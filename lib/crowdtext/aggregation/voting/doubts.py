"""The stretches of a task that `Fast` isn't sure of, and the phrases that might belong there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz

from crowdtext.aggregation.text import americanise
from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.aggregation.voting.english import comparable, trigrams
from crowdtext.aggregation.voting.lattice import Lattice
from crowdtext.aggregation.voting.sound_alikes import sound_alikes

LONGEST_DOUBT = 5
LEAST_RIVAL = 0.02
# A slot gets sound-alikes when it is at least this likely that nobody typed its word.
LEAST_MISSING = 0.15
LIKELIEST, TYPED, PROPOSED = 5, 3, 3
WORDS_AFTER = 3
CONTEXT_SLOTS = 40
UNTYPED_PROBABILITY = 0.02

Phrase = tuple[str, ...]


def joined(*phrases: Phrase) -> str:
    return " ".join(word for phrase in phrases for word in phrase if word)


@dataclass(frozen=True)
class Doubt:
    """Adjacent slots, and phrases with a word or "" for each of them. The first phrase is `Fast`'s choice."""

    slots: slice
    before: Phrase
    after: Phrase
    ends_text: bool
    phrases: list[Phrase]

    def texts(self) -> list[str]:
        """Each phrase in its context, for the language model."""
        return [joined(self.before, phrase, self.after) + "\n" * self.ends_text for phrase in self.phrases]


def slot_choices(lattice: Lattice, probability: Floats) -> list[dict[str, float]]:
    """For each slot, its words and their probabilities, from the likeliest."""
    slot, answer = lattice.candidates
    words, choices = lattice.words[lattice.grid[slot, answer]], [dict[str, float]() for _ in lattice.grid]
    for row in np.argsort(-probability, kind="stable").tolist():
        choices[slot[row]][words[row]] = max(float(probability[row]), 1e-9)
    return choices


def log_probability(phrase: Phrase, choices: list[dict[str, float]]) -> float:
    return sum(
        math.log(own.get(word, UNTYPED_PROBABILITY)) for word, own in zip(phrase, choices, strict=True)
    )


def find_doubts(lattice: Lattice, probability: Floats) -> list[Doubt]:
    """Only in English tasks. A word is replaced by a sound-alike only where workers typed different words."""
    choices = slot_choices(lattice, probability)
    chosen, is_english = tuple(next(iter(own)) for own in choices), lattice.is_english[lattice.slot_task]
    is_open = is_english & [
        len(own.keys() - {""}) > 1 and 1 - sum(own.values()) > LEAST_MISSING for own in choices
    ]
    has_rival = [len(own) > 1 and list(own.values())[1] > LEAST_RIVAL for own in choices]
    is_doubtful = is_open | (is_english & has_rival)

    heard = {slot: [word for word in choices[slot] if word][:2] for slot in np.flatnonzero(is_open).tolist()}
    alikes = sound_alikes((word for words in heard.values() for word in words), 12)
    doubts = []
    for task in lattice.task_slots:
        for slots in _runs(is_doubtful[task].tolist(), task.start):
            # Nearby doubts start at the same slot, so that the language model reads their context once.
            start = task.start + max(0, (slots.start - task.start) // CONTEXT_SLOTS * CONTEXT_SLOTS - 10)
            rest = tuple(filter(None, chosen[slots.stop : min(task.stop, slots.stop + CONTEXT_SLOTS)]))
            typed = [tuple(column) for column in lattice.words[lattice.grid[slots]].T.tolist()]
            phrases = _likely_phrases(choices[slots], typed)
            doubt = Doubt(
                slots, chosen[start : slots.start], rest[:WORDS_AFTER], len(rest) < WORDS_AFTER, phrases
            )
            options = {slot: heard[slot] for slot in range(slots.start, slots.stop) if slot in heard}
            phrases += _proposals(doubt, options, alikes, choices)
            doubts.append(doubt)
    return doubts


def _runs(flags: list[bool], offset: int) -> Iterator[slice]:
    start = None
    for at, flag in enumerate([*flags, False], start=offset):
        if start is not None and (not flag or at - start == LONGEST_DOUBT):
            yield slice(start, at)
            start = None
        if flag and start is None:
            start = at


def _likely_phrases(choices: list[dict[str, float]], typed: list[Phrase]) -> list[Phrase]:
    """The likeliest mixtures, then the likeliest phrases that one worker typed whole."""
    beam: list[tuple[float, Phrase]] = [(0.0, ())]
    for own in choices:
        grown = [(score + math.log(p), (*phrase, word)) for score, phrase in beam for word, p in own.items()]
        beam = sorted(grown, key=lambda item: -item[0])[:LIKELIEST]
    phrases = [phrase for score, phrase in beam if score > beam[0][0] + math.log(LEAST_RIVAL / 2)]
    whole = sorted({(-log_probability(phrase, choices), phrase) for phrase in typed if phrase not in phrases})
    return (
        phrases + [phrase for cost, phrase in whole if -cost > beam[0][0] - 3.5 * len(choices) ** 0.7][:TYPED]
    )


def _proposals(
    doubt: Doubt, heard: dict[int, list[str]], alikes: dict[str, list[str]], choices: list[dict[str, float]]
) -> list[Phrase]:
    """`Fast`'s phrase with one word swapped for a sound-alike that fits the answers and the trigrams."""
    ranked = []
    for slot, words in heard.items():
        at, own = slot - doubt.slots.start, choices[slot]
        head, tail = doubt.phrases[0][:at], doubt.phrases[0][at + 1 :]
        before, after = joined(doubt.before, head).split()[-2:], joined(tail, doubt.after).split()[:2]
        forms = [comparable(word) for word in own if word]
        spellings = {americanise(word) for word in own}  # The workers' spelling stands.
        for word in sorted({alike for typed in words for alike in alikes[typed]}):
            if americanise(word) not in spellings:
                likeness = np.mean([fuzz.ratio(comparable(word), form) for form in forms])
                gain = trigrams().cost([*before, words[0], *after]) - trigrams().cost([*before, word, *after])
                ranked.append(
                    (-likeness / 5 - gain / 2 - math.log(1 - sum(own.values())), (*head, word, *tail))
                )
    return [phrase for _, phrase in sorted(ranked)[:PROPOSED]]
