"""Whether an answer is a reading, or says that nothing is there, or that its worker couldn't tell."""

import re
from collections import Counter
from enum import IntEnum
from itertools import compress, pairwise

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from crowdtext.runtime.arrays import Bools, Ints
from crowdtext.runtime.texts import matches
from crowdtext.text.tokens import UNREAD, is_unread

ALIKE = 50  # In percent.
LONGEST_EXCUSE = 12
MOST_RIVALS = 20

_NOTHING = (
    r"(there is |there's |it is |it's |just |only )*"
    r"(no (speech|audio|sound|voices?|words?|text|writing|talking)|n a|silen(ce|t)|blank( page| audio)?"
    r"|empty( page| audio| file)?|(background )?noise|(only|just) (music|wind|rain|static|laughter)"
    r"|nothing( is)? (said|spoken|written|here))( here| only)?"
)
_SUBJECT = r"(sorry )?((i|am|i'm|it|it's|this|the|audio|file|recording|clip|image|link|text|is|was) )*"
_CANNOT = r"(can ?not|can'?t|could ?not|couldn'?t|unable to|impossible to|hard to|do(es)? ?no?'?t|won'?t)"
_OBJECT = r"( (it|this|that|the|a|any|anything|out|word|one|audio|file|text|task|writing|well|at all|sorry))*"
_UNABLE = (
    rf"{_SUBJECT}({_CANNOT} (hear|read|transcribe|make|open|play|load)|not (playing|loading|audible|legible)"
    r"|(bad|poor|low) (audio|sound|quality)( quality)?|too (noisy|quiet|faint|blurry)"
    rf"|inaudible|illegible|unintelligible|unreadable){_OBJECT}"
)
# People say these too, so where several give one, it is an excuse only beside a much longer answer.
_EXCUSE = (
    rf"{_SUBJECT}({_CANNOT} (do|understand|tell|see|work|know)|not (working|clear)|unclear|no idea|idk"
    rf"|none|nothing|too (long|hard|difficult|fast|much)|skip(ped)?){_OBJECT}"
)
# Beside such an answer, so is whatever speaks of the task itself.
_ABOUT_THE_TASK = re.compile(
    r"\b(audio|sound|noise|recording|file|clip|image|picture|scan|link|load|hear|read|transcribe|handwriting"
    r"|escucha|oye|entiende|hören|lesen|verstehen?|entends?|lire|ouvir|sente|слышно|понятно)\b"
)


class Says(IntEnum):
    READING = 0
    BLANK = 1
    NOTHING = 2
    EXCUSE = 3
    UNABLE = 4
    UNREAD = 5


def what_they_say(answers: pd.DataFrame, words: Ints) -> Ints:
    """By answer, one of `Says`, as far as its own words tell."""
    texts, says = answers["text"], np.zeros(len(answers), dtype=np.int64)
    short = np.flatnonzero(words <= LONGEST_EXCUSE)
    plain = texts.iloc[short].str.replace(r"[\[\](){}<>_/*-]+", " ", regex=True).str.strip()
    for kind, pattern in {Says.EXCUSE: _EXCUSE, Says.UNABLE: _UNABLE, Says.NOTHING: _NOTHING}.items():
        says[short[matches(plain, f"^({pattern})$")]] = kind
    marked, blank = (np.flatnonzero(each) for each in (texts.str.startswith(UNREAD), texts == ""))
    says[marked[list(map(is_unread, texts.iloc[marked]))]] = Says.UNREAD
    says[blank] = np.where(
        answers["typed"].iloc[blank].str.contains("?", regex=False), Says.UNREAD, Says.BLANK
    )
    return says


def in_context(texts: list[str], says: Ints, is_own: Bools, is_slight: Bools, usual: float | None) -> Ints:
    """What each of a task's answers says, given the others. `usual` is the length of the file's answers.

    "I don't know" is a reading beside "I don't owe", and among stock replies. And a few words in any
    language are an excuse if they resemble no other answer, and the longest is more like the file's.

    Args:
        is_own: Whether an answer is a reading that no other task has.
        is_slight: Whether it is far shorter than the longest of those.
    """
    if not is_own.any():
        is_stock = (says == Says.READING).any() & ~np.isin(says, [Says.BLANK, Says.UNREAD])
        return np.where(is_stock, Says.READING, says)
    copies, kinds = Counter(texts), says.copy()
    is_copied = np.array([copies[keys] > 1 for keys in texts])
    kinds[(says == Says.EXCUSE) & is_copied & ~is_slight] = Says.READING
    kinds[(says == Says.READING) & is_slight & [bool(_ABOUT_THE_TASK.search(keys)) for keys in texts]] = (
        Says.EXCUSE
    )
    is_worded = np.isin(kinds, [Says.NOTHING, Says.EXCUSE, Says.UNABLE])
    longest = max(compress(texts, is_own), key=len)
    real = list(compress(texts, kinds == Says.READING))[:MOST_RIVALS]
    for at in np.flatnonzero(is_worded | (is_slight & (kinds == Says.READING))):
        keys = texts[at]
        is_related = is_copied[at] and not is_worded[at]
        is_related |= _is_part_of(keys, longest) or any(
            fuzz.ratio(keys, each) > ALIKE for each in real if each != keys
        )
        is_usual = usual is not None and len(keys.split()) * len(longest.split()) > usual**2
        if is_related or (is_usual and not is_worded[at]):
            kinds[at] = Says.READING
        elif kinds[at] != Says.NOTHING and not is_copied[at]:
            kinds[at] = Says.UNREAD
    return kinds


def _is_part_of(keys: str, longest: str) -> bool:
    if fuzz.ratio(keys, longest[: len(keys)]) > 70:
        return True
    pairs = [" ".join(pair) for pair in pairwise(keys.split())]
    return len(pairs) > 2 and 2 * sum(pair in longest for pair in pairs) > len(pairs)
