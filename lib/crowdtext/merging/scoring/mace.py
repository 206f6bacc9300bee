"""A vote weighted by worker reliability. It learns all that it knows from the answers before it.

The model is MACE's, for each slot: a worker either knows the word or guesses, and guesses follow the worker's
habits. Guesses may also coincide more often than chance, as mishearings do. It is fitted by EM, in which a
slot is judged by the counts of the other slots alone, so that a small file can't confirm its own mistakes.

Hovy, Berg-Kirkpatrick, Vaswani and Hovy (2013), Learning Whom to Trust with MACE.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.runtime.arrays import Floats, Ints, spread, starts_of

# Each prior is a value, and the number of observations that it is worth.
KNOWING, KNOWING_SLOTS = 0.7, 6
COINCIDING, COINCIDING_PAIRS = 0.5, 4
HABIT_GUESSES = 20
UNSEEN_WORDS = 2
MOST_STRENGTH = 60.0
# In log odds, for a word that is usually right elsewhere. One voter counts for more.
MOST_RECORD = 0.5
# Errors that most of a slot's workers share can't be seen. These allow for them as on real crowds.
LEAST_CORRELATION, CORRELATION_SCALE, UNANIMOUS_ERRORS = 0.1, 2.0, 0.15


class Fitting(NamedTuple):
    """More `rounds` can find a worse answer that is as likely, where few workers share a task."""

    rounds: int
    least_coinciding: float
    least_record: float


FOR_WORDS = Fitting(rounds=12, least_coinciding=0.2, least_record=-MOST_RECORD)
FOR_LABELS = Fitting(rounds=8, least_coinciding=0.05, least_record=-np.inf)


def _others(group: Ints, values: Floats) -> Floats:
    return (spread(group, values) - values).clip(min=0)


def _prior_strength(group: Ints, values: Floats) -> float:
    """How many values a group's prior is worth: few if groups clearly differ, and very many if they don't."""
    centred, sizes = values - values.mean(), np.bincount(group)
    products = np.bincount(group, centred) ** 2 - np.bincount(group, centred**2)
    pairs, variance = max(float(sizes @ (sizes - 1)), 1.0), float(centred @ centred) / len(values)
    between = products.sum() / pairs - variance * np.sqrt(2 / pairs)  # Less one standard error.
    return float(np.clip(variance / between - 1, 1, MOST_STRENGTH)) if between > 0 else MOST_STRENGTH


class Ballots:
    """A ballot is one answer's choice of a candidate in one slot. Every number counts from 0.

    Args:
        slot: By candidate, in order.
        word: By candidate. Word 0 is the gap.
        candidate: By ballot.
        answer: By ballot.
        worker: By answer.
        share: By ballot, how much of a vote it is.
        subject: By answer, its field or script. A worker may be better at one than at another.
    """

    def __init__(
        self,
        slot: Ints,
        word: Ints,
        candidate: Ints,
        answer: Ints,
        worker: Ints,
        share: Floats | float = 1.0,
        subject: Ints | None = None,
    ) -> None:
        self.slot, self.word, self.candidate, self.share = slot, word, candidate, share
        self.answer, voting = pd.factorize(answer)
        self.worker = pd.factorize(worker[voting])[0]
        subjects = np.zeros(len(voting), dtype=np.int64) if subject is None else subject[voting]
        self.role = pd.factorize(self.worker * (subjects.max() + 1) + subjects)[0]
        self.habit = pd.factorize(self.worker[self.answer] * (word.max() + 1) + word[candidate])[0]
        self.is_gap = word == 0
        self.count = self.total(np.ones(len(candidate)))

    def total(self, by_ballot: Floats) -> Floats:
        return np.asarray(np.bincount(self.candidate, by_ballot, len(self.slot)), dtype=float)

    def highest(self, by_candidate: Floats) -> Floats:
        """Each candidate gets its slot's."""
        return np.asarray(np.maximum.reduceat(by_candidate, starts_of(np.bincount(self.slot)))[self.slot])

    def reliability(self, knew: Floats, agrees: Floats) -> Floats:
        """By ballot, the chance that its worker knew the word: from their other answers and this one."""
        slots = np.bincount(self.answer).astype(float)
        own, agreement = (np.bincount(self.answer, each) / slots for each in (knew, agrees))
        usual = (own @ slots + KNOWING * KNOWING_SLOTS) / (slots.sum() + KNOWING_SLOTS)
        # Agreement is a noisier sign than knowing itself, so it overstates the strength that knowing needs.
        strength = _prior_strength(self.worker, agreement) / 3
        worker = (_others(self.worker, own) + strength * usual) / (np.bincount(self.worker) - 1 + strength)[
            self.worker
        ]
        if self.role.max() > self.worker.max():
            strength = _prior_strength(self.role, agreement - worker) / 3
            others = np.bincount(self.role)[self.role] - 1
            worker = (_others(self.role, own) + strength * worker) / (others + strength)
        strength = _prior_strength(self.answer, agrees - (worker - usual)[self.answer])
        known = (own * slots + strength * worker)[self.answer] - knew
        return np.asarray((known / (slots - 1 + strength)[self.answer]).clip(1e-3, 0.995))

    def guessing(self, guessed: Floats) -> tuple[Floats, Floats]:
        """How likely each candidate is as anyone's guess, and each ballot as its own worker's."""
        own, worker = self.total(guessed), self.worker[self.answer]
        elsewhere = own.sum() - spread(self.slot, own) + UNSEEN_WORDS
        anyone = (_others(self.word, own) + 1e-3 + self.is_gap) / elsewhere
        habits = _others(self.habit, guessed) + HABIT_GUESSES * anyone[self.candidate]
        return anyone, habits / (_others(worker, guessed) + HABIT_GUESSES)

    def record(self, right: Floats, guessed: Floats) -> tuple[Floats, Floats]:
        """By candidate: how common its word is as a truth, and that over how common it is as a guess."""
        own, slots = self.total(guessed), self.slot[-1] + 1
        truths, guesses = _others(self.word, right), _others(self.word, own)
        # A rare word's record starts from that of all words that are as rare.
        rarity = np.digitize(truths + guesses, [0.3, 2.5, 10])
        usual = (right.sum() + 1) / (right.sum() + own.sum() + 2)
        alike = (spread(rarity, right) - right + 5 * usual) / (spread(rarity, right + own) - right - own + 5)
        strength = _prior_strength(self.word, right - alike)
        odds = (truths + strength * alike) / (guesses + strength * (1 - alike))
        return truths / (slots - 1 + UNSEEN_WORDS), odds * (1 - usual) / usual

    def coincidence(self, right: Floats, knowers: Floats, chance: Floats) -> Floats:
        """By candidate, how often a guess repeats another beyond `chance`. Gaps have a rate of their own."""
        repeats = (1 - right) * self.count * (self.count - 1)
        others = (1 - right) * (spread(self.slot, self.count) - 1) - _others(self.slot, right * knowers)
        pairs = self.count * others.clip(min=0)
        kind = self.is_gap.astype(np.int64)
        beyond = spread(kind, repeats - chance * pairs) + COINCIDING * COINCIDING_PAIRS
        return np.asarray((beyond / (spread(kind, (1 - chance) * pairs) + COINCIDING_PAIRS)).clip(max=0.95))

    def error_correlation(self, right: Floats) -> float:
        """Between two ballots of a slot. It is raised, since errors that most workers share can't be seen."""
        voters, correct = np.bincount(self.slot, self.count), np.bincount(self.slot, right * self.count)
        pairs = voters * (voters - 1)
        if not pairs.any():
            return 0.0
        accuracy = correct @ (voters - 1) / pairs.sum()
        both = right @ (self.count * (self.count - 1)) / pairs.sum()
        seen = (both - accuracy**2) / max(accuracy * (1 - accuracy), 1e-6)
        return float(np.clip(LEAST_CORRELATION + CORRELATION_SCALE * max(seen, 0), 0, 0.9))

    def normalised(self, logits: Floats, none: Floats) -> Floats:
        """A softmax in each slot, which has one more choice with the odds `none`: that nobody is right."""
        top = self.highest(logits).clip(min=0)
        odds = np.exp(logits - top) * (self.count > 0)
        return np.asarray(odds / (spread(self.slot, odds) + none * np.exp(-top)))


