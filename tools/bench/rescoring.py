"""`best` and `best-small` on short sentences, and on longer and harder clips."""

from pathlib import Path

import pandas as pd

from crowdtext.aggregation import read_answers
from crowdtext.evaluation.held_out import hash_order
from crowdtext.lab.datasets import locate
from tools.bench.processes import measure

FILES = {"VLDB": "vldb2021/test/responses.csv", "dev-other": "crowdspeech/crowdspeech-dev-other-crowd.tsv"}
# The part "aggregation" has best on VLDB.
JOBS = (("best-small", "VLDB"), ("best-small", "dev-other"), ("best", "dev-other"))
TASKS = 300


def bench(scratch: Path) -> pd.DataFrame:
    rows, file = {}, str(scratch / "answers.csv")
    for method, name in JOBS:
        answers = read_answers(locate(FILES[name]))
        answers[answers["task"].isin(hash_order(answers["task"])[:TASKS])].to_csv(file, index=False)
        rows[method, name] = (TASKS, *measure(["-m", "crowdtext", "aggregate", file, "--method", method]))
    table = pd.DataFrame(rows, ["tasks", "seconds", "peak MB"]).T.astype({"tasks": int})
    table["ms a task"] = 1000 * table["seconds"] / TASKS
    return table.rename_axis(["method", "data"]).round(1)
