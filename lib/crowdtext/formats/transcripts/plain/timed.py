"""Text with times in it, as Whisper prints it and as services export it."""

import math
import re
from itertools import zip_longest

from crowdtext.formats.transcripts.labels import a_turn_a_line, split_speakers, with_headings_as_labels
from crowdtext.formats.transcripts.transcript import Cue, without_markers

_TIMECODE, _FRAMES_A_SECOND = r"\d\d(?:[:;]\d\d){3}", 30  # Video editors don't say their rate.
_CLOCK = rf"(?:{_TIMECODE}|(?:\d{{1,2}}:\d{{1,2}}:\d{{1,2}}|\d{{1,3}}:[0-5]\d)(?:[.,]\d{{1,3}})?)"
_TIME = rf"(?:{_CLOCK}|\d+(?:\.\d+)?s|\d+\.\d+)"
_TO = r" *(?:-{1,2}>|→|[-–]) *"
_SPAN = rf"(?P<start>{_CLOCK})(?:{_TO}(?P<end>{_CLOCK}))?"
_WORD = r"[^\s\[\]():?!]{1,30}"
_NAME = rf"(?P<name>(?=[^\W\d]){_WORD}(?: (?:(?:v[ao]n|de[lr]?|d[aiu]|la) )?(?![a-z]){_WORD}){{0,4}}?)"
_TEXT = r"(?:\s*[:|–-](?=\s|$))?\s*(?P<text>.*)"
# A file has one of these forms. A time of day or a verse's number looks like those that are bare.
_MARKED = [
    rf"[\[(] *(?P<start>{_TIME})(?:{_TO}|, ?)(?P<end>{_TIME}) *[\])]{_TEXT}",
    rf"(?P<start>{_TIME}) *-{{1,2}}> *(?P<end>{_TIME}){_TEXT}",
    r"(?P<start>\d+\.\d{2,})\t(?P<end>\d+\.\d{2,})\t(?:(?P<name>[^\t]+)\t)?(?P<text>.*)",
    rf"[\[(] *(?P<start>{_CLOCK}|\d+\.\d+s) *[\])]{_TEXT}",
    rf"{_NAME}(?P<colon>:)? *[\[(]{_SPAN}[\])](?(colon)|(?=:|$)){_TEXT}",
    rf"{_NAME} +[\[(](?P<start>{_TIME}){_TO}(?P<end>{_TIME})[\])]:{_TEXT}",
    rf"\[{_NAME}\] +\(?{_SPAN}\)?(?P<text>)",
]
_SECONDS = rf"(?P<start>{_TIME})(?:{_TO}|\s+)(?P<end>{_TIME})(?=[\s:]|$)"
# Prices and measures look like these, so nearly every line must be one, with no end before its start.
_COLUMNS = [
    rf"{_SECONDS}\t(?P<name>[^\t]+)\t(?P<text>.*)",
    rf"{_SECONDS}{_TEXT}",
    rf"(?P<name>(?i:speaker|spk)[ _]?\d+):?\s+{_SECONDS}{_TEXT}",
]
_BARE = [
    rf"{_SPAN}(?![\d:]\d)(?=[\s:]|$){_TEXT}",
    rf"{_NAME}\s{{1,20}}(?P<start>{_CLOCK})(?P<text>)",
    rf"{_NAME}(?:\s{{2,8}}|\t)(?P<start>{_CLOCK})\s+(?P<text>.*)",
]
_INNER_TIME = re.compile(rf"[\[(]({_CLOCK})[\])]")
_F4_TIME = re.compile(r"#(\d\d:\d\d:\d\d[-.,]\d{1,3})#")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOT_SAID = re.compile(r"Detect(?:ing|ed) language|Transcribed by https?://\S+$")


def timed_cues(content: str) -> list[Cue]:
    """Empty unless the text has times. What follows a time lasts until the next."""
    lines = [line.strip() for line in a_turn_a_line(_COLOUR.sub("", content)).split("\n") if line.strip()]
    lines = [line for line in lines if not _NOT_SAID.match(line)]
    if any(map(_F4_TIME.search, lines)):
        return _f4_cues(lines)
    for pattern in [*_MARKED, *_COLUMNS, *_BARE]:
        if any(re.fullmatch(pattern, line) for line in lines[:5]):
            stamps = [re.fullmatch(pattern, line) for line in lines]
            found = [stamp for stamp in stamps if stamp]
            if (
                _are_spans(found, len(lines))
                if pattern in _COLUMNS
                else _are_times(found, len(lines), is_bare=pattern in _BARE)
            ):
                return _cues(lines, stamps)
    has_inner_times = sum(time[0][0] == "[" for time in _INNER_TIME.finditer(content)) > 1
    return _cues(lines, [None] * len(lines)) if has_inner_times else []


