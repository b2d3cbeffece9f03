import pytest

from enose.core.errors import EnoseError, Question
from enose.core.unit.commands import (
    AddModel,
    AddProduct,
    EditProduct,
    Label,
    MoveRuns,
    Regrade,
    RetireProduct,
    SetLimits,
    Train,
    UseModel,
    UseProduct,
)
from enose.lab.models.testing import vouch
from enose.mqtt.messages import health_message, verdict_message
from enose.panel.screens import screen_for
from enose.store.outbox import OutboxMessage
from tests.lab.known import (
    STARTER,
    FixedGrader,
    cli,
    cli_json,
    define_reference,
    model_file,
    say,
    started,
)
from tests.panel.test_menu import Operator
from tests.units import measure, until
from tests.web.asking import ask


def trained(instrument, **fields):
    instrument.submit(Train(activate=True, **fields))
    done = until(lambda: (now := instrument.status().training).state != "running" and now)
    assert done.state == "done", done.message
    return done.model_id


def test_training_takes_only_the_runs_of_its_own_product(instrument):
    instrument.submit(AddProduct("oil", ("good", "bad")))
    meal, oil = measure(instrument, grade="1"), measure(instrument, grade="good", product="OIL")
    trained(instrument)
    assert FixedGrader.trained[0] == [meal.id]
    trained(instrument, product="oil")
    assert FixedGrader.trained[0] == [oil.id]


def test_a_product_has_its_own_method_and_checks_keep_that_of_the_reference(instrument):
    def method(result):
        return instrument.store.runs.setup(result.id).method

    define_reference(instrument)
    instrument.submit(AddProduct("oil", method={"sample_s": 25}))
    instrument.submit(UseProduct(product="oil"))
    oil, check = measure(instrument), measure(instrument, "reference")
    assert (method(oil).sample_s, method(oil).name, method(oil).preparation) == (25, "oil", "")
    assert (method(check).sample_s, check.passed, check.product) == (15, True, None)
    assert oil.verdict.status == "ungraded"


def test_the_button_switches_and_display_status_and_mqtt_name_the_product(folder, instrument):
    result = measure(instrument)
    assert "fishmeal" in screen_for(instrument.status()).details
    model = instrument.store.models.all()[0]
    message = OutboxMessage(1, instrument.store.runs.get(result.id), False, None)
    for sent in (
        verdict_message(instrument.store, message, "id", "unit"),
        health_message(instrument.status(), "id"),
    ):
        assert (sent["product"], sent["model_hash"]) == ("fishmeal", model.hash)
    instrument.submit(AddProduct("oil", ("good", "bad")))
    operator = Operator(instrument)
    operator.chooses("Product", "oil")
    assert "Now: oil" in operator.sees().details
    assert "Product oil" in " ".join(cli(folder, "status").stdout.split())
    operator.chooses("Teach", "Teach bad", "New sample")
    assert operator.waits().details[:2] == ("Grade bad", "oil")
    assert {e.operator for e in instrument.store.audit.newest(2)} == {"button"}


def test_a_moved_run_needs_a_reason_and_loses_the_other_products_verdict(folder, instrument):
    instrument.submit(SetLimits(("1",)))
    instrument.submit(AddProduct("oil"))
    run = measure(instrument, sample="Lot 1")
    with pytest.raises(EnoseError, match="needs a reason"):
        instrument.submit(MoveRuns((run.id,), "oil", " "))
    cli(folder, "move", run.id, "--to", "oil", "--reason", "wrong product")
    assert cli_json(folder, "samples") == []
    [sample] = cli_json(folder, "samples", "--product", "oil")
    assert (run.passed, sample["conclusion"]) == (True, "no_result")
    assert instrument.status().last.passed is None
    with pytest.raises(EnoseError, match="No model is active for oil"):
        instrument.submit(Regrade((run.id,)))


def test_a_retired_product_keeps_its_records_and_takes_no_runs(folder, instrument):
    instrument.submit(AddProduct("oil"))
    measure(instrument, product="oil")
    with pytest.raises(EnoseError, match="in use"):
        instrument.submit(RetireProduct(product="fishmeal"))
    cli(folder, "product", "retire", "oil")
    assert instrument.status().products == ("fishmeal",)
    assert len(cli_json(folder, "runs", "--product", "oil")) == 1
    assert "retired" in cli(folder, "measure", "--product", "oil", status=1).stderr
    assert "There is a product oil" in cli(folder, "product", "add", " OIL", status=1).stderr


