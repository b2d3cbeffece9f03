"""Chromium on a unit's page, and what a user does there."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from enose.cli.status import page_link
from tests.needs import program

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 60_000


@contextmanager
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@contextmanager
def opened(browser, folder, viewport=LAPTOP, expected=()):
    """The page, by its link. Any console error that is not `expected` fails the test."""
    errors = []
    with browser.new_context(viewport=viewport) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(page_link(folder))
        expect(page.get_by_label("Sample ID", exact=True)).to_be_focused()
        yield page
    assert [error for error in errors if not any(part in error for part in expected)] == []


def go(page, tab):
    page.get_by_role("navigation").get_by_role("link", name=tab).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(tab)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def told(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def verdict_of(page, run_id):
    """The verdict panel, once it shows that run."""
    panel = page.locator(".verdict")
    panel.get_by_role("link", name=f"Run {run_id}", exact=True).wait_for()
    return panel


def scan(page, sample):
    """As a barcode scanner does: keys, wherever the focus is, and Enter."""
    page.keyboard.type(f"{sample}\n")


def saved(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path().read_bytes()
