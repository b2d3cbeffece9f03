import csv
import io

import pytest
from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.unit.commands import (
    AddModel,
    DefineReference,
    Label,
    PreviousReference,
    Regrade,
    Replaced,
    SetLimits,
    Simulate,
    UseModel,
    VerifyModel,
    VoidCheck,
)
from enose.core.unit.folder import StateFolder
from enose.formats.sheet import read_sheet
from tests.journeys.field import refusing
from tests.lab.known import (
    CARD,
    FixedGrader,
    cli,
    cli_json,
    define_reference,
    fail_reference,
    mend,
    model_file,
    say,
    started,
)
from tests.lab.test_products import trained
from tests.units import measure, until
from tests.web.asking import ask


def certificate(folder, sample):
    return cli_json(folder, "certificate", sample, "--draft")


def test_runs_that_are_held_or_in_doubt_are_taught_on_no_path_until_admitted(
    folder, instrument, tmp_path
):
    def exported(name):
        cli(folder, "export", "--runs", tmp_path / name)
        return [int(e.extra["id"]) for e in read_sheet(tmp_path / name / "sheet.csv") if e.grade]

    before = measure(instrument, grade="1")
    define_reference(instrument)
    doubted = measure(instrument, grade="2")
    fail_reference(instrument)
    held = measure(instrument, grade="4")
    assert held.words.headline == "Not taught"
    mend(instrument)
    after = measure(instrument, grade="3")
    trained(instrument)
    assert FixedGrader.trained[0] == exported("first") == [before.id, after.id]
    assert ask(folder, "/api/teaching").json["runs"] == 2
    with pytest.raises(EnoseError, match="needs a reason"):
        instrument.submit(Label((held.id,), admitted=True))
    cli(folder, "label", doubted.id, held.id, "--admit", "--reason", "the sensors drifted")
    trained(instrument)
    assert FixedGrader.trained[0] == exported("then") == [before.id, doubted.id, held.id, after.id]
    assert sum("the sensors drifted" in note for note in FixedGrader.trained[1]) == 2


def test_a_model_is_held_once_a_failed_reference_puts_its_taught_runs_in_doubt(instrument):
    define_reference(instrument)
    taught = measure(instrument, grade="1")
    trained(instrument)
    fail_reference(instrument)
    mend(instrument)
    assert f"rests on run {taught.id}" in measure(instrument).verdict.reason
    instrument.submit(Label((taught.id,), admitted=True, reason="the leak began afterwards"))
    assert measure(instrument).verdict.status == "ok"


@pytest.fixture
def foreign(instrument):
    """A model of grades 1 and 2 from elsewhere is active."""
    added = instrument.submit(AddModel(model_file(grades=("1", "2"))))
    assert "3 of each grade" in instrument.submit(UseModel(added.id)).message
    return instrument


def teach_known(instrument, monkeypatch, answer=lambda grade: grade, score=3.0):
    def grade_stored(_, model, run_ids):
        for run in instrument.store.runs.these(run_ids):
            say(answer(run.labels.grade))
            yield FixedGrader.says

    monkeypatch.setattr(FixedGrader, "grade_stored", lambda *given: [*grade_stored(*given)])
    for grade in "121212":
        assert (
            measure(instrument, grade=grade, score=score, new_sample=True).words.headline
            == "Taught"
        )


def test_a_model_from_elsewhere_is_held_until_known_samples_verify_it(folder, foreign, monkeypatch):
    held = measure(foreign, sample="A")
    assert held.verdict.status == "held"
    assert "not known to suit" in cli(folder, "status", status=1).stdout
    with pytest.raises(EnoseError, match="cannot be regraded"):
        foreign.submit(Regrade((held.id,)))
    teach_known(foreign, monkeypatch)
    assert measure(foreign).verdict.status == "ok"
    foreign.submit(Regrade((held.id,)))
    assert "all is well" in cli(folder, "status").stdout


def test_a_model_that_is_sure_and_wrong_of_known_samples_stays_held(foreign, monkeypatch):
    teach_known(foreign, monkeypatch, answer=lambda grade: "1")
    reason = measure(foreign).verdict.reason
    assert "sure and wrong in runs 2, 4 and 6" in reason
    assert reason.index("leak") < reason.index("calibrate")
    assert "failed its test" in foreign.submit(VerifyModel()).message


def test_a_new_sensor_holds_results_with_no_reference_and_earlier_runs_cannot_vouch(
    foreign, monkeypatch
):
    teach_known(foreign, monkeypatch)
    assert measure(foreign).verdict.status == "ok"
    foreign.submit(Replaced("sensor", "mq137"))
    with pytest.raises(EnoseError, match=r"Set aside: 6 runs from other sensors.* 30 more samples"):
        trained(foreign)
    assert "sensors or their response have changed" in measure(foreign).verdict.reason
    wear = foreign.status().wear
    assert wear.replaced_h["MQ137"] < wear.heater_h / 2


