"""No key or click in the review page loses what was typed, or accepts what was not seen."""

import shutil

import pandas as pd
import pytest
from chromium import chromium  # noqa: F401
from reviewing import download, ids, press, reviewing, search, texts, visiting  # noqa: F401

import crowdtext
from crowdtext.aggregation.review.corrections import read_corrections
from crowdtext.sample import FOLDER

SHORT = pd.DataFrame({"task": sorted(list(range(30)) * 3), "text": ["we sail", "we sail", "we sell"] * 30})
STORY = " ".join(pd.read_csv(FOLDER / "truths.csv").iloc[:, 1])


def long_answers():
    """Two of the three workers mishear a word now and then, and the third does elsewhere."""
    words = STORY.split()
    typed = [
        " ".join(f"{worker}zzle" if at % 40 in places else word for at, word in enumerate(words))
        for worker, places in (("a", [5]), ("b", [5]), ("c", [20]))
    ]
    return pd.DataFrame({"task": "call", "worker": list("abc"), "text": typed})


def saved(page, folder):
    return read_corrections(download(page, folder)).to_dict()


@pytest.mark.parametrize("clicked", [[".play"], [".play", "audio"], ["header"], [".worker"], ["#download"]])
def test_typing_goes_on_after_a_click_beside_the_editor(review, tmp_path, clicked):
    shutil.copy(FOLDER / "audio/6.ogg", tmp_path)
    page = review(SHORT[:6].assign(worker=list("abcabc")), task_columns=pd.DataFrame({"file": {0: "6.ogg"}}))
    page.click(".task:has(.play) .edit")
    page.keyboard.type(" at")
    for selector in clicked:
        page.locator(f".task:has(.play) {selector}, {selector}#download").first.click(
            position={"x": 22, "y": 12}
        )
    page.keyboard.type(" 2 pm, under jib")
    press(page, "Enter")
    assert saved(page, tmp_path) == {"0": "we sail at 2 pm, under jib"}


def test_undo_and_redo_go_step_by_step_also_after_a_reload(review):
    page = review(SHORT[:3])
    press(page, "j e")
    page.keyboard.type(" today")
    page.locator(".pick").nth(2).click()
    press(page, "1")
    page.reload()
    seen = []
    for control in ["undo"] * 3 + ["redo"] * 2:
        page.click(f".{control}")
        seen += texts(page)
    assert seen == ["we sell", "we sail today", "we sail", "we sail today", "we sell"]


def test_typing_that_was_undone_outlives_another_change(review):
    page = review(SHORT[:3])
    press(page, "j e s Escape u 3 u u")
    assert texts(page) == ["we sails"]
    press(page, "u")
    assert (texts(page), page.inner_text("#progress")) == (["we sail"], "0 of 1 checked")


def test_undo_in_a_long_text_takes_back_the_last_change(review):
    page = review(long_answers())
    press(page, "j e ! Enter e ? Enter e % Escape")
    for marks in ("!?%", "!?", "!", ""):
        added = [mark for mark in "!?%" if "".join(texts(page)).count(mark) > STORY.count(mark)]
        assert "".join(added) == marks
        press(page, "u")


@pytest.mark.parametrize("place", [0, 1, 19])
def test_a_double_click_accepts_one_task(review, tmp_path, place):
    page = review(SHORT)
    press(page, "j " * (place + 1))
    task = ids(page)[place]
    page.locator(".accept").nth(place).dblclick()
    assert saved(page, tmp_path) == {task: "we sail"}


def test_a_double_click_accepts_one_passage(review):
    page = review(long_answers())
    page.dblclick(".accept")
    assert page.inner_text(".status").startswith("1 of ")


def test_a_held_key_acts_once(review, tmp_path):
    page = review(SHORT)
    task = ids(page)[0]
    press(page, "j e s Escape 3")
    for key in ("u", "e", "!", "Enter", "/"):
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)
    assert (page.input_value("#search"), saved(page, tmp_path)) == ("", {task: "we sails!!!"})


def test_enter_and_escape_belong_to_an_input_method_while_it_composes(review, tmp_path):
    page = review(SHORT[:3])
    press(page, "j e Control+a")
    session = page.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "ねこ", "selectionStart": 2, "selectionEnd": 2})
    for key in ("Enter", "Escape"):
        session.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        )
    page.keyboard.insert_text("猫")
    # Safari sends the Enter after the composition has ended.
    session.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    page.keyboard.type("2")
    assert saved(page, tmp_path) == {"0": "猫2"}


