"""How each worker misreads, learnt from the file: the chance of an answer if a hypothesis is true.

In a span a worker leaves the word out, writes something unrelated, or reads it letter by letter. The first
two come in runs, as an engine fails on whole lines. Each rate leaves out the place that it judges, and
leans on that of a wider group until it has enough errors of its own.
"""

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.scoring.letters.columns import END, Columns
from crowdtext.merging.scoring.letters.spans import Candidates, Hypotheses, Spans
from crowdtext.runtime.arrays import Bools, Floats, Ints, spread

# How many errors the wider group's rate is worth.
FOR_A_WORKER, FOR_A_LETTER, FOR_AN_ANSWER = 10, 5, 3
# How many spans, for the failures that come in runs.
WORKER_SPANS, ANSWER_SPANS, NEIGHBOUR_SPANS = 50, 4, 1
UNRELATED = 0.7  # The share of a word's letters that differ.
FLUENT = 0.2  # The share of unrelated words that read like the file. The rest are jumbles.


class Misreading:
    """`worker` is (tasks, answers)."""

    def __init__(self, columns: Columns, candidates: Candidates, worker: Ints) -> None:
        self._columns, self._candidates, self._worker = columns, candidates, worker
        grid, letters = columns.grid, len(columns.alphabet)
        counts = np.bincount(grid[columns.has[columns.task]], minlength=letters) + 0.5
        self.alone: Floats = np.log(counts / counts[END:].sum(), dtype=np.float32)
        self.alone[: END + 1] = 0
        self._is_ink, self._jumble = columns.is_ink[grid], self.alone[grid]

        task = columns.task[candidates.column]
        self._has, self._own = columns.has[task], worker[task]
        habit, habits = pd.factorize((self._own * letters + candidates.letter[:, None]).ravel())
        self._habit = habit.reshape(self._own.shape)
        self._habit_worker, self._habit_letter = np.divmod(habits, letters)
        typed = grid[candidates.column]
        self._wrong = np.nonzero((typed != candidates.letter[:, None]) & self._has)
        self._typed, self._true = typed[self._wrong], candidates.letter[self._wrong[0]]
        self._pair = pd.factorize(self._true * letters + self._typed)[0]
        # Workers who agree in one place must not vouch for one another's confusion.
        self._place = pd.factorize(self._wrong[0] * letters + self._typed)[0]
        self._own_pair = pd.factorize(self._habit[self._wrong] * letters + self._typed)[0]

    def fit(self, spans: Spans, right: Floats) -> Floats:
        """`right` is the probability of each candidate. Returns each one's score from its column alone."""
        self._spans = spans
        is_read = self._fit_failures(spans)
        span, (at, voter) = spans.of[self._candidates.column], self._wrong
        is_letter = self._candidates.letter != GAP
        chances = (right * is_letter)[:, None] * is_read[span]
        errors = right[at] * is_read[span[at], voter]
        habit, is_added = self._habit[self._wrong], self._true == GAP
        of_habit, added = self._rates(
            np.bincount(self._habit.ravel(), chances.ravel()).astype(float), habit, errors, is_added
        )

        expected = (of_habit + added[self._habit_worker]).astype(np.float32) * (self._habit_letter != GAP)
        self._expected = expected[self._habit] * self._has
        by_span = spans.total(self._expected[spans.chosen]) * is_read
        made = (
            np.bincount(span[at] * by_span.shape[1] + voter, errors, by_span.size)
            .astype(float)
            .reshape(by_span.shape)
        )
        self._care = (self._in_answer(made) + FOR_AN_ANSWER) / (self._in_answer(by_span) + FOR_AN_ANSWER)

        rate = np.where(is_added, added[self._habit_worker[habit]], of_habit[habit])
        rate = rate * self._care[span[at], voter] * self._confusions(habit, errors)
        self._costs = -self._expected * self._care[span].astype(np.float32)
        self._costs[self._wrong] += np.log(rate)
        return np.asarray(self._costs.sum(1))

    def likelihoods(self, hypotheses: Hypotheses, fluency: Floats) -> Floats:
        """In logs. `fluency` is that of each hypothesis in the file's language."""
        spans, span = self._spans, hypotheses.span
        read = hypotheses.total(self._costs[hypotheses.cells])
        omits = self._omits[span] * (hypotheses.total(self._columns.is_ink[hypotheses.letters]) > 0)[:, None]
        jumble = spans.total(self._jumble)[spans.disputed]
        unrelated = np.logaddexp(np.log(1 - FLUENT) + jumble, np.log(FLUENT) + fluency[hypotheses.of]) - 1
        strays, tries = self._strays[span], np.log1p(-omits)
        failed = np.where(
            self._ink[span] == 0, np.log(omits + 1e-30), tries + np.log(strays) + unrelated[hypotheses.rank]
        )
        each = np.logaddexp(read + tries + np.log1p(-strays), failed)
        return np.asarray((each * self._columns.has[spans.task[span]]).sum(1))

    def _rates(self, chances: Floats, habit: Ints, errors: Floats, is_added: Bools) -> tuple[Floats, Floats]:
        """For each letter read: how often each habit misreads it, and how often each worker adds one."""
        worker, letter = self._habit_worker, self._habit_letter
        made = np.bincount(habit, errors * ~is_added, len(chances))
        rate = np.full(len(chances), (made.sum() + 1) / (chances.sum() + 20))
        for group, prior in (
            (letter, FOR_A_LETTER),
            (worker, FOR_A_WORKER),
            (np.arange(len(rate)), FOR_A_LETTER),
        ):
            rate *= (spread(group, made) + prior) / (spread(group, chances * rate) + prior)
        read = np.bincount(worker, chances)
        added = np.bincount(worker[habit], errors * is_added, len(read))
        usual = (added.sum() + 0.3) / (read.sum() + 20)
        return rate.clip(max=0.97), usual * (added + FOR_A_WORKER) / (read * usual + FOR_A_WORKER)

    def _confusions(self, habit: Ints, errors: Floats) -> Floats:
        """For each error, the chance of just that letter: in any error, for that truth, by that worker."""
        here = spread(self._place, errors)
        share = (spread(self._typed, errors) - here + 0.5) / (errors.sum() + 0.5 * len(self.alone))
        for pair, whole, own, prior in (
            (self._pair, self._true, here, FOR_A_LETTER),
            (self._own_pair, habit, errors, FOR_A_WORKER),
        ):
            share = (spread(pair, errors) - own + prior * share) / (spread(whole, errors) - own + prior)
        return np.asarray(share)

    def _fit_failures(self, spans: Spans) -> Bools:
        """(spans, answers): whether the answer read the span letter by letter."""
        is_ink, has = self._columns.is_ink[spans.text][:, None], self._columns.has[spans.task]
        self._ink, ink = spans.total(self._is_ink), spans.total(is_ink)
        differs = spans.total((self._columns.grid != spans.text[:, None]) & (self._is_ink | is_ink))
        omits = has & (self._ink == 0) & (ink > 0)
        strays = has & (self._ink > 0) & (differs >= UNRELATED * np.maximum(self._ink, ink))
        strays &= (differs > 1) | (ink == 0)
        self._omits, self._strays = self._in_runs(omits, has & (ink > 0)), self._in_runs(strays, has & ~omits)
        return np.asarray(has & ~omits & ~strays)

    def _in_runs(self, failed: Bools, tried: Bools) -> Floats:
        task = self._spans.task
        worker, failures, tries = self._worker[task], failed.astype(np.float32), tried.astype(np.float32)
        usual = (failed.sum() + 0.2) / (tried.sum() + 10)
        counts = [np.bincount(worker.ravel(), each.ravel()) for each in (failures, tries)]
        rate = ((counts[0] + WORKER_SPANS * usual) / (counts[1] + WORKER_SPANS))[worker]
        rate = (self._in_answer(failures) + ANSWER_SPANS * rate) / (self._in_answer(tries) + ANSWER_SPANS)
        rate = (_beside(failures, task) + NEIGHBOUR_SPANS * rate) / (_beside(tries, task) + NEIGHBOUR_SPANS)
        return np.asarray(rate.clip(1e-4, 0.9))

    def _in_answer(self, by_span: Floats) -> Floats:
        """The sum over the answer's other spans."""
        task = self._spans.task
        return np.asarray(np.add.reduceat(by_span, np.flatnonzero(np.diff(task, prepend=-1)))[task] - by_span)


def _beside(by_span: Floats, task: Ints) -> Floats:
    total, follows = np.zeros_like(by_span), (np.diff(task) == 0)[:, None]
    total[1:] += by_span[:-1] * follows
    total[:-1] += by_span[1:] * follows
    return total
