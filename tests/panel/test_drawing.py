import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from enose.core.results.verdict import Verdict
from enose.core.unit.status import Wear
from enose.panel.drawing import picture, text_lines
from enose.panel.screens import Screen, screen_for
from tests.panel.scenes import DIRTY, OK, PRODUCT, SCENES, ended


def everything_said(status):
    pages = (text_lines(screen_for(status), page) for page in range(20))
    return " ".join(" ".join(dict.fromkeys(line for page in pages for line in page)).split())


def test_a_unit_with_no_pump_asks_for_clean_air_while_it_warms_up():
    assert "Keep samples away" in everything_said(SCENES["warming, no pump"])
    assert "samples" not in everything_said(SCENES["warming"])


@pytest.mark.parametrize(
    ("scene", "lines"),
    [
        ("warming", ("Warming up      ", "30 min left     ")),
        ("match", ("Match       #128", "fishmeal        ")),
        ("ready", ("Ready   fishmeal", "Press to measure")),
        ("sampling", ("Sampling     SIM", "12 to 75 s left ")),
        ("grade", ("Grade 3     #128", "Score 4.63      ")),
        ("failed limit", ("Grade 3 FAIL    ", "#128 Score 4.631")),
        ("long grade", ("chinook_fresco  ", "SIM #100000     ")),
        ("unsaved", ("Grade 3  UNSAVED", "Score 4.63      ")),
    ],
)
def test_the_text_display_says_the_main_thing_first(scene, lines):
    assert text_lines(screen_for(SCENES[scene])) == lines


def test_a_fault_pages_through_its_whole_cause_and_remedy():
    assert everything_said(SCENES["fault"]) == f"Chamber dirty {DIRTY.cause} {DIRTY.remedy}"


@pytest.mark.parametrize("status", ["borderline", "unknown", "no_sample", "invalid", "held"])
def test_a_best_guess_is_never_shown(status):
    assert "3" not in everything_said(ended(OK.refused(status, "Repeat it.")))


def test_grades_in_another_script_stay_distinct():
    shown = replace(ended(Verdict("ok", "变质")), product=replace(PRODUCT, grades=("新鲜", "变质")))
    assert screen_for(shown).main == "No. 2 of 2"


def test_every_scene_is_a_different_picture():
    pictures = [picture(screen_for(status)) for status in SCENES.values()]
    assert {(image.size, image.mode) for image in pictures} == {((128, 64), "1")}
    assert len({image.tobytes() for image in pictures}) == len(SCENES)


@given(st.text(max_size=60), st.text(max_size=80), st.booleans(), st.integers(0, 50))
def test_any_text_fits_both_displays(main, detail, simulated, page):
    screen = Screen(main, (detail,), "#12345", "Cleaning", simulated=simulated)
    assert all(len(line) == 16 and line.isascii() for line in text_lines(screen, page))
    assert picture(screen, page).getbbox()


def test_burn_in_stays_on_show_and_a_run_taught_during_it_is_not_called_taught():
    new = Wear(burn_in_left_h=160)
    assert "Burn-in 160 h left" in screen_for(replace(SCENES["grade"], wear=new)).details
    assert screen_for(ended(OK, kind="teach", taught="2", burnt_in=False)).main == "Not taught"


def test_a_press_at_a_fault_is_not_told_to_wait():
    assert screen_for(replace(SCENES["fault"], notice=DIRTY.cause)) == screen_for(SCENES["fault"])
