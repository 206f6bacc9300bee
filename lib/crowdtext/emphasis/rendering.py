"""Scored lines of text as Markdown, HTML or JSON. The text itself never becomes markup."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import asdict

from crowdtext.emphasis.raw_text import Word

Line = tuple[str, list[Word]]
THRESHOLD = 0.5
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&~|#$]|^[-+=]|(?<=\d)[.)](?=\s|$)")


def marked_words(words: list[Word]) -> list[Word]:
    """The words that score `THRESHOLD` or more, and always the highest. Punctuation is never marked."""
    candidates = [word for word in words if word.word[0].isalnum()]
    cut = min(THRESHOLD, max((word.score for word in candidates), default=0))
    return [word for word in candidates if word.score >= cut]


def _mark_up(line: Line, escape: Callable[[str], str], template: str) -> str:
    text, words = line
    parts, position = [], 0
    for word in marked_words(words):
        parts += [escape(text[position : word.start]), template.format(escape(word.word))]
        position = word.end
    return "".join(parts) + escape(text[position:])


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def to_markdown(lines: list[Line]) -> str:
    return "".join(_mark_up(line, _escape_markdown, "**{}**") + "\n" for line in lines)


def to_html(lines: list[Line]) -> str:
    body = "\n".join(_mark_up(line, html.escape, "<strong>{}</strong>") for line in lines)
    return f'<meta charset="utf-8">\n<div style="white-space: pre-wrap">{body}</div>\n'


def to_json(lines: list[Line]) -> str:
    items = [{"text": text, "words": [asdict(word) for word in words]} for text, words in lines]
    return json.dumps(items, indent=1, ensure_ascii=False) + "\n"
