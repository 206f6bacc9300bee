"""Kaldi's `text`: an utterance's id and its words on each line."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    placed_lines,
    seconds_in,
    timed_transcript,
)
from crowdtext.runtime.files import read_text

_ID = re.compile(r"(?=\S*[\d_])\w(?:[\w.+@/-]*\w)?")


def is_named_text(path: Path) -> bool:
    return path.name.removesuffix(".gz") == "text"


def read_kaldi(_: Path, content: str) -> list[Transcript]:
    lines = [line.split() for line in content.split("\n")]
    return [Transcript(words[0], " ".join(words[1:])) for words in lines if words]


def ids_in(content: str) -> set[str]:
    """Empty unless each line starts with what could be an id of its own."""
    lines = [line for line in content.split("\n") if line.strip()]
    ids = {line.split(maxsplit=1)[0] for line in lines}
    is_table = any(line.strip().count("\t") > 1 for line in lines)
    return ids if len(ids) == len(lines) and not is_table and all(map(_ID.fullmatch, ids)) else set()


def has_tabbed_ids(content: str) -> bool:
    """Speech corpora list a clip, a tab and its text on each line."""
    return bool(re.match(r"\s*\S+\t", content) and ids_in(content))


def is_kaldi(ids: set[str], others: Collection[str]) -> bool:
    """Whether these are ids. Prose may start a line or two with a number, but not with the others' ids."""
    is_shared = 2 * len(ids.intersection(others)) > len(ids)
    if any(re.fullmatch(r"[1-9][\d./-]*(?:st|nd|rd|th)?", each) for each in ids) and min(map(len, ids)) < 11:
        return is_shared and len(ids) > 2
    return len(ids) > 1 and (not others or not ids.isdisjoint(others))


def with_whole_recordings(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """Utterances are put together only to meet a system that doesn't have them."""
    names = {path: {each.recording for each in own} for path, own in systems.items()}
    texts = {path: path / "text" if path.is_dir() else path for path in systems}
    return systems | {
        path: _whole_recordings(text, systems[path])
        for path, text in texts.items()
        if is_named_text(text) and text.is_file() and text.with_name("segments").is_file()
        if any(map(names[path].isdisjoint, names.values()))
    }


def _whole_recordings(text: Path, utterances: list[Transcript]) -> list[Transcript]:
    """By the files `segments` and `utt2spk` beside the `text`, which is in order of id and not of time."""
    speakers = {}
    if (listed := text.with_name("utt2spk")).is_file():
        speakers = {each.recording: each.text for each in read_kaldi(listed, read_text(listed))}
    words, segments = {each.recording: each.text for each in utterances}, text.with_name("segments")
    cues = defaultdict(list)
    for place, line in placed_lines(segments, read_text(segments)):
        if len(fields := line.split()) < 4:
            raise InputError(f"{place}: is not 'utterance recording start end'.")
        start = seconds_in(fields[2], place)
        end = float("nan") if fields[3].startswith("-1") else seconds_in(fields[3], place)
        cues[fields[1]].append(Cue(words.pop(fields[0], ""), start, end, speakers.get(fields[0], "")))
    if words:
        raise InputError(f"{segments}: lacks the utterance {min(words)!r} of {text}. Add its line.")
    return [timed_transcript(name, sorted(own, key=lambda cue: cue.start)) for name, own in cues.items()]
