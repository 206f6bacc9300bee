"""Telling records of marked spans from those of transcriptions, by their keys. Nothing is validated here."""

import re
from collections.abc import Iterator

from crowdtext.formats.tables.records import Record

DOCCANO_FIELDS = ("label", "labels", "entities", "annotations")
_MEDIA_FIELDS = {"audio", "audio_filepath", "video", "image", "ocr"}
_MEDIA = re.compile(
    r"\.(wav|mp3|flac|ogg|opus|m4a|aac|mp4|webm|jpe?g|png|tiff?|pdf)(\?\S*)?$|^data:(audio|video|image)/",
    re.I,
)
_WHOLE_NUMBER = re.compile(r"\s*-?\d+(\.0*)?\s*")
_STUDIO_HISTORY = {"created_at", "updated_at", "was_cancelled", "last_action"}
_STUDIO_OWN_FIELDS = {"id", "annotator", "annotation_id", "lead_time", *_STUDIO_HISTORY}


def holds_spans(records: list[Record]) -> bool:
    """Also if they are from a project for marking spans in which nobody marked any."""
    if tasks := studio_tasks(records):
        return any(studio_spans(tasks)) or is_unmarked_studio(tasks)
    if is_prodigy(records):
        return any(map(_has_prodigy_spans, records)) or all(map(_is_unmarked_prodigy, records))
    return any(map(_has_doccano_spans, records)) or (
        bool(records) and all(map(_is_unmarked_doccano, records))
    )


def _objects(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _is_media(name: str, value: object) -> bool:
    return name.lower() in _MEDIA_FIELDS or (isinstance(value, str) and _MEDIA.search(value) is not None)


def _has_media(fields: Record) -> bool:
    return any(_is_media(name, value) for name, value in fields.items())


def studio_tasks(records: list[Record]) -> list[Record]:
    """The records as Label Studio's full JSON has them, or none if they are another tool's."""
    if any(
        isinstance(each.get("data"), dict) and each.keys() & {"annotations", "completions"}
        for each in records
    ):
        return records
    return list(map(_from_json_min, records)) if any("annotation_id" in each for each in records) else []


def _from_json_min(row: Record) -> Record:
    """JSON-MIN has one annotation a row, with its results among the task's own fields."""
    results = [
        {"type": "labels", "value": value}
        for own in row.values()
        for value in _objects(own)
        if "labels" in value
    ]
    data = {name: value for name, value in row.items() if name not in _STUDIO_OWN_FIELDS}
    annotation = {name: row.get(name) or None for name in _STUDIO_HISTORY}
    annotation |= {"completed_by": row.get("annotator"), "result": results}
    annotation["reviews"] = _objects(row.get("reviews"))
    annotations = [annotation] if row.get("annotation_id") else []
    return {"id": row.get("id"), "data": data, "annotations": annotations, "is_flat": True}


def _annotations(task: Record) -> list[Record]:
    return _objects(task.get("annotations") or task.get("completions"))


def studio_spans(tasks: list[Record]) -> Iterator[Record]:
    """The results that mark a text. Regions of a recording or an image have labels too."""
    for task in tasks:
        for result in (result for each in _annotations(task) for result in _objects(each.get("result"))):
            if str(result.get("type")).strip().lower() == "labels" and _is_in_text(result, task.get("data")):
                yield result


def _is_in_text(result: Record, data: object) -> bool:
    value, target = result.get("value"), str(result.get("to_name") or "")
    if not (isinstance(value, dict) and isinstance(data, dict)) or result.get("original_length"):
        return False
    if "startOffset" in value:  # In HTML, which the reader explains.
        return True
    if "channel" in value or not all(
        _WHOLE_NUMBER.fullmatch(str(value.get(end))) for end in ("start", "end")
    ):
        return False
    if isinstance(value.get("text"), str):
        return True
    return not (_is_media(target, data[target]) if target in data else _has_media(data | {target: ""}))


def is_unmarked_studio(tasks: list[Record]) -> bool:
    """JSON-MIN can't show this, since a typed answer looks like one of the task's fields there."""
    return any(map(_annotations, tasks)) and not any(
        "is_flat" in task
        or not isinstance(task.get("data"), dict)
        or any(each.get("result") for each in _annotations(task))
        or _has_media(task["data"])
        for task in tasks
    )


def is_prodigy(records: list[Record]) -> bool:
    """A doccano row may have a column of the user's that is called `answer`."""
    with_answer = [each for each in records if "answer" in each]
    return bool(with_answer) and (
        any(each.keys() & {"spans", "_input_hash"} for each in with_answer)
        or not any(map(_has_doccano_spans, records))
    )


def _has_prodigy_spans(row: Record) -> bool:
    return "transcript" not in row and any("start" in span for span in _objects(row.get("spans")))


def _is_unmarked_prodigy(row: Record) -> bool:
    """Any other field may hold what the annotator typed."""
    fields = {name for name in row if not name.startswith("_")}
    has_text = bool(row.keys() & {"spans", "_input_hash"}) and "text" in row
    is_manual = bool(row.keys() & {"spans", "tokens"}) and not fields & {
        *_MEDIA_FIELDS,
        "transcript",
        "user_input",
    }
    return has_text and (is_manual or fields <= {"text", "meta", "answer"})


def is_doccano_span(span: object) -> bool:
    return isinstance(span, list) or (isinstance(span, dict) and "start_offset" in span)


def _has_doccano_spans(row: Record) -> bool:
    # A table of answers may carry a tagger's entities along.
    is_answer = "audio_filepath" in row or {"task", "worker"} <= row.keys()
    lists = (own for name in DOCCANO_FIELDS if isinstance(own := row.get(name), list))
    return not is_answer and any(any(map(is_doccano_span, own)) for own in lists)


def _is_unmarked_doccano(row: Record) -> bool:
    is_empty = any(row.get(name) == [] for name in DOCCANO_FIELDS)
    return is_empty and "text" in row and not row.keys() & {"task", "worker"} and not _has_media(row)
