"""What a plain text file holds, which only all the files together can tell."""

import math
import re
from pathlib import Path
from statistics import mode

from crowdtext.formats.transcripts.labels import (
    a_turn_a_line,
    split_speakers,
    tabbed_names,
    with_tabs_as_labels,
)
from crowdtext.formats.transcripts.plain.kaldi import has_tabbed_ids, ids_in, is_kaldi, read_kaldi
from crowdtext.formats.transcripts.plain.printed import are_printed
from crowdtext.formats.transcripts.plain.timed import timed_cues
from crowdtext.formats.transcripts.subtitles import read_subtitles
from crowdtext.formats.transcripts.transcript import Cue, Transcript, timed_transcript, without_markers

Systems = dict[Path, list[Transcript]]

_SUBTITLES = re.compile(r"\s*(WEBVTT|\d+\s*\n[\d:.,]+ *-->)")
_HEADING = re.compile(r"^== (.+) ==$", re.MULTILINE)
_OCR = re.compile(r"(?i)(?<![a-z])(?:htr|tesseract|ocropus|kraken|calamari|abbyy)|ocr(?![a-z])")
_ASR = re.compile(r"(?i)(?<![a-z])(?:whisper|(?:asr|stt)(?![a-z]))")


def read_txt(path: Path, content: str) -> list[Transcript]:
    if _SUBTITLES.match(content):
        return read_subtitles(path, content)
    opening, *parts = _HEADING.split(content)
    if len(parts) > 2 and not opening.strip():  # As `merge` writes several recordings.
        return list(map(_recording, parts[::2], parts[1::2]))
    return [_recording("", content)]


def _recording(name: str, content: str) -> Transcript:
    if cues := timed_cues(content):
        return timed_transcript(name, cues)
    return Transcript(name, without_markers(content).strip(), kind="plain")


def told_apart(systems: Systems) -> Systems:
    """Each plain text as Kaldi's utterances, as a page, or as speech without its speakers' labels."""
    systems = _with_kaldis(systems)
    kinds = {mode(each.kind for each in own) for own in systems.values() if own}
    texts = [[each.text for each in own] for own in systems.values()]
    names = " ".join(path.resolve().name for path in systems)
    is_open = kinds == {"plain"} and not _ASR.search(names)
    is_print = "print" in kinds or (is_open and (_OCR.search(names) or are_printed(texts)))

    def settled(plain: Transcript) -> Transcript:
        return plain._replace(kind="print") if is_print else _without_labels(plain._replace(kind="speech"))

    return {path: [settled(x) if x.kind == "plain" else x for x in own] for path, own in systems.items()}


def _with_kaldis(systems: Systems) -> Systems:
    lone = {path: own[0].text for path, own in systems.items() if len(own) == 1 and own[0].kind == "plain"}
    ids = {path: set() if tabbed_names(text) else ids_in(text) for path, text in lone.items()}
    names = {path: ids.get(path) or {each.recording for each in own} for path, own in systems.items()}
    named = {each.recording for own in systems.values() for each in own}
    return systems | {
        path: read_kaldi(path, text)
        for path, text in lone.items()
        if (ids[path] and has_tabbed_ids(text))
        or (ids[path] and ids[path] <= named)
        or is_kaldi(ids[path], {name for other in systems if other != path for name in names[other]})
    }


def _without_labels(plain: Transcript) -> Transcript:
    lines = split_speakers(a_turn_a_line(with_tabs_as_labels(plain.text)).split("\n"))
    if not any(speaker for speaker, _ in lines):
        return plain
    cues = tuple(Cue(text.strip(), math.nan, math.nan, speaker) for speaker, text in lines if text.strip())
    return plain._replace(text="\n".join(cue.text for cue in cues), times=cues)
