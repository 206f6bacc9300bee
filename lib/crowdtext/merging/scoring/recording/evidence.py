"""What the networks see of a disputed phrase, and of a word on which crowd and recogniser agree.

The shipped weights go by the features' order.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from crowdtext.merging.scoring.english.features import USUAL_VOTERS
from crowdtext.merging.scoring.recording.disputes import HEARD, MERGED, Comparison, Dispute, Option
from crowdtext.merging.scoring.recording.edits import LONGEST_EDIT, Phrase
from crowdtext.runtime.arrays import Floats, columns
from crowdtext.text.english import UNKNOWN, english, letters, sound
from crowdtext.text.trigrams import trigrams

WORST_GAIN = -20.0
SURE = 0.97
# A small file's record starts as this many words, with the share of errors that is usual on clear speech.
PRIOR_WORDS, USUAL_ERROR = 20, 0.02
BEYOND_CHANCE = 2  # Standard deviations of a difference between two counts.


def recogniser_error(comparisons: Iterable[Comparison]) -> float:
    """The share that it misses of the words of which the crowd is surest."""
    own = list(comparisons)
    sureness = np.concatenate([each.sureness for each in own])
    least = min(SURE, np.median(sureness))
    missed = sum((task.sureness[each.merged] >= least).sum() for task in own for each in task.disputes)
    return float((missed + PRIOR_WORDS * USUAL_ERROR) / ((sureness >= least).sum() + PRIOR_WORDS))


def recogniser_leads(comparisons: Iterable[Comparison]) -> bool:
    """Whether it errs less than a worker: the answers are then nearer to its text than to each other."""
    to_heard, to_others = np.sum([(0, 0), *(each.distances for each in comparisons)], axis=0)
    return bool(to_others - to_heard > BEYOND_CHANCE * np.sqrt(to_others + to_heard))


def logit(probability: Floats | float) -> Floats:
    inside = np.clip(probability, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(inside / (1 - inside)))


def _conditions(task: Comparison, error: float) -> list[float]:
    return [
        np.log(min(len(task.answers), USUAL_VOTERS)) - 1,
        np.log(max(error, 0.003) / 0.05),
        3 * (1 - task.likeness),
    ]


def _gain(task: Comparison, option: Option) -> float:
    """Parts that touch were scored together, if an answer has just those."""
    gains, parts = task.hearing.gains, option.parts
    total = sum(gains.get(part[:3], np.nan) for part in parts)
    if len(parts) > 1 and all(one.stop == other.start for one, other in pairwise(parts)):
        total = gains.get((parts[0].start, parts[-1].stop, sum((part.keys for part in parts), ())), total)
    return float(total)


def _support(phrase: Phrase, typed: list[Phrase]) -> float:
    """The share of answers that have each of its words there or, if it has none, that have none."""
    votes = [key in own for own in typed for key in phrase] or [not own for own in typed]
    return sum(votes) / len(votes)


def phrase_features(task: Comparison, dispute: Dispute, error: float) -> Floats:
    """One row an option. The first column is a plain estimate of its log odds."""
    edit, options, lexicon = dispute.edit, dispute.options, english()
    heard = task.hearing.words.keys
    gain = np.array([_gain(task, each) for each in options])
    is_scored = np.isfinite(gain)
    gain = np.where(is_scored, gain, WORST_GAIN).clip(WORST_GAIN, 3)
    count = np.array([len(each.typists) for each in options])
    share = np.array([task.weights[each.typists].sum() for each in options])
    is_heard, is_merged = (np.arange(len(options)) == each for each in (HEARD, MERGED))

    # Comparing takes the square of the length, and a passage's start says enough.
    phrases, typed = (
        [keys[: 2 * LONGEST_EDIT] for keys in own] for own in ([each.keys for each in options], dispute.typed)
    )
    texts = list(map(" ".join, phrases))
    spelt, sounded = (
        cdist(
            list(map(key, texts)),
            list(map(key, [*map(" ".join, typed), texts[HEARD]])),
            scorer=Indel.normalized_similarity,
        )
        for key in (letters, sound)
    )
    before, after = heard[max(edit.start - 2, 0) : edit.start], heard[edit.stop : edit.stop + 2]
    ids = [lexicon.look_up(each) for each in phrases]
    lengths = np.array([len(each.keys) for each in options])
    extra = lengths[:, None] - np.array([len(each) for each in dispute.typed])
    doubt = -task.hearing.log_probabilities[edit.start : edit.stop].sum()
    sureness = logit(task.sureness[dispute.merged].prod()) if edit.keys else 0.0
    in_english = columns(
        [-trigrams().cost([*before, *each, *after]) / 10 for each in phrases],
        [(lexicon.log_counts[each] - 23).sum() / 10 for each in ids],
        [(each == UNKNOWN).sum() for each in ids],
    )
    own = columns(
        gain / 3 + np.log(count + 0.3),
        gain / 5,
        np.tanh(gain / 3),
        ~is_scored,
        is_heard,
        is_merged,
        count > 0,
        np.log(count + 0.3),
        2 * share,
        is_merged * sureness / 3,
        is_heard * np.log(doubt + 0.02) / 2,
        *(2 * each[:, :-1] ** 2 @ task.weights for each in (spelt, sounded)),
        ~is_heard * (sounded[:, -1] == 1),
        [_support(each, typed) for each in phrases],
        [min(sum(key not in task.typed_words for key in each), 3) / 2 for each in phrases],
        (lengths - lengths[HEARD]).clip(-4, 4) / 2,
        extra.clip(0, 3) @ task.weights,
        lengths == 0,
        *(task.is_english * (in_english - in_english[HEARD]).clip(-3, 3)).T,
    )
    shared = np.broadcast_to(_conditions(task, error), (len(options), 3))
    return np.hstack([own, shared], dtype=np.float32)


def word_features(task: Comparison, error: float) -> Floats:
    """One row for each of the `agreed` words. The first column is a plain estimate of its log odds."""
    hearing, places = task.hearing, task.heard_at[task.agreed]
    rival, against = np.full(len(hearing.words.keys) + 1, WORST_GAIN), np.zeros(len(hearing.words.keys) + 1)
    for weight, parts in zip(task.weights, task.parts, strict=True):
        for part in parts:
            own = slice(part.start, max(part.stop, part.start + 1))
            rival[own] = np.maximum(rival[own], hearing.gains.get(part[:3], WORST_GAIN))
            against[own] += weight
    lexicon = english()
    ids = lexicon.look_up(task.merged.keys[at] for at in task.agreed)
    sureness = logit(task.sureness[task.agreed])
    return columns(
        sureness / 2 + 3,
        sureness / 3,
        np.log(0.02 - hearing.log_probabilities[places].clip(max=0)) / 2,
        np.tanh(rival[places] / 5),
        against[places],
        task.is_english * (lexicon.log_counts[ids] - 18) / 5,
        task.is_english * (ids == UNKNOWN),
        *_conditions(task, error),
    )
