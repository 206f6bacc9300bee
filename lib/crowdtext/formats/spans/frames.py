"""Marked spans that a user holds in a DataFrame."""

from collections.abc import Iterator, Mapping
from operator import index
from typing import Any

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.spans.spans import Marks


def marks_in_frame(answers: pd.DataFrame) -> Iterator[Marks]:
    """One answer a row: `task`, `text`, `spans` and, if known, `worker`."""
    rows = answers.reindex(columns=["task", "text", "worker", "spans"]).itertuples(name=None)
    for number, task, text, worker, given in rows:
        place = f"Row {number} of the answers"
        if pd.isna(task) or not isinstance(text, str):
            raise InputError(f"{place} lacks its task or its text. Give spans with both.")
        try:
            found = [_parts(span) for span in given]
        except (TypeError, KeyError, ValueError):
            raise InputError(
                f"{place} has the spans {str(given)[:80]}. Give a list of (start, end, label), or of "
                "dictionaries with those keys. It is empty if the worker marked nothing."
            ) from None
        spans, labels = [span[:2] for span in found], tuple(span[2] for span in found)
        yield Marks(place, str(task), text, "" if pd.isna(worker) else str(worker), spans, labels=labels)


def _parts(span: Any) -> tuple[int, int, str]:
    start, end, *label = (
        (span["start"], span["end"], span.get("label", "")) if isinstance(span, Mapping) else span
    )
    return index(start), index(end), str(label[0]) if label else ""
