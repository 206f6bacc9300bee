"""SRT and WebVTT subtitles."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.captions import Caption, is_between_words, said_once
from crowdtext.formats.transcripts.labels import (
    a_turn_a_line,
    split_speakers,
    to_display,
    with_headings_as_labels,
)
from crowdtext.formats.transcripts.timeline.cues import cues_of
from crowdtext.formats.transcripts.timeline.words import Timeline
from crowdtext.formats.transcripts.transcript import (
    Cue,
    Transcript,
    joined,
    timed_transcript,
    without_markers,
)

_CLOCK = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d+)?"
_CUE_TIMES = re.compile(rf"\s*({_CLOCK})\s*-->\s*({_CLOCK})(?:\s.*)?")
_BROKEN_TIMES = re.compile(r"\s*(?:-?\d[\d:.,; ]{3,20}[-–— ]{1,4}>|\d+:\d\d:\d\d[.,]\d+[-–—→, ]+\d+:\d\d)")
_NO_CUE = re.compile(r"\ufeff?WEBVTT|NOTE(?:\s|$)|(?:STYLE|REGION)\s*$|X-TIMESTAMP-MAP")
_MARKUP = re.compile(
    rf"<v(?:\.[^\s<>]*)?\s(?P<voice>[^<>]*)>|<(?P<time>{_CLOCK})>|\{{\\[^{{}}]*\}}"
    r"|<(?P<closing>/?)(?P<style>[ibusc]|font|span|em|strong)(?:[ .][^<>]*)?>"
    r"|<r[tp](?:\.[^<>]*)?>[^<]*|</?(?:v|lang|ruby|r[btp])(?:[ .][^<>]*)?>",
    re.IGNORECASE,
)
_WEBEX_ID = re.compile(r'\s*\d+ "([^<>]+)" \(\d+\)\s*')
_LINE_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
# An unbreakable space stays where it has a job: within a number, and in French punctuation.
_SPACES = re.compile(r"(?:[ \t\n]|(?<!«)\xa0(?![:;!?»%]|(?<=\d\xa0)\d))+")
_ENTITY = re.compile(r"&#?\w+;")
_NEW_SPEAKER = re.compile(r"^(?:>>+|-(?= ?[^\W\d]))\s*")
# SRT has no escapes. A word joiner, which has no width, keeps a player from obeying what follows.
_JOINER = "\u2060"
_LIVE_IN_SRT = re.compile(r"<(?=[/\w][^<>]*>)|\{(?=\\|\w:)|\\(?=[Nnh])|&(?=#?\w+;)|[-–—](?= ?>)")
_UNSEEN = str.maketrans(dict.fromkeys(f"{_JOINER}\u200e\u200f\u202a\u202b\u202c"))


def read_subtitles(path: Path, content: str) -> list[Transcript]:
    captions = said_once([each for each in _captions(path, without_markers(content)) if each.text])
    captions = [replace(each, text=a_turn_a_line(each.text)) for each in captions]
    cues = [cue for caption, turns in _turns(captions) for cue in _cues(caption, turns)]
    return [timed_transcript("", cues)]


def _captions(path: Path, content: str) -> Iterator[Caption]:
    lines = [(number, line) for number, line in enumerate(content.split("\n"), start=1) if line.strip()]
    cues: list[tuple[list[str], float, float, float, int]] = []
    in_note, part, origins = False, 0, [0.0]
    voices: dict[int, str] = {}
    for (before, _), (number, line), (after, following) in zip(
        [(-1, ""), *lines], lines, [*lines[1:], (0, "")], strict=False
    ):
        opens_block, is_number = number > before + 1, line.strip().isdecimal()
        has_text = not cues or bool(cues[-1][0])
        in_note = in_note and not opens_block
        if times := _CUE_TIMES.fullmatch(line):
            shift = origins[-1] - origins[len(origins) > 1]
            cues.append(([], _read_clock(times[1]), _read_clock(times[2]), shift, part))
            in_note = False
        elif in_note or (_NO_CUE.match(line) and (opens_block or "WEBVTT" in line)):
            in_note, part = True, part + ("WEBVTT" in line)
            origins += _stream_origin(line)
        elif _BROKEN_TIMES.match(line):
            raise InputError(f"{path}, line {number}: write a cue's times as 00:00:01,000 --> 00:00:02,500.")
        elif (_CUE_TIMES.fullmatch(following) or _BROKEN_TIMES.match(following)) and (
            (opens_block or is_number) if after == number + 1 else (opens_block and is_number)
        ):
            # The next cue's number or name. Webex puts the speaker there.
            voices[len(cues)] = f"<v {name[1]}>" if (name := _WEBEX_ID.fullmatch(line)) else ""
        elif not cues or (opens_block and has_text and line.strip() == str(len(cues) + 1)):
            raise InputError(f"{path}, line {number}: is in no cue. Put a cue's times before its text.")
        else:
            cues[-1][0].append(line.strip())
    return (_caption(voices.get(at, "") + "\n".join(cue[0]), *cue[1:]) for at, cue in enumerate(cues))


def _read_clock(clock: str) -> float:
    return sum(60**at * float(part) for at, part in enumerate(reversed(clock.replace(",", ".").split(":"))))


def _stream_origin(header: str) -> list[float]:
    """Each segment of an HLS stream may count time from a start of its own."""
    ticks, local = re.search(r"MPEGTS:(\d{1,20})", header), re.search(rf"LOCAL:({_CLOCK})", header)
    return [int(ticks[1]) / 90_000 - _read_clock(local[1])] if ticks and local else []


def _caption(marked_up: str, start: float, end: float, shift: float, part: int) -> Caption:
    marked_up, text, done = _LINE_BREAK.sub("\n", marked_up), "", 0
    times, voices, opened, styled = {}, {}, [], []
    for tag in _MARKUP.finditer(marked_up):
        text, done = _continued(text, marked_up[done : tag.start()]), tag.end()
        if tag["voice"]:
            text = _continued(text, "\n")
            voices[len(text)] = _continued("", tag["voice"]).strip()
        elif tag["time"]:
            times[len(text)] = _read_clock(tag["time"]) + shift
        elif tag["style"] and not tag["closing"]:
            opened.append(len(text))
        elif tag["style"] and opened and (first := opened.pop()) < len(text):
            styled.append((first, len(text)))
    text = _continued(text, marked_up[done:]).rstrip()
    highlight = min(styled, key=lambda span: span[1] - span[0], default=None)
    return Caption(text, start + shift, end + shift, times, voices, highlight, part)


def _continued(text: str, more: str) -> str:
    """With one space or line break between words, so that captions which look alike are equal."""
    more = _ENTITY.sub(lambda entity: html.unescape(entity[0]), more).translate(_UNSEEN)
    joint = _SPACES.sub(lambda gap: "\n" if "\n" in gap[0] else " ", text[-1:] + more)
    return (text[:-1] + joint).lstrip()


def _turns(captions: list[Caption]) -> Iterator[tuple[Caption, list[tuple[int, int, str]]]]:
    """Where each speaker's words start and stop in each caption, without the labels."""
    lines = [list(re.finditer(".+", each.text)) for each in captions]
    if any(each.voices for each in captions):
        spoken = (_voiced(each, line) for each, own in zip(captions, lines, strict=True) for line in own)
    else:
        texts = with_headings_as_labels([[line[0] for line in own] for own in lines], bare=False)
        spoken = (pair for pair in split_speakers(texts))
    for caption, own in zip(captions, lines, strict=True):
        turns: list[tuple[int, int, str]] = []
        for line, (speaker, words) in zip(own, spoken, strict=False):
            first = max(line.end() - len(_NEW_SPEAKER.sub("", words)), caption.new_from)
            if turns and turns[-1][1:] == (first - 1, speaker):
                first = turns.pop()[0]
            if first < line.end():
                turns.append((first, line.end(), speaker))
        yield caption, turns


