"""`python -m tools.consensus [spans] [labels]` writes their tables to figures/consensus."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd
from crowdkit.aggregation import MACE, DawidSkene, MajorityVote

from crowdtext import merge
from crowdtext.emphasis import read_semeval
from crowdtext.lab.datasets import locate
from crowdtext.lab.slides import load_slides
from tools.consensus import crowds, labels, scores

FOLDER = Path(__file__).parents[2] / "figures/consensus"
Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def of_spans() -> dict[str, pd.DataFrame]:
    every = {
        "CoNLL, val": crowds.conll("val"),
        "CoNLL, test": crowds.conll("test"),
        "CoNLL, test, one label": crowds.conll("test", typed=False),
        "SemEval, dev": crowds.emphasis(read_semeval(locate("semeval2020/dev.txt")), "sentence"),
        "CAD21, report": crowds.emphasis(load_slides()["report"], "slide"),
        "Simulated, long spans": crowds.simulated(1),
        "Simulated, 3 annotators a text": crowds.simulated(2, voters=3, recall=0.7),
        "Simulated, wide slips": crowds.simulated(3, length=16, slip=7, exact=0.15, recall=0.7),
    }
    rivals: dict[str, Callable[[crowds.Crowd], set[crowds.Found]]] = {
        "majority": scores.by_majority,
        "Dawid-Skene on B, I and O": partial(scores.by_dawid_skene, begins="B"),
        "Dawid-Skene on I and O": partial(scores.by_dawid_skene, begins="I"),
    }
    rows, bands = [], {}
    for name, crowd in every.items():
        ours, seconds = timed(partial(scores.by_model, crowd))
        rows.append(
            {"crowd": name, "method": "merge", **scores.f1_scores(crowd, ours), "CPU seconds": seconds}
        )
        for method, rival in rivals.items():
            found, seconds = timed(partial(rival, crowd))
            rows.append(
                {"crowd": name, "method": method, **scores.f1_scores(crowd, found), "CPU seconds": seconds}
            )
        if len(crowd.truths) == 1:
            spans = pd.DataFrame(
                {"confidence": ours.values(), "right": [span in crowd.truths[0] for span in ours]}
            )
            band = spans.groupby(
                pd.cut(spans["confidence"], [0, 0.2, 0.4, 0.6, 0.8, 1]).rename("band"), observed=True
            )
            bands[name] = band.mean().assign(spans=band.size())
    return {
        "spans": pd.DataFrame(rows).set_index(["crowd", "method"]).round(1),
        "calibration": pd.concat(bands, names=["crowd"]).round(2),
    }


def of_labels() -> dict[str, pd.DataFrame]:
    every = {
        "CoNLL's types, test": labels.types_of_names(crowds.conll("test")),
        "Simulated, 2 labels, 30% guess": labels.simulated([0.5, 0.5], workers=40, voters=5, guessers=0.3),
        "Simulated, 5 labels, 9 tasks a worker": labels.simulated(
            [0.2] * 5, workers=1000, voters=3, guessers=0.2
        ),
        "Simulated, one label is 85%": labels.simulated(
            [0.85, 0.1, 0.05], workers=40, voters=3, guessers=0.1
        ),
        "Simulated, 40% confuse two labels": labels.simulated(
            [0.25] * 4, workers=40, voters=5, guessers=0.1, confused=0.4
        ),
    }
    methods: dict[str, Callable[[pd.DataFrame], pd.Series[str]]] = {
        "merge": lambda answers: merge(answers).set_index("task")["label"],
        "majority": MajorityVote().fit_predict,
        "Dawid-Skene": DawidSkene().fit_predict,
        "MACE": MACE().fit_predict,
    }
    rows = []
    for name, (answers, true) in every.items():
        for method, predict in methods.items():
            chosen, seconds = timed(partial(predict, answers))
            rows.append((name, method, 100 * (chosen.reindex(true.index) == true).mean(), seconds))
    table = pd.DataFrame(rows, columns=["crowd", "method", "accuracy", "CPU seconds"])
    return {"labels": table.set_index(["crowd", "method"]).round(2)}


if __name__ == "__main__":
    PARTS = {"spans": of_spans, "labels": of_labels}
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    FOLDER.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        for stem, result in PARTS[part]().items():
            result.to_csv(FOLDER / f"{stem}.csv", lineterminator="\n")
            print(result.to_string())