def test_a_reference_from_a_leak_needs_three_runs_and_a_reason_and_lifts_no_hold(instrument):
    define_reference(instrument, "good")
    leaky = tuple(fail_reference(instrument).id for _ in range(3))
    with pytest.raises(EnoseError, match="from 3 to 50 runs"):
        instrument.submit(DefineReference("leaky", leaky[-1:] * 3, "why not"))
    with pytest.raises(EnoseError, match=r"needs a reason.*Look for a leak first"):
        instrument.submit(DefineReference("leaky", leaky))
    instrument.submit(DefineReference("leaky", leaky, "the material has aged"))
    assert instrument.status().quality.state == "failed"
    assert measure(instrument, "reference").passed
    assert "response have changed" in measure(instrument).verdict.reason
    instrument.submit(PreviousReference())
    assert (instrument.status().quality.reference, instrument.status().quality.state) == (
        "good",
        "overdue",
    )
    mend(instrument)
    assert measure(instrument).verdict.status == "ok"


@pytest.mark.parametrize("same_card", [True, False])
def test_a_restore_holds_results_and_keeps_a_failure_that_it_knows_of(folder, tmp_path, same_card):
    with started(folder) as instrument:
        instrument.submit(SetLimits(("1",)))
        define_reference(instrument)
        measure(instrument, sample="A")
        cli(folder, "backup", tmp_path / "b.zip")
        fail_reference(instrument)
    target = folder if same_card else StateFolder(tmp_path / "new")
    assert "held until a reference passes" in cli(target, "restore", tmp_path / "b.zip").stdout
    assert cli_json(target, "audit")[-1]["action"] == "restore"
    with started(target) as instrument:
        assert measure(instrument).verdict.status == "held"
        mend(instrument)
        assert measure(instrument).verdict.status == "ok"
    found = certificate(target, "A")
    assert found["conclusion"] == ("in_doubt" if same_card else "pass")
    assert found["conclusion"] == cli_json(target, "samples")[0]["conclusion"]
    assert "restored from a backup" in " ".join(found["document"]["notes"])


def test_a_copy_on_a_second_unit_must_verify_its_model(folder, tmp_path):
    with started(folder):
        cli(folder, "backup", tmp_path / "b.zip")
    cli(twin := StateFolder(tmp_path / "twin"), "restore", tmp_path / "b.zip", "--new-unit")
    with started(twin) as instrument:
        assert measure(instrument).verdict.status == "held"


def test_a_blank_that_was_run_wrongly_is_blamed_alone_and_can_be_voided(folder, instrument):
    instrument.submit(SetLimits(("1",)))
    define_reference(instrument)
    measure(instrument, sample="A")
    assert measure(instrument, "reference").passed
    instrument.submit(Simulate("3"))
    blank = measure(instrument, "blank")
    assert cli_json(folder, "samples", "--conclusion", "in_doubt")[0]["sample"] == "A"
    said = certificate(folder, "A")["document"]["conclusion"]["sentences"]
    assert f"The next blank (run {blank.id}) failed." in said[1]
    with pytest.raises(EnoseError, match="needs a reason"):
        instrument.submit(VoidCheck(blank.id))
    cli(folder, "qc", "void", blank.id, "--reason", "a sample vial was on", "--operator", "QC")
    found = certificate(folder, "A")
    assert found["conclusion"] == cli_json(folder, "samples", "--search", "pass")[0]["conclusion"]
    assert "QC voided that check. The reason given: a sample vial was on." in found["cautions"][0]
    assert (instrument.status().quality.state, instrument.status().problems) == ("passed", ())


def test_results_to_repeat_stay_listed_until_they_are_dealt_with_as_a_whole(folder, instrument):
    define_reference(instrument)
    doubted = measure(instrument, sample="A")
    fail_reference(instrument)
    held = measure(instrument, sample="B")
    mend(instrument)
    assert instrument.status().quality.suspect_runs == (doubted.id, held.id)
    assert f"runs {doubted.id} and {held.id}" in cli(folder, "qc", "chart").stdout
    cli(folder, "qc", "repeat")
    assert instrument.status().quality.suspect_runs == ()
    assert [vial["sample"] for vial in cli_json(folder, "worklist", "list")] == ["A", "B"]


def test_a_failed_check_holds_results_even_while_the_disk_refuses_to_store_it(instrument):
    define_reference(instrument)
    until(lambda: instrument.status().state == "ready")
    with refusing("read-only"):
        assert not fail_reference(instrument).saved
        assert measure(instrument).verdict.status == "held"


