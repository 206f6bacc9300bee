"""Scored text for a terminal, or as HTML or JSON. The text itself never becomes markup."""

import html
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import repeat

from crowdtext.emphasis.marks.layout import Span
from crowdtext.emphasis.marks.marking import MarkedLine
from crowdtext.emphasis.word import Word

_CONTROL = re.compile(r"(?!\r$)[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEEP_SPACING = '<div style="white-space: pre-wrap">{}</div>'


class ScoredText(list[Word]):
    """The words of `text`. Jupyter shades each by its score."""

    def __init__(self, words: Iterable[Word] = (), text: str = "") -> None:
        super().__init__(words)
        self.text = text

    def _repr_html_(self) -> str:
        # With each symbol in an element of its own, Jupyter can't read "$5 or $6" as a formula.
        def shade(word: Word) -> tuple[Span, str]:
            colour = f"rgba(255, 170, 0, {0.8 * word.score:.2f})"
            return (
                word.start,
                word.end,
            ), f'<span title="{word.score:.2f}" style="background: {colour}">{{}}</span>'

        return _KEEP_SPACING.format(_mark_up(self.text, map(shade, self), html.escape) or " ")


class ScoredTexts(list[ScoredText]):
    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self)


def _mark_up(text: str, marks: Iterable[tuple[Span, str]], escape: Callable[[str], str]) -> str:
    """Each mark is a span of the text, and a template for it."""
    parts, position = [], 0
    for (start, end), template in marks:
        parts += [escape(text[position:start]), template.format(escape(text[start:end]))]
        position = end
    return "".join(parts) + escape(text[position:])


def _bold(lines: list[MarkedLine], escape: Callable[[str], str], template: str) -> str:
    return "\n".join(_mark_up(line.text, zip(line.phrases, repeat(template)), escape) for line in lines)


def to_terminal(lines: list[MarkedLine]) -> str:
    return _bold(lines, lambda text: _CONTROL.sub("\ufffd", text), "\x1b[1;4m{}\x1b[0m") + "\n"


def to_html(lines: list[MarkedLine]) -> str:
    body = _bold(lines, html.escape, "<strong>{}</strong>")
    return f'<meta charset="utf-8">\n{_KEEP_SPACING.format(body)}\n'


def to_json(lines: list[MarkedLine]) -> str:
    items = [
        {
            "text": line.text,
            "words": list(map(asdict, line.words)),
            "marked": line.marked,
            "phrases": [
                {"text": line.text[start:end], "start": start, "end": end} for start, end in line.phrases
            ],
        }
        for line in lines
    ]
    return json.dumps(items, indent=1, ensure_ascii=False) + "\n"
