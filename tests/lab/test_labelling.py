import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from enose.core.errors import EnoseError, Question
from enose.core.unit.commands import (
    AddVials,
    AddVialSheet,
    EditProduct,
    Label,
    LabelSheet,
    RenameSample,
    UndoLabels,
)
from enose.core.unit.folder import StateFolder
from enose.formats.labelsheet import parse_panel
from enose.lab.records.samples import sample_named
from enose.lab.teaching.eligibility import examples, training_runs
from tests.formats.excel import Formula, saved_by_excel
from tests.lab.known import cli, cli_json
from tests.store.records import run_record


@pytest.fixture(autouse=True)
def _three_runs(store):
    for sample in ("007", "007", "7"):
        store.runs.save(run_record(sample=sample))


def test_a_correction_needs_a_reason_and_keeps_the_old_value(lab, store):
    lab.do(Label((1,), grade="A"))
    with pytest.raises(EnoseError, match="from A needs a reason"):
        lab.do(Label((2, 1), grade="B"))
    assert store.runs.get(2).labels.grade is None
    lab.do(Label((1,), grade="B", reason="typo"))
    history = [(one.grade, one.reason) for one in store.runs.history(1)[0]]
    assert history == [(None, None), ("A", None), ("B", "typo")]


def test_an_excluded_run_stays_out_of_training(lab, store):
    lab.do(Label((1, 2), grade="A"))
    with pytest.raises(EnoseError, match="needs a reason"):
        lab.do(Label((1,), excluded=True))
    lab.do(Label((1,), excluded=True, reason="lid was loose"))
    assert [
        run.id for run in training_runs(store.runs.labelled(1), store.products.get(1)).runs
    ] == [2]
    assert [example.grade for example in examples(store, store.runs.each())] == [None, "A", None]


def test_a_panel_gives_its_mean_and_is_flagged_beyond_a_spread_of_one(lab, store):
    assert "differ" not in lab.do(Label((1,), panel=(1.2, 2.2, 1.2, 1.2, 1.2))).message
    assert store.runs.get(1).labels.score == 1.4
    assert "differ" in lab.do(Label((2,), panel=(0.5, 1, 1, 1, 2))).message
    with pytest.raises(EnoseError, match="5 or more"):
        lab.do(Label((3,), panel=(1, 1, 1, 1)))


def test_a_sheet_labels_every_run_of_a_sample_or_none_at_all(lab, store):
    with pytest.raises(EnoseError, match="Line 3: No run"):
        lab.do(LabelSheet(b"sample,grade\n007,A\n8,B\n", "lab.csv"))
    assert not store.runs.labelled(1)
    lab.do(LabelSheet(b"Sample;Grade;Score\n007;A;3,5\n", "lab.csv"))
    assert [(run.id, run.labels.score) for run in store.runs.labelled(1)] == [(1, 3.5), (2, 3.5)]


def test_a_models_own_grades_are_not_taken_for_labels(lab, store):
    with pytest.raises(EnoseError, match="an export"):
        lab.do(LabelSheet(b"id,grade,best_guess\n1,A,A\n", "results.csv"))


def labels(store):
    return [(run.labels.sample, run.labels.grade) for run in store.runs.each()]


def test_a_labs_own_ids_rename_nothing_and_every_faulty_row_is_named(lab, store):
    sheet = b"ID,Sample,Grade,Score\n1,7,A,\n2,B,A,\n3,7,A,high\nx9,7,A,\n"
    with pytest.raises(EnoseError, match="4 faulty rows") as refused:
        lab.do(LabelSheet(sheet, "lab.csv", "results"))
    assert all(f"ine {line}" in refused.value.cause for line in (2, 3, 4, 5))
    unnamed = store.runs.save(run_record())
    with pytest.raises(EnoseError, match="has no sample ID, and other runs are of 7"):
        lab.do(LabelSheet(f"ID,Sample,Grade\n{unnamed},7,A\n".encode(), "lab.csv"))
    lab.do(LabelSheet(b"id,sample,new sample\n2,007,008\n", "lab.csv", "misread"))
    assert labels(store) == [("007", None), ("008", None), ("7", None), (None, None)]


def test_every_worksheet_is_applied_or_named(lab, store):
    book = openpyxl.Workbook()
    book.active.append(["Results of May"])
    for title, row in ("Mon", ["007", "A"]), ("Tue", ["7", "B"]):
        sheet = book.create_sheet(title)
        sheet.append(["sample", "grade"])
        sheet.append(row)
    book.save(data := io.BytesIO())
    reply = lab.do(LabelSheet(data.getvalue(), "lab.xlsx"))
    assert labels(store) == [("007", "A"), ("007", "A"), ("7", "B")]
    assert "Not read: lab.xlsx, worksheet 'Sheet'" in reply.message
    assert reply.changes[-1] == "Tue, line 2: run 3 (7). Label grade set to B."


