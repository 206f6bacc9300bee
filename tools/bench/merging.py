"""`crowdtext merge` beside `aggregate` on VLDB, on one long recording, and on the other real crowds."""

from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from crowdtext.aggregation.protocol import load_crowdspeech
from crowdtext.lab.datasets import locate, locate_folder
from crowdtext.lab.real_crowds.crowds import CROWDS
from tools.bench.processes import measure, medians

LENGTHS = (15_000, 50_000)


def bench(scratch: Path) -> pd.DataFrame:
    vldb, file = str(locate("vldb2021/test/responses.csv")), str(scratch / "answers.csv")
    rows = medians({f"{name}, VLDB": ["-m", "crowdtext", name, vldb] for name in ("aggregate", "merge")})
    clips = load_crowdspeech("dev-clean", locate)
    words = clips.truths.map(lambda text: len(text.split())).cumsum()
    for length in LENGTHS:
        answers = clips.first(int((words < length).sum()) + 1).answers.sort_values("task", kind="stable")
        texts = answers.groupby(answers.groupby("task").cumcount())["text"].agg(" ".join)
        pd.DataFrame({"task": "joined", "text": texts}).to_csv(file, index=False)
        rows[f"merge, 7 answers of {length:,} words"] = measure(["-m", "crowdtext", "merge", file])
    data = SimpleNamespace(data_file=locate, data_folder=locate_folder)
    crowds = {name: read(data).answers for name, read in CROWDS.items()}
    entries = crowds["Directories"]
    crowds["Directories ten times"] = pd.concat(
        entries.assign(task=f"{at}/" + entries["task"]) for at in range(10)
    )
    for name, answers in crowds.items():
        answers.to_csv(file, index=False)
        count = sum(len(text.split()) for text in answers["text"])
        rows[f"merge, {name}, {count:,} words"] = measure(["-m", "crowdtext", "merge", file])
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["seconds", "peak MB"])
    return table.rename_axis("job").round(2)
