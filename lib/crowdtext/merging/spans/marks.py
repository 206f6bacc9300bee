"""Annotators' spans as arrays: on the words of all the texts, laid end to end."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex

from crowdtext.errors import InputError
from crowdtext.formats.spans.spans import Labelled, MarkedText, labels_in
from crowdtext.formats.spans.words import words_of_texts
from crowdtext.runtime.arrays import Ints, places_in

MOST_LAYERS = 20
Answers = dict[str, list[Labelled]]


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """For each number of each range: which range it is in, and the number."""
    which = np.repeat(np.arange(len(starts)), ends - starts)
    return which, starts[which] + places_in(ends - starts)


class Marks:
    """A mark is one annotator's span. A layer is a copy of a text in which nobody's marks overlap.

    Most texts have one layer. An answer is what one annotator marked in one layer, which may be nothing.

    Attributes:
        answer, start, end, kind: By mark, sorted. `kind` numbers the `labels`.
        layer, worker: By answer. `worker` numbers the `workers`.
        text, voters: By layer: the number of its text, and of its answers.
        layer_at, word_at, shape_at, offsets_at: By position. Each layer ends with one that has no word.
    """

    def __init__(self, texts: Sequence[MarkedText]) -> None:
        self.workers = sorted({name for text in texts for name in text.answers})
        self.labels = labels_in(texts)
        workers, kinds = ({name: at for at, name in enumerate(each)} for each in (self.workers, self.labels))
        marks: list[tuple[int, ...]] = []
        answers: list[tuple[int, int]] = []
        layers: list[tuple[int, int]] = []
        words: list[str] = []
        offsets = [np.empty((0, 2), np.int64)]
        for number, (text, tokens) in enumerate(zip(texts, words_of_texts(texts), strict=True)):
            on_words = {
                name: [
                    (own.start, own.stop, span[2]) for span in spans if (own := tokens.touched_by(span[:2]))
                ]
                for name, spans in text.answers.items()
            }
            for layer in _layers(text.task, on_words, len(tokens.words)) if on_words else ():
                for name in sorted(layer):
                    marks += [
                        (len(answers), len(words) + start, len(words) + end, kinds[label])
                        for start, end, label in sorted(set(layer[name]))
                    ]
                    answers.append((len(layers), workers[name]))
                layers.append((number, len(tokens.words) + 1))
                words += [*tokens.words, ""]
                offsets.append(np.column_stack([[*tokens.starts, 0], [*tokens.ends, 0]]))
        self.answer, self.start, self.end, self.kind = np.array(marks, np.int64).reshape(-1, 4).T
        self.layer, self.worker = np.array(answers, np.int64).reshape(-1, 2).T
        self.text, self.sizes = np.array(layers, np.int64).reshape(-1, 2).T
        self.voters = np.bincount(self.layer)
        self.layer_at = np.repeat(np.arange(len(layers)), self.sizes)
        self.offsets_at = np.concatenate(offsets)
        typed_at, typed = pd.factorize(np.array(words, dtype=object))
        self.word_at, self.shape_at = (
            pd.factorize(np.array(list(map(form, typed)), dtype=object))[0][typed_at]
            for form in (str.casefold, _shape)
        )

    def votes_at(self) -> Ints:
        """By position, how many marks cover it."""
        return np.bincount(ranges(self.start, self.end)[1], minlength=len(self.layer_at))


_CLASSES = {
    "A": regex.compile(r"\p{Lu}+"),
    "a": regex.compile(r"[\p{Ll}\p{Lo}\p{M}]+"),
    "0": regex.compile(r"\d+"),
}


def _shape(word: str) -> str:
    for sign, letters in _CLASSES.items():
        word = letters.sub(sign, word)
    return word[:3]


def _layers(task: str, answers: Answers, length: int) -> list[Answers]:
    """Each span joins the layer with the most marks like it, of those where its annotators have room."""
    markers: dict[Labelled, set[str]] = defaultdict(set)
    crowded: set[Labelled] = set()
    for name, spans in answers.items():
        furthest = (0, 0, "")
        for span in sorted(set(spans)):
            markers[span].add(name)
            if span[0] < furthest[1]:
                crowded |= {span, furthest}
            furthest = max(furthest, span, key=lambda each: each[1])
    if not crowded:
        return [answers]

    layers: list[Answers] = []
    # By layer, how many marks cover each word: of each annotator, and with each label.
    taken: dict[tuple[int, str], Ints] = defaultdict(lambda: np.zeros(length, np.int64))
    alike: dict[tuple[int, str], Ints] = defaultdict(lambda: np.zeros(length, np.int64))
    for span in sorted(
        markers, key=lambda own: (own not in crowded, -len(markers[own]), own[0] - own[1], own)
    ):
        words, label = slice(*span[:2]), span[2]
        free = [
            at for at in range(len(layers)) if not any(taken[at, name][words].any() for name in markers[span])
        ]
        if not free:
            free = [len(layers)]
            layers.append({name: [] for name in answers})
        if len(layers) > MOST_LAYERS:
            raise InputError(
                f"Task {task!r}: its spans overlap more than {MOST_LAYERS} deep. Keep fewer labels."
            )
        best = max(free, key=lambda at: int(alike[at, label][words].sum()))
        for name in markers[span]:
            layers[best][name].append(span)
            taken[best, name][words] += 1
            alike[best, label][words] += 1
    return layers
