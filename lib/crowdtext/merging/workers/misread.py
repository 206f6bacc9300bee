"""Whether a file's workers err letter by letter, as OCR engines do, or take one word for another."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from crowdtext.merging.alignment.cuts import pieces_of
from crowdtext.runtime.arrays import Bools
from crowdtext.text.english import UNKNOWN, english
from crowdtext.text.tokens import UNREAD

SAMPLED_LETTERS, SAMPLED_WORDS, SHORTEST_WORD = 150_000, 300, 4
# With more answers each word has enough typists, and a vote on words does better.
USUAL_ANSWERS, MOST_ANSWERS = 4, 8
MOST_LETTERS, PAGE_WORDS = 10_000, 150
# How often a word that one worker has is known, against one that several have. On pages this is near 0.25,
# and where people write by ear 0.7 or more.
KNOWN_SHARE, LEAST_KNOWN, LEAST_LONE = 0.45, 10, 8
# Of two answers that differ, the right word is alone too: near 0.45 on pages, and again 0.7 or more by ear.
KNOWN_IN_PAIRS = 0.58
# Where too few words are known to tell, this share of the lone ones must be slips: alike to this percentage.
SLIPS, ALIKE = 0.9, 75


def are_misread(answers: pd.DataFrame) -> bool:
    """`answers` are keys, sorted by a `task` that counts from 0."""
    sizes = np.bincount(answers["task"])
    if not (sizes > 1).any() or np.median(sizes[sizes > 1]) > USUAL_ANSWERS:
        return False
    step = answers["text"].str.len().sum() // SAMPLED_LETTERS + 1
    rows = ((sizes > 1) & ((np.cumsum(sizes > 1) - 1) % step == 0))[answers["task"]]
    tasks: dict[int, list[list[str]]] = {}
    for task, text in zip(answers["task"][rows].tolist(), answers["text"][rows].tolist(), strict=True):
        tasks.setdefault(task, []).append(text[:MOST_LETTERS].split())
    lone, shared = [], []
    for own in chain.from_iterable(map(_parts, tasks.values())):
        counts = Counter(word for words in own for word in dict.fromkeys(words) if _is_telling(word))
        lone += [(word, own) for word, count in counts.items() if count == 1]
        shared += [word for word, count in counts.items() if count > 1]
    if len(lone) < LEAST_LONE:
        return False
    agreed = Counter(shared)
    expected = len(lone) * _known(shared, agreed, 1) / max(len(shared), 1)
    if expected >= LEAST_KNOWN:
        share = KNOWN_IN_PAIRS if np.median(sizes[sizes > 1]) == 2 else KNOWN_SHARE
        return _known([word for word, _ in lone], agreed, 0) < share * expected
    sample = lone[:: len(lone) // SAMPLED_WORDS + 1]
    return _known([word for word, _ in lone], agreed, 0) < KNOWN_SHARE * len(lone) and bool(
        np.mean([_is_slip(*each) for each in sample]) >= SLIPS
    )


def fit_for_letters(answers: pd.DataFrame, tasks: int) -> Bools:
    """By task. A gap mark abstains, which only the vote on words allows for."""
    task, lengths = answers["task"].to_numpy(), answers["typed"].str.len().to_numpy()
    is_marked = answers["text"].str.contains(UNREAD, regex=False).to_numpy()
    is_unfit = np.bincount(task, is_marked | (lengths > MOST_LETTERS), tasks) > 0
    return np.asarray(~is_unfit & (np.bincount(task, minlength=tasks) <= MOST_ANSWERS))


def are_pages(answers: pd.DataFrame, tasks: int) -> Bools:
    """By task: whether it is fit for letters, and has lines."""
    has_lines = answers["typed"].str.strip().str.contains("\n", regex=False)
    return np.asarray(fit_for_letters(answers, tasks) & (np.bincount(answers["task"], has_lines, tasks) > 0))


def _parts(answers: list[list[str]]) -> list[list[list[str]]]:
    """In a long text every common word is shared, wherever it stands."""
    if sorted(map(len, answers))[len(answers) // 2] < PAGE_WORDS:
        return [answers]
    return pieces_of(answers)


def _is_telling(word: str) -> bool:
    return len(word) >= SHORTEST_WORD and 2 * sum(map(str.isalpha, word)) > len(word)


def _known(words: list[str], agreed: Counter[str], own: int) -> int:
    """How many are English, or are agreed on in another task."""
    return int(
        ((english().look_up(words) != UNKNOWN) | np.array([agreed[each] > own for each in words], bool)).sum()
    )


def _is_slip(word: str, answers: list[list[str]]) -> bool:
    others = ("".join(words) for words in answers if word not in words)
    return any(fuzz.partial_ratio(word, text, score_cutoff=ALIKE) for text in others)
