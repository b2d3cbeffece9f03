import pytest

from enose.core.errors import EnoseError, Question
from enose.core.unit.commands import (
    AddProduct,
    AddVials,
    AddVialSheet,
    Measure,
    RemoveVials,
    Simulate,
    StartTimers,
    Stop,
)
from enose.formats.samplelist import read_sample_list
from tests.lab.known import FixedGrader, cli, cli_json, started
from tests.panel.test_menu import Operator
from tests.units import measure, until


def test_the_button_measures_the_vial_that_the_display_names(instrument):
    instrument.submit(AddProduct("oil"))
    instrument.submit(AddVials(("Lot 1",), 2, product="oil"))
    operator = Operator(instrument)
    for replicate in (1, 2):
        assert f"Next: Lot 1 ({replicate} of 2), oil" in operator.sees().details
        operator.does("press")
        operator.waits()
    taken = [(run.product, run.labels.sample) for run in instrument.store.runs.each()]
    assert (taken, instrument.status().worklist.vials) == ([("oil", "Lot 1")] * 2, 0)


def test_a_timer_outlasts_a_restart_and_a_vial_measured_before_its_time_is_marked(folder):
    cli(folder, "worklist", "add", "A", "B", "C", "--start")
    with started(folder) as instrument:
        assert instrument.status().worklist.next.sample == "A"
        assert 500 < instrument.status().worklist.wait_s <= 600
        assert "before its standing time" in measure(instrument, sample="a").words.line
    assert cli_json(folder, "samples")[0]["measured_early"]
    assert "had not stood for its full time" in cli(folder, "certificate", "A").stdout


def test_a_vial_carries_its_own_grade_and_one_that_gave_nothing_stays(instrument):
    instrument.submit(AddVials(("known",), grade="2"))
    instrument.submit(AddVials(("unknown",)))
    instrument.submit(Simulate("empty"))
    FixedGrader.says = FixedGrader.says.refused("no_sample", "Nothing.")
    empty = measure(instrument, vial=1)
    assert (empty.words.headline, instrument.status().worklist.vials) == ("Not taught", 2)
    instrument.submit(Simulate())
    assert (measure(instrument, vial=1).taught, measure(instrument, vial=2).kind) == (
        "2",
        "measure",
    )
    for again in Measure(vial=1), RemoveVials((1,)):
        with pytest.raises(EnoseError, match="no longer on the worklist"):
            instrument.submit(again)


def test_measure_list_prompts_for_each_vial_and_keeps_the_rest(folder, instrument, tmp_path):
    (file := tmp_path / "ids.txt").write_text("Lot 1\nLot 2\n")
    done = cli(
        folder, "measure", "--list", file, "--replicates", 2, input="\nskip\nLot 9\nlot 2\nquit\n"
    )
    assert "Next: Lot 1 (2 of 2), fishmeal." in done.stderr
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == [
        "Run 1 (Lot 1)",
        "Run 2 (Lot 2)",
    ]
    cli(folder, "measure", "--worklist", input="\n\n")
    assert instrument.status().worklist.vials == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Lot 7\r\n\r\n007\r\nLot 8, top\r\n",
            [("Lot 7", None), ("007", None), ("Lot 8, top", None)],
        ),
        ("ID,Lot number\n1,A7\n", [("A7", None)]),
        ("sample,replicate\nA,1\nA,2\n", [("A", 1), ("A", 1)]),
        ("Sample name;Replicates\nA;2\nTotal;2\n", [("A", 2)]),
        ("\ufeffSample\nLot 7\n", [("Lot 7", None)]),
        (
            "Monday\nDate;Sample ID;Replicates\n1.5.;Lot 7;3\n;;\n1.5.;B;\n",
            [("Lot 7", 3), ("B", None)],
        ),
    ],
)
def test_a_list_of_ids_is_read_as_people_save_it(text, expected):
    assert [one[:2] for one in read_sample_list(text.encode(), "ids.csv").samples] == expected


@pytest.mark.parametrize("text", ["A,3\nB,2\n", "sample,replicates\nA,many\n"])
def test_an_unclear_list_is_refused(text):
    with pytest.raises(EnoseError, match=r"no header|not a number of replicates"):
        read_sample_list(text.encode(), "ids.csv")


def test_a_list_gives_each_vial_its_own_product_and_says_what_it_left_out(folder, tmp_path):
    cli(folder, "product", "add", "oil")
    (file := tmp_path / "ids.csv").write_text("sample,product,grade\nA,oil,3\nB,,\nNA,,\n")
    said = cli(folder, "worklist", "add", "--file", file).stdout
    assert "no ID: NA. Columns not read: grade." in said
    vials = cli_json(folder, "worklist", "list")
    assert [(v["sample"], v["product"], v["grade"]) for v in vials] == [
        ("A", "oil", None),
        ("B", "fishmeal", None),
    ]


