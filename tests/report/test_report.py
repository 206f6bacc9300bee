"""`crowdtext report`, as a real browser shows it."""

import json

import pandas as pd
import pytest
from chromium import chromium  # noqa: F401

from crowdtext.aggregation import Fast, awacc, read_answers, read_texts
from crowdtext.report.transcriptions import TranscriptionReport
from crowdtext.sample import FOLDER

MARKUP = "<script>document.title='ran'</script><img src=x onerror=alert(1)> {{ 7*7 }} &amp;"


@pytest.fixture
def show(browser, cli, tmp_path):
    """Opens a file's report at a phone's width, and checks that it fits and asks for nothing else."""

    def show(*arguments):
        assert cli("report", *arguments, "-o", tmp_path / "report.html")[0] == 0
        page, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert requests == [page.url]
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.locator("img, audio").count() == 0
        return page

    return show


def cells(page, selector):
    return [row.split("\t") for row in page.locator(selector).all_inner_texts()]


def test_the_answers_scores_and_queue_are_the_librarys(show):
    page = show(FOLDER / "answers.csv", "--gold", FOLDER / "truths.csv")
    fast = Fast(as_typed=True).fit(read_answers(FOLDER / "answers.csv"))
    assert cells(page, "#scores tr")[0][1] == f"{awacc(read_texts(FOLDER / 'truths.csv'), fast.texts_):.2f}"
    ids, texts = [], []
    for _ in range(3):
        ids += page.locator(".task h3").all_inner_texts()
        texts += page.locator(".task .merged").all_inner_texts()
        page.locator("#next").dispatch_event("click")
    assert dict(zip(ids, texts, strict=True)) == fast.texts_.to_dict()
    assert fast.tasks_.loc[ids, "expected_errors"].is_monotonic_decreasing
    page.select_option("#show", "unsure")
    assert f"of {len(fast.needs_another())}," in page.inner_text("#found")


def test_the_disputed_word_is_marked_beside_what_each_worker_typed(show, write):
    page = show(write("task,worker,text\n1,ann,We saw the cat.\n1,bo,we saw the dog\n"))
    (chosen,) = page.locator(".task mark").all_inner_texts()[-1:]
    assert page.locator(".task u").all_inner_texts() == {"cat": ["dog"], "dog": ["cat."]}[chosen]
    assert page.locator(".task .worker").all_inner_texts() == ["ann", "bo"]
    assert page.locator(".task li .text").all_inner_texts() == ["We saw the cat.", "we saw the dog"]


def test_a_notebook_gets_sections_with_no_script_also_for_plain_words():
    answers = pd.DataFrame({"task": 1, "worker": [7, 8], "text": ["We saw a cat.", f"we {MARKUP}"]})
    report = TranscriptionReport(answers, Fast().fit(answers), pd.Series({1: "We saw a cat!"}))
    for name in ("summary", "queue", "workers", "scores", "answers"):
        assert "<script" not in report.section(name)._repr_html_()
    assert list(report.merged) == ["text", "confidence", "truth"]
    assert report.workers.loc[7, "accuracy"] == 100
    assert report.page("title", []).count("<script") == 2


def test_a_spammer_is_named_first(show, write):
    answers = read_answers(FOLDER / "answers.csv")
    spam = pd.DataFrame({"task": answers["task"].unique()[:5], "worker": "zed", "text": "i cannot hear it"})
    page = show(write(pd.concat([answers, spam]).to_csv(index=False)))
    # The sample's last worker gets four words in five wrong.
    assert page.locator("#workers tr.spammer button").all_inner_texts() == ["zed", "simulated-9"]


def test_a_worker_who_leaves_answers_empty_is_flagged_and_none_is_invented(show, write):
    rows = "".join(f"{task},{worker},{text},go\n" for task in "123" for worker, text in ("ag", "bg", "c."))
    (row,) = cells(show(write("task,worker,text,gold\n" + rows)), "#workers tr.spammer")
    assert row[:2] == ["c\nMostly empty answers", "0"]
    assert "names no workers" in show(write("task,other,text,gold\n" + rows)).locator("#workers").inner_text()


def test_markup_in_answers_stays_text_and_the_readers_notes_are_shown(show, write, tmp_path):
    table = pd.DataFrame({"task": MARKUP, "worker": [MARKUP, "bo", "bo"], "text": [MARKUP, "other", "other"]})
    page = show(write(table.to_csv(index=False), "<b>.csv"))
    assert page.title() == "Report on <b>.csv"
    for part in (".task h3", ".task .worker", ".task li .text", "#workers button"):
        assert MARKUP in page.locator(part).all_inner_texts()
    assert "Each worker has one vote" in page.locator("#notes").inner_text()
    assert str(tmp_path) not in page.content()


def test_texts_are_shaded_by_votes_and_stay_text(show, write):
    text = f"Big sale  today {MARKUP}"
    rows = [
        {"text": text, "spans": [{"start": start, "end": 8}], "answer": "accept", "_annotator_id": name}
        for name, start in ((MARKUP, 0), ("bo", 4))
    ]
    page = show(write(json.dumps(rows), "db.json"))
    assert page.locator("#texts td.text").inner_text() == text
    marks = page.locator("#texts mark")
    shades = marks.evaluate_all("marks => marks.map(each => getComputedStyle(each).backgroundColor)")
    assert (marks.all_inner_texts(), [each[-4:-1] for each in shades]) == (["Big", "sale"], ["0.4", "0.8"])
    assert {row[0] for row in cells(page, "#annotators tbody tr")} == {MARKUP, "bo"}


def test_semeval_gets_kappa_with_an_interval(show):
    page = show(FOLDER / "emphasis_train.tsv")
    assert "with a 95% interval of" in page.locator("#summary").inner_text()
    assert page.locator("#annotators tbody tr").count() == 9


def test_emphasized_html_stays_text(browser, cli):
    page = browser.new_page()
    page.set_content(cli("emphasize", f"Never  stop 😀\n*{MARKUP}*", "--format", "html", "--top", 1)[1])
    assert page.locator("body").inner_text().split() == f"Never stop 😀 *{MARKUP}*".split()
    assert (page.locator("strong").count(), page.locator("script, img").count()) == (2, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([FOLDER / "answers.csv", "--gold", FOLDER / "truths.csv", "--task-column", "worker"], "same ids"),
        ([FOLDER / "answers.csv", "--review-below", "70"], "from 0 to 1"),
        ([FOLDER / "emphasis_dev.tsv", "--method", "best"], "--method is for transcriptions"),
    ],
)
def test_a_failed_run_leaves_the_old_report(cli, write, arguments, message):
    old = write("old", "report.html")
    status, _, error = cli("report", *arguments, "-o", old)
    assert (status, message in error, old.read_text()) == (2, True, "old")
