"""`crowdtext merge` beside `aggregate` and crowd-kit's ROVER on VLDB, and on one long recording."""

from pathlib import Path

import pandas as pd

from crowdtext.aggregation import normalise, read_answers
from crowdtext.aggregation.protocol import load_crowdspeech
from crowdtext.lab.datasets import locate
from tools.bench.aggregation import PEER, PEER_SCRIPT
from tools.bench.processes import measure

LENGTHS = (15_000, 50_000)


def bench(scratch: Path) -> pd.DataFrame:
    vldb, file = str(locate("vldb2021/test/responses.csv")), str(scratch / "answers.csv")
    answers = read_answers(vldb)
    answers.assign(text=answers["text"].map(normalise)).to_csv(file, index=False)
    rows = {f"{PEER}, VLDB": measure(["-c", PEER_SCRIPT, file])}
    rows |= {
        f"{command}, VLDB": measure(["-m", "crowdtext", command, vldb]) for command in ("aggregate", "merge")
    }
    clips = load_crowdspeech("dev-clean", locate)
    words = clips.truths.map(lambda text: len(text.split())).cumsum()
    for length in LENGTHS:
        answers = clips.first(int((words < length).sum()) + 1).answers.sort_values("task", kind="stable")
        texts = answers.groupby(answers.groupby("task").cumcount())["text"].agg(" ".join)
        pd.DataFrame({"task": "joined", "text": texts}).to_csv(file, index=False)
        rows[f"merge, 7 answers of {length:,} words"] = measure(["-m", "crowdtext", "merge", file], repeats=1)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["seconds", "peak MB"])
    return table.rename_axis("job").round(2)
