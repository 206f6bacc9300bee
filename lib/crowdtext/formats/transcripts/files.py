"""Which reader a transcript's file calls for: by its ending, and for JSON by its shape."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crowdtext.errors import InputError
from crowdtext.formats.kinds import OtherKindError, refuse_known_kind
from crowdtext.formats.pages.files import PAGE_ENDINGS, read_page
from crowdtext.formats.transcripts.plain.kaldi import is_named_text, read_kaldi
from crowdtext.formats.transcripts.plain.texts import read_txt
from crowdtext.formats.transcripts.research.ctm import read_ctm
from crowdtext.formats.transcripts.research.nlp import read_nlp
from crowdtext.formats.transcripts.research.seglst import is_seglst, read_seglst
from crowdtext.formats.transcripts.research.stm import read_stm
from crowdtext.formats.transcripts.research.trn import read_trn
from crowdtext.formats.transcripts.services.nemo import is_manifest, read_manifest
from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.shapes import is_crowds, is_service, read_service, why_unread
from crowdtext.formats.transcripts.subtitles import read_subtitles
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.runtime.files import decode, ending_of, read_bytes

JSON_ENDINGS = (".json", ".jsonl")
# whisper.cpp leaves control characters unescaped.
_DECODER = json.JSONDecoder(strict=False)
_SPACE, _OPENING = re.compile(r"\s*"), re.compile(r"[\s\[]*")


def _json_values(path: Path, content: str) -> Iterator[Any]:
    at = 0
    try:
        while (at := _SPACE.match(content, at).end()) < len(content):  # type: ignore[union-attr]
            value, at = _DECODER.raw_decode(content, at)
            yield from value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: is not valid JSON ({error.msg}). "
            "Check that the file is whole."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: its JSON is nested too deeply, or has too long a number.") from None


def _read_json(path: Path, content: str) -> list[Transcript]:
    records = list(_json_values(path, content))
    if not records:
        if content.strip():
            return []
        raise InputError(f"{path}: is empty. Run that recogniser again, or leave it out.")
    if is_seglst(records):
        return read_seglst(path, records)
    if is_manifest(records):
        return read_manifest(path, records)
    if part := _part_of_a_reply(records[0]):
        return read_service(Node({part: records}, str(path)))
    if not is_service(records[0]):
        raise OtherKindError(f"{path}: {why_unread(records[0])}")
    if len(records) == 1:
        return read_service(Node(records[0], str(path)))
    if not all(Node(record, "").has("chunks") for record in records):
        raise InputError(
            f"{path}: holds {len(records)} results, and names none of their recordings. "
            "Save each in a file that is named after its recording, and give the folder."
        )
    # Hugging Face's pipeline gives a list, in the order of its inputs.
    return [
        read_service(Node(record, str(path), f"[{at}]"))[0]._replace(recording=str(at + 1))
        for at, record in enumerate(records)
    ]


def _part_of_a_reply(record: Any) -> str:
    """Scripts often save the list of segments, words or chunks alone."""
    keys = record.keys() if isinstance(record, dict) and not is_crowds(record) else set()
    if keys & {"clip", "annotator", "worker_id", "label"}:
        return ""
    if keys >= {"text", "timestamp"} and isinstance(record["timestamp"], list):
        return "chunks"
    return "segments" if keys >= {"start", "end", "text"} else "words" * (keys >= {"start", "end", "word"})


def refuse_other_json(path: Path) -> None:
    """For a file that is no table either. One nested object is more likely some service's reply."""
    content = _content(path)
    records = list(_json_values(path, content)) if content.lstrip().startswith("{") else []
    is_one = len(records) == 1 and not is_crowds(records[0])
    if is_one and any(isinstance(part, dict | list) for part in records[0].values()):
        raise OtherKindError(f"{path}: {why_unread(records[0])}")


def is_transcript_json(path: Path) -> bool:
    """By its first record alone, since a crowd's export may be large."""
    content = _content(path)
    try:
        first, end = _DECODER.raw_decode(content, _OPENING.match(content).end())  # type: ignore[union-attr]
    except (RecursionError, ValueError):
        return False
    if is_seglst([first]) or (is_manifest([first]) and "pred_text" in first) or _part_of_a_reply(first):
        return True
    is_alone = not content[end:].strip("] \n\t\r")
    return is_service(first) and (is_alone or "chunks" in first)


def _content(path: Path) -> str:
    content = read_bytes(path)
    if content.lstrip(b"{ \t\r\n").startswith(b'"systeminfo"'):  # whisper.cpp may cut a character in two.
        return content.decode(errors="surrogateescape")
    if b"\0" in content[:2]:  # UTF-16 with no byte order mark passes for UTF-8.
        refuse_known_kind(path)
        raise InputError(f"{path}: is not UTF-8. Save the file as UTF-8 text.")
    return decode(content, path)


# Those with the finest times come first.
READERS: dict[str, Callable[[Path, str], list[Transcript]]] = {
    ".ctm": read_ctm,
    **dict.fromkeys((*JSON_ENDINGS, ".seglst"), _read_json),
    ".nlp": read_nlp,
    ".stm": read_stm,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
    ".trn": read_trn,
    ".txt": read_txt,
}
ENDINGS = [*list(READERS)[:-1], *PAGE_ENDINGS, ".txt"]


def read_file(path: Path) -> list[Transcript]:
    if ending_of(path) in PAGE_ENDINGS:
        return [Transcript("", read_page(path), kind="print")]
    try:
        if read := read_kaldi if is_named_text(path) else READERS.get(ending_of(path)):
            return read(path, _content(path))
        read_bytes(path)  # It may not be there at all.
        raise InputError(
            f"{path}: is not a recogniser's or OCR engine's output ({', '.join(ENDINGS)}), as the other "
            "inputs are. Merge a crowd's exports on their own."
        )
    except InputError as error:
        if ending_of(path) not in READERS or isinstance(error.__cause__, UnicodeDecodeError):
            refuse_known_kind(path)
        raise