def test_the_first_product_follows_the_configuration_until_it_is_edited(folder):
    def grades_after(grades):
        text = folder.config.read_text().replace("\ngrades = [", f"\ngrades = {grades}  # [", 1)
        folder.config.write_text(text)
        with started(folder) as instrument:
            return instrument.lab.in_use.product.grades

    assert [p["name"] for p in cli_json(folder, "product", "list")] == ["fishmeal"]
    assert grades_after('["a", "b"]') == ("a", "b")
    cli(folder, "product", "edit", "--grades", "0,5;1,0")
    assert grades_after('["c"]') == ("0,5", "1,0")


@pytest.mark.parametrize(
    ("limits", "model", "cause"),
    [
        (SetLimits(("1",)), {"grades": ("fresh", "rancid")}, "grades are fresh and rancid"),
        (SetLimits(max_score=5), {"scoring": None}, "gives no score"),
    ],
)
def test_limits_that_do_not_fit_the_model_judge_nothing_and_are_a_fault(
    folder, instrument, limits, model, cause
):
    instrument.submit(limits)
    added = instrument.submit(AddModel(model_file(**model)))
    vouch(instrument.store, added.id, -1, "")
    assert cause in instrument.submit(UseModel(added.id)).message
    say("fresh", None)
    result = measure(instrument)
    assert (result.passed, result.words.conclusion) == (None, "Not judged")
    assert cause in cli(folder, "status", status=1).stdout
    with pytest.raises(EnoseError, match=cause):
        instrument.submit(limits)
    cli(folder, "limits", "--clear", "--reason", "another model")
    assert "all is well" in cli(folder, "status").stdout


def test_a_save_from_a_stale_form_is_refused(folder, instrument):
    seen = ask(folder, "/api/products").json[0]["revision"]
    instrument.submit(SetLimits(("1",), revision=seen))
    for stale in SetLimits(("1", "2"), revision=seen), EditProduct(score_name="x", revision=seen):
        with pytest.raises(EnoseError, match="after this form was opened"):
            instrument.submit(stale)
    assert instrument.lab.in_use.product.limits.pass_grades == ("1",)


def test_a_grade_and_a_sample_have_one_spelling_through_every_interface(
    folder, instrument, tmp_path
):
    instrument.submit(EditProduct(grades=("1.0", "Fresh")))
    measure(instrument, sample="Lot 7", grade="1")
    cli(folder, "measure", "--sample", "lot 7 ", "--grade", "1,0")
    for _ in range(4):
        measure(instrument, sample="LOT  7" if _ < 2 else f"{'00' * (_ - 2)}7")
    ask(folder, "/api/commands", {"do": "label", "runs": [3], "grade": "fresh"})
    (sheet := tmp_path / "labels.csv").write_text("id;grade\n4;1,00\n5;#N/A\n6;-\n")
    cli(folder, "label", "--sheet", sheet)
    assert [(run["sample"], run["label_grade"]) for run in cli_json(folder, "runs")] == [
        *(("Lot 7", grade) for grade in ("1.0", "1.0", "Fresh", "1.0")),
        ("7", None),
        ("007", None),
    ]
    assert len(ask(folder, "/api/certificate", sample="lot 7").json["lines"]) == 4
    for missing in (
        ["label", 5, "--grade", "n/a"],
        ["measure", "--grade", "-"],
        ["measure", "--sample", "NA"],
    ):
        assert "means that there is no" in cli(folder, *missing, status=1).stderr


def test_a_limit_passes_a_grade_however_either_is_spelled(instrument):
    instrument.submit(SetLimits(("1,0",)))
    say("1.0")
    assert measure(instrument).passed


