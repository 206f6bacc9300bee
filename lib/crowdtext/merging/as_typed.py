"""Writing the chosen words as they were typed. Case, digits, punctuation and line breaks go by vote."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate, chain, groupby, pairwise, starmap
from operator import add, attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.alignment.progressive import GAP
from crowdtext.merging.alignment.short_forms import edits_by_task
from crowdtext.merging.deciding.hypothesis import Hypothesis, Reading, Suggestion
from crowdtext.runtime.arrays import Bools, Floats, Ints, Strings, starts_of
from crowdtext.text.casing import cased_like
from crowdtext.text.gaps import replace_words, space_between
from crowdtext.text.paired_marks import without_orphans
from crowdtext.text.tokens import forms_within, is_doubted, split_typed

UNSTYLED = 0.01
_AROUND_SPACE = re.compile(r"(\S*)(\s*)(.*)", re.DOTALL)


class _ShortForm(NamedTuple):
    """One worker's token, such as "21", that was spelt out over these slots for the vote."""

    slots: tuple[int, ...]
    voter: int
    form: str


class Style(NamedTuple):
    """For each of the `slots` that are written: its form, the gap before it, and what ends a text there.

    `typed` is (all slots, answers): each word with what follows it.
    """

    slots: Ints
    forms: Strings
    gaps: Strings
    endings: Strings
    typed: Strings


class _Cells:
    """(slots, answers) arrays: each word's `form`, and what its worker typed `before` and `after` it."""

    def __init__(self, confusion_net: ConfusionNetwork) -> None:
        pieces, spelt = self._pieces(confusion_net)
        slot, voter = np.nonzero(confusion_net.grid != GAP)
        answer = confusion_net.slot_task[slot] * confusion_net.voters + voter
        order = np.argsort(answer, kind="stable")
        slot, voter, answer = slot[order], voter[order], answer[order]
        # Two keys share a cell where another worker joined them.
        sizes = np.array([word.count(" ") + 1 for word in confusion_net.words.tolist()])[
            confusion_net.grid[slot, voter]
        ]
        starts = 2 * starts_of(sizes) + answer + 1
        forms = pieces[starts]
        for cell in np.flatnonzero(sizes > 1):
            forms[cell] = "".join(pieces[starts[cell] : starts[cell] + 2 * sizes[cell] - 1])
        self.form, self.before, self.after = np.full((3, *confusion_net.grid.shape), "", dtype=object)
        self.form[slot, voter] = forms
        self.before[slot, voter], self.after[slot, voter] = pieces[starts - 1], pieces[starts + 2 * sizes - 1]

        self.short_forms, self.is_spelt_out = [], np.zeros(confusion_net.grid.shape, dtype=bool)
        for first, last, form in spelt:
            cells = slice(np.searchsorted(starts, first, "right") - 1, np.searchsorted(starts, last, "right"))
            own, stop = cells.start, cells.stop - 1
            self.is_spelt_out[slot[cells], voter[own]] = True
            if starts[own] == first and starts[stop] + 2 * sizes[stop] - 2 == last:
                self.short_forms.append(_ShortForm(tuple(slot[cells].tolist()), voter[own], form))

    @staticmethod
    def _pieces(confusion_net: ConfusionNetwork) -> tuple[Strings, list[tuple[int, int, str]]]:
        """All answers' `split_typed`, with a form for each key. Then where each short form was spelt out."""
        answers, voters = confusion_net.crowd.answers, confusion_net.voters
        split = list(map(split_typed, answers["typed"].tolist()))
        spelt = []
        for task, edits in edits_by_task(answers, voters).items():
            for voter, own_edits in groupby(edits, attrgetter("answer")):
                row = task * voters + voter
                own, split[row], done = split[row], [], 0
                for _, start, stop, keys in own_edits:
                    split[row] += own[done : 2 * start + 1]
                    done, form = 2 * stop, "".join(own[2 * start + 1 : 2 * stop])
                    if len(keys) == 1:
                        split[row] += [form]
                    else:
                        spelt.append((row, len(split[row]), 2 * len(keys) - 2, form))
                        split[row] += re.split("( )", " ".join(keys))
                split[row] += own[done:]
        starts = list(accumulate(map(len, split), initial=0))
        places = [(starts[row] + at, starts[row] + at + size, form) for row, at, size, form in spelt]
        return np.fromiter(chain.from_iterable(split), object, starts[-1]), places


def _elect(values: Strings, votes: Floats | Bools) -> Strings:
    """For each row, the value with the most votes. A tie goes to the most reliable answer, which is first."""
    ids, distinct = pd.factorize(values.ravel())
    return np.asarray(distinct[_elect_ids(ids.reshape(values.shape), votes)])


def _elect_ids(ids: Ints, votes: Floats | Bools) -> Ints:
    has_vote = votes > 0
    winners = ids[np.arange(len(ids)), has_vote.argmax(1)]
    rows = np.unique(np.nonzero(has_vote & (ids != winners[:, None]))[0])  # In the others, all agree.
    totals = ((ids[rows, :, None] == ids[rows, None, :]) * votes[rows, None, :]).sum(2) * has_vote[rows]
    winners[rows] = ids[rows, totals.argmax(1)]
    return np.asarray(winners)


