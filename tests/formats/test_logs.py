"""A log gives the same run however it was captured."""

import random
from contextlib import suppress

import numpy as np
import pytest

from enose.core.errors import EnoseError
from enose.formats.foreign import readings
from enose.formats.foreign.files import read_foreign
from enose.formats.foreign.fitting import Fitter
from enose.formats.foreign.loglayout import LogLayout, Period, read_layout, save_layout
from enose.formats.runfile import run_csv
from tests.formats.forms import CSV, HEADER, PAIRS, STAMP, TIMED, UNTIMED, as_json, one_a_row
from tests.formats.logs import NAMES, VALUES, printed
from tests.formats.samples import saved


@pytest.fixture
def read(tmp_path):
    def run(content, columns=(), **options):
        path = saved(tmp_path, "log.txt", content)
        [log] = read_foreign(
            path, path.name, LogLayout(gas=Period(8, np.inf), **options), Fitter(columns)
        )
        [found] = log.runs
        return found.run, {debris.kind: debris.amount for debris in log.debris}

    return run


@pytest.mark.parametrize("form", [*UNTIMED, *TIMED])
def test_a_log_gives_the_same_run_however_it_was_captured_and_so_does_its_saved_layout(
    tmp_path, form
):
    path = saved(tmp_path, "log.txt", TIMED.get(form) or UNTIMED[form])
    given = LogLayout(gas=Period(8, np.inf), rate_hz=None if form in TIMED else 1)
    [log] = read_foreign(path, path.name, given, Fitter())
    [again] = read_foreign(
        path, path.name, read_layout(save_layout(log.layout, tmp_path)), Fitter()
    )
    [run], [same] = ([found.run for found in each.runs] for each in (log, again))
    assert (run_csv(same), again.layout) == (run_csv(run), log.layout)
    assert tuple(name.removesuffix(" Value") for name in run.channels) == NAMES
    np.testing.assert_allclose(run.time_s, range(24))
    np.testing.assert_allclose(run.values, VALUES)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (printed(CSV), ("S1", "S2", "S3")),
        (printed("{t}030," + CSV), ("S2", "S3", "S4")),
        (printed("{t}," + CSV, ",0,1,2"), ("0", "1", "2")),
        (printed("{t}," + CSV, "time,2600,2602,822"), ("2600", "2602", "822")),
        (printed("ADC: {a}, {b}, {c}"), ("ADC_1", "ADC_2", "ADC_3")),
        (one_a_row("{ms},{i},{value}"), ("step_0", "step_1", "step_2")),
        (one_a_row("{i},{value},B0", "Gas index,Gas,Status"), ("step_0", "step_1", "step_2")),
        (one_a_row("{i},{value}", "sensor_id,value"), ("sensor_0", "sensor_1", "sensor_2")),
        (
            one_a_row("{ms},{i}50,{value}", "ms,heater_temp,gas"),
            ("step_050", "step_150", "step_250"),
        ),
        (one_a_row("step={i} R={value}"), ("step_0", "step_1", "step_2")),
    ],
)
def test_channels_that_have_no_names_are_numbered(read, content, names):
    run, _ = read(content, rate_hz=1)
    assert run.channels == names
    np.testing.assert_array_equal(run.values, VALUES)


@pytest.mark.parametrize(
    "content",
    [
        printed(CSV + ",24.5 °C,41 %", HEADER + ",Temp,relative humidity [%]"),
        printed(CSV + ",24.5 °C,41 %", HEADER + ",Temp,RH").encode("cp1252"),
        printed(CSV + ",24.5°C,41 %RH", HEADER + ",X,Y"),
        printed(PAIRS + " T:24.5 H:41"),
        printed(PAIRS + "\nHumidity: 41.00%  Temperature: 24.50°C 76.10°F  Heat index: 24.1°C"),
        printed(PAIRS + " Temp: 76.1 *F Humidity: 41"),
    ],
)
def test_the_climate_is_no_channel(read, content):
    run, _ = read(content, rate_hz=1)
    assert run.channels == NAMES
    np.testing.assert_allclose([run.temperature_c, run.humidity_pct], [[24.5] * 24, [41] * 24])


