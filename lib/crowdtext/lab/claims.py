"""The scoreboard's claims, which are rows of a file, and the figures of ours that each is judged by."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.evaluation.intervals import Interval
from crowdtext.lab.verdicts import (
    NOT_RUN,
    UNCHECKED,
    Finding,
    counted,
    gained,
    measured,
    mostly,
    not_gained,
    observed,
)

# A table's name, then a row's, to our figure there.
Evidence = Mapping[str, Mapping[str, Interval]]
NO_FIGURE = Interval(math.nan, math.nan, math.nan)


class Claim(NamedTuple):
    """One row of the file, as text. Notebook 09 explains the columns."""

    paper: str
    topic: str
    claim: str
    theirs: str
    rule: str
    tolerance: str
    table: str
    row: str
    run: str
    note: str
    main: str

    @property
    def value(self) -> float:
        return float(self.theirs or "nan")

    @property
    def digits(self) -> int:
        return len(self.theirs.partition(".")[2])


class SmallerRun(NamedTuple):
    """A run of ours with less training than the paper's, and whether it removes as many of ROVER's errors."""

    description: str
    is_as_good: bool


RULES: dict[str, Callable[[Claim, Interval], Finding]] = {
    "count": lambda claim, ours: counted(claim.value, ours.mean, claim.digits),
    "score": lambda claim, ours: measured(
        claim.value, ours, claim.digits, float(claim.tolerance) if claim.tolerance else None
    ),
    "gain": lambda claim, ours: gained(ours, claim.value),
    "loss": lambda claim, ours: gained(Interval(-ours.mean, -ours.high, -ours.low), claim.value),
    "no gain": lambda claim, ours: not_gained(ours, float(claim.tolerance)),
    "most of a sample": lambda _, ours: mostly(ours),
    "most": lambda _, ours: observed(ours.mean, 50),
    "any": lambda _, ours: observed(ours.mean, 0),
    "none": lambda claim, ours: Finding(claim.value, *ours, UNCHECKED, ""),
}


def read_claims(path: Path) -> list[Claim]:
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    claims = [Claim(**row) for _, row in rows.iterrows()]
    for claim in claims:
        if claim.rule not in RULES:
            raise InputError(
                f"{path}: {claim.claim!r} has the rule {claim.rule!r}. Choose from {', '.join(RULES)}."
            )
    return claims


def intervals_in(table: pd.DataFrame) -> dict[str, Interval]:
    """Our figure in each row of a notebook's table. A row with two labels is named "first: second"."""
    value = next(name for name in ("ours", "difference", "ratio") if name in table)
    figures = table.reindex(columns=[value, "low", "high"])
    return {
        ": ".join(labels) if isinstance(labels, tuple) else str(labels): Interval(*row)
        for labels, row in figures.iterrows()
    }


def judge(claim: Claim, evidence: Evidence, smaller_runs: Mapping[str, SmallerRun]) -> Finding:
    ours = evidence.get(claim.table, {}).get(claim.row, NO_FIGURE)
    if math.isnan(ours.mean) and claim.rule != "none":
        return Finding(claim.value, *ours, NOT_RUN, f"notebook {claim.table[:2]} tests it")
    finding = RULES[claim.rule](claim, ours).noting(claim.note)
    if (run := smaller_runs.get(claim.run)) is None:
        return finding
    if claim.rule == "score":
        return finding.of_a_smaller_run(run.description, is_as_good=run.is_as_good)
    return finding.noting(f"with {run.description}")
