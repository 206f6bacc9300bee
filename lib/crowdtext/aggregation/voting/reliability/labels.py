"""Tasks whose answers come from a closed set, such as yes and no or stock replies, are voted on whole."""

import numpy as np
import pandas as pd

from crowdtext.aggregation.text.tokens import UNREAD
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, spread, starts_of
from crowdtext.aggregation.voting.reliability.mace import FOR_LABELS, Ballots, vote
from crowdtext.runtime.chunks import map_chunked

LEAST_STOCK_SHARE = 0.6
LEANING = 1.0  # In log odds for each answer, so that only clear evidence overrules a head count.
# Tasks with no stock answer only show how often workers are right, so this many of them are enough.
MOST_OTHER_TASKS = 20_000


def vote_on_labels(
    task: Ints, worker: Ints, text: Ints, may_vote: Bools, texts: "pd.Series[str]"
) -> tuple[Bools, Floats]:
    """By answer: whether its task is a label, and its probability if it is the label that won, or else 0.

    A task is a label if most of its answers are stock ones: texts that lead in some other task.
    """
    is_first = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    group, own_task, own_text = np.cumsum(is_first) - 1, task[is_first], text[is_first]
    copies = np.bincount(group, may_vote)
    leads = (copies == np.maximum.reduceat(copies, starts_of(np.bincount(own_task)))[own_task]) & (copies > 1)
    stock = np.bincount(own_task, (spread(own_text, leads) - leads > 0) * copies)
    is_label = stock > LEAST_STOCK_SHARE * np.bincount(task, may_vote)
    # A gap mark abstains, which takes an alignment.
    rows = np.flatnonzero(is_label[task] & is_first)
    has_mark = map_chunked(texts.iloc[rows], lambda keys: UNREAD in keys, "Finding labels").to_numpy(
        dtype=bool
    )
    is_label[task[rows[has_mark]]] = False

    probability = np.zeros(len(copies), dtype=np.float32)
    if is_label.any():
        is_heard = (stock > 0) | (np.arange(len(stock)) % (len(stock) // MOST_OTHER_TASKS + 1) == 0)
        rows = np.flatnonzero(is_heard[task] & may_vote)
        candidate, groups = pd.factorize(group[rows])
        slot = pd.factorize(own_task[groups])[0]
        right = vote(
            Ballots(slot, own_text[groups] + 1, candidate, rows, worker), LEANING * copies[groups], FOR_LABELS
        )
        winners = np.lexsort((-right, slot))[starts_of(np.bincount(slot))]
        probability[groups[winners]] = right[winners].clip(min=1e-6)
    return is_label[task], probability[group] * is_label[task]