@pytest.mark.parametrize("form", [CSV, "{a} {b} {c}", PAIRS, "MQ2: {a}\nMQ3: {b}\nCO: {c}"])
@pytest.mark.parametrize(
    "cell", ["ovf", "inf", "4294967295", "-999", "4\x014", "1.2.3", "#DIV/0!", "x"]
)
def test_a_failed_reading_costs_its_cell_and_is_reported(read, form, cell):
    content = printed(lambda t, a, b, c: form.format(a=a, b=cell if t == 5 else b, c=c))
    run, debris = read(content, rate_hz=1)
    expected = VALUES.astype(float)
    expected[5, 1] = np.nan
    np.testing.assert_array_equal(run.values, expected)
    assert set(debris.values()) == {1}


@pytest.mark.parametrize("line", ["321,44", "321,442,138322,441,139", "3\xff\x02,1", "err,err,err"])
def test_a_damaged_line_keeps_its_turn(read, line):
    run, debris = read(
        printed(lambda t, *row: line if t == 5 else "{},{},{}".format(*row)), rate_hz=1
    )
    assert np.isnan(run.values[5]).all()
    np.testing.assert_array_equal(np.delete(run.values, 5, 0), np.delete(VALUES, 5, 0))
    assert debris


@pytest.mark.parametrize("form", [CSV, PAIRS])
def test_an_error_message_in_place_of_a_reading_keeps_its_turn(read, form):
    lines = printed(form).splitlines(True)
    lines[5] = "Failed to read from sensor!\n"
    run, debris = read("".join(lines), rate_hz=1)
    np.testing.assert_array_equal(np.delete(run.values, 5, 0), np.delete(VALUES, 5, 0))
    assert debris == {"Damaged lines, left as gaps": 1}


def test_a_comma_that_could_part_two_values_or_mark_decimals_is_asked_about(read):
    content = printed("{a},{b}")
    with pytest.raises(EnoseError, match="--decimal comma"):
        read(content, rate_hz=1)
    np.testing.assert_array_equal(read(content, rate_hz=1, decimal=".")[0].values, VALUES[:, :2])
    np.testing.assert_array_equal(read("A,B\n" + content, rate_hz=1)[0].values, VALUES[:, :2])
    one, _ = read(content, rate_hz=1, decimal=",")
    np.testing.assert_allclose(one.values[:, 0], VALUES[:, 0] + VALUES[:, 1] / 1000)


@pytest.mark.parametrize(
    ("form", "factor"),
    [
        (lambda t, a, b, c: f"{a},{b * 2 / 1000}k" if b > 500 else f"{a},{b * 2}", 0.002),
        (lambda t, a, b, c: f"TVOC: {a}.0 ppb, CO2: {b * 2:,} ppm", 2),
        (lambda t, a, b, c: f"TVOC: {a},0 ppb, CO2: {b // 100},{b % 100:02}0 ppm", 0.01),
    ],
)
def test_a_value_that_passes_a_thousand_keeps_its_scale(read, form, factor):
    run, _ = read(printed(form), ("A", "B"), rate_hz=1)
    np.testing.assert_allclose(run.values, VALUES[:, :2] * [1, factor])


@pytest.mark.parametrize("factor", [2, 20])
def test_a_comma_that_may_group_digits_or_part_values_is_refused(read, factor):
    with pytest.raises(EnoseError, match="could mean"):
        read(printed(lambda t, a, b, c: f"MQ2: {a}, R: {b * factor:,}, CO: {c}"), rate_hz=1)


@pytest.mark.parametrize(
    "header", ["MQ3,MQ2,CO", "# MQ3,MQ2,CO", "MQ2,Smoke,CO", "MQ7,MQ9,MQ8", "MQ2,MQ7,MQ3,CO"]
)
def test_a_log_that_goes_on_under_another_header_is_refused(read, header):
    with pytest.raises(EnoseError, match="changes its columns at line 26"):
        read(printed(CSV, "MQ2,MQ3,CO") + printed(CSV, header), rate_hz=1)


@pytest.mark.parametrize(
    "line", ["Q2,MQ3,CO", "xMQ2,MQ3,CO", "mq2, mq3, co", "lot7,day2,rep1", "MQ2,is,warm"]
)
def test_a_damaged_header_or_a_remark_changes_no_column(read, line):
    run, _ = read(printed(CSV, "MQ2,MQ3,CO") + printed(CSV, line), rate_hz=1)
    np.testing.assert_array_equal(run.values[-24:], VALUES)


