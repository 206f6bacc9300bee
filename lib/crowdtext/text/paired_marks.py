"""Quotes, brackets and tags come in pairs, and a vote on each place alone can elect half of one."""

import re
from collections import defaultdict

_MARK = re.compile(r'["“”«»()]|<(/?)(\w+)>|\[(/?)(\w+)\]')
_OPENED_BY = {"”": "“", "»": "«", ")": "("}


def _orphans(text: str) -> list[tuple[str, tuple[int, int]]]:
    """The marks that lack a partner, each as its opening form and its place."""
    waiting: dict[str, list[tuple[int, int]]] = defaultdict(list)
    orphans = []
    for mark in _MARK.finditer(text):
        kind = _OPENED_BY.get(mark[0], mark[0].replace("/", "").lower())
        closes = kind != mark[0].lower() or (kind == '"' and bool(waiting[kind]))
        if not closes:
            waiting[kind].append(mark.span())
        elif waiting[kind]:
            waiting[kind].pop()
        else:
            orphans.append((kind, mark.span()))
    return orphans + [(kind, place) for kind, places in waiting.items() for place in places]


def without_orphans(text: str, answers: list[str]) -> str:
    """`text` without the unpaired marks of any kind that every one of the `answers` has in pairs.

    >>> without_orphans('She said "yes to him', ['She said "yes" to him', 'She said "yes to him"'])
    'She said yes to him'
    """
    orphans = _orphans(text)
    typed = {kind for answer in answers for kind, _ in _orphans(answer)} if orphans else set()
    for start, stop in sorted((place for kind, place in orphans if kind not in typed), reverse=True):
        stop += text[start - 1 : start] == " " == text[stop : stop + 1]
        text = text[:start] + text[stop:]
    return text