def _voiced(caption: Caption, line: re.Match[str]) -> tuple[str, str]:
    voice = ["", *(name for at, name in caption.voices.items() if at <= line.start())][-1]
    return voice, line[0].removeprefix(f"{voice}: ") if voice else line[0]


def _cues(caption: Caption, turns: list[tuple[int, int, str]]) -> Iterator[Cue]:
    """Cut where the speaker changes, and at each time within the text."""
    if not turns:
        return
    text, opening = caption.text, turns[0][0]
    inner = {at: time for at, time in caption.times.items() if at >= opening and is_between_words(text, at)}
    known = dict(sorted(({opening: caption.start, len(text): caption.end} | inner).items()))
    for first, last, speaker in turns:
        cuts = [first, *(at for at in known if first < at < last), last]
        times = np.interp(cuts, list(known), list(known.values())).clip(min=0).tolist()
        for (left, right), (start, end) in zip(pairwise(cuts), pairwise(times), strict=True):
            yield Cue(joined(text[left:right].strip().split("\n")), start, end, speaker)


def format_vtt(timeline: Timeline) -> str:
    blocks = ["WEBVTT"]
    for cue in cues_of(timeline, label=lambda _: ""):
        voice = f"<v {html.escape(to_display(cue.speaker), quote=False)}>" if cue.speaker else ""
        blocks.append(f"{_format_times(cue)}\n{voice}{html.escape(cue.text, quote=False)}")
    return "".join(f"{block}\n\n" for block in blocks)


def format_srt(timeline: Timeline) -> str:
    cues = cues_of(timeline, label=lambda speaker: f"{to_display(speaker)}: " if speaker else "")
    return "".join(
        f"{number}\n{_format_times(cue).replace('.', ',')}\n{_inert(cue.text)}\n\n"
        for number, cue in enumerate(cues, start=1)
    )


def _inert(text: str) -> str:
    return _LIVE_IN_SRT.sub(rf"\g<0>{_JOINER}", text)


def _format_times(cue: Cue) -> str:
    clocks = (divmod(round(1000 * seconds), 60_000) for seconds in (cue.start, cue.end))
    return " --> ".join(
        f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}" for minutes, rest in clocks
    )
