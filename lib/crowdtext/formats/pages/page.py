"""PAGE XML, in which each level may repeat the text of those below it."""

import math
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from crowdtext.text.normalising import join_words


def page_lines(root: Element) -> list[str]:
    lines: list[str] = []
    for page in root.iter("Page"):
        regions = {each.get("id"): each for each in page.iter() if _is_region(each)}
        named = [regions[name] for name in _named(page.iterfind("ReadingOrder/*")) if name in regions]
        # A region's turn comes where the order names it, or else with the region that holds it, or else last.
        unread = set(page.iter()) - set(named)
        for region in dict.fromkeys(named):
            lines += _region_lines(region, unread)
        lines += [
            line
            for each in page
            if each in unread and _is_region(each)
            for line in _region_lines(each, unread)
        ]
    return lines


def _is_region(element: Element) -> bool:
    return element.tag.endswith("Region") or element.tag == "TableCell"


def _named(members: Iterable[Element]) -> Iterator[str]:
    for member in _by_index(members):
        if name := member.get("regionRef"):
            yield name
        yield from _named(member)


def _by_index(elements: Iterable[Element]) -> list[Element]:
    def index(element: Element) -> float:
        given = element.get("index", "").strip()
        return int(given) if given.removeprefix("-").isdecimal() else math.inf

    return sorted(elements, key=index)


def _region_lines(region: Element, unread: set[Element]) -> list[str]:
    lines = [_text(line) for line in _by_index(region.iterfind("TextLine"))]
    inner = [each for each in region if _is_region(each)]
    below = (text.text or "" for each in inner for text in each.iter("Unicode"))
    if not any(lines) and not any(map(str.strip, below)):
        lines = _text(region).split("\n")
    return lines + [line for each in inner if each in unread for line in _region_lines(each, unread)]


def _text(element: Element) -> str:
    """Its own first reading, or else that of its words or glyphs."""
    for reading in _by_index(element.iterfind("TextEquiv"))[:1]:
        if own := (reading.findtext("Unicode") or reading.findtext("PlainText") or "").strip():
            return own
    words = filter(None, map(_text, element.iterfind("Word")))
    return join_words(words) or "".join(map(_text, element.iterfind("Glyph")))