def vote(ballots: Ballots, leaning: Floats, fitting: Fitting) -> Floats:
    """The probability that each candidate is right. `leaning` is in log odds against its rivals."""
    at, count = ballots.candidate, ballots.count
    right = ballots.normalised(2 * ballots.total(np.ones(len(at)) * ballots.share), np.ones(len(count)))
    knew = KNOWING * right[at]
    agrees = ((count - 1) / (spread(ballots.slot, count) - 1).clip(min=1))[at]
    coinciding = np.full(len(count), COINCIDING)
    for _ in range(fitting.rounds):
        knowing = ballots.reliability(knew, agrees)
        anyone, own = ballots.guessing(1 - knew)
        as_truth, record = ballots.record(right, 1 - knew)
        weights = np.log1p(knowing / ((1 - knowing) * (own + (1 - own) * coinciding[at])))
        logits = ballots.total(weights * ballots.share) + np.log(anyone + (1 - anyone) * coinciding)
        none = (1 - spread(ballots.slot, as_truth)).clip(min=1e-3)
        right = ballots.normalised(logits + np.log(record), none)
        knows_if_right = knowing / (knowing + (1 - knowing) * own)
        knew = right[at] * knows_if_right
        coinciding = ballots.coincidence(right, ballots.total(knows_if_right), anyone).clip(
            min=fitting.least_coinciding
        )
    leaning = leaning - ballots.highest(leaning)
    voters = spread(ballots.slot, count)
    # Between two workers there is no majority to protect.
    logits += np.log(record).clip(np.where(voters > 2, fitting.least_record, -np.inf), MOST_RECORD) + leaning
    # Workers go wrong on the same hard words, so n of them are worth fewer than n independent ones.
    design_effect = 1 + ballots.error_correlation(right) * (voters - 1).clip(min=0)
    shared = UNANIMOUS_ERRORS * (1 - knew.mean()) / voters
    return np.asarray(ballots.normalised(logits / design_effect, none ** (1 / design_effect)) * (1 - shared))
