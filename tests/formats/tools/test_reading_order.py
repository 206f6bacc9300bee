"""Regions of a page are read as a person would, in whatever order and shape they were drawn."""

import cmath
import json
import math
import random

import pandas as pd
import pytest

from crowdtext.aggregation import read_answers

WIDTH, HEIGHT = 1200, 2000
LETTER = ["Dear old friend", "the harvest is in at last", "and all are well", "Ann"]
LEFT, RIGHT = ["we sail at dawn", "if the wind holds", "and the tide"], ["bring us rope", "and more salt"]


def column(lines, x=100, y=200):
    return [(line, x, y + 50 * at, 18 * len(line), 40) for at, line in enumerate(lines)]


def by_word(boxes, rng):
    return [
        (word, x + 18 * len(" ".join([*line.split()[:at], ""])), y + rng.uniform(-5, 5), 18 * len(word), high)
        for line, x, y, _, high in boxes
        for at, word in enumerate(line.split())
    ]


def drawn(box, shape, angle):
    """On a page that is turned about its middle."""
    text, x, y, wide, high = box
    middle, turn = complex(WIDTH, HEIGHT) / 2, cmath.rect(1, math.radians(angle))
    corners = [(x + wide, y + high), (x, y + high), (x, y), (x + wide, y)]
    corners = [middle + (complex(*each) - middle) * turn for each in corners]
    points = [[100 * each.real / WIDTH, 100 * each.imag / HEIGHT] for each in corners]
    if shape == "polygon":
        return {"points": points, "text": [text]}
    size = {"width": 100 * wide / WIDTH, "height": 100 * high / HEIGHT}
    return {"x": points[2][0], "y": points[2][1], **size, "rotation": angle % 360, "text": [text]}


def read(write, results):
    task = {"id": 1, "data": {}, "annotations": [{"completed_by": 1, "result": results}]}
    return read_answers(write(json.dumps([task]), "a.json"), verbatim=True)["text"].item().split("\n")


def read_page(write, boxes, shape="box", angle=0):
    image = {"type": "textarea", "original_width": WIDTH, "original_height": HEIGHT}
    results = [image | {"value": drawn(box, shape, angle)} for box in boxes]
    random.Random(0).shuffle(results)
    return read(write, results)


HEADING = "News of the harbour and of the ships that lie in it"
PAGES = {
    "letter": (column(LETTER), LETTER),
    "dated": (column(["Ely, 3 May"], 800, 100) + column(LETTER), ["Ely, 3 May", *LETTER]),
    "columns": (column(LEFT) + column(RIGHT, 650), LEFT + RIGHT),
    "staggered": (column(LEFT) + column(RIGHT, 650, 175), LEFT + RIGHT),
    "three": (column(LEFT, 20) + column(RIGHT, 420) + column(LEFT, 800), LEFT + RIGHT + LEFT),
    "headed": (
        column([HEADING], y=150) + column(LEFT) + column(RIGHT, 650) + column([HEADING, "The end"], y=350),
        [HEADING, *LEFT, *RIGHT, HEADING, "The end"],
    ),
    "short heading": (
        column(["News"], 490, 140) + column(LEFT) + column(RIGHT, 650),
        ["News", *LEFT, *RIGHT],
    ),
    "dialogue": (
        [(text, 100 + 550 * (at % 2), 60 * at, 18 * len(text), 40) for at, text in enumerate(LEFT + RIGHT)],
        LEFT + RIGHT,
    ),
    "table": (column(["Hale", "Reed"]) + column(["26", "41"], 500), ["Hale 26", "Reed 41"]),
}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize(
    ("shape", "angle"), [("box", 0), ("box", -12), ("box", 90), ("box", 180), ("polygon", 0), ("polygon", 9)]
)
def test_a_page_is_read_in_order(write, page, words, shape, angle):
    boxes, expected = PAGES[page]
    assert read_page(write, by_word(boxes, random.Random(1)) if words else boxes, shape, angle) == expected


def test_lines_may_climb_across_the_page(write):
    words = by_word(column(LETTER), random.Random(0))
    assert read_page(write, [(text, x, y - x / 9, *size) for text, x, y, *size in words]) == LETTER


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([("שלום", 300, 0, 80, 40), ("לכם", 200, 2, 80, 40)], ["שלום לכם"]),
        ([("東京", 100, 3, 80, 40), ("へ", 185, 0, 40, 40)], ["東京へ"]),
        ([("東京へ行く", 300, 9, 40, 200), ("雨が降る", 240, 0, 40, 160)], ["東京へ行く", "雨が降る"]),
    ],
)
def test_other_scripts_keep_their_direction(write, boxes, expected):
    assert read_page(write, boxes) == expected


def test_a_text_has_the_place_and_page_of_its_region(write):
    places = [("c", 1, 5), ("b", 0, 60), ("a", 0, 30)]
    results = [
        {
            "id": text,
            "type": "ellipse",
            "item_index": page,
            "value": {"x": 9, "y": y, "radiusX": 8, "radiusY": 2},
        }
        for text, page, y in places
    ]
    results += [{"id": text, "type": "textarea", "value": {"text": [text]}} for text, _, _ in places]
    assert read(write, results) == ["a", "b", "c"]


def test_points_are_read_from_the_top(write):
    values = [{"x": 10 + at % 2, "y": at, "text": [line]} for at, line in enumerate(LETTER)]
    assert read(write, [{"type": "textarea", "value": value} for value in values[::-1]]) == LETTER


def test_label_studios_table_is_read_in_order(write):
    regions = [drawn(box, "polygon", 0) for box in (column(LEFT) + column(RIGHT, 650))[::-1]]
    texts = [region.pop("text")[0] for region in regions]
    cells = {"bbox": [{"x": 1, "y": 1}], "label": regions, "transcription": texts}
    row = {"id": 1, "annotation_id": 1, "annotator": 1} | {
        name: json.dumps(own) for name, own in cells.items()
    }
    assert read_answers(write(pd.DataFrame([row]).to_csv(index=False)))["text"].item() == " ".join(
        LEFT + RIGHT
    )


@pytest.mark.parametrize(
    "mark",
    [
        lambda x, y, wide, high: {"x": x, "y": y, "width": wide, "height": high},
        lambda x, y, wide, high: {"x1": x + wide, "y1": y, "x2": x, "y2": y + 2},
        lambda x, y, wide, high: {
            "points": [{"x": x + a, "y": y + b} for a, b in [(0, 0), (wide, 3), (wide, high), (4, high)]]
        },
    ],
)
def test_zooniverses_marks_are_read_in_order(write, mark):
    marks = [mark(*place) | {"details": [{"value": text}]} for text, *place in PAGES["headed"][0][::-1]]
    row = {"user_name": "u", "subject_ids": 1, "annotations": json.dumps([{"task": "T0", "value": marks}])}
    path = write(pd.DataFrame([row]).to_csv(index=False))
    assert read_answers(path, verbatim=True)["text"].item().split("\n") == PAGES["headed"][1]
