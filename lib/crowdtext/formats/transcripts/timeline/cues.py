"""A timeline cut into pieces: subtitles within the usual limits, segments for scoring, and paragraphs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from crowdtext.formats.transcripts.timeline.systems import PAUSE_SECONDS
from crowdtext.formats.transcripts.timeline.words import Timeline, Word
from crowdtext.formats.transcripts.transcript import Cue
from crowdtext.text.writing_systems import count_unspaced

# Netflix's limits. A subtitle has two lines at most.
LINE_LETTERS, CHINESE_LETTERS, JAPANESE_LETTERS = 42, 16, 13
SHORTEST_SECONDS, LONGEST_SECONDS = 5 / 6, 7.0
SEGMENT_SECONDS = 30.0
PARAGRAPH_WORDS = 80

_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}\p{Pd}]\p{P}*$")

Words = Sequence[Word]


def cues_of(timeline: Timeline, label: Callable[[str], str]) -> list[Cue]:
    """Subtitles by their starts. Each text is broken into lines, and opens with its speaker's `label`."""
    limit = _line_limit(timeline.text)

    def lines(words: Words) -> list[str]:
        return _lines(label(words[0].speaker), words, limit)

    def excess(words: Words) -> float:
        """How many subtitles these words need, roughly."""
        text = label(words[0].speaker) + _text(words)
        needed = max(len(text) / (2 * limit(text) + 1), (words[-1].end - words[0].start) / LONGEST_SECONDS)
        return needed if needed > 1 or all(len(line) <= limit(line) for line in lines(words)) else 1.5

    def ends(words: Words, following: Word) -> bool:
        is_long = words[-1].ends_sentence and len(text := _text(words)) > limit(text) / 2
        return is_long or following.start - words[-1].end > PAUSE_SECONDS

    pieces = [each for passage in _passages(timeline, ends) for each in _divided(passage, excess)]
    cues = sorted((_cue(each, "\n".join(lines(each))) for each in pieces), key=lambda cue: cue.start)
    shortest = SHORTEST_SECONDS * timeline.is_by_word
    return [
        cue._replace(end=min(max(cue.end, min(cue.start + shortest, room)), cue.start + LONGEST_SECONDS))
        for cue, room in zip(cues, [*(each.start for each in cues[1:]), float("inf")], strict=False)
    ]


def segments_of(timeline: Timeline) -> list[Cue]:
    """A speaker's words between two pauses, by their starts."""
    passages = _passages(timeline, lambda words, following: following.start - words[-1].end > PAUSE_SECONDS)
    pieces = [
        each
        for passage in passages
        for each in _divided(passage, lambda words: (words[-1].end - words[0].start) / SEGMENT_SECONDS)
    ]
    return sorted((_cue(each, _text(each)) for each in pieces), key=lambda cue: cue.start)


def paragraphs_of(timeline: Timeline) -> list[Cue]:
    """A speaker's turn, or some sentences of a long one."""
    turns = _passages(timeline, lambda *_: False)
    pieces = [each for turn in turns for each in _divided(turn, lambda words: len(words) / PARAGRAPH_WORDS)]
    return [_cue(each, _text(each)) for each in pieces]


def _cue(words: Words, text: str) -> Cue:
    return Cue(text, words[0].start, max(word.end for word in words), words[0].speaker)


def _text(words: Words) -> str:
    return "".join(word.text + word.gap for word in words).rstrip()


def _passages(timeline: Timeline, ends: Callable[[Words, Word], bool]) -> Iterator[Words]:
    words: list[Word] = []
    for word in timeline.words():
        if words and (word.speaker != words[-1].speaker or ends(words, word)):
            yield words
            words = []
        words.append(word)
    if words:
        yield words


def _divided(words: Words, excess: Callable[[Words], float]) -> Iterator[Words]:
    """Cut near the middle, best after a sentence, clause or pause, until no piece's `excess` is over 1."""
    if len(words) == 1 or not (needed := excess(words)) > 1:
        yield words
        return
    count, letters = int(needed * 1.1) + 1, list(accumulate(len(word.text) + 1 for word in words))
    middle, size = letters[-1] * (count // 2) / count, letters[-1] / count

    def cost(at: int) -> float:
        pause = min(1.0, max(0.0, words[at].start - words[at - 1].end))
        return abs(letters[at - 1] - middle) / size - _closure(words[at - 1]) - pause / 2

    cut = min(range(1, len(words)), key=cost)
    yield from _divided(words[:cut], excess)
    yield from _divided(words[cut:], excess)


def _closure(word: Word) -> float:
    """Where words have no spaces between them, a space ends a phrase."""
    ends_clause = _CLAUSE_END.search(word.text) or (word.gap and count_unspaced(word.text[-1:]))
    return 0.8 if word.ends_sentence else 0.45 * bool(ends_clause)


def _line_limit(whole: str) -> Callable[[str], int]:
    """The most characters for a line of this text, which may change its script."""
    wide = len(_WIDE.findall(whole))
    narrow = JAPANESE_LETTERS if len(_KANA.findall(whole)) > wide / 10 else CHINESE_LETTERS
    share = 0 if wide > len(whole) / 4 else 1 / 3
    return lambda line: narrow if wide and len(_WIDE.findall(line)) > share * len(line) else LINE_LETTERS


def _lines(label: str, words: Words, limit: Callable[[str], int]) -> list[str]:
    """One line if it fits, or else the best two."""
    text = label + _text(words)
    if len(text) <= limit(text):
        return [text]
    ends = accumulate((len(word.text + word.gap) for word in words), initial=len(label))
    breaks = dict.fromkeys((space.end() for space in regex.finditer(" ", text, pos=len(label))), -1.0)
    breaks |= {len(label): 0.5 if limit(text) < LINE_LETTERS else -1.0} | {
        end: _closure(word) for (_, end), word in zip(pairwise(ends), words, strict=True)
    }

    def cost(at: int) -> tuple[int, float]:
        top, bottom = text[:at].rstrip(), text[at:]
        over = max(0, len(top) - limit(top)) + max(0, len(bottom) - limit(bottom))
        return over, abs(len(top) - len(bottom)) / len(text) - breaks[at]

    at = min(breaks, key=cost)
    return list(filter(None, [text[:at].rstrip(), text[at:]]))
