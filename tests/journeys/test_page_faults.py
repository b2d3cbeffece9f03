"""The page in Chromium when things go wrong: outages, slips of the hand, and a second browser."""

import re
import signal
import socket
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from enose.cli.client import Client
from enose.cli.status import page_link
from enose.core.unit import commands as c
from enose.core.unit.status import Problem
from tests.lab.known import (
    STARTER,
    define_reference,
    fixed_verdicts,
    quick_folder,
    say,
    started,
)
from tests.store.records import run_record
from tests.units import daemon, measure, until
from tests.web.browser import (
    PHONE,
    WAITING,
    button,
    choice,
    choose_file,
    field,
    fits_its_width,
    follow,
    go,
    opened,
    press,
    scan,
    told,
    unfold,
    verdict_of,
    visit,
    with_reason,
)

SLOW = {"settle_s": 3600, "clean_max_s": 7200, "standing_s": 600}
"""A method whose runs wait in the flush until they are stopped."""
DOUBLE_TAP_MS = 150


@pytest.fixture
def bench(browser, tmp_path, request):
    """A unit with fixed verdicts, and its page. A parameter gives its speed and the viewport."""
    speed, *viewport = getattr(request, "param", [1000])
    folder = quick_folder(tmp_path, speed=speed)
    with (
        fixed_verdicts(),
        started(folder) as instrument,
        opened(browser, folder, *viewport, expected=["401"]) as page,
    ):
        yield instrument, page, folder


