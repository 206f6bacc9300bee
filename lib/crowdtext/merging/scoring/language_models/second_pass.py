"""A larger language model rereads the few spans that are still in doubt, with their likeliest phrases."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from crowdtext.merging.scoring.english.word_facts import Named
from crowdtext.merging.scoring.language_models.question import Question, Scorer
from crowdtext.merging.scoring.language_models.ranking import Belief, Rescoring
from crowdtext.merging.scoring.language_models.uncertain_spans import UncertainSpan, words_after
from crowdtext.merging.scoring.network import Weights
from crowdtext.runtime.arrays import Ints, Strings

# The large model is nine times as slow as the small one, so these set the speed of `Best`.
LEAST_ODDS, MOST_PHRASES = 0.05, 4
LEAST_BEFORE, STRIDE = 6, 10
# Few spans come this far, too few to learn from every feature again.
KEPT_FEATURES = ("log probability", "words", "commonness", "unknown words", "proposal")


class SecondPass(Rescoring):
    """Its `spans` are those that the `first` pass leaves in doubt, amid the words that that pass chose."""

    def __init__(self, first: Rescoring, weights: Weights, scorer: Scorer, folds: Ints | None = None) -> None:
        self._first, self._first_beliefs, self._scorer = first, first.beliefs(weights, folds), scorer
        words = first.first_hypothesis.words.copy()
        for belief in self._first_beliefs:
            words[belief.span.slots] = belief.phrase
        shortlists = enumerate(map(_shortlist, self._first_beliefs))
        self._shortlists = {at: rows for at, rows in shortlists if len(rows) > 1}
        spans = [self._narrowed(first.spans[at], rows, words) for at, rows in self._shortlists.items()]
        super().__init__(first.confusion_net, first.probability, spans, {})

    def _narrowed(self, span: UncertainSpan, rows: Ints, words: Strings) -> UncertainSpan:
        confusion_net = self._first.confusion_net
        task = confusion_net.task_slots[confusion_net.slot_task[span.start]]
        before = tuple(filter(None, words[task.start : span.start]))
        after, ends_text = words_after(words, span.slots.stop, task.stop)
        return replace(
            span,
            # Nearby spans start at the same word, so that their context is read once.
            before=before[max(0, len(before) - LEAST_BEFORE) // STRIDE * STRIDE :],
            after=after,
            ends_text=ends_text,
            phrases=[span.phrases[row] for row in rows],
        )

    @cached_property
    def described(self) -> list[Named]:
        questions = [Question({}, [span.text_with(each)]) for span in self.spans for each in span.phrases]
        scores, described = iter(np.hstack([[], *self._scorer.scores(questions)])), []
        kept = [*KEPT_FEATURES, *(f"{model}: score" for model in self._first.scores)]
        for at, rows in self._shortlists.items():
            own = {
                "first pass": np.log(self._first_beliefs[at].probability[rows]),
                "large model: score": np.fromiter(scores, float, len(rows)) / 3,
                **{name: self._first.described[at][name][rows] for name in kept},
            }
            described.append({name: (each - each[0]).clip(-10, 10) for name, each in own.items()})
        return described

    def beliefs(self, weights: Weights, folds: Ints | None = None) -> list[Belief]:
        """Of all the first pass's spans. The shortlisted phrases share out anew what they had together."""
        beliefs = list(self._first_beliefs)
        for (at, rows), second in zip(self._shortlists.items(), super().beliefs(weights, folds), strict=True):
            probability = beliefs[at].probability.copy()
            probability[rows] = probability[rows].sum() * second.probability
            beliefs[at] = Belief(beliefs[at].span, probability)
        return beliefs


def _shortlist(belief: Belief) -> Ints:
    """From the likeliest."""
    rows = np.argsort(-belief.probability, kind="stable")[:MOST_PHRASES]
    return np.extract(belief.probability[rows] > LEAST_ODDS * belief.probability.max(), rows)
