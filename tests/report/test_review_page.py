"""Working in the report, in a real browser, and bringing the corrections back."""

import csv
import io
import random
import wave

import pandas as pd
import pytest
from chromium import chromium  # noqa: F401

from crowdtext.aggregation import Fast
from crowdtext.aggregation.readers.fields import by_field
from crowdtext.aggregation.review.corrections import read_corrections
from crowdtext.report.passages import passages
from crowdtext.report.recordings import recording_in
from crowdtext.report.transcriptions import TranscriptionReport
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


@pytest.fixture
def visit(browser):
    """Opens a page in a browser profile that lasts for the test. No script may fail."""
    context, errors = browser.new_context(), []

    def visit(path):
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert errors == []


@pytest.fixture
def review(visit, write):
    def review(answers, **options):
        report = TranscriptionReport(answers, Fast(as_typed=True).fit(answers), pd.Series(), **options)
        return visit(write(report.page("test", []), "report.html"))

    return review


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def download(page, folder):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(folder / "corrections.csv")
    return folder / "corrections.csv"


def ids(page):
    return page.locator(".task h3").all_inner_texts()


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
            press(page, "e")
            page.fill("textarea", expected[task])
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
        page.fill("#search", words)
        assert ids(page) == found
    page.fill("#search", "a")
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
    page.fill("#search", "place")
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
    page.fill("#search", "theater")
    press(page, "Enter 3 n b")
    assert read_corrections(download(page, tmp_path))["call"] == text.replace("theater", "heater")


@pytest.mark.parametrize(("words", "space"), [(["we", "Sail.", "at\n", "😀"], " "), (list("猫が来た。"), "")])
def test_passages_lose_nothing(words, space):
    chosen = random.Random(0).choices(words, k=500)
    text, answers = space.join(chosen), [space.join(chosen[200:]), "", space.join(chosen * 2)]
    cut = passages(text, [(at, at + 3, 0.5) for at in range(0, len(text), 4)], answers)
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
    page.fill("#search", "t999")
    assert ids(page) == ["t999"]