def double_tap(page, target):
    """The second tap lands on whatever the first has put in its place."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.evaluate(
        """async ([x, y, pause]) => {
            const timeStamp = performance.now();
            for (const delay of [0, pause]) {
                const tap = new MouseEvent("click",
                    { bubbles: true, cancelable: true, detail: 1, clientX: x, clientY: y });
                Object.defineProperty(tap, "timeStamp", { value: timeStamp + delay });
                document.elementFromPoint(x, y).dispatchEvent(tap);
                await new Promise((resolve) => setTimeout(resolve, 2 * pause));
            }
        }""",
        [box["x"] + 10, box["y"] + 10, DOUBLE_TAP_MS],
    )


@contextmanager
def hung(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_a_scan_that_comes_too_soon_is_replaced_by_the_next_and_a_pasted_table_is_read(
    browser, tmp_path
):
    folder = quick_folder(tmp_path, speed=100)
    with daemon(folder) as process, opened(browser, folder) as page:
        scan(page, "LOT-1")
        verdict_of(page, 1)
        with hung(process):
            scan(page, "LOT-2")
            scan(page, "LOT-3")
            told(page, "That was not taken")
        expect(page.locator("form[aria-busy]")).to_have_count(0)
        page.keyboard.type("LOT-4")
        expect(page.locator("input:focus")).to_have_value("LOT-4")

        unfold(page, "Add samples")
        field(page, "Sample IDs, one on each line").fill("Sample\tReplicates\nA-1\t2\nA-2\t1\n")
        expect(page.locator(".preview li")).to_have_text(["A-1: 2 vials", "A-2: 1 vial"])
        press(page, "Add to worklist")
        told(page, "3 vials")


def test_a_command_to_a_hung_unit_never_runs_and_an_outage_loses_nothing(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = quick_folder(tmp_path, speed=100, port=port)
    with daemon(folder) as process, opened(browser, folder, expected=["net::ERR_"]) as page:
        client = Client(folder)
        scan(page, "before")
        verdict_of(page, 1)
        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        verdict_of(other_tab, 1)

        with hung(process):
            press(other_tab, "Stop")
            scan(page, "too late")
            told(page, "did not confirm that command, and will not start it later")
            told(other_tab, "did not confirm Stop. If the pump must stop now, cut its power.")
            expect(page.get_by_role("alert")).to_contain_text("No connection")
        expect(page.get_by_role("alert")).to_have_count(0)
        told(page, "did not confirm")

        page.get_by_label("Dismiss").click()
        client.do(c.AddProduct("slow", method=SLOW))
        client.do(c.Measure(sample="cut off", product="slow"))
        expect(page.locator(".runs bdi")).to_have_text(["cut off", "before"])
        process.kill()
        process.wait()
        visit(other_tab, "quality")
        expect(other_tab.get_by_role("heading", level=1)).to_have_text("The unit does not answer.")
        expect(button(other_tab, "Sign out")).to_be_visible()
        with daemon(folder):
            expect(other_tab.get_by_role("heading", level=1)).to_have_text("Quality control")
            expect(verdict_of(page, 2)).to_contain_text(re.compile("cut off.*Invalid"))
            expect(page.locator(".runs bdi")).to_have_text(["cut off", "before"])


@pytest.mark.parametrize("bench", [[100]], indirect=True)
def test_a_run_shows_nothing_of_the_one_before_and_busy_goes_when_it_ends(bench):
    instrument, page, _ = bench
    instrument.submit(c.AddProduct("slow", method=SLOW))
    scan(page, "A")
    verdict_of(page, 1)
    expect(page.locator(".live .chart")).to_be_visible()
    page.locator(".live .chart > svg").hover()
    expect(page.locator(".live .reading")).to_contain_text(re.compile(r"TGS822 -?\d+\.\d %"))
    page.keyboard.type("B")
    expect(page.locator(".stage.stale")).to_contain_text("Earlier result")

    instrument.submit(c.Measure(sample="B", product="slow"))
    expect(page.locator(".waiting bdi")).to_have_text("B")
    assert page.locator(".live .chart").is_hidden()
    page.keyboard.press("Enter")
    told(page, "Busy")
    instrument.submit(c.Stop())
    verdict_of(page, 2)
    assert page.locator("#toast").inner_text() == ""
    expect(page.locator("#alerts")).to_contain_text("Paused")
    expect(page.locator(".state")).to_have_text("Paused")
    press(page, "Resume")
    expect(page.locator("#alerts")).not_to_contain_text("Paused")
    assert not instrument.status().paused


def test_a_double_tap_acts_once_and_an_empty_id_starts_nothing(bench):
    instrument, page, _ = bench
    page.keyboard.press("Enter")
    expect(button(page, "Measure with no ID")).to_be_visible()
    page.keyboard.type("Z")
    expect(field(page, "Sample ID")).to_have_value("Z")
    expect(button(page, "Measure with no ID")).to_have_count(0)

    for sample in "ABC":
        instrument.submit(c.AddVials((sample,), start_timers=True))
    expect(page.locator(".vials bdi")).to_have_text(["A", "B", "C"])
    double_tap(page, button(page, "Remove").first)
    expect(page.locator(WAITING)).to_have_text(["B", "C"])
    double_tap(page, button(page, "Use").first)
    expect(page.get_by_role("dialog")).to_contain_text("B must stand for another")
    assert (instrument.store.runs.last_id(), instrument.status().job) == (0, None)
    scan(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("C must stand for another")
    press(page, "Measure anyway")
    expect(verdict_of(page, 1)).to_contain_text("before its standing time was over")
    expect(page.locator(WAITING)).to_have_text(["B"])

    for _ in range(2):
        instrument.submit(c.UseModel(instrument.submit(c.AddModel(STARTER)).id))
    go(page, "Teach")
    double_tap(page, button(page, "Go back to model 2"))
    expect(button(page, "Go back to model 1")).to_be_visible()
    assert instrument.status().model.id == 2


def test_changes_made_elsewhere_show_but_never_redirect_a_view_or_lose_typing(bench):
    instrument, page, _ = bench
    runs = instrument.store.runs
    instrument.submit(c.AddProduct("oil"))
    instrument.submit(c.UseProduct(product="oil"))
    expect(choice(page, "Product in use")).to_have_value("oil")
    expect(page.locator("#alerts")).to_contain_text("This view still works with fishmeal.")
    scan(page, "Lot 7")
    verdict_of(page, 1)
    assert (runs.get(1).product, runs.get(1).operator) == ("fishmeal", "Day shift")

    follow(page, "Sample")
    field(page, "Grade").fill("2")
    measure(instrument, sample="lot 7 ", product="fishmeal")
    expect(page.locator(".replicates tbody tr")).to_have_count(2)
    expect(field(page, "Grade")).to_have_value("2")
    with_reason(page, "Move to another product", "Move", "Wrong product")
    told(page, "Moved 2 runs to oil.")

    visit(page, "product?id=1")
    field(page, "At most").fill("9")
    instrument.submit(c.SetLimits(product="fishmeal", max_score=4))
    press(page, "Save limits")
    told(page, "Someone changed fishmeal after this form was opened.")
    expect(field(page, "At most")).to_have_value("4")
    field(page, "Preparation").fill("Weigh 40 g.")
    field(page, "At least").fill("1")
    press(page, "Save limits")
    told(page, "Limits: score at least 1 and score at most 4.")
    field(page, "Score quantity").fill("acid value")
    field(page, "2").check()
    press(page, "Save product")
    press(page, "Only the description")
    told(page, "Samples are prepared as before.")
    press(page, "Save limits")
    told(page, "Limits: grade 2 and acid value")
    field(page, "Preparation").fill("Weigh 50 g.")
    instrument.submit(c.EditProduct(product="fishmeal", name="meal"))
    press(page, "Save product")
    told(page, "Someone changed meal")
    expect(field(page, "Product name")).to_have_value("meal")
    assert instrument.store.products.get(1).limits.max_score == 4

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.locator(".who")).to_have_text("Day shift")
    follow(page, "Operator: Day shift")
    field(page, "Your name").fill("Night shift")
    press(page, "Continue")
    expect(other_tab.locator(".who")).to_have_text("Night shift")
    press(other_tab, "Stop")
    until(lambda: instrument.store.audit.newest(1)[0].operator == "Night shift")


def test_a_check_is_voided_and_a_reference_put_back_on_a_chart_with_dates(bench):
    instrument, page, _ = bench
    go(page, "Quality")
    instrument.submit(c.Simulate(vial="6"))
    measure(instrument, "reference")
    instrument.submit(c.Simulate())
    for _ in range(2):
        measure(instrument, "reference")
    expect(page.get_by_label("Run 3, ")).to_be_checked()
    field(page, "Name of the material").fill("first")
    press(page, "Define reference")
    expect(page.locator("#toast .failed")).to_be_visible()
    measure(instrument, "reference")
    expect(page.get_by_label("Run 4, ")).to_be_checked()
    press(page, "Define reference")
    expect(page.locator("main")).to_contain_text("The reference is first, from runs 2, 3, 4.")
    checked = measure(instrument, "reference").id
    define_reference(instrument, "second", reason="New bottle")
    chart = page.get_by_role("img", name="Control chart of reference")
    expect(chart).to_contain_text("New reference")
    expect(chart).to_contain_text(instrument.store.runs.get(checked).started_at[:10])
    expect(chart.locator(".dot")).to_have_count(4)
    unfold(page, "As a table")
    expect(page.get_by_role("row").last).to_contain_text(re.compile(f"^{checked}20"))
    with_reason(page, "Put the earlier one back", "Put it back", "The bottle was wrong")
    told(page, "The reference is first again")

    instrument.submit(c.Simulate(vial="6"))
    blank = measure(instrument, "blank").id
    with_reason(page, f"Void the blank check in run {blank}", "Void check", "A sample was on")
    expect(verdict_of(page, blank)).to_contain_text("Blank voided")
    expect(page.locator("#alerts")).not_to_contain_text("QC failed")


def test_labels_are_previewed_undone_removed_and_never_carried_to_the_next_vial(bench):
    instrument, page, _ = bench
    runs = instrument.store.runs
    for sample in ("A", "A", "B"):
        runs.save(run_record(sample=sample))
    go(page, "Teach")
    unfold(page, "Labels from a sheet")
    sheet = field(page, "Sheet (CSV or xlsx)")
    choose_file(sheet, "own.csv", b"ID,Sample,Grade\n1,X,2\n2,Y,2\n3,B,4\n")
    press(page, "Preview")
    expect(page.locator(".rows li")).to_contain_text(["sample A, not X", "sample A, not Y"])
    choose_file(sheet, "late.csv", b'sample;grade\nb;"4,0"\na;musty\n')
    press(page, "Preview")
    expect(page.locator(".rows li")).to_contain_text(["set to 4.", "set to musty.", "to musty."])
    expect(page.locator("main")).to_contain_text("musty is a new grade")
    assert runs.labelled(1) == []
    press(page, "Apply these changes")
    until(lambda: len(runs.labelled(1)) == 3)
    press(page, "Undo this upload")
    expect(page.locator("main")).to_contain_text("Undid upload 1")
    assert runs.labelled(1) == []

    visit(page, "sample?id=A")
    field(unfold(page, "Correct the sample ID"), "Right ID").fill("A-1")
    field(page.locator("details[open]"), "Reason").fill("Misread")
    press(page, "Correct ID")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sample A-1")
    page.get_by_label("five or more assessors").fill("1,0 1,0 1,0 1,0 1,0")
    press(page, "Save label")
    expect(page.get_by_text("score 1", exact=True)).to_have_count(2)
    with_reason(page, "Remove a label", "Remove", "Wrong lot")
    expect(page.locator(".changes")).to_contain_text("Label score 1 removed.")

    go(page, "Teach")
    for sample, grade in (("C", "2"), ("D", "")):
        field(page, "Grade").fill(grade)
        field(page, "Sample ID").fill(sample)
        press(page, "Start headspace timer")
        expect(field(page, "Sample ID")).to_have_value("")
    for sample, grade in (("C", "2"), ("D", "")):
        press(page.locator(".vials li", has=page.get_by_text(sample, exact=True)), "Use")
        expect(field(page, "Sample ID")).to_have_value(sample)
        expect(field(page, "Grade")).to_have_value(grade)
    field(page, "Grade").fill("stale")
    press(page, "Teach run")
    press(page, "Measure anyway")
    told(page, "stale is a new grade of fishmeal")
    expect(page.locator(WAITING)).to_have_text(["C"])


def test_a_failed_limit_is_named_and_a_regrade_gives_its_reason(bench):
    instrument, page, _ = bench
    instrument.submit(c.SetLimits(max_score=4.63))
    say("3", 4.8)
    scan(page, "A")
    expect(verdict_of(page, 1)).to_contain_text("4.80 is above the limit of 4.63.")
    instrument.submit(c.SetLimits(max_score=5, reason="A new contract"))
    follow(page, "Run 1")
    regrading = unfold(page, "Regrade")
    press(regrading, "Regrade")
    expect(field(regrading, "Reason")).to_be_focused()
    field(regrading, "Reason").fill("The buyer's limit is 5")
    press(regrading, "Regrade")
    expect(page.locator(".verdict .limit")).to_have_text("PASS")
    visit(page, "certificate?id=A")
    expect(page.locator(".certificate")).to_contain_text(
        re.compile("FAIL under the limits score at most 4.63.*The buyer's limit is 5")
    )


def test_renames_break_no_open_page_and_a_certificate_is_found_by_its_number(bench):
    instrument, page, _ = bench
    instrument.submit(c.EditProduct(grades="0, 1, 2, 3, 4, 5, 6"))
    visit(page, "product")
    field(page, "1").check()
    press(page, "Save limits")
    press(page, "Take grade 0 off the scale")
    grades = field(page, "Grades, in order")
    expect(grades).to_have_value("\n".join("123456"))
    grades.fill("fresh, 2, 3, 4, 5, 6")
    press(page, "Save product")
    press(page, "Rename")
    expect(field(page, "fresh")).to_be_checked()

    say("fresh")
    go(page, "Measure")
    instrument.submit(c.EditProduct(name="meal"))
    scan(page, "lto 7")
    expect(verdict_of(page, 1)).to_contain_text("PASS")
    instrument.submit(c.IssueCertificate("lto 7"))
    instrument.submit(c.RenameSample("lto 7", "lot 7", reason="typo"))
    instrument.submit(c.EditProduct(name="fish meal"))
    go(page, "Results")
    follow(page, "Certificates")
    field(page, "Search").fill("1")
    expect(page.get_by_role("table")).to_contain_text("the sample ID has been corrected")
    follow(page, "No. 1")
    follow(page, "Back to the sample")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sample lot 7")


def test_a_cut_off_link_says_so_and_leaves_the_browser_signed_in(bench):
    _, page, folder = bench
    page.goto(page_link(folder)[:-4])
    told(page, "That link is cut off or out of date. This browser stays signed in")
    go(page, "Results")


@pytest.mark.parametrize("bench", [[1, PHONE]], indirect=True)
def test_on_a_phone_health_reads_plainly_and_the_countdown_stays_in_sight(bench):
    instrument, page, _ = bench
    remedy = "Check the sensor and its wiring; `enose watch` shows it live."
    instrument.report("display", Problem("Check sensor", "MQ137 is open.", remedy, "warning"))
    go(page, "Health")
    press(page, "Run self-test")
    expect(page.get_by_text(re.compile(r"Tested at \d{4}-"))).to_be_visible()
    expect(page.locator("#alerts")).to_contain_text("Check the sensor and its wiring.")
    press(page, "Air valve")
    expect(page.get_by_text("On now: air valve.")).to_be_visible()
    shown = page.locator("body").inner_text()
    assert not re.search(r"`|_valve|enose watch|sudo|configuration has changed", shown)
    instrument.lab.usage.count(7200, pump=False, filtered=False)
    choice(page, "New part").select_option(label="Sensor TGS822")
    press(page, "Log swap")
    press(page, "Log the new sensor")
    expect(page.locator(".tiles")).to_contain_text(re.compile("2.0 hHeaters.*0.0 hNew TGS822"))
    with_reason(page, "Undo: the sensor TGS822 is not new", "Undo", "A slip")
    expect(page.locator(".tiles")).not_to_contain_text("New")

    go(page, "Measure")
    adding = unfold(page, "Add samples")
    adding.get_by_label("Sample IDs").fill("A\nB\nC")
    field(adding, "Vials of each sample").fill("2")
    press(adding, "Add to worklist")
    expect(page.locator(".vials li")).to_have_count(6)
    button(page, "Use").last.tap()
    press(page, "Measure anyway")
    expect(page.locator(".waiting .big")).to_have_text(re.compile(r"\d:\d\d"))
    expect(page.locator(".waiting .big")).to_be_in_viewport(ratio=1)
    expect(page.locator(".live")).to_be_in_viewport(ratio=1)

    for tab in ("Measure", "Results", "Teach", "Quality", "Products", "Health"):
        go(page, tab)
        heights = page.locator(
            ":is(#frame, main) :is(button, .button, select):visible"
        ).evaluate_all("all => all.map((one) => one.offsetHeight)")
        assert min(heights) >= 44
        assert fits_its_width(page)