def test_leaving_the_editor_in_any_way_keeps_the_text(review, tmp_path):
    page, expected = review(SHORT), {}
    for leave in (
        lambda: page.click("#next"),
        lambda: search(page, "sail"),
        lambda: page.select_option("#show", "unchecked"),
        lambda: page.locator(".task header").nth(5).click(),
        page.reload,
    ):
        card = page.locator(".task:not(.checked)").first
        expected[card.locator("h3").inner_text()] = "we sail on"
        card.locator(".edit").click()
        page.keyboard.type(" on")
        leave()
    with page.expect_download() as started:
        press(page, "d")
    started.value.save_as(tmp_path / "by_key.csv")
    assert (len(expected), read_corrections(tmp_path / "by_key.csv").to_dict()) == (5, expected)


def test_another_tabs_change_leaves_the_editor_open_and_can_be_undone(review, visit, tmp_path):
    page = review(SHORT[:3])
    other = visit(tmp_path / "report.html")
    press(page, "j e s")
    other.wait_for_selector(".task.checked")
    press(other, "j 3")
    page.locator("textarea").evaluate(
        "own => new Promise(done => setInterval(() => own.value == 'we sell' && done()))"
    )
    press(page, "u p Escape")
    assert texts(page) == ["we sellup"]
    press(page, "u u")
    assert texts(page) == ["we sails"]


def test_a_new_report_offers_the_edits_of_the_one_it_replaced(review, tmp_path):
    page = review(SHORT[:3])
    press(page, "j e s ! Enter")
    page.reload()
    page = review(SHORT[:6])
    with page.expect_download() as started:
        page.click("#download-earlier")
    started.value.save_as(tmp_path / "earlier.csv")
    assert read_corrections(tmp_path / "earlier.csv").to_dict() == {"0": "we sails!"}
    press(page, "j Enter")
    download(page, tmp_path)
    assert review(SHORT[:9]).is_hidden("#earlier")


def test_saved_edits_are_cleared_once_that_is_confirmed(review):
    press(review(SHORT[:3]), "j e s")
    page = review(SHORT[:6])
    press(page, "j e s")
    for answer, progress in (("dismiss", "1 of 2 checked"), ("accept", "0 of 2 checked")):
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        page.click("#clear")
        assert page.inner_text("#progress") == progress
    page.reload()
    assert (page.evaluate("localStorage.length"), texts(page)) == (0, ["we sail"] * 2)


def test_only_checked_passages_are_final_round_after_round(visit, cli, write, tmp_path):
    answers, report = write(long_answers().to_csv(index=False)), tmp_path / "report.html"
    before = crowdtext.merge(answers).iloc[0]
    cli("report", answers, "-o", report)
    page = visit(report)
    press(page, "j n")
    expected = before["text"].replace(page.inner_text(".open .merged"), '- "First", typed')
    press(page, "e Control+a")
    page.keyboard.type('- "First", typed')
    first = download(page, tmp_path).rename(tmp_path / "first.csv")
    after = crowdtext.merge(answers, corrections=first).iloc[0]
    assert (after["text"], after["corrected"]) == (expected, False)
    assert before["confidence"] < after["confidence"] < 0.1
    assert before["expected_errors"] > after["expected_errors"] > 0.7 * before["expected_errors"]

    cli("report", answers, "--corrections", first, "--exclude", write("a\nb\n", "out.txt"), "-o", report)
    page.reload()
    assert page.inner_text("#progress") == "0 of 1 checked, 1 in part"
    assert page.locator(".final .merged").all_inner_texts() == ['- "First", typed']
    page.locator(".merged").last.click()
    press(page, "e Control+a")
    page.keyboard.type("The end.")
    text = crowdtext.merge(answers, corrections=download(page, tmp_path))["text"][0]
    assert text.endswith(" The end.")
    assert expected.startswith(text.removesuffix("The end."))

    press(page, "Escape Shift+Enter")
    whole = crowdtext.merge(answers, corrections=download(page, tmp_path)).iloc[0]
    assert (whole["text"], whole["confidence"], whole["corrected"]) == (" ".join(texts(page)), 1, True)