def test_a_list_is_not_doubled_or_used_up_while_results_are_held(folder, instrument, tmp_path):
    (file := tmp_path / "ids.txt").write_text("A\nB\n")
    instrument.submit(Simulate("3"))
    measure(instrument, "blank")
    for _ in range(2):
        assert (
            "stay on the worklist"
            in cli(folder, "measure", "--list", file, input="\n\n", status=1).stderr
        )
    assert instrument.status().worklist.vials == 2


def listed(lab):
    return [
        (v.sample, v.replicate, v.replicates, bool(v.ready_at)) for v in lab.store.worklist.all()
    ]


def test_the_timer_of_a_scanned_id_starts_a_listed_vial_and_adds_one_only_when_all_run(lab):
    lab.do(AddVials(("Lot 1",), 2))
    lab.do(StartTimers(sample="lot 1"))
    assert listed(lab) == [("Lot 1", 1, 2, True), ("Lot 1", 2, 2, False)]
    lab.do(StartTimers(sample="lot 1"))
    assert "another vial" in lab.do(StartTimers(sample="lot 1")).message
    assert listed(lab) == [("Lot 1", number, 3, True) for number in (1, 2, 3)]


def test_a_list_is_shown_first_and_giving_it_again_only_starts_its_timers(lab):
    data = b"Sample\tReplicates\nA\t2\nB\t1\n"
    shown = lab.do(AddVialSheet(data, "The list", preview=True))
    assert (shown.changes, listed(lab)) == (("A: 2 vials", "B: 1 vial"), [])
    lab.do(AddVialSheet(data, "The list"))
    assert "On the list already: A." in lab.do(AddVials(("a",), start_timers=True)).message
    assert listed(lab) == [("A", 1, 2, True), ("A", 2, 2, True), ("B", 1, 1, False)]


def test_a_removed_vial_comes_back_as_it_was_unless_it_could_be_listed_twice(folder):
    cli(folder, "worklist", "add", "A", "B")
    cli(folder, "worklist", "start", "--all")
    before = cli_json(folder, "worklist", "list")
    assert all(vial["ready_at"] for vial in before)
    cli(folder, "worklist", "remove", 1)
    assert cli_json(folder, "worklist", "list") == before[1:]
    cli(folder, "worklist", "restore", 1)
    assert cli_json(folder, "worklist", "list") == before
    cli(folder, "worklist", "remove", 1)
    cli(folder, "worklist", "add", "A")
    assert "cannot be put back" in cli(folder, "worklist", "restore", 1, status=1).stderr


def test_a_list_far_too_long_is_refused_before_its_ids_are_read():
    with pytest.raises(EnoseError, match="at most 2,000 runs"):
        read_sample_list(b"".join(b"LOT-%d\n" % n for n in range(200_000)), "ids.txt")


def test_whoever_asks_is_told_first_what_would_spoil_a_result(instrument):
    def doubts(**fields):
        with pytest.raises(Question) as asked:
            instrument.submit(Measure(ask=True, **fields))
        return asked.value.cause

    instrument.submit(AddVials(("A", "B")))
    instrument.submit(StartTimers((2,)))
    assert doubts() == "The sample ID is empty."
    assert "The timer of A was not started." in doubts(sample="a")
    assert "B must stand for another 10 min." in doubts(vial=2)
    assert measure(instrument, sample="C", ask=True).verdict.status == "ok"
    instrument.submit(Simulate("3"))
    measure(instrument, "blank")
    assert "The result will be held. The blank check failed" in doubts(sample="C")


def test_a_vial_with_no_timer_is_marked_wherever_its_result_is_shown(folder, instrument):
    instrument.submit(AddVials(("A",)))
    assert "not timed" in measure(instrument, sample="A").words.line
    assert "not timed" in cli(folder, "samples").stdout
    assert "not timed in run 1" in cli(folder, "certificate", "A").stdout
    assert "not timed" not in measure(instrument, sample="unlisted").words.line


@pytest.mark.parametrize(("state", "keeps_timer"), [("purge", True), ("sample", False)])
def test_a_stopped_vial_must_stand_again_once_its_air_was_drawn(instrument, state, keeps_timer):
    endless = {"settle_s": 3600, "clean_max_s": 7200} if keeps_timer else {"sample_s": 3600}
    instrument.submit(AddProduct("slow", method=endless))
    instrument.submit(AddVials(("A",), product="slow", start_timers=True))
    ticket = instrument.submit(Measure(vial=1)).ticket
    until(lambda: instrument.status().state == state)
    instrument.submit(Stop())
    assert until(lambda: instrument.result(ticket)).outcome == "stopped"
    assert listed(instrument) == [("A", 1, 1, keeps_timer)]


def test_part_of_an_operators_name_finds_their_runs_and_samples(folder, instrument):
    for operator in ("Benita", "Ada"):
        measure(instrument, sample=f"lot {len(operator)}", operator=operator)
    for listing in ("runs", "samples"):
        for option in ("--by", "--search"):
            assert [one["sample"] for one in cli_json(folder, listing, option, "ben")] == ["lot 6"]