def test_the_units_own_export_labels_by_its_label_columns_alone(lab, store, tmp_path):
    folder, out = StateFolder(store.database.path.parent), tmp_path / "results.xlsx"
    cli(folder, "export", "--out", out)
    book = openpyxl.load_workbook(out)
    header = [cell.value for cell in book["Results"][1]]
    book["Results"].cell(3, header.index("label_grade") + 1, "5")
    book.save(out)
    assert "Line" not in cli(folder, "label", "--sheet", out).stderr
    assert labels(store) == [("007", None), ("007", "5"), ("7", None)]


def test_a_preview_changes_nothing_and_an_upload_is_undone_whole(lab, store):
    lab.do(Label((3,), grade="A"))
    before, sheet = labels(store), (b"sample,grade\n007,B\n7,C\n", "lab.csv", "titration")
    preview = lab.do(LabelSheet(*sheet, preview=True))
    assert (len(preview.changes), labels(store)) == (3, before)
    with pytest.raises(EnoseError, match="changed since the preview"):
        lab.do(LabelSheet(*sheet, digest="another"))
    done = lab.do(LabelSheet(*sheet, digest=preview.digest))
    assert done.changes == preview.changes
    lab.do(UndoLabels(done.id))
    assert labels(store) == before
    with pytest.raises(EnoseError, match="undone already"):
        lab.do(UndoLabels(done.id))


@given(
    st.lists(st.integers(0, 99), min_size=5, max_size=9), st.sampled_from([" ", "; ", ";", ", "])
)
def test_panel_scores_are_read_with_either_decimal_mark(tenths, between):
    scores = tuple(tenth / 10 for tenth in tenths)
    for mark in ".,":
        assert parse_panel(between.join(str(x).replace(".", mark) for x in scores)) == scores


def test_panel_scores_as_typed_give_their_mean_unless_the_commas_are_ambiguous(lab, store):
    lab.do(Label((1,), panel="1,0 1,0 1,0 1,0 1,0"))
    lab.do(Label((2,), panel="1,1.5,1,1,0.5"))
    assert [run.labels.score for run in store.runs.each()] == [1, 1, None]
    with pytest.raises(EnoseError, match="may or may not be decimal marks"):
        lab.do(Label((3,), panel="1,0,1,5,1,0,1,0,1,0"))


def test_a_labs_own_ids_label_no_check_and_no_run_of_a_sample_with_that_number(lab, store):
    record = run_record(product_id=None)
    check = store.runs.save(record._replace(start=replace(record.start, kind="reference")))
    store.runs.save(run_record(sample="2"))
    with pytest.raises(EnoseError, match="2 faulty rows") as refused:
        lab.do(LabelSheet(f"ID,Grade\n2,A\n{check},B\n".encode(), "lab.csv"))
    assert "both a run's number" in refused.value.cause
    assert "is a reference" in refused.value.cause


def scores(store):
    return [run.labels.score for run in store.runs.each()]


def test_a_preview_needs_no_reason_and_says_that_applying_does(lab, store):
    sheet = b"sample,grade\n007,A\n7,B\n", "lab.csv"
    assert not lab.do(LabelSheet(*sheet, preview=True)).needs_reason
    lab.do(Label((3,), grade="A"))
    preview = lab.do(LabelSheet(*sheet, preview=True))
    assert (len(preview.changes), preview.needs_reason) == (3, True)
    with pytest.raises(EnoseError, match="grade of run 3 from A needs a reason"):
        lab.do(LabelSheet(*sheet, digest=preview.digest))
    assert len(store.runs.labelled(1)) == 1
    lab.do(LabelSheet(*sheet, "titration", digest=preview.digest))
    assert store.runs.get(3).labels.reason == "titration"


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,grade,score\n7,A,3\nChecked by,R. Q.,\n",
        "sample,grade,score\n7,A,3\n\nChecked by:,,R. Q.\nDate,,2026-05-01\n",
        "sample,grade,score\n7,A,3\n\nApproved,R. Q.,\n",
        "id,grade,score\n3,A,3\nChecked by,R. Q.,\n",
        "sample,grade,score\n7,A,3\n,Checked by,R. Q.\n",
    ],
)
def test_a_footer_is_named_and_passed_over(lab, store, sheet):
    message = lab.do(LabelSheet(sheet.encode(), "lab.csv")).message
    assert "Taken for a footer, and not read: Line " in message
    assert (scores(store), "R. Q." in message) == ([None, None, 3], False)


