"""Working in the report, in a real browser, and bringing the corrections back."""

import csv
import io
import random
import re
import wave
from pathlib import Path

import pandas as pd
import pytest
from chromium import chromium  # noqa: F401
from reviewing import download, ids, press, reviewing, search, visiting  # noqa: F401

from crowdtext.aggregation.review.corrections import read_corrections
from crowdtext.aggregation.review.places import Located, Word
from crowdtext.formats.answers.fields import by_field
from crowdtext.report.passages import passages
from crowdtext.report.recordings import path_from_page, recording_in
from crowdtext.sample import FOLDER

AWKWARD = [
    '=HYPERLINK("x")',
    "'=1",
    "-4",
    "-.5",
    "@ann",
    "'tis",
    "",
    "NA",
    '  "a", "b" ,\tc;|\n\nd,e\n',
    "</script><!-- <b>😀 שלום 猫\u2028",
]


def test_open_correct_download_and_merge_again(visit, cli, tmp_path):
    answers, report = FOLDER / "answers.csv", tmp_path / "report.html"
    cli("report", answers, "-o", report)
    page = visit(report)
    first, second, third = ids(page)[:3]
    expected = {
        first: page.locator(".task .merged").first.inner_text(),
        second: page.locator(".task").nth(1).locator("li .text").nth(1).inner_text(),
        third: '=Just, "this"\nand 1 more',
    }
    press(page, "j Enter 2 Enter e Control+a")
    page.keyboard.type('=Just, "this"')
    press(page, "Shift+Enter")
    page.keyboard.type("and 1 more")
    press(page, "Enter 1 u")
    page.reload()
    assert page.inner_text("#progress") == "3 of 54 checked"

    corrections = download(page, tmp_path)
    status, output, _ = cli("merge", answers, "--corrections", corrections, "-o", tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet").set_index("task")
    assert (status, output, len(table)) == (0, "", 54)
    assert table["text"][table["corrected"]].to_dict() == expected
    assert set(table["confidence"][table["corrected"]]) == {1}

    # The next round's file holds this round's too.
    cli("report", answers, "--corrections", corrections, "-o", report)
    page.reload()
    fourth = ids(page)[0]
    press(page, "j Enter")
    again = read_corrections(download(page, tmp_path))
    assert again.drop(fourth).to_dict() == expected


def test_any_text_comes_back_and_none_is_a_formula(review, tmp_path):
    tasks = [f"={at}" for at in range(len(AWKWARD))]
    page = review(pd.DataFrame({"task": [*tasks, "007"], "text": ["go"] * len(tasks) + ["a\r\nb\rc "]}))
    expected = dict(zip(tasks, AWKWARD, strict=True)) | {"007": "a\r\nb\rc "}
    press(page, "j")
    for task in ids(page):
        if task == "007":
            press(page, "1")
        else:
            press(page, "e Control+a Delete")
            for at, line in enumerate(expected[task].split("\n")):
                press(page, "Shift+Enter" * bool(at))
                page.keyboard.insert_text(line)  # As by pasting, since the Tab key leaves the editor.
        press(page, "Enter")
    page.reload()
    path = download(page, tmp_path)
    assert read_corrections(path).to_dict() == expected
    rows = csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
    assert [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))] == ["-4"]


def test_edits_belong_to_one_report_and_reach_its_other_tabs(review, visit, tmp_path):
    page = review(pd.DataFrame({"task": [1, 2], "text": "go"}))
    other = visit(tmp_path / "report.html")
    press(page, "j Enter")
    other.wait_for_selector(".task.checked")
    assert review(pd.DataFrame({"task": [1, 2], "text": "no"})).inner_text("#progress") == "0 of 2 checked"


def test_a_browser_that_keeps_nothing_says_so(review, tmp_path):
    page = review(pd.DataFrame({"task": [1], "text": "go"}))
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    press(page, "j Enter")
    assert page.is_visible("#unsaved")
    assert read_corrections(download(page, tmp_path)).to_dict() == {"1": "go"}


