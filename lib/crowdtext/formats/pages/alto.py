"""ALTO. A word that is split between lines stays as it was printed, as in the other formats."""

from xml.etree.ElementTree import Element

from crowdtext.text.normalising import join_words

_HYPHENS = ("-", "\xad", "¬", "‐", "⸗", "=")


def alto_lines(root: Element) -> list[str]:
    by_id = {element.get("ID"): element for element in root.iter() if element.get("ID")}
    names = [
        name for each in root.iterfind("ReadingOrder//ElementRef") for name in each.get("REF", "").split()
    ]
    ordered = [by_id[name] for name in names if name in by_id]
    for page in root.iter("Page"):
        blocks = [each for each in page.iter() if each.tag.endswith("Block") or each.get("IDNEXT")]
        followers = {block.get("IDNEXT") for block in blocks} - {None}
        ordered += _chained([block for block in blocks if block.get("ID") not in followers], by_id)
        ordered.append(page)
    lines = dict.fromkeys(line for each in [*ordered, root] for line in each.iter("TextLine"))
    return list(map(_text, lines))


def _chained(firsts: list[Element], by_id: dict[str | None, Element]) -> list[Element]:
    """Each block, and then those that follow it by IDNEXT. One that only holds such blocks waits for them."""
    blocks: dict[Element, None] = {}
    block: Element | None
    for block in firsts:
        while block is not None and block not in blocks:
            blocks[block] = None
            block = by_id.get(block.get("IDNEXT"))
    return [each for each in blocks if not any(inner.get("IDNEXT") for inner in each)]


def _text(line: Element) -> str:
    strings = line.findall("String")
    text = join_words(filter(None, (string.get("CONTENT", "").strip() for string in strings)))
    hyphen = line.find("HYP")
    is_split = hyphen is not None or (strings and strings[-1].get("SUBS_TYPE") == "HypPart1")
    if is_split and not text.endswith(_HYPHENS):
        mark = "" if hyphen is None else hyphen.get("CONTENT", "")
        text += mark if mark in _HYPHENS else "-"
    return text
