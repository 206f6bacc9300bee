"""Who said each word. Systems' labels are matched by the words that they share, and then vote."""

from collections import Counter
from itertools import count

import numpy as np
import pandas as pd

from crowdtext.formats.transcripts.labels import is_anonymous
from crowdtext.formats.transcripts.timeline.systems import System
from crowdtext.runtime.arrays import Ints, Strings

LEAST_OVERLAP = 0.2  # Of the smaller one's words. With fewer in common, two labels are two people.
MOST_LABELS = 1000  # Any beyond a system's most frequent have no vote.


def speakers_of(systems: list[System], sentences: Ints) -> Strings:
    """Each word's speaker, or "". A tie goes to a system that has real names, and then to the first."""
    voters = [each for each in systems if any(each.speakers)]
    # A system that heard one nameless speaker where others heard several did not try to tell them apart.
    if any(map(_has_several, voters)):
        voters = [each for each in voters if _has_several(each) or _has_names(each)]
    if not voters:
        return np.full(len(sentences), "", dtype=object)
    people: list[list[str]] = []
    votes = np.zeros((0, len(sentences)), dtype=int)
    for system in sorted(voters, key=_has_names, reverse=True):
        votes = np.vstack([votes, _matched(_bridged(system), votes, people)])
    support = (votes[:, None] == votes).sum(axis=1) * (votes >= 0)
    chosen = votes[support.argmax(axis=0), np.arange(len(sentences))]
    names = _names(people, set(chosen.tolist()))
    return _filled(np.array([*names, ""], dtype=object)[chosen], voters, sentences)


def _has_several(system: System) -> bool:
    return len(set(system.speakers) - {""}) > 1


def _has_names(system: System) -> bool:
    return not all(map(is_anonymous, set(system.speakers) - {""}))


def _bridged(system: System) -> Strings:
    """A system keeps its vote on a word that it missed within a turn, or the speaker would flicker there."""
    own = pd.Series(system.speakers, dtype=object).mask(np.isnan(system.doubt) & (system.speakers == ""))
    return np.asarray(own.ffill().where(own.ffill() == own.bfill(), "").to_numpy(dtype=object))


def _matched(labels: Strings, votes: Ints, people: list[list[str]]) -> Ints:
    """For each word, the number of its label's person, or -1. `people` gain this system's labels."""
    from scipy.optimize import linear_sum_assignment

    own = [label for label, _ in Counter(filter(None, labels)).most_common(MOST_LABELS)]
    numbers = pd.Index(own).get_indexer(pd.Index(labels))
    shared = np.zeros((len(own) + 1, len(people) + 1))  # The last are for words with no label.
    for earlier in votes:
        np.add.at(shared, (numbers, earlier), 1)
    shared = shared[:-1, :-1]
    shared *= shared >= LEAST_OVERLAP * np.minimum(shared.sum(axis=1)[:, None], shared.sum(axis=0))
    named = {
        name.casefold(): at for at, names in enumerate(people) for name in names if not is_anonymous(name)
    }
    for row, label in enumerate(own):
        if label.casefold() in named:
            shared[row, named[label.casefold()]] = votes.size
    found = {row: at for row, at in zip(*linear_sum_assignment(-shared), strict=True) if shared[row, at]}
    for row, label in enumerate(own):
        if found.setdefault(row, len(people)) == len(people):
            people.append([])
        people[found[row]].append(label)
    return np.asarray(np.take([*(found[row] for row in range(len(own))), -1], numbers))


def _names(people: list[list[str]], chosen: set[int]) -> list[str]:
    """Two systems may give one label to two people, and the second then needs another."""
    names: list[str] = []
    taken = {labels[0] for labels in people}
    for at, labels in enumerate(people):
        real = [label for label in labels if not is_anonymous(label)]
        name = Counter(real).most_common(1)[0][0] if real else labels[0]
        if name in names:
            name = next(each for number in count(1) if (each := f"Speaker {number}") not in taken)
        names.append(name if at in chosen else "")
        taken.add(name)
    return names


def _filled(speakers: Strings, voters: list[System], sentences: Ints) -> Strings:
    """A word with no speaker has its sentence's. A sentence that no system has goes with the one before."""
    own = pd.Series(speakers, dtype=object).mask(speakers == "")
    own = own.groupby(sentences).ffill().groupby(sentences).bfill()
    is_nobodys = own.isna() & np.any([~np.isnan(each.doubt) for each in voters], axis=0)
    return np.asarray(own.mask(is_nobodys, "").ffill().bfill().to_numpy(dtype=object))
