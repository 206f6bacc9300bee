"""Scored text for a terminal, or as Markdown, HTML or JSON. The text itself never becomes markup."""

import html
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict

from crowdtext.emphasis.marking import Marking
from crowdtext.emphasis.raw_text import Word

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&~|#$]|^[-+=]|(?<=\d)[.)](?=\s|$)")
_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_SINGLE_BREAK = re.compile(r"(\S)[ \t]*(\r?\n)(?=\S)")
_CONTROL = re.compile(r"(?!\r$)[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEEP_SPACING = '<div style="white-space: pre-wrap">{}</div>'


class ScoredText(list[Word]):
    """The words of `text`. Jupyter shades each by its score."""

    def __init__(self, words: Iterable[Word] = (), text: str = "") -> None:
        super().__init__(words)
        self.text = text

    def _repr_html_(self) -> str:
        # With each symbol in an element of its own, Jupyter can't read "$5 or $6" as a formula.
        def shade(word: Word) -> str:
            colour = f"rgba(255, 170, 0, {0.8 * word.score:.2f})"
            return (
                f'<span title="{word.score:.2f}" style="background: {colour}">{html.escape(word.word)}</span>'
            )

        return _KEEP_SPACING.format(_mark_up(self.text, self, html.escape, shade) or " ")


class ScoredTexts(list[ScoredText]):
    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self)


def _mark_up(
    text: str, marked: Iterable[Word], escape: Callable[[str], str], mark: Callable[[Word], str]
) -> str:
    parts, position = [], 0
    for word in marked:
        parts += [escape(text[position : word.start]), mark(word)]
        position = word.end
    return "".join(parts) + escape(text[position:])


def _bold(lines: list[ScoredText], marking: Marking, escape: Callable[[str], str], template: str) -> str:
    def mark(word: Word) -> str:
        return template.format(escape(word.word))

    return "\n".join(
        _mark_up(line.text, (line[at] for at in marking.choose(line)), escape, mark) for line in lines
    )


def to_terminal(lines: list[ScoredText], marking: Marking) -> str:
    return _bold(lines, marking, lambda text: _CONTROL.sub("\ufffd", text), "\x1b[1;4m{}\x1b[0m") + "\n"


def to_markdown(lines: list[ScoredText], marking: Marking) -> str:
    body = _bold(lines, marking, lambda text: _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text), "**{}**")
    # Markdown would read an indent as code, and join lines that don't end in two spaces.
    body = _INDENT.sub(lambda indent: "&nbsp;" * len(indent[0].expandtabs(4)), body)
    return _SINGLE_BREAK.sub(r"\1  \2", body) + "\n"


def to_html(lines: list[ScoredText], marking: Marking) -> str:
    body = _bold(lines, marking, html.escape, "<strong>{}</strong>")
    return f'<meta charset="utf-8">\n{_KEEP_SPACING.format(body)}\n'


def to_json(lines: list[ScoredText], marking: Marking) -> str:
    items = [
        {"text": line.text, "words": list(map(asdict, line)), "marked": marking.choose(line)}
        for line in lines
    ]
    return json.dumps(items, indent=1, ensure_ascii=False) + "\n"
