"""Long tasks as runs of short segments, each of which is merged like a task of its own."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from crowdtext.aggregation.text.tokens import UNREAD, is_unread, split_typed, to_keys
from crowdtext.aggregation.voting.alignment.cuts import LONG_WORDS, SKIP_WORDS, cut_points
from crowdtext.aggregation.voting.arrays import Bools, Floats, Ints, starts_of

logger = logging.getLogger(__name__)


class Segments(NamedTuple):
    """Answers whose `task` numbers the segments, in order.

    Attributes:
        tasks: The ids of the tasks.
        owner: For each segment, its place in `tasks`.
        risk: For each task, the words of the passages that were left out, times their share of the vote.
    """

    answers: pd.DataFrame
    tasks: pd.Index
    owner: Ints
    risk: Floats


def segment(answers: pd.DataFrame) -> Segments:
    """`answers` are from `clean_answers`, as keys and sorted. A worker has no say where they skipped."""
    task, tasks = pd.factorize(answers["task"])
    answers = _without_unread(answers.assign(task=task))
    sizes, risk = np.ones(len(tasks), dtype=np.int64), np.zeros(len(tasks))
    rows: list[tuple[Any, ...]] = []
    maybe_long = answers[answers["text"].str.len() >= 2 * LONG_WORDS - 1]
    is_long = np.isin(
        answers["task"], maybe_long["task"][maybe_long["text"].str.count(" ") >= LONG_WORDS - 1]
    )
    for _, whole in answers[is_long].groupby("task"):
        number = int(whole["task"].iloc[0])
        typed, risk[number] = _cut_task(whole["typed"].tolist(), whole["text"].tolist())
        sizes[number] = len(typed)
        rows += _rows(number, typed, whole["worker"].tolist())
    if risk.any():
        logger.warning(
            f"Left out a passage that most workers lack in {np.count_nonzero(risk)} task(s), such as "
            f"{tasks.tolist()[risk.argmax()]!r}. It counts towards the task's expected errors."
        )
    if rows:
        cut = pd.DataFrame(rows, columns=["task", "place", "text", "typed", "worker"])
        answers = pd.concat([answers[~is_long].assign(place=0), cut], ignore_index=True)
        answers["task"] = starts_of(sizes)[answers["task"]] + answers.pop("place")
        answers = _without_unread(answers.sort_values("task", kind="stable", ignore_index=True))
    return Segments(answers, tasks, np.repeat(np.arange(len(tasks)), sizes), risk)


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


def _cut_task(typed: list[str], texts: list[str]) -> tuple[list[list[str]], float]:
    """Each segment's text as each answer has it, or "". A text ends with what parts it from the next."""
    keys = [text.split() for text in texts]
    points = cut_points(keys)
    sizes = np.diff(points)
    # A few words in a passage that the worker skipped have strayed there.
    usual = [np.sort(own[own > 0])[np.count_nonzero(own) // 2] if own.any() else 1 for own in sizes.T]
    is_there = 3 * sizes >= usual
    # A pasted essay, which shares little with the usual answer, leaves no doubt.
    usual_pairs = set(pairwise(sorted(keys, key=len)[len(keys) // 2]))
    is_related = [4 * len(usual_pairs.intersection(pairwise(own))) > len(usual_pairs) for own in keys]
    is_kept = _believed(keys, points, is_there, is_related)
    risk = float((sizes * is_there)[is_related][:, ~is_kept].sum() / len(keys))

    segments = [["" for _ in typed] for _ in is_kept]
    last = np.flatnonzero(is_kept)[-1]
    for answer, pieces in enumerate(map(split_typed, typed)):
        for place, (start, stop) in enumerate(pairwise(points[answer].tolist())):
            if is_there[answer, place]:
                text = "".join(pieces[2 * start + (start > 0) : 2 * stop + 1])
                stops_early = stop == len(keys[answer]) and place < last and not text[-1].isspace()
                segments[place][answer] = text + " " if stops_early else text
    return [each for each, kept in zip(segments, is_kept, strict=True) if kept], risk


def _believed(keys: list[list[str]], points: Ints, is_there: Bools, is_related: list[bool]) -> Bools:
    """Which segments to keep. Two answers that agree outweigh twice their number of deniers.

    A worker denies a passage by lacking it, unless they also lack much that the others have around it, or
    put a gap mark there. Nor do two who stop deny the ending of a third, unless that goes round in a loop.
    """
    present = is_there.sum(0)
    is_agreed = 2 * present > len(keys)
    for place in np.flatnonzero(~is_agreed):
        there = np.flatnonzero(is_there[:, place])
        own = [keys[answer][points[answer, place] : points[answer, place + 1]] for answer in there]
        is_agreed[place] = any(Indel.normalized_similarity(*pair) >= 0.5 for pair in pairwise(own))
    deniers, words = np.zeros(len(present)), np.diff(points).max(0)
    for row, typed, starts in zip(is_there, keys, points, strict=True):
        absence = np.cumsum(row)
        skipped, lacked = (np.bincount(absence, ~row * words * each) for each in (2 * present > len(keys), 1))
        beside = [any(map(is_unread, typed[max(a - 2, 0) : b + 2])) for a, b in pairwise(starts)]
        is_marked = np.bincount(absence, ~row & beside) > 0
        deniers += ~row & ((skipped < np.minimum(lacked / 5, 2 * SKIP_WORDS)) & ~is_marked)[absence]
    is_ending = np.cumsum(present[::-1] > 1)[::-1] == 0
    for answer in np.flatnonzero(is_there[:, -1] & is_related & is_ending[-1]):
        ending = keys[answer][points[answer, is_ending.argmax()] :]
        is_agreed |= is_ending & (2 * len(set(pairwise(ending))) > len(ending))
    is_kept: Bools = (present > 0) & (deniers <= present * (1 + is_agreed))
    return is_kept if is_kept.any() else np.asarray(present > 0)
