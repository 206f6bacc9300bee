"""Working in a report as a person does, by real keys and clicks."""

import pandas as pd
import pytest

from crowdtext.aggregation import Fast
from crowdtext.report.transcriptions import TranscriptionReport


@pytest.fixture(name="visit")
def visiting(browser):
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


@pytest.fixture(name="review")
def reviewing(visit, write):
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


def search(page, words):
    page.click("#search")
    press(page, "Control+a Delete")
    page.keyboard.type(words)


def texts(page):
    return page.locator(".task .merged").all_inner_texts()
