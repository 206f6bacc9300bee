"""From a service's passages, which may lie on several channels, to one transcript in order of time."""

import math
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Indel

from crowdtext.formats.transcripts.transcript import Cue, Transcript, joined
from crowdtext.text.normalising import join_words

_PAUSE_SECONDS = 0.3
_LIKENESS_OF_A_COPY = 0.8
_SLOWEST_LETTER_SECONDS = 16  # Whisper may give all of its 30 s to a single letter.


class Passage(NamedTuple):
    """What one channel says without a break. The `cues` are its words, or else the whole of it."""

    text: str
    cues: list[Cue]
    channel: str = ""


def passages_of(words: Iterable[Cue], channel: str = "") -> list[Passage]:
    """One channel's words, parted where another channel may come in: at a pause, or after a sentence."""
    runs: list[list[Cue]] = []
    for word in words:
        if (
            not runs
            or word.start - runs[-1][-1].end > _PAUSE_SECONDS
            or runs[-1][-1].text[-1:] in ".?!。？！"
        ):
            runs.append([])
        runs[-1].append(word)
    return [Passage(joined(word.text for word in run), run, channel) for run in runs]


def under_text(text: str, passages: list[Passage]) -> list[Passage]:
    """The service's own text has its punctuation and spaces right, but may mix up several channels."""
    if not text or len({passage.channel for passage in passages}) > 1:
        return passages
    # Some put a space after every word, even in a script that has none.
    return [Passage(join_words([text]), [cue for passage in passages for cue in passage.cues])]


def untimed(text: str, channel: str = "") -> Passage:
    return Passage(text, [Cue(text, math.nan, math.nan)], channel)


def transcript_of(passages: Iterable[Passage]) -> Transcript:
    """One channel keeps the file's order, since clocks can restart."""
    channels: dict[str, list[Passage]] = {}
    for passage in passages:
        if passage.text.strip():
            channels.setdefault(passage.channel, []).append(passage)
    own = _interleaved(list(channels.values())) if len(channels) > 1 else next(iter(channels.values()), [])
    cues = [cue._replace(text=text) for each in own for cue in each.cues if (text := _clean(cue.text))]
    says_more = any(cue.speaker or cue.start >= 0 or cue.end >= 0 for cue in cues)
    return Transcript("", joined(_clean(each.text) for each in own), _in_seconds(cues) if says_more else ())


def _in_seconds(cues: list[Cue]) -> tuple[Cue, ...]:
    """Some tools write Whisper's keys with milliseconds. In seconds, each letter would take half a minute."""
    paces = [(cue.end - cue.start) / (len(cue.text) + 1) for cue in cues if cue.end > cue.start]
    if not paces or median(paces) < _SLOWEST_LETTER_SECONDS:
        return tuple(cues)
    return tuple(cue._replace(start=cue.start / 1000, end=cue.end / 1000) for cue in cues)


def _clean(text: str) -> str:
    """JSON can hold half a character, and no output file can."""
    return text.strip().encode(errors="ignore").decode()


def _interleaved(channels: list[list[Passage]]) -> list[Passage]:
    """A channel stands for a speaker, unless the service has told the speakers apart across channels."""
    channels = [own for at, own in enumerate(channels) if not any(_is_copy(own, x) for x in channels[:at])]
    passages = [passage for own in channels for passage in own]
    if len(channels) == 1:
        return passages
    if all(each.cues and each.cues[0].start >= 0 for each in passages):
        passages.sort(key=lambda passage: passage.cues[0].start)
    voices = dict.fromkeys((each.channel, cue.speaker) for each in passages for cue in each.cues)
    if len({speaker for _, speaker in voices if speaker}) == len(voices):
        return passages
    names = {voice: f"speaker_{number}" for number, voice in enumerate(voices)}
    return [
        each._replace(cues=[cue._replace(speaker=names[each.channel, cue.speaker]) for cue in each.cues])
        for each in passages
    ]


def _is_copy(channel: list[Passage], other: list[Passage]) -> bool:
    """Stereo with the same sound on both sides is transcribed twice."""
    starts = [own[0].cues[0].start if own[0].cues else math.nan for own in (channel, other)]
    words = [join_words(each.text for each in own).lower().split() for own in (channel, other)]
    is_long = len(words[0]) > 20  # Both ends of a call may say hello, but not at one moment.
    is_at_once = not abs(starts[0] - starts[1]) > _PAUSE_SECONDS
    return (is_long or is_at_once) and Indel.normalized_similarity(*words) > _LIKENESS_OF_A_COPY
