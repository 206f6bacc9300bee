"""What the adapters learn from: true texts, simulated tasks, and the uncertain spans of real ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.ranking import least_wrong
from crowdtext.merging.scoring.language_models.uncertain_spans import (
    UncertainSpan,
    by_window,
    joined,
    log_probability,
    questions_about,
    shares_of,
)
from crowdtext.merging.training.adapter import Adapted, Contest, Exercise, Lesson
from crowdtext.runtime.arrays import Floats


def text_lessons(texts: list[str]) -> list[Lesson]:
    """They show what true texts look like: lower case, no punctuation, numbers in words."""
    return [[Exercise(Question({}, [text + "\n"]))] for text in texts]


def simulated_lessons(answers: pd.DataFrame, texts: list[str]) -> list[Lesson]:
    """`answers` are from `simulated_answers`."""
    tasks = answers.groupby("task")[["text", "weight"]].agg(list)
    return [
        [Exercise(Question(shares_of(typed, weights), [texts[task] + "\n"]))]
        for task, typed, weights in tasks.itertuples()
    ]


def _exercises(net: ConfusionNetwork, spans: list[UncertainSpan]) -> Iterator[tuple[Any, Exercise]]:
    for (window, own), question in zip(by_window(net, spans), questions_about(net, spans), strict=True):
        task, contests, start = net.slot_task[window.start], [], 1
        for span in own:
            places = range(start + 1, start := start + len(span.texts), 2)
            prior = [round(log_probability(each, span.choices), 2) for each in span.phrases]
            contests.append(Contest(list(places), prior, least_wrong(net, span).tolist()))
        truth = joined(net.words[net.truth[window]]) + "\n" * (window.stop == net.task_slots[task].stop)
        yield net.tasks[task], Exercise(question._replace(texts=[truth, *question.texts]), tuple(contests))


class RivalLessons:
    """A lesson for each real task that has uncertain spans, with all its views."""

    def __init__(self, nets: Sequence[ConfusionNetwork], spans: Sequence[list[UncertainSpan]]) -> None:
        self._by_task: dict[Any, Lesson] = defaultdict(list)
        self._places: list[list[tuple[Any, int]]] = [[] for _ in nets]
        for places, net, own in zip(self._places, nets, spans, strict=True):
            for task, exercise in _exercises(net, own):
                places.append((task, len(self._by_task[task])))
                self._by_task[task].append(exercise)
        self.lessons = list(self._by_task.values())

    def unseen_scores(self, run: Adapted) -> list[list[Floats]]:
        """For each network, what a `Scorer` would give, from a run over these `lessons`."""
        by_task = dict(zip(self._by_task, run.unseen_scores, strict=True))
        return [[np.array(by_task[task][at][1:]) for task, at in places] for places in self._places]
