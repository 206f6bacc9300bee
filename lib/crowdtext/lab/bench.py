"""`make bench`: each aggregator as a whole process on VLDB, beside crowd-kit's ROVER."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from crowdtext.aggregation import normalise, read_answers
from crowdtext.aggregation.bart import save_bart
from crowdtext.aggregation.protocol import hash_order, load_split
from crowdtext.errors import InputError
from crowdtext.files import write_text
from crowdtext.lab.datasets import locate
from crowdtext.lab.project import runs_folder

PEER = "crowd-kit's ROVER"
PEER_SCRIPT = """
import sys, pandas
from crowdkit.aggregation import ROVER
answers = pandas.read_csv(sys.argv[1], keep_default_na=False)
ROVER(str.split, " ".join).fit_predict(answers).to_csv(sys.stdout)
"""
REPEATS = 3
# The slow methods get fewer tasks, and one run.
TASKS = {"best": 300, "hrrasa": 300, "bart": 30}


def measure(arguments: list[str]) -> tuple[float, float]:
    """The seconds, and the peak memory in MB, of Python with these arguments."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def brief_bart(folder: Path) -> None:
    """A model of notebook 05's size and decoding, tuned just enough to write texts of the right length."""
    from crowdtext.aggregation.fine_tuning import Recipe, fine_tune

    split = load_split("compact", locate)
    recipe = Recipe(model="facebook/bart-base", shuffles=0, epochs=1, learning_rate=5e-5, evaluations=1)
    tuned = fine_tune(recipe, split.train.first(400), split.select.first(8), runs_folder("cpu") / "cache")
    save_bart(tuned.decoder().seq2seq, folder, beams=5, orders=3)


def bench(scratch: Path) -> pd.DataFrame:
    answers = read_answers(locate("vldb2021/test/responses.csv"))
    tasks, file = hash_order(answers["task"]), str(scratch / "answers.csv")
    # In a process of its own: Linux counts a parent's memory in the peak of each later child.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(brief_bart, scratch / "bart").result()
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
        runs = sorted(measure(command) for _ in range(1 if method in TASKS else REPEATS))
        rows[method] = (count, *runs[len(runs) // 2])
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["tasks", "seconds", "peak MB"])
    table["ms a task"] = 1000 * table["seconds"] / table["tasks"]
    table["speed against ROVER"] = table["ms a task"][PEER] / table["ms a task"]
    return table.rename_axis("method").round(3)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as folder:
            result = bench(Path(folder))
    except InputError as error:
        sys.exit(str(error))
    runs_folder("cpu").mkdir(parents=True, exist_ok=True)
    write_text(runs_folder("cpu") / "bench.csv", result.to_csv(lineterminator="\n"))
    print(result.to_string())
