"""Which phrases are marked, and what a CommonMark parser makes of the result."""

import html
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crowdtext.emphasis import Word
from crowdtext.emphasis.marks.layout import markdown_layouts, text_layout
from crowdtext.emphasis.marks.markdown import from_markdown, from_plain_text
from crowdtext.emphasis.marks.marking import Marking
from crowdtext.text.words import word_spans

DEFAULT, EVERY_WORD = Marking(), Marking(threshold=0)
render = MarkdownIt().enable(["table", "strikethrough"]).render
NO_NAMES = SimpleNamespace(reads=lambda _: True, is_name=lambda _: False)


def mark(text, scores, marking=DEFAULT, layout=None):
    """`scores` is a list, or the words that score 0.9 where the others score 0.1."""
    spans = word_spans(text)
    if isinstance(scores, str):
        scores = [0.9 if text[start:end] in scores.split() else 0.1 for start, end in spans]
    words = [Word(text[slice(*span)], *span, score) for span, score in zip(spans, scores, strict=False)]
    return marking.mark(text, words, layout or text_layout(text), NO_NAMES)


def phrases(text, scores, marking=DEFAULT):
    return [text[start:end] for start, end in mark(text, scores, marking).phrases]


def plain(text, scores="", marking=DEFAULT):
    return from_plain_text([mark(line, scores, marking) for line in text.split("\n")])


def document(text, scores="", marking=DEFAULT):
    lines = text.split("\n")
    layouts = zip(lines, markdown_layouts(lines), strict=True)
    return from_markdown([mark(line, scores, marking, layout) for line, layout in layouts])


def without_bold(page):
    return re.sub("</?strong>", "", page)


@pytest.mark.parametrize(
    ("marking", "scores", "words", "spans"),
    [
        (Marking(), (0.2, 0.1, 0.05, 0.9), [0], ["Always"]),
        (Marking(), (0.3, 0.5, 0.9, 0.9), [2], ["learning"]),
        (Marking(), (0.6, 0.6, 0.9, 0.9), [0, 2], ["Always", "learning"]),
        (Marking(top=2), (0.3, 0.3, 0.4, 0.9), [0, 2], ["Always", "learning"]),
        (Marking(top=2), (0.3, 0.4, 0.4, 0.9), [1, 2], ["keep learning"]),
        (Marking(top=9), (0.3, 0.4, 0.4, 0.9), [0, 1, 2], ["Always keep learning"]),
        (Marking(threshold=0.3), (0.3, 0.2, 0.4, 0.9), [0, 2], ["Always", "learning"]),
        (Marking(threshold=0.5), (0.1, 0.2, 0.1, 0.9), [], []),
    ],
)
def test_marked_words(marking, scores, words, spans):
    text = "Always keep learning!"
    assert (mark(text, scores, marking).marked, phrases(text, scores, marking)) == (words, spans)


def test_neighbours_make_one_phrase_unless_punctuation_parts_them():
    assert phrases("Come to our summer sale this week", "summer sale") == ["summer sale"]
    assert phrases("It is here in summer, sale or not", "summer sale") == ["summer", "sale"]


def test_a_phrase_does_not_start_just_after_a_negation():
    assert phrases("Never stop learning", [0.7, 0.73, 0.78]) == ["Never stop"]
    assert phrases("Please DON’T run in here", [0.1, 0.5, 0.9, 0.1, 0.1]) == ["DON’T run"]
    assert phrases("No smoking", "smoking") == ["No"]
    assert phrases("Just knot ropes here today", "ropes") == ["ropes"]
    assert phrases("No, run away from here", "run") == ["run"]


def test_a_phrase_does_not_end_on_a_word_that_leads_on():
    assert phrases("Less is more", [0.9, 0.7, 0.3]) == ["Less"]
    assert phrases("Know what it is, my dear old friend", "it is") == ["it is"]
    assert phrases("It is your turn now", "your") == ["your"]


@pytest.mark.parametrize("text", ["Only 500 March tickets", "This March 20% off", "Since March 2019 only"])
def test_a_number_that_is_no_day_stays_apart_from_a_month(text):
    assert phrases(text, "March") == ["March"]


@given(st.lists(st.tuples(st.sampled_from([" ", ", ", " - "]), st.floats(0, 1)), min_size=2, max_size=30))
def test_a_line_gets_one_or_two_phrases_and_never_all_its_words(words):
    text = "".join(f"go{gap}" for gap, _ in words)
    line = mark(text, [score for gap, score in words for _ in range(1 + len(gap.strip()))])
    assert len(line.phrases) in (1, 2)
    assert 0 < len(line.marked) < len(words)


