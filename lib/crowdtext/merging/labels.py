"""One label a task, by the vote that decides stock answers among texts. Labels are compared exactly."""

import numpy as np
import pandas as pd

from crowdtext.merging.scoring.mace import FOR_LABELS, Ballots, vote
from crowdtext.merging.workers.labels import label_leaning
from crowdtext.runtime.arrays import spread, starts_of


def chosen_labels(answers: pd.DataFrame, *, by_heads: bool = False) -> pd.DataFrame:
    """By `task`: the winning `label`, its `confidence`, the number of `answers`, and how many are `agreeing`.

    `answers` has one vote a row, as `task`, `worker` and `label`. With `by_heads` a strict majority stands.
    """
    answers = answers.iloc[
        np.lexsort([answers[name].astype(str).rank() for name in ("worker", "label", "task")])
    ]
    (task, tasks), (label, labels) = pd.factorize(answers["task"]), pd.factorize(answers["label"])
    candidate, pairs = pd.factorize(task * len(labels) + label)
    slot, own = np.divmod(pairs, len(labels))
    votes, worker = np.bincount(candidate), pd.factorize(answers["worker"])[0]
    ballots = Ballots(slot, own + 1, candidate, np.arange(len(task)), worker)
    right = vote(ballots, label_leaning(slot, own, votes), FOR_LABELS)
    voters = spread(slot, votes).astype(np.int64)
    stands = votes * 2 > voters if by_heads else votes == voters
    winners = np.lexsort((-right, ~stands, slot))[starts_of(np.bincount(slot))]
    columns = {"confidence": right, "answers": voters, "agreeing": votes}
    table = pd.DataFrame(
        {"label": labels[own[winners]]} | {name: each[winners] for name, each in columns.items()}
    )
    return table.set_axis(pd.Index(tasks, name="task"))
