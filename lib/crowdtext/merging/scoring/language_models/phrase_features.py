"""What the network sees of each phrase of an uncertain span."""

import math
from collections.abc import Mapping

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.english.features import USUAL_VOTERS
from crowdtext.merging.scoring.english.word_facts import Named
from crowdtext.merging.scoring.language_models.uncertain_spans import UncertainSpan, joined
from crowdtext.runtime.arrays import Floats, columns
from crowdtext.text.english import english, letters, sound
from crowdtext.text.trigrams import trigrams

RARE_LOG_COUNT = 14


def describe(
    confusion_net: ConfusionNetwork, span: UncertainSpan, scores: Mapping[str, Floats], missing: float
) -> Named:
    """A value for each phrase, or one for all. `missing` is the highest chance that a slot lacks its word.

    `scores` are (phrases, 2) for each model: up to the phrase's end, and with the words after it.
    """
    phrases = _Phrases(confusion_net, span)
    own = phrases.votes() | phrases.language() | phrases.likeness() | phrases.recurrence()
    for model, each in scores.items():
        own |= {f"{model}: score": each[:, 1] / 3, f"{model}: score so far": each[:, 0] / 3}
    rows = columns(*own.values())
    return dict(zip(own, (rows - rows[0]).clip(-10, 10).T, strict=True)) | {
        "first phrase's log probability": max(rows[0, 0], -6) / 2,
        "missing": math.log(max(missing, 1e-3)) / 3,
        "words after": min(len(span.after), 6) / 3,
        "slots": len(span.choices) / 3,
        "log answers": math.log(min(confusion_net.voters, USUAL_VOTERS)) / 2,
        "ends the text": span.ends_text,
        "begins the text": not any(span.before),
    }


class _Phrases:
    """A span's phrases, beside what each worker `typed` there."""

    def __init__(self, confusion_net: ConfusionNetwork, span: UncertainSpan) -> None:
        self._span, self._tasks_with = span, confusion_net.crowd.tasks_with
        self._weights = confusion_net.weights[confusion_net.slot_task[span.start]]
        self._grid = confusion_net.words[confusion_net.grid[span.slots]]
        self._typed = [joined(column) for column in self._grid.T.tolist()]
        self._texts = [joined(phrase) for phrase in span.phrases]
        self._words = [text.split() for text in self._texts]
        self._ids = list(map(english().look_up, self._words))

    def votes(self) -> Named:
        span, weights = self._span, self._weights
        by_slot = np.log(
            [[own[word] for word, own in zip(each, span.choices, strict=True)] for each in span.phrases]
        )
        agrees = np.array(span.phrases, dtype=object)[:, :, None] == self._grid  # (phrases, slots, answers)
        is_whole = np.array(self._texts, dtype=object)[:, None] == np.array(self._typed, dtype=object)
        return {
            "log probability": by_slot.sum(1),
            "least log probability": by_slot.min(1) / 2,
            "proposal": ~agrees.any(2).all(1),
            "vote for the whole": 2 * is_whole @ weights,
            "typed whole": is_whole.any(1),
            "least vote": 2 * (agrees @ weights).min(1),
            "vote by word": 2 * agrees.mean(1) ** 2 @ weights,
            "pairs that nobody typed": 2 * (~(agrees[:, 1:] & agrees[:, :-1]).any(2)).sum(1),
        }

    def language(self) -> Named:
        span = self._span
        before, after = joined(span.before).split()[-2:], joined(span.after).split()[:2]
        return {
            "trigrams": [-trigrams().cost([*before, *each, *after]) / 5 for each in self._words],
            "words": [len(each) for each in self._words],
            "commonness": [(english().log_counts[each] - 23).sum() / 6 for each in self._ids],
            "unknown words": [(each < 0).sum() for each in self._ids],
            "apostrophes": [text.count("'") for text in self._texts],
            "letters": [len(text) / 5 for text in self._texts],
        }

    def likeness(self) -> Named:
        found: Named = {}
        for name, key in (("spelling", letters), ("sound key", sound)):
            alike = cdist(
                list(map(key, self._texts)), list(map(key, self._typed)), scorer=Indel.normalized_similarity
            )
            found[f"{name}: mean"], found[f"{name}: close"] = (
                4 * alike @ self._weights,
                4 * alike**4 @ self._weights,
            )
            found[f"{name}: nearest"] = 3 * alike.max(1)
        return found

    def recurrence(self) -> Named:
        """A name that the file's other tasks have is likelier than a strange word that they lack."""
        # A chunk of the file knows the counts of its own typed words alone.
        typed = {
            word: math.log(max(self._tasks_with[word], 1)) for text in self._typed for word in text.split()
        }
        recurs = [np.array([min(typed.get(word, 0), 3) for word in words]) for words in self._words]
        is_rare = [english().log_counts[each] < RARE_LOG_COUNT for each in self._ids]
        return {
            "words in no other task": [-(each == 0).sum() for each in recurs],
            "rare words in other tasks": [
                each @ rare / 2 for each, rare in zip(recurs, is_rare, strict=True)
            ],
        }
