"""Which format a page is in, whatever its ending."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from crowdtext.errors import InputError
from crowdtext.formats.kinds import OtherKindError
from crowdtext.formats.pages.alto import alto_lines
from crowdtext.formats.pages.hocr import hocr_lines
from crowdtext.formats.pages.page import page_lines
from crowdtext.runtime.files import decode, read_bytes

PAGE_ENDINGS = (".xml", ".page", ".alto", ".hocr", ".html", ".htm", ".xhtml")
_HOCR_CLASS = re.compile(rb"""class\s*=\s*["']?[\w ]{0,100}\bocrx?_(?:page|line|word)""")


def read_page(path: Path) -> str:
    """A line of text for each line on the page."""
    content = read_bytes(path).lstrip()
    if not content:
        raise InputError(f"{path}: is empty. Run that engine again, or leave it out.")
    try:
        lines = (
            hocr_lines(decode(content, path)) if _HOCR_CLASS.search(content) else _xml_lines(path, content)
        )
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply. Export it again.") from None
    # A soft hyphen is printed only at the end of a line.
    printed = (re.sub("\xad$", "-", line.strip()).replace("\xad", "") for line in lines)
    return "\n".join(filter(None, printed))


def _xml_lines(path: Path, content: bytes) -> list[str]:
    cure = "Give PAGE, ALTO, hOCR or plain text."
    if re.search(rb"(?i)<html|<!doctype html", content[:2000]):
        raise OtherKindError(f"{path}: is a web page, without hOCR's classes. {cure}")
    try:
        root: Element = ElementTree.fromstring(content)
    except DefusedXmlException:
        raise InputError(f"{path}: declares entities, which aren't expanded. Export it without.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: is not valid XML ({error}). Check that the file is whole.") from None
    for element in root.iter():  # The namespaces change with each version.
        element.tag = element.tag.rpartition("}")[2]
    if root.tag == "PcGts":
        return page_lines(root)
    if root.tag.lower() == "alto":
        return alto_lines(root)
    kind = {"mets": "a METS list of files", "TEI": "a TEI edition", "tt": "TTML subtitles"}.get(root.tag)
    raise OtherKindError(f"{path}: is {kind or f'XML of the kind <{root.tag}>'}, which isn't read. {cure}")