def test_a_marker_above_the_first_run_is_no_header(tmp_path):
    content = "".join(printed(CSV, f"Run {n}, day 1, jar 1") for n in (1, 2))
    layout = LogLayout(gas=Period(8, np.inf), rate_hz=1, split="Run")
    [log] = read_foreign(saved(tmp_path, "log.txt", content), "log.txt", layout, Fitter())
    assert [found.run.channels for found in log.runs] == [("S1", "S2", "S3")] * 2


def test_a_comma_before_three_digits_and_a_unit_needs_another_number_to_settle_it(read):
    with pytest.raises(EnoseError, match=r"could mean 1\.\d+ or 1\d{3}"):
        read(printed("CO: 1,{a} ppm, LPG: 2,{b} ppm"), rate_hz=1)


def test_bare_names_may_fill_two_lines_a_reading(read):
    run, _ = read(printed("TVOC {a} ppb\teCO2 {b} ppm\nRaw H2 {c} \tRaw Ethanol {a}"), rate_hz=1)
    assert run.channels == ("TVOC", "eCO2", "Raw H2", "Raw Ethanol")
    np.testing.assert_array_equal(run.values, VALUES[:, [0, 1, 2, 0]])


@pytest.mark.parametrize(
    ("content", "gap"),
    [(printed(CSV)[1:], (0, 0)), (printed(CSV)[:-2], (23, 2)), (printed(PAIRS)[:-2], (23, 2))],
)
def test_a_value_that_the_capture_cut_is_a_gap(read, content, gap):
    run, debris = read(content, rate_hz=1)
    assert np.argwhere(np.isnan(run.values)).tolist() == [list(gap)]
    assert debris == {"Values that look cut off, left as gaps": 1}


@pytest.mark.parametrize("time", ["", "5", "99999999", "x"])
def test_a_time_that_is_out_of_line_costs_its_line(read, time):
    def line(t, a, b, c):
        return f"{time if t == 15 else 7000 + 1000 * t},{a},{b},{c}"

    run, debris = read(printed(line, "millis," + HEADER))
    assert run.time_s.tolist() == [t for t in range(24) if t != 15]
    assert debris == {"Lines left out for their time": 1}


def test_the_terminals_time_may_be_counted_as_a_column(read):
    run, _ = read(printed(STAMP + "{a} {b} {c}"), time=("1",), columns=("time", "-", *NAMES))
    assert (run.channels, run.time_s[-1]) == (NAMES, 23)


def test_readings_that_share_a_time_are_spread_evenly(read):
    run, _ = read(
        printed(lambda t, a, b, c: f"12:01:{(t + 1) // 2:02},{a},{b},{c}", "time," + HEADER)
    )
    assert run.time_s.tolist() == [t / 2 for t in range(24)]


def test_a_history_holds_each_value_until_it_changes(read):
    quick = printed("sensor.a,{a},2024-03-01T12:01:{t:02}Z")
    slow = "sensor.b,5,2024-03-01T12:01:00Z\nsensor.b,unavailable,2024-03-01T12:01:10Z\n"
    slow += "sensor.b,7,2024-03-01T12:01:12Z\n"
    run, _ = read("entity_id,state,last_changed\n" + quick + slow)
    np.testing.assert_array_equal(run.values[:, 1], [5] * 10 + [np.nan] * 2 + [7] * 12)


def test_a_lone_sensor_stays_one_channel_and_one_that_loses_its_turn_is_refused(read):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        values = np.repeat(VALUES[:, 0], 4) + rng.normal(0, rng.choice([0.2, 1, 30]), 96)
        assert read("".join(f"{x:.0f}\n" for x in values), rate_hz=1)[0].channels == ("S1",)
    with pytest.raises(EnoseError, match="--in-turn 3"):
        read("".join(f"{x}\n" for x in np.delete(VALUES.ravel(), 13)), rate_hz=1)


