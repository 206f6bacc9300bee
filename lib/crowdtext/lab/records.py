"""Records: the numbers that a costly run leaves for each item, from which every table and figure follows."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from crowdtext.emphasis.metrics import MATCH_SIZES, contributions_of, match_by_sentence
from crowdtext.errors import InputError
from crowdtext.evaluation.intervals import Interval, crossed_interval
from crowdtext.evaluation.word_errors import word_errors
from crowdtext.lab.project import PROVENANCE, project_root
from crowdtext.runtime.files import read_text, sha256
from crowdtext.text.normalising import benchmark_text

RECORDS = "records"
MATCH_COLUMNS = [f"Match_{m}" for m in MATCH_SIZES]


def read_record(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"task": str})


def published_provenance(notebook: str) -> Any:
    return json.loads(read_text(project_root() / "figures" / notebook / PROVENANCE))


def published_record(notebook: str, name: str) -> Path:
    """A record in `figures/`, if it is still what its run wrote."""
    path = project_root() / "figures" / notebook / RECORDS / f"{name}.csv"
    written = published_provenance(notebook).get("records_sha256", {})
    if not path.exists() or sha256(path) != written.get(name):
        raise InputError(f"{path}: is missing, cut short or changed. Restore it with git.")
    return path


def match_records(
    gold: pd.DataFrame, scores: Mapping[Any, npt.ArrayLike], names: Sequence[str]
) -> pd.DataFrame:
    """Match at each m, for each run and sentence. `names` are those of the parts of a key of `scores`."""
    tables = {
        run: match_by_sentence(gold, own).set_axis(MATCH_COLUMNS, axis=1) for run, own in scores.items()
    }
    records: pd.DataFrame = pd.concat(tables, names=list(names)).reset_index()
    return records


def match_at_each_m(records: pd.DataFrame) -> pd.DataFrame:
    """A record's Match_m is a rounded count over m. This restores the fraction."""
    return pd.DataFrame({f"Match_{m}": (records[f"Match_{m}"] * m).round() / m for m in MATCH_SIZES})


def match_of(records: pd.DataFrame) -> float:
    """One run's Match."""
    return float(match_at_each_m(records).mean().mean())


def contributions(records: pd.DataFrame) -> npt.NDArray[np.float64]:
    """One run's value for each sentence, whose mean is its Match."""
    return contributions_of(match_at_each_m(records))


def paired_gain(better: pd.DataFrame, worse: pd.DataFrame) -> Interval:
    """The Match that one model gains over another, on the seeds that both have."""
    ahead, behind = (dict(list(records.groupby("seed"))) for records in (better, worse))
    return crossed_interval(
        [contributions(ahead[seed]) - contributions(behind[seed]) for seed in ahead if seed in behind]
    )


def error_records(
    truths: "pd.Series[str]", texts: "pd.Series[str]", *, as_typed: bool = False
) -> pd.DataFrame:
    """Each task's word errors and true length, as the benchmarks count them. A missing text is empty."""
    sides = truths, texts.reindex(truths.index, fill_value="")
    pairs = zip(*(each if as_typed else map(benchmark_text, each) for each in sides), strict=True)
    counts = [word_errors(truth, text, as_typed=as_typed) for truth, text in pairs]
    return pd.DataFrame(counts, truths.index.rename("task"), ["errors", "length"])


def accuracy_of(records: pd.DataFrame) -> "pd.Series[float]":
    """Each row's word accuracy. Their mean is AWAcc."""
    return 100 * (1 - records["errors"] / records["length"].clip(lower=1)).clip(lower=0)