def _elect_spelling_then_case(ids: Ints, forms: Strings, votes: Floats) -> Strings:
    """So that "Okay" and "okay" together beat "OK". `ids` number the `forms`."""
    spellings = pd.factorize(np.array(list(map(str.lower, forms.tolist())), dtype=object))[0][ids]
    return forms[_elect_ids(ids, votes * (spellings == _elect_ids(spellings, votes)[:, None]))]


def _style(confusion_net: ConfusionNetwork) -> Floats:
    """(tasks, answers): each one's say in how a word is written."""
    return np.where(confusion_net.crowd.answers["has_style"], 1, UNSTYLED).reshape(-1, confusion_net.voters)


def _with_doubts_first(ids: Ints, forms: Strings, after: Strings, agrees: Bools) -> Bools:
    """Workers mark their doubt in different ways, some by a bare "?". Where most did, a marked form wins."""
    doubts = agrees & np.array(list(map(is_doubted, forms.tolist())), dtype=bool)[ids]
    voters = agrees.copy()
    for at in np.flatnonzero(doubts.any(1)):
        asks = agrees[at] & [gap.startswith("?") for gap in after[at]]
        if 2 * (doubts[at] | asks).sum() > agrees[at].sum():
            voters[at] = doubts[at]
    return voters


def write_as_typed(hypothesis: Hypothesis) -> tuple[list[str], Strings, Strings]:
    """Each task's text, each slot's part of it without punctuation, and each answer's part with it."""
    if hypothesis.reading:
        return _as_read(hypothesis.reading, hypothesis.confusion_net)
    confusion_net, style = hypothesis.confusion_net, elect_style(hypothesis)
    by_slot = np.full(len(confusion_net.grid), "", dtype=object)
    suggested: dict[int, dict[int, Suggestion]] = defaultdict(dict)
    by_slot[style.slots] = style.forms
    for slot, suggestion in hypothesis.suggestions.items():
        by_slot[slot], suggested[confusion_net.slot_task[slot]][slot] = suggestion.form, suggestion
    texts, written = [], (style.gaps + style.forms + style.endings).tolist()
    typed, voters = confusion_net.crowd.answers["typed"].tolist(), confusion_net.voters
    bounds = np.searchsorted(style.slots, [*confusion_net.task_starts, len(by_slot)]).tolist()
    for task, rows in enumerate(starmap(slice, pairwise(bounds))):
        text = (
            _with_suggestions(style, rows, suggested[task]) if task in suggested else "".join(written[rows])
        )
        texts.append(without_orphans(text, typed[task * voters : (task + 1) * voters]))
    return texts, by_slot, style.typed


def _as_read(reading: Reading, confusion_net: ConfusionNetwork) -> tuple[list[str], Strings, Strings]:
    ids, distinct = pd.factorize(reading.written)
    written = reading.written.tolist()
    texts = ["".join(written[slots]) for slots in confusion_net.task_slots]
    return texts, np.array(list(map(forms_within, distinct.tolist())), dtype=object)[ids], reading.typed


def _with_suggestions(style: Style, rows: slice, suggestions: dict[int, Suggestion]) -> str:
    """One task's text. Its punctuation stays the workers'."""
    slots, forms = style.slots[rows].tolist(), style.forms[rows].tolist()
    gaps = [*style.gaps[rows], "".join(style.endings[rows])]
    for slot, (form, gap, opens) in suggestions.items():
        at = bisect_left(slots, slot)
        if slots[at : at + 1] != [slot]:
            beside = (form, "".join(forms[at : at + 1])) if opens else ("".join(forms[at - 1 : at]), form)
            slots.insert(at, slot)
            forms.insert(at, form)
            gaps.insert(at + opens, gap or space_between(*beside))
        replace_words(forms, gaps, at, at + 1, form)
        slots[at : at + 1] = [slot] * bool(form)
    return "".join(map(add, gaps, [*forms, ""]))


