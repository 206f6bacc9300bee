"""Each aggregator as a whole process on VLDB, beside crowd-kit's ROVER."""

from pathlib import Path

import pandas as pd

from crowdtext.aggregation import read_answers
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.evaluation.held_out import hash_order
from crowdtext.lab.datasets import locate
from crowdtext.text.normalising import benchmark_text
from tools.bench.decoding import tuned_bart
from tools.bench.processes import call, measure, medians

PEER = "crowd-kit's ROVER"
PEER_SCRIPT = """
import sys, pandas
from crowdkit.aggregation import ROVER
answers = pandas.read_csv(sys.argv[1], keep_default_na=False)
ROVER(str.split, " ".join).fit_predict(answers).to_csv(sys.stdout)
"""
# The slow methods get fewer tasks, and one run.
TASKS = {"best": 300, "hrrasa": 300, "bart": 30}


def write_bart(folder: str) -> None:
    """A model of notebook 05's size and decoding."""
    save_bart(tuned_bart().decoder().seq2seq, Path(folder), beams=5, orders=3)


def bench(scratch: Path) -> pd.DataFrame:
    answers = read_answers(locate("vldb2021/test/responses.csv"))
    tasks = hash_order(answers["task"])
    call(write_bart, str(scratch / "bart"))

    def command(method: str) -> list[str]:
        own, file = answers[answers["task"].isin(tasks[: TASKS.get(method)])], str(scratch / f"{method}.csv")
        if method == PEER:  # It is given clean text, which the others make for themselves.
            own.assign(text=own["text"].map(benchmark_text)).to_csv(file, index=False)
            return ["-c", PEER_SCRIPT, file]
        own.to_csv(file, index=False)
        model = ["--model", str(scratch / "bart")] if method == "bart" else []
        return ["-m", "crowdtext", "aggregate", file, "--method", method, *model]

    costs = medians({method: command(method) for method in (PEER, "fast", "majority")})
    costs |= {method: measure(command(method)) for method in TASKS}
    rows = {method: (TASKS.get(method, len(tasks)), *cost) for method, cost in costs.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["tasks", "seconds", "peak MB"])
    table["ms a task"] = 1000 * table["seconds"] / table["tasks"]
    table["speed against ROVER"] = table["ms a task"][PEER] / table["ms a task"]
    return table.rename_axis("method").round(3)
