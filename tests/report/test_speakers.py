import json

import pytest
from chromium import chromium  # noqa: F401
from reviewing import download, press, visiting  # noqa: F401

TURNS = ["We sail at dawn.", "Agreed.", "Bring the map."]


@pytest.fixture(name="systems")
def three_systems(write):
    def vtt(*names):
        cues = zip(range(0, 30, 10), names, TURNS, strict=True)
        return "WEBVTT\n\n" + "".join(
            f"01:{at:02}.000 --> 01:{at + 2:02}.000\n<v {name}>{text}\n\n" for at, name, text in cues
        )

    named = vtt("Ann", "&lt;b&gt;Bo", "Ann")
    return [write(vtt(0, 1, 0), "a.vtt"), write(vtt(1, 0, 1), "b.vtt"), write(named, "c.vtt")]


def test_an_edit_in_a_turn_reaches_the_outputs_with_its_speaker_and_time(cli, systems, visit, tmp_path):
    assert cli("report", *systems, "-o", tmp_path / "report.html")[0] == 0
    page = visit(tmp_path / "report.html")
    assert page.locator(".turn .speaker").all_inner_texts() == ["Ann", "<b>Bo", "Ann"]
    assert page.locator(".turn time").all_inner_texts() == ["00:01:00", "00:01:10", "00:01:20"]
    page.locator(".turn").nth(1).click()
    press(page, "e Home")
    page.keyboard.type("Yes. ")
    fixed = download(page, tmp_path)
    assert cli("merge", *systems, "--corrections", fixed, "-o", tmp_path / "out.json")[0] == 0
    assert [list(each.values())[1:] for each in json.loads((tmp_path / "out.json").read_text())] == [
        ["Ann", 60, 62, "We sail at dawn."],
        ["<b>Bo", 69.7, 72, "Yes. Agreed."],
        ["Ann", 80, 82, "Bring the map."],
    ]
