"""SRT and WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.timing import Token, times_of, tokens_of
from crowdtext.formats.transcripts.transcript import Cue, Transcript, timed_transcript
from crowdtext.runtime.arrays import Floats
from crowdtext.text.normalising import join_words

# A subtitle has two lines at most, and ends at a pause or after a sentence.
LINE_LETTERS, CUE_LETTERS, CUE_SECONDS, PAUSE_SECONDS = 42, 76, 7.0, 1.0

_CLOCK = r"(?:(\d+):)?(\d\d?):(\d\d?)(?:[.,](\d+))?"
_CUE_TIMES = re.compile(rf"\s*{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?")
_MARKUP = re.compile(
    r"</?(?:[ibuvc]|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)


def read_subtitles(path: Path, content: str) -> list[Transcript]:
    lines = [*content.split("\n"), ""]
    cues: list[tuple[list[str], float, float]] = []
    in_cue = in_note = False
    for at, line in enumerate(lines[:-1]):
        if match := _CUE_TIMES.fullmatch(line):
            cues.append(([], _read_clock(*match.groups()[:4]), _read_clock(*match.groups()[4:])))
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
    return [timed_transcript("", [Cue(join_words(own).strip(), start, end) for own, start, end in cues])]


def _read_clock(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def format_subtitles(merged: str, systems: list[tuple[Cue, ...]], ending: str) -> str:
    tokens = tokens_of(merged)
    blocks = ["WEBVTT"] * (ending == ".vtt")
    for number, cue in enumerate(_subtitles(tokens, times_of(tokens, systems)), start=1):
        times = f"{_format_clock(cue.start)} --> {_format_clock(cue.end)}"
        text = textwrap.fill(cue.text, LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
        if ending == ".vtt":
            blocks.append(f"{times}\n{html.escape(text, quote=False)}")
        else:
            blocks.append(f"{number}\n{times.replace('.', ',')}\n{text.replace('-->', '->')}")
    return "".join(f"{block}\n\n" for block in blocks)


def _subtitles(tokens: list[Token], times: Floats) -> Iterator[Cue]:
    text, start, end = "", 0.0, 0.0
    for place, (token, (begins, ends)) in enumerate(zip(tokens, times.tolist(), strict=True)):
        closing, space, opening = re.sub(r"\s+", " ", token.before).partition(" ")
        if place == 0:
            text, start = token.before.lstrip(), begins
        elif (
            (space or not token.form.isascii())
            and end > start
            and (
                (re.search("[.?!。？！]", closing) and len(text) > LINE_LETTERS / 2)
                or len(text + token.form) >= CUE_LETTERS
                or ends - start > CUE_SECONDS
                or begins - end > PAUSE_SECONDS
            )
        ):
            yield Cue(text + closing, start, end)
            text, start = opening, begins
        else:
            text += closing + space + opening
        text, end = text + token.form, ends
    if tokens:
        yield Cue(text + tokens[-1].after.rstrip(), start, max(end, start + 0.001))


def _format_clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