def test_a_new_grade_is_announced_once_and_then_offered(folder, instrument):
    assert "frsh is a new grade of fishmeal" in cli(folder, "measure", "--grade", "frsh").stderr
    assert (
        "new grade" not in instrument.submit(Label((measure(instrument).id,), grade="FRSH")).message
    )
    assert instrument.status().product.grades[-1] == "frsh"
    cli(folder, "label", "1-2", "--remove", "grade", "--reason", "typo")
    assert "frsh" not in instrument.status().product.grades


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("sample_s=9999", "sample_s must be at most 3600."),
        ("sample_s=long", "sample_s must be a number."),
        ("samples=5", "has no key samples"),
        ("warm_up_s=5", "belongs to the unit"),
    ],
)
def test_a_bad_method_is_refused_in_plain_words(folder, change, said):
    assert said in cli(folder, "product", "edit", "--method", change, status=1).stderr


def test_changing_a_scores_unit_needs_a_reason_once_there_is_a_model(instrument):
    instrument.submit(EditProduct(score_unit="mg/g"))
    with pytest.raises(EnoseError, match="No stored score is converted"):
        instrument.submit(EditProduct(score_unit="%"))


@pytest.mark.parametrize(
    ("typed", "grades"),
    [
        ("good, fair, bad", ("good", "fair", "bad")),
        ("good\r\nfair,bad\n", ("good", "fair", "bad")),
        ("1,2,3", ("1", "2", "3")),
        ("0,5\n1\n1,5", ("0,5", "1", "1,5")),
        ("sweet, fruity; sour", ("sweet, fruity", "sour")),
    ],
)
def test_grades_are_read_as_typed_and_counted_in_the_reply(lab, store, typed, grades):
    reply = lab.do(AddProduct("oil", typed))
    assert store.products.get(reply.id).grades == grades
    assert f"{len(grades)} grades: “{grades[0]}”" in reply.message


def test_a_product_for_matching_good_samples_is_one_command(folder):
    cli(folder, "product", "add", "oil", "--match-good")
    oil = cli_json(folder, "product", "list")[-1]
    assert oil["grades"] == oil["limits"]["pass_grades"] == ["good"]
    several = "product", "add", "tea", "--match-good", "--grades", "a,b"
    assert "has one grade" in cli(folder, *several, status=1).stderr


def test_a_products_number_outlasts_a_rename_even_if_another_takes_its_name(folder, instrument):
    number = instrument.submit(AddProduct("oil")).id
    instrument.submit(EditProduct(product=number, name="old oil"))
    instrument.submit(AddProduct("oil"))
    assert measure(instrument, sample="A", product=number).product == "old oil"
    [run] = ask(folder, "/api/runs", product_id=number).json
    assert (run["product"], run["product_id"]) == ("old oil", number)
    assert "no product 9" in ask(folder, "/api/runs", product_id=9).json["cause"]


def test_a_training_error_shows_under_its_own_product_until_its_labels_change(
    folder, instrument, monkeypatch
):
    def refuse(*_, progress):
        raise EnoseError("There is nothing to tell apart.", "Teach more.")

    def shown(product):
        return ask(folder, "/api/models", product=product).json["training_failure"]

    monkeypatch.setattr(FixedGrader, "train", refuse)
    instrument.submit(AddProduct("oil"))
    measure(instrument, grade="1")
    instrument.submit(Train())
    until(lambda: instrument.status().training.state == "failed")
    measure(instrument, grade="good", product="oil")
    assert (shown("fishmeal"), shown("oil")) == (
        "There is nothing to tell apart. Teach more.",
        None,
    )
    measure(instrument, grade="2")
    assert shown("fishmeal") is None


def test_another_products_model_is_asked_about_and_each_model_says_where_it_came_from(
    folder, instrument
):
    instrument.submit(AddProduct("oil", "good, bad"))
    for data, why in (STARTER, "is model 1 of fishmeal"), (model_file(), "which oil does not have"):
        number = instrument.submit(AddModel(data, product="oil")).id
        with pytest.raises(Question, match=why):
            instrument.submit(UseModel(number, product="oil"))
    cli(folder, "model", "use", number, "--product", "oil", "--anyway")
    fitting = instrument.submit(AddModel(model_file(grades=("Good", "bad")), product="oil")).id
    instrument.submit(UseModel(fitting, product="oil"))
    measure(instrument, grade="good", product="oil")
    trained(instrument, product="oil")
    assert [model["origin"] for model in cli_json(folder, "model", "list", "--product", "oil")] == [
        "The same file as model 1.",
        *["Added from a file."] * 2,
        "Trained here, on 1 run.",
    ]