def elect_style(hypothesis: Hypothesis) -> Style:
    """A slot with a suggestion takes the usual word's place here, if it has any. So its punctuation stays."""
    confusion_net, cells = hypothesis.confusion_net, _Cells(hypothesis.confusion_net)
    is_written, suggested = hypothesis.words != "", list(hypothesis.suggestions)
    is_written[suggested] = (confusion_net.grid[suggested] != GAP).any(1)
    slots = np.flatnonzero(is_written)
    task, grid = confusion_net.slot_task[slots], confusion_net.grid[slots]
    is_first, is_last = np.diff(task, prepend=-1) != 0, np.diff(task, append=-1) != 0
    has_word, is_chosen = grid != GAP, confusion_net.words[grid] == hypothesis.words[slots, None]
    agrees = np.where(np.isin(slots, suggested)[:, None], has_word, is_chosen)
    # Whether the worker's word comes straight after theirs in the slot that was chosen before.
    typed_so_far = np.cumsum(confusion_net.grid != GAP, axis=0)
    follows = has_word & np.roll(has_word, 1, 0) & (np.diff(typed_so_far[slots], axis=0, prepend=0) == 1)
    follows[is_first] = False

    # A capital depends on what stands before it, so a worker who has that too breaks a tie.
    style = _style(confusion_net)[task]
    say = np.where(cells.is_spelt_out[slots], 1e-3, 1.0) * style
    ids, distinct = pd.factorize(cells.form[slots].ravel())
    ids = ids.reshape(grid.shape)
    typists = _with_doubts_first(ids, distinct, cells.after[slots], agrees)
    forms = _elect_spelling_then_case(ids, distinct, typists * say * (1 + follows / 1000))
    for at in np.flatnonzero(~agrees.any(1)):
        like = _elect(cells.form[slots[[at]]], has_word[[at]])[0]
        forms[at] = cased_like(hypothesis.words[slots[at]], like)

    # Nothing between two tokens is right for those tokens alone, as for a tag and its word.
    may_part = follows & ((cells.before[slots] != "") | (agrees & np.roll(agrees, 1, 0)))
    # A worker with a losing word in between has a say too, with whichever side of it holds a mark.
    typed_gaps, has_extra = (
        cells.before[slots],
        has_word & np.roll(has_word, 1, 0) & ~follows & ~is_first[:, None],
    )
    for at, voter in zip(*np.nonzero(has_extra), strict=True):
        after = cells.after[slots[at - 1], voter]
        typed_gaps[at, voter] = max(typed_gaps[at, voter], after, key=lambda gap: gap not in ("", " ", "-"))
    say_between = may_part + 0.9 * (has_extra & (typed_gaps != ""))
    gaps = _elect(typed_gaps, say_between * np.maximum(say, np.roll(say, 1, 0)))
    for at in np.flatnonzero(~may_part.any(1) & ~is_first):
        after = _elect(cells.after[slots[[at - 1]]], has_word[[at - 1]])[0]
        before = _elect(cells.before[slots[[at]]], has_word[[at]])[0]
        gaps[at] = _bridge(forms[at - 1], after, before, forms[at])
    _restore_short_forms(cells.short_forms, slots, is_chosen * style, forms, gaps)

    endings = np.full(len(slots), "", dtype=object)
    gaps[is_first], endings[is_last] = _margins(confusion_net, cells, slots[is_first], slots[is_last])
    for at in np.flatnonzero((typists != agrees).any(1)):  # Its form has taken the place of a bare "?".
        following, place = (endings, at) if is_last[at] else (gaps, at + 1)
        following[place] = following[place].removeprefix("?")
    return Style(slots, forms, gaps, endings, cells.form + cells.after)


def _bridge(left: str, after: str, before: str, right: str) -> str:
    """Between two words that nobody typed side by side: what closes the one, and what opens the other."""
    (closing, space, _), (_, other_space, opening) = (
        _AROUND_SPACE.findall(each)[0] for each in (after, before)
    )
    if not space and closing in ("-", "/", "'"):
        closing = ""
    return str(closing + (space or other_space or space_between(left, right)) + opening)


def _restore_short_forms(
    short_forms: list[_ShortForm], slots: Ints, agrees: Floats, forms: Strings, gaps: Strings
) -> None:
    """Where at least as many workers typed a short form as spelt it out, it replaces all of its words."""
    by_slots: dict[tuple[int, ...], list[_ShortForm]] = defaultdict(list)
    for each in short_forms:
        by_slots[each.slots].append(each)
    taken = np.zeros(len(slots), dtype=bool)
    for own, typed in by_slots.items():
        rows = slice(np.searchsorted(slots, own[0]), np.searchsorted(slots, own[-1], "right"))
        if tuple(slots[rows].tolist()) != own or taken[rows].any():
            continue
        supporters, votes = agrees[rows].min(0), defaultdict[str, float](float)
        for each in typed:
            votes[each.form] += supporters[each.voter]
        if 2 * sum(votes.values()) >= supporters.sum() > 0:
            gap, taken[rows] = gaps[rows.start], True
            forms[rows] = gaps[rows] = ""
            gaps[rows.start], forms[rows.start] = gap, max(votes, key=votes.__getitem__)


def _margins(
    confusion_net: ConfusionNetwork, cells: _Cells, firsts: Ints, lasts: Ints
) -> tuple[Strings, Strings]:
    """What stands before a text and after it, by the vote of the answers that reach as far as it does."""
    starts, task = confusion_net.task_starts, confusion_net.slot_task[firsts]
    place, is_word = np.arange(len(confusion_net.grid))[:, None], confusion_net.grid != GAP
    own_first = np.minimum.reduceat(np.where(is_word, place, len(place)), starts)[task]
    own_last = np.maximum.reduceat(np.where(is_word, place, -1), starts)[task]
    voter, style = np.arange(confusion_net.voters), _style(confusion_net)[task]
    return (
        _elect(
            cells.before[own_first, voter],
            (own_first <= firsts[:, None]) * (1e-3 + confusion_net.votes[own_first, voter]) * style,
        ),
        _elect(
            cells.after[own_last, voter],
            (own_last >= lasts[:, None]) * (1e-3 + confusion_net.votes[own_last, voter]) * style,
        ),
    )
