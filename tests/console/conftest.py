"""A real Chromium, signed in to the shared server."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.console.browsing import Tab, launch


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it is stopped after each module."""
    if shutil.which("chromium") is None:
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def tab(browser, server):
    """The test fails if the browser logged an error that the test did not account for."""
    opened = Tab(browser, server.url, permissions=["clipboard-read", "clipboard-write"]).sign_in()
    yield opened
    opened.page.context.close()
    assert opened.errors == []


@pytest.fixture
def friends(graph):
    """Users 1 to 4 in a chain with a shortcut, and 8 and 9 apart."""
    edges = "src,dst,score\n1,2,1\n2,3,1\n3,4,1\n1,4,9\n8,9,2\n"
    graph.load("knows", edges, source="user", target="user")
    return graph
