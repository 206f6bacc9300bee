"""A merged or corrected text, with the times and speakers that its words have in the systems' files."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from crowdtext.formats.transcripts.timeline.clocks import on_one_clock
from crowdtext.formats.transcripts.timeline.speakers import speakers_of
from crowdtext.formats.transcripts.timeline.systems import lined_up, spoken_words
from crowdtext.formats.transcripts.timeline.times import times_of
from crowdtext.runtime.arrays import starts_of
from crowdtext.text.spoken import TITLES
from crowdtext.text.tokens import split_typed
from crowdtext.text.writing_systems import UNSPACED

_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…](?![\w.])|[。？！]")
_UNSPACED = regex.compile(rf"{UNSPACED}|[。、，？！：；]")
_OPENING = regex.compile(r"(?<=\s)(?:« )?\S*\Z|[\p{Ps}\p{Pi}]*\Z")
# No line starts with these: long and small kana, and Thai vowels that follow. None ends in one that leads.
_BOUND = regex.compile(r"[เแโใไ\u0e31].|.[ーぁぃぅぇぉっゃゅょァィゥェォッャュョ々ะาำๆ]")


class Token(NamedTuple):
    """The text's characters from `first` to `last`. The times are NaN if no system has any."""

    first: int
    last: int
    start: float
    end: float
    speaker: str


class Word(NamedTuple):
    """What a line can't be broken within, with its punctuation, from `place` in the text on."""

    text: str
    gap: str
    place: int
    start: float
    end: float
    speaker: str
    ends_sentence: bool


class Timeline(NamedTuple):
    """`is_by_word` if some system timed each word, so that the times are of speech and not of cues."""

    recording: str
    channel: str
    text: str
    tokens: list[Token]
    is_by_word: bool = False

    def words(self) -> Iterator[Word]:
        text, place, opening = self.text, len(self.text) - len(self.text.lstrip()), 0
        for at, (token, following) in enumerate(zip(self.tokens, [*self.tokens[1:], None], strict=False)):
            cut = _break_between(text, token.last, following.first) if following else len(text)
            if cut is not None:
                first, own = self.tokens[opening], text[place:cut].rstrip()
                ends = _ends_sentence(text[token.first : token.last], text[token.last : cut])
                gap = " " * (place + len(own) < cut)
                end = max(token.end, first.end)
                yield Word(" ".join(own.split()), gap, place, first.start, end, first.speaker, ends)
                place, opening = cut, at + 1


def timeline_of(task: object, text: str, answers: pd.DataFrame, passages: Sequence[range] = ()) -> Timeline:
    """Of a task's `text`, from its `answers` with their `times`.

    A word that no system has stays with its sentence, or with the one of these `passages` that it is in.
    """
    recording = next(filter(None, answers.get("recording", ())), str(task))
    channel = next(filter(None, answers.get("channel", ())), "")
    pieces, spoken = split_typed(text), spoken_words(text)
    if not spoken:
        return Timeline(recording, channel, text, [])
    sizes = np.array(list(map(len, spoken)))
    ends, places = list(map(_ends_sentence, pieces[1::2], pieces[2::2])), list(accumulate(map(len, pieces)))
    starts = places[:-1:2]
    for passage in passages:
        first, last = bisect_left(starts, passage.start), bisect_left(starts, passage.stop)
        for at in range(max(first - 1, 0), last):
            ends[at] = at in (first - 1, last - 1)
    words, sentences = [word for own in spoken for word in own], np.repeat(np.cumsum([0, *ends[:-1]]), sizes)
    files = list(zip(answers.get("worker", answers.index), answers.get("times", ()), strict=False))
    systems = [lined_up(str(name), cues, words, sentences) for name, cues in files if cues]
    systems = on_one_clock(systems, str(task))
    speakers = speakers_of(systems, sentences)
    times = np.full((len(words), 2), np.nan)
    if any(not np.isnan(each.times).all() for each in systems):
        times = times_of(systems, sentences, speakers)
    firsts = starts_of(sizes)
    edges = times[firsts, 0].tolist(), np.maximum.reduceat(times[:, 1], firsts).tolist()
    tokens = list(map(Token, starts, places[1::2], *edges, speakers[firsts]))
    is_by_word = any(len(words) > 1 and np.mean(each.doubt == 0) > 0.5 for each in systems)
    return Timeline(recording, channel, text, tokens, is_by_word)


def _ends_sentence(form: str, after: str) -> bool:
    is_short_form = after[:1] == "." and (form.lower() in TITLES or (len(form) == 1 and form.isupper()))
    return after != " " and not is_short_form and bool(_SENTENCE_END.search(after))


def _break_between(text: str, first: int, last: int) -> int | None:
    """Where a line may break between two tokens: after what closes one, and before what opens the other."""
    between, around = text[first:last], text[first - 1 : last + 1]
    if between == " ":
        return last
    if not any(map(str.isspace, between)) and (not _UNSPACED.search(around) or _BOUND.fullmatch(around)):
        return None
    return first + int(next(_OPENING.finditer(between)).start())
