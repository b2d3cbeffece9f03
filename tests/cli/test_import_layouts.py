"""Layouts: shown, saved, corrected and reused; and the shapes that need an option."""

import json
import random
import shlex
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

from enose.cli.main import enose
from enose.formats.foreign import bosch as bosch_reader
from enose.formats.foreign.loglayout import read_layout
from tests.cli.test_import_experiments import bosch
from tests.formats.logs import NAMES, VALUES, imported, printed
from tests.formats.samples import saved, workbook

HEADER = "MQ2,MQ3,CO"
LOG = printed("{a},{b},{c}", HEADER)
TIMED = "--rate 1 --gas 8:"
OPEN = "--rate 1 --no-baseline"
SHEET = [list(NAMES), *VALUES.tolist()]


@pytest.fixture
def importing(tmp_path):
    return partial(imported, tmp_path)


def command(line):
    return CliRunner().invoke(enose, shlex.split(line), catch_exceptions=False)


def phases(example):
    return "".join(phase[0] for phase in example.data.phase)


def test_a_preview_shows_roles_proposes_the_gas_and_marks_an_idle_channel(tmp_path, importing):
    rng = random.Random(0)
    log = printed(lambda t, a, b, c: f"{t}000,{a},{b},{rng.randint(90, 99)},77", "ms,A,B,C,temp_f")
    path, out = saved(tmp_path, "a.csv", log), tmp_path / "look"
    found = json.loads(command(f"import {path} --preview --out {out} --json").stdout)
    assert [line.split() for line in found["readings"][1:3]] == [
        ["clock", "sensor", "sensor", "sensor", "temperature", "(°C)"],
        ["0000", "323", "443", "96", "25"],
    ]
    assert (found["gas"], found["idle_channels"]) == ([8, None], ["C"])
    assert sorted(file.name for file in out.iterdir()) == ["layout.toml", "preview.png"]
    [example], _ = importing([path], f"--layout {out / 'layout.toml'}")
    assert phases(example) == "b" * 8 + "s" * 16


def test_the_layout_beside_a_sheet_is_its_own_and_no_previews_guess(tmp_path):
    path, out = saved(tmp_path, "a.csv", printed("{a},{b},{c}", HEADER)), tmp_path / "out"
    for options in "--gas 8: --preview", "--gas 9:", "--gas 7: --preview":
        command(f"import {path} --out {out} --rate 1 {options}")
    starts = {file.stem: read_layout(file).gas.start_s for file in out.glob("*.toml")}
    assert starts == {"layout": 9, "layout-2": 8, "layout-3": 7}


def test_a_saved_layout_is_obeyed_as_corrected_and_finds_its_columns_by_name(tmp_path, importing):
    importing({"a.csv": printed("{a},{b},{c},70", HEADER + ",Zulu")}, TIMED)
    layout = tmp_path / "out0/layout.toml"
    text = layout.read_text().replace('"other"', '"temperature", unit = "°F"')
    layout.write_text(text.replace('name = "CO"', 'name = "MQ7", printed = "CO"'))
    other = printed("{c},77,9,{a},{b}", "CO,Zulu,MQ9,MQ2,MQ3")
    [example], _ = importing({"b.csv": other}, f"--layout {layout} --gas 10:")
    assert example.data.channels == ("MQ7", "MQ2", "MQ3")
    np.testing.assert_array_equal(example.data.values, VALUES[:, [2, 0, 1]])
    assert (example.data.temperature_c[0], phases(example).count("b")) == (25, 10)
    lacking = {"c.csv": LOG.replace("MQ3", "MQ4")}
    assert "column 'MQ3'" in importing(lacking, f"--layout {layout}", status=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rate = 1", "unknown field `rate`"),
        ("gas = [9, 3]", "must end after"),
        ('columns = [{ name = "A", role = "gas" }]', "columns[0].role"),
        ("gas = ", "is not a layout"),
    ],
)
def test_a_faulty_layout_is_refused_with_its_key(importing, tmp_path, text, cause):
    layout = saved(tmp_path, "my.toml", text)
    assert cause in importing({"a.csv": LOG}, f"--layout {layout}", status=1)


