import json
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.emphasis import Word
from crowdtext.emphasis.marks.layout import text_layout
from crowdtext.emphasis.marks.marking import Marking
from crowdtext.emphasis.rendering import ScoredText, to_html, to_json, to_terminal
from crowdtext.text.words import word_spans


def scored(text, *scores):
    spans = word_spans(text)
    pairs = zip(spans, scores or [0.7] * len(spans), strict=True)
    return ScoredText((Word(text[start:end], start, end, score) for (start, end), score in pairs), text)


def marked(text, *scores):
    vocabulary = SimpleNamespace(reads=lambda _: True, is_name=lambda _: False)
    return [Marking().mark(text, scored(text, *scores), text_layout(text), vocabulary)]


def test_json_gives_the_marked_words_and_their_phrases():
    (line,) = json.loads(to_json(marked("Our big sale is on!", 0.1, 0.9, 0.9, 0.1, 0.1, 1)))
    assert (line["marked"], line["phrases"]) == ([1, 2], [{"text": "big sale", "start": 4, "end": 12}])


def test_markup_in_the_text_stays_text():
    assert "&lt;script&gt;*<strong>go</strong>*" in to_html(marked("<script>*go*", 0.9, 0.1, 0, 0, 0.3, 0))


@pytest.mark.parametrize(
    "word", ["#tbt", "@ann", "my-shop.com/sale", "ann.lee@post.co.uk", "https://a.example/?q=1", "m²"]
)
def test_an_address_or_a_tag_is_one_word(word):
    assert [each.word for each in scored(f"See {word}. Stop.Come")] == ["See", word, ".", "Stop", ".", "Come"]


def test_control_characters_never_reach_the_terminal():
    assert to_terminal(marked("\x1b\x9b\tgo\r")) == "\ufffd\ufffd\t\x1b[1;4mgo\x1b[0m\r\n"


@given(st.text("ab <>&\"'/{}$\n\t🙂", min_size=1))
def test_html_reads_back_as_the_text(text):
    for page in (scored(text)._repr_html_(), to_html(marked(text)).partition("\n")[2]):
        assert "".join(ElementTree.fromstring(page).itertext()) == text
