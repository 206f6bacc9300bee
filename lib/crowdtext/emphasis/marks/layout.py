"""The parts of a text that a mark would break: list markers, links and, in Markdown, code and tags."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import regex

Span = tuple[int, int]

LIST_MARKER = r"(?:[-+*]|\d{1,9}[.)])(?=[ \t]|\r?$)"
HEADING_MARKER = r"#{1,6}(?=[ \t]|\r?$)"
RULE = r"(?:=++|-++|(?:[-*_][ \t]*+){3,}+)[ \t]*+\r?$"
_CHECKBOX = r"\[[ xX]\](?=[ \t])"
_OUTLINE_NUMBER = r"(?:\(?(?:[a-z]|[ivx]{2,4}|\d{1,3})[.)]|[A-Z]\)|(?:\d{1,2}\.){2,4})(?=[ \t])"
_MARKER = rf"{LIST_MARKER}|{HEADING_MARKER}|{_CHECKBOX}|{_OUTLINE_NUMBER}|>"
_MARKERS = rf"^(?P<syntax>[ \t]*+{RULE}|(?:[ \t]*+(?:{_MARKER}))++)"

# Without a bound, a long line of openers that never close would take quadratic time.
_ON_A_LINE = r"(?:[^\s<>()\[\]`\\]|\([^\s<>()`\\]{0,200}+\))"
_ADDRESS = rf"(?<!\w)(?:https?://|www\.){_ON_A_LINE}+(?<![.,:;!?'\"’”*_~])"
_SAFE_TARGET = (
    rf"\((?=https?://|mailto:|tel:|[^:&)\s]{{0,2000}}+[)\s]){_ON_A_LINE}*+(?: \"[^\"<\n]{{0,300}}+\")?\)"
)
_TEXT_PARTS = [
    _MARKERS,
    rf"(?P<whole>!?\[[^\[\]<\\\n]{{0,500}}+\](?P<syntax>{_SAFE_TARGET}))",
    rf"(?P<whole><(?:https?://|mailto:)[^\s<>]++>|{_ADDRESS})",
]
_TARGET = r"\((?:[^()]|\([^()]{0,200}+\)){0,2000}+\)|\[[^\[\]]{0,200}+\]"
_LABEL = r"\[(?:[^\[\]]|\[[^\[\]]{0,500}+\]){0,1000}+\]"
_MARKDOWN_PARTS = [
    _MARKERS,
    r"(?P<syntax>(?<![`\\])(?P<ticks>`++)(?s:.){1,1000}?(?<!`)(?P=ticks)(?!`))",
    r"(?P<syntax>(?P<bold>(?<!\\)(?P<stars>\*\*|\b__)\S(?s:.){0,1000}?(?<=\S)(?P=stars)\**+))",
    r"(?P<syntax>\[[\^!]\w{1,40}+\]:?|</?[a-zA-Z][\w-]*+(?:\s[^<>]{0,1000}+)?/?>|<!--(?s:.){0,1000}?-->)",
    r"(?P<syntax>&#?\w{1,32}+;|(?<!\w):[a-z_]{2,40}+:|(?<![\\\w])\$(?=\S)[^$\n]{1,500}+(?<=\S)\$(?!\d))",
    rf"(?P<syntax>!{_LABEL}(?:{_TARGET})?)",
    rf"(?P<whole>(?<!\\){_LABEL}(?P<syntax>{_TARGET})?|<[^\s<>]++>|{_ADDRESS})",
    r"(?P<whole>(?<!\\)(?:\*(?=\S)[^*]{1,1000}+(?<=\S)\*|\b_(?=\S)(?s:.){1,1000}?(?<=\S)_\b|~~[^~]{1,1000}+~~))",
]
_IN_TEXT, _IN_MARKDOWN = (regex.compile("|".join(each), regex.M) for each in (_TEXT_PARTS, _MARKDOWN_PARTS))
_FRONT_MATTER = regex.compile(r"---\r?\n(?=[\w-]+:)(?:.*+\n)+?---\r?(?:\n|$)")


@dataclass
class Layout:
    """Of one line. Its `syntax` is never marked, and each of its `wholes` is marked entire or not at all."""

    syntax: list[Span] = field(default_factory=list)
    wholes: list[Span] = field(default_factory=list)
    has_bold: bool = False


def text_layout(line: str) -> Layout:
    """Plain text may have lists, headings and links. Any other markup in it is only text."""
    (layout,) = _layouts_of_block([line], _IN_TEXT)
    return layout


def markdown_layouts(lines: list[str]) -> list[Layout]:
    """Only paragraphs, headings and the cells of tables can take a mark."""
    layouts = [Layout([(0, len(line))]) for line in lines]
    for first, last in dict.fromkeys(_prose_blocks(lines)):
        layouts[first:last] = _layouts_of_block(lines[first:last], _IN_MARKDOWN)
    return layouts


def _prose_blocks(lines: list[str]) -> Iterator[Span]:
    from markdown_it import MarkdownIt

    text = "\n".join(lines)
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    for token in MarkdownIt().enable("table").disable("inline").parse(text):
        if token.type == "inline" and token.map:
            yield token.map[0], token.map[1]


def _layouts_of_block(lines: list[str], parts: regex.Pattern[str]) -> list[Layout]:
    layouts = [Layout() for _ in lines]
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for found in parts.finditer("\n".join(lines)):
        first, last = (bisect_right(starts, at) - 1 for at in (found.start(), found.end() - 1))
        for number in range(first, last + 1):
            layout, offset = layouts[number], starts[number]
            layout.has_bold |= bool(found.groupdict().get("bold"))
            if first != last:  # A mark can't hold something that runs on to the next line.
                layout.syntax.append((max(found.start() - offset, 0), found.end() - offset))
                continue
            layout.syntax += [(start - offset, end - offset) for start, end in found.spans("syntax")]
            layout.wholes += [(start - offset, end - offset) for start, end in found.spans("whole")]
    return layouts
