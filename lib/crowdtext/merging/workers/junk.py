"""Answers that get no vote. A majority loses its vote only where many tasks show it to be a ring of spam."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.merging.workers.bags import Bags
from crowdtext.merging.workers.domain import SENTENCE_WORDS
from crowdtext.merging.workers.peers import Peers
from crowdtext.runtime.arrays import Bools, Ints, spread
from crowdtext.text.english import ENGLISH_SHARE

ALIKE = 0.65
PASTED_TASKS = 3
RING_TASKS = 8
PROVEN_ANSWERS = 3


class Junk(NamedTuple):
    """`is_likely` serves in English sentences, and includes `is_proven`, which serves in any task."""

    is_likely: Bools
    is_proven: Bools


def find_junk(task: Ints, worker: Ints, text: Ints, peers: Peers, bags: Bags, is_ascii: Bools) -> Junk:
    """Which answers are pasted across tasks, are gibberish in an English file, or are far too long.

    The first two need rivals: answers that are unlike it, like each other, and over half as many as its
    copies. So a text that is truly the answer to many tasks, such as "yes", isn't junk.
    """
    lengths, known, alike = bags.lengths, bags.known, peers.similarity > ALIKE
    unlike, supported = peers.exists & ~alike, np.asarray(alike.any(1))

    def is_rivalled(by: Bools) -> Bools:
        return np.asarray(2 * (unlike & by).sum(1) > 1 + alike.sum(1))

    is_first_copy = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    task_count = spread(text, is_first_copy).astype(np.int32)
    beaten = is_rivalled(supported[peers.index] & (task_count[peers.index] * 2 < task_count[:, None]))
    # In a task of two or three, one rival is all there can be, so it must be a sentence of its own.
    is_own = (task_count == 1) & (lengths >= SENTENCE_WORDS)
    is_sentence = is_own & (known >= ENGLISH_SHARE)
    beaten |= (peers.exists.sum(1) < 3) & (unlike & is_sentence[peers.index]).any(1)
    pasted = (task_count >= PASTED_TASKS) & (spread(text, is_first_copy & beaten) > task_count / 2)
    is_stray = is_first_copy & ~supported & unlike.any(1)
    pasted |= (task_count >= RING_TASKS) & (spread(text, is_stray) > 0.6 * task_count)

    is_sound = supported & ~pasted & (known >= ENGLISH_SHARE)
    is_english_file = np.mean(np.bincount(task, is_sound) > 0) > 0.5
    gibberish = is_english_file & is_ascii & (known < 1 / 3) & is_rivalled(is_sound[peers.index])
    # Unknown words on which proven workers agree are names, jargon or another language.
    sound_answers = spread(worker, is_sound)
    is_proven = (sound_answers >= PROVEN_ANSWERS) & (2 * sound_answers > np.bincount(worker)[worker])
    gibberish &= ~(supported & is_proven)

    # Workers who agree on a sentence that no other task has must have heard it.
    is_refuted = (unlike & (is_own & supported)[peers.index]).any(1)
    refutations = spread(text, is_first_copy & is_refuted)
    is_ring = (refutations >= RING_TASKS) & (refutations > 0.75 * task_count)
    if len(np.unique(task[gibberish & is_refuted])) >= RING_TASKS:
        is_ring |= gibberish & is_refuted
    usual_length = pd.Series(lengths).mask(bags.is_marked).groupby(task).transform("median").to_numpy()
    is_certain = (is_ring & is_refuted) | (~supported & (lengths > 4 * usual_length + 50))

    is_outnumbered = ~supported | (
        (unlike & (supported & ~pasted & ~gibberish)[peers.index]).sum(1) > alike.sum(1)
    )
    return Junk(is_certain | ((pasted | gibberish | is_ring) & is_outnumbered), is_certain)
