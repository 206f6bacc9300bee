"""A verdict's words, put into the task's slots, with a suggested form for each that is new there."""

from collections.abc import Iterator
from itertools import groupby, islice
from math import prod
from typing import NamedTuple

from rapidfuzz.distance import Indel

from crowdtext.merging.deciding.hypothesis import Suggestion
from crowdtext.merging.deciding.mending import PASSAGE_WORDS
from crowdtext.merging.scoring.recording.disputes import MERGED, Comparison
from crowdtext.merging.scoring.recording.edits import Words, spoken_key
from crowdtext.merging.scoring.recording.slots import NEW, Slot
from crowdtext.merging.scoring.recording.verdicts import Verdict
from crowdtext.text.normalising import lower
from crowdtext.text.tokens import to_keys


class _Word(NamedTuple):
    """The word `at` in some `text`. One that stays has a slot as `home`. With no key, the choice of none."""

    key: str
    sureness: float
    text: Words
    at: int
    home: int = NEW
    keeps_gap: bool = False


def placed(slots: list[Slot], task: Comparison, verdict: Verdict) -> list[Slot]:
    """A slot that keeps its words stays. The words between two such take the slots between them."""
    homes = [at for at, slot in enumerate(slots) for _ in slot.word.split()]
    revised: list[Slot] = []
    done, waiting = 0, []
    for home, group in groupby(_words(task, verdict, homes), lambda word: word.home):
        words = list(group)
        if home == NEW or len(words) < len(slots[home].word.split()):
            waiting += words
            continue
        revised += _filled(slots, range(done, home), waiting)
        revised.append(slots[home]._replace(sureness=prod(word.sureness for word in words)))
        done, waiting = home + 1, []
    revised += _filled(slots, range(done, len(slots)), waiting)
    return _in_the_workers_case(revised, task, [slots[home] for home in homes])


def _words(task: Comparison, verdict: Verdict, homes: list[int]) -> list[_Word]:
    merged, has_marks = task.merged, any(gap.strip(" -") for gap in task.merged.gaps)
    words = [
        _Word(key, verdict.word_sureness[at], merged, at, homes[at]) for at, key in enumerate(merged.keys)
    ]
    settled = zip(task.disputes, verdict.chosen, verdict.phrase_sureness, strict=True)
    for dispute, chosen, sure in reversed(list(settled)):
        option, own = dispute.options[chosen], words[dispute.merged]
        if chosen != MERGED:
            with_marks = has_marks and (bool(option.typists) or len(option.keys) - len(own) >= PASSAGE_WORDS)
            own = [
                _Word(text.keys[at], sure, text, at, NEW, step > 0 and (with_marks or text.gaps[at] == "-"))
                for step, (text, at) in enumerate(task.source(dispute, option))
            ]
        own = [word._replace(sureness=sure ** (1 / len(own))) for word in own]
        at = dispute.edit.at
        is_within_a_slot = not dispute.edit.keys and 0 < at < len(homes) and homes[at - 1] == homes[at]
        words[dispute.merged] = own or [_Word("", sure, merged, at, homes[at] if is_within_a_slot else NEW)]
    return words


def _filled(slots: list[Slot], free: range, words: list[_Word]) -> Iterator[Slot]:
    """The `free` slots with these words, and a new slot for each word that finds none."""
    done, last = 0, free.start - 1
    taken = _matched(slots, free, [word.key for word in words])
    for at in [*free, free.stop]:
        start, stop = taken.get(at, (done, done) if at in free else (len(words), len(words)))
        if added := words[done:start]:
            opens = at < len(slots) and (last < 0 or (at in free and not done) or _follows_a_mark(added[0]))
            segment = slots[at if opens else last].segment
            for step, word in enumerate(added):
                yield _holding(Slot(segment), [word], opens and step == 0)
        if at in free:
            own = words[start:stop]
            opens = not slots[at].word and bool(own) and not added and _follows_a_mark(own[0])
            yield (slot := _holding(slots[at], own, opens))
            if slot.suggestion and not slot.word and last >= 0 and slots[last].segment != slot.segment:
                # Each segment is written alone, and the marks after its first word belong to the one before.
                yield Slot(slots[last].segment, suggestion=Suggestion("", slot.after))
            done, last = stop, at if slot.word else last