def _are_times(stamps: list[re.Match[str]], lines: int, *, is_bare: bool) -> bool:
    starts = [_seconds(stamp["start"]) for stamp in stamps]
    if not is_bare:
        return len(stamps) > 1 or lines == 1 or starts[0] < 60 or bool(stamps[0].groupdict().get("end"))
    is_early = starts[0] < 60 or stamps[0]["start"].startswith(("0:", "00:"))
    stand_alone = not any(stamp["text"] for stamp in stamps) and 3 * len(stamps) >= lines > len(stamps)
    return starts == sorted(starts) and (is_early or stand_alone) and (len(stamps) > 1 or starts[0] < 10)


def _are_spans(stamps: list[re.Match[str]], lines: int) -> bool:
    starts, ends = ([_seconds(stamp[edge]) for stamp in stamps] for edge in ("start", "end"))
    rise = starts == sorted(starts) and all(map(float.__le__, starts, ends))
    is_early = starts[0] < 60 if lines > 1 else starts[0] < 1
    has_words = 2 * sum(bool(re.search(r"[^\W\d]", stamp["text"])) for stamp in stamps) > len(stamps)
    return rise and is_early and has_words and len(stamps) > 0.9 * lines


def _f4_cues(lines: list[str]) -> list[Cue]:
    """f4 stamps a paragraph's end. A stamp with no words before it starts those that follow."""
    cues: list[Cue] = []
    start = math.nan
    for speaker, line in split_speakers(lines):
        parts = _F4_TIME.split(line)
        for words, time in zip_longest(map(str.strip, parts[::2]), parts[1::2], fillvalue=""):
            seconds = _seconds(time.replace("-", "."))
            cues += [Cue(words, start, seconds, speaker)] * bool(words)
            start = math.nan if words else seconds if time else start
    return cues or [Cue("", math.nan, math.nan)]


def _cues(lines: list[str], stamps: list[re.Match[str] | None]) -> list[Cue]:
    parts = [
        stamp.groupdict() if stamp else {"text": line} for line, stamp in zip(lines, stamps, strict=True)
    ]
    parts, blocks = _in_blocks(parts)
    spoken = split_speakers(with_headings_as_labels(blocks, bare=True))
    cues: list[Cue] = []
    start, end, name = math.nan, math.nan, ""
    for part, (speaker, text) in zip(parts, spoken, strict=True):
        if "start" in part:
            start, end, name = _seconds(part["start"]), _seconds(part.get("end")), part.get("name") or ""
        # Under a name, what looks like a label is part of the words.
        first, *others = _INNER_TIME.split(part["text"] if name else text)
        for time, words in [(None, first), *zip(others[::2], others[1::2], strict=True)]:
            start = _seconds(time) if time else start
            if words := without_markers(words).strip():
                if math.isnan(start) and cues and end >= 0:  # The end is that of the last line.
                    cues[-1] = cues[-1]._replace(end=math.nan)
                cues.append(Cue(words, start, end, name.strip() or speaker))
                start = math.nan
    return cues or [Cue("", math.nan, math.nan)]


def _in_blocks(parts: list[dict[str, str]]) -> tuple[list[dict[str, str]], list[list[str]]]:
    """A time that stands alone goes to the next line. Then the texts, in a list for each time."""
    whole: list[dict[str, str]] = []
    blocks: list[list[str]] = []
    for part in parts:
        if whole and not whole[-1]["text"] and "start" not in part:
            whole[-1], blocks[-1][-1] = whole[-1] | part, part["text"]
        else:
            blocks += [[]] * ("start" in part or not blocks)
            whole.append(part)
            blocks[-1].append(part["text"])
    return whole, blocks


def _seconds(time: str | None) -> float:
    if time and re.fullmatch(_TIMECODE, time):
        return _seconds(time[:8].replace(";", ":")) + min(int(time[9:]) / _FRAMES_A_SECOND, 1)
    parts = (time or "nan").removesuffix("s").replace(",", ".").split(":")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))