def test_a_mark_in_place_of_a_label_is_named(lab, store):
    sheet = b"sample,grade,score\n7,?,3\n007,none,#N/A\n"
    for preview in True, False:
        message = lab.do(LabelSheet(sheet, "lab.csv", preview=preview)).message
        assert "no label: ? on line 2 and #N/A on line 3." in message
    assert scores(store) == [None, None, 3]


@pytest.mark.parametrize("last", ["8,A,", "ghost,B,", "no such lot,1,", "8,,4", "007,,high"])
def test_a_faulty_last_row_is_not_taken_for_a_footer(lab, last):
    with pytest.raises(EnoseError, match="1 faulty row"):
        lab.do(LabelSheet(f"sample,grade,score\n7,A,3\n{last}\nChecked by,Q,\n".encode(), "a.csv"))


@pytest.mark.parametrize("column", ["Score (mg KOH/g)", "score [mg KOH/g]", "Acid value (%)"])
def test_a_score_column_may_have_a_unit_or_the_quantitys_name(lab, store, column):
    lab.do(EditProduct(score_name="acid value", score_unit="mg KOH/g"))
    reply = lab.do(LabelSheet(f"Sample,{column}\n7,3.5\n".encode(), "lab.csv"))
    assert scores(store) == [None, None, 3.5]
    assert sample_named(store, 1, "7").labels == ["score 3.5"]
    assert ("not converted" in reply.message) == ("%" in column)


def test_a_workbook_as_excel_saves_it_gives_labels_and_a_worklist(lab, store):
    store.runs.save(run_record(sample="20260501"))
    rows = [
        ["Results of May", None, None],
        [],
        ["Sample ID", "Grade (1-6)", "Score\n(mg KOH/g)", "Date"],
        ["007", 2, 3.8, date(2026, 5, 1)],
        [7, None, Formula("AVERAGE(F6:G6)", 4.1)],
        [20260501, Formula('IF(D7>5,"5","4")', "4"), Formula("VLOOKUP(B7,H:I,2,0)", "#N/A")],
    ]
    footer = [[], ["Checked by", "R. Q.", date(2026, 5, 2)]]
    lab.do(LabelSheet(saved_by_excel(rows + footer, merged=["B2:D2", "C5:C6"]), "May.xlsx"))
    assert labels(store) == [("007", "2"), ("007", "2"), ("7", "2"), ("20260501", "4")]
    assert scores(store) == [3.8, 3.8, 4.1, None]
    lab.do(AddVialSheet(saved_by_excel([row[:1] for row in rows]), "May.xlsx"))
    assert [vial.sample for vial in store.worklist.all()] == ["007", "7", "20260501"]


def test_a_sample_id_is_corrected_in_one_step_with_its_vials_and_its_marks(lab, store):
    folder = StateFolder(store.database.path.parent)
    lab.do(AddVials(("007",)))
    store.runs.mark_incomplete(1, "007", "A run was lost.")
    assert "needs a reason" in cli(folder, "label", "--of", "007", "--sample", "8", status=1).stderr
    cli(folder, "label", "--of", "007", "--sample", "lot 8", "--reason", "misread")
    lab.do(RenameSample("LOT 8", "Lot 8", reason="capital"))
    assert [sample for sample, _ in labels(store)] == ["Lot 8", "Lot 8", "7"]
    assert store.worklist.all()[0].sample == "Lot 8"
    assert store.runs.get(1).sample_incomplete
    with pytest.raises(Question, match="There is a sample Lot 8 already, with 2 runs"):
        lab.do(RenameSample("7", "lot 8", reason="misread"))
    lab.do(RenameSample("7", "lot 8", reason="misread", join=True))
    assert len(store.runs.of_sample(1, "Lot 8")) == 3


def test_one_sample_under_two_grades_is_pointed_out(lab):
    assert "taught as" not in lab.do(Label((1, 3), grade="A")).message
    assert "Sample 007 is taught as grade A and B" in lab.do(Label((2,), grade="B")).message


def test_the_audit_log_names_samples_and_is_searched_and_filtered(lab, store):
    def found(*options):
        entries = cli_json(StateFolder(store.database.path.parent), "audit", *options)
        return [entry["sample"] for entry in entries]

    lab.do(Label((1,), grade="A", operator="Night shift", reason="Öl was cloudy"))
    lab.do(Label((3,), grade="B", operator="Day shift"))
    assert found("--search", "007") == found("--search", "öl") == found("--by", "night") == ["007"]
    assert found("--since", "today", "--by", "shift") == ["007", "7"]
    assert found("--until", "yesterday") == found("--search", "%") == []
