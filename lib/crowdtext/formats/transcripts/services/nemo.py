"""NeMo's manifest: a record for each recording, which may have its true text too."""

from pathlib import Path, PureWindowsPath
from typing import Any

from crowdtext.formats.transcripts.transcript import Transcript, seconds_in, text_in


def is_manifest(records: list[Any]) -> bool:
    return isinstance(records[0], dict) and "audio_filepath" in records[0]


def read_manifest(path: Path, records: list[Any]) -> list[Transcript]:
    places = [f"{path}, record {number}" for number in range(1, len(records) + 1)]
    audio = [text_in(each, "audio_filepath", place) for each, place in zip(records, places, strict=True)]
    stems = {each: PureWindowsPath(each).stem for each in audio}  # It parts at either kind of slash.
    are_distinct = len(set(stems.values())) == len(stems)
    transcripts = []
    for record, file, place in zip(records, audio, places, strict=True):
        name = stems[file] if are_distinct else file
        if offset := seconds_in(record.get("offset") or 0, place):
            name += f"@{offset:.3f}"
        truth = None if record.get("text") in (None, "") else text_in(record, "text", place)
        transcripts.append(Transcript(name, text_in(record, "pred_text", place), truth=truth))
    return transcripts
