"""Marked lines as Markdown."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from crowdtext.emphasis.marks.layout import HEADING_MARKER, LIST_MARKER, RULE
from crowdtext.emphasis.marks.marking import MarkedLine

# Only where the character could start markup, so that "$5", "R&D" and "#1" come back as they were typed.
_MARKUP = regex.compile(
    r"[\\`]|(?<=\S)\*|\*(?=\S)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|\](?=[(:])|<(?=[^\s\d])|&(?=#?\w++;)"
    r"|\$(?=\S[^$]*+(?<=\S)\$(?!\d))|~(?=[^~]*+~)"
)
_QUOTE = regex.compile(rf"(?:[ \t]*+{LIST_MARKER})*+[ \t]*+\K>")
_LIST_ITEM = regex.compile(rf"[ \t]*+{LIST_MARKER}")
_ON_ITS_OWN_LINE = regex.compile(rf"[ \t]*+(?:\r?$|{HEADING_MARKER}|{RULE}|\|)")
_INDENT = regex.compile(r"[ \t]++(?=\S)")
_LINE_END = regex.compile(r"(?<=\S)[ \t]?(?=\r?$)")
# CommonMark ignores stars that stand between a letter outside and punctuation inside.
_BAD_START, _BAD_END = (
    regex.compile(rf"(?<={before})(?={after})")
    for before, after in [(r"[^\s\p{P}\p{S}]|\*", r"[\p{P}\p{S}]"), (r"[\p{P}\p{S}]", r"[^\s\p{P}\p{S}]|\*")]
)


def from_markdown(lines: list[MarkedLine]) -> str:
    """The document, with nothing but the marks added."""
    return "".join(_with_marks(line, []) + "\n" for line in lines)


def from_plain_text(lines: list[MarkedLine]) -> str:
    """Lists, headings and links stay as they are. All else is written so that it shows as it was typed."""
    written, in_list = [], False
    for line, following in zip(lines, [*(each.text for each in lines[1:]), ""], strict=True):
        text, indent = _with_marks(line, list(_places_to_escape(line))), _INDENT.match(line.text)
        width = len(indent[0].expandtabs(4)) if indent else 0
        if line.text.strip():
            in_list = (in_list and width > 0) or (width < 4 and bool(_LIST_ITEM.match(line.text)))
        if indent and not in_list:  # Markdown would drop the indent, or read the line as code.
            text = "&nbsp;" * width + text[indent.end() :]
        starts_item = _LIST_ITEM.match(following) and (in_list or following.startswith(tuple("-+*1")))
        if not (starts_item or _ON_ITS_OWN_LINE.match(line.text) or _ON_ITS_OWN_LINE.match(following)):
            text = _LINE_END.sub("  ", text, count=1)  # Markdown would join the two lines.
        written.append(text + "\n")
    return "".join(written)


def _places_to_escape(line: MarkedLine) -> Iterator[int]:
    kept = {at for span in [*line.layout.syntax, *line.layout.wholes] for at in range(*span)}
    yield from (found.start() for found in _MARKUP.finditer(line.text) if found.start() not in kept)
    if quote := _QUOTE.match(line.text):  # In plain text, it means "more than".
        yield quote.start()


def _with_marks(line: MarkedLine, escapes: list[int]) -> str:
    before: dict[int, str] = defaultdict(str)
    for start, end in line.phrases:
        needs_tags = _BAD_START.match(line.text, start) or _BAD_END.match(line.text, end)
        before[start] += "<strong>" if needs_tags else "**"
        before[end] += "</strong>" if needs_tags else "**"
    for at in escapes:
        before[at] += "\\"
    return "".join(before.get(at, "") + letter for at, letter in enumerate([*line.text, ""]))
