"""Long tasks as runs of short segments, each of which is merged like a task of its own."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.cuts import LONG_WORDS, SKIP_WORDS, cut_points
from crowdtext.merging.doubts import END, LEFT_OUT, Departure, Doubts, left_out_doubt
from crowdtext.runtime.arrays import Bools, Ints, starts_of
from crowdtext.runtime.texts import word_counts
from crowdtext.text.tokens import UNREAD, is_unread, split_typed, to_keys

# Workers who stop at one word with this share of the text still to come have given up, and deny nothing.
UNFINISHED = 1 / 3
SAMPLED = 50  # Phrases of an ending, to see whether it repeats the text.


class Segments(NamedTuple):
    """Answers whose `task` numbers the segments, in order, each segment's task, and its doubts."""

    answers: pd.DataFrame
    owner: Ints
    doubts: Doubts


class _Passage(NamedTuple):
    """What a minority typed, which is left out before the kept segment at `place`."""

    place: int
    typed: str
    words: int
    typists: int
    others: int


def segment(answers: pd.DataFrame, tasks: int, by_heads: bool, stays_whole: Bools) -> Segments:
    """`answers` are keys, sorted by a `task` that counts from 0. A worker has no say where they skipped.

    With `by_heads` they have, and so a passage that most workers lack is always left out.
    `stays_whole` is by task.
    """
    sizes = (np.bincount(answers["task"].astype(int), minlength=tasks) > 0).astype(np.int64)
    rows: list[tuple[Any, ...]] = []
    left_out: list[tuple[int, _Passage]] = []
    maybe_long = answers[answers["text"].str.len() >= 2 * LONG_WORDS - 1]
    maybe_long = maybe_long[~stays_whole[maybe_long["task"].to_numpy(dtype=int)]]
    is_long = np.isin(answers["task"], maybe_long["task"][word_counts(maybe_long["text"]) >= LONG_WORDS])
    for _, whole in answers[is_long].groupby("task"):
        number = int(whole["task"].iloc[0])
        typed, passages = _cut_task(whole["typed"].tolist(), whole["text"].tolist(), by_heads)
        sizes[number] = len(typed)
        rows += _rows(number, typed, whole["worker"].tolist())
        left_out += [(number, each) for each in passages]
    firsts, doubts = starts_of(sizes), Doubts(sizes.sum())
    for number, (place, text, words, typists, others) in left_out:
        at, side = firsts[number] + min(place, sizes[number] - 1), END * (place == sizes[number])
        doubts.add(at, 1 - typists / (typists + others + 1), words=0)
        doubts.errors[at] += words * left_out_doubt(typists, others)
        doubts.departures.append(Departure(at, side, side, text, LEFT_OUT))
    if rows:
        cut = pd.DataFrame(rows, columns=["task", "place", "text", "typed", "worker"])
        answers = pd.concat([answers[~is_long].assign(place=0), cut], ignore_index=True)
        answers["task"] = firsts[answers["task"]] + answers.pop("place")
        answers = _without_unread(answers.sort_values("task", kind="stable", ignore_index=True))
    elif len(answers):
        answers = answers.assign(task=firsts[answers["task"]])
    return Segments(answers, np.repeat(np.arange(tasks), sizes), doubts)


def _without_unread(answers: pd.DataFrame) -> pd.DataFrame:
    """An answer of gap marks alone abstains, if another has words."""
    marked = answers["text"][answers["text"].str.startswith(UNREAD)]
    is_left_out = answers.index.isin([row for row, keys in marked.items() if is_unread(keys)])
    if not is_left_out.any():
        return answers
    return answers[~is_left_out | ~answers["task"].isin(answers["task"][~is_left_out])]


def _rows(task: Any, segments: list[list[str]], workers: list[Any]) -> Iterator[tuple[Any, ...]]:
    """In the order of `clean_answers`, which puts copies side by side."""
    for place, texts in enumerate(segments):
        own = [(to_keys(text), text, worker) for text, worker in zip(texts, workers, strict=True) if text]
        yield from ((task, place, *row) for row in sorted(own, key=lambda row: (len(row[0]), *row[:2])))


