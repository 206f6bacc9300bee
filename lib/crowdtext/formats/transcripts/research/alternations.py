"""The markup of NIST's references, in TRN and STM: `we { can not / can't } stay { uh / @ } long`."""

import re
from functools import lru_cache
from typing import TypeAlias

# Stretches of text, and between them lists of alternatives, each of which is such a sequence again.
Alternations: TypeAlias = list["str | list[Alternations]"]

NO_WORD = "@"
_DEEPEST = 20


def has_alternations(text: str) -> bool:
    """Braces with no slash between them, or with no partner, are just text, as in `{laugh}`."""
    return "{" in text and any(isinstance(part, list) for part in parse_alternations(text))


@lru_cache(maxsize=1)  # A reader asks about one line several times.
def parse_alternations(text: str) -> Alternations:
    """
    >>> parse_alternations("stay {uh/@} and/or {cough} go")
    ['stay ', [['uh'], ['@']], ' and/or {cough} go']
    """
    open_braces: list[list[Alternations]] = [[[]]]
    for piece in re.split("([{/}])", text):
        if piece == "{" and len(open_braces) <= _DEEPEST:
            open_braces.append([[]])
        elif piece == "/" and len(open_braces) > 1:
            open_braces[-1].append([])
        elif piece == "}" and len(open_braces) > 1:
            closed = open_braces.pop()
            _extend(open_braces[-1][-1], [closed] if len(closed) > 1 else ["{", *closed[0], "}"])
        else:
            _extend(open_braces[-1][-1], [piece])
    whole = open_braces[0][0]
    for unclosed in open_braces[1:]:
        for at, alternative in enumerate(unclosed):
            _extend(whole, ["/" if at else "{", *alternative])
    return whole


def _extend(sequence: Alternations, parts: Alternations) -> None:
    for part in filter(None, parts):
        if isinstance(part, str) and sequence and isinstance(sequence[-1], str):
            sequence[-1] += part
        else:
            sequence.append(part)


def first_alternatives(text: str) -> str:
    """
    >>> first_alternatives("we { can not / can't } stay { @ / { uh / um } } long")
    'we can not stay long'
    """
    return " ".join(_first(parse_alternations(text))) if has_alternations(text) else text


def _first(sequence: Alternations) -> list[str]:
    parts = (part.split() if isinstance(part, str) else _first(part[0]) for part in sequence)
    return [word for words in parts for word in words if word != NO_WORD]
