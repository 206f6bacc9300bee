"""The gaps between a text's words, and what becomes of their punctuation when a word comes or goes."""

from crowdtext.text.normalising import join_words, lower
from crowdtext.text.spoken import TITLES


def is_title(form: str) -> bool:
    """One that is shortened and comes before a name, so that its dot ends no sentence."""
    return lower(form) in TITLES or form == "Ms"


def space_between(left: str, right: str) -> str:
    """None in a script without spaces."""
    return " " * (" " in join_words([left[-1:], right[:1]]))


def replace_words(forms: list[str], gaps: list[str], start: int, stop: int, text: str) -> None:
    """In place. There is a gap before each word and one at the end, which has a space if the text goes on.

    Words that are only added come before the punctuation at that place.
    """
    if start == stop:
        gaps.insert(
            start or 1, space_between(forms[start - 1], text) if start else space_between(text, forms[0])
        )
    else:
        before, after = gaps[start], gaps[stop]
        is_last = stop == len(forms) and not after[-1:].isspace()
        if not is_last and is_title(forms[stop - 1]) and not is_title(text.rpartition(" ")[2]):
            after = after.removeprefix(".") or " "
        gaps[start : stop + 1] = [before, after] if text else [_one_gap(before, after, start == 0, is_last)]
    forms[start:stop] = [text] * bool(text)


def _one_gap(before: str, after: str, is_first: bool, is_last: bool) -> str:
    if is_first or is_last:
        return before if is_first else after
    if before == after == ", ":  # They set off the words that are gone.
        return " "
    return max(before, after, key=lambda gap: ("\n" in gap, gap.strip(" -,") != "", "," in gap, " " in gap))
