"""Each aggregator as a whole process on VLDB, beside crowd-kit's ROVER."""

import sys
from pathlib import Path

import pandas as pd

from crowdtext.aggregation import normalise, read_answers
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.evaluation.held_out import hash_order
from crowdtext.lab.datasets import locate
from tools.bench.decoding import tuned_bart
from tools.bench.processes import call, measure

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
    tasks, file = hash_order(answers["task"]), str(scratch / "answers.csv")
    call(write_bart, str(scratch / "bart"))
    aggregate = ["-m", "crowdtext", "aggregate", file, "--method"]
    commands = {
        PEER: ["-c", PEER_SCRIPT, file],
        **{method: [*aggregate, method] for method in ("fast", "majority", "best", "hrrasa")},
        "bart": [*aggregate, "bart", "--model", str(scratch / "bart")],
    }
    rows = {}
    for method, command in commands.items():
        print(f"Timing {method}", file=sys.stderr)
        count = TASKS.get(method, len(tasks))
        own = answers[answers["task"].isin(tasks[:count])]
        if method == PEER:  # It is given clean text, which the others make for themselves.
            own = own.assign(text=own["text"].map(normalise))
        own.to_csv(file, index=False)
        rows[method] = (count, *(measure(command, repeats=1) if method in TASKS else measure(command)))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["tasks", "seconds", "peak MB"])
    table["ms a task"] = 1000 * table["seconds"] / table["tasks"]
    table["speed against ROVER"] = table["ms a task"][PEER] / table["ms a task"]
    return table.rename_axis("method").round(3)
