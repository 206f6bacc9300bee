"""The paper's decoding, 5 beams on each of 20 orders, beside 20 full beam searches a task."""

import time
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.bart.decoding import Decoder
from crowdtext.aggregation.bart.fine_tuning import FineTuned, Recipe, fine_tune
from crowdtext.aggregation.protocol import load_split
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import runs_folder
from tools.bench import plain
from tools.bench.processes import call
from tools.bench.ratios import Row, profile_parameters, ratio_table

BEAMS, ORDERS = 5, 20
TASKS = 50
Timed = tuple[float, list[str]]


def tuned_bart() -> FineTuned:
    """Notebook 05's run without shuffling, from its cache if it is there. A surer model decodes faster."""
    recipe = Recipe.picked_from(profile_parameters("cpu", "05_bart_aggregation"))
    split, cache = load_split("compact", locate), runs_folder("cpu") / "cache"
    return fine_tune(recipe.but(shuffles=0, evaluations=recipe.epochs), split.train, split.select, cache)


def _tasks() -> list[list[str]]:
    return list(load_split("compact", locate).report.first(TASKS).answer_lists().values())


def tune() -> None:
    tuned_bart()


def in_full() -> Timed:
    seq2seq, tasks, started = tuned_bart().decoder().seq2seq, _tasks(), time.perf_counter()
    texts = [plain.merge(seq2seq, answers, BEAMS, ORDERS) for answers in tasks]
    return time.perf_counter() - started, texts


def with_shortcuts() -> Timed:
    seq2seq, tasks, started = tuned_bart().decoder().seq2seq, _tasks(), time.perf_counter()
    texts = Decoder(seq2seq).merge(dict(enumerate(tasks)), BEAMS, ORDERS)
    return time.perf_counter() - started, list(texts.values())


def bench(scratch: Path) -> pd.DataFrame:
    call(tune)
    # Ours runs before and after, because a shared machine's speed drifts.
    costs, timed = zip(*map(call, (with_shortcuts, in_full, with_shortcuts)), strict=True)
    (before, ours), (full, theirs), (after, _) = timed
    rows = {
        "20 full beam searches a task": Row(TASKS, full, costs[1].peak_mb),
        "crowdtext": Row(TASKS, (before + after) / 2, costs[0].peak_mb),
    }
    same = sum(one == other for one, other in zip(ours, theirs, strict=True))
    return ratio_table({"Decoding": rows}).assign(**{"same texts": [TASKS, same]})
