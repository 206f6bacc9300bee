"""`crowdtext merge` on a hundred thousand tasks, on a million, and on a Dask cluster."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.aggregation import read_answers
from crowdtext.cli import main
from crowdtext.lab.datasets import locate
from crowdtext.text.english import english
from tools.bench.loopback import loopback_cluster
from tools.bench.processes import call, run
from tools.bench.ratios import Row, ratio_table

FEW, MANY = 100_000, 1_000_000
ADDED_WORDS = 20_000


def write_crowd(file: str, count: int) -> None:
    """Copies of VLDB's tasks, each copy with new workers. One more word makes a task's answers its own."""
    answers, rng = read_answers(locate("vldb2021/test/responses.csv")), np.random.default_rng(0)
    task, tasks = pd.factorize(answers["task"])
    words = np.array(english().words[:ADDED_WORDS], dtype=object)
    for copy, start in enumerate(range(0, count, len(tasks))):
        own = answers.assign(
            task=start + task,
            worker=answers["worker"] + f"-{copy}",
            text=answers["text"] + " " + rng.choice(words, len(tasks))[task],
        )
        own[own["task"] < count].to_csv(file, mode="a" if copy else "w", header=not copy, index=False)


def merge_on_dask(arguments: list[str]) -> int:
    with loopback_cluster() as cluster:
        return main([*arguments, "--scheduler", cluster.address])


def bench(scratch: Path) -> pd.DataFrame:
    file, merged, workers = (scratch / f"{name}.csv" for name in ("answers", "merged", "workers"))
    arguments = ["merge", str(file), "-o", str(merged), "--workers", str(workers)]
    # As from a user's shell: make's settings for tensors would keep freed memory.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("MALLOC", "GLIBC"))
    }

    def merge(count: int) -> Row:
        print(f"Timing {count:,} tasks", file=sys.stderr)
        call(write_crowd, str(file), count)
        return Row(count, *run([sys.executable, "-m", "crowdtext", *arguments], environment)[0])

    # The small run comes before and after the large one, because a shared machine's speed drifts.
    before, many, after = map(merge, (FEW, MANY, FEW))
    local = merged.read_bytes(), workers.read_bytes()
    cost, status = call(merge_on_dask, arguments, environment=environment)
    if status or (merged.read_bytes(), workers.read_bytes()) != local:
        raise RuntimeError("The cluster didn't give the local results.")
    few = Row(FEW, (before.seconds + after.seconds) / 2, max(before.peak_mb, after.peak_mb))
    ways = {f"{FEW:,} tasks": few, f"{MANY:,} tasks": many, f"{FEW:,} on 2 Dask workers": Row(FEW, *cost)}
    return ratio_table({"fast": ways})