def _cut_task(typed: list[str], texts: list[str], by_heads: bool) -> tuple[list[list[str]], list[_Passage]]:
    """Each segment's text as each answer has it, or "". A text ends with what parts it from the next."""
    keys = [text.split() for text in texts]
    points = cut_points(keys)
    sizes = np.diff(points)
    # A few words in a passage that the worker skipped have strayed there.
    usual = [np.sort(own[own > 0])[np.count_nonzero(own) // 2] if own.any() else 1 for own in sizes.T]
    is_there = 3 * sizes >= usual
    # A pasted essay, which shares little with the usual answer, leaves no doubt.
    usual_pairs = set(pairwise(sorted(keys, key=len)[len(keys) // 2]))
    is_related = np.array(
        [4 * len(usual_pairs.intersection(pairwise(own))) > len(usual_pairs) for own in keys]
    )
    present = is_there.sum(0)
    is_kept = 2 * present >= len(keys) if by_heads else _believed(keys, points, is_there, is_related)
    is_kept = is_kept if is_kept.any() else present > 0

    segments = [["" for _ in typed] for _ in is_kept]
    last = np.flatnonzero(is_kept)[-1]
    for answer, pieces in enumerate(map(split_typed, typed)):
        for place, (start, stop) in enumerate(pairwise(points[answer].tolist())):
            if is_there[answer, place]:
                text = "".join(pieces[2 * start + (start > 0) : 2 * stop + 1])
                stops_early = stop == len(keys[answer]) and place < last and not text[-1].isspace()
                segments[place][answer] = text + " " if stops_early else text

    passages = []
    for kept, run in groupby(range(len(is_kept)), is_kept.__getitem__):
        places = list(run)
        words = (sizes * is_there)[:, places].sum(1) * is_related
        if not kept and words.any():
            text = "".join(segments[place][words.argmax()] for place in places).strip()
            typists = int((2 * words > words.max()).sum())
            place = int(is_kept[: places[0]].sum())
            passages.append(
                _Passage(place, text, min(words.max(), _unrepeated(text)), typists, len(keys) - typists)
            )
    return [each for each, kept in zip(segments, is_kept, strict=True) if kept], passages


def _unrepeated(text: str) -> int:
    """About how many words it has, if a loop counts once."""
    keys = to_keys(text).split()
    return len({tuple(keys[at : at + SKIP_WORDS]) for at in range(len(keys))})


def _believed(keys: list[list[str]], points: Ints, is_there: Bools, is_related: Bools) -> Bools:
    """Which segments to keep: those that no more workers deny than have them.

    A worker denies a passage by lacking it, unless they also lack much that the others have around it, or
    put a gap mark there. Those who gave up before the end count half.
    """
    present = is_there.sum(0)
    deniers, words = np.zeros(len(present)), np.diff(points).max(0)
    for row, typed, starts in zip(is_there, keys, points, strict=True):
        absence = np.cumsum(row)
        skipped, lacked = (np.bincount(absence, ~row * words * each) for each in (2 * present > len(keys), 1))
        beside = [any(map(is_unread, typed[max(a - 2, 0) : b + 2])) for a, b in pairwise(starts)]
        is_marked = np.bincount(absence, ~row & beside) > 0
        deniers += ~row & ((skipped < np.minimum(lacked / 5, 2 * SKIP_WORDS)) & ~is_marked)[absence]
    is_ending = np.cumsum(2 * present[::-1] >= len(keys))[::-1] == 0
    first = int(is_ending.argmax())
    if is_ending.any() and any(
        _goes_on(keys[answer], points[answer, first])
        for answer in np.flatnonzero(is_there[:, -1] & is_related)
    ):
        stops = np.cumsum(is_there, axis=1).argmax(1)[~is_there[:, -1]]
        is_agreed_end = 2 * np.bincount(stops, minlength=1).max() > len(keys)
        if not is_agreed_end or words[is_ending].sum() > UNFINISHED * words.sum():
            deniers[is_ending] /= 2
    return np.asarray((present > 0) & (deniers <= present))


def _goes_on(keys: list[str], start: int) -> bool:
    """Whether the words from `start` on neither go round in a loop nor repeat those before them."""
    ending, before = keys[start:], " ".join(keys[:start])
    phrases = [" ".join(ending[at : at + SKIP_WORDS]) for at in range(0, len(ending), SKIP_WORDS)][:SAMPLED]
    is_repeat = 2 * sum(phrase in before for phrase in phrases) > len(phrases)
    return 2 * len(set(pairwise(ending))) > len(ending) and not is_repeat
