"""The shipped emphasis model on SemEval's unlabelled test sentences, beside the paper's ensemble."""

import sys
import time
from pathlib import Path

import pandas as pd

from crowdtext.emphasis import EmphasisModel, read_semeval
from crowdtext.emphasis.model import SHIPPED
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.lab.datasets import locate
from tools.bench.processes import call, medians

PEER, PLAIN, QUICK = "the paper's ensemble", "shipped, float32", "shipped"
FILE, PHRASE = "semeval2020/test_data.txt", "Never stop learning"
START = f"""
import sys
from crowdtext.emphasis import EmphasisModel
EmphasisModel.load(*sys.argv[1:]).emphasize("{PHRASE}")
"""


def untrained_ensemble(folder: str) -> None:
    """The paper's three networks, at their published sizes, on one BERT. Weights don't change the time."""
    from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork

    members = [Architecture(head="majority"), Architecture(), Architecture(attention=True)]
    networks = [EmphasisNetwork(each, input_size=768, annotators=9) for each in members]
    EmphasisModel(networks, "google-bert/bert-base-cased", "max").save(folder)


def score_file(folder: str, precision: str) -> tuple[float, list[float]]:
    """Sentences a second once it has started, and the scores."""
    model, sentences = EmphasisModel.load(folder, precision), sentences_of(read_semeval(locate(FILE)))
    model.emphasize(PHRASE)
    started = time.perf_counter()
    scores = model.predict(sentences)
    return len(sentences) / (time.perf_counter() - started), scores.tolist()


def bench(scratch: Path) -> pd.DataFrame:
    call(untrained_ensemble, ensemble := str(scratch / "ensemble"))
    models = {PEER: [ensemble, "auto"], PLAIN: [str(SHIPPED), "float32"], QUICK: [str(SHIPPED), "auto"]}
    commands = {name: ["-c", START, *arguments] for name, arguments in models.items()}
    starts = medians(commands | {QUICK: ["-m", "crowdtext", "emphasize", PHRASE]})
    rows, words = {}, read_semeval(locate(FILE))
    for name, arguments in models.items():
        print(f"Timing {name}", file=sys.stderr)
        cost, (rate, words[name]) = call(score_file, *arguments)
        rows[name] = (starts[name].seconds, rate, cost.peak_mb)
    columns = ["start-up seconds", "sentences a second", "peak MB"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table["speed against the paper's"] = table["sentences a second"] / table["sentences a second"][PEER]
    gaps, top = (words[QUICK] - words[PLAIN]).abs(), words.groupby("sentence")[[PLAIN, QUICK]].idxmax()
    table.loc[QUICK, ["mean gap from float32", "largest gap"]] = gaps.mean(), gaps.max()
    table.loc[QUICK, "same top word"] = (top[PLAIN] == top[QUICK]).mean()
    return table.rename_axis("model").round(3)
