import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.emphasis import Word
from crowdtext.emphasis.marking import Marking
from crowdtext.emphasis.raw_text import word_spans
from crowdtext.emphasis.rendering import ScoredText, to_html, to_json, to_markdown, to_terminal


def scored(text, *scores):
    spans = word_spans(text)
    pairs = zip(spans, scores or [0.7] * len(spans), strict=True)
    return ScoredText((Word(text[start:end], start, end, score) for (start, end), score in pairs), text)


@pytest.mark.parametrize(
    ("marking", "scores", "marked"),
    [
        (Marking(), (0.6, 0.2, 0.5, 0.9), [0, 2]),
        (Marking(), (0.1, 0.2, 0.1, 0.9), [1]),
        (Marking(top=2), (0.3, 0.3, 0.4, 0.9), [0, 2]),
        (Marking(threshold=0.3), (0.3, 0.2, 0.4, 0.9), [0, 2]),
        (Marking(threshold=0.5), (0.1, 0.2, 0.1, 0.9), []),
    ],
)
def test_marked_words(marking, scores, marked):
    assert json.loads(to_json([scored("Never stop learning!", *scores)], marking))[0]["marked"] == marked


def test_markup_in_the_text_stays_text():
    line = scored("<script>*go*", 0.9, 0.1, 0, 0, 0.3, 0)
    assert to_markdown([line], Marking()) == "\\<script\\>\\***go**\\*\n"
    assert "&lt;script&gt;*<strong>go</strong>*" in to_html([line], Marking())


def test_markdown_keeps_indents_and_line_breaks():
    lines = [scored(text) for text in ("\tgo", " - on ", "", "CO₂", "#now")]
    expected = "&nbsp;" * 4 + "**go**  \n&nbsp;- **on** \n\n**CO₂**  \n**\\#now**\n"
    assert to_markdown(lines, Marking()) == expected


@pytest.mark.parametrize(
    "word", ["#tbt", "@ann", "my-shop.com/sale", "ann.lee@post.co.uk", "https://a.example/?q=1", "m²"]
)
def test_an_address_or_a_tag_is_one_word(word):
    assert [each.word for each in scored(f"See {word}. Stop.Come")] == ["See", word, ".", "Stop", ".", "Come"]


def test_control_characters_never_reach_the_terminal():
    line = scored("\x1b\x9b\tgo\r")
    assert to_terminal([line], Marking()) == "\ufffd\ufffd\t\x1b[1;4mgo\x1b[0m\r\n"


@given(st.text("ab <>&\"'/{}$\n\t🙂", min_size=1))
def test_html_reads_back_as_the_text(text):
    for page in (scored(text)._repr_html_(), to_html([scored(text)], Marking()).partition("\n")[2]):
        assert "".join(ElementTree.fromstring(page).itertext()) == text
