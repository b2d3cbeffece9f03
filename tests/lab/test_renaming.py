"""A grade is the same grade under any name."""

import threading
from unittest import mock

import msgspec
import pytest
from msgspec.structs import replace

from enose.core.errors import EnoseError, Question
from enose.core.results.card import Calibration, Card, Suspect
from enose.core.results.renaming import renamed
from enose.core.unit import commands as c
from tests.journeys.field import warm
from tests.lab.known import CARD, STARTER, FixedGrader, cli, cli_json, say
from tests.units import graded, measure, unit, unit_folder, until


def test_no_field_of_a_card_keeps_an_old_name():
    lists = [f.name for f in msgspec.structs.fields(Card) if f.name.endswith("_grades")]
    card = replace(CARD, suspects=(Suspect("run", "1", "2"),), **dict.fromkeys(lists, ("1",)))
    figures = dict.fromkeys(("error_before", "error_after", "accepted_before", "accepted_after"), 0)
    done = Calibration(references=6, graded=True, gains={}, shifted=("1",), **figures)
    card = replace(card, calibrations=(done,))
    text = msgspec.json.encode(renamed(card, {grade: f"G{grade}" for grade in CARD.grades}))
    assert not [grade for grade in CARD.grades if f'"{grade}"'.encode() in text]


def test_labels_limits_vials_and_results_follow_and_a_certificate_stays(folder, instrument):
    store = instrument.store
    instrument.submit(c.SetLimits(("1",)))
    instrument.submit(c.AddVials(("B",), grade="1"))
    for grade in "123456":
        measure(instrument, grade=grade)
    instrument.submit(c.Train(activate=True))
    until(lambda: instrument.status().training.state == "done")
    measure(instrument, sample="A")
    before = cli_json(folder, "certificate", "A")
    cli(folder, "product", "edit", "--rename-grade", "1=fresh", "--rename-grade", "2=1")
    [product] = cli_json(folder, "product", "list")
    assert product["known_grades"] == ["fresh", "1", *"3456"]
    assert product["limits"]["pass_grades"] == [store.worklist.all()[0].grade] == ["fresh"]
    assert [run.labels.grade for run in store.runs.labelled(1)] == product["known_grades"]
    [sample] = cli_json(folder, "samples", "--search", "fresh", "--conclusion", "pass")
    assert (sample["sample"], sample["grades"]) == ("A", ["fresh"])
    assert cli_json(folder, "certificate", "--number", 1) == before
    assert instrument.status().model.verified
    assert not instrument.status().problems
    say("fresh")
    assert measure(instrument).passed
    again = instrument.submit(c.AddModel(STARTER)).id
    assert store.models.get(again).card.grades[:2] == ("fresh", "1")


def test_typing_over_a_grade_asks_and_a_name_in_use_is_refused(instrument):
    typed = "best, 2, 3, 4, 5, 6"
    with pytest.raises(Question, match="rename grade 1 to best") as asked:
        instrument.submit(c.EditProduct(grades=typed, ask=True))
    with pytest.raises(EnoseError, match=r"has a grade 2\.0 already"):
        instrument.submit(c.EditProduct(rename_grades={"1": "2.0"}))
    assert "its model also have 1" in instrument.submit(c.EditProduct(grades=typed)).message
    instrument.submit(c.EditProduct(**asked.value.answers["Rename"]))
    assert instrument.status().product.grades == ("best", *"23456")


@pytest.mark.parametrize("names", [{"normal air": "fine"}, {"smoke": "Normal Air"}])
def test_no_grade_is_renamed_from_or_to_normal_air(lab, names):
    lab.do(c.AddProduct("site", (*names,)))
    with pytest.raises(EnoseError, match="odour alarm"):
        lab.do(c.EditProduct(product="site", rename_grades=names))


def test_a_loaded_model_gives_the_new_name_but_not_in_the_middle_of_a_run(tmp_path):
    with unit(warm(unit_folder(tmp_path)), starter=True) as up:
        instrument, rename = up.instrument, c.EditProduct(rename_grades={"6": "rotten"})
        assert graded(instrument, sample="grade 6").verdict.grade == "6"
        instrument.submit(rename)
        assert graded(instrument, sample="grade 6").verdict.candidates == ("rotten",)
        instrument.submit(c.AddProduct("slow", method={"settle_s": 3600, "clean_max_s": 7200}))
        instrument.submit(c.Measure(product="slow"))
        with pytest.raises(EnoseError, match="under way"):
            instrument.submit(rename)


def test_a_rename_waits_for_a_regrade_that_has_asked_the_model(instrument):
    instrument.submit(c.SetLimits(("1",)))
    run, rename = measure(instrument), c.EditProduct(rename_grades={"1": "fresh"})
    renaming = threading.Thread(target=instrument.submit, args=[rename])

    def grade(*_):
        renaming.start()
        renaming.join(0.3)
        return FixedGrader.says

    with mock.patch.object(FixedGrader, "grade", grade):
        instrument.submit(c.Regrade((run.id,), reason="to be sure"))
    renaming.join()
    now = instrument.store.runs.get(run.id)
    assert (now.verdict.grade, now.judgement.passed) == ("fresh", True)