def test_search_and_a_workers_row_lead_to_their_tasks(review):
    rows = [
        (task, worker, f"we saw {thing} today")
        for task, thing in (("a1", "cats"), ("a", "dogs"), ("b", "Émus"))
        for worker in ("ann", "bo")
    ]
    rows += [("a1", "cy", "we saw cats today"), ("b", "cy", "no idea")]
    page = review(pd.DataFrame(rows, columns=["task", "worker", "text"]))
    for words, found in (("émus saw", ["b"]), ("idea", ["b"]), ("a1", ["a1"]), ("zebra", [])):
        search(page, words)
        assert ids(page) == found
    search(page, "a")
    assert ids(page)[0] == "a"
    page.click("#workers button:text-is('cy')")
    assert ids(page) == ["b", "a1"]
    assert page.locator("li.chosen u").all_inner_texts() == ["no", "idea"]


def test_a_field_is_corrected_by_itself_and_its_recording_waits_for_play(review, tmp_path):
    with wave.open(str(tmp_path / "take #1.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(80_000))
    answers = by_field(pd.DataFrame({"task": "s1", "field": ["Date", "Place"], "text": ["1884", "Ely"]}))
    page, requests = review(answers, task_columns=pd.DataFrame({"file": {"s1": "take #1.wav"}})), []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    search(page, "place")
    assert (ids(page), page.inner_text(".field"), requests) == (["s1"], "Place", [page.url])
    press(page, "Enter p")
    page.wait_for_selector("audio")
    page.evaluate("new Promise(done => document.querySelector('audio').ontimeupdate = done)")
    assert set(requests[1:]) == {(tmp_path / "take #1.wav").as_uri()}
    press(page, "Enter")
    assert read_corrections(download(page, tmp_path)).to_dict() == {answers["task"][1]: "Ely"}


@pytest.mark.parametrize(
    ("column", "value", "address"),
    [
        ("x", "HTTPS://example.org/a.mp3?key=1", "HTTPS://example.org/a.mp3?key=1"),
        ("audio_url", "http://example.org/7", "http://example.org/7"),
        ("x", "..\\clips\\a.flac", "../clips/a.flac"),
        ("image", "https://example.org/a.png", ""),
        ("audio", 7, ""),
        *(
            ("audio", start + "a.wav", "")
            for start in ("javascript:", "data:", "file:///", "s3://", "//", "\\\\", "/", "C:\\", "\1//")
        ),
    ],
)
def test_only_web_and_relative_addresses_get_a_player(column, value, address):
    assert recording_in([(column, value)]) == address


def test_a_long_transcript_is_corrected_passage_by_passage(review, tmp_path):
    text = "\n".join(pd.read_csv(FOLDER / "truths.csv").iloc[:, 1])
    texts = [text, text, text.replace("theater", "heater").replace("ferry ", "")]
    page = review(pd.DataFrame({"task": "call", "worker": list("abc"), "text": texts}))
    assert page.locator(".passage").count() > 5
    search(page, "theater")
    press(page, "Enter 3 n b Shift+Enter")
    assert read_corrections(download(page, tmp_path))["call"] == text.replace("theater", "heater")


@pytest.mark.parametrize(("words", "space"), [(["we", "Sail.", "at\n", "😀"], " "), (list("猫が来た。"), "")])
def test_passages_lose_nothing(words, space):
    chosen = random.Random(0).choices(words, k=500)
    text, answers = space.join(chosen), [space.join(chosen[200:]), "", space.join(chosen * 2)]
    cut = passages(Located(text, [Word(at, at + 3, 0.5) for at in range(0, len(text), 4)], []), answers)
    pieces = [piece for each in cut for piece in (*each.pieces, each.gap)]
    assert len(cut) > 5
    assert "".join(piece if isinstance(piece, str) else piece[0] for piece in pieces) == text
    for at, answer in enumerate(answers):
        assert "".join("".join(each.answers[at] for each in cut).split()) == "".join(answer.split())


def test_no_other_script_runs(review):
    page = review(pd.DataFrame({"task": [1], "text": "go"}))
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None


def test_every_task_is_there_but_only_a_page_is_drawn(review):
    page = review(pd.DataFrame({"task": [f"t{at}" for at in range(1000)], "text": "go"}))
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    press(page, "j " * 21)
    assert page.inner_text("#found").startswith("21–40 of 1,000")
    search(page, "t999")
    assert ids(page) == ["t999"]


@pytest.mark.parametrize(
    ("query", "task", "others"),
    [
        ("7", "7", ["17", "70", "a7", "07", "7.5"]),
        ("7", "clips/007.mp3", ["clips/17.mp3", "7/1.mp3", "clips/7b.mp3"]),
        ("3", "take-3.mp3", ["take-1.mp3", "take-13.mp3"]),
        ("ab", "ab", ["AB", "cab"]),
    ],
)
def test_the_task_whose_id_is_searched_for_comes_first(review, query, task, others):
    rows = [(other, text) for other in ["x", *others] for text in (f"room {query}", "no more rooms")]
    page = review(pd.DataFrame([*rows, (task, "go"), (task, "go")], columns=["task", "text"]))
    search(page, query)
    assert (page.input_value("#search"), ids(page)[0], ids(page)[-1]) == (query, task, "x")


@pytest.mark.parametrize("name", ["corrections.csv", "report", "report.html.txt"])
def test_only_html_is_written_and_that_is_known_before_the_work(cli, write, name):
    kept = write("task,text\n1,mine\n", name)
    status, _, error = cli("report", "absent.csv", "-o", kept)
    assert (status, ".html or .htm" in error, kept.read_text()) == (2, True, "task,text\n1,mine\n")


@pytest.mark.parametrize(
    ("page", "recordings", "path"),
    [
        ("/home/ann/job", "/home/ann/job/data/clips", "data/clips/a/7.wav"),
        ("/home/ann/job/out", "/home/ann/job/out/../clips", "../clips/a/7.wav"),
        ("/home/ann/clips/a", "/home/ann/clips", "7.wav"),
        ("/job/out", "/job/clips", "../clips/a/7.wav"),
        *((page, "/home/ann/job/clips", "clips/a/7.wav") for page in ("/tmp", "/", "/home", "/home/bo")),
    ],
)
def test_the_way_to_a_recording_never_spells_out_its_full_path(page, recordings, path):
    assert path_from_page(Path(recordings, "a/7.wav"), Path(recordings), Path(page)) == path


def test_recordings_that_are_elsewhere_play_once_their_folder_is_chosen(review, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/7.ogg").write_bytes((FOLDER / "audio/6.ogg").read_bytes())
    answers = pd.DataFrame({"task": ["a"], "text": "go"})
    page = review(answers, task_columns=pd.DataFrame({"file": {"a": "private/7.ogg"}}))
    page.click(".play")
    assert page.inner_text(".task .warning").startswith("Can't play 7.ogg.")
    assert "private" not in page.inner_html("#tasks")
    with page.expect_file_chooser() as chooser:
        page.click(".task input")
    chooser.value.set_files(tmp_path / "elsewhere")
    page.evaluate("new Promise(done => document.querySelector('audio').ontimeupdate = done)")
    assert page.inner_text(".play") == "Pause"


def test_an_id_that_is_a_recordings_full_path_stays_out_of_the_page(visit, cli, write, tmp_path):
    tasks = ["/home/ann/a/7.wav", "/home/ann/b/7.wav", "C:\\Users\\ann\\7.wav"]
    answers = write(pd.DataFrame({"task": tasks, "worker": "w", "text": ["a", "b", "c"]}).to_csv(index=False))
    stale = write("task,text\n/home/ann/a/7.wav,kept\n/home/ann/c/7.wav,lost\n", "old.csv")
    cli("report", answers, "--corrections", stale, "-o", tmp_path / "report.html")
    assert not re.search(r"[/\\]ann", (tmp_path / "report.html").read_text())
    page = visit(tmp_path / "report.html")
    page.click(".merged:has-text('b')")
    press(page, "End e Enter")
    table = pd.read_csv(io.StringIO(cli("merge", answers, "--corrections", download(page, tmp_path))[1]))
    assert dict(zip(table["task"], table["text"], strict=True)) == dict(
        zip(tasks, ["kept", "be", "c"], strict=True)
    )