def _matched(slots: list[Slot], free: range, keys: list[str]) -> dict[int, tuple[int, int]]:
    """The start and stop of the keys that each slot takes, so that in all they fit best."""
    best: list[tuple[float, dict[int, tuple[int, int]]]] = [(0, {})] * (len(keys) + 1)
    for at in free:
        before = list(best)
        for stop in range(1, len(best)):
            takes = (
                (before[start][0] + _fit(slots[at], keys[start:stop]), before[start][1] | {at: (start, stop)})
                for start in range(max(stop - 2, 0), stop)
            )
            best[stop] = max(best[stop - 1], before[stop], *takes, key=lambda each: each[0])
    return best[-1][1]


def _typed_as(slot: Slot, keys: list[str]) -> list[str]:
    return [word for word in (slot.word, *slot.typed) if list(map(spoken_key, word.split())) == keys]


def _fit(slot: Slot, keys: list[str]) -> float:
    """Best where workers typed them. Any other word takes the place of one like it."""
    if typed := _typed_as(slot, keys):
        return len(keys) * (1 + len(typed) / len(slot.typed))
    likeness = Indel.normalized_similarity(slot.word, keys[0])
    return 0.1 + 0.1 * bool(slot.word) + 0.7 * likeness if len(keys) == 1 else 0


def _holding(slot: Slot, words: list[_Word], opens: bool) -> Slot:
    slot = slot._replace(sureness=prod(word.sureness for word in words))
    words = [word for word in words if word.key]
    forms, typed = [_form(word, slot) for word in words], _typed_as(slot, [word.key for word in words])
    if (word := typed[0] if typed else " ".join(map(to_keys, forms))) == slot.word:
        return slot
    gap = words[0].text.gaps[words[0].at] if words and words[0].keeps_gap else ""
    return slot._replace(word=word, suggestion=Suggestion(" ".join(forms), gap, opens))


def _follows_a_mark(word: _Word) -> bool:
    return bool(word.key) and (word.at == 0 or word.text.gaps[word.at].strip(" -") != "")


def _form(word: _Word, slot: Slot) -> str:
    """Where a sentence's mark is left out, so is its capital, unless the workers had one too."""
    form = word.text.forms[word.at]
    is_capital = word.key.partition("'")[0] == "i" or form[1:2].isupper() or slot.form[:1].isupper()
    is_lost = word.text.opens_a_sentence(word.at) and not word.keeps_gap and not is_capital
    return lower(form[:1]) + form[1:] if is_lost else form


def _in_the_workers_case(slots: list[Slot], task: Comparison, homes: list[Slot]) -> list[Slot]:
    """A sentence's capital passes to its new first word. `homes` are the merged words' slots."""
    merged, heard = task.merged, task.hearing.words
    forms = {at: slot.suggestion.form for at, slot in enumerate(slots) if slot.suggestion}
    places = {(slot.segment, slot.row): at for at, slot in enumerate(slots)}
    for word, home in enumerate(homes):
        if not (merged.opens_a_sentence(word) and merged.forms[word][:1].isupper()):
            continue
        at = first = places[home.segment, home.row]
        while first and not slots[first - 1].form:
            first -= 1
        opening = [each for each in range(first, at) if (own := slots[each].suggestion) and own.opens]
        if opening and task.heard_at[word] >= 0 and heard.forms[task.heard_at[word]].islower():
            forms[at] = lower(forms.get(at, home.form))
        for heir in opening[-1:] or islice((each for each in range(at, len(slots)) if slots[each].word), 1):
            if (form := forms.get(heir, slots[heir].form))[:1].islower():
                forms[heir] = form[:1].upper() + form[1:]
    text = merged.text
    for at, form in forms.items():
        cased = lower(form) if text.islower() else form.upper() if text.isupper() and len(homes) > 1 else form
        slots[at] = slots[at]._replace(
            suggestion=(slots[at].suggestion or Suggestion(""))._replace(form=cased)
        )
    return slots
