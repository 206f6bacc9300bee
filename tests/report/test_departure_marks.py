"""What the report marks in a text, and that the marks can be read on a light page and a dark one."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from chromium import chromium  # noqa: F401
from matplotlib.image import imread
from reviewing import press, texts, visiting  # noqa: F401

from crowdtext.aggregation import Fast
from crowdtext.report.transcriptions import TranscriptionReport

TEXTS = {
    "long": "We row on and we row back to the shore. " * 30 + "Then we rest.",
    "plain": "Nothing to see.",
    "short": "She is allergic to the red pills, he said.",
}
DEPARTURES = pd.DataFrame(
    [
        ("long", 150, 0, "<b>Take two</b> at night.", "left out"),
        ("long", 303, 0, "Amen.", "left out"),
        ("short", 0, 0, "Well,", "left out"),
        ("short", 2, 0, "not", "overruled"),
        ("short", 4, 2, "these", "overruled"),
        ("short", 8, 1, "", "overruled"),
    ],
    columns=["task", "position", "length", "typed", "reason"],
)


class Departing(Fast):
    departures_ = DEPARTURES


@pytest.fixture(scope="module")
def report():
    answers = pd.DataFrame([*TEXTS.items()] * 5, columns=["task", "text"])
    return TranscriptionReport(answers, Departing(as_typed=True).fit(answers), pd.Series(), below=1)


def test_a_notebook_shows_each_departure_in_its_place(report):
    assert {doubt.task: doubt.pieces for doubt in report.doubts()}["short"] == [
        ("", "left out", "Well,"),
        "She is",
        ("", "overruled", "not"),
        " allergic to ",
        ("the red", "overruled", "these"),
        " pills, he ",
        ("said", "overruled", ""),
        ".",
    ]
    shown = re.sub("<.*?>", "", report.section("queue").html)
    assert "She is[most typed: not] allergic to the red[most typed: these] pills" in shown
    assert "shore.[left out: &lt;b&gt;Take two&lt;/b&gt; at night.] We" in shown


def test_the_page_shows_each_departure_and_keys_lead_to_them(report, visit, write):
    page = visit(write(report.page("test", []), "report.html"))
    assert TEXTS["short"] in texts(page)
    page.select_option("#show", "departing")
    page.locator(".task header").first.click()

    def notes():
        marks = page.locator(".task:focus .open .departure")
        return marks.evaluate_all("marks => marks.map(mark => getComputedStyle(mark, '::after').content)")

    seen = []
    for keys in ("", "n", "n", "b"):
        press(page, keys)
        seen.append([note.strip('"') for note in notes()])
    assert page.locator(".task").count() == 2
    assert seen == [
        ["left out: <b>Take two</b> at night."],
        ["left out: Amen."],
        ["left out: Well,", "most typed: not", "most typed: these", "most typed nothing"],
        ["left out: Amen."],
    ]


def ground_of(locator):
    """The luminance of its commonest pixel, by WCAG's formula."""
    colours = imread(io.BytesIO(locator.screenshot()))[..., :3].reshape(-1, 3)
    linear = np.where(colours < 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    return pd.Series(linear @ [0.2126, 0.7152, 0.0722]).mode()[0]


def contrast(one, other):
    return (max(one, other) + 0.05) / (min(one, other) + 0.05)


@pytest.mark.parametrize(("scheme", "letters"), [("light", 0), ("dark", 1)])
def test_more_doubt_stands_out_more_and_stays_legible(report, visit, write, cli, tmp_path, scheme, letters):
    page = visit(write(report.page("test", []), "report.html"))
    page.emulate_media(color_scheme=scheme)
    ground, *shades = (
        ground_of(each) for each in (page.locator("#legend"), *page.locator("#legend mark").all())
    )
    standing_out = [contrast(ground, shade) for shade in shades]
    assert 1.1 < standing_out[0] < standing_out[1] < standing_out[2]
    spans = [
        {"text": "Big sale", "spans": [{"start": 0, "end": 3}], "answer": "accept", "_annotator_id": name}
        for name in "ab"
    ]
    cli("report", write(json.dumps(spans), "db.json"), "-o", tmp_path / "report.html")
    page.reload()
    shades.append(ground_of(page.locator("#texts mark")))
    assert min(contrast(shade, letters) for shade in shades) > 4.5
