"""Answers for true texts that have none, made of the errors of real workers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Prefix

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.sound_alikes import sound_alikes
from crowdtext.merging.scoring.language_models.uncertain_spans import joined
from crowdtext.merging.training.corruptions import misspelt
from crowdtext.text.english import UNKNOWN, english

# A word that was heard less often borrows the fate of others, so that no real task's answers come back.
LEAST_HEARD = 8
SOUND_ALIKES, LONGEST_ENDING = 12, 3


class _Fate(NamedTuple):
    """What each worker, from the most reliable, typed for a true word."""

    word: str
    typed: list[str]


def _fates(net: ConfusionNetwork) -> Iterable[_Fate]:
    typed, truth = net.words[net.grid], net.words[net.truth]
    for slots in net.task_slots:
        starts = np.flatnonzero(truth[slots] != "")
        # Added words go with the true word before them.
        for word, rows in zip(truth[slots][starts], np.split(typed[slots], starts[1:]), strict=False):
            yield _Fate(word, list(map(joined, rows.T)))


def _band(word: str) -> int:
    """Words of one band are about as common."""
    rank = int(english().look_up([word])[0])
    return UNKNOWN if rank == UNKNOWN else (rank // 1000).bit_length()


def _in_place_of(word: str, real: str, typed: str, alikes: list[str], rng: np.random.Generator) -> str:
    """An error on `word` of the kind that `typed` is on the `real` word."""
    parts = typed.split()
    if not parts or real in parts:
        return " ".join(word if each == real else each for each in parts)
    at = max(range(len(parts)), key=lambda at: len(parts[at]))
    stem = int(Prefix.similarity(real, parts[at]))
    lost, added = real[stem:], parts[at][stem:]
    alike = alikes[min(rng.geometric(0.3), len(alikes)) - 1] if alikes else word
    if stem > 2 and len(lost + added) <= LONGEST_ENDING and word.endswith(lost):
        parts[at] = word.removesuffix(lost) + added
    elif _band(parts[at]) == UNKNOWN and len(word) > 3:
        parts[at] = misspelt(word if rng.random() < 0.7 or len(alike) < 4 else alike, rng)
    else:
        parts[at] = alike
    return " ".join(parts)


def simulated_answers(real: Sequence[ConfusionNetwork], texts: list[str], seed: int) -> pd.DataFrame:
    """`task` is a place in `texts`. Each gets the `worker` and `weight` of every answer to some real task.

    Each word fares as it once did in the `real` networks, or as a word of like rarity did.
    """
    rng, voters = np.random.default_rng(seed), max(real, key=lambda net: len(net.tasks)).voters
    real = [net for net in real if net.voters == voters]
    by_word: dict[str, list[_Fate]] = defaultdict(list)
    for fate in (each for net in real for each in _fates(net)):
        by_word[fate.word].append(fate)
    by_band: dict[int, list[_Fate]] = defaultdict(list)
    for word, fates in by_word.items():
        if len(fates) < LEAST_HEARD and " " not in word:
            by_band[_band(word)] += fates
    common = {word: fates for word, fates in by_word.items() if len(fates) >= LEAST_HEARD}
    alikes = sound_alikes({word for text in texts for word in text.split()} - common.keys(), SOUND_ALIKES)

    def typed_for(word: str) -> list[str]:
        fates = common.get(word) or by_band[_band(word)] or max(by_band.values(), key=len)
        fate = fates[rng.integers(len(fates))]
        if word in common:
            return fate.typed
        made = {each: _in_place_of(word, fate.word, each, alikes[word], rng) for each in fate.typed}
        return [made[each] for each in fate.typed]

    answers = [joined(own) for text in texts for own in zip(*map(typed_for, text.split()), strict=True)]
    weights = np.concatenate([net.weights for net in real])
    workers = np.concatenate([net.crowd.answers["worker"].to_numpy().reshape(-1, voters) for net in real])
    like = rng.integers(len(weights), size=len(texts))
    columns = {"worker": workers[like].ravel(), "weight": weights[like].ravel(), "text": answers}
    return pd.DataFrame({"task": np.arange(len(texts)).repeat(voters)} | columns)
