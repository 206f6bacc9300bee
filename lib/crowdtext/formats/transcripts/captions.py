"""What subtitles show more than once, though it was said once: resent, highlighted and rolling captions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import regex

from crowdtext.text.writing_systems import UNSPACED

FLASH_SECONDS = 0.1  # A caption this short can't be read. It only moves the lines up.
TOUCHING_SECONDS = 0.5
FEWEST_WORDS_TO_JUDGE = 3  # Fewer may well be said again.

_WORD = regex.compile(rf"{UNSPACED}|[\S--{UNSPACED}]+", regex.V1)
_UNSPACED = regex.compile(UNSPACED)


@dataclass(frozen=True)
class Caption:
    """A cue as it is shown. `times`, `voices` and `highlight` go by places in its `text`.

    The text before `new_from` was in the caption before. `part` counts the segments of a stream.
    """

    text: str
    start: float
    end: float
    times: dict[int, float] = field(default_factory=dict)
    voices: dict[int, str] = field(default_factory=dict)
    highlight: tuple[int, int] | None = None
    part: int = 0
    new_from: int = 0

    @property
    def content(self) -> tuple[str, tuple[str, ...]]:
        return self.text, tuple(self.voices.values())


def said_once(captions: list[Caption]) -> list[Caption]:
    return _unrolled(_sent_once(_with_highlights_as_times(captions)))


def is_between_words(text: str, at: int) -> bool:
    around = text[max(at - 1, 0) : at + 1]
    return len(around) < 2 or any(map(str.isspace, around)) or bool(_UNSPACED.search(around))


def _with_highlights_as_times(captions: list[Caption]) -> list[Caption]:
    runs = [list(run) for _, run in groupby(captions, lambda caption: caption.content)]
    if not any(len({each.highlight for each in run} - {None}) > 1 for run in runs):
        return captions
    return [each for run in runs for each in (_readings(run) if any(c.highlight for c in run) else run)]


def _readings(run: list[Caption]) -> Iterator[Caption]:
    """A caption for each time that the highlight passes through the text."""
    times: dict[int, float] = {}
    first, last, done = run[0], run[0], 0
    for caption in dict.fromkeys((each.start, each.end, each.highlight) for each in run):
        start, end, highlight = caption
        if highlight and highlight[1] <= done:
            yield replace(first, end=last.end, times=times)
            first, times, done = replace(first, start=start), {}, 0
        if highlight:
            times |= {max(highlight[0], done): start, highlight[1]: end}
            done = highlight[1]
        last = replace(last, end=end)
    yield replace(first, end=last.end, times=times)


def _sent_once(captions: list[Caption]) -> list[Caption]:
    """A stream repeats a cue in each segment that it reaches into, whole or cut at the segment's edge."""
    kept: list[Caption] = []
    latest: dict[object, int] = {}
    for caption in captions:
        old = kept[latest[caption.content]] if caption.content in latest else None
        if old and _is_resent(old, caption):
            kept[latest[caption.content]] = replace(old, end=max(old.end, caption.end), part=caption.part)
        else:
            latest[caption.content] = len(kept)
            kept.append(caption)
    return kept


def _is_resent(old: Caption, new: Caption) -> bool:
    shared = min(old.end, new.end) - max(old.start, new.start)
    return shared >= 0 if old.part != new.part else shared > 0.9 * min(map(_seconds, (old, new))) > 0


def _seconds(caption: Caption) -> float:
    return caption.end - caption.start


def _unrolled(captions: list[Caption]) -> list[Caption]:
    """A line may be said twice, so a file rolls only if most of its captions start with what was there."""
    pairs = list(pairwise(captions))
    kept = [_kept_from(old, new) for old, new in pairs]
    signs = [
        len(_WORD.findall(new.text[:length]))
        for (_, new), length in zip(pairs, kept, strict=True)
        if length and (length < len(new.text) or _seconds(new) < FLASH_SECONDS)
    ]
    touching = sum(new.start - old.end < TOUCHING_SECONDS for old, new in pairs)
    if 2 * len(signs) <= touching or sum(signs) < FEWEST_WORDS_TO_JUDGE:
        return captions
    return captions[:1] + [replace(new, new_from=at) for (_, new), at in zip(pairs, kept, strict=True)]


def _kept_from(old: Caption, new: Caption) -> int:
    """The length of the `old` caption's last lines, if the `new` one starts with them."""
    before, after = old.text.replace("\n", " "), new.text.replace("\n", " ")
    endings = [before[line.start() :] for line in re.finditer(".+", old.text)]
    lengths = [len(each) for each in endings if after.startswith(each) and is_between_words(after, len(each))]
    if not lengths or _seconds(new) < FLASH_SECONDS:
        return max(lengths, default=0)
    is_touching = new.start - old.end < TOUCHING_SECONDS
    if partial := [each for each in lengths if each < len(after) and (is_touching or new.text[each] == "\n")]:
        return partial[0]
    is_held = before != after or len(_WORD.findall(after)) >= FEWEST_WORDS_TO_JUDGE
    return lengths[0] if is_touching and is_held else 0
