"""Writing a verdict in the style of the people who typed the task."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crowdtext.merging.deciding.mending import PASSAGE_WORDS
from crowdtext.merging.doubts import AGAINST_A_WORD, OVERRULED, Departure
from crowdtext.merging.scoring.recording.disputes import MERGED, Comparison, Dispute, Option
from crowdtext.merging.scoring.recording.edits import (
    Edit,
    Words,
    edits_between,
    parts_of,
    shared_places,
    words_of,
)
from crowdtext.merging.scoring.recording.rewriting import Change, rewritten
from crowdtext.merging.scoring.recording.verdicts import Verdict
from crowdtext.runtime.arrays import Floats
from crowdtext.text.normalising import join_words, lower
from crowdtext.text.paired_marks import without_orphans


class Written(NamedTuple):
    text: str
    confidence: float
    expected_errors: float
    words: list[str]
    sureness: Floats
    departures: list[Departure]


class _Source(NamedTuple):
    """A word of some text."""

    words: Words
    at: int


def write(task: Comparison, verdict: Verdict, earlier: list[Departure]) -> Written:
    """`earlier` are the departures of the merge from text alone."""
    merged, before = task.merged._replace(forms=list(task.merged.forms)), task.merged.text
    has_marks = any(gap.strip(" -") for gap in merged.gaps)
    changes: list[Change] = []
    keys: list[str] = []
    sureness, of_gaps, done = [], [], 0
    departures = list(earlier)
    for dispute, chosen, sure in zip(task.disputes, verdict.chosen, verdict.phrase_sureness, strict=True):
        option, place = dispute.options[chosen], dispute.merged
        if chosen != MERGED:
            start = len(keys) + place.start - done
            departures = _shifted(departures, start, start + len(dispute.edit.keys), len(option.keys))
            if (typed := _overruled(task, dispute, option)) is not None:
                departures.append(Departure(0, start, start + len(option.keys), typed, OVERRULED))
                sure = min(sure, AGAINST_A_WORD)
        keys += [*merged.keys[done : place.start], *option.keys]
        sureness += [
            *verdict.word_sureness[done : place.start],
            *(sure ** (1 / len(option.keys)) for _ in option.keys),
        ]
        of_gaps += [sure] * (not option.keys)
        done = place.stop
        if chosen != MERGED:
            changes += _changes(task, dispute, option, merged, has_marks)
    keys += merged.keys[done:]
    by_word = np.array([*sureness, *verdict.word_sureness[done:]])
    choices = np.append(by_word, of_gaps)

    if before.islower() or (before.isupper() and len(merged.keys) > 1):
        in_one_case = lower if before.islower() else str.upper
        changes = [each._replace(text=in_one_case(each.text)) for each in changes]
    text = without_orphans(rewritten(merged, changes), [before])
    final = words_of(text)
    return Written(
        text, choices.prod(), (1 - choices).sum(), final.forms, carried(by_word, keys, final.keys), departures
    )


def _shifted(departures: list[Departure], start: int, stop: int, length: int) -> list[Departure]:
    """Once `length` words replace those from `start` to `stop`. What was overruled there no longer is."""
    by = length - (stop - start)
    return [
        each._replace(start=each.start + by * (each.start >= stop), stop=each.stop + by * (each.stop >= stop))
        for each in departures
        if each.reason != OVERRULED or not start <= each.start <= each.stop <= stop
    ]


def _overruled(task: Comparison, dispute: Dispute, chosen: Option) -> str | None:
    """What a strict majority typed there, if that isn't the chosen phrase."""
    usual = max(dispute.options, key=lambda option: len(option.typists))
    if usual is chosen or len(usual.typists) < 2 or 2 * len(usual.typists) <= len(task.answers):
        return None
    return _phrase(_sources(task, dispute, usual), with_marks=True)


def carried(sureness: Floats, keys: list[str], other: list[str]) -> Floats:
    """The words' sureness, for the same text cut into slightly `other` words. A new one gets the least."""
    return np.asarray(np.append(sureness, sureness.min(initial=1))[shared_places(keys, other)])


def _changes(
    task: Comparison, dispute: Dispute, option: Option, merged: Words, has_marks: bool
) -> Iterator[Change]:
    """Word by word where they match up, so that the punctuation between them stays.

    A sentence's capital passes to its new first word, which may be among `merged.forms`.
    """
    sources, old, offset = _sources(task, dispute, option), list(dispute.edit.keys), dispute.edit.at
    heard = task.hearing.words
    for part in (part for edit in edits_between(old, list(option.keys)) for part in parts_of(edit, old)):
        start, stop, own = (
            offset + part.start,
            offset + part.stop,
            sources[part.at : part.at + len(part.keys)],
        )
        text = _phrase(own, with_marks=has_marks and (bool(option.typists) or len(own) >= PASSAGE_WORDS))
        opens = start == 0 or (bool(own) and own[0].words.gaps[own[0].at].strip(" -") != "")
        if start < len(merged.forms) and merged.forms[start][:1].isupper():
            if merged.opens_a_sentence(start) and (start < stop or opens):
                text = _capitalised(text)
                if not text and stop < len(merged.forms):
                    merged.forms[stop] = _capitalised(merged.forms[stop])
                elif (
                    start == stop and task.heard_at[stop] >= 0 and heard.forms[task.heard_at[stop]].islower()
                ):
                    merged.forms[stop] = lower(merged.forms[stop])
            elif start < stop and own and own[0].words.forms[own[0].at][:1].isupper():
                text = _capitalised(text)  # A name.
        yield Change(start, stop, text, opens)


def _sources(task: Comparison, dispute: Dispute, option: Option) -> list[_Source]:
    """The words as the most reliable typist has them, or else as the recogniser and the merged text do."""
    if option.typists:
        typist = max(option.typists, key=lambda answer: task.weights[answer])
        start = task.start_in(typist, dispute.edit.start)
        return [_Source(task.answers[typist], start + step) for step in range(len(option.keys))]
    sources, done = [], dispute.edit.start
    for part in [*option.parts, Edit(dispute.edit.stop, dispute.edit.stop, (), 0)]:
        sources += [_Source(task.hearing.words, at) for at in range(done, part.start)]
        sources += [_Source(task.merged, part.at + step) for step in range(len(part.keys))]
        done = part.stop
    return sources


def _phrase(sources: list[_Source], with_marks: bool) -> str:
    """Hyphens always stay. Where a sentence's mark is left out, so is its capital."""
    pieces: list[str] = []
    for step, (words, at) in enumerate(sources):
        form, gap = words.forms[at], words.gaps[at]
        keeps_gap = step > 0 and sources[step - 1].words is words and (with_marks or gap == "-")
        is_capital = words.keys[at].partition("'")[0] == "i" or form[1:2].isupper()
        if words.opens_a_sentence(at) and not keeps_gap and not is_capital:
            form = lower(form[0]) + form[1:]
        if step:
            pieces.append(gap if keeps_gap else " " * (" " in join_words([pieces[-1][-1], form[0]])))
        pieces.append(form)
    return "".join(pieces)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
