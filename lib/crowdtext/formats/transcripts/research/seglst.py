"""SegLST, of CHiME and MeetEval: a JSON list of segments, with their recordings, speakers and times."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.research.stm import NOBODY
from crowdtext.formats.transcripts.timeline.cues import segments_of
from crowdtext.formats.transcripts.timeline.words import Timeline
from crowdtext.formats.transcripts.transcript import Cue, Transcript, seconds_in, timed_transcript


def is_seglst(records: list[Any]) -> bool:
    return bool(records) and isinstance(records[0], dict) and {"session_id", "words"} <= records[0].keys()


def read_seglst(path: Path, records: list[Any]) -> list[Transcript]:
    cues: dict[str, list[Cue]] = defaultdict(list)
    for number, record in enumerate(records, start=1):
        place = f"{path}, segment {number}"
        words = record["words"] if is_seglst([record]) else None
        words = words if isinstance(words, list) else [words]
        if not all(isinstance(word, str) for word in words):
            raise InputError(f"{place}: needs a session_id, and its text under 'words'.")
        start, end = (_seconds(record.get(name), place) for name in ("start_time", "end_time"))
        speaker = "" if record.get("speaker") in (None, NOBODY) else str(record["speaker"])
        cues[unicodedata.normalize("NFC", str(record["session_id"]).strip())].append(
            Cue(" ".join(words).strip(), start, end, speaker)
        )
    for own in cues.values():
        if not any(math.isnan(cue.start) for cue in own):
            own.sort(key=lambda cue: cue.start)
    return [timed_transcript(recording, own) for recording, own in cues.items()]


def _seconds(value: Any, place: str) -> float:
    if isinstance(value, dict):  # CHiME-5 has a time for each microphone.
        value = value.get("original", value)
    if clock := re.fullmatch(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)", str(value)):
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
    return math.nan if str(value) in ("None", "nan") else seconds_in(value, place)


def format_seglst(timelines: dict[str, Timeline]) -> str:
    """By their tasks. A silent recording gets an empty segment, so that a scorer still finds it."""
    records = [
        {"session_id": task, "speaker": cue.speaker or NOBODY}
        | ({} if math.isnan(cue.start) else {"start_time": cue.start, "end_time": cue.end})
        | {"words": cue.text}
        for task, timeline in timelines.items()
        for cue in segments_of(timeline) or [Cue("", 0, 0)]
    ]
    return json.dumps(records, ensure_ascii=False, indent=2) + "\n"