def test_an_export_says_what_the_page_says(folder, instrument):
    instrument.submit(SetLimits(("1",)))
    define_reference(instrument)
    measure(instrument, sample="A")
    fail_reference(instrument)
    measure(instrument, sample="B")
    text = cli(folder, "export", "--out", "-").stdout_bytes
    assert text == ask(folder, "/api/export/results.csv").data
    doubted, check, held = [*csv.DictReader(io.StringIO(text.decode("utf-8-sig")))][3:]
    assert (doubted["passed"], doubted["conclusion"], doubted["product"]) == (
        "",
        "IN DOUBT",
        "fishmeal",
    )
    assert (check["quality"], check["conclusion"]) == ("failed", "FAIL")
    assert float(check["deviation_pct"]) > float(check["check_limit_pct"])
    assert (held["result"], held["best_guess"], held["confidence"]) == ("Held", "", "")
    assert held["started_at"][-6] in "+-"


def test_a_score_is_not_given_until_it_has_been_tested_too(folder, foreign, monkeypatch):
    foreign.submit(SetLimits(max_score=4))
    teach_known(foreign, monkeypatch, score=None)
    result = measure(foreign)
    assert (result.verdict.grade, result.verdict.score, result.passed) == ("2", None, None)
    assert "known score" in cli(folder, "status", status=1).stdout
    foreign.submit(Label(tuple(range(1, 7)), score=3.0))
    assert measure(foreign).passed


def test_voiding_the_checks_does_not_let_a_leak_become_the_reference(instrument):
    define_reference(instrument, reason="first setup")
    assert instrument.status().quality.state == "passed"
    leaky = tuple(fail_reference(instrument).id for _ in range(3))
    for run_id in leaky:
        instrument.submit(VoidCheck(run_id, "new bottle"))
    with pytest.raises(EnoseError, match="needs a reason"):
        instrument.submit(DefineReference("new", leaky))
    instrument.submit(DefineReference("new", leaky, "new bottle"))
    assert (instrument.status().quality.state, instrument.status().model.verified) == (
        "overdue",
        False,
    )


def test_a_restore_cannot_turn_a_failed_sample_back_into_a_pass(folder, tmp_path):
    with started(folder) as instrument:
        instrument.submit(SetLimits(("1",)))
        for sample in "AB":
            measure(instrument, sample=sample)
        cli(folder, "backup", tmp_path / "b.zip")
        say("6")
        measure(instrument, sample="A")
        issued = cli_json(folder, "certificate", "A")
    cli(folder, "restore", tmp_path / "b.zip")
    assert [one["conclusion"] for one in cli_json(folder, "samples")] == ["not_judged", "pass"]
    assert "were lost in a restore" in " ".join(certificate(folder, "A")["cautions"])
    assert cli_json(folder, "certificate", "--number", 1)["lines"] == issued["lines"]


@pytest.mark.parametrize("failed", [False, True])
def test_a_restore_that_loses_the_reference_holds_results_until_one_is_defined(
    folder, tmp_path, failed
):
    with started(folder) as instrument:
        cli(folder, "backup", tmp_path / "b.zip")
        define_reference(instrument)
        if failed:
            fail_reference(instrument)
    cli(folder, "restore", tmp_path / "b.zip")
    with started(folder) as instrument:
        assert measure(instrument).verdict.status == "held"
        assert "define it again" in cli(folder, "status", status=1).stdout
        define_reference(instrument, reason="the leak is mended")
        mend(instrument)
        assert instrument.status().quality.state == "passed"


@pytest.mark.parametrize(
    ("taught", "limits"),
    [
        ("123", SetLimits((*"123",))),
        ("1236", SetLimits((*"123",))),
        ("123", SetLimits(max_score=5)),
    ],
)
def test_no_sample_passes_by_a_model_that_lost_the_failing_grades_to_a_leak(
    folder, instrument, monkeypatch, taught, limits
):
    for grade in taught:
        measure(instrument, grade=grade)
    define_reference(instrument)
    fail_reference(instrument)
    measure(instrument, grade="4", score=5.4)
    mend(instrument)
    card = replace(CARD, grades=(*taught,), scoring=replace(CARD.scoring, scores=(3, 4.6)))
    monkeypatch.setattr(FixedGrader, "train", lambda *_, progress: (card, b""))
    trained(instrument)
    assert "Teach" in instrument.submit(limits).message
    say("3", 4.6)
    assert measure(instrument).reason_code == "untaught"
    assert "limits" in [problem.code for problem in instrument.status().problems]