def test_raw_logs_are_graded_by_a_layout_as_their_imported_runs_are(tmp_path, importing):
    logs = {}
    for number in range(8):
        noise = np.random.default_rng(number).integers(0, 9, VALUES.shape)
        values = noise + (VALUES if number % 2 else (VALUES + VALUES[0] * [1, 0, 3]) // 2)
        logs[f"{'ab'[number % 2]}_{number}.csv"] = printed("{a},{b},{c}", HEADER, values=values)
    importing(logs, TIMED + " --grade '{}_*'")
    out, model = tmp_path / "out0", tmp_path / "m.enose"
    command(f"train {out}/sheet.csv --out {model}")
    raw, cut = saved(tmp_path, "new.csv", logs["b_1.csv"]), saved(tmp_path, "cut.csv", LOG[:50])
    grade = f"grade --model {model} --json"
    found = json.loads(command(f"{grade} {raw} {cut} --layout {out}/layout.toml").stdout)
    [run] = json.loads(command(f"{grade} {out}/runs/b_1.csv").stdout)
    assert found[0] == run | {"name": "new"}
    assert (run["best_guess"], found[1]["status"]) == ("b", "invalid")
    assert command(f"{grade} {raw}").stderr.count("--layout") == 1
    labelled = saved(tmp_path, "long.csv", printed("{a},{b},{c},b", HEADER + ",grade"))
    assert "raw log" in command(f"evaluate --model {model} {labelled}").stderr


@pytest.mark.parametrize("names", [NAMES, ()])
def test_sensors_in_rows_are_asked_about_and_transposed(importing, names):
    rows = [[*names[n : n + 1], *row] for n, row in enumerate(VALUES.T.tolist())]
    content = {"a.txt": "".join(" ".join(map(str, row)) + "\n" for row in rows)}
    assert "--transpose" in importing(content, OPEN, status=1)
    [example], _ = importing(content, OPEN + " --transpose")
    assert example.data.channels == (names or ("S1", "S2", "S3"))
    np.testing.assert_array_equal(example.data.values, VALUES)


def test_unnamed_sensors_that_share_a_column_are_dealt_in_turn(importing):
    content = printed("{a}\n{b}\n{c}")
    [example], _ = importing({"a.txt": content}, OPEN + " --in-turn 3")
    np.testing.assert_array_equal(example.data.values, VALUES)
    assert "whole rounds" in importing({"b.txt": content[4:]}, OPEN + " --in-turn 3", status=1)


@pytest.mark.parametrize("labels", ["tea\nmint\n", "grade\ntea\nmint\n", "n,grade\n1,tea\n2,mint"])
def test_stacked_runs_take_their_labels_in_order(importing, tmp_path, labels):
    options = f"{OPEN} --labels {saved(tmp_path, 'y.csv', labels)} --rows"
    found, _ = importing({"x.csv": LOG}, f"{options} 12")
    assert [(e.grade, e.sample) for e in found] == [("tea", None), ("mint", None)]
    np.testing.assert_array_equal(found[1].data.values, VALUES[12:])
    assert "2 labels are not one for each of the 3" in importing({"x.csv": LOG}, f"{options} 8", 1)
    assert "not whole runs of 11" in importing({"x.csv": LOG}, f"{options} 11", status=1)


def test_each_log_has_its_own_air_and_a_label_by_two_columns(importing, tmp_path):
    labels = saved(tmp_path, "labels.csv", "fruit,date,ripe\n3,2026-02-03,no\n3,2026-02-08,yes\n")
    logs = {}
    for day in (3, 8):
        logs[f"f03_2026020{day}.csv"] = LOG
        logs[f"f03_2026020{day}_air.csv"] = f"{HEADER}\n" + f"{day},2,1\n" * 6
    options = f"--rate 1 --baseline-file '{{}}_air.csv' --labels {labels} --grade ripe"
    found, _ = importing(logs, options + " --match 'f{fruit}_{date}'")
    assert [(e.grade, e.data.values[0, 0]) for e in found] == [("no", 3), ("yes", 8)]


def test_a_files_label_goes_to_no_worksheet_unasked(importing, tmp_path):
    book = {"Sheet2.xlsx": workbook(SHEET, [SHEET[0], *(VALUES + 1).tolist()])}
    assert "--worksheets" in importing(book, TIMED + " --grade name", status=1)
    [example], _ = importing(book, TIMED + " --grade name --worksheets '{}'")
    np.testing.assert_array_equal(example.data.values, VALUES + 1)
    assert len(importing(book, TIMED + " --grade name --worksheets '*'")[0]) == 2
    said = importing({"a.csv": LOG}, "--rate 1 --baseline-file Sheet2.xlsx", status=1)
    assert f"{tmp_path}/in/Sheet2.xlsx holds 2 runs" in said


def test_the_authors_words_mark_the_phases_in_a_column_or_in_remarks(importing):
    words = ["wait"] * 2 + ["Limpio"] * 6 + ["muestra"] * 12 + ["wait"] * 4
    column = printed(lambda t, a, b, c: f"{a},{b},{c},{words[t]}", HEADER + ",phase")
    marks = {2: "-- limpio --\n", 8: "Muestra in\n", 20: "done\n"}
    remarks = printed(lambda t, a, b, c: marks.get(t, "") + f"{a},{b},{c}", HEADER)
    assert "'Limpio', 'muestra'" in importing({"a.csv": column}, "--rate 1", status=1)
    options = "--rate 1 --phases limpio=baseline,muestra=sample"
    logs = {"a.csv": column, "b.csv": column.replace("phase", "etapa")}
    found = (
        importing(logs, options)[0] + importing({"c.csv": remarks}, options + ",done=recovery")[0]
    )
    assert list(map(phases, found)) == ["ppbbbbbbssssssssssssrrrr"] * 3


@pytest.mark.parametrize(
    "title",
    [
        "Material,green tea",
        "# By: A  Material: green tea",
        '"Material:";"green tea";;',
        "Material,green tea\nBy,A",
        "Material,green tea\nRaw material,leaf",
        "By,Material,Lot\nA,green tea,7",
        "Material;By;Lot\ngreen tea;A;7",
    ],
)
def test_a_label_may_stand_above_the_header(importing, title):
    [example], _ = importing({"a.csv": f"Export\n{title}\n\n{LOG}"}, TIMED + " --grade material")
    assert example.grade == "green tea"


def test_a_title_block_that_can_be_read_across_or_down_is_asked_about(importing):
    logs = {"a.csv": f"Material,Lot\ntea,7\n{LOG}"}
    assert "'below Material'" in importing(logs, TIMED + " --grade Material", 1)
    for side, grade in ("below", "tea"), ("after", "Lot"):
        assert importing(logs, f"{TIMED} --grade '{side} Material'")[0][0].grade == grade


@pytest.mark.parametrize("mark", [-200, -1, 65535])
def test_a_lone_mark_is_a_gap_and_a_small_negative_reading_is_not(importing, mark):
    log = printed(lambda t, a, b, c: f"{a},{mark if t == 9 else b},{t % 3 - 2}", HEADER)
    [example], _ = importing({"a.csv": log}, TIMED)
    assert np.argwhere(np.isnan(example.data.values)).tolist() == [[9, 1]]


def test_an_unnamed_column_that_rises_smoothly_may_be_a_clock_or_a_sensor(importing):
    logs = {"a.csv": printed(lambda t, a, b, c: f"{1.2 + 0.06 * t + a % 2 / 100:.2f},{b},{c}")}
    assert "--time 1" in importing(logs, OPEN, 1)
    assert importing(logs, OPEN + " --channels 1-3")[0][0].data.channels == ("S1", "S2", "S3")
    timed, _ = importing(logs, "--no-baseline --time 1 --time-unit s")
    assert timed[0].data.channels == ("S2", "S3")


def test_the_gas_counts_from_the_first_reading_though_its_time_is_unreadable(importing):
    log = printed("{t},{a},{b},{c}", "time_s," + HEADER).replace("\n0,", "\n#REF!,")
    [example], _ = importing({"a.csv": log}, "--gas 8:24")
    assert phases(example) == "b" * 7 + "s" * 16


def test_a_name_that_the_user_gives_is_a_sensor_though_it_says_nothing_of_gas(importing):
    logs = {"a.csv": LOG.replace("CO", "Zulu")}
    assert importing(logs, TIMED)[0][0].data.channels == ("MQ2", "MQ3")
    assert importing(logs, TIMED + " --columns MQ2,MQ3,Zulu")[0][0].data.channels[2] == "Zulu"


def test_a_long_log_of_heater_steps_keeps_every_round(importing):
    log = "gas_index,gas\n" + "".join(f"{n % 3},{10 ** (n % 3) + n // 3}\n" for n in range(4200))
    [example], _ = importing({"a.csv": log}, OPEN)
    assert example.data.values.tolist() == [[1 + n, 10 + n, 100 + n] for n in range(1400)]


@pytest.mark.parametrize("brackets", ["()", "[]"])
def test_a_number_in_brackets_that_changes_once_is_no_part_of_a_name(importing, brackets):
    log = printed(lambda t, a, b, c: f"Gas: {a}, IAQ{brackets[0]}{t // 12}{brackets[1]}: {b}")
    [example], _ = importing({"a.txt": log}, TIMED)
    assert example.data.values.tolist() == VALUES[:, :2].tolist()


def test_a_preview_does_not_mark_a_sensor_that_is_only_slow(tmp_path):
    log = printed(lambda t, a, b, c: f"{a},{b},{500 + t % 2 + 4 * max(0, t - 11)}", HEADER)
    look = f"import {saved(tmp_path, 'a.csv', log)} --preview --out {tmp_path} --json"
    assert json.loads(command(f"{look} --rate 1 --gas 8:12").stdout)["idle_channels"] == []


def test_a_long_log_with_decimal_commas_and_remarks_keeps_every_value(importing):
    lines = [f"{t},25;{300 - t},5" for t in range(120)]
    [example], said = importing(
        {"a.csv": "\n".join(["A;B", *lines[:9], "Go", *lines[9:], ""])}, OPEN
    )
    assert example.data.values.tolist() == [[t + 0.25, 300.5 - t] for t in range(120)]
    assert "line 11: 'Go'" in said
    [example], _ = importing({"b.csv": "\n".join(["A;B", *lines, "1.234;2,5", ""])}, OPEN)
    assert example.data.values[-1, 0] == 1234


@pytest.mark.parametrize("mark", [-200, 0, 9999, -99.9])
def test_a_number_that_fills_a_row_is_a_gap_in_every_column(importing, mark):
    def line(t, a, b, c):
        return ",".join([str(mark)] * 5) if t in (9, 10) else f"{a},{b},{c},41,{7 + t % 2}"

    [example], said = importing({"a.csv": printed(line, HEADER + ",RH,y")}, OPEN + " --score y")
    gaps = np.isnan(np.column_stack([example.data.values, example.data.humidity_pct]))
    assert (gaps.sum(), gaps[9:11].all(), example.score) == (8, True, 7.5)
    assert "a mark for no value" in said


@pytest.mark.parametrize(
    "values", [np.minimum(VALUES, 500), VALUES - VALUES[0], VALUES / VALUES[0]]
)
def test_a_level_that_all_sensors_really_share_is_no_mark(importing, values):
    [example], _ = importing({"a.csv": printed("{a},{b},{c}", HEADER, values=values)}, OPEN)
    np.testing.assert_array_equal(example.data.values, values)


def test_a_named_sensor_that_rises_evenly_stays_a_sensor(importing):
    log = printed(lambda t, a, b, c: f"{a},{100 + 7 * t},{c}", "co2,eth,voc")
    assert importing({"a.csv": log}, OPEN)[0][0].data.channels == ("co2", "eth", "voc")


@pytest.mark.parametrize("timed", [False, True])
def test_sensors_listed_in_blocks_are_paired_only_under_one_label(importing, timed):
    lines = ["sensorId,class,gas" + ",time_s" * timed]
    for sensor, labels in ((1, "a" * 9 + "b" * 12), (2, "a" * 12 + "b" * 9)):
        for t, label in enumerate(labels):
            lines.append(f"{sensor},{label},{1000 * ord(label) + t}" + f",{t}" * timed)
    options = "--no-baseline --grade class" + " --rate 1" * (not timed)
    found, _ = importing({"a.csv": "\n".join([*lines, ""])}, options)
    assert [e.data.channels for e in found] == [("sensor_1", "sensor_2")] * 2
    assert [set((e.data.values // 1000).ravel()) for e in found] == [{ord("a")}, {ord("b")}]


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
def test_each_step_of_each_sensor_is_a_channel_in_whichever_order_they_come(importing, order):
    rows = sorted(np.ndindex(2, 8, 3), key=lambda row: [row[n] for n in order])
    lines = (f"{s},{i},{10 ** (i + 3) + 100 * s + t}\n" for s, t, i in rows)
    [example], _ = importing({"a.csv": "sensorId,index,gas\n" + "".join(lines)}, OPEN)
    assert dict(zip(example.data.channels, example.data.values.T.tolist(), strict=True)) == {
        f"sensor_{s} step_{i}": [10 ** (i + 3) + 100 * s + t for t in range(8)]
        for s, i in np.ndindex(2, 3)
    }


def test_a_logged_heater_cycle_gives_a_channel_for_the_end_of_each_step(importing):
    lines = (f"{t},{5 if t % 150 < 60 else 1.4},{t % 150}\n" for t in range(0, 900, 10))
    [example], _ = importing({"a.csv": "time_s,heater,MQ7\n" + "".join(lines)}, "--no-baseline")
    assert example.data.channels == ("step_5", "step_1.4")
    assert example.data.values.tolist() == [[50, 140]] * 6


@pytest.mark.parametrize(("unit", "value"), [("degF", 77), ("K", 298.15), ("Cel", 25)])
def test_edge_impulses_units_are_obeyed(importing, unit, value):
    sensors = [{"name": "voc", "units": "N/A"}, {"name": "temperature", "units": unit}]
    values = [[a, value] for a in VALUES[:, 0].tolist()]
    payload = {"interval_ms": 1000, "sensors": sensors, "values": values}
    [example], _ = importing({"a.json": json.dumps({"payload": payload})}, "--gas 8:")
    np.testing.assert_allclose(example.data.temperature_c, 25)


def test_labviews_own_times_count_whatever_its_channels_are_called(importing):
    top = "LabVIEW Measurement\t\nX_Dimension\tTime\tTime\nDelta_X\t1.0\t1.0\n***End_of_Header***\n"
    rows = printed(
        lambda t, a, b, c: f"{t / 4}\t{a}\t{b}", "X_Value\tUntitled\tUntitled 1\tComment"
    )
    [example], _ = importing({"a.lvm": top + rows}, "--gas 2:")
    assert example.data.time_s[-1] == 23 / 4


def test_logs_that_print_a_sensor_in_different_units_get_one(importing):
    logs = {"a.csv": printed("A: {a} Ω"), "b.csv": printed("A: 0.{a} kΩ")}
    for example in importing(logs, OPEN)[0]:
        np.testing.assert_allclose(example.data.values, VALUES[:, :1])


def test_a_score_cuts_runs_only_where_it_holds_its_values(importing):
    def log(every):
        return {"a.csv": printed(lambda t, a, b, c: f"{a},{b},{t // every}", "A,B,dose")}

    assert [e.score for e in importing(log(8), OPEN + " --score dose")[0]] == [0, 1, 2]
    assert [e.score for e in importing(log(2), OPEN + " --score dose")[0]] == [5.5]


def test_each_heater_profile_gets_a_sheet_and_any_size_of_piece_reads_the_same(
    importing, tmp_path, monkeypatch
):
    document = json.loads(bosch([0] * 30))
    settings = document["configBody"]
    settings["heaterProfiles"].append(settings["heaterProfiles"][0] | {"id": "g"})
    settings["sensorConfigurations"][1]["heaterProfile"] = "g"
    content = {"a.bmerawdata": json.dumps(document)}
    whole, said = importing(content)
    assert "sheet-g.csv, sheet-h.csv" in said
    assert "Warning" not in said
    assert len((tmp_path / "out0/sheet-g.csv").read_text().splitlines()) == 2
    for size in range(800, 850, 7):
        monkeypatch.setattr(bosch_reader, "_PIECE", size)
        found, _ = importing(content)
        assert [e.data.values.tolist() for e in found] == [e.data.values.tolist() for e in whole]


def test_a_recording_that_was_saved_twice_counts_once(importing, tmp_path):
    logs = {}
    for number, grade in enumerate("abcd"):
        logs[f"{grade}_1.csv"] = printed("{a},{b},{c}", HEADER, values=VALUES + number)
        logs[f"{grade}_1.txt"] = printed("{c};{a};{b}", "CO;MQ2;MQ3", values=VALUES + number)
    _, said = importing(logs, TIMED + " --grade '{}_*'")
    assert "a copy of a_1.csv" in said
    assert command(f"train {tmp_path}/out0/sheet.csv --out {tmp_path}/m.enose").exit_code == 1


def test_a_copy_that_was_trimmed_or_lost_digits_is_still_a_copy(importing):
    logs, rng = {}, np.random.default_rng(0)
    for grade in "abcd":
        values = (VALUES + rng.integers(0, 3, VALUES.shape)) / 7
        logs[f"{grade}_1.csv"] = printed("{a},{b},{c}", HEADER, values=values)
        logs[f"{grade}_2.csv"] = printed("{a:g},{b:g},{c:g}", HEADER, values=values[2:-1])
    _, said = importing(logs, TIMED + " --grade '{}_*'")
    assert "a copy of a_1" in said
    assert "Fewer than two grades have 2 runs" in said


def cycled(seconds, header="MQ3,MQ7"):
    lines = (f"{300 + t % 2},{400 if t % 150 < 60 else 150}\n" for t in range(seconds))
    return {"a.csv": f"{header}\n" + "".join(lines)}


@pytest.mark.parametrize(("seconds", "name"), [(100, "MQ7"), (450, "MQ7"), (450, "CO")])
def test_a_heater_cycle_that_is_not_logged_is_asked_about(importing, seconds, name):
    logs = cycled(seconds, f"MQ3,{name}")
    assert f"--cycle '{name}=150'" in importing(logs, "--rate 1 --gas 30:", 1)
    [steady], _ = importing(logs, f"--rate 1 --gas 30: --cycle {name}=0")
    assert set(steady.data.values[:, 1]) == {150, 400}


def test_a_stated_heater_cycle_reads_steady_in_clean_air_and_is_saved(importing, tmp_path):
    importing(cycled(450), "--rate 1 --gas 30: --cycle MQ7=150")
    again = f"--layout {tmp_path}/out0/layout.toml"
    assert set(importing(cycled(200), again)[0][0].data.values[:, 1]) == {250}
    assert "whole cycle" in importing(cycled(100), again, 1)
