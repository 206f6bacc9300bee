"""`python -m tools.marks` chooses the rule for the default marks, and writes how well it matches annotators.

The choice maximises the mean of word F1 and span F1, on the select sentences of SemEval and of the slides
alike, as notebook 07's student scored them before its last fit. Many rules nearly tie, and a new one changes
users' marks, so the default stays unless the best one's gain over it has a 95% interval above zero.
SemEval's dev set and the report slides only give the figures. Both were held out from the shipped model.
"""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby, permutations, product
from statistics import fmean

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.marks.layout import text_layout
from crowdtext.emphasis.marks.names import NameTest
from crowdtext.emphasis.marks.phrases import PhraseRule
from crowdtext.emphasis.marks.units import Unit, units_of, with_needs
from crowdtext.emphasis.model import vocabulary_of
from crowdtext.emphasis.pieces import as_running_text
from crowdtext.emphasis.tuned.search import text_hashes
from crowdtext.evaluation.intervals import mean_interval
from crowdtext.formats.spans.semeval import OUTSIDE, sentences_of, tag_matrix
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import project_root
from crowdtext.lab.records import published_record, read_record
from crowdtext.lab.slides import load_slides
from crowdtext.runtime.files import write_text

RULES = [
    PhraseRule(*values)
    for values in product(
        [0.5, 0.6, 0.7, 0.8, 0.9],
        [1, 2, 3, 4],
        [0.3, 0.4, 0.5, 0.6, 0.8, 1],
        [0.34, 0.5, 0.67],
        [False, True],
    )
]
THRESHOLDS = [step / 20 for step in range(1, 20)]

Marks = frozenset[int]


@dataclass(frozen=True)
class Line:
    """`annotators` holds the places in `units` that each marked. Those who marked nothing are left out."""

    units: list[Unit]
    annotators: list[Marks]


Marker = Callable[[list[Unit]], Iterable[int]]


def lines_of(table: pd.DataFrame, scores: npt.ArrayLike, is_name: NameTest) -> list[Line]:
    """The sentences of several words that at least two annotators marked."""
    lines = []
    for _, sentence in table.assign(score=np.asarray(scores)).groupby("sentence"):
        parts = list(map(as_running_text, sentence["word"]))
        text, ends = "".join(parts), accumulate(map(len, parts))
        words = [
            Word(part.strip(), end - len(part.strip()), end, score)
            for part, end, score in zip(parts, ends, sentence["score"], strict=True)
        ]
        units = units_of(text, words, text_layout(text), is_name)
        marks = [
            frozenset(at for at, unit in enumerate(units) if column[list(unit.words)].any())
            for column in (tag_matrix(sentence) != OUTSIDE).T
        ]
        if len(units) > 1 and sum(map(bool, marks)) > 1:
            lines.append(Line(units, list(filter(None, marks))))
    return lines


def spans(marks: Marks, units: list[Unit]) -> set[tuple[int, ...]]:
    starts = accumulate(at - 1 not in marks or not units[at].follows for at in sorted(marks))
    runs = groupby(zip(starts, sorted(marks), strict=True), key=lambda pair: pair[0])
    return {tuple(at for _, at in run) for _, run in runs}


def f1(one: Set[object], other: Set[object]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))


def agreement(pairs: Iterable[tuple[Marks, Marks]], units: list[Unit]) -> tuple[float, float]:
    """The pairs' mean F1 over words, and over spans whose two ends must both be right."""
    scores = [(f1(one, other), f1(spans(one, units), spans(other, units))) for one, other in pairs]
    return fmean(words for words, _ in scores), fmean(whole for _, whole in scores)


def from_threshold(threshold: float, units: list[Unit]) -> set[int]:
    cut = min(threshold, max(unit.score for unit in units))
    return with_needs((at for at, unit in enumerate(units) if unit.score >= cut), units)


def line_scores(markers: list[Marker], sets: list[list[Line]]) -> npt.NDArray[np.float64]:
    """A row for each marker and a column for each line, weighted so that the sets count alike in a mean."""
    known: dict[tuple[int, Marks], float] = {}
    mean_size = fmean(map(len, sets))

    def score(marker: Marker, line: Line) -> float:
        marks = frozenset(marker(line.units))
        if (id(line), marks) not in known:
            known[id(line), marks] = fmean(agreement(product([marks], line.annotators), line.units))
        return known[id(line), marks]

    weighted = [(line, mean_size / len(lines)) for lines in sets for line in lines]
    return np.array([[weight * score(marker, line) for line, weight in weighted] for marker in markers])


def chosen_rule(sets: list[list[Line]]) -> PhraseRule:
    scores = line_scores([each.choose for each in RULES], sets)
    best = int(scores.mean(axis=1).argmax())
    gain = mean_interval(scores[best] - scores[RULES.index(PhraseRule())])
    print(f"{RULES[best]} gains {gain.low:+.4f} to {gain.high:+.4f} over the default")
    return RULES[best] if gain.low > 0 else PhraseRule()


def describe(lines: list[Line], marker: Marker | None) -> dict[str, float]:
    """With no `marker`, each annotator stands against each other one."""
    rows = []
    for line in lines:
        own = [frozenset(marker(line.units))] if marker else line.annotators
        pairs = product(own, line.annotators) if marker else permutations(own, 2)
        every_word = fmean(len(marks) == len(line.units) for marks in own)
        crowded = fmean(len(spans(marks, line.units)) > 2 for marks in own)
        rows.append((*agreement(pairs, line.units), every_word, crowded))
    table = pd.DataFrame(rows, columns=["word F1", "span F1", "every word", "over two phrases"])
    margins = {
        f"{name} margin": mean_interval(table[name]).high - table[name].mean() for name in table.columns[:2]
    }
    return {"lines": len(lines), **{str(name): mean for name, mean in table.mean().items()}, **margins}


def main() -> None:
    model, slides = EmphasisModel.load(precision="float32"), load_slides()
    train, dev = (read_semeval(locate(f"semeval2020/{name}.txt")) for name in ("train", "dev"))
    unseen = read_record(published_record("07_better_emphasis", "select_scores")).set_index("text")["score"]
    select = {"SemEval": train[text_hashes(train) % 10 == 0], "Slides": slides["select"]}
    is_name = vocabulary_of(model).is_name
    choosing = [lines_of(words, unseen[[name]], is_name) for name, words in select.items()]
    rule = chosen_rule(choosing)
    by_threshold = line_scores([partial(from_threshold, each) for each in THRESHOLDS], choosing)
    threshold = THRESHOLDS[int(by_threshold.mean(axis=1).argmax())]
    markers: dict[str, Marker | None] = {
        str(rule): rule.choose,
        "The highest word": partial(from_threshold, 1.0),
        "From 0.5, and the highest": partial(from_threshold, 0.5),
        f"From the best threshold, {threshold}, and the highest": partial(from_threshold, threshold),
        "Another annotator": None,
    }
    report = {"SemEval dev": dev, "Slides": slides["report"]}
    reporting = {
        name: lines_of(words, model.predict(sentences_of(words)), is_name) for name, words in report.items()
    }
    rows = {
        (name, marks): describe(lines, markers[marks])
        for name, lines in reporting.items()
        for marks in markers
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["text", "marks"]).round(3)
    write_text(project_root() / "figures/marks.csv", table.to_csv(lineterminator="\n"))
    print(table.to_string())


if __name__ == "__main__":
    main()
