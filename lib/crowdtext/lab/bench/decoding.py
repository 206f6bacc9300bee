"""The paper's decoding, 5 beams on each of 20 orders, beside 20 full beam searches a task."""

import time
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.decoding import Decoder
from crowdtext.aggregation.fine_tuning import FineTuned, Recipe, fine_tune
from crowdtext.aggregation.protocol import load_split
from crowdtext.lab.bench import plain
from crowdtext.lab.bench.processes import call
from crowdtext.lab.bench.ratios import in_turns, profile_parameters, ratio_table
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import runs_folder

BEAMS, ORDERS = 5, 20
TASKS_IN_A_ROUND, ROUNDS = 24, 2
Timed = tuple[int, float, list[str]]


def tuned_bart() -> FineTuned:
    """Notebook 05's run without shuffling, from its cache if it is there. A surer model decodes faster."""
    recipe = Recipe.picked_from(profile_parameters("cpu", "05_bart_aggregation"))
    split, cache = load_split("compact", locate), runs_folder("cpu") / "cache"
    return fine_tune(recipe.but(shuffles=0, evaluations=recipe.epochs), split.train, split.select, cache)


def _tasks(start: int) -> list[list[str]]:
    return list(load_split("compact", locate).report.answer_lists().values())[start:][:TASKS_IN_A_ROUND]


def tune() -> None:
    tuned_bart()


def in_full(start: int) -> Timed:
    seq2seq, tasks, started = tuned_bart().decoder().seq2seq, _tasks(start), time.perf_counter()
    texts = [plain.merge(seq2seq, answers, BEAMS, ORDERS) for answers in tasks]
    return len(tasks), time.perf_counter() - started, texts


def with_shortcuts(start: int) -> Timed:
    seq2seq, tasks, started = tuned_bart().decoder().seq2seq, _tasks(start), time.perf_counter()
    texts = Decoder(seq2seq).merge(dict(enumerate(tasks)), BEAMS, ORDERS)
    return len(tasks), time.perf_counter() - started, list(texts.values())


def bench(scratch: Path) -> pd.DataFrame:
    call(tune)
    ways = {"20 full beam searches a task": in_full, "crowdtext": with_shortcuts}
    rows, results = in_turns(ways, [[TASKS_IN_A_ROUND * turn] for turn in range(ROUNDS)])
    texts = pd.DataFrame(results).explode(list(ways))
    same = texts.eq(texts.iloc[:, 0], axis="index").sum().tolist()
    return ratio_table({"Decoding": rows}).assign(**{"same texts": same})
