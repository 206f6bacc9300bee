"""Which reader a transcript's ending calls for."""

import json
from collections.abc import Callable
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.ctm import read_ctm
from crowdtext.formats.transcripts.nemo import read_manifest
from crowdtext.formats.transcripts.nlp import read_nlp
from crowdtext.formats.transcripts.subtitles import read_subtitles
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.formats.transcripts.trn import read_trn
from crowdtext.formats.transcripts.whisper import read_whisper


def _read_txt(_: Path, content: str) -> list[Transcript]:
    return [Transcript("", content.strip())]


def _read_json(path: Path, content: str) -> list[Transcript]:
    records, decoder, at = [], json.JSONDecoder(), len(content) - len(content.lstrip())
    while at < len(content):
        try:
            value, at = decoder.raw_decode(content, at)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}).") from None
        records += value if isinstance(value, list) else [value]
        while content[at : at + 1].isspace():
            at += 1
    if len(records) == 1 and isinstance(records[0], dict) and "audio_filepath" not in records[0]:
        return [read_whisper(path, records[0])]
    return read_manifest(path, records)


# Those with the finest times come first.
READERS: dict[str, Callable[[Path, str], list[Transcript]]] = {
    ".ctm": read_ctm,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".nlp": read_nlp,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
    ".trn": read_trn,
    ".txt": _read_txt,
}
