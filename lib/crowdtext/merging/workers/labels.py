"""Tasks whose answers come from a closed set, such as yes and no or stock replies, are voted on whole."""

import numpy as np
import pandas as pd

from crowdtext.merging.scoring.mace import FOR_LABELS, Ballots, vote
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread, starts_of
from crowdtext.text.tokens import UNREAD

LEAST_STOCK_SHARE = 0.6
BEYOND_CHANCE, LEAST_RIVALS = 0.25, 10
CENTRALITY, MOST_COMPARED = 0.5, 5
LEANING = 1.0  # In log odds for each answer, so that only clear evidence overrules a head count.
# Tasks with no stock answer only show how often workers are right, so this many of them are enough.
MOST_OTHER_TASKS = 20_000


def _are_composed(task: Ints, texts: list[str]) -> bool:
    """Whether rival answers share words more than any two do, as names do in which one part is wrong."""
    words = [set(text.split()) for text in texts]
    first = np.flatnonzero(np.diff(task) == 0)

    def sharing(others: Ints) -> float:
        pairs = [(words[a], words[b]) for a, b in zip(first, others, strict=True) if texts[a] != texts[b]]
        return sum(2 * len(one & two) >= max(len(one), len(two)) for one, two in pairs) / max(len(pairs), 1)

    by_chance = sharing(np.random.default_rng(0).permutation(first + 1)) if len(first) >= LEAST_RIVALS else 0
    return sharing(first + 1) > by_chance + BEYOND_CHANCE


def _centrality(slot: Ints, text: Ints) -> Floats:
    """How far beyond chance each candidate meets its rivals in other tasks. A count of 4 meets 3 and 5."""
    sizes = np.bincount(slot)[slot]
    rows = pd.DataFrame({"slot": slot, "text": text, "row": np.arange(len(slot))})[sizes <= MOST_COMPARED]
    pairs = rows.merge(rows, on="slot").query("text_x != text_y")
    met = pairs.groupby(["text_x", "text_y"])["row_x"].transform("size") - 1
    counts = np.bincount(pairs["text_x"])
    expected = (counts[pairs["text_x"]] - 1) * (counts[pairs["text_y"]] - 1) / max(len(pairs), 1)
    return np.asarray(np.bincount(pairs["row_x"], np.log((met + 5) / (expected + 5)), len(slot)), dtype=float)


def label_leaning(slot: Ints, text: Ints, votes: Floats | Ints) -> Floats:
    """By candidate, in log odds against its rivals."""
    return np.asarray(LEANING * votes + CENTRALITY * _centrality(slot, text))


def vote_on_labels(
    task: Ints, worker: Ints, text: Ints, may_vote: Bools, texts: "pd.Series[str]", subject: Ints
) -> tuple[Bools, Bools, Floats]:
    """By answer: whether its task is stock, whether that is a label, and its probability if it won, or 0.

    A task is stock if most of its answers lead in some other task.
    """
    is_first = np.append(True, (np.diff(task) != 0) | (np.diff(text) != 0))
    group, own_task, own_text = np.cumsum(is_first) - 1, task[is_first], text[is_first].astype(np.int64)
    copies = np.bincount(group, may_vote)
    leads = (copies == np.maximum.reduceat(copies, starts_of(np.bincount(own_task)))[own_task]) & (copies > 1)
    stock = np.bincount(own_task, (spread(own_text, leads) - leads > 0) * copies)
    is_label = stock > LEAST_STOCK_SHARE * np.bincount(task, may_vote)
    is_stock = is_label.copy()
    rows = np.flatnonzero(is_label[task] & is_first)
    stock_texts = texts.iloc[rows].tolist()
    # A gap mark abstains on some words, which takes an alignment.
    is_label[task[rows[[UNREAD in keys for keys in stock_texts]]]] = False
    if _are_composed(task[rows[:MOST_OTHER_TASKS]], stock_texts[:MOST_OTHER_TASKS]):
        is_label[:] = False

    probability = np.zeros(len(copies), dtype=np.float32)
    if is_label.any():
        is_heard = (stock > 0) | (np.arange(len(stock)) % (len(stock) // MOST_OTHER_TASKS + 1) == 0)
        rows = np.flatnonzero(is_heard[task] & may_vote)
        candidate, groups = pd.factorize(group[rows])
        slot = pd.factorize(own_task[groups])[0]
        leaning = label_leaning(slot, own_text[groups], copies[groups])
        right = vote(
            Ballots(slot, own_text[groups] + 1, candidate, rows, worker, subject=subject), leaning, FOR_LABELS
        )
        winners = np.lexsort((-right, slot))[starts_of(np.bincount(slot))]
        probability[groups[winners]] = right[winners].clip(min=1e-6)
    return is_stock[task], is_label[task], probability[group] * is_label[task]
