"""Writing a verdict in the style of the people who typed the task."""

import re
from typing import NamedTuple

import numpy as np

from crowdtext.aggregation.base import winner
from crowdtext.aggregation.listening.disputes import MERGED, Comparison, Dispute, Option
from crowdtext.aggregation.listening.edits import Words, shared_places, words_of
from crowdtext.aggregation.listening.rewriting import Change, rewritten
from crowdtext.aggregation.listening.verdicts import Verdict
from crowdtext.aggregation.text.normalising import join_words, lower
from crowdtext.aggregation.text.paired_marks import without_orphans
from crowdtext.aggregation.voting.arrays import Floats

_ENDS_A_SENTENCE = re.compile(r'[.!?…"“]')


class Written(NamedTuple):
    text: str
    confidence: float
    expected_errors: float
    words: list[str]
    sureness: Floats


def write(task: Comparison, verdict: Verdict) -> Written:
    merged, changes = task.merged._replace(forms=list(task.merged.forms)), []
    keys, sureness, of_gaps, done = [], [], [], 0
    for dispute, chosen, sure in zip(task.disputes, verdict.chosen, verdict.phrase_sureness, strict=True):
        option, place = dispute.options[chosen], dispute.merged
        keys += [*merged.keys[done : place.start], *option.keys]
        sureness += [
            *verdict.word_sureness[done : place.start],
            *(sure ** (1 / len(option.keys)) for _ in option.keys),
        ]
        of_gaps += [sure] * (not option.keys)
        done = place.stop
        if chosen != MERGED:
            changes.append(_change(task, dispute, option, merged.forms))
    keys += merged.keys[done:]
    by_word = np.array([*sureness, *verdict.word_sureness[done:]])
    choices = np.append(by_word, of_gaps)

    before = rewritten(task.merged, [])
    if before.islower() or (before.isupper() and len(merged.keys) > 1):
        in_one_case = lower if before.islower() else str.upper
        changes = [each._replace(text=in_one_case(each.text)) for each in changes]
    text = without_orphans(rewritten(merged, changes), [before])
    final = words_of(text)
    return Written(text, choices.prod(), (1 - choices).sum(), final.forms, carried(by_word, keys, final.keys))


def carried(sureness: Floats, keys: list[str], other: list[str]) -> Floats:
    """The words' sureness, for the same text cut into slightly `other` words. A new one gets the least."""
    return np.asarray(np.append(sureness, sureness.min(initial=1))[shared_places(keys, other)])


def _change(task: Comparison, dispute: Dispute, option: Option, forms: list[str]) -> Change:
    """A sentence's capital passes to its new first word, which may be among the merged `forms`."""
    merged, heard, edit, place = task.merged, task.hearing.words, dispute.edit, dispute.merged
    text = _as_typed(task, dispute, option) if option.typists else _as_heard(task, dispute, option)
    opens = edit.start == 0 or heard.gaps[edit.start].strip() != ""
    following = forms[place.start] if place.start < len(forms) else ""
    if (
        following[:1].isupper()
        and _opens_a_sentence(merged, place.start)
        and (edit.keys or opens or not place.start)
    ):
        text = _capitalised(text)
        if not text and place.stop < len(forms):
            forms[place.stop] = _capitalised(forms[place.stop])
        elif not edit.keys and heard.forms[edit.stop].islower():
            forms[place.stop] = lower(forms[place.stop])
    return Change(place.start, place.stop, text, opens)


def _as_typed(task: Comparison, dispute: Dispute, option: Option) -> str:
    texts = []
    for typist in option.typists:
        answer, start = task.answers[typist], task.start_in(typist, dispute.edit.start)
        texts.append(_within_a_sentence(answer, start, answer.written(start, start + len(option.keys))))
    return winner(sorted(texts))


def _as_heard(task: Comparison, dispute: Dispute, option: Option) -> str:
    """The recogniser's words, or a mixture of those and the merged ones, with no punctuation."""
    heard, forms, done = task.hearing.words, [], dispute.edit.start

    def own(stop: int) -> list[str]:
        return [_within_a_sentence(heard, at, heard.forms[at]) for at in range(done, stop)]

    for part in option.parts:
        forms += own(part.start) + task.merged.forms[part.at : part.at + len(part.keys)]
        done = part.stop
    return join_words(forms + own(dispute.edit.stop))


def _opens_a_sentence(words: Words, at: int) -> bool:
    is_after_title = at > 0 and words.keys[at - 1] in ("mr", "mrs", "dr", "st")
    return at == 0 or (bool(_ENDS_A_SENTENCE.search(words.gaps[at])) and not is_after_title)


def _within_a_sentence(words: Words, at: int, text: str) -> str:
    """`text`, which starts `at` one of the words, without a capital that only opens a sentence."""
    if (
        text
        and _opens_a_sentence(words, at)
        and words.keys[at].partition("'")[0] != "i"
        and not words.forms[at][1:2].isupper()
    ):
        return lower(text[0]) + text[1:]
    return text


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