@pytest.mark.parametrize(
    "whole",
    [
        *["$19.99", "€1,299", "19,99 €", "US$5", "USD 40", "£2 million", "$5–$10", "$9/month", "1 000 000"],
        *["50%", "12.5 %", "-30%", "10–20%", "40 percent", "24/7", "9:30", "20°C"],
        *["3 March", "March 3rd", "10–12 May", "7 pm", "7:30 PM", "2.5 kg", "64 GB"],
        *["state-of-the-art", "e‑mail", "COVID-19", "R&D", "o’clock", "U.S.", "C++", "#1"],
    ],
)
def test_a_price_a_percentage_or_a_compound_is_marked_whole_whichever_part_scores(whole):
    text = f"Now only {whole} for you"
    for start, end in word_spans(whole):
        if any(map(str.isalnum, whole[start:end])):
            scores = [0.9 if span == (9 + start, 9 + end) else 0.1 for span in word_spans(text)]
            assert phrases(text, scores) == phrases(text, scores, Marking(top=1)) == [whole]


@pytest.mark.parametrize("marker", ["- ", "* ", "1. ", "12) ", "## ", "- [x] ", "a) ", "• "])
def test_a_marker_comes_back_and_is_never_marked(marker):
    assert plain(f"{marker}Big sale", marking=EVERY_WORD) == f"{marker}**Big sale**\n"


def test_plain_text_keeps_its_lists_and_links():
    text = "# Big news\n\n1. See [our shop](https://a.example/x_y_z) today\n   - or www.a.example/_b_c now"
    assert plain(text, "news shop now") == (
        "# Big **news**\n\n1. See **[our shop](https://a.example/x_y_z)** today\n"
        "   - or www.a.example/_b_c **now**\n"
    )


def test_plain_text_keeps_its_indents_and_line_breaks():
    assert plain("\tgo\nCO₂\n\n#now") == "&nbsp;" * 4 + "**go**  \n**CO₂**\n\n**#now**\n"


@pytest.mark.parametrize(
    "text", ["<script>go</script>", "[go](javascript:alert(1))", "[go](java&#115;cript:a)", "`go` *on* &amp;"]
)
def test_other_markup_in_plain_text_shows_as_typed(text):
    assert without_bold(render(plain(text, "go"))) == f"<p>{html.escape(text)}</p>\n"


@given(st.text('ab1 *_`<>&;[]()\\~$%!#"-', max_size=25), st.sampled_from([DEFAULT, EVERY_WORD]))
def test_any_plain_line_shows_as_typed_with_each_phrase_in_bold(typed, marking):
    line = mark(text := f"Go {typed}".strip(), "a b", marking)
    if not line.layout.wholes:
        page = render(from_plain_text([line]))
        assert html.unescape(without_bold(page)) == f"<p>{text}</p>\n"
        bold = list(map(html.unescape, re.findall("<strong>(.*?)</strong>", page)))
        assert bold == [text[start:end] for start, end in line.phrases]


DOCUMENT = """\
---
title: Big sale
---
Big sale
========

> Save on `big code` and *all our* [big shoes](a_b.md "big") ![big](b.png)  
> at <b>big</b> prices &amp; more[^1]

- [ ] Big news
    1. nested big
       item

| Big | Small |
|-----|-------|
| $5  | big   |

```python
big = 1
```

    big = 2

[ref]: https://a.example/big"""  # noqa: W291


@pytest.mark.parametrize("marking", [DEFAULT, EVERY_WORD])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_markdown_document_gains_nothing_but_the_marks(marking, line_end):
    text = DOCUMENT.replace("\n", line_end)
    marked = document(text, "Big big", marking)
    assert marked.replace("**", "") == text + "\n"
    assert without_bold(render(marked)) == render(text)
    assert render(marked).count("<strong>") == marked.count("**") / 2 > 7
    assert "title: Big sale" in marked


def test_a_line_that_the_writer_has_marked_is_left_alone():
    assert document("Our **big** sale\nis on now", "sale now") == "Our **big** sale\nis on **now**\n"


PARTS = ["go", "a", "5%", "*on it*", "_so_", "`x y`", "[a b](c)", "<i>", "~~no~~", "**big**", "(", "!", "\\*"]


@given(st.lists(st.tuples(st.sampled_from(PARTS), st.sampled_from([" ", ", ", "\n", "\n- ", "\n\n# "]))))
def test_marks_never_change_how_markdown_is_read(parts):
    text = "".join(part + gap for part, gap in parts)
    assert without_bold(render(document(text, marking=EVERY_WORD))) == without_bold(render(text + "\n"))
