"""The data that the review page's script draws."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from crowdtext.aggregation.review.corrections import public_id
from crowdtext.aggregation.review.partly_checked import Part
from crowdtext.aggregation.review.places import Located
from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.formats.transcripts.timeline.words import Word
from crowdtext.merging.answers import as_text
from crowdtext.report.passages import passages
from crowdtext.report.recordings import recording_in


def review_data(
    tasks: pd.DataFrame,
    texts: Iterable[tuple[Located, list[Part] | None, list[Word]]],
    answers: pd.DataFrame,
    workers: pd.Index,
    task_columns: Mapping[Any, Mapping[Any, Any]],
) -> dict[str, Any]:
    """`workers`' names, the `tasks` in their given order, and the `key` under which a browser keeps edits.

    `tasks` has `confidence`, `expected_errors`, `truth`, `queued` and `corrected`. `texts` has each one's
    text, its parts if it is partly checked, and its words if they have speakers or times.
    """
    number = {worker: at for at, worker in enumerate(workers.tolist())}
    typed: dict[Any, list[tuple[int, str]]] = defaultdict(list)
    for task, worker, text in _rows(answers.assign(text=as_text(answers["text"])), "task", "worker", "text"):
        if worker in number or text:
            typed[task].append((number.get(worker, len(number)), text))

    records = []
    for task, row, (merged, parts, spoken) in zip(tasks.index, tasks.to_dict("records"), texts, strict=True):
        name, field = str(task).rsplit(SEPARATOR, 1) if SEPARATOR in str(task) else (str(task), "")
        record = {
            "id": public_id(task),
            "confidence": round(row["confidence"], 2),
            "errors": round(row["expected_errors"], 1),
            "workers": [worker for worker, _ in typed[task]],
            "passages": [
                {key: value for key, value in each._asdict().items() if value is not None}
                for each in passages(merged, [text for _, text in typed[task]], parts, spoken)
            ],
        }
        audio = recording_in([*task_columns.get(name if field else task, {}).items(), ("task", name)])
        optional = {"audio": audio, "queued": row["queued"], "corrected": row["corrected"]}
        record |= {key: value for key, value in optional.items() if value}
        record |= {"name": public_id(name), "field": field} if field else {}
        records.append(record | ({"truth": row["truth"]} if isinstance(row["truth"], str) else {}))
    # Edits name a task by its rank and a passage by its place, so they fit only the same texts in that order.
    shown = json.dumps([(each["id"], each["passages"]) for each in records])
    key = hashlib.sha256(shown.encode()).hexdigest()[:16]
    return {"key": key, "workers": [*map(str, number), ""], "tasks": records}


def _rows(table: pd.DataFrame, *columns: str) -> "zip[tuple[Any, ...]]":
    return zip(*(table[column].tolist() for column in columns), strict=True)
