"""Putting other words into a text, while its case and punctuation stay."""

from collections.abc import Iterable
from typing import NamedTuple

from crowdtext.merging.scoring.recording.edits import Words, is_title
from crowdtext.text.normalising import join_words


class Change(NamedTuple):
    """The words from `start` to `stop` give way to `text`.

    Words that are only added come before the punctuation at that place, unless they `open` a clause.
    """

    start: int
    stop: int
    text: str
    opens: bool = False


def rewritten(words: Words, changes: Iterable[Change]) -> str:
    """The changes are in order, and don't overlap."""
    forms, gaps = list(words.forms), list(words.gaps)
    for start, stop, text, opens in reversed(list(changes)):
        if start < stop:
            before, after = gaps[start], gaps[stop]
            if stop < len(forms) and is_title(forms[stop - 1]) and not is_title(text.rpartition(" ")[2]):
                after = after.removeprefix(".") or " "
            kept = [before, after] if text else [_one_gap(before, after, start == 0, stop == len(forms))]
            forms[start:stop], gaps[start : stop + 1] = [text] * bool(text), kept
        elif text and start < len(forms) and (opens or start == 0):
            forms[start] = join_words([text, forms[start]])
        elif text and forms:
            forms[start - 1] = join_words([forms[start - 1], text])
    return words._replace(forms=forms, gaps=gaps).text


def _one_gap(before: str, after: str, is_first: bool, is_last: bool) -> str:
    if is_first or is_last:
        return before if is_first else after
    if before == after == ", ":  # They set off the words that are gone.
        return " "
    return max(before, after, key=lambda gap: ("\n" in gap, gap.strip(" -,") != "", "," in gap, " " in gap))
