"""hOCR: HTML whose classes mark the lines and words."""

import re
import warnings

from crowdtext.text.normalising import join_words

_LINES = ["ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"]


def hocr_lines(content: str) -> list[str]:
    from bs4 import BeautifulSoup, XMLParsedAsHTMLWarning  # Lazily, since it is slow to import.

    with warnings.catch_warnings(action="ignore", category=XMLParsedAsHTMLWarning):
        soup = BeautifulSoup(content, "html.parser")
    # Rival guesses at a word or a letter.
    for guess in [
        *soup.find_all(["del", "head"]),
        *soup.find_all(id=re.compile("^(lstm_)?choice|^timestep")),
    ]:
        guess.extract()
    for word in soup.find_all(class_=["ocrx_word", "ocr_word"]):
        # The white space between a word's letters is only the file's layout.
        word.replace_with(f" {''.join(word.stripped_strings)} ")
    # Text outside the lines is kept too. NUL marks the breaks, since HTML's own mean nothing.
    for line in soup.find_all(class_=_LINES) + soup.find_all(["p", "div", "br"]):
        line.insert(0, "\0")
        line.append("\0")
    return [join_words(line.split()) for line in soup.get_text().split("\0")]