def test_a_column_of_labels_is_not_taken_for_the_names_of_sensors(read):
    content = printed(
        lambda t, a, b, c: f"{'air' if t < 8 else 'tea'},{a},{b},{c}", "gas," + HEADER
    )
    assert read(content, rate_hz=1)[0].channels == NAMES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            printed(lambda t, a, b, c: f"{t % 12}000,{a},{b},{c}", "ms," + HEADER),
            "line 14: the time",
        ),
        (printed("12:{t:02}," + CSV, "time," + HEADER), "could be hours or minutes"),
        (
            printed(
                lambda t, a, b, c: f"0{1 + t // 12 * 4}/02/2024 12:00:{t:02},{a},{b},{c}",
                "time," + HEADER,
            ),
            "could have the day or the month first",
        ),
        (printed("{t};1,{a};2,{b}", "ms;A;B"), "could mean 1.32"),
        (random.Random(0).randbytes(5000), "is not text"),
        (
            '{"payload": {"interval_ms": 1, "sensors": [{"name": "A"}], "values": [[1], [',
            "not a whole",
        ),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_what_is_truly_ambiguous_is_refused(read, content, cause):
    with pytest.raises(EnoseError, match=cause):
        read(content)


@pytest.mark.parametrize("rows", [90, 96])
def test_a_remark_after_every_reading_hides_nothing(read, rows):
    run, _ = read("1;2\nok, sent\n3;4\nok, sent\n" * rows, rate_hz=1)
    assert run.values.shape == (2 * rows, 2)


def test_a_terminal_log_of_410_000_lines_is_within_the_limit(read):
    run, _ = read("A0 A1\r\n" + "0.12 0.3\r\n \r\n0.13 0.4\r\n \r\n" * 102_500, rate_hz=1)
    assert len(run.time_s) == 205_000


def test_the_quick_way_through_a_long_log_reads_what_the_slow_way_does(read, monkeypatch):
    rng = random.Random(3)
    for _ in range(20):
        between, end = rng.choice([",", ", ", "\t", "  "]), rng.choice(["\n", "\r\n", "\n\n"])
        rows = [[str(t), *(f"{rng.uniform(-9, 900):.3f}" for _ in NAMES)] for t in range(250)]
        for cell in ("nan", "inf", "4294967295", "1e3"):
            rows[rng.randrange(250)][rng.randint(1, 3)] = cell
        top = rng.choice([[], [["n", *NAMES]], [["Ready"], ["5", "6"], ["n", *NAMES]]])
        text = "".join(between.join(row) + end for row in top + rows)
        with monkeypatch.context() as patch:
            patch.setattr(readings, "_tidied", None)
            quick, quick_debris = read(text, rate_hz=1)
        with monkeypatch.context() as patch:
            patch.setattr(readings, "_quickly", lambda *_: None)
            slow, slow_debris = read(text, rate_hz=1)
        np.testing.assert_array_equal(quick.values, slow.values)
        assert (quick.channels, quick_debris) == (slow.channels, slow_debris)


def test_one_damaged_line_changes_no_other_reading(read):
    rng = random.Random(1)
    for _ in range(150):
        form = rng.choice([CSV, "{a}\t{b}\t{c}", PAIRS, as_json])
        lines = printed(form).encode().splitlines()
        row = rng.randrange(1, 23)
        at = rng.randrange(2, len(lines[row]))
        junk = bytes(rng.choices(b"\0\x01\x80\xfe\xff", k=rng.randint(1, 3)))
        lines[row] = lines[row][:at] + junk + lines[row][at + rng.randint(0, 4) :]
        run, debris = read(b"\n".join([*lines, b""]), rate_hz=1)
        assert run.values.shape == VALUES.shape, lines[row]
        assert ((run.values == VALUES) | np.isnan(run.values)).all(), lines[row]
        assert not np.isnan(np.delete(run.values, row, 0)).any(), lines[row]
        assert debris or (run.values == VALUES).all(), lines[row]


def test_any_damage_gives_a_cause_or_a_run_whose_time_rises(read):
    rng = random.Random(2)
    texts = [(text, 1) for text in UNTIMED.values()] + [(text, None) for text in TIMED.values()]
    for _ in range(200):
        text, rate_hz = rng.choice(texts)
        data = text.encode() if isinstance(text, str) else text
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(data) + 1)
            junk = bytes(rng.choices(b'019e.,;:={}[]" \t\n-A\0\xff', k=rng.randint(0, 4)))
            data = data[:at] + junk + data[at + rng.choice([0, 1, 5, 40, 400]) :]
        with suppress(EnoseError):
            run, _ = read(data, rate_hz=rate_hz)
            assert (np.diff(run.time_s) > 0).all(), data
            assert not np.isinf(run.values).any(), data
