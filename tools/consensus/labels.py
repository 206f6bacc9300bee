"""Crowds that chose labels, as crowd-kit's tables, each with its true labels by task."""

import numpy as np
import pandas as pd

from tools.consensus.crowds import Crowd

Labelled = tuple[pd.DataFrame, "pd.Series[str]"]


def types_of_names(crowd: Crowd) -> Labelled:
    """A task is a true span, and its answers are the labels of those who marked just that span."""
    true = {(text, start, end): label for text, start, end, label in crowd.truths[0]}
    rows = [
        (f"{text}:{start}", name, label, true[text, start, end])
        for text, answers in enumerate(crowd.answers)
        for name, spans in answers.items()
        for start, end, label in spans
        if (text, start, end) in true
    ]
    table = pd.DataFrame(rows, columns=["task", "worker", "label", "true"])
    return table.drop(columns="true"), table.groupby("task")["true"].first()


def simulated(
    shares: list[float], *, workers: int, voters: int, guessers: float, confused: float = 0
) -> Labelled:
    """3,000 tasks. A worker knows the label or guesses, and the `confused` take the second for the first."""
    rng, tasks = np.random.default_rng(0), 3000
    true, knowing = rng.choice(len(shares), tasks, p=shares), rng.beta(5, 2, workers)
    knowing[rng.random(workers) < guessers] = 0
    habits, confuses = rng.dirichlet(np.full(len(shares), 2), workers), rng.random(workers) < confused
    rows = []
    for task in range(tasks):
        for worker in rng.choice(workers, voters, replace=False):
            seen = 0 if confuses[worker] and true[task] == 1 else true[task]
            knows = rng.random() < knowing[worker]
            rows.append((task, worker, str(seen if knows else rng.choice(len(shares), p=habits[worker]))))
    return pd.DataFrame(rows, columns=["task", "worker", "label"]), pd.Series(true).astype(str)
