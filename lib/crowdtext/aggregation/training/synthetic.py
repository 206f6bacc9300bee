"""More training tasks: real workers' error patterns, replayed on sentences that nobody transcribed."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from crowdtext.aggregation.base import clean_answers
from crowdtext.aggregation.protocol import Tasks
from crowdtext.aggregation.rescoring.sound_alikes import lexicon, sound_alikes
from crowdtext.aggregation.text.normalising import normalise
from crowdtext.aggregation.text.tokens import to_plain_keys
from crowdtext.aggregation.voting.alignment.confusion_network import build_confusion_network, parts
from crowdtext.aggregation.voting.english import english
from crowdtext.aggregation.voting.reliability.crowd import estimate_reliability

DONORS_TRIED = 30


@dataclass(frozen=True)
class _Donor:
    """A real task: its workers, and for each slot the true word and what each of them typed.

    `junk` has the other workers, whose answers got no vote, and those answers.
    """

    workers: list[str]
    slots: list[tuple[str, list[str]]]
    junk: list[tuple[str, str]]

    @property
    def truth(self) -> list[str]:
        return [word for word, _ in self.slots if word]


class ErrorPatterns:
    """A new sentence borrows from a real task who went wrong where, with its runs and shared mistakes.

    What they type instead comes from real confusions of the new word, or else from its sound-alikes.
    """

    def __init__(self, tasks: Tasks, seed: int = 0) -> None:
        self._rng = random.Random(seed)
        self._donors: dict[int, list[_Donor]] = defaultdict(list)
        self._confusions: dict[str, list[str]] = defaultdict(list)
        answers = clean_answers(tasks.answers, any_order=True, normaliser=to_plain_keys)
        truths = tasks.truths.map(to_plain_keys).to_dict()
        crowd, junk = estimate_reliability(answers), defaultdict(list)
        for task, worker, text in answers.drop(crowd.answers.index)[["task", "worker", "typed"]].to_numpy():
            junk[task].append((worker, text))
        for part in parts(crowd):
            confusion_net = build_confusion_network(*part, truths)
            workers = (
                answers["worker"][confusion_net.crowd.answers.index]
                .to_numpy()
                .reshape(-1, confusion_net.voters)
            )
            for task, own_workers, slots in zip(
                confusion_net.tasks, workers.tolist(), confusion_net.task_slots, strict=True
            ):
                true_words = confusion_net.words[confusion_net.truth[slots]].tolist()
                typed = confusion_net.words[confusion_net.grid[slots]].tolist()
                donor = _Donor(own_workers, list(zip(true_words, typed, strict=True)), junk[task])
                self._donors[len(donor.truth)].append(donor)
                for word, row in donor.slots:
                    self._confusions[word] += sorted({each for each in row if _is_slip(word, each)})

    def apply(self, sentences: Iterable[str]) -> Tasks:
        """One task for each sentence that is as long as some real task."""
        truths = [
            words for words in (normalise(each).split() for each in sentences) if self._donors.get(len(words))
        ]
        alikes = sound_alikes((word for words in truths for word in words), 6)
        rows = []
        for task, words in enumerate(truths):
            donor, waiting = self._donor_for(words), iter(words)
            grid = [
                self._transfer(old, next(waiting), row, alikes) if old else row for old, row in donor.slots
            ]
            texts = (" ".join(filter(None, column)) for column in zip(*grid, strict=True))
            # Half begin with a capital, so that typing habits don't tell these tasks from real ones.
            texts = (self._rng.choice([text, text.capitalize(), text.capitalize() + "."]) for text in texts)
            rows += [(task, *answer) for answer in [*zip(donor.workers, texts, strict=True), *donor.junk]]
        return Tasks(
            pd.DataFrame(rows, columns=["task", "worker", "text"]),
            pd.Series([" ".join(words) for words in truths]),
        )

    def _donor_for(self, words: list[str]) -> _Donor:
        """One whose rare words, which draw the errors, fall in about the same places."""

        def commonness(own_words: list[str]) -> np.ndarray:
            return english().log_counts[english().look_up(own_words)]

        wanted, tried = commonness(words), self._rng.choices(self._donors[len(words)], k=DONORS_TRIED)
        return min(tried, key=lambda donor: float(np.square(commonness(donor.truth) - wanted).sum()))

    def _transfer(self, old: str, new: str, row: list[str], alikes: dict[str, list[str]]) -> list[str]:
        slips = {
            typed: self._slip(old, typed, new, alikes) for typed in sorted(set(row)) if _is_slip(old, typed)
        }
        return [new if typed == old else slips.get(typed, typed) for typed in row]

    def _slip(self, old: str, typed: str, new: str, alikes: dict[str, list[str]]) -> str:
        rng, seen = self._rng, self._confusions[new]
        if rng.random() < len(seen) / (len(seen) + 2):
            return rng.choice(seen)
        stem = Prefix.similarity(old, typed)
        reinflected = new.removesuffix(old[stem:]) + typed[stem:]
        if stem > 2 and reinflected != new and reinflected in english().ids:
            return reinflected
        if alikes[new] and typed.split()[0] in english().ids:
            return rng.choice(alikes[new])
        at = rng.randrange(len(new))
        return new[:at] + rng.choice(["", 2 * new[at], rng.choice("aeiou")]) + new[at + 1 :]


def _is_slip(true_word: str, typed: str) -> bool:
    """A mishearing or a typo. Anything else, such as a gap or junk, would fit any true word."""
    return typed != true_word and bool(typed and true_word) and fuzz.ratio(typed, true_word) >= 25


def with_spam(answers: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """In a fifth of the tasks, a ring of new workers replaces some answers with one text from elsewhere."""
    task = pd.factorize(answers["task"])[0]
    tasks, place = task.max() + 1, answers.groupby("task").cumcount().to_numpy()
    ring_size = rng.choice([0, 1, 2, 3, 4], tasks, p=[0.8, 0.06, 0.05, 0.05, 0.04])
    junk = answers["text"].to_numpy()[rng.integers(len(answers), size=tasks)]
    spammers = (rng.integers(30, size=tasks)[task] + 7 * place) % 30
    is_spam = place < ring_size[task]
    return answers.assign(
        text=answers["text"].mask(is_spam, junk[task]),
        worker=answers["worker"].mask(is_spam, [f"spammer {number}" for number in spammers]),
    )


def with_misspellings(
    answers: pd.DataFrame, truths: "pd.Series[str]", rng: np.random.Generator
) -> pd.DataFrame:
    """In each task that has a true text, nobody can spell one of its longer words."""
    texts, known = answers["text"].tolist(), set(lexicon()[0])
    for task, rows in answers.groupby("task").indices.items():
        words = [word for word in normalise(truths.get(task, "")).split() if len(word) > 3 and word in known]
        if words:
            word = words[rng.integers(len(words))]
            typos = [_misspelt(word, rng) for _ in range(2 * len(rows))]
            for row in rows:
                texts[row] = re.sub(rf"(?i)\b{word}\b", typos[rng.integers(len(typos))], texts[row])
    return answers.assign(text=texts)


def _misspelt(word: str, rng: np.random.Generator) -> str:
    """A letter or two are dropped, doubled, swapped with the next, or turned into a vowel."""
    typo = word
    while typo == word or rng.random() < 0.25:
        at = rng.integers(len(typo) - 1) + 1
        pair = typo[at - 1 : at + 1]
        slips = [pair[0], pair + pair[1], pair[::-1], pair[0] + rng.choice(list("aeiou"))]
        typo = typo[: at - 1] + slips[rng.integers(len(typo) < 4, len(slips))] + typo[at + 1 :]
    return typo
