"""One file of a recogniser's output: plain text, CTM, TRN, SRT, VTT, NLP, or Whisper's or NeMo's JSON."""

import html
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from crowdtext.errors import InputError
from crowdtext.text.normalising import join_words

_CLOCK = r"(?:(\d+):)?(\d\d?):(\d\d?)(?:[.,](\d+))?"
_CUE_TIMES = re.compile(rf"\s*{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?")
_MARKUP = re.compile(
    r"</?(?:[ibuvc]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
_TRN_LINE = re.compile(r"(.*)\(([^()]+)\)\s*")
_CTM_SILENCE = ("<eps>", "<sil>", "<s>", "</s>", "!sil", "@")


class Cue(NamedTuple):
    """A word or a phrase, and when it was said, in seconds."""

    text: str
    start: float
    end: float


class Transcript(NamedTuple):
    """One system's text of one recording. `recording` is empty where the file names none."""

    recording: str
    text: str
    times: tuple[Cue, ...] = ()
    channel: str = ""
    truth: str | None = None


def _lines(path: Path, content: str) -> Iterator[tuple[str, str]]:
    """Each line that isn't blank or a comment, after its place."""
    for number, line in enumerate(content.split("\n"), start=1):
        if line.strip() and not line.lstrip().startswith(";;"):
            yield f"{path}, line {number}", line


def _seconds(value: Any, place: str) -> float:
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{place}: {value!r} is not a time. Give seconds, as in 1.25.")
    return seconds


def _timed(recording: str, cues: list[Cue], channel: str = "") -> Transcript:
    spoken = tuple(cue for cue in cues if cue.text)
    return Transcript(recording, join_words(cue.text for cue in spoken), spoken, channel)


def _read_txt(_: Path, content: str) -> list[Transcript]:
    return [Transcript("", content.strip())]


def _read_ctm(path: Path, content: str) -> list[Transcript]:
    words: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    for place, line in _lines(path, content):
        fields = line.split()
        if len(fields) < 5 or (len(fields) > 5 and not re.fullmatch(r"[-+.,\deE]*\d|NA|<NA>|-", fields[5])):
            raise InputError(f"{place}: is not 'recording channel start duration word [confidence]'.")
        start, word = _seconds(fields[2], place), "" if fields[4].lower() in _CTM_SILENCE else fields[4]
        words[fields[0], fields[1]].append(Cue(word, start, start + _seconds(fields[3], place)))
    return [
        _timed(recording, sorted(cues, key=lambda cue: cue.start), channel)
        for (recording, channel), cues in words.items()
    ]


def _read_trn(path: Path, content: str) -> list[Transcript]:
    transcripts = []
    for place, line in _lines(path, content):
        if not (match := _TRN_LINE.fullmatch(line)) or not match[2].strip():
            raise InputError(f"{place}: has no id at its end. Write each line as 'the text (id)'.")
        # Sphinx puts a score after the id.
        transcripts.append(Transcript(re.sub(r" -\d+$", "", match[2].strip()), match[1].strip()))
    return transcripts


def _read_subtitles(path: Path, content: str) -> list[Transcript]:
    lines = [*content.split("\n"), ""]
    cues: list[tuple[list[str], float, float]] = []
    in_cue = in_note = False
    for at, line in enumerate(lines[:-1]):
        if match := _CUE_TIMES.fullmatch(line):
            cues.append(([], _clock(*match.groups()[:4]), _clock(*match.groups()[4:])))
            in_cue, in_note = True, False
        elif re.match(r"[\s\d:.,]*\d\s*-+>", line):
            raise InputError(f"{path}, line {at + 1}: write a cue's times as 00:00:01,000 --> 00:00:02,500.")
        elif not line.strip():
            in_cue, in_note = in_cue and not cues[-1][0], False
        elif "-->" in lines[at + 1] and (not in_cue or line.strip().isdigit()):
            continue  # The next cue's number or name.
        elif in_cue:
            cues[-1][0].append(html.unescape(_MARKUP.sub("", line)).strip())
        elif not (in_note := in_note or line.startswith(("WEBVTT", "NOTE", "STYLE", "REGION"))):
            raise InputError(f"{path}, line {at + 1}: is in no cue. Put its times on the line before it.")
    if re.search(r"<\d[\d:.]+><c>", content):
        # YouTube's captions roll: each cue starts with the last line of the one before.
        shown = [[], *(own for own, _, _ in cues)]
        cues = [(own[own[:1] == old[-1:] :], *times) for (own, *times), old in zip(cues, shown, strict=False)]  # type: ignore[misc]
    return [_timed("", [Cue(join_words(own).strip(), start, end) for own, start, end in cues])]


def _clock(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _read_nlp(path: Path, content: str) -> list[Transcript]:
    """Rev's format: a header, then a token a line."""
    (_, header), *lines = list(_lines(path, content)) or [("", "token")]
    names = header.strip().split("|")
    if "token" not in names:
        raise InputError(f"{path}: needs a header such as token|speaker|ts|endTs|punctuation.")
    rows = [(place, dict(zip(names, line.strip().split("|"), strict=False))) for place, line in lines]
    words = [row.get("token", "") + row.get("punctuation", "") for _, row in rows]
    cues = [
        Cue(word, _seconds(row["ts"], place), _seconds(row["endTs"], place))
        for word, (place, row) in zip(words, rows, strict=True)
        if row.get("ts") and row.get("endTs")
    ]
    return [Transcript("", " ".join(words), tuple(cues))]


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
        return [_whisper(path, records[0])]
    return _manifest(path, records)


def _text_in(record: Any, name: str, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get(name), str):
        raise InputError(f"{place}: has no text under {name!r}. Give Whisper's JSON or a NeMo manifest.")
    return str(record[name]).strip()


def _whisper(path: Path, record: dict[str, Any]) -> Transcript:
    if not isinstance(record.get("segments"), list) or not record["segments"]:
        return Transcript("", _text_in(record, "text", str(path)) if record != {"segments": []} else "")
    texts, cues = [], []
    for number, segment in enumerate(record["segments"], start=1):
        place = f"{path}, segment {number}"
        texts.append(_text_in(segment, "text", place))
        words = segment.get("words")
        has_words = isinstance(words, list) and words and all(map(_is_timed_word, words))
        for each, name in [(word, "word") for word in words] if has_words else [(segment, "text")]:
            start, end = (_seconds(each.get(edge), place) for edge in ("start", "end"))
            cues.append(Cue(_text_in(each, name, place), start, end))
    text = _text_in(record, "text", str(path)) if "text" in record else join_words(texts)
    return Transcript("", text, tuple(cues))


def _is_timed_word(word: object) -> bool:
    return isinstance(word, dict) and all(word.get(name) is not None for name in ("word", "start", "end"))


def _manifest(path: Path, records: list[Any]) -> list[Transcript]:
    places = [f"{path}, record {number}" for number in range(1, len(records) + 1)]
    audio = [_text_in(each, "audio_filepath", place) for each, place in zip(records, places, strict=True)]
    stems = {each: PureWindowsPath(each).stem for each in audio}  # It parts at either kind of slash.
    are_distinct = len(set(stems.values())) == len(stems)
    transcripts = []
    for record, file, place in zip(records, audio, places, strict=True):
        name = stems[file] if are_distinct else file
        if offset := _seconds(record.get("offset") or 0, place):
            name += f"@{offset:.3f}"
        truth = None if record.get("text") in (None, "") else _text_in(record, "text", place)
        transcripts.append(Transcript(name, _text_in(record, "pred_text", place), truth=truth))
    return transcripts


# Those with the finest times come first.
READERS: dict[str, Callable[[Path, str], list[Transcript]]] = {
    ".ctm": _read_ctm,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".nlp": _read_nlp,
    ".vtt": _read_subtitles,
    ".srt": _read_subtitles,
    ".trn": _read_trn,
    ".txt": _read_txt,
}
