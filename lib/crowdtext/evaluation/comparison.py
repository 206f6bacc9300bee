"""Several systems' scores on the same texts, and paired intervals for their differences."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.evaluation.word_errors import ErrorCounts, Errors
from crowdtext.runtime.arrays import Floats, Ints

METRICS = {"awacc": "AWAcc", "wer": "WER", "pooled-wer": "Pooled WER", "cer": "CER", "accuracy": "Accuracy"}
_ACCURACIES = ("awacc", "accuracy")  # That of a label is its word accuracy, as one word.
FEWEST_UNITS = 5
# Errors come in bursts, so only long passages are nearly independent of each other.
PASSAGES, SHORTEST_PASSAGE, CHARACTERS_A_WORD = 20, 50, 6


class Task(NamedTuple):
    """The errors of each answer to a task. One that has none is scored as an empty text."""

    answers: list[Errors]
    is_missing: bool = False


class System:
    """Every metric is a ratio: the sum of each answer's loss over the sum of its weight.

    Several answers to one task share its weight, which gives the score of an average answer.
    """

    def __init__(self, metric: str, tasks: Sequence[Task]) -> None:
        self.metric, self.errors = metric, [each for task in tasks for each in task.answers]
        answers = np.array([len(task.answers) for task in tasks])
        self.has_one_answer_a_task = len(self.errors) == len(tasks)
        self.tasks = np.repeat(np.arange(len(tasks)), answers)
        share, counts = 1 / answers[self.tasks], np.array([each.counts for each in self.errors])
        self.counts = ErrorCounts(*np.rint(share @ counts).astype(int).tolist())
        errors, self.lengths = counts[:, :3].sum(axis=1), share * counts[:, 3]
        if metric in ("pooled-wer", "cer"):
            self.losses, self.weights = share * errors, self.lengths
            self.score = 100 * self.losses.sum() / max(self.weights.sum(), 1)
            return
        rates = errors / counts[:, 3].clip(min=1)
        if metric in _ACCURACIES:
            rates = np.where(np.array([task.is_missing for task in tasks])[self.tasks], 1, rates.clip(max=1))
        self.losses, self.weights = share * rates, share
        total = (
            (share * 100 * (1 - rates)).sum() if metric in _ACCURACIES else 100 * sum(self.losses.tolist())
        )
        self.score = total / len(tasks)

    def without_each(self, parts: Ints) -> Floats:
        """The loss, in percent, with each unit left out in turn. Task t is cut into `parts[t]` units."""
        losses, weights, starts = np.zeros(parts.sum()), np.zeros(parts.sum()), np.cumsum(parts) - parts
        for task, errors, loss, weight in zip(
            self.tasks, self.errors, self.losses, self.weights, strict=True
        ):
            count, own = parts[task], slice(starts[task], starts[task] + parts[task])
            if count > 1 and errors.places:
                units = np.array(errors.places) * count // (len(errors.truth) + 1)
                losses[own] += loss * np.bincount(units, minlength=count) / len(units)
            else:
                losses[own] += loss / count
            weights[own] += weight / count
        return np.asarray(100 * (losses.sum() - losses) / np.maximum(weights.sum() - weights, 1e-9))


class Compared(NamedTuple):
    """`table` has a row a system, the best first. `units` says what the intervals resample, if anything."""

    table: pd.DataFrame
    units: str


def compare(systems: Mapping[str, System]) -> Compared:
    """Each system's counts and score, and its difference from the best with a 95% jackknife interval."""
    sign = -1 if next(iter(systems.values())).metric in _ACCURACIES else 1
    names = sorted(systems, key=lambda name: sign * systems[name].score)
    best = systems[names[0]]
    rows = [(name, *systems[name].counts, systems[name].score) for name in names]
    table = pd.DataFrame(rows, columns=["system", *ErrorCounts._fields, "score"])
    if len(systems) == 1:
        return Compared(table, "")
    parts, margins = _parts(best), np.full(len(names), np.nan)
    if parts is not None:
        from crowdtext.evaluation.intervals import mean_interval  # scipy is slow to import.

        losses = np.array([systems[name].without_each(parts) for name in names])
        intervals = map(mean_interval, (parts.sum() - 1) * (losses[1:] - losses[0]))
        margins[1:] = [each.high - each.mean for each in intervals]
    differences = table["score"] - best.score
    table = table.assign(difference=differences, low=differences - margins, high=differences + margins)
    if parts is None:
        return Compared(table, "")
    units = f"{parts.sum()} passages of {len(parts)} text(s)" if parts.max() > 1 else f"{len(parts)} tasks"
    return Compared(table, units)


def _parts(system: System) -> Ints | None:
    """Into how many units to cut each task: one, unless a few tasks make up the score. None if too short."""
    weights, lengths = (np.bincount(system.tasks, each) for each in (system.weights, system.lengths))
    shortest = SHORTEST_PASSAGE * (CHARACTERS_A_WORD if system.metric == "cer" else 1)
    whole = np.ones(len(weights), dtype=int)
    cut = (lengths / max(lengths.sum() / PASSAGES, shortest)).round().astype(int).clip(min=1)
    for parts in (whole, cut):
        # Kish's effective number, in which a short unit beside long ones counts for little.
        if weights.sum() ** 2 > (FEWEST_UNITS - 1) * (weights**2 / parts).sum():
            return parts
    return None
