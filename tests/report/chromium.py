"""The browser fixture. A second conftest.py would hide the first from the tests that import it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(name="browser", scope="module")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
