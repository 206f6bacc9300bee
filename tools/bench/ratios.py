"""Tables in which each way to do a job stands beside the first."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import yaml

from crowdtext.lab.project import project_root
from crowdtext.runtime.files import read_text
from tools.bench.processes import call

PLAIN = "Plain float32 loop"
Timed = tuple[int, float, None]


class Row(NamedTuple):
    items: int
    seconds: float
    peak_mb: float


def profile_parameters(profile: str, notebook: str) -> dict[str, Any]:
    return dict(yaml.safe_load(read_text(project_root() / "params" / profile / f"{notebook}.yaml")))


def in_turns(
    ways: Mapping[str, Callable[..., tuple[int, float, Any]]], rounds: Sequence[Sequence[object]]
) -> tuple[dict[str, Row], dict[str, list[Any]]]:
    """Each way's summed cost, and its results. They take turns, because a shared machine's speed drifts.

    A way gets a round's arguments, and returns its number of items, the seconds they took, and a result.
    """
    rows = dict.fromkeys(ways, Row(0, 0, 0))
    results: dict[str, list[Any]] = {name: [] for name in ways}
    for arguments in rounds:
        for name, way in ways.items():
            print(f"Timing {name}", file=sys.stderr)
            cost, (items, seconds, result) = call(way, *arguments)
            so_far = rows[name]
            rows[name] = Row(
                so_far.items + items, so_far.seconds + seconds, max(so_far.peak_mb, cost.peak_mb)
            )
            results[name].append(result)
    return rows, results


def ratio_table(jobs: Mapping[str, Mapping[str, Row]]) -> pd.DataFrame:
    """`speed` is in items a second, against the job's first way."""
    rows = {(job, way): row for job, ways in jobs.items() for way, row in ways.items()}
    index = pd.MultiIndex.from_tuples(list(rows), names=["job", "way"])
    table = pd.DataFrame(list(rows.values()), index).rename(columns={"peak_mb": "peak MB"})
    rate = table["items"] / table["seconds"]
    return table.assign(speed=rate / rate.groupby("job").transform("first")).round(2)
