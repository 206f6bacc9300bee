"""Telling Label Studio's records, and those with marked spans, by their keys. Nothing is validated here."""

import re
from collections import Counter
from collections.abc import Container, Iterator

from crowdtext.formats.tables.records import Record, objects_in
from crowdtext.formats.tools.media import has_media, is_media

_WHOLE_NUMBER = re.compile(r"\s*-?\d+(\.0*)?\s*")
_STUDIO_HISTORY = {"created_at", "updated_at", "was_cancelled", "last_action"}
_STUDIO_OWN_FIELDS = {"id", "annotator", "annotation_id", "lead_time", *_STUDIO_HISTORY}


def is_studio_task(keys: Container[str]) -> bool:
    return "data" in keys and ("annotations" in keys or "completions" in keys)


def studio_tasks(records: list[Record]) -> list[Record]:
    """The records as Label Studio's full JSON has them, or none if they are another tool's."""
    if any(is_studio_task(each) and isinstance(each["data"], dict) for each in records):
        return records
    return list(map(_from_json_min, records)) if any("annotation_id" in each for each in records) else []


def _from_json_min(row: Record) -> Record:
    """JSON-MIN has one annotation a row, with its results among the task's own fields."""
    results = [
        {"type": "labels", "value": value}
        for own in row.values()
        for value in objects_in(own)
        if "labels" in value
    ]
    data = {name: value for name, value in row.items() if name not in _STUDIO_OWN_FIELDS}
    annotation = {name: row.get(name) or None for name in _STUDIO_HISTORY}
    annotation |= {"completed_by": row.get("annotator"), "result": results}
    annotation["reviews"] = objects_in(row.get("reviews"))
    annotations = [annotation] if row.get("annotation_id") else []
    return {"id": row.get("id"), "data": data, "annotations": annotations, "is_flat": True}


def _annotations(task: Record) -> list[Record]:
    return objects_in(task.get("annotations") or task.get("completions"))


def studio_spans(tasks: list[Record]) -> Iterator[Record]:
    """The results that mark a text. Regions of a recording or an image have labels too."""
    for task in tasks:
        for result in (result for each in _annotations(task) for result in objects_in(each.get("result"))):
            if str(result.get("type")).strip().lower() == "labels" and _is_in_text(result, task.get("data")):
                yield result


def controls(tasks: list[Record], kind: str) -> Counter[str]:
    """The names of the controls of this kind, such as "choices", and how many annotations use each."""
    return Counter(
        name
        for task in tasks
        for each in _annotations(task)
        for name in {
            str(result.get("from_name"))
            for result in objects_in(each.get("result"))
            if str(result.get("type")).strip().lower() == kind
        }
    )


def _is_in_text(result: Record, data: object) -> bool:
    value, target = result.get("value"), str(result.get("to_name") or "")
    if not (isinstance(value, dict) and isinstance(data, dict)) or result.get("original_length"):
        return False
    if "startOffset" in value:  # In HTML, which the reader explains.
        return True
    start, end = str(value.get("start")), str(value.get("end"))
    if "channel" in value or not (_WHOLE_NUMBER.fullmatch(start) and _WHOLE_NUMBER.fullmatch(end)):
        return False
    if isinstance(value.get("text"), str):
        return True
    return not (is_media(target, data[target]) if target in data else has_media(data | {target: ""}))


def is_unmarked_studio(tasks: list[Record]) -> bool:
    """JSON-MIN can't show this, since a typed answer looks like one of the task's fields there."""
    return any(map(_annotations, tasks)) and not any(
        "is_flat" in task
        or not isinstance(task.get("data"), dict)
        or any(each.get("result") for each in _annotations(task))
        or has_media(task["data"])
        for task in tasks
    )
