"""Each of our three ONNX graphs beside maintained runtimes. It needs `pip install ctranslate2 onnxscript`.

A stopped run goes on from its last finished step. `BENCH_GRAPHS` picks among the graphs, `BENCH_SHARE` scales
their workloads, and `BENCH_WHISPER` names another Whisper.
"""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from crowdtext.errors import InputError
from crowdtext.lab.project import runs_folder
from crowdtext.runtime.files import read_text, write_text
from tools.bench.processes import call
from tools.bench.rivals import language_model, tagger, whisper
from tools.bench.rivals.ways import FLOAT32, OURS, THREADS, convert, timed

GRAPHS = {"language_model": language_model, "whisper": whisper, "tagger": tagger}
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": str(THREADS),
    "CROWDTEXT_DEVICE": "cpu",
    "ORT_DISABLE_TELEMETRY": "1",
}


def _once(record: Path, function: Callable[..., Any], *arguments: object) -> dict[str, Any]:
    """The function's findings, and its process's peak memory."""
    if not record.exists():
        print(f"Running {record.parent.name}: {record.stem}", file=sys.stderr)
        cost, found = call(function, *arguments, environment=ENVIRONMENT)
        write_text(record, json.dumps(found | {"peak MB": cost.peak_mb}))
    return dict(json.loads(read_text(record)))


def _rows(name: str, folder: Path, share: float) -> Iterator[dict[str, Any]]:
    graph = GRAPHS[name]
    folder.mkdir(parents=True, exist_ok=True)
    job = _once(folder / "job.json", graph.job, share)
    outputs = {}
    for way, (_, steps) in graph.WAYS.items():
        made = [
            _once(folder / f"{step.__name__}.json", convert, graph.__name__, step.__name__, str(folder))
            for step in steps
        ]
        run = _once(folder / f"{way}.json", timed, graph.__name__, way, str(folder), time.time())
        outputs[way] = graph.compared(np.load(folder / f"{way}.npy"), job)
        gaps = np.abs(outputs[way] - outputs[FLOAT32])
        yield {
            "model": graph.MODEL,
            "way": way,
            "workload": job["workload"],
            "threads": THREADS,
            "conversion seconds": sum(each["seconds"] for each in made),
            "conversion peak MB": max((each["peak MB"] for each in made), default=0),
            "disk MB to convert": sum(each["disk MB"] for each in made),
            "disk MB kept": made[-1]["disk MB"] if made else 0,
            **run,
            "mean gap from float32": gaps.mean(),
            "largest gap": gaps.max(),
            "gap in": graph.COMPARED,
        }


def bench(_: Path) -> pd.DataFrame:
    if missing := [each for each in ("ctranslate2", "onnxscript") if not find_spec(each)]:
        raise InputError(f"The part 'runtimes' needs more packages: pip install {' '.join(missing)}")
    names = os.environ.get("BENCH_GRAPHS", "").split() or list(GRAPHS)
    if unknown := set(names) - set(GRAPHS):
        raise InputError(f"BENCH_GRAPHS has {min(unknown)!r}: choose from {', '.join(GRAPHS)}.")
    share = float(os.environ.get("BENCH_SHARE", 1))
    unfinished = runs_folder("cpu") / "unfinished_bench_runtimes"
    folder = unfinished / joblib.hash([share, whisper.MODEL, THREADS])
    table = pd.DataFrame([row for name in names for row in _rows(name, folder / name, share)])
    shutil.rmtree(unfinished)  # So that the next run times afresh.
    ours = table[table["way"] == OURS].set_index("model")["seconds"]
    table["time against ours"] = table["seconds"] / table["model"].map(ours)
    return table.set_index(["model", "way"]).round(4)
