"""Counting errors beside jiwer and NIST's sclite, on made-up texts with about one error in eight words."""

import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import Timer

import jiwer
import pandas as pd

from crowdtext.aggregation import error_counts
from crowdtext.cli import main

SIZES = [(1, 15), (3000, 15), (30, 200), (4, 1500), (1, 30_000)]  # Texts, and words in each.


def bench(scratch: Path) -> pd.DataFrame:
    rows = {}
    for count, length in SIZES:
        truths, texts = _texts(count, length)
        for unit, peer in (("words", jiwer.process_words), ("characters", jiwer.process_characters)):
            sides = (pd.Series([" ".join(words) for words in side]) for side in (truths, texts))
            true, given = sides
            ours = partial(error_counts, true, given, characters=unit == "characters", as_typed=True)
            job = f"{unit}, {count:,} x {length:,} words"
            rows[job, "jiwer"] = _seconds(ours), _seconds(partial(peer, true.tolist(), given.tolist()))
        if shutil.which("sctk") and length < 1000:  # sclite is very slow on longer segments.
            for kind, files in _nist_files(scratch, truths, texts).items():
                arguments = ["score", "pooled-wer", *files[::2], "-o", str(scratch / "scores.csv")]
                nist = ["sctk", "sclite", "-r", *files[:2], "-h", *files[2:], "-i", "spu_id", "-D"]
                theirs = _seconds(partial(subprocess.run, nist, check=True, capture_output=True))
                job = f"{kind}, {count:,} x {length:,} words"
                rows[job, "sclite"] = _seconds(partial(main, arguments)), theirs
                command = partial(subprocess.run, [sys.executable, "-m", "crowdtext", *arguments], check=True)
                rows[f"{job}, with Python's start", "sclite"] = _seconds(command), theirs
    table = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["job", "peer"]))
    return table.set_axis(["seconds", "peer's seconds"], axis=1).round(6)


def _seconds(job: Callable[[], object]) -> float:
    runs, _ = Timer(job).autorange()
    return min(Timer(job).repeat(3, runs)) / runs


def _texts(count: int, length: int) -> tuple[list[list[str]], list[list[str]]]:
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 7))) for _ in range(5000)]
    truths = [rng.choices(vocabulary, k=length) for _ in range(count)]

    def heard(word: str) -> list[str]:
        return [word] if rng.random() < 0.9 else rng.choices(vocabulary, k=rng.randrange(3))

    return truths, [[each for word in truth for each in heard(word)] for truth in truths]


def _nist_files(folder: Path, truths: list[list[str]], texts: list[list[str]]) -> dict[str, list[str]]:
    """The reference, its format, the predictions and theirs. Every TRN line starts with an alternation."""
    lines = {
        "ref.trn": [f"{{ uh / @ }} {' '.join(words)} (s_{at})" for at, words in enumerate(truths)],
        "hyp.trn": [f"{' '.join(words)} (s_{at})" for at, words in enumerate(texts)],
        "ref.stm": [
            f"{at // 50:03} 1 ann {at * 9} {at * 9 + 9} {' '.join(words)}" for at, words in enumerate(truths)
        ],
        "hyp.ctm": [
            f"{at // 50:03} 1 {9 * (at + place / len(words)):.3f} 0.004 {word}"
            for at, words in enumerate(texts)
            for place, word in enumerate(words)
        ],
    }
    for name, own in lines.items():
        (folder / name).write_text("\n".join(own) + "\n", encoding="utf-8")
    files = [each for name in lines for each in (str(folder / name), name[-3:])]
    return {"alternations": files[:4], "STM": files[4:]}
