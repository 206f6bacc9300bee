"""The shipped emphasis model on SemEval's unlabelled test sentences, beside the paper's ensemble."""

import sys
from pathlib import Path

import pandas as pd

from crowdtext.emphasis import EmphasisModel, read_semeval
from crowdtext.emphasis.model import SHIPPED
from crowdtext.lab.datasets import locate
from tools.bench.processes import call, measure

PEER = "the paper's ensemble"
# With no file, it stops after its first result: that is the start-up.
SCRIPT = """
import sys
from crowdtext.emphasis import EmphasisModel, read_semeval
from crowdtext.emphasis.readers.semeval import sentences_of
folder, *files = sys.argv[1:]
model = EmphasisModel.load(folder)
model.emphasize("Never stop learning")
for file in files:
    model.predict(sentences_of(read_semeval(file)))
"""


def untrained_ensemble(folder: str) -> None:
    """The paper's three networks, at their published sizes, on one BERT. Weights don't change the time."""
    from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork

    members = [Architecture(head="majority"), Architecture(), Architecture(attention=True)]
    networks = [EmphasisNetwork(each, input_size=768, annotators=9) for each in members]
    EmphasisModel(networks, "google-bert/bert-base-cased", "max").save(folder)


def bench(scratch: Path) -> pd.DataFrame:
    file, ensemble = locate("semeval2020/test_data.txt"), scratch / "ensemble"
    count = read_semeval(file)["sentence"].nunique()
    call(untrained_ensemble, str(ensemble))
    rows = {}
    for model, folder in {PEER: ensemble, "shipped": SHIPPED}.items():
        print(f"Timing {model}", file=sys.stderr)
        command = ["-c", SCRIPT, str(folder)]
        (start_up, _), (whole, memory) = measure(command), measure([*command, str(file)])
        rows[model] = (start_up, count / (whole - start_up), memory)
    columns = ["start-up seconds", "sentences a second", "peak MB"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table["speed against the paper's"] = table["sentences a second"] / table["sentences a second"][PEER]
    return table.rename_axis("model").round(3)
