"""Chromium on a unit's page, and what a user does there."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from enose.cli.status import page_link
from tests.needs import program

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
PATIENCE_MS = 60_000
WAITING = ".vials li:not(.gone) bdi"
QUICKER_POLLS = """
    const later = setTimeout;
    window.setTimeout = (act, ms) => later(act, act.name === "poll" ? ms / 8 : ms);
"""
"""Otherwise most of a test's time is spent waiting for the page's next look at the status."""


@contextmanager
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@contextmanager
def opened(browser, folder, viewport=LAPTOP, expected=(), operator="Day shift"):
    """The page, by its link. Any console error that is not `expected` fails the test."""
    errors = []
    with browser.new_context(viewport=viewport, has_touch=viewport == PHONE) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(QUICKER_POLLS)
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(page_link(folder))
        field(page, "Your name").fill(operator)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Sample ID", exact=True)).to_be_focused()
        yield page
    expected = ["409 (", *expected]  # a refusal
    unexpected = [error for error in errors if not any(part in error for part in expected)]
    assert not unexpected, unexpected


def go(page, tab):
    page.get_by_role("navigation").get_by_role("link", name=tab).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(tab)


def visit(page, view):
    """By its address, as a bookmark does."""
    page.evaluate("view => { location.hash = `#/${view}` }", view)


def field(within, name):
    return within.get_by_label(name, exact=True)


def choice(within, name):
    return within.get_by_role("combobox", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    """By key, since the page takes two quick clicks on one spot for a double tap."""
    expect(button(within, name)).to_be_enabled()
    button(within, name).press("Enter")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def unfold(page, title):
    summary = page.locator("summary", has_text=title).first
    summary.click()
    return summary.locator("..")


def with_reason(page, title, verb, reason):
    folded = unfold(page, title)
    field(folded, "Reason").fill(reason)
    press(folded, verb)


def choose_file(box, name, data):
    box.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def printed_pages(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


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
