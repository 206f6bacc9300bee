"""Text with times in it, as Whisper prints it and as services export it."""

import math
import re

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
    r"(?P<start>\d+\.\d{2,})\t(?P<end>\d+\.\d{2,})\t(?P<text>.*)",
    rf"[\[(] *(?P<start>{_CLOCK}|\d+\.\d+s) *[\])]{_TEXT}",
    rf"{_NAME}(?P<colon>:)? *[\[(]{_SPAN}[\])](?(colon)|(?=:|$)){_TEXT}",
    rf"{_NAME} +[\[(](?P<start>{_TIME}){_TO}(?P<end>{_TIME})[\])]:{_TEXT}",
    rf"\[{_NAME}\] +\(?{_SPAN}\)?(?P<text>)",
]
_BARE = [
    rf"{_SPAN}(?![\d:]\d)(?=[\s:]|$){_TEXT}",
    rf"{_NAME}\s{{1,20}}(?P<start>{_CLOCK})(?P<text>)",
    rf"{_NAME}(?:\s{{2,8}}|\t)(?P<start>{_CLOCK})\s+(?P<text>.*)",
]
_INNER_TIME = re.compile(rf"[\[(]({_CLOCK})[\])]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOT_SAID = re.compile(r"Detect(?:ing|ed) language|Transcribed by https?://\S+$")


def timed_cues(content: str) -> list[Cue]:
    """Empty unless the text has times. What follows a time lasts until the next."""
    lines = [line.strip() for line in a_turn_a_line(_COLOUR.sub("", content)).split("\n") if line.strip()]
    lines = [line for line in lines if not _NOT_SAID.match(line)]
    for pattern in [*_MARKED, *_BARE]:
        if any(re.fullmatch(pattern, line) for line in lines[:5]):
            stamps = [re.fullmatch(pattern, line) for line in lines]
            if _are_times([stamp for stamp in stamps if stamp], len(lines), is_bare=pattern in _BARE):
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
            start, end, name = _seconds(part["start"]), _seconds(part.get("end")), part.get("name", "")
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
