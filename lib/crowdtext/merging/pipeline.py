"""From a file's clean answers to its merged tasks: screen, cut the long ones, weigh, choose, write, join."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.merging.alignment.cuts import LONG_WORDS, SKIP_WORDS
from crowdtext.merging.alignment.segments import Segments, segment
from crowdtext.merging.doubts import AGAINST_AN_ANSWER, LEFT_OUT, Departure, Doubts, strict_majorities
from crowdtext.merging.merger import Choice, Merged, Merger
from crowdtext.merging.screening.blanks import vote_on_blanks
from crowdtext.merging.screening.moved_lines import with_lines_in_place
from crowdtext.merging.screening.repeats import without_repeats
from crowdtext.merging.workers.collusion import without_colluders
from crowdtext.merging.workers.crowd import estimate_reliability
from crowdtext.merging.workers.misread import are_misread, are_pages, fit_for_letters
from crowdtext.runtime.arrays import Ints, starts_of
from crowdtext.runtime.chunks import moved, release_memory
from crowdtext.runtime.progress import progress_bar
from crowdtext.text.normalising import join_words
from crowdtext.text.tokens import to_keys

logger = logging.getLogger(__name__)


class Scorer(NamedTuple):
    """Evidence on whole `tasks`, such as their recordings.

    `revise` gets the choices that hold their segments, each segment's task, and the answers that count.
    """

    tasks: Collection[Any]
    revise: Callable[[list[Choice], pd.Index, pd.DataFrame], list[Choice]]


@dataclass(frozen=True)
class Result:
    """`tasks` has a row for each task that has an answer. `owner` is each segment's row.

    `doubts` are those about whole answers and passages, which `tasks` allows for. Their departures are all
    of the merge's, and count the words of a task's slots.
    """

    tasks: pd.DataFrame
    parts: list[Merged]
    owner: Ints
    doubts: Doubts

    def words(self, split: Callable[[str], list[str]]) -> pd.DataFrame:
        rows = []
        for part in self.parts:
            for at, words, sureness in zip(part.slot_task, part.words, part.sureness, strict=True):
                rows += [(part.tasks[at], word, sureness) for word in split(words)]
        table = pd.DataFrame(rows, columns=["task", "word", "confidence"])
        table = table.sort_values("task", kind="stable", ignore_index=True)
        return table.assign(task=self.tasks.index[self.owner[table["task"].to_numpy(dtype=int)]])

    def departures(self, split: Callable[[str], list[str]]) -> pd.DataFrame:
        """`position` and `length` count the rows of `words`, of which `written` has those in that place."""
        slots = self._slots_of({each.owner for each in self.doubts.departures})
        rows = []
        for task, start, stop, typed, reason in sorted(self.doubts.departures):
            position, written = len(split(" ".join(slots[task][:start]))), " ".join(slots[task][start:stop])
            rows.append((task, position, len(split(written)), typed, reason, written))
        table = pd.DataFrame(rows, columns=["task", "position", "length", "typed", "reason", "written"])
        return table.assign(task=self.tasks.index[table["task"].to_numpy(dtype=int)])

    def _slots_of(self, tasks: set[int]) -> dict[int, list[str]]:
        by_segment, is_wanted = {}, np.isin(self.owner, list(tasks))
        for part in self.parts:
            ends = np.searchsorted(part.slot_task, np.arange(len(part.texts) + 1))
            numbers = part.tasks.tolist()
            for at in np.flatnonzero(is_wanted[numbers]).tolist():
                by_segment[numbers[at]] = part.words[ends[at] : ends[at + 1]].tolist()
        slots: dict[int, list[str]] = {task: [] for task in tasks}
        for number in sorted(by_segment):
            slots[self.owner[number]] += by_segment[number]
        return slots


def merge_answers(
    answers: pd.DataFrame,
    merger: Merger,
    scheduler: str | None = None,
    colluders: Collection[Any] = (),
    only: Collection[Any] | None = None,
    scorer: Scorer | None = None,
) -> Result:
    """`answers` are from `clean_answers`, as keys, sorted, and with their blanks.

    Trials merge `only` some tasks, and the others just help to judge the workers.
    """
    task, tasks = pd.factorize(answers["task"])
    if not (is_answered := np.bincount(task, answers["text"] != "") > 0).all():
        answers = answers[is_answered[task]]
        task, tasks = pd.factorize(answers["task"])
    doubts, setting = Doubts(len(tasks)), merger.setting
    honest = without_colluders(answers[answers["text"] != ""], set(colluders)) if scorer else pd.DataFrame()
    worker, workers = pd.factorize(answers["worker"])
    voters = answers[["text", "typed"]].assign(task=task, worker=worker.astype(np.int32))
    del answers, task, worker  # From here on, a large file's texts are held once.
    if len(tasks):
        numbers = np.flatnonzero(workers.isin(list(colluders))).tolist()
        voters = _mended(_with_a_say(voters, doubts, numbers, setting.by_heads), without_repeats, doubts)
    is_misread = len(voters) > 0 and not (any(setting) or scorer) and are_misread(voters)
    # The scorer of letters finds the order of lines itself, and needs each page whole for that.
    is_page = are_pages(voters, len(tasks)) if is_misread else np.zeros(len(tasks), dtype=bool)
    voters = _mended(voters, partial(with_lines_in_place, skipped=is_page), doubts)
    has_voters, segments = len(voters) > 0, segment(moved(voters), len(tasks), setting.by_heads, is_page)
    parts: list[Merged] = []
    if has_voters:
        by_letters = (
            is_misread and fit_for_letters(segments.answers, len(segments.owner))[segments.answers["task"]]
        )
        fields = _fields(tasks)[segments.owner][segments.answers["task"]] if SEPARATOR in str(tasks[0]) else 0
        majorities = strict_majorities(segments.answers)
        crowd = estimate_reliability(moved(segments.answers), setting, by_letters, fields)
        segments.doubts.note_lost_majorities(majorities, crowd.answers)
        del majorities
        if only is not None:
            crowd = crowd.only(pd.Index(np.flatnonzero(tasks.isin(only)[segments.owner])))
        if scorer:
            is_scored = tasks.isin(list(scorer.tasks))[segments.owner]
            merger = replace(merger, waiting=frozenset(np.flatnonzero(is_scored).tolist()))
        release_memory()  # A fork would inherit it.
        parts, choices = _merged(merger.merge(crowd, scheduler), len(segments.owner))
        del crowd
        if scorer:
            parts += map(merger.write, scorer.revise(choices, tasks[segments.owner], honest))
    join = "".join if merger.as_typed else lambda texts: join_words(filter(None, texts))
    table = pd.DataFrame(_joined(segments, parts, doubts, join), tasks)
    _warn_of_passages(table, doubts.departures)
    return Result(table, parts, segments.owner, doubts)


def _fields(tasks: pd.Index) -> Ints:
    return pd.factorize(np.array([str(task).rpartition(SEPARATOR)[2] for task in tasks], dtype=object))[0]


def _merged(results: Iterable[Merged | Choice], segments: int) -> tuple[list[Merged], list[Choice]]:
    parts, choices = [], []
    with progress_bar("Merging", segments, unit=" tasks") as bar:
        for each in results:
            if isinstance(each, Choice):
                choices.append(each)
            else:
                parts.append(each)
            bar.update(len(each.is_learned if isinstance(each, Choice) else each.texts))
    return parts, choices


def _with_a_say(
    answers: pd.DataFrame, doubts: Doubts, colluders: Collection[Any], by_heads: bool
) -> pd.DataFrame:
    """The answers that vote on words. `answers` may be emptied."""
    colluders = set() if by_heads else set(colluders)
    honest = without_colluders(answers, colluders)
    if colluders:
        doubts.factor[honest["task"][honest["worker"].isin(colluders)]] = AGAINST_AN_ANSWER
    has_say, wins = vote_on_blanks(honest, doubts, by_heads)
    if len(honest) == len(answers) and wins.all():
        return honest
    task, count = honest["task"].to_numpy(), len(doubts.errors)
    voting = np.bincount(task[wins], minlength=count)
    is_short = voting < np.bincount(answers["task"], minlength=count)
    # Where the blanks won, they are the text.
    winners = honest[is_short[task] & (wins | ((voting == 0)[task] & (honest["text"] == "")))]
    heard = answers[is_short[answers["task"]]].drop(honest.index[~has_say])
    doubts.note_lost_majorities(strict_majorities(heard), winners)
    return moved(honest, np.flatnonzero(wins))


def _mended(
    answers: pd.DataFrame, mend: Callable[[pd.DataFrame, Doubts], dict[int, str]], doubts: Doubts
) -> pd.DataFrame:
    """In the order of `clean_answers` again, which puts copies side by side. It may empty `answers`."""
    if not (len(answers) and (by_row := mend(answers, doubts))):
        return answers
    changed, typed = np.array(list(by_row)), pd.Series(by_row.values(), dtype=str)
    new = answers.iloc[changed].reset_index(drop=True).assign(typed=typed, text=typed.map(to_keys))
    rows = np.flatnonzero(answers["task"].isin(new["task"]))
    order = np.arange(len(answers))
    order[changed] = len(answers) + np.arange(len(new))
    both = pd.concat([moved(answers), new], ignore_index=True)
    own = both.iloc[order[rows]]
    order[rows] = (
        own.assign(length=own["text"].str.len()).sort_values(["task", "length", "text", "typed"]).index
    )
    return moved(both, order)


def _joined(
    segments: Segments, parts: list[Merged], doubts: Doubts, join: Callable[[list[str]], str]
) -> dict[str, Any]:
    """The columns of the tasks. `doubts` gain those of the segments."""
    owner, count = segments.owner, len(doubts.errors)
    texts, (sure, errors) = np.full(len(owner), "", dtype=object), np.zeros((2, len(owner)))
    slots, departures = np.zeros(len(owner), dtype=np.int64), list(segments.doubts.departures)
    for part in parts:
        own = part.tasks
        texts[own], sure[own], errors[own] = part.texts, part.confidences, part.expected_errors
        slots[own] = np.bincount(part.slot_task, minlength=len(own))
        departures += [each._replace(owner=own[each.owner]) for each in part.departures]
    sizes = np.bincount(owner, minlength=count)
    firsts, before = starts_of(sizes), starts_of(slots)
    for at, start, stop, typed, reason in departures:
        offset = before[at] - before[firsts[owner[at]]]
        start, stop = (int(offset + min(each, slots[at])) for each in (start, stop))
        doubts.departures.append(Departure(int(owner[at]), start, stop, typed, reason))
    np.multiply.at(doubts.factor, owner, segments.doubts.factor)
    np.minimum.at(doubts.ceiling, owner, segments.doubts.ceiling)
    doubts.errors += np.bincount(owner, segments.doubts.errors, count)
    confidence, expected_errors = doubts.applied(
        np.exp(np.bincount(owner, np.log(sure.clip(min=1e-12)), count)),
        np.bincount(owner, errors, count).astype(float),
    )
    bounds = zip(firsts.tolist(), sizes.tolist(), strict=True)
    return {
        "text": [join(texts[first : first + size].tolist()) for first, size in bounds],
        "confidence": confidence,
        "expected_errors": expected_errors,
    }


def _warn_of_passages(tasks: pd.DataFrame, departures: list[Departure]) -> None:
    """Nobody misses a passage by skimming a long text."""
    found = {
        each.owner for each in departures if each.reason == LEFT_OUT and len(each.typed.split()) >= SKIP_WORDS
    }
    if long := sorted(task for task in found if len(tasks["text"].iloc[task].split()) >= LONG_WORDS):
        logger.warning(
            f"Left out a passage that most workers lack in {len(long)} long task(s), such as "
            f"{tasks.index.tolist()[long[0]]!r}. It counts in the expected errors. The report shows it."
        )
