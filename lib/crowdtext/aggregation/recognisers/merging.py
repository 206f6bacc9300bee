"""From several recognisers' transcripts to one: align, weigh the systems, choose each word, and write."""

from typing import Any, Self

import numpy as np
import pandas as pd

from crowdtext.aggregation.base import as_text, clean_answers
from crowdtext.aggregation.fast import Fast, _truths_for
from crowdtext.aggregation.recognisers.alignment import Slots, aligned
from crowdtext.aggregation.recognisers.choice import choose
from crowdtext.aggregation.recognisers.reliability import distances, weights_from
from crowdtext.aggregation.recognisers.writing import write
from crowdtext.aggregation.text.normalising import normalise
from crowdtext.aggregation.text.tokens import to_keys
from crowdtext.aggregation.voting.arrays import Floats, Ints
from crowdtext.aggregation.voting.merging import Merged
from crowdtext.aggregation.voting.pipeline import Result
from crowdtext.runtime.progress import progress

# An empty text says that nothing was spoken, unless the others have this many words: then the system failed.
SILENCE_WORDS = 12


class Recognisers(Fast):
    """Merges speech recognisers' transcripts, with one worker a system. Its results are as for `Fast`.

    Args:
        keep_case: With plain words, give each the case in which most systems wrote it.
        spelling: With plain words, "american" respells British ones.
        as_typed: Write the systems' case, punctuation and digits, rather than plain words.

    Attributes:
        weights_: Each system's share of the vote.

    >>> texts = ["It's $5.", "it is five dollars", "It's $9."]
    >>> Recognisers().fit_predict(pd.DataFrame({"task": 1, "worker": list("abc"), "text": texts}))[1]
    "It's $5."
    """

    def __init__(
        self, *, keep_case: bool = False, spelling: str | None = None, as_typed: bool = True
    ) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling, as_typed=as_typed)

    def fit(self, data: pd.DataFrame, true_texts: "pd.Series[str] | None" = None) -> Self:
        """`true_texts`, by task, measure each system's skill in `workers_`. They don't change the vote."""
        answers = clean_answers(data, any_order=True, normaliser=to_keys)
        self._truths = _truths_for(data, true_texts)
        systems, recordings = _recordings(data, answers)
        slots = [
            (np.array(list(own)), aligned(list(own.values())))
            for own in progress(recordings.values(), "Aligning", len(recordings))
        ]
        weights = weights_from(distances(((own, each.votes) for own, each in slots), len(systems)))
        parts = [self._merged(place, each, weights[own]) for place, (own, each) in enumerate(slots)]
        columns = {
            "text": [part.texts[place] for place, part in enumerate(parts)],
            "confidence": [part.confidences[0] for part in parts],
            "expected_errors": [part.expected_errors[0] for part in parts],
        }
        tasks = pd.DataFrame(columns, pd.Index(list(recordings)))
        self._result = Result(tasks, parts, np.arange(len(parts)))
        self._store(data, answers, tasks["text"].to_dict(), tasks["confidence"].to_dict(), not self.as_typed)
        self._answers = answers[["task", "worker", "text", "named"]]
        self.weights_ = pd.Series(weights, pd.Index(systems, name="worker"), name="weight")
        return self

    def _merged(self, place: int, slots: Slots, weights: Floats) -> Merged:
        chosen, sureness = choose(slots, weights)
        written, ending = write(slots, chosen, weights)
        text = "".join(each.before + each.form for each in written) + ending
        forms = [each.form if self.as_typed else normalise(each.form) for each in written]
        owner: Ints = np.zeros(len(written), dtype=np.int64)
        return Merged(
            {place: text if self.as_typed else normalise(text)},
            np.array([sureness.prod()]),
            np.array([(1 - sureness).sum()]),
            owner,
            np.array(forms, dtype=object),
            np.array([sureness[each.slots].prod() for each in written]),
        )


def _recordings(data: pd.DataFrame, answers: pd.DataFrame) -> tuple[list[Any], dict[Any, dict[int, str]]]:
    """The systems, and each recording's texts by their system's place, from the longest text down."""
    if "worker" in data and answers["named"].all():
        workers, silent = (
            answers["worker"],
            data[as_text(data["text"]).str.strip() == ""].dropna(subset="worker"),
        )
    else:
        workers, silent = answers.groupby("task").cumcount(), data.assign(worker=0)[:0]
    systems = sorted({*workers, *silent["worker"]}, key=str)
    places = {system: place for place, system in enumerate(systems)}
    recordings: dict[Any, dict[int, str]] = {}
    for task, worker, text in reversed(list(zip(answers["task"], workers, answers["typed"], strict=True))):
        recordings.setdefault(task, {})[places[worker]] = text
    for task, worker in zip(silent["task"], silent["worker"], strict=True):
        if (
            task in recordings
            and sum(len(own.split()) >= SILENCE_WORDS for own in recordings[task].values()) == 0
        ):
            recordings[task].setdefault(places[worker], "")
    return systems, recordings


def merge_systems(answers: pd.DataFrame, truths: "pd.Series[str] | None" = None) -> Recognisers:
    """`Recognisers`, fitted on the answers and true texts from `read_systems`."""
    return Recognisers().fit(answers, truths)
